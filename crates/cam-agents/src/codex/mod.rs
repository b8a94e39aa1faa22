//! Codex, in the terminal and on the desktop.
//!
//! Installed, it has a route in `config.toml` and a plugin whose MCP server starts the engine.
//! Codex holds its requests until that server is ready. The route is never left there without the
//! plugin, and the [`standby`] covers the time before.

mod block;
mod config;
mod dotenv;
mod folder;
pub mod guard;
mod plugin_tables;
mod providers;
mod run;
pub mod standby;
mod toml_text;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use cam_api::{Finding, Level};
use cam_host::{
    challenges::Challenged,
    home::Home,
    port::PortTaken,
    route::{self, Audience, Route, Upstream},
    text::t,
};
use serde_json::{Value, json};

use self::{config::CodexConfig, guard::BaseUrl};
use crate::{
    Agent, Connection, Edits, Evidence, Launch, Link, Suspension,
    attach::SECOND_START,
    finding::finding,
    plugin::{self, PluginFile, embed},
};

pub use folder::Folder;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MARKETPLACE: &str = include_str!("../../../../.agents/plugins/marketplace.json");
const SERVERS: PluginFile = embed!("codex/mcp.json");
const PLUGIN: [PluginFile; 5] = [
    embed!(".codex-plugin/plugin.json"),
    embed!("libexec/cam"),
    embed!("libexec/cam.cmd"),
    embed!("libexec/uninstall.sh"),
    embed!("libexec/uninstall.ps1"),
];

