//! The engine's process: its listener, its control commands, its MCP server and its panel.
//!
//! `server` starts and ends the process. `front` accepts each request, checks it, and hands it to
//! `cam-engine`, to `mcp` or to `panel`. All of them share the state in `daemon`.
#![warn(missing_docs)]

mod bodies;
mod daemon;
pub mod export;
mod front;
mod mcp;
mod panel;
mod server;

pub use daemon::EngineKind;
pub use mcp::{serve_codex_guard, serve_stdio};
pub use server::{Server, serve};
