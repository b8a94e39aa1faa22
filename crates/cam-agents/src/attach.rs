//! Keeps an installed agent off a dead port: starts the engine for it, and suspends its routes
//! when that fails.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use cam_host::{client::EngineClient, control::Lease, home::Home, route::Route, text::t};

use crate::{
    Agent, Edits, Link, Suspension, bypass::agent_may_leak, network, seen, spare_providers,
    suspension,
};

/// Longer than Codex takes to start a failed server again, and shorter than the user takes to try
/// again.
pub const SECOND_START: Duration = Duration::from_secs(3);

/// Has the engine serve the agent's routes for as long as this process lives. This is the first
/// step of `cam mcp`.
///
/// It fails only if the agent has already read a route that nothing of ours can serve, or would
/// send something hidden past the engine. Codex then starts no thread, and so sends no conversation.
///
/// This goes by the agent's files as they are now. A Codex that read them before the route came
/// back is stopped by its [guard](crate::codex_guard) instead.
pub fn attach(home: &Home, agent: Option<&dyn Agent>) -> Result<()> {
    if let Some(agent) = agent {
        keep_hidden_from_providers(home, agent)?;
        suspension::block_if_paused_with_hidden(home, agent)?;
    }
    // The engine may unblock the agent as soon as it runs, but the agent has read its files by then.
    let blocked_agent = agent.filter(|&agent| suspension::is_blocked(agent));
    let routes = agent.map(all_routes).unwrap_or_default();
    let routed_agent = agent.filter(|agent| !routes.is_empty() || agent.may_hold_old_route());
    if let Some(agent) = routed_agent {
        seen::note(home, agent);
    }
    let upstreams = agent.map(Agent::upstreams).unwrap_or_default();
    match keep_engine_alive(home, network::lease(agent, &routes, &upstreams)) {
        Ok(engine) => {
            if let Some(agent) = agent
                && let Ok(link) = Link::to(home, &engine)
            {
                // The lease holds the port for this session, and `cam doctor` reports a missing standby.
                _ = agent.start_standby(&link);
            }
            if let Some(agent) = blocked_agent {
                bail!(t!(
                    "agent-reconnecting",
                    agent = agent.title(),
                    name = agent.name()
                ));
            }
        }
        Err(error) => match routed_agent {
            Some(agent) => return suspend(home, agent, &error),
            None => eprintln!("cam: {error:#}"),
        },
    }
    Ok(())
}

/// Fails if the agent has hidden images, and has read the URL of a provider that bypasses the engine.
fn keep_hidden_from_providers(home: &Home, agent: &dyn Agent) -> Result<()> {
    let has_changed = spare_providers::review(home, agent)?;
    if !agent_may_leak(home, agent.name()) {
        return Ok(());
    }
    agent.ensure_no_bypass()?;
    if agent.reloads_providers() {
        return Ok(());
    }
    // The agent has read its settings by now, and does not read them again for a second start.
    if has_changed {
        seen::note_outdated_start(home, agent);
    }
    let is_outdated = has_changed || seen::had_outdated_start(home, agent, SECOND_START);
    ensure!(
        !is_outdated,
        t!("agent-read-old-settings", agent = agent.title())
    );
    Ok(())
}

/// Also returns those that the user has pasted in.
fn all_routes(agent: &dyn Agent) -> Vec<Route> {
    match agent.connection() {
        Ok(Some(connection)) => connection.routes,
        _ => Vec::new(),
    }
}

fn keep_engine_alive(home: &Home, lease: Lease) -> Result<EngineClient> {
    let engine = EngineClient::ensure(home)?;
    engine.keep_alive(lease)?;
    Ok(engine)
}

/// Suspends the agent's routes, and then fails with the message for the user.
fn suspend(home: &Home, agent: &dyn Agent, cause: &anyhow::Error) -> Result<()> {
    let mut edits = Edits::default();
    let key = match suspension::suspend(home, agent, cause, &mut edits)? {
        Suspension::Blocked => "agent-blocked",
        Suspension::Paused => "agent-paused",
        Suspension::Disconnected => "agent-suspended",
    };
    edits.apply()?;
    bail!(t!(
        key,
        agent = agent.title(),
        name = agent.name(),
        cause = format!("{cause:#}")
    ))
}