/// The [`Agent`] for Codex.
pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    /// The desktop app puts no command on the `PATH`.
    fn is_present(&self) -> bool {
        which::which("codex").is_ok() || Folder::locate().is_ok_and(|folder| folder.dir().is_dir())
    }

    fn launch(&self, link: &Link, launch: &mut Launch) -> Result<()> {
        run::prepare(&Folder::locate()?, link, launch)
    }

    fn resume_args(&self, conversation: Option<&str>) -> String {
        match conversation {
            Some(id) => format!("resume {id}"),
            None => "resume".to_owned(),
        }
    }

    fn install(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        let folder = Folder::locate()?;
        // After an install that failed halfway, only the backup has the user's files.
        if plugin_tables::has_own_plugin(&folder.config_text()?) && !folder.marketplace().exists() {
            edits.copy_dir(&folder.cache(), &folder.cache_backup());
        }
        edits.write(
            &folder
                .marketplace()
                .join(".agents/plugins/marketplace.json"),
            MARKETPLACE,
        )?;
        let current = folder.cache().join(VERSION);
        for dir in [
            &folder.marketplace().join("plugins").join(plugin::NAME),
            &current,
        ] {
            plugin::write(dir, &PLUGIN, edits)?;
            edits.write(&dir.join(SERVERS.path), &servers(&folder, link)?)?;
        }
        connect(&folder, link, edits, |text| {
            plugin_tables::add(text, &folder.marketplace())
        })?;
        for dir in folder.cached_versions() {
            if dir != current {
                edits.remove(&dir);
            }
        }
        edits.notes.push(t!("codex-installed"));
        if standby::is_wanted(&link.home) {
            edits.notes.push(t!("codex-standby"));
        }
        Ok(())
    }

    fn uninstall(&self, edits: &mut Edits) -> Result<()> {
        let folder = Folder::locate()?;
        let mut keeps_own_plugin = false;
        edits.change(&folder.config(), |text| {
            let restored = plugin_tables::remove(&block::unset_routes(text)?)?;
            keeps_own_plugin = plugin_tables::has_own_plugin(&restored);
            Ok(restored)
        })?;
        if keeps_own_plugin && folder.cache_backup().exists() {
            edits.copy_dir(&folder.cache_backup(), &folder.cache());
        } else if !keeps_own_plugin || folder.marketplace().exists() {
            remove_cache(&folder, edits);
        }
        if keeps_own_plugin {
            edits.notes.push(t!("codex-from-marketplace"));
        }
        remove_our_files(&folder, edits)
    }

    fn remove(&self, edits: &mut Edits) -> Result<()> {
        let folder = Folder::locate()?;
        edits.change(&folder.config(), |text| {
            let restored = plugin_tables::remove(&block::unset_routes(text)?)?;
            plugin_tables::remove_plugin(&restored)
        })?;
        remove_cache(&folder, edits);
        remove_our_files(&folder, edits)
    }

    fn set_connected(&self, link: &Link, on: bool, edits: &mut Edits) -> Result<()> {
        let folder = Folder::locate()?;
        if !on {
            return disconnect(&folder, edits);
        }
        if !has_plugin(&folder, &CodexConfig::of_user(&folder)?) {
            return self.install(link, edits);
        }
        connect(&folder, link, edits, |text| Ok(text.to_owned()))
    }

    fn start_standby(&self, link: &Link) -> Result<()> {
        standby::ensure(&Folder::locate()?, link)
    }

    fn revive_standby(&self, home: &Home) -> Result<()> {
        standby::revive(&Folder::locate()?, home)
    }

    fn lacks_standby(&self, home: &Home) -> bool {
        Folder::locate().is_ok_and(|folder| standby::is_missing(&folder, home))
    }

    fn installed_routes(&self) -> Vec<Route> {
        match Folder::locate().and_then(|folder| installed_route(&folder)) {
            Ok(route) => Vec::from_iter(route),
            Err(_) => Vec::new(),
        }
    }

    fn reroute(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        set_route(&Folder::locate()?, link, edits, |text| {
            if link.is_dead_end() {
                guard::add(text, link, BaseUrl::DeadEnd)
            } else {
                Ok(text.to_owned())
            }
        })
    }

    fn suspend(&self, home: &Home, cause: &anyhow::Error, edits: &mut Edits) -> Result<Suspension> {
        let folder = Folder::locate()?;
        let will_pass = cause.is::<PortTaken>() || cause.is::<Challenged>();
        if will_pass && standby::is_running(&folder, home) {
            standby::pause(&folder, home, edits)?;
            return Ok(Suspension::Paused);
        }
        disconnect(&folder, edits)?;
        Ok(Suspension::Disconnected)
    }

    fn ensure_no_bypass(&self) -> Result<()> {
        providers::ensure_all_routed(&Folder::locate()?)
    }

    fn secure_spare_providers(&self, home: &Home, edits: &mut Edits) -> Result<()> {
        let Some(route) = self.installed_routes().pop() else {
            return Ok(());
        };
        let config = CodexConfig::of_user(&Folder::locate()?)?;
        // A provider that the user has switched to is connected by `cam install` alone.
        if !config.is_routed() || providers::spares_to_route(&config, home).is_empty() {
            return Ok(());
        }
        self.reroute(&Link::on_port(home, route.port)?, edits)
    }

    fn is_paused(&self) -> bool {
        Folder::locate().is_ok_and(|folder| standby::is_paused(&folder))
    }

    /// The terminal app leaves a server running, and that keeps the plugin's server running.
    fn background_process_advice(&self) -> Option<String> {
        let socket = Folder::locate().ok()?.background_server_socket();
        socket.exists().then(|| t!("purge-in-use-codex"))
    }

    /// Codex starts a server a second time when its first handshake fails, without reading its
    /// settings again.
    fn may_hold_old_route(&self) -> bool {
        let Ok(folder) = Folder::locate() else {
            return false;
        };
        let Ok(changed) = fs::metadata(folder.config()).and_then(|file| file.modified()) else {
            return false;
        };
        changed.elapsed().is_ok_and(|age| age < SECOND_START)
    }

    fn repair(&self, edits: &mut Edits) -> Result<()> {
        let folder = Folder::locate()?;
        let connected = block::is_marked(&folder.config_text()?) || standby::is_paused(&folder);
        // A provider switcher swaps the whole file, and may swap it back. The standby waits while
        // the plugin's files do.
        let orphaned = folder.standby().exists() && folder.cached_versions().is_empty();
        if orphaned || (connected && !has_plugin(&folder, &CodexConfig::of_user(&folder)?)) {
            disconnect(&folder, edits)?;
        }
        Ok(())
    }

    fn connection(&self) -> Result<Option<Connection>> {
        let folder = Folder::locate()?;
        let config = CodexConfig::of_user(&folder)?;
        let routes = config.routes();
        if !config.is_routed() && installed_route(&folder)?.is_none() {
            return Ok(None);
        }
        Ok(Some(Connection {
            routes,
            program: installed_program(&folder),
            evidence: Some(Evidence {
                written_on_connect: folder.config(),
                transcripts: folder.dir().join("sessions"),
            }),
        }))
    }

    fn environment(&self) -> Vec<(String, String)> {
        Folder::locate()
            .map(|folder| dotenv::variables(&folder.dotenv()))
            .unwrap_or_default()
    }

    fn upstreams(&self) -> Vec<Upstream> {
        match upstream_in_use() {
            Ok(upstream) => vec![upstream],
            Err(_) => Vec::new(),
        }
    }

    fn findings(&self, home: &Home) -> Vec<Finding> {
        let Ok(folder) = Folder::locate() else {
            return Vec::new();
        };
        let Ok(config) = CodexConfig::of_user(&folder) else {
            return Vec::new();
        };
        let mut findings = Vec::new();
        let mut report =
            |level, code, detail: &str| findings.push(finding(level, code, Some(self), detail));

        let is_routed = matches!(self.connection(), Ok(Some(_)));
        let has_plugin = has_plugin(&folder, &config);
        if is_routed && !has_plugin {
            report(Level::Error, "codex-no-plugin", "");
        }
        if has_plugin && !is_routed {
            if !standby::is_paused(&folder) {
                report(Level::Note, "codex-disabled", "");
            } else if standby::is_running(&folder, home) {
                report(Level::Warning, "codex-paused", "");
            } else {
                report(Level::Warning, "codex-no-standby", "");
            }
        }
        let is_installed = block::is_marked(&folder.config_text().unwrap_or_default());
        if is_installed && standby::is_wanted(home) {
            if !standby::is_running(&folder, home) {
                report(Level::Note, "codex-no-standby", "");
            }
            if let Ok(item) = standby::login_item(&folder)
                && let Some(file) = item.missing()
            {
                report(
                    Level::Note,
                    "codex-no-login-item",
                    &file.display().to_string(),
                );
            }
        }
        if is_routed {
            if !config.is_routed() {
                report(Level::Warning, "codex-other-provider", "");
            }
            if dotenv::needs_exception(&folder.dotenv()) {
                report(Level::Error, "codex-proxied", "");
            }
            if config.has_original_tool() {
                report(Level::Error, "original-tool", "");
            }
        }
        findings
    }
}

