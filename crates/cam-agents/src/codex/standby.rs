//! The files of Codex's standby, and how it is started. The standby is a small process that runs
//! from login for as long as Codex is connected. Its own code is in [`crate::standby`].
//!
//! The plugin cannot do this work. Codex asks for its models, with the user's token, before it
//! starts any plugin, and it leaves the route in place when the plugin is removed.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};
use cam_host::{
    config::Config,
    handover,
    home::Home,
    lock::{self, is_locked, wait_until},
    program,
    text::t,
};
use serde::{Deserialize, Serialize};

use super::{Folder, block, dotenv};
use crate::{Edits, Link, edits, login::LoginItem, network};

const START: &str = "start.json";
/// This file exists while the route is out only because another process has its port, or its
/// host has challenged the engine.
const PAUSED: &str = "paused";
/// Names the login item for `uninstall.sh` and `uninstall.ps1`.
const LOGIN_ITEM: &str = "login-item";
/// Besides the network's own variables: where requests go, and where the desktop keeps its proxy.
const REMEMBERED: [&str; 6] = [
    "CAM_LANG",
    "CAM_CODEX_API_URL",
    "CAM_CODEX_CHATGPT_URL",
    "XDG_CURRENT_DESKTOP",
    "XDG_CONFIG_HOME",
    "DBUS_SESSION_BUS_ADDRESS",
];
/// Longer than the process takes to start, or to notice that it should end.
const TIMEOUT: Duration = Duration::from_secs(5);

/// How the standby was last started. A login knows nothing of Codex's environment, and its first
/// request must not bypass the user's proxy.
#[derive(Serialize, Deserialize)]
struct Start {
    program: String,
    version: String,
    /// The remembered variables, without passwords.
    env: BTreeMap<String, String>,
}

/// Plans the standby's files, and the end of a process that was started with other settings.
pub fn add(folder: &Folder, link: &Link, edits: &mut Edits) -> Result<()> {
    if !is_wanted(&link.home) {
        return remove(folder, edits);
    }
    login_item(folder)?.add(
        &[&link.program, "standby", &folder.dir().to_string_lossy()],
        edits,
    );
    edits.write(
        &folder.standby().join(LOGIN_ITEM),
        &lock::standby_name(folder.dir()),
    )?;
    remember(folder, link, edits)
}

/// Plans to remove the standby's files and its login item, which also ends its process.
pub fn remove(folder: &Folder, edits: &mut Edits) -> Result<()> {
    edits.remove(&folder.standby());
    login_item(folder)?.remove(edits);
    Ok(())
}

/// Takes the route out until it can be used again.
pub fn pause(folder: &Folder, edits: &mut Edits) -> Result<()> {
    edits.write(&folder.standby().join(PAUSED), "")?;
    edits.change(&folder.config(), block::unset_routes)
}

/// Plans to forget that the route was paused.
pub fn unpause(folder: &Folder, edits: &mut Edits) {
    edits.remove(&folder.standby().join(PAUSED));
}

/// Returns whether the route is out only until it can be used again.
pub fn is_paused(folder: &Folder) -> bool {
    folder.standby().join(PAUSED).exists()
}

/// Returns whether the settings allow a standby.
pub fn is_wanted(home: &Home) -> bool {
    Config::load(home.dir()).unwrap_or_default().standby
}

/// Returns whether a standby runs for this folder and has not been dismissed.
pub fn is_running(folder: &Folder, home: &Home) -> bool {
    pid_file(folder).exists() && is_locked(&lock_file(folder, home))
}

/// Returns the file that names the standby's process, which ends once the file is gone or names
/// another.
pub fn pid_file(folder: &Folder) -> PathBuf {
    folder.standby().join("pid")
}

fn lock_file(folder: &Folder, home: &Home) -> PathBuf {
    lock::standby_lock_file(home, folder.dir())
}

