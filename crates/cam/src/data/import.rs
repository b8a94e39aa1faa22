//! `cam import`.

use std::{
    io::{self, IsTerminal, Write},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use cam_api::{ImportAgent, ImportProgress, ImportState};
use cam_engine::import_source;
use cam_host::{interrupt, text::t};
use clap::{Args, ValueEnum};

use crate::{
    api::Api,
    table::{cut, screen_width},
    terminal::{BAD, FAINT, NORMAL, Output, bytes, number, plain, say, warn},
};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How often progress is reported where its line cannot be rewritten, as in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Arguments {
    /// Whose history files to read; both by default
    #[arg(value_name = "AGENT", ignore_case = true)]
    agents: Vec<Agent>,
    /// Count the images and their size, without storing them
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Agent {
    Codex,
    #[value(alias = "claude-code")]
    Claude,
}

/// Runs `cam import`. The folders are those of this shell, whatever the engine was started with.
pub fn run(api: &Api, arguments: &Arguments) -> Result<()> {
    let mut sources = Vec::new();
    for (named, agent) in [
        (Agent::Codex, ImportAgent::Codex),
        (Agent::Claude, ImportAgent::Claude),
    ] {
        if arguments.agents.is_empty() || arguments.agents.contains(&named) {
            sources.push(import_source(agent)?);
        }
    }
    // Ctrl-C has to be passed on to the engine, where the import runs.
    interrupt::catch()?;
    let progress = follow(api, api.start_import(sources, arguments.dry_run)?)?;
    arguments.output.show(&progress, || report(&progress))?;
    match (progress.state, progress.failure) {
        (ImportState::Done, _) => Ok(()),
        (_, Some(failure)) => bail!(plain(&failure.to_string())),
        (_, None) => bail!(t!("import-stopped")),
    }
}

/// Shows progress on standard error until the import has ended.
fn follow(api: &Api, mut progress: ImportProgress) -> Result<ImportProgress> {
    let is_terminal = io::stderr().is_terminal();
    let mut logged_at = Instant::now();
    while progress.state == ImportState::Running {
        let line = t!(
            "import-progress",
            read = bytes(progress.read_bytes),
            total = bytes(progress.total_bytes),
            pictures = number(progress.pictures.into())
        );
        if is_terminal {
            rewrite_line(&line);
        } else if logged_at.elapsed() >= LOG_INTERVAL {
            logged_at = Instant::now();
            warn(&line);
        }
        thread::sleep(POLL_INTERVAL);
        progress = if interrupt::has_come() {
            api.stop_import()?
        } else {
            api.import_progress()?
        };
    }
    if is_terminal {
        rewrite_line("");
    }
    Ok(progress)
}

fn rewrite_line(text: &str) {
    let room = screen_width().map_or(usize::MAX, |width| width.saturating_sub(1));
    _ = write!(anstream::stderr(), "\r{}\x1b[K", cut(text, room));
}

fn report(progress: &ImportProgress) -> Result<()> {
    if progress.files == 0 {
        let folders: Vec<_> = progress
            .sources
            .iter()
            .map(|source| source.folder.as_str())
            .collect();
        say(NORMAL, &t!("import-no-files", folders = folders.join(", ")))?;
    } else {
        let key = if progress.dry_run {
            "import-would-store"
        } else {
            "import-stored"
        };
        let read = t!(
            "import-read",
            files = progress.files,
            size = bytes(progress.read_bytes),
            conversations = progress.conversations
        );
        say(NORMAL, &read)?;
        say(
            NORMAL,
            &t!(key, count = progress.pictures, size = bytes(progress.bytes)),
        )?;
    }
    if progress.already_stored > 0 {
        say(
            NORMAL,
            &t!("import-already-stored", count = progress.already_stored),
        )?;
    }
    for skipped in &progress.skipped {
        say(BAD, &skipped.message)?;
        for file in &skipped.files {
            say(FAINT, &format!("    {file}"))?;
        }
    }
    Ok(())
}
