//! Keeps the routes in the agents' files right while the engine runs. A route goes once the plugin
//! that would start the engine is gone or its host has challenged the engine, a dead end leads
//! to the engine again, and a standby that was killed is replaced.

use std::{thread, time::Duration};

use anyhow::Result;
use cam_host::{challenges::Challenges, home::Home, lock::EngineRecord};

use crate::{Agent, Edits, bypass, spare_providers, suspension};

/// Often enough that a plugin's removal is noticed before the agent is next started.
pub const INTERVAL: Duration = Duration::from_secs(1);
/// While an agent upgrades a plugin, the plugin is gone for a moment.
const RECHECK_DELAY: Duration = Duration::from_millis(300);

/// Runs `work`, and repairs the files of `agents` every second meanwhile and once more afterwards.
pub fn repair_during<T>(home: Home, agents: &'static [&dyn Agent], work: impl FnOnce() -> T) -> T {
    thread::spawn(move || {
        let mut handled = Challenges::default();
        loop {
            repair_all(agents);
            thread::sleep(INTERVAL);
            let challenges = Challenges::load(home.dir());
            suspension::review_pauses(&home);
            for &agent in agents {
                _ = keep_connected(&home, agent);
                if challenges != handled {
                    _ = suspend_if_challenged(&home, agent);
                }
            }
            handled = challenges;
        }
    });
    let outcome = work();
    repair_all(agents);
    outcome
}

fn keep_connected(home: &Home, agent: &dyn Agent) -> Result<()> {
    let Some(engine) = EngineRecord::of_running_engine(home) else {
        return Ok(());
    };
    if engine.pid != std::process::id() {
        return Ok(());
    }
    agent.revive_standby(home)?;
    // Another agent may have read a provider's own URL just before it is replaced, and its
    // `cam mcp` would then take that provider for connected.
    if agent.reloads_providers() {
        spare_providers::review_if_ours(home, agent)?;
    }
    let mut edits = Edits::default();
    if suspension::is_blocked(agent) && !agent.lacks_standby(home) {
        suspension::unblock(home, agent, engine.port, &mut edits)?;
    }
    edits.apply()
}

fn suspend_if_challenged(home: &Home, agent: &dyn Agent) -> Result<()> {
    let may_leak = || bypass::agent_may_leak(home, agent.name());
    let mut edits = Edits::default();
    if let Err(cause) = bypass::ensure_not_challenged(home, &agent.installed_routes(), may_leak) {
        agent.suspend(home, &cause.into(), &mut edits)?;
    }
    edits.apply()
}

fn repair_all(agents: &[&dyn Agent]) {
    for &agent in agents {
        // `cam doctor` reports a file that cannot be read or written.
        _ = repair(agent);
    }
}

/// Applies the agent's repairs, and returns whether there were any.
pub fn repair(agent: &dyn Agent) -> Result<bool> {
    if plan(agent)?.is_empty() {
        return Ok(false);
    }
    thread::sleep(RECHECK_DELAY);
    let edits = plan(agent)?;
    if edits.is_empty() {
        return Ok(false);
    }
    edits.apply()?;
    tracing::info!(
        agent = agent.name(),
        "the plugin is gone, so the direct connection was restored"
    );
    Ok(true)
}

fn plan(agent: &dyn Agent) -> Result<Edits> {
    let mut edits = Edits::default();
    agent.repair(&mut edits)?;
    Ok(edits)
}
