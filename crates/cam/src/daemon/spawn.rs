//! Starts a `cam` that outlives this process, its terminal and its process group or job.

use std::process::{Child, Command, Stdio};

use anyhow::Result;

use crate::{home::Home, os};

/// The child's stderr has the reason, should it fail.
pub fn detached(args: &[&str], home: &Home, env: &[(String, String)]) -> Result<Child> {
    let mut command = Command::new(super::program()?);
    command
        .args(args)
        .env("CAM_DATA_DIR", home.dir())
        .envs(env.iter().cloned());
    // Windows cannot delete a folder that a process works in, be it a plugin's or a project's.
    command.current_dir(home.dir().ancestors().last().unwrap_or(home.dir()));
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    Ok(os::spawn_detached(command)?)
}
