//! Keeps hidden images from an installed agent's spare providers.
//!
//! A spare provider is one in the agent's settings that the install has left without a route. A
//! conversation can still reach it, so the agent's settings follow what the user has hidden.

use anyhow::Result;
use cam_host::home::Home;
use parking_lot::Mutex;

use crate::{AGENTS, Agent, Edits, Link};

/// Updates every installed agent. This is called after each of the user's changes.
pub fn review_spare_providers(home: &Home) {
    for &agent in AGENTS {
        // The agent's next start tries again, and reports a failure.
        _ = review_if_ours(home, agent);
    }
}

/// Updates the agent, unless it is installed for another data folder.
pub fn review_if_ours(home: &Home, agent: &dyn Agent) -> Result<()> {
    let Some(route) = agent.installed_routes().pop() else {
        return Ok(());
    };
    match home.saved_secrets() {
        Some(secrets) if route.audience(&secrets).is_some() => review(home, agent),
        _ => Ok(()),
    }
}

/// Updates the agent, whose data folder is `home`.
pub fn review(home: &Home, agent: &dyn Agent) -> Result<()> {
    // A thread that lost a race for the file would return before the settings are right.
    static REVIEWING: Mutex<()> = Mutex::new(());
    let _reviewing = REVIEWING.lock();
    let Some(route) = agent.installed_routes().pop() else {
        return Ok(());
    };
    let link = Link::on_port(home, route.port)?;
    let mut edits = Edits::default();
    agent.secure_spare_providers(&link, &mut edits)?;
    edits.apply()
}
