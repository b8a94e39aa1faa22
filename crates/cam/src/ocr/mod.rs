//! `cam ocr`, which turns text recognition on or off, or shows its state.

pub mod child;

use std::{
    cell::Cell,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;
use cam_api::{OcrState, Request};
use cam_engine::{Engine, ocr::model};
use cam_host::{client::EngineClient, config::Config, home::Home, text::t};
use clap::{Args, Subcommand};

use crate::{
    api::Api,
    terminal::Output,
    terminal::{BAD, NORMAL, bytes, confirm, say, warn},
};

/// Where progress cannot be written over, it gets a line for each step of this many percent.
const LOGGED_PERCENT_STEP: u64 = 25;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    switch: Option<Switch>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Switch {
    /// Download the model (31 MB), and read the text in all stored and future images
    On {
        /// Take the model's two files from this folder, and download nothing
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
    /// Stop reading, and offer to delete the text and the model
    Off {
        /// Delete the text and the model without asking
        #[arg(long, conflicts_with = "keep")]
        delete: bool,
        /// Keep them without asking
        #[arg(long)]
        keep: bool,
    },
}

/// Runs `cam ocr`.
pub fn run(arguments: Arguments, home: &Home) -> Result<()> {
    let state = match arguments.switch {
        None => Api::open(home)?.call(Request::Ocr)?,
        Some(Switch::On { from }) => turn_on(home, from.as_deref())?,
        Some(Switch::Off { delete, keep }) => turn_off(&Api::open(home)?, delete, keep)?,
    };
    let output = Output {
        json: arguments.json,
    };
    output.show(&state, || print_state(&state))
}

/// Says once, after a search that found nothing, that pictures can be searched by their text.
pub fn mention_once(api: &Api) {
    if api.call(Request::OcrHint).unwrap_or(false) {
        warn(&t!("ocr-hint"));
    }
}

/// The download is this process's own, so it follows this terminal's proxy variables and ends with Ctrl-C.
fn turn_on(home: &Home, from: Option<&Path>) -> Result<OcrState> {
    if from.is_some() || !model::is_intact(home.dir()) {
        if from.is_none() {
            warn(&t!(
                "ocr-downloading",
                size = bytes(model::BYTES),
                url = model::source()
            ));
        }
        let engine = Engine::open(home.dir(), Config::load(home.dir())?);
        let shown = Cell::new(0);
        let outcome = engine.install_ocr_model(from, &|arrived| show_progress(arrived, &shown));
        if shown.get() > 0 && io::stderr().is_terminal() {
            warn("");
        }
        outcome.map_err(|cause| anyhow::anyhow!(cam_host::text::translate(&cause)))?;
    }
    // Only a running engine works through the backlog.
    Api::Running(EngineClient::ensure(home)?).call(Request::OcrOn { from: None })
}

fn show_progress(arrived: u64, shown: &Cell<u64>) {
    let percent = 100 * arrived / model::BYTES;
    let before = shown.replace(percent);
    if io::stderr().is_terminal() && percent != before {
        _ = write!(io::stderr(), "\r{percent}%");
    } else if percent / LOGGED_PERCENT_STEP != before / LOGGED_PERCENT_STEP {
        warn(&format!("{percent}%"));
    }
}

fn turn_off(api: &Api, delete: bool, keep: bool) -> Result<OcrState> {
    let state: OcrState = api.call(Request::OcrOff { delete })?;
    if keep || !has_data(&state) {
        return Ok(state);
    }
    let question = t!(
        "ocr-delete-question",
        count = state.read,
        size = bytes(state.model_bytes)
    );
    match confirm(&question) {
        Ok(()) => api.call(Request::OcrOff { delete: true }),
        // The user has said no, or there is no terminal to ask in.
        Err(_) => Ok(state),
    }
}

fn has_data(state: &OcrState) -> bool {
    state.installed || state.read > 0
}

fn print_state(state: &OcrState) -> Result<()> {
    if state.on {
        say(
            NORMAL,
            &t!("ocr-is-on", read = state.read, backlog = state.backlog),
        )?;
    } else if has_data(state) {
        say(NORMAL, &t!("ocr-is-off-with-data", count = state.read))?;
    } else {
        let size = bytes(state.model_bytes);
        say(
            NORMAL,
            &t!("ocr-is-off", size = size, url = state.source.as_str()),
        )?;
    }
    if state.on && state.failed > 0 {
        say(BAD, &t!("ocr-some-failed", count = state.failed))?;
    }
    match &state.problem {
        Some(problem) => say(BAD, &problem.to_string()),
        None => Ok(()),
    }
}
