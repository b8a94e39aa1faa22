//! `cam install` and `cam uninstall`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cam_agents::{AGENTS, Agent, Edits, Link, bypass::agents_may_leak, standby::Process};
use cam_host::{
    challenges::Challenges, client::EngineClient, handover, home::Home, port::wanted_port,
    secrets::Secrets, text::t,
};
use clap::Args;

use super::{probe, purge};
use crate::terminal::warn;

#[derive(Args)]
pub struct Arguments {
    /// codex, claude, opencode, gemini, qwen or pi [default: all that are found]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Show what would change, without changing anything
    #[arg(long)]
    pub dry_run: bool,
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
        self.agents
            .iter()
            .map(|name| cam_agents::find(name))
            .collect()
    }
}

/// Connects the chosen agents, once the engine has shown that it forwards requests. A failure of
/// one does not stop the others.
pub fn install(home: &Home, arguments: &Arguments) -> Result<ExitCode> {
    let agents = arguments.chosen(|agent| agent.is_present())?;
    ensure!(!agents.is_empty(), t!("install-none-found"));
    let link = if arguments.dry_run {
        let secrets = home.saved_secrets().unwrap_or_else(Secrets::random);
        Link::new(home, secrets, wanted_port(home)?)?
    } else {
        let engine = probe::ensure_engine_for(home, &agents)?;
        probe::forwards(&engine).with_context(|| t!("install-unproven"))?;
        Challenges::clear(home.dir());
        Link::to(home, &engine)?
    };
    let mut code = ExitCode::SUCCESS;
    for agent in agents {
        let mut edits = Edits::default();
        let planned = agent.install(&link, &mut edits);
        if let Err(error) = planned.and_then(|()| carry_out(&edits, arguments.dry_run)) {
            report_failure("install-failed", agent, &error);
            let was_named = !arguments.agents.is_empty();
            if was_named || !error.is::<cam_agents::RunOnly>() {
                code = ExitCode::FAILURE;
            }
            continue;
        }
        if !arguments.dry_run {
            if let Err(error) = agent.start_standby(&link) {
                report_failure("install-failed", agent, &error);
                code = ExitCode::FAILURE;
                continue;
            }
            out!("{}", t!("install-done", agent = agent.title()));
        }
        show_notes(&edits)?;
    }
    Ok(code)
}

/// Warns if the chosen agents have conversations that would send hidden pictures without `cam`.
pub fn warn_of_hidden_pictures(home: &Home, arguments: &Arguments) -> Result<()> {
    let chosen = arguments.chosen(|_| true)?;
    let is_chosen =
        |name: &str| arguments.agents.is_empty() || chosen.iter().any(|agent| agent.name() == name);
    if agents_may_leak(home, is_chosen) {
        warn(&t!("uninstall-hidden"));
    }
    Ok(())
}

/// Disconnects the chosen agents. If none was named, it also stops an engine that nobody is using.
pub fn uninstall(home: &Home, arguments: &Arguments, purge: bool) -> Result<ExitCode> {
    // It can be found only while its files are still there.
    let standby = Process::find(home);
    if !uninstall_agents(arguments)? {
        return Ok(ExitCode::FAILURE);
    }
    let dir = home.dir().display().to_string();
    if arguments.dry_run {
        if purge {
            out!("{}", t!("edit-remove", file = dir));
        }
        return Ok(ExitCode::SUCCESS);
    }
    let is_for_all = arguments.agents.is_empty();
    if is_for_all {
        stop_unused_engine(home, purge)?;
        handover::release(home);
    }
    if let Some(standby) = standby {
        standby.await_end();
    }
    if is_for_all {
        // Another Codex folder may have a standby too.
        handover::set_stopped(home, false);
    }
    if is_for_all && home.dir().exists() {
        let key = if purge {
            purge::delete_data(home)?.message_key()
        } else {
            "uninstall-data-kept"
        };
        out!("{}", t!(key, dir = dir));
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns whether every chosen agent was uninstalled. A failure does not stop the others.
fn uninstall_agents(arguments: &Arguments) -> Result<bool> {
    let mut succeeded = true;
    let mut changed = false;
    for agent in arguments.chosen(|_| true)? {
        let mut edits = Edits::default();
        let planned = agent.uninstall(&mut edits);
        if let Err(error) = planned.and_then(|()| carry_out(&edits, arguments.dry_run)) {
            report_failure("uninstall-failed", agent, &error);
            succeeded = false;
        } else if !edits.is_empty() && !arguments.dry_run {
            out!("{}", t!("uninstall-done", agent = agent.title()));
        }
        changed |= !edits.is_empty();
        show_notes(&edits)?;
    }
    if succeeded && !changed {
        out!("{}", t!("uninstall-nothing"));
    }
    Ok(succeeded)
}

fn stop_unused_engine(home: &Home, purge: bool) -> Result<()> {
    let Ok(Some(engine)) = EngineClient::running(home) else {
        return Ok(());
    };
    if engine.is_in_use() {
        // Open conversations still point at it. It exits by itself once they have ended.
        ensure!(!purge, why_in_use(&engine));
        return Ok(());
    }
    engine.stop()
}

fn why_in_use(engine: &EngineClient) -> String {
    let mut users = AGENTS
        .iter()
        .filter(|agent| engine.is_used_by(agent.name()));
    let advice = users.find_map(|agent| agent.background_process_advice());
    advice.unwrap_or_else(|| t!("purge-in-use"))
}

fn report_failure(key: &str, agent: &dyn Agent, error: &anyhow::Error) {
    let message = t!(key, agent = agent.title(), cause = format!("{error:#}"));
    eprintln!("cam: {message}");
}

fn carry_out(edits: &Edits, dry_run: bool) -> Result<()> {
    if !dry_run {
        return edits.apply();
    }
    for line in edits.describe() {
        out!("{}", cam_host::route::redact(&line));
    }
    Ok(())
}

fn show_notes(edits: &Edits) -> Result<()> {
    for line in edits.notes.iter().flat_map(|note| note.lines()) {
        out!("  {line}");
    }
    Ok(())
}
