//! `cam install` and `cam uninstall`.

use std::{fs, path::Path, process::ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::{
    agents::{self, AGENTS, Agent, Edits, Link, standby::Process},
    config,
    daemon::{self, Client},
    home::{Home, SECRET_FILE, Secrets},
    text::t,
};

#[derive(Args)]
pub struct Arguments {
    /// codex, claude, opencode, gemini, qwen or pi [default: all that are found]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Show the edits and make none
    #[arg(long)]
    dry_run: bool,
}

impl Arguments {
    fn chosen(&self, by_default: impl Fn(&dyn Agent) -> bool) -> Result<Vec<&'static dyn Agent>> {
        if self.agents.is_empty() {
            return Ok(AGENTS
                .iter()
                .copied()
                .filter(|agent| by_default(*agent))
                .collect());
        }
        self.agents.iter().map(|name| agents::find(name)).collect()
    }
}

pub fn install(home: &Home, arguments: &Arguments) -> Result<ExitCode> {
    let agents = arguments.chosen(|agent| agent.is_present())?;
    ensure!(!agents.is_empty(), t!("install-none-found"));
    let link = if arguments.dry_run {
        Link::new(
            home,
            home.saved_secrets().unwrap_or_else(Secrets::random),
            daemon::wanted_port(home)?,
        )?
    } else {
        let engine = Client::ensure_with(
            home,
            agents
                .iter()
                .flat_map(|agent| agents::network_settings(*agent))
                .collect(),
        )?;
        super::probe::forwards(&engine).with_context(|| t!("install-unproven"))?;
        Link::to(home, &engine)?
    };
    let mut code = ExitCode::SUCCESS;
    for agent in agents {
        let mut edits = Edits::default();
        match agent
            .install(&link, &mut edits)
            .and_then(|()| carry_out(&edits, arguments.dry_run))
        {
            Ok(()) if arguments.dry_run => {}
            Ok(()) => {
                out!("{}", t!("install-done", agent = agent.title()));
                agent
                    .stand_by(&link)
                    .unwrap_or_else(|error| eprintln!("cam: {error:#}"));
            }
            Err(error) => {
                eprintln!(
                    "cam: {}",
                    t!(
                        "install-failed",
                        agent = agent.title(),
                        cause = format!("{error:#}")
                    )
                );
                if !(error.is::<agents::RunOnly>() && arguments.agents.is_empty()) {
                    code = ExitCode::FAILURE;
                }
                continue;
            }
        }
        show_notes(&edits)?;
    }
    Ok(code)
}

pub fn uninstall(home: &Home, arguments: &Arguments, purge: bool) -> Result<ExitCode> {
    let (mut failed, mut changed, standby) = (false, false, Process::find(home));
    for agent in arguments.chosen(|_| true)? {
        let mut edits = Edits::default();
        if let Err(error) = agent
            .uninstall(&mut edits)
            .and_then(|()| carry_out(&edits, arguments.dry_run))
        {
            eprintln!(
                "cam: {}",
                t!(
                    "uninstall-failed",
                    agent = agent.title(),
                    cause = format!("{error:#}")
                )
            );
            failed = true;
        } else if !edits.is_empty() && !arguments.dry_run {
            out!("{}", t!("uninstall-done", agent = agent.title()));
        }
        changed |= !edits.is_empty();
        show_notes(&edits)?;
    }
    if failed {
        return Ok(ExitCode::FAILURE);
    }
    if !changed {
        out!("{}", t!("uninstall-nothing"));
    }
    let dir = home.dir().display().to_string();
    if arguments.dry_run {
        if purge {
            out!("{}", t!("edit-remove", file = dir));
        }
    } else if purge || arguments.agents.is_empty() {
        if let Ok(Some(engine)) = Client::running(home) {
            ensure!(!purge || !engine.is_in_use(), t!("purge-in-use"));
            // Open conversations still point at it. It exits by itself once they have ended.
            if !engine.is_in_use() {
                engine.stop()?;
            }
        }
        daemon::standby::release(home);
        standby.inspect(Process::await_end);
        // Another Codex folder may have a standby too.
        daemon::standby::set_stopped(home, false);
        if home.dir().exists() {
            out!(
                "{}",
                if purge {
                    delete_data(home.dir())?
                } else {
                    t!("uninstall-data-kept", dir = dir)
                }
            );
        }
    } else {
        standby.inspect(Process::await_end);
    }
    Ok(ExitCode::SUCCESS)
}

fn carry_out(edits: &Edits, dry_run: bool) -> Result<()> {
    if !dry_run {
        return edits.apply();
    }
    for line in edits.describe() {
        out!("{}", crate::route::redact(&line));
    }
    Ok(())
}

fn show_notes(edits: &Edits) -> Result<()> {
    for line in edits.notes.iter().flat_map(|note| note.lines()) {
        out!("  {line}");
    }
    Ok(())
}

/// `CAM_DATA_DIR` may name a folder that holds other things too, so only what `cam` makes is deleted.
fn delete_data(dir: &Path) -> Result<String> {
    let failed = || t!("file-unwritable", file = dir.display().to_string());
    let ours = [SECRET_FILE, cam_store::DATABASE]
        .iter()
        .any(|name| dir.join(name).exists());
    ensure!(ours, t!("purge-foreign", dir = dir.display().to_string()));
    for entry in fs::read_dir(dir).with_context(failed)?.flatten() {
        let (name, path) = (
            entry.file_name().to_string_lossy().into_owned(),
            entry.path(),
        );
        if [SECRET_FILE, config::FILE, agents::health::SEEN].contains(&name.as_str())
            || daemon::owns(&name)
            || cam_store::owns(&name)
        {
            if path.is_dir() {
                fs::remove_dir_all(path)
            } else {
                fs::remove_file(path)
            }
            .with_context(failed)?;
        }
    }
    let key = if fs::remove_dir(dir).is_ok() {
        "purge-done"
    } else {
        "purge-partly"
    };
    Ok(t!(key, dir = dir.display().to_string()))
}
