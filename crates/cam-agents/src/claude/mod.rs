//! Claude Code, in the terminal and in Claude Desktop.
//!
//! Installed, it has one folder more and no setting changed: a plugin whose mod asks `cam hook`
//! before each request where to send it. Without the plugin, the binary or a healthy engine, Claude
//! Code bypasses `cam`, unless its conversation has something hidden.

mod redirect;
mod run;
mod settings;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use cam_api::{Finding, Level};
use cam_host::{home::Home, route::Upstream, text::t};
use serde_json::{Value, json};
use settings::Settings;

use crate::{
    Agent, Connection, Edits, Evidence, Launch, Link, edits,
    finding::finding,
    plugin::{self, PluginFile, embed},
};

pub use redirect::hook;

/// The plugin's id when `cam install` has put it among the skills. From the marketplace it has
/// [`plugin::ID`].
const INSTALLED_ID: &str = "cam@skills-dir";
const MANIFEST: PluginFile = embed!(".claude-plugin/plugin.json");
const MOD: [PluginFile; 4] = [
    embed!("claude/command.js"),
    embed!("claude/hooks.json"),
    embed!("claude/register.js"),
    embed!("claude/panel.js"),
];
/// Tells the mod which program to run.
const PROGRAM_FILE: &str = "claude/program.js";

/// The [`Agent`] for Claude Code.
pub struct Claude;

/// Claude Code loads a plugin that it finds among the skills, with no entry in any settings file.
fn plugin_dir() -> Result<PathBuf> {
    Ok(settings::dir()?.join("skills").join(plugin::NAME))
}

/// Reads the plugin's manifest. Returns `None` unless the folder holds our plugin, since it may be
/// a skill of the user's with the same name.
fn installed_manifest() -> Result<Option<Value>> {
    let text = edits::read(&plugin_dir()?.join(MANIFEST.path))?;
    let manifest = text.and_then(|text| serde_json::from_str::<Value>(&text).ok());
    Ok(manifest.filter(|manifest| manifest["mcpServers"]["cam"]["args"][0] == "mcp"))
}

/// Returns the text of [`PROGRAM_FILE`]. With `run`, the mod takes that for the answer of
/// `cam hook`, and so redirects nothing.
fn program_script(link: &Link, run: &Value) -> String {
    let path = json!(link.program);
    let env = json!(link.env());
    format!(
        "export const program = () => [{path}];\nexport const env = {env};\nexport const run = {run};\n"
    )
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

    fn resume_args(&self, conversation: Option<&str>) -> String {
        match conversation {
            Some(id) => format!("--resume {id}"),
            None => "--resume".to_owned(),
        }
    }

    fn install(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        let dir = plugin_dir()?;
        let settings = Settings::of_user()?;
        settings.ensure_ours_to_change()?;
        link.route(&redirect::base_url(|name| settings.variable(name))?)?;
        ensure!(!settings.forbids_mods(), t!("claude-mods-off"));
        if settings.is_enabled(plugin::ID) == Some(true) {
            edits.notes.push(t!("claude-from-marketplace"));
            return Ok(());
        }
        let foreign = dir.join("SKILL.md").exists()
            || (dir.join(MANIFEST.path).exists() && installed_manifest()?.is_none());
        ensure!(
            !foreign,
            t!("claude-folder-taken", dir = dir.display().to_string())
        );

        plugin::write(&dir, &MOD, edits)?;
        let path = json!(link.program);
        let env = json!(link.env());
        edits.write(&dir.join(PROGRAM_FILE), &program_script(link, &Value::Null))?;
        let mut manifest: Value = serde_json::from_str(MANIFEST.text)?;
        manifest["mcpServers"]["cam"] =
            json!({"command": path, "args": link.mcp_args(self.name()), "env": env});
        edits.write(&dir.join(MANIFEST.path), &format!("{manifest:#}\n"))?;
        edits.notes.push(t!("claude-installed"));
        if settings.is_enabled(INSTALLED_ID) == Some(false) {
            edits.notes.push(t!("remedy-claude-disabled"));
        }
        Ok(())
    }

    fn uninstall(&self, edits: &mut Edits) -> Result<()> {
        let dir = plugin_dir()?;
        if installed_manifest()?.is_some() || dir.join(PROGRAM_FILE).exists() {
            // The user may keep files of their own in the folder.
            let names = MOD
                .iter()
                .map(|file| file.path)
                .chain([PROGRAM_FILE, MANIFEST.path]);
            let files: Vec<_> = names.map(|name| dir.join(name)).collect();
            for file in &files {
                edits.remove(file);
            }
            for file in &files {
                edits.prune(file.parent().unwrap_or(&dir));
            }
            edits.prune(&dir);
            edits.prune(&settings::dir()?.join("skills"));
            remove_plugin_data(edits)?;
        }
        if Settings::of_user().is_ok_and(|settings| settings.is_enabled(plugin::ID).is_some()) {
            edits.notes.push(t!("claude-from-marketplace"));
        }
        Ok(())
    }

    fn connection(&self) -> Result<Option<Connection>> {
        let settings = Settings::of_user()?;
        if let Some(manifest) = installed_manifest()?
            && settings.is_enabled(INSTALLED_ID) != Some(false)
        {
            let program = manifest["mcpServers"]["cam"]["command"].as_str();
            return Ok(Some(Connection {
                routes: Vec::new(),
                program: program.map(PathBuf::from),
                evidence: Some(Evidence {
                    written_on_connect: plugin_dir()?.join(MANIFEST.path),
                    transcripts: settings::dir()?.join("projects"),
                }),
            }));
        }
        if settings.is_enabled(plugin::ID) == Some(true) {
            return Ok(Some(Connection::default()));
        }
        Ok(None)
    }

    fn environment(&self) -> Vec<(String, String)> {
        Settings::of_user()
            .map(|settings| settings.variables())
            .unwrap_or_default()
    }

    fn upstreams(&self) -> Vec<Upstream> {
        if let Ok(settings) = Settings::of_user()
            && let Ok(url) = redirect::base_url(|name| settings.variable(name))
            && let Ok(upstream) = Upstream::parse(&url)
        {
            return vec![upstream];
        }
        Vec::new()
    }

    fn findings(&self, _home: &Home) -> Vec<Finding> {
        let Ok(Some(_)) = installed_manifest() else {
            return Vec::new();
        };
        let Ok(settings) = Settings::of_user() else {
            return Vec::new();
        };
        let mut findings = Vec::new();
        let mut report =
            |level, code, detail: &str| findings.push(finding(level, code, Some(self), detail));
        if settings.is_enabled(INSTALLED_ID) == Some(false) {
            report(Level::Note, "claude-disabled", "");
        }
        if settings.forbids_mods() {
            report(Level::Warning, "claude-mods-off", "");
        }
        let base_url = settings
            .ensure_ours_to_change()
            .and_then(|()| redirect::base_url(|name| settings.variable(name)));
        if let Err(cause) = base_url {
            report(Level::Warning, "left-alone", &cause.to_string());
        }
        findings
    }
}

/// Removes what Claude Code has set aside for the plugin: an empty folder, and the mod's list of
/// closed panels.
fn remove_plugin_data(edits: &mut Edits) -> Result<()> {
    let plugins = settings::dir()?.join("plugins");
    edits.remove(&plugins.join("data").join("cam-skills-dir"));
    let Ok(stores) = std::fs::read_dir(plugins.join("store")) else {
        return Ok(());
    };
    for store in stores.flatten() {
        let name = store.file_name();
        if name.to_string_lossy().starts_with("cam_skills-dir-") {
            edits.remove(&store.path());
        }
    }
    Ok(())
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
