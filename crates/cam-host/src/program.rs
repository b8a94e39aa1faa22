//! The `cam` program itself: its version, its path, and starting it in the background.

use std::{
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

use anyhow::{Context, Result};

use crate::{home::Home, os, text::t};

/// Returns this program's version. In a debug build, `CAM_TEST_VERSION` replaces it, so that a test
/// can stage an upgrade with one binary.
pub fn version() -> String {
    #[cfg(debug_assertions)]
    if let Ok(version) = std::env::var("CAM_TEST_VERSION") {
        return version;
    }
    env!("CARGO_PKG_VERSION").to_owned()
}

/// Returns this program's path. The first answer is kept, because Linux reports another once an
/// upgrade has replaced the file.
pub fn path() -> Result<PathBuf> {
    static PATH: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_exe().ok());
    PATH.clone().with_context(|| t!("program-unknown"))
}

/// Starts a `cam` that outlives this process, its terminal and its process group or job. If the
/// child fails, its stderr has the reason. The child must begin with [`os::detach`].
pub fn spawn_detached(
    args: &[&str],
    home: &Home,
    env: &[(String, String)],
    stdin: Stdio,
) -> Result<Child> {
    // Windows cannot delete a folder that a process works in, be it a plugin's or a project's.
    let root = home.dir().ancestors().last().unwrap_or(home.dir());
    let mut command = Command::new(path()?);
    command
        .args(args)
        .env("CAM_DATA_DIR", home.dir())
        .envs(env.iter().cloned())
        .current_dir(root)
        .stdin(stdin)
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    Ok(os::spawn_detached(command)?)
}
