//! `cam run codex`: two overrides on the command line, placed after the user's own.

use anyhow::{Result, bail, ensure};

use super::{Folder, config::Config, dotenv};
use crate::{
    agents::{Launch, Link},
    route::Access,
    text::t,
};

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
        Config::of_system()
    } else {
        Config::of_user(folder)
    }?;
    if let Some(profile) = launch.values(&["-p", "--profile"]).pop() {
        config.add_file(&folder.0.join(format!("{}.config.toml", profile.value)))?;
    }
    let theirs = launch.values(&["-c", "--config"]);
    theirs
        .iter()
        .for_each(|flag| config.add_override(&flag.value));
    let endpoint = config.endpoint()?;

    // Codex takes a base URL from nowhere but its own folder and the command line.
    let route = toml_edit::Value::from(link.route_to(endpoint.upstream, Access::SameUser)?);
    let mut ours = vec![match &endpoint.key[..] {
        // An override's key is split at every dot, quoted or not.
        [table, name, key] if name.contains('.') => {
            format!(
                "{table}={{{}={{{key}={route}}}}}",
                toml_edit::Key::new(name)
            )
        }
        key => format!("{}={route}", key.join(".")),
    }];
    // Ours would be merged into the user's own entry, which Codex would then refuse. It does replace the plugin's.
    if !config.has_server("cam") {
        // Over HTTP, because any server on stdio delays Codex's exit by two seconds.
        ours.push(format!(
            "mcp_servers.cam={{url='{}',bearer_token_env_var='{TOKEN_VARIABLE}',required=true,\
             omit_tools_from=['deferred','code_mode']}}",
            link.mcp_url()
        ));
        launch.env(TOKEN_VARIABLE, link.mcp_token());
    }
    let at = theirs.last().map_or(0, |flag| flag.range.end);
    launch.args.splice(
        at..at,
        ours.into_iter()
            .flat_map(|setting| ["-c".into(), setting.into()]),
    );
    Ok(())
}
