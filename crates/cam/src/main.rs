//! The command line of Context Attachment Manager.

mod api;
mod data;
mod demo;
mod ocr;
mod panel;
mod setup;
mod table;
mod terminal;
mod worker;

use std::{io, process::ExitCode};

use anyhow::Result;
use cam_host::home::Home;
use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: cam_worker::Allocator = cam_worker::Allocator;

/// Keeps image-heavy conversations with coding agents small, fast and cheap.
#[derive(Parser)]
#[command(name = "cam", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Setup(setup::Command),
    /// Play a sample conversation and show it in the panel; no account needed
    Demo(demo::Arguments),
    /// Open the panel in a browser
    Panel(panel::Arguments),
    #[command(flatten)]
    Data(data::Command),
    /// Turn local text recognition on or off, or show its state
    Ocr(ocr::Arguments),
    /// Serve the model's tools and the panel over MCP, on stdio
    Mcp {
        /// The agent whose plugin starts this server
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// The key of the `cam run` that started the agent
        #[arg(long, value_name = "KEY")]
        run: Option<String>,
    },
}

fn main() -> ExitCode {
    worker::serve_if_asked();
    let cli = Cli::try_parse().unwrap_or_else(|error| match setup::suggest_run() {
        Some(advice) => clap::Error::raw(error.kind(), advice + "\n").exit(),
        None => error.exit(),
    });
    execute(cli.command).unwrap_or_else(|error| {
        // As in `cam list | head`: the reader has all that it wants.
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        eprintln!("cam: {error:#}");
        ExitCode::FAILURE
    })
}

fn execute(command: Command) -> Result<ExitCode> {
    let home = Home::locate()?;
    match command {
        Command::Setup(command) => setup::run(command, home),
        Command::Demo(arguments) => demo::run(arguments),
        Command::Data(command) => {
            let outcome = data::run(command, &home);
            // The command may have hidden something while neither an engine nor a standby runs.
            cam_agents::review_pauses(&home);
            cam_agents::review_spare_providers(&home);
            outcome.map(|()| ExitCode::SUCCESS)
        }
        Command::Panel(arguments) => panel::run(arguments, &home).map(|()| ExitCode::SUCCESS),
        Command::Ocr(arguments) => ocr::run(arguments, &home).map(|()| ExitCode::SUCCESS),
        Command::Mcp { agent, run } => {
            cam_server::serve_stdio(&home, agent.as_deref(), run.as_deref())
                .map(|()| ExitCode::SUCCESS)
        }
    }
}
