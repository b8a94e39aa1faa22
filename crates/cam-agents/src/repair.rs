//! Takes a route out of an agent's files once the plugin that would start the engine is gone.

use std::{thread, time::Duration};

use anyhow::Result;

use crate::{Agent, Edits};

/// Often enough that a plugin's removal is noticed before the agent is next started.
pub const INTERVAL: Duration = Duration::from_secs(1);
/// While an agent upgrades a plugin, the plugin is gone for a moment.
const RECHECK_DELAY: Duration = Duration::from_millis(300);

/// Runs `work`, and repairs the files of `agents` every second meanwhile and once more afterwards.
pub fn repair_during<T>(agents: &'static [&dyn Agent], work: impl FnOnce() -> T) -> T {
    thread::spawn(move || {
        loop {
            repair_all(agents);
            thread::sleep(INTERVAL);
        }
    });
    let outcome = work();
    repair_all(agents);
    outcome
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
