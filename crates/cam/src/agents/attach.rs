//! Keeps an installed agent off a dead port: starts the engine for it, and lets it go direct when that fails.

use std::{thread, time::Duration};

use anyhow::{Result, bail};

use super::{AGENTS, Agent, Edits, Link, network};
use crate::{daemon::Client, home::Home, text::t};

/// Often enough that a plugin's removal is noticed before the agent is next started.
pub const WATCH_INTERVAL: Duration = Duration::from_secs(1);
/// While an agent upgrades a plugin, it is gone for a moment.
const SECOND_LOOK: Duration = Duration::from_millis(300);

/// The first step of `cam mcp`. From here on the engine serves the agent's routes for as long as this process lives.
///
/// Fails only if the agent has already read a route that nothing of ours can serve. Codex then starts no thread, and
/// so sends no conversation to whatever has the port.
pub fn attach(home: &Home, agent: Option<&dyn Agent>) -> Result<()> {
    let routes = agent
        .and_then(|agent| agent.connection().ok()?)
        .unwrap_or_default()
        .routes;
    let redirected = agent.filter(|agent| !routes.is_empty() || agent.may_hold_old_route());
    if let Some(agent) = redirected {
        super::health::note_seen(home, agent);
    }
    let lease = network::lease(
        agent,
        &routes,
        &agent.map(Agent::upstreams).unwrap_or_default(),
    );
    let error =
        match Client::ensure(home).and_then(|engine| engine.keep_alive(lease).map(|()| engine)) {
            Ok(engine) => {
                // The agent works without, and `cam doctor` tells.
                _ = agent.map(|agent| agent.stand_by(&Link::to(home, &engine)?));
                return Ok(());
            }
            Err(error) => error,
        };
    let Some(agent) = redirected else {
        eprintln!("cam: {error:#}");
        return Ok(());
    };
    let mut edits = Edits::default();
    let key = if agent.suspend(home, &error, &mut edits)? {
        "agent-paused"
    } else {
        "agent-suspended"
    };
    edits.apply()?;
    bail!(t!(
        key,
        agent = agent.title(),
        name = agent.name(),
        cause = format!("{error:#}")
    ))
}

/// Runs `engine` while looking after the agents' files, and takes a last look when it returns.
pub fn watch<T>(engine: impl FnOnce() -> T) -> T {
    let tend_all = || AGENTS.iter().for_each(|&agent| _ = tend(agent));
    thread::spawn(move || {
        loop {
            tend_all();
            thread::sleep(WATCH_INTERVAL);
        }
    });
    let outcome = engine();
    tend_all();
    outcome
}

/// Says whether it changed anything. A file that cannot be read or written now is `cam doctor`'s to report.
pub fn tend(agent: &dyn Agent) -> Result<bool> {
    let plan = || {
        let mut edits = Edits::default();
        agent.tend(&mut edits).map(|()| edits)
    };
    if plan()?.is_empty() {
        return Ok(false);
    }
    thread::sleep(SECOND_LOOK);
    let edits = plan()?;
    edits.apply()?;
    if !edits.is_empty() {
        tracing::info!(
            agent = agent.name(),
            "the plugin is gone, so the direct connection was restored"
        );
    }
    Ok(!edits.is_empty())
}
