//! Claude Code, in the terminal and in Claude Desktop.
//!
//! Installed, it has one folder more and no setting changed: a plugin whose mod asks `cam hook` before each request
//! where to send it. Without the plugin, the binary or a healthy engine, Claude Code simply goes direct.

mod redirect;
mod run;
mod settings;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use cam_api::{Finding, Level};
pub use redirect::hook;
use serde_json::{Value, json};
use settings::Settings;

use super::{
    Agent, Connection, Edits, Launch, Link, edits,
    health::finding,
    plugin::{self, File, embed},
};
use crate::{home::Home, route::Upstream, text::t};

/// The plugin's ids: as `cam install` leaves it, and from the marketplace.
const IDS: [&str; 2] = ["cam@skills-dir", plugin::ID];
const MANIFEST: File = embed!(".claude-plugin/plugin.json");
const MOD: [File; 3] = [
    embed!("claude/hooks.json"),
    embed!("claude/register.js"),
    embed!("claude/panel.js"),
];
/// Tells the mod which program to run.
const PROGRAM_FILE: &str = "claude/program.js";

pub struct Claude;

/// Claude Code loads a plugin that it finds among the skills, with no entry in any settings file.
fn plugin_dir() -> Result<PathBuf> {
    Ok(settings::dir()?.join("skills").join(plugin::NAME))
}

/// `None` unless the folder holds our plugin: it may be a skill of the user's with the same name.
fn installed_manifest() -> Result<Option<Value>> {
    let text = edits::read(&plugin_dir()?.join(MANIFEST.path))?;
    let manifest = text.and_then(|text| serde_json::from_str::<Value>(&text).ok());
    Ok(manifest.filter(|manifest| manifest["mcpServers"]["cam"]["args"][0] == "mcp"))
}

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    /// Claude Desktop puts no command on the `PATH`.
    fn is_present(&self) -> bool {
        which::which("claude").is_ok() || settings::dir().is_ok_and(|dir| dir.is_dir())
    }

    fn launch(&self, link: &Link, launch: &mut Launch) -> Result<()> {
        run::prepare(link, launch)
    }

    fn install(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        let (dir, settings) = (plugin_dir()?, Settings::of_user()?);
        settings.ensure_ours_to_change()?;
        link.route(&redirect::base_url(|name| settings.variable(name))?)?;
        ensure!(!settings.forbids_mods(), t!("claude-mods-off"));
        if settings.is_enabled(plugin::ID) == Some(true) {
            edits.notes.push(t!("claude-from-marketplace"));
            return Ok(());
        }
        let foreign = dir.join("SKILL.md").exists()
            || dir.join(MANIFEST.path).exists() && installed_manifest()?.is_none();
        ensure!(
            !foreign,
            t!("claude-folder-taken", dir = dir.display().to_string())
        );

        plugin::write(&dir, &MOD, edits)?;
        let (path, env) = (json!(link.program), json!(link.env()));
        let program =
            format!("export const program = () => [{path}];\nexport const env = {env};\n");
        edits.write(&dir.join(PROGRAM_FILE), &program)?;
        let mut manifest: Value = serde_json::from_str(MANIFEST.text)?;
        manifest["mcpServers"]["cam"] =
            json!({"command": path, "args": link.mcp_args(self.name()), "env": env});
        edits.write(&dir.join(MANIFEST.path), &format!("{manifest:#}\n"))?;
        edits.notes.push(t!("claude-installed"));
        if settings.is_enabled(IDS[0]) == Some(false) {
            edits.notes.push(t!("remedy-claude-disabled"));
        }
        Ok(())
    }

    fn uninstall(&self, edits: &mut Edits) -> Result<()> {
        let dir = plugin_dir()?;
        if installed_manifest()?.is_some() || dir.join(PROGRAM_FILE).exists() {
            edits.remove(&dir);
            edits.prune(&settings::dir()?.join("skills"));
            // What Claude Code has set aside for the plugin: an empty folder, and the mod's list of closed panels.
            let kept = settings::dir()?.join("plugins");
            edits.remove(&kept.join("data").join("cam-skills-dir"));
            let stores = std::fs::read_dir(kept.join("store"))
                .into_iter()
                .flatten()
                .flatten();
            for store in stores.filter(|store| {
                store
                    .file_name()
                    .to_string_lossy()
                    .starts_with("cam_skills-dir-")
            }) {
                edits.remove(&store.path());
            }
        }
        if Settings::of_user().is_ok_and(|settings| settings.is_enabled(plugin::ID).is_some()) {
            edits.notes.push(t!("claude-from-marketplace"));
        }
        Ok(())
    }

    fn connection(&self) -> Result<Option<Connection>> {
        let settings = Settings::of_user()?;
        let Some(manifest) =
            installed_manifest()?.filter(|_| settings.is_enabled(IDS[0]) != Some(false))
        else {
            return Ok((settings.is_enabled(plugin::ID) == Some(true)).then(Connection::default));
        };
        Ok(Some(Connection {
            routes: Vec::new(),
            program: manifest["mcpServers"]["cam"]["command"]
                .as_str()
                .map(PathBuf::from),
            evidence: Some((
                plugin_dir()?.join(MANIFEST.path),
                settings::dir()?.join("projects"),
            )),
        }))
    }

    fn environment(&self) -> Vec<(String, String)> {
        Settings::of_user()
            .map(|settings| settings.variables())
            .unwrap_or_default()
    }

    fn upstreams(&self) -> Vec<Upstream> {
        let url = Settings::of_user()
            .and_then(|settings| redirect::base_url(|name| settings.variable(name)));
        url.and_then(|url| Upstream::parse(&url))
            .into_iter()
            .collect()
    }

    fn findings(&self, _home: &Home) -> Vec<Finding> {
        let (Ok(Some(_)), Ok(settings)) = (installed_manifest(), Settings::of_user()) else {
            return Vec::new();
        };
        let obstacle = settings
            .ensure_ours_to_change()
            .and_then(|()| redirect::base_url(|name| settings.variable(name)));
        [
            (settings.is_enabled(IDS[0]) == Some(false))
                .then(|| finding(Level::Note, "claude-disabled", Some(self), "")),
            settings
                .forbids_mods()
                .then(|| finding(Level::Warning, "claude-mods-off", Some(self), "")),
            obstacle
                .err()
                .map(|cause| finding(Level::Warning, "left-alone", Some(self), &cause.to_string())),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plugin_has_our_version() {
        assert_eq!(
            serde_json::from_str::<Value>(MANIFEST.text).unwrap()["version"],
            env!("CARGO_PKG_VERSION")
        );
    }
}
