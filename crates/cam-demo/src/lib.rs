//! The conversations of `cam demo`: a scripted client talks through a real engine to a stand-in
//! provider.
#![warn(missing_docs)]

mod item;
mod provider;
mod script;
mod stage;
mod thread;

use anyhow::Result;
use cam_host::client::EngineClient;

pub use crate::stage::{Observer, RequestSizes};

/// The `config.toml` that the demo's engine needs. The edge is low enough for the long page capture
/// to need a fitted copy.
pub const SETTINGS: &str = "notes = true\n[limits]\nimage_edge = 4000\n";

/// Plays every conversation through `engine`, and returns the id of the main one.
pub fn play(engine: &EngineClient, observer: &dyn Observer) -> Result<String> {
    script::play(&stage::Stage::new(engine, observer)?)
}
