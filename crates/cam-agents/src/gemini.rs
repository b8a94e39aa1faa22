//! Gemini CLI, for `cam run` only.
//!
//! Its base URL can be saved nowhere but in a `.env` file, and it reads just the nearest one: in
//! any project with a `.env` of its own, traffic would slip past. A Google sign-in also calls that
//! URL before anything starts the engine.

use anyhow::{Result, bail};
use cam_host::{home::env_dir_or, text::t};

use crate::{Agent, Connection, Edits, Launch, Link, RunOnly, script};

/// They call no model, and must not list or update the extension that exists only for a run.
const SUBCOMMANDS: [&str; 3] = ["extension", "extensions", "mcp"];

/// The [`Agent`] for Gemini CLI.
pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn launch(&self, link: &Link, launch: &mut Launch) -> Result<()> {
        if launch.starts_with(&SUBCOMMANDS) {
            return Ok(());
        }
        let user_dir = env_dir_or("GEMINI_CLI_HOME", "")?.join(".gemini");
        let files = [
            user_dir.join("settings.json"),
            ".gemini/settings.json".into(),
        ];
        script::ensure_no_sandbox(launch, "GEMINI_SANDBOX", &files)?;
        script::preload(include_str!("scripts/gemini.mjs"), link, launch)
    }

    /// Its requests carry no id, so the one that `cam` has means nothing to it.
    fn resume_args(&self, _conversation: Option<&str>) -> String {
        "--resume latest".to_owned()
    }

    fn is_installable(&self) -> bool {
        false
    }

    fn install(&self, _link: &Link, _edits: &mut Edits) -> Result<()> {
        bail!(RunOnly(t!("gemini-run-only")))
    }

    fn uninstall(&self, _edits: &mut Edits) -> Result<()> {
        Ok(())
    }

    fn connection(&self) -> Result<Option<Connection>> {
        Ok(None)
    }
}