fn connect(
    folder: &Folder,
    link: &Link,
    edits: &mut Edits,
    also: impl FnOnce(&str) -> Result<String>,
) -> Result<()> {
    standby::add(folder, link, edits)?;
    dotenv::add_exception(&folder.dotenv(), edits)?;
    set_route(folder, link, edits, also)
}

/// Plans to point Codex at the engine. `also` makes any other change to `config.toml`, since a plan
/// can write each file only once.
pub fn set_route(
    folder: &Folder,
    link: &Link,
    edits: &mut Edits,
    also: impl FnOnce(&str) -> Result<String>,
) -> Result<()> {
    let config = CodexConfig::of_user(folder)?;
    ensure!(!config.has_original_tool(), t!("original-tool-active"));
    let endpoint = config.endpoint()?;
    // The file keeps its permissions, and is often readable by all or kept in a repository.
    let route = link.route_to(endpoint.upstream, Audience::SameUser)?;
    if !block::has_any(&folder.config_text()?) {
        edits.back_up(&folder.config())?;
    }
    edits.change(&folder.config(), |text| {
        let unrouted = block::unset_routes(text)?;
        let mut routed = block::set_route(&unrouted, &endpoint.key, &route)?;
        for spare in providers::spares_to_route(&CodexConfig::of_text(&unrouted)?, &link.home) {
            let route = link.route_to(spare.upstream, Audience::SameUser);
            // A provider that cannot have a route must not keep the others from theirs.
            if let Ok(text) = route.and_then(|route| block::set_route(&routed, &spare.key, &route))
            {
                routed = text;
            }
        }
        also(&routed)
    })?;
    standby::unpause(folder, edits);
    Ok(())
}

