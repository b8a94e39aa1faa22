//! `cam run codex`: overrides on the command line, placed after the user's own.

use anyhow::{Result, ensure};
use cam_host::{route::Audience, text::t};
use serde::Serialize;
use serde_json::json;
use toml_edit::ser::ValueSerializer;

use super::{
    Folder,
    config::{CodexConfig, OVERRIDE_FLAGS, PROVIDERS, overridden_providers},
    dotenv, guard,
};
use crate::{Launch, Link};

/// These reach no model, and some pass a `-c` on to another program.
const NO_MODEL: [&str; 9] = [
    "login",
    "logout",
    "mcp",
    "plugin",
    "features",
    "sandbox",
    "completion",
    "update",
    "help",
];
const TOKEN_VARIABLE: &str = "CAM_MCP_TOKEN";

/// Adds the overrides for the base URL and for our MCP server to `launch`.
pub fn prepare(folder: &Folder, link: &Link, launch: &mut Launch) -> Result<()> {
    if launch.starts_with(&NO_MODEL) {
        return Ok(());
    }
    let config = CodexConfig::of_launch(folder, launch)?;
    let file = folder.dotenv();
    ensure!(
        !dotenv::overrides_exception(&file),
        t!("codex-dotenv-proxied", file = file.display().to_string())
    );

    // Codex takes a base URL from nowhere but its own folder and the command line.
    let endpoint = config.endpoint()?;
    let route = link.route_to(endpoint.upstream, Audience::SameUser)?;
    let mut routes = vec![(endpoint.key, route)];
    for spare in config.spare_endpoints() {
        if let Ok(route) = link.route_to(spare.upstream, Audience::SameUser) {
            routes.push((spare.key, route));
        }
    }
    let mut ours = overrides_of(&routes, launch)?;
    // Ours would be merged into the user's own entry, which Codex would then refuse. It does
    // replace the plugin's.
    if !config.has_server("cam") {
        // Over HTTP, because any server on stdio delays Codex's exit by two seconds.
        ours.push(format!(
            "mcp_servers.cam={{url='{}',bearer_token_env_var='{TOKEN_VARIABLE}',required=true,\
             omit_tools_from=['deferred','code_mode']}}",
            link.mcp_url()
        ));
        launch.env(TOKEN_VARIABLE, link.mcp_token());
    }
    // This run has a live route. The entry is complete, since the file may lose its own at any moment.
    if config.has_server(guard::NAME) {
        let name = guard::NAME;
        ours.push(format!(
            "mcp_servers.{name}={{command='cam',enabled=false}}"
        ));
    }
    let theirs = launch.values(&OVERRIDE_FLAGS);
    let at = theirs.last().map_or(0, |flag| flag.range.end);
    launch.args.splice(
        at..at,
        ours.into_iter()
            .flat_map(|setting| ["-c".into(), setting.into()]),
    );
    Ok(())
}

/// Returns the arguments of `-c` that set each key to its route.
fn overrides_of(routes: &[(Vec<String>, String)], launch: &Launch) -> Result<Vec<String>> {
    let mut overrides = Vec::new();
    // Codex splits an override at `=` and at every dot, quoted or not, so such a name goes in a table.
    // That replaces every earlier override of a provider, so it has the user's and comes first.
    let mut providers = None;
    for (key, route) in routes {
        match key.as_slice() {
            [_, name, field] if name.contains(['.', '=']) => {
                let providers = providers.get_or_insert_with(|| overridden_providers(launch));
                providers[name][field] = json!(route);
            }
            _ => overrides.push(format!(
                "{}={}",
                key.join("."),
                toml_edit::Value::from(route)
            )),
        }
    }
    if let Some(providers) = providers {
        let table = providers.serialize(ValueSerializer::new())?;
        overrides.insert(0, format!("{PROVIDERS}={table}"));
    }
    Ok(overrides)
}
