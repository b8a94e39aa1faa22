//! Codex, in the terminal and on the desktop.
//!
//! Installed, it has a route in `config.toml` and a plugin whose MCP server starts the engine. Codex holds its requests
//! until that server is ready. The route is never left there without the plugin, and the [`standby`] covers the time before.

mod block;
mod config;
mod dotenv;
mod run;
pub mod standby;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use cam_api::{Finding, Level};
use config::Config;
use serde_json::{Value, json};

use super::{
    Agent, Connection, Edits, Launch, Link, edits,
    health::finding,
    plugin::{self, File, embed},
};
use crate::{
    daemon::Stranger,
    home::{Home, env_path, user_dir},
    route::{self, Access, Upstream},
    text::t,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Longer than Codex takes to start a failed server again, and shorter than the user takes to try again.
const SECOND_START: Duration = Duration::from_secs(3);
const MARKETPLACE: &str = include_str!("../../../../../.agents/plugins/marketplace.json");
const SERVERS: File = embed!("codex/mcp.json");
const PLUGIN: [File; 5] = [
    embed!(".codex-plugin/plugin.json"),
    embed!("libexec/cam"),
    embed!("libexec/cam.cmd"),
    embed!("libexec/uninstall.sh"),
    embed!("libexec/uninstall.ps1"),
];

pub struct Codex;

/// `CODEX_HOME`.
struct Folder(PathBuf);

impl Folder {
    fn locate() -> Result<Self> {
        let dir =
            env_path("CODEX_HOME").map_or_else(|| user_dir().map(|dir| dir.join(".codex")), Ok)?;
        // Drops a trailing slash, as the standby is named after this path.
        Ok(Self(std::path::absolute(dir)?.components().collect()))
    }

    fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    fn dotenv(&self) -> PathBuf {
        self.0.join(".env")
    }

    fn marketplace(&self) -> PathBuf {
        self.0.join("cam-marketplace")
    }

    /// Where `codex plugin add` would copy each version of the plugin.
    fn cache(&self) -> PathBuf {
        self.0
            .join("plugins")
            .join("cache")
            .join(plugin::NAME)
            .join(plugin::NAME)
    }

    fn standby(&self) -> PathBuf {
        self.0.join("cam-standby")
    }

    fn cached_versions(&self) -> Vec<PathBuf> {
        fs::read_dir(self.cache())
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect()
    }

    fn has_plugin(&self, config: &Config) -> bool {
        config.enabled_plugins().any(|id| id == plugin::ID) && !self.cached_versions().is_empty()
    }

    fn text(&self) -> Result<String> {
        Ok(edits::read(&self.config())?.unwrap_or_default())
    }
}

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    /// The desktop app puts no command on the `PATH`.
    fn is_present(&self) -> bool {
        which::which("codex").is_ok() || Folder::locate().is_ok_and(|folder| folder.0.is_dir())
    }

    fn launch(&self, link: &Link, launch: &mut Launch) -> Result<()> {
        run::prepare(&Folder::locate()?, link, launch)
    }

    fn install(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        let folder = Folder::locate()?;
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
            block::add_plugin(text, &folder.marketplace())
        })?;
        folder
            .cached_versions()
            .iter()
            .filter(|dir| **dir != current)
            .for_each(|dir| edits.remove(dir));
        edits.notes.push(t!("codex-installed"));
        edits
            .notes
            .extend(standby::is_wanted(&link.home).then(|| t!("codex-standby")));
        Ok(())
    }

    fn uninstall(&self, edits: &mut Edits) -> Result<()> {
        let folder = Folder::locate()?;
        edits.change(&folder.config(), |text| {
            block::remove_plugin(&block::unset_routes(text)?)
        })?;
        dotenv::remove_exception(&folder.dotenv(), edits)?;
        standby::remove(&folder, edits)?;
        edits.drop_backup(&folder.config(), str::is_empty);
        edits.remove(&folder.marketplace());
        edits.remove(&folder.cache());
        folder
            .cache()
            .ancestors()
            .skip(1)
            .take(3)
            .for_each(|dir| edits.prune(dir));
        Ok(())
    }

    fn set_connected(&self, link: &Link, on: bool, edits: &mut Edits) -> Result<()> {
        let folder = Folder::locate()?;
        match on {
            true if folder.has_plugin(&Config::of_user(&folder)?) => {
                connect(&folder, link, edits, |text| Ok(text.to_owned()))
            }
            true => self.install(link, edits),
            false => disconnect(&folder, edits),
        }
    }

    fn stand_by(&self, link: &Link) -> Result<()> {
        standby::ensure(&Folder::locate()?, link)
    }

    fn suspend(&self, home: &Home, cause: &anyhow::Error, edits: &mut Edits) -> Result<bool> {
        let folder = Folder::locate()?;
        if cause.is::<Stranger>() && standby::is_running(&folder, home) {
            return standby::pause(&folder, edits).map(|()| true);
        }
        disconnect(&folder, edits).map(|()| false)
    }

    /// Codex starts a server a second time when its first handshake fails, without reading its settings again.
    fn may_hold_old_route(&self) -> bool {
        let changed = Folder::locate()
            .ok()
            .and_then(|folder| fs::metadata(folder.config()).ok()?.modified().ok());
        changed.is_some_and(|changed| changed.elapsed().is_ok_and(|age| age < SECOND_START))
    }

    fn tend(&self, edits: &mut Edits) -> Result<()> {
        let folder = Folder::locate()?;
        let connected = block::is_marked(&folder.text()?) || standby::is_paused(&folder);
        // A provider switcher swaps the whole file, and may swap it back. The standby waits while the plugin's files do.
        let orphaned = folder.standby().exists() && folder.cached_versions().is_empty();
        if orphaned || connected && !folder.has_plugin(&Config::of_user(&folder)?) {
            disconnect(&folder, edits)?;
        }
        Ok(())
    }

    fn connection(&self) -> Result<Option<Connection>> {
        let folder = Folder::locate()?;
        let routes = Config::of_user(&folder)?.routes();
        let servers = folder
            .cached_versions()
            .pop()
            .and_then(|dir| fs::read(dir.join(SERVERS.path)).ok());
        let servers: Value = servers
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default();
        let program = servers["mcpServers"]["cam"]["env"]["CAM_PROGRAM"]
            .as_str()
            .map(PathBuf::from);
        let evidence = Some((folder.config(), folder.0.join("sessions")));
        Ok((!routes.is_empty()).then_some(Connection {
            routes,
            program,
            evidence,
        }))
    }

    fn environment(&self) -> Vec<(String, String)> {
        Folder::locate()
            .map(|folder| dotenv::variables(&folder.dotenv()))
            .unwrap_or_default()
    }

    fn upstreams(&self) -> Vec<Upstream> {
        let Ok(folder) = Folder::locate() else {
            return Vec::new();
        };
        let upstream = Config::of_user(&folder)
            .and_then(|config| config.endpoint())
            .and_then(|endpoint| match endpoint.upstream {
                Upstream::Codex => Upstream::parse(&route::codex_url(!has_api_key(&folder.0))),
                upstream => Ok(upstream),
            });
        upstream.into_iter().collect()
    }

    fn findings(&self, home: &Home) -> Vec<Finding> {
        let Ok(folder) = Folder::locate() else {
            return Vec::new();
        };
        let Ok(config) = Config::of_user(&folder) else {
            return Vec::new();
        };
        let (routed, plugin) = (!config.routes().is_empty(), folder.has_plugin(&config));
        let endpoint = config.endpoint();
        let proxied = dotenv::needs_exception(&folder.dotenv());
        let paused = standby::is_paused(&folder);
        let watched =
            block::is_marked(&folder.text().unwrap_or_default()) && standby::is_wanted(home);
        let login = standby::login_item(&folder)
            .ok()
            .and_then(|item| item.missing())
            .map(|path| path.display().to_string());
        [
            (routed && !plugin, Level::Error, "codex-no-plugin"),
            (plugin && !routed && !paused, Level::Note, "codex-disabled"),
            (plugin && !routed && paused, Level::Warning, "codex-paused"),
            (
                watched && !standby::is_running(&folder, home),
                Level::Note,
                "codex-no-standby",
            ),
            (
                watched && login.is_some(),
                Level::Note,
                "codex-no-login-item",
            ),
            (
                routed && !endpoint.is_ok_and(|endpoint| endpoint.is_routed),
                Level::Warning,
                "codex-other-provider",
            ),
            (routed && proxied, Level::Error, "codex-proxied"),
            (
                routed && config.has_original_tool(),
                Level::Error,
                "original-tool",
            ),
        ]
        .into_iter()
        .filter(|(found, ..)| *found)
        .map(|(_, level, code)| {
            finding(
                level,
                code,
                Some(self),
                login.as_deref().unwrap_or_default(),
            )
        })
        .collect()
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

fn set_route(
    folder: &Folder,
    link: &Link,
    edits: &mut Edits,
    also: impl FnOnce(&str) -> Result<String>,
) -> Result<()> {
    let config = Config::of_user(folder)?;
    ensure!(!config.has_original_tool(), t!("original-tool-active"));
    let endpoint = config.endpoint()?;
    // The file keeps its permissions, and is often readable by all or kept in a repository.
    let route = link.route_to(endpoint.upstream, Access::SameUser)?;
    if !block::has_any(&folder.text()?) {
        edits.back_up(&folder.config())?;
    }
    edits.change(&folder.config(), |text| {
        also(&block::set_route(
            &block::unset_routes(text)?,
            &endpoint.key,
            &route,
        )?)
    })?;
    standby::unpause(folder, edits);
    Ok(())
}

fn disconnect(folder: &Folder, edits: &mut Edits) -> Result<()> {
    edits.change(&folder.config(), block::unset_routes)?;
    standby::remove(folder, edits)?;
    dotenv::remove_exception(&folder.dotenv(), edits)
}

/// The plugin's MCP file, tied to this program and its data folder.
fn servers(folder: &Folder, link: &Link) -> Result<String> {
    let mut servers: Value = serde_json::from_str(SERVERS.text)?;
    let env = &mut servers["mcpServers"]["cam"]["env"];
    *env = json!(link.env());
    env["CAM_PROGRAM"] = json!(link.program);
    env["CODEX_HOME"] = json!(folder.0.to_string_lossy());
    Ok(format!("{servers:#}\n"))
}

fn has_api_key(dir: &Path) -> bool {
    let auth = fs::read(dir.join("auth.json"))
        .ok()
        .and_then(|json| serde_json::from_slice::<Value>(&json).ok());
    auth.is_some_and(|auth| auth["tokens"].is_null())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plugin_has_our_version_and_hands_on_the_network_settings() {
        let json = |file: &File| serde_json::from_str::<Value>(file.text).unwrap();
        assert_eq!(json(&PLUGIN[0])["version"], VERSION);
        let passed = json(&SERVERS)["mcpServers"]["cam"]["env_vars"].clone();
        assert!(
            crate::agents::network::variables()
                .all(|name| passed.as_array().unwrap().contains(&json!(name)))
        );
    }
}
