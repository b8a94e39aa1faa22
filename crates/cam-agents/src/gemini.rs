//! Gemini CLI, for `cam run` only.
//!
//! Its base URL can be saved nowhere but in a `.env` file, and it reads just the nearest one: in
//! any project with a `.env` of its own, traffic would slip past. A Google sign-in also calls that
//! URL before anything starts the engine.

use anyhow::{Result, bail};
use cam_host::text::t;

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
        script::ensure_no_sandbox(launch, "GEMINI_SANDBOX")?;
        script::preload(include_str!("scripts/gemini.mjs"), link, launch)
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
