//! `cam run codex`: two overrides on the command line, placed after the user's own.

use anyhow::{Result, bail, ensure};
use cam_host::{route::Audience, text::t};

use super::{Folder, config::CodexConfig, dotenv, guard};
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
/// With these, the requests are made elsewhere or to a provider that takes no base URL.
const ELSEWHERE: [&str; 4] = ["--oss", "--local-provider", "--remote", "--cloud"];
const TOKEN_VARIABLE: &str = "CAM_MCP_TOKEN";

/// Adds the overrides for the base URL and for our MCP server to `launch`.
pub fn prepare(folder: &Folder, link: &Link, launch: &mut Launch) -> Result<()> {
    if launch.starts_with(&NO_MODEL) {
        return Ok(());
    }
    if let Some(flag) = launch.has(&ELSEWHERE) {
        bail!(t!("flag-unsupported", flag = flag));
    }
    let file = folder.dotenv();
    ensure!(
        !dotenv::overrides_exception(&file),
        t!("codex-dotenv-proxied", file = file.display().to_string())
    );

    let ignores_user = launch.has(&["--ignore-user-config"]).is_some();
    let mut config = if ignores_user {
        CodexConfig::of_system()?
    } else {
        CodexConfig::of_user(folder)?
    };
    if let Some(profile) = launch.values(&["-p", "--profile"]).pop() {
        config.add_file(&folder.dir().join(format!("{}.config.toml", profile.value)))?;
    }
    let theirs = launch.values(&["-c", "--config"]);
    for flag in &theirs {
        config.add_override(&flag.value);
    }
    let endpoint = config.endpoint()?;

    // Codex takes a base URL from nowhere but its own folder and the command line.
    let route = link.route_to(endpoint.upstream, Audience::SameUser)?;
    let mut ours = vec![override_of(&endpoint.key, &route)];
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
    let at = theirs.last().map_or(0, |flag| flag.range.end);
    launch.args.splice(
        at..at,
        ours.into_iter()
            .flat_map(|setting| ["-c".into(), setting.into()]),
    );
    Ok(())
}

/// Returns the argument of `-c` that sets the string at `key`.
fn override_of(key: &[String], value: &str) -> String {
    let value = toml_edit::Value::from(value);
    // Codex splits an override's key at every dot, quoted or not, so such a name goes in a table.
    if let [table, name, field] = key
        && name.contains('.')
    {
        let name = toml_edit::Key::new(name);
        return format!("{table}={{{name}={{{field}={value}}}}}");
    }
    format!("{}={value}", key.join("."))
}
