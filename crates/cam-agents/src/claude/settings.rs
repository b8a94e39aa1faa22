//! Reads Claude Code's settings files, to learn the environment that it will give itself.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use cam_host::{
    home::{env_dir_or, env_path, user_dir},
    text::t,
};
use serde_json::{Value, json};

use super::redirect::{BASE_URL, is_on};
use crate::{edits, plugin};

/// The contents of Claude Code's settings files.
pub struct Settings {
    /// The user's and the project's files, weakest first. All of them win over the process's
    /// environment.
    layers: Vec<Value>,
    /// An administrator's files, which win over everything.
    managed: Vec<(PathBuf, Value)>,
}

/// Returns Claude Code's folder.
pub fn dir() -> Result<PathBuf> {
    env_dir_or("CLAUDE_CONFIG_DIR", ".claude")
}

/// Returns the folder of an administrator's settings.
pub fn managed_dir() -> &'static Path {
    Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    })
}

/// Reads a settings file. A missing or blank file is an empty object.
pub fn read(path: &Path) -> Result<Value> {
    parse(&edits::read(path)?.unwrap_or_default()).with_context(|| path.display().to_string())
}

/// Parses settings. An error names only the line, since the text may hold a key.
pub fn parse(text: &str) -> Result<Value> {
    match text.trim_start_matches('\u{feff}').trim_end() {
        "" => Ok(json!({})),
        text => match serde_json::from_str(text) {
            Ok(settings) => Ok(Value::Object(settings)),
            Err(error) => Err(anyhow!(t!("file-invalid", line = error.line()))),
        },
    }
}

/// The root of the git repository around `dir`, or of the checkout that a worktree belongs to.
fn main_checkout(dir: &Path) -> Option<PathBuf> {
    let root = dir.ancestors().find(|dir| dir.join(".git").exists())?;
    let link = fs::read_to_string(root.join(".git")).unwrap_or_default();
    let main = link
        .strip_prefix("gitdir: ")
        .and_then(|target| target.split_once("/.git/worktrees/"));
    Some(main.map_or(root.to_owned(), |(main, _)| root.join(main)))
}

impl Settings {
    /// Loads the settings that hold in every folder.
    pub fn of_user() -> Result<Self> {
        Self::load(&["user"], true)
    }

    /// Loads the settings for the current folder. `sources` are as in `--setting-sources`.
    /// `never_asks` says that Claude Code will not ask whether to trust this folder.
    pub fn load(sources: &[&str], never_asks: bool) -> Result<Self> {
        let state = read_state()?;
        let user_file = dir()?.join("settings.json");
        let mut layers = vec![json!({"env": state["env"]})];
        if sources.contains(&"user") {
            layers.push(read(&user_file)?);
        }

        let here = std::env::current_dir().unwrap_or_default();
        let repository = main_checkout(&here);
        let is_trusted = never_asks || is_trusted(&state, &here, repository.as_deref());
        let root = repository.as_ref().unwrap_or(&here);
        for (source, folder, file) in [
            ("project", &here, "settings.json"),
            ("local", &here, "settings.local.json"),
            ("local", root, "settings.local.json"),
        ] {
            let path = folder.join(".claude").join(file);
            if !sources.contains(&source) || path == user_file {
                continue;
            }
            let layer = read(&path)?;
            // Following it before the user has agreed would send their key wherever a cloned
            // repository says.
            if sets_base_url(&layer) && !is_trusted {
                bail!(t!("claude-untrusted", file = path.display().to_string()));
            }
            layers.push(layer);
        }
        Ok(Self {
            layers,
            managed: read_managed()?,
        })
    }

    /// Adds a layer that wins over all but an administrator's.
    pub fn add(&mut self, layer: Value) {
        self.layers.push(layer);
    }

    /// Returns the value that a variable will have inside Claude Code.
    pub fn variable(&self, name: &str) -> Option<String> {
        // Under a host such as Claude Desktop, the settings have no say in the provider.
        let is_set_by_host =
            name == BASE_URL && is_on(std::env::var("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST").ok());
        if !is_set_by_host
            && let Some((_, value)) = self.variables().into_iter().rfind(|(key, _)| key == name)
        {
            return Some(value);
        }
        std::env::var(name).ok()
    }

