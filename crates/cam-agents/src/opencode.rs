//! OpenCode, in the terminal and in its desktop app. One plugin does everything, and no setting
//! changes.

use std::{env, path::PathBuf};

use anyhow::{Context, Result};
use cam_host::{home::env_dir_or, text::t};
use serde_json::json;

use crate::{
    Agent, Connection, Edits, Launch, Link, edits, jsonc,
    script::{Plugin, file_url},
};

const PLUGIN: Plugin = Plugin {
    source: include_str!("scripts/opencode.mjs"),
    path: || Ok(dir()?.join("plugins/cam.js")),
};
/// JSON that OpenCode merges over its files.
const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
/// Before it loads any plugin, OpenCode waits for an npm package that ours does not need. Offline,
/// npm's retries take a minute at every start.
const NPMRC: &str =
    "; Written by cam, so that OpenCode starts quickly without a network.\nfetch-retries=0\n";
const NPM_RETRIES: &str = "npm_config_fetch_retries";

/// The [`Agent`] for OpenCode.
pub struct OpenCode;

fn dir() -> Result<PathBuf> {
    Ok(env_dir_or("XDG_CONFIG_HOME", ".config")?.join("opencode"))
}

fn has_npm_package() -> Result<bool> {
    Ok(dir()?.join("node_modules/@opencode-ai/plugin").exists())
}

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn launch(&self, link: &Link, launch: &mut Launch) -> Result<()> {
        anyhow::ensure!(launch.has(&["--pure"]).is_none(), t!("opencode-pure"));
        let mut config = env::var(CONFIG)
            .ok()
            .filter(|text| !text.trim().is_empty())
            .unwrap_or("{}".to_owned());
        let mut plugins = jsonc::parse(&config).context(CONFIG)?["plugin"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        plugins.push(json!(file_url(&PLUGIN.for_run(link, launch)?)?));
        jsonc::set(&mut config, "/plugin", &json!(plugins)).context(CONFIG)?;
        launch.env(CONFIG, config);
        if !has_npm_package()? && env::var_os(NPM_RETRIES).is_none() {
            launch.env(NPM_RETRIES, "0");
        }
        Ok(())
    }

    fn resume_args(&self, conversation: Option<&str>) -> String {
        match conversation {
            Some(id) => format!("--session {id}"),
            None => "--continue".to_owned(),
        }
    }

    fn install(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        let npmrc = dir()?.join(".npmrc");
        if !has_npm_package()? && !npmrc.exists() {
            edits.write(&npmrc, NPMRC)?;
        }
        PLUGIN.install(link, edits)
    }

    fn uninstall(&self, edits: &mut Edits) -> Result<()> {
        let npmrc = dir()?.join(".npmrc");
        if edits::read(&npmrc)?.as_deref() == Some(NPMRC) {
            edits.remove(&npmrc);
        }
        PLUGIN.uninstall(edits)
    }

    fn connection(&self) -> Result<Option<Connection>> {
        PLUGIN.connection()
    }
}