/// Returns the login item that starts this folder's standby.
pub fn login_item(folder: &Folder) -> Result<LoginItem> {
    LoginItem::named(lock::standby_name(folder.dir()))
}

/// Makes sure that a standby runs with this process's environment, if Codex was connected with one.
pub fn ensure(folder: &Folder, link: &Link) -> Result<()> {
    if !folder.standby().exists() {
        return Ok(());
    }
    let mut edits = Edits::default();
    remember(folder, link, &mut edits)?;
    edits.apply()?;
    start(folder, &link.home, link.env())
}

/// A standby that was running when it was looked for.
pub struct Process {
    pid_file: PathBuf,
    lock_file: PathBuf,
}

impl Process {
    /// Finds the standby of this user's Codex folder, if it is running.
    pub fn find(home: &Home) -> Option<Self> {
        let folder = Folder::locate().ok()?;
        if !is_running(&folder, home) {
            return None;
        }
        Some(Self {
            pid_file: pid_file(&folder),
            lock_file: lock_file(&folder, home),
        })
    }

    /// Asks the standby to end. Codex's plugin starts it again, and so does the next login.
    pub fn dismiss(&self) -> Result<()> {
        Ok(fs::remove_file(&self.pid_file)?)
    }

    /// Waits for the standby to end, if it has been dismissed or uninstalled.
    pub fn await_end(&self) {
        wait_until(TIMEOUT, || {
            self.pid_file.exists() || !is_locked(&self.lock_file)
        });
    }
}

/// Starts the standby for the Codex folder `dir` in the background. This is what the login item
/// runs.
pub fn at_login(dir: &Path) -> Result<()> {
    let folder = Folder::at(dir);
    let Some(text) = edits::read(&folder.standby().join(START))? else {
        let mut edits = Edits::default();
        // A folder on a disk that is not mounted yet may come back.
        if dir.parent().is_some_and(Path::exists) {
            remove(&folder, &mut edits)?;
        }
        return edits.apply();
    };
    let Start { mut env, .. } = serde_json::from_str(&text)?;
    let home = match env.get("CAM_DATA_DIR") {
        Some(dir) => Home::at(dir),
        None => Home::locate()?,
    };
    // The login's own value may have the password too.
    env.retain(|name, value| remembered(name).as_ref() != Some(value));
    handover::set_stopped(&home, false);
    start(&folder, &home, env)
}

fn remember(folder: &Folder, link: &Link, edits: &mut Edits) -> Result<()> {
    let mut env = BTreeMap::new();
    for name in network::variables().chain(REMEMBERED) {
        if let Some(value) = remembered(name) {
            env.insert(name.to_owned(), value);
        }
    }
    env.extend(link.env());
    let start = Start {
        program: link.program.clone(),
        version: program::version(),
        env,
    };
    let path = folder.standby().join(START);
    let text = serde_json::to_string_pretty(&start)? + "\n";
    if edits::read(&path)?.as_ref() != Some(&text) {
        edits.write(&path, &text)?;
        edits.remove(&pid_file(folder));
    }
    Ok(())
}

fn remembered(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| network::without_password(name, &value))
}

fn start(folder: &Folder, home: &Home, env: BTreeMap<String, String>) -> Result<()> {
    if is_running(folder, home) {
        return Ok(());
    }
    let mut env = Vec::from_iter(env);
    env.extend(network::among(dotenv::variables(&folder.dotenv())));
    env.push((
        "CODEX_HOME".to_owned(),
        folder.dir().to_string_lossy().into_owned(),
    ));
    let pid_file = pid_file(folder);
    _ = fs::remove_file(&pid_file);
    let mut child = program::spawn_detached(&["standby"], home, &env, Stdio::null())?;
    wait_until(TIMEOUT, || {
        pid_file.exists() || matches!(child.try_wait(), Ok(Some(status)) if !status.success())
    });
    thread::spawn(move || child.wait());
    ensure!(pid_file.exists(), t!("standby-not-started"));
    Ok(())
}
