//! Passes an engine's listening sockets to the engine that replaces it.
//!
//! The port is then never closed, so a connection that is made meanwhile waits in the socket's queue
//! and is neither refused nor reset. The new engine opens a [`Mailbox`] and names it in its `retire`
//! command, and the old one [`send`]s its sockets there before it answers. On Unix a standby passes
//! its socket through the standard input of the engine that it starts.
//!
//! Where a port cannot be reserved, the standby keeps a copy of the socket in a [`Lender`], so that
//! the port also stays open when an engine exits. The next engine [`borrow`]s that socket.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::{net::TcpListener, time::Duration};

pub use system::{Lender, Mailbox, as_stdin, borrow, copy, from_stdin, send};

/// The file in the data folder that leads to a [`Lender`].
pub const LENDER_FILE: &str = "standby.sock";
/// A lender answers at once, unless its process is suspended.
const BORROW_TIMEOUT: Duration = Duration::from_secs(1);

/// Returns the one of `listeners` that is on `port`.
pub fn on_port(listeners: Vec<TcpListener>, port: u16) -> Option<TcpListener> {
    let is_on_port =
        |listener: &TcpListener| listener.local_addr().is_ok_and(|own| own.port() == port);
    listeners.into_iter().find(is_on_port)
}
