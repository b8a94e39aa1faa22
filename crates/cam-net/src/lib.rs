//! Reaches upstreams through real networks, over HTTP and WebSocket.
//!
//! [`Client`] chooses a proxy (`proxies`, `system`, `pac`), opens a connection (`connect`, `tunnel`, `trust`) and sends
//! the request unchanged. A WebSocket is an upgrade sent by the same client, then framed by [`ws`].

#![warn(missing_docs)]

mod client;
mod connect;
mod environment;
mod error;
mod hop;
mod pac;
mod proxies;
mod replay;
mod settings;
mod stall;
mod stream;
mod system;
mod trust;
mod tunnel;
pub mod ws;

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};

pub use client::{Client, Description};
pub use environment::Environment;
pub use error::{Cause, Error};
pub use proxies::DecidedBy;
pub use settings::Settings;

/// An error of any type that can be sent between threads.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
/// The body of a request or a response, which may be a stream.
pub type Body = UnsyncBoxBody<Bytes, BoxError>;

/// How often a silent connection is pinged. Proxies and NAT gateways commonly drop one after a minute, and a model
/// can think for much longer.
pub const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Makes a body of bytes that are all in memory.
pub fn full(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into())
        .map_err(BoxError::from)
        .boxed_unsync()
}
