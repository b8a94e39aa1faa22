//! The MCP server: the model's two tools, and the panel as an MCP App.
//!
//! The engine serves it over HTTP and keeps no session, so a client does not notice a restart.
//! `cam mcp` only forwards stdio to that endpoint.

mod app;
mod client;
mod endpoint;
mod headers;
mod protocol;
mod stdio;

pub use endpoint::handle;
pub use stdio::{serve_codex_guard, serve_stdio};
