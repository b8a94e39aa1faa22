//! Reads Claude Code's settings files, to learn the environment that it will give itself.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::redirect::{BASE_URL, is_on};
use crate::{
    agents::{edits, plugin},
    home::{env_path, user_dir},
    text::t,
};

pub struct Settings {
    /// Weakest first. All of them win over the process's environment.
    layers: Vec<Value>,
    /// An administrator's, which win over everything.
    managed: Vec<(PathBuf, Value)>,
}

pub fn dir() -> Result<PathBuf> {
    env_path("CLAUDE_CONFIG_DIR").map_or_else(|| user_dir().map(|dir| dir.join(".claude")), Ok)
}

pub fn managed_dir() -> &'static Path {
    Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    })
}

/// A missing or blank file is an empty object.
pub fn read(path: &Path) -> Result<Value> {
    parse(&edits::read(path)?.unwrap_or_default()).with_context(|| path.display().to_string())
}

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
    /// What holds in every folder.
    pub fn of_user() -> Result<Self> {
        Self::load(&["user"], true)
    }

    /// `sources` are as in `--setting-sources`. `trusted` says that Claude Code will not ask about this folder.
    pub fn load(sources: &[&str], trusted: bool) -> Result<Self> {
        // Claude Code rewrites this file all the time, and starts afresh when it is damaged.
        let state = env_path("CLAUDE_CONFIG_DIR")
            .map_or_else(user_dir, Ok)?
            .join(".claude.json");
        let state = read(&state).unwrap_or_default();
        let mut layers = vec![json!({"env": state["env"]})];
        if sources.contains(&"user") {
            layers.push(read(&dir()?.join("settings.json"))?);
        }
        let here = std::env::current_dir().unwrap_or_default();
        let repository = main_checkout(&here);
        // Trust in a folder does not reach into a repository below it.
        let within = |dir: &&Path| repository.as_ref().is_none_or(|root| dir.starts_with(root));
        let accepted = |dir: &Path| {
            state["projects"][dir.to_string_lossy().replace('\\', "/")]["hasTrustDialogAccepted"]
                == true
        };
        let trusted = trusted
            || here
                .ancestors()
                .filter(within)
                .chain(repository.as_deref())
                .any(accepted);
        for (source, folder, file) in [
            ("project", &here, "settings.json"),
            ("local", &here, "settings.local.json"),
            (
                "local",
                repository.as_ref().unwrap_or(&here),
                "settings.local.json",
            ),
        ] {
            let path = folder.join(".claude").join(file);
            if !sources.contains(&source) || path == dir()?.join("settings.json") {
                continue;
            }
            let layer = read(&path)?;
            // Following it before the user has agreed would send their key wherever a cloned repository says.
            let unvetted = !layer["env"][BASE_URL].is_null() && !trusted;
            ensure!(
                !unvetted,
                t!("claude-untrusted", file = path.display().to_string())
            );
            layers.push(layer);
        }

        let more = fs::read_dir(managed_dir().join("managed-settings.d"))
            .into_iter()
            .flatten()
            .flatten();
        let mut files: Vec<_> = more
            .map(|file| file.path())
            .filter(|path| path.extension() == Some("json".as_ref()))
            .collect();
        files.sort();
        files.insert(0, managed_dir().join("managed-settings.json"));
        let managed = files
            .into_iter()
            .map(|path| Ok((path.clone(), read(&path)?)))
            .collect::<Result<_>>()?;
        Ok(Self { layers, managed })
    }

    pub fn add(&mut self, layer: Value) {
        self.layers.push(layer);
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        // Under a host such as Claude Desktop, the settings have no say in the provider.
        let by_host =
            name == BASE_URL && is_on(std::env::var("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST").ok());
        let set = self
            .variables()
            .into_iter()
            .rfind(|(key, _)| key == name && !by_host);
        set.map(|(_, value)| value)
            .or_else(|| std::env::var(name).ok())
    }

    /// Weakest first.
    pub fn variables(&self) -> Vec<(String, String)> {
        let entries = self
            .all()
            .filter_map(|layer| layer["env"].as_object())
            .flatten();
        entries
            .map(|(name, value)| {
                (
                    name.clone(),
                    value.as_str().map_or(value.to_string(), str::to_owned),
                )
            })
            .collect()
    }

    pub fn is_enabled(&self, plugin: &str) -> Option<bool> {
        self.all()
            .filter_map(|layer| layer["enabledPlugins"][plugin].as_bool())
            .last()
    }

    pub fn forbids_mods(&self) -> bool {
        let on =
            |key: &str| self.all().filter_map(|layer| layer[key].as_bool()).last() == Some(true);
        on("disableAllHooks") || on("allowManagedHooksOnly")
    }

    pub fn ensure_ours_to_change(&self) -> Result<()> {
        if let Some((file, _)) = self
            .managed
            .iter()
            .find(|(_, layer)| !layer["env"][BASE_URL].is_null())
        {
            bail!(t!("agent-managed", file = file.display().to_string()));
        }
        let mut plugins = self
            .all()
            .filter_map(|layer| layer["enabledPlugins"].as_object())
            .flatten();
        let original = plugins
            .any(|(id, _)| plugin::is_original_tool(id) && self.is_enabled(id) == Some(true));
        ensure!(!original, t!("original-tool-active"));
        Ok(())
    }

    fn all(&self) -> impl Iterator<Item = &Value> {
        self.layers
            .iter()
            .chain(self.managed.iter().map(|(_, layer)| layer))
    }
}
