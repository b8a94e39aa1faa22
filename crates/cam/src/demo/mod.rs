//! `cam demo`: a scripted agent talks through a real engine to a stand-in provider, all within this process.
//!
//! The engine has a temporary data folder and a free port, so nothing of the user's is read or changed.

mod agent;
mod item;
mod provider;
mod report;
mod script;

use std::{
    fs,
    io::{self, IsTerminal},
    process::ExitCode,
    sync::mpsc,
    thread,
};

use anyhow::{Context, Result};
use serde_json::json;

use self::{agent::Stage, report::Report};
use crate::{
    cli::{
        data::{
            Output,
            terminal::{FAINT, NORMAL, say},
        },
        panel,
    },
    config::{self, Config},
    daemon::{Client, Role, Server},
    home::Home,
    text::t,
};

/// The edge is low enough for the long page capture to need a fitted copy.
const SETTINGS: &str = "notes = true\n[limits]\nimage_edge = 4000\n";
/// What a shell reports after Ctrl-C.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args, Clone, Copy)]
pub struct Arguments {
    /// Serve the panel until Ctrl-C, even when not on a terminal
    #[arg(long)]
    keep: bool,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    arguments.keep |= io::stdout().is_terminal() && !arguments.output.json;
    let folder = tempfile::Builder::new()
        .prefix("cam-demo-")
        .tempdir()
        .with_context(|| t!("demo-no-folder"))?;
    let home = Home::at(folder.path().join("data"));
    home.create()?;
    fs::write(home.dir().join(config::FILE), SETTINGS)?;
    let server = Server::start(home.clone(), Config::load(home.dir())?, 0, Role::Demo)?;
    let engine = Client::running(&home)?.with_context(|| t!("engine-gone"))?;

    // This thread waits for the engine, so that Ctrl-C at any moment still removes the folder.
    let (finish, outcome) = mpsc::channel();
    thread::spawn(move || {
        let played = perform(&engine, &home, arguments);
        let stay = played.is_ok() && arguments.keep;
        // Once the engine has been interrupted, the script's failure is no news.
        if played.is_ok() || engine.post("/", Vec::new()).is_ok() {
            _ = finish.send(played);
        }
        if !stay {
            _ = engine.stop();
        }
    });
    server.wait();
    outcome.try_recv().map_or(Ok(INTERRUPTED.into()), |played| {
        played.map(|()| ExitCode::SUCCESS)
    })
}

fn perform(
    engine: &Client,
    home: &Home,
    Arguments {
        keep,
        no_open,
        output,
    }: Arguments,
) -> Result<()> {
    let stage = Stage::new(engine, Report::begin(output)?)?;
    let conversation = script::play(&stage)?;
    let summary = json!({
        "conversation": conversation,
        "requests": stage.report.requests(),
        "panel": keep.then(|| engine.panel_url()),
        "data": keep.then(|| home.dir().display().to_string()),
    });
    output.show(&summary, || {
        if !keep {
            return say(FAINT, &t!("demo-no-panel"));
        }
        say(NORMAL, &t!("demo-panel"))?;
        panel::show(engine, Some(&conversation), !no_open)
    })
}
