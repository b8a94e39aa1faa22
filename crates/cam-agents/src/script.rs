//! The JavaScript that connects an agent from inside its process: see `scripts/reroute.mjs`.
//!
//! The modules of one script are joined into a single file, which is all that an agent's plugin
//! folder takes.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, ensure};
use cam_host::text::t;
use serde_json::{Value, json};
use url::Url;

use crate::{Connection, Edits, Launch, Link, edits, jsonc};

const REROUTE: &str = include_str!("scripts/reroute.mjs");
const PRELOAD: &str = include_str!("scripts/preload.mjs");
/// Tells our file from a user's own with the same name.
const FIRST_LINE: &str = "// Written by cam. `cam uninstall` removes this file.\n";
/// Starts the line of `reroute.mjs` that says how to run cam.
const SETTINGS: &str = "const CAM = ";

/// A plugin, for `cam run` and `cam install` alike.
pub struct Plugin {
    pub source: &'static str,
    /// Where the agent finds it by itself.
    pub path: fn() -> Result<PathBuf>,
}

impl Plugin {
    /// Writes a copy that lasts as long as the run. It does no harm beside an installed one.
    pub fn for_run(&self, link: &Link, launch: &mut Launch) -> Result<PathBuf> {
        launch.file("cam.js", &join(link, None, &[self.source]))
    }

    /// Plans to write the plugin where the agent finds it. Fails if a file of the user's is there.
    pub fn install(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        let path = (self.path)()?;
        ensure!(
            !path.exists() || self.installed()?.is_some(),
            t!("plugin-file-taken", file = path.display().to_string())
        );
        edits.write(&path, &join(link, None, &[self.source]))
    }

    /// Plans to remove the plugin, if the file is ours.
    pub fn uninstall(&self, edits: &mut Edits) -> Result<()> {
        if self.installed()?.is_some() {
            let path = (self.path)()?;
            edits.remove(&path);
            edits.prune(path.parent().unwrap_or(&path));
        }
        Ok(())
    }

    /// Reads from the installed plugin which program it starts.
    pub fn connection(&self) -> Result<Option<Connection>> {
        let program = |text: &str| {
            let settings = text
                .lines()
                .find_map(|line| line.strip_prefix(SETTINGS)?.strip_suffix(';'))?;
            serde_json::from_str::<Value>(settings).ok()?["command"]
                .as_str()
                .map(PathBuf::from)
        };
        Ok(self.installed()?.map(|text| Connection {
            program: program(&text),
            ..Connection::default()
        }))
    }

    fn installed(&self) -> Result<Option<String>> {
        Ok(edits::read(&(self.path)()?)?.filter(|text| text.starts_with(FIRST_LINE.trim_end())))
    }
}

/// Has Node.js run `source` before the agent itself.
pub fn preload(source: &str, link: &Link, launch: &mut Launch) -> Result<()> {
    let path = launch.file(
        "cam-preload.mjs",
        &join(link, Some(&link.run_key), &[PRELOAD, source]),
    )?;
    let theirs = env::var("NODE_OPTIONS").unwrap_or_default();
    launch.env(
        "NODE_OPTIONS",
        format!("{theirs} --import={}", file_url(&path)?).trim_start(),
    );
    Ok(())
}

/// An agent that starts itself again inside a sandbox leaves the preloaded script behind. Its
/// `variable` outranks its flag, and that its `settings` files, of which the last is the strongest.
pub fn ensure_no_sandbox(launch: &Launch, variable: &str, settings: &[PathBuf]) -> Result<()> {
    let by_variable = env::var(variable).unwrap_or_default();
    let is_sandboxed = if !by_variable.is_empty() {
        !matches!(by_variable.as_str(), "0" | "false")
    } else if launch.has(&["-s", "--sandbox"]).is_some() {
        true
    } else {
        launch.has(&["--no-sandbox"]).is_none() && settings_ask_for_sandbox(settings)
    };
    ensure!(!is_sandboxed, t!("agent-sandboxed"));
    Ok(())
}

fn settings_ask_for_sandbox(files: &[PathBuf]) -> bool {
    let setting = files.iter().rev().find_map(|file| {
        let settings = jsonc::read(file).ok()?;
        settings.pointer("/tools/sandbox").cloned()
    });
    match setting {
        Some(Value::Bool(is_on)) => is_on,
        Some(Value::String(command)) => !command.is_empty(),
        Some(options) => options["enabled"] == true,
        None => false,
    }
}

/// Returns the `file:` URL of a path.
pub fn file_url(path: &Path) -> Result<String> {
    let url = Url::from_file_path(std::path::absolute(path)?)
        .map_err(|()| anyhow!(t!("file-unreadable", file = path.display().to_string())))?;
    Ok(url.into())
}

/// Joins `reroute.mjs` and `modules` into one script. Only the last module keeps its exports,
/// because OpenCode takes each export for a plugin.
fn join(link: &Link, run: Option<&str>, modules: &[&str]) -> String {
    let settings = json!({"command": link.program, "env": link.env(), "run": run});
    let mut text = FIRST_LINE.to_owned();
    for (index, module) in [REROUTE].iter().chain(modules).enumerate() {
        let is_last = index == modules.len();
        text.push('\n');
        for line in module.lines() {
            let imports_sibling = line.starts_with("import ") && line.contains("'./");
            if imports_sibling {
                continue;
            }
            if line.starts_with(SETTINGS) {
                text.push_str(&format!("{SETTINGS}{settings};"));
            } else if is_last {
                text.push_str(line);
            } else {
                text.push_str(line.strip_prefix("export ").unwrap_or(line));
            }
            text.push('\n');
        }
    }
    text
}
