//! Which of Codex's providers need a route while it has hidden images.
//!
//! They all do, because a resumed thread goes on with the provider that it had.

use anyhow::{Context, Result, bail, ensure};
use cam_host::{home::Home, text::t};

use super::{
    Codex, Folder, block,
    config::{CodexConfig, Endpoint},
};
use crate::{Agent, Launch, bypass::agent_may_leak};

/// Returns the providers that need a route besides the one in use.
pub fn spares_to_route(config: &CodexConfig, home: &Home) -> Vec<Endpoint> {
    let spares = config.spare_endpoints();
    if spares.is_empty() || !agent_may_leak(home, Codex.name()) {
        return Vec::new();
    }
    spares
}

/// Fails, with the message for the user, if the installed Codex that has started this process could
/// send a thread to a provider without a route.
pub fn ensure_all_routed(folder: &Folder) -> Result<()> {
    if !block::is_marked(&folder.config_text().unwrap_or_default()) {
        return Ok(());
    }
    let own_settings = CodexConfig::of_user(folder)?;
    let endpoint = match Launch::of_ancestor(Codex.name()) {
        Some(launch) => CodexConfig::of_launch(folder, &launch).and_then(|all| all.endpoint()),
        None => own_settings.endpoint(),
    };
    let endpoint = endpoint.with_context(|| t!("codex-cannot-route"))?;
    ensure!(endpoint.is_routed, t!("codex-left-route"));
    if let Some(spare) = own_settings.spare_endpoints().first() {
        let key = spare.key.join(".").escape_debug().to_string();
        bail!(t!("codex-spare-direct", key = key));
    }
    Ok(())
}