    /// Returns the variables that the settings define, weakest first.
    pub fn variables(&self) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        for env in self.all().filter_map(|layer| layer["env"].as_object()) {
            for (name, value) in env {
                let text = value.as_str().map_or(value.to_string(), str::to_owned);
                variables.push((name.clone(), text));
            }
        }
        variables
    }

    /// Returns whether a plugin is on, or `None` if no layer mentions it.
    pub fn is_enabled(&self, plugin: &str) -> Option<bool> {
        self.all()
            .filter_map(|layer| layer["enabledPlugins"][plugin].as_bool())
            .last()
    }

    /// Returns whether the settings keep a plugin's mod from running.
    pub fn forbids_mods(&self) -> bool {
        let on =
            |key: &str| self.all().filter_map(|layer| layer[key].as_bool()).last() == Some(true);
        on("disableAllHooks") || on("allowManagedHooksOnly")
    }

    /// Returns whether an administrator forbids plugins and MCP servers on the command line.
    pub fn forbids_sideloading(&self) -> bool {
        let mut layers = self.managed.iter();
        layers.any(|(_, layer)| layer["disableSideloadFlags"] == true)
    }

    /// Fails if an administrator has fixed the base URL, or if the original TypeScript tool is on.
    pub fn ensure_ours_to_change(&self) -> Result<()> {
        for (file, layer) in &self.managed {
            // Such a list admits no address that the administrator has not named, and so not ours.
            if sets_base_url(layer) || layer["allowedProviders"].is_array() {
                bail!(t!("agent-managed", file = file.display().to_string()));
            }
        }
        for plugins in self
            .all()
            .filter_map(|layer| layer["enabledPlugins"].as_object())
        {
            for id in plugins.keys() {
                if plugin::is_original_tool(id) && self.is_enabled(id) == Some(true) {
                    bail!(t!("original-tool-active"));
                }
            }
        }
        Ok(())
    }

    fn all(&self) -> impl Iterator<Item = &Value> {
        self.layers
            .iter()
            .chain(self.managed.iter().map(|(_, layer)| layer))
    }
}

fn sets_base_url(layer: &Value) -> bool {
    !layer["env"][BASE_URL].is_null()
}

/// Reads `.claude.json`. Claude Code rewrites this file all the time, and starts afresh when it is
/// damaged.
fn read_state() -> Result<Value> {
    let dir = match env_path("CLAUDE_CONFIG_DIR") {
        Some(dir) => dir,
        None => user_dir()?,
    };
    Ok(read(&dir.join(".claude.json")).unwrap_or_default())
}

/// Returns whether the user has told Claude Code to trust the folder `here`.
fn is_trusted(state: &Value, here: &Path, repository: Option<&Path>) -> bool {
    let is_accepted = |dir: &Path| {
        let key = dir.to_string_lossy().replace('\\', "/");
        state["projects"][key]["hasTrustDialogAccepted"] == true
    };
    let Some(root) = repository else {
        return here.ancestors().any(is_accepted);
    };
    // Trust in a folder does not reach into a repository below it.
    is_accepted(root)
        || here
            .ancestors()
            .any(|dir| dir.starts_with(root) && is_accepted(dir))
}

/// Reads an administrator's files, weakest first.
fn read_managed() -> Result<Vec<(PathBuf, Value)>> {
    let mut files = Vec::new();
    if let Ok(entries) = fs::read_dir(managed_dir().join("managed-settings.d")) {
        files.extend(entries.flatten().map(|entry| entry.path()));
    }
    files.retain(|path| path.extension() == Some("json".as_ref()));
    files.sort();
    files.insert(0, managed_dir().join("managed-settings.json"));
    let mut managed = Vec::new();
    for path in files {
        let layer = read(&path)?;
        managed.push((path, layer));
    }
    Ok(managed)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_managed_list_of_providers_leaves_the_endpoint_alone() {
        let managed_by = |layer| Settings {
            layers: Vec::new(),
            managed: vec![(PathBuf::from("managed-settings.json"), layer)],
        };
        let restricted = managed_by(json!({"allowedProviders": ["anthropic"]}));
        assert!(restricted.ensure_ours_to_change().is_err());
        assert!(managed_by(json!({})).ensure_ours_to_change().is_ok());
    }
}
