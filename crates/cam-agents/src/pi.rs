//! pi. One extension does everything, for one run or permanently, and no setting changes.

use std::path::PathBuf;

use anyhow::Result;
use cam_host::home::agent_dir;

use crate::{Agent, Connection, Edits, Launch, Link, jsonc, network, script::Plugin};

const EXTENSION: Plugin = Plugin {
    source: include_str!("scripts/pi.mjs"),
    path: || Ok(dir()?.join("extensions/cam.js")),
};
/// These subcommands must come first on the command line, and call no model.
const SUBCOMMANDS: [&str; 8] = [
    "auth",
    "config",
    "install",
    "list",
    "mcp",
    "remove",
    "uninstall",
    "update",
];

/// The [`Agent`] for pi.
pub struct Pi;

fn dir() -> Result<PathBuf> {
    agent_dir("PI_CODING_AGENT_DIR", ".pi/agent")
}

impl Agent for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn title(&self) -> &'static str {
        "pi"
    }

    fn launch(&self, link: &Link, launch: &mut Launch) -> Result<()> {
        if !launch.starts_with(&SUBCOMMANDS) {
            let path = EXTENSION.for_run(link, launch)?;
            launch.args.splice(..0, ["--extension".into(), path.into()]);
        }
        Ok(())
    }

    fn resume_args(&self, conversation: Option<&str>) -> String {
        match conversation {
            Some(id) => format!("--session {id}"),
            None => "--resume".to_owned(),
        }
    }

    fn install(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        EXTENSION.install(link, edits)
    }

    fn uninstall(&self, edits: &mut Edits) -> Result<()> {
        EXTENSION.uninstall(edits)
    }

    fn connection(&self) -> Result<Option<Connection>> {
        EXTENSION.connection()
    }

    fn environment(&self) -> Vec<(String, String)> {
        let settings = dir()
            .and_then(|dir| jsonc::read(&dir.join("settings.json")))
            .unwrap_or_default();
        network::proxy_for_all(settings["httpProxy"].as_str())
    }
}
