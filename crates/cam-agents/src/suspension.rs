//! What becomes of the routes in an installed agent's files while the engine cannot serve them.
//!
//! They are taken out, so that the agent goes on working. If the agent could then send something
//! that the user has hidden, they become dead ends instead, until an engine runs again.

use anyhow::Result;
use cam_host::{home::Home, route::Route};

use crate::{AGENTS, Agent, Edits, Link, bypass::agent_may_leak};

/// How an agent stands once its routes are suspended.
#[derive(Clone, Copy)]
pub enum Suspension {
    /// It sends nothing, and is connected again without the user's help.
    Blocked,
    /// It connects directly, and is connected again without the user's help.
    Paused,
    /// It connects directly until `cam install`.
    Disconnected,
}

/// Plans the edits that keep the agent away from the engine's port.
pub fn suspend(
    home: &Home,
    agent: &dyn Agent,
    cause: &anyhow::Error,
    edits: &mut Edits,
) -> Result<Suspension> {
    if agent_may_leak(home, agent.name()) {
        block(home, agent, edits)?;
        return Ok(Suspension::Blocked);
    }
    agent.suspend(home, cause, edits)
}

/// Plans to turn the agent's routes into dead ends.
pub fn block(home: &Home, agent: &dyn Agent, edits: &mut Edits) -> Result<()> {
    if is_blocked(agent) {
        return Ok(());
    }
    agent.reroute(&Link::dead_end(home)?, edits)
}

/// Blocks each paused agent that has something hidden by now, and no standby to notice that.
pub fn review_pauses(home: &Home) {
    for &agent in AGENTS {
        if agent.is_paused() && agent.lacks_standby(home) {
            // The agent's next start tries again, and reports a failure.
            _ = block_if_paused_with_hidden(home, agent);
        }
    }
}

/// Turns a paused agent's direct connection into a dead end if the user has hidden something since.
pub fn block_if_paused_with_hidden(home: &Home, agent: &dyn Agent) -> Result<()> {
    let mut edits = Edits::default();
    if agent.is_paused() && agent_may_leak(home, agent.name()) {
        block(home, agent, &mut edits)?;
    }
    edits.apply()
}

/// Returns whether the agent's files lead to a dead end.
pub fn is_blocked(agent: &dyn Agent) -> bool {
    agent.installed_routes().iter().any(Route::is_dead_end)
}

/// Plans to replace the agent's dead ends by routes to the engine on `port`.
pub fn unblock(home: &Home, agent: &dyn Agent, port: u16, edits: &mut Edits) -> Result<()> {
    let secrets = home.secrets()?;
    // The engine of another data folder does not know what is hidden.
    let is_ours = |route: &Route| route.is_dead_end() && route.audience(&secrets).is_some();
    if !agent.installed_routes().iter().any(is_ours) {
        return Ok(());
    }
    agent.reroute(&Link::new(home, secrets, port)?, edits)
}
