//! `cam demo`: plays the scripted conversations through a real engine, all within this process.
//!
//! The engine has a temporary data folder and a free port, so nothing of the user's is read or
//! changed.

mod report;

use std::{
    fs,
    io::{self, IsTerminal},
    process::ExitCode,
    sync::mpsc,
    thread,
};

use anyhow::{Context, Result};
use cam_host::{
    client::EngineClient,
    config::{self, Config},
    home::Home,
    text::t,
};
use cam_server::{EngineKind, Server};
use serde_json::json;

use self::report::Report;
use crate::{
    panel,
    terminal::{FAINT, NORMAL, Output, say},
};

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

/// Plays the demo, and then serves its panel until Ctrl-C if it is to be kept.
pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    arguments.keep |= io::stdout().is_terminal() && !arguments.output.json;
    let folder = tempfile::Builder::new()
        .prefix("cam-demo-")
        .tempdir()
        .with_context(|| t!("demo-no-folder"))?;
    let home = Home::at(folder.path().join("data"));
    home.create()?;
    fs::write(home.dir().join(config::FILE), cam_demo::SETTINGS)?;
    let server = Server::start(home.clone(), Config::load(home.dir())?, 0, EngineKind::Demo)?;
    let engine = EngineClient::running(&home)?.with_context(|| t!("engine-gone"))?;

    // This thread waits for the engine, so that Ctrl-C at any moment still removes the folder.
    let (finish, outcome) = mpsc::channel();
    thread::spawn(move || {
        let played = perform(&engine, &home, arguments);
        let stay = played.is_ok() && arguments.keep;
        // Once the engine has been interrupted, the script's failure is expected.
        if played.is_ok() || engine.post("/", Vec::new()).is_ok() {
            _ = finish.send(played);
        }
        if !stay {
            _ = engine.stop();
        }
    });
    server.wait();
    match outcome.try_recv() {
        Ok(played) => played.map(|()| ExitCode::SUCCESS),
        Err(_) => Ok(INTERRUPTED.into()),
    }
}

fn perform(
    engine: &EngineClient,
    home: &Home,
    Arguments {
        keep,
        no_open,
        output,
    }: Arguments,
) -> Result<()> {
    let report = Report::begin(output)?;
    let conversation = cam_demo::play(engine, &report)?;
    let summary = json!({
        "conversation": conversation,
        "requests": report.requests(),
        "panel": if keep { Some(engine.panel_url()) } else { None },
        "data": if keep { Some(home.dir().display().to_string()) } else { None },
    });
    output.show(&summary, || {
        if !keep {
            return say(FAINT, &t!("demo-no-panel"));
        }
        say(NORMAL, &t!("demo-panel"))?;
        panel::show(engine, Some(&conversation), !no_open)
    })
}
