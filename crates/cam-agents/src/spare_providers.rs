//! Keeps hidden images from an installed agent's spare providers.
//!
//! A spare provider is one in the agent's settings that the install has left without a route. A
//! conversation can still reach it, so the agent's settings follow what the user has hidden.

use anyhow::Result;
use cam_host::home::Home;
use parking_lot::Mutex;

use crate::{AGENTS, Agent, Edits};

/// Updates every installed agent. This is called after each of the user's changes.
pub fn review_spare_providers(home: &Home) {
    for &agent in AGENTS {
        // The agent's next start tries again, and reports a failure.
        _ = review_if_ours(home, agent);
    }
}

/// Updates the agent, unless it is installed for another data folder.
pub fn review_if_ours(home: &Home, agent: &dyn Agent) -> Result<()> {
    if has_our_route(home, agent) || agent.installed_data_dir().as_deref() == Some(home.dir()) {
        review(home, agent)?;
    }
    Ok(())
}

fn has_our_route(home: &Home, agent: &dyn Agent) -> bool {
    let Some(route) = agent.installed_routes().pop() else {
        return false;
    };
    let secrets = home.saved_secrets();
    secrets.is_some_and(|secrets| route.audience(&secrets).is_some())
}

/// Updates the agent, whose data folder is `home`. Returns whether its settings have changed.
pub fn review(home: &Home, agent: &dyn Agent) -> Result<bool> {
    // A thread that lost a race for the file would return before the settings are right.
    static REVIEWING: Mutex<()> = Mutex::new(());
    let _reviewing = REVIEWING.lock();
    let mut edits = Edits::default();
    agent.secure_spare_providers(home, &mut edits)?;
    let has_changes = !edits.is_empty();
    edits.apply()?;
    Ok(has_changes)
}