fn disconnect(folder: &Folder, edits: &mut Edits) -> Result<()> {
    edits.change(&folder.config(), block::unset_routes)?;
    standby::remove(folder, edits)?;
    dotenv::remove_exception(&folder.dotenv(), edits)
}

fn remove_cache(folder: &Folder, edits: &mut Edits) {
    edits.remove(&folder.cache());
    // These are `plugins/cache/cam`, `plugins/cache` and `plugins`.
    for dir in folder.cache().ancestors().skip(1).take(3) {
        edits.prune(dir);
    }
}

/// Plans the end of an uninstall, after the change to `config.toml`.
fn remove_our_files(folder: &Folder, edits: &mut Edits) -> Result<()> {
    dotenv::remove_exception(&folder.dotenv(), edits)?;
    standby::remove(folder, edits)?;
    edits.drop_backup(&folder.config(), str::is_empty);
    edits.remove(&folder.marketplace());
    edits.remove(&folder.cache_backup());
    Ok(())
}

/// Returns the plugin's MCP file, tied to this program and its data folder.
fn servers(folder: &Folder, link: &Link) -> Result<String> {
    let mut servers: Value = serde_json::from_str(SERVERS.text)?;
    let env = &mut servers["mcpServers"]["cam"]["env"];
    *env = json!(link.env());
    env["CAM_PROGRAM"] = json!(link.program);
    env["CODEX_HOME"] = json!(folder.dir().to_string_lossy());
    Ok(format!("{servers:#}\n"))
}

/// Returns the route that `cam install` put into the settings. One that the user pasted in does not
/// count.
pub fn installed_route(folder: &Folder) -> Result<Option<Route>> {
    block::marked_route(folder.config_text()?.trim_start_matches('\u{feff}'))
}

fn installed_program(folder: &Folder) -> Option<PathBuf> {
    let plugin = folder.cached_versions().pop()?;
    let servers = read_json(&plugin.join(SERVERS.path))?;
    let program = servers["mcpServers"]["cam"]["env"]["CAM_PROGRAM"].as_str()?;
    Some(program.into())
}

fn has_plugin(folder: &Folder, config: &CodexConfig) -> bool {
    config.enabled_plugins().contains(&plugin::ID) && !folder.cached_versions().is_empty()
}

fn upstream_in_use() -> Result<Upstream> {
    let folder = Folder::locate()?;
    match CodexConfig::of_user(&folder)?.endpoint()?.upstream {
        Upstream::Codex => Upstream::parse(&route::codex_url(!has_api_key(&folder))),
        upstream => Ok(upstream),
    }
}

fn has_api_key(folder: &Folder) -> bool {
    read_json(&folder.dir().join("auth.json")).is_some_and(|auth| auth["tokens"].is_null())
}

/// Returns whether Codex may have a ChatGPT sign-in. One in the system's keyring cannot be seen.
fn may_be_signed_in(folder: &Folder) -> bool {
    match read_json(&folder.dir().join("auth.json")) {
        Some(auth) => !auth["tokens"].is_null(),
        None => CodexConfig::of_user(folder).is_ok_and(|config| config.may_use_keyring()),
    }
}

fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plugin_has_our_version_and_hands_on_the_network_settings() {
        let json = |file: &PluginFile| serde_json::from_str::<Value>(file.text).unwrap();
        assert_eq!(json(&PLUGIN[0])["version"], VERSION);
        let passed = json(&SERVERS)["mcpServers"]["cam"]["env_vars"].clone();
        assert!(
            crate::network::variables()
                .all(|name| passed.as_array().unwrap().contains(&json!(name)))
        );
    }
}
