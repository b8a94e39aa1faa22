//! Context Attachment Manager: the engine, its MCP server and the command line, in one binary.

mod agents;
mod cli;
mod daemon;
mod demo;
mod home;
mod mcp;
mod os;
mod panel;
mod route;

use cam_engine::{self as engine, response};
use cam_host::{config, text};

fn main() -> std::process::ExitCode {
    cli::run()
}
