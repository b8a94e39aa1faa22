//! The files of Codex's standby, and how it is started. The standby is a small process that runs
//! from login for as long as Codex is connected. Its own code is in [`crate::standby`].
//!
//! The plugin cannot do this work. Codex asks for its models, with the user's token, before it
//! starts any plugin, and it leaves the route in place when the plugin is removed.
//!
//! Invariant: a standby that is wanted ends only once the route is suspended, unless it is killed,
//! or Codex sends nothing before its plugin runs and no login item could restore the route.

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

use super::{
    Codex, Folder, block, dotenv,
    guard::{self, BaseUrl},
    installed_route, may_be_signed_in,
};
use crate::{Agent, Edits, Link, bypass, edits, login::LoginItem, network, suspension};

const START: &str = "start.json";
/// This file exists while the route is out only because another process has its port, no standby
/// holds the port, or its host has challenged the engine.
const PAUSED: &str = "paused";
/// This empty file exists if the latest standby was started with a proxy's password.
const HAS_PASSWORD: &str = "has-password";
/// This empty file exists if the system will run the login item, or has done so.
const RUNS_AT_LOGIN: &str = "runs-at-login";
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

impl Start {
    fn read(folder: &Folder) -> Result<Option<Self>> {
        match edits::read(&folder.standby().join(START))? {
            Some(text) => Ok(Some(serde_json::from_str(&text)?)),
            None => Ok(None),
        }
    }

    fn home(&self) -> Result<Home> {
        match self.env.get("CAM_DATA_DIR") {
            Some(dir) => Ok(Home::at(dir)),
            None => Home::locate(),
        }
    }

    /// Starts the standby again. This process's own value of a variable may have the password too.
    fn repeat(mut self, folder: &Folder) -> Result<()> {
        let home = self.home()?;
        self.env
            .retain(|name, value| remembered(name).as_ref() != Some(value));
        start(folder, &home, self.env)
    }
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
    if LoginItem::is_supported() {
        edits.write(&folder.standby().join(RUNS_AT_LOGIN), "")?;
    }
    remember(folder, link, edits)
}

/// Plans to remove the standby's files and its login item, which also ends its process.
pub fn remove(folder: &Folder, edits: &mut Edits) -> Result<()> {
    edits.remove(&folder.standby());
    login_item(folder)?.remove(edits);
    Ok(())
}

/// Takes the route out until it can be used again.
pub fn pause(folder: &Folder, home: &Home, edits: &mut Edits) -> Result<()> {
    let link = Link::dead_end(home)?;
    edits.write(&folder.standby().join(PAUSED), "")?;
    edits.change(&folder.config(), |text| {
        guard::add(&block::unset_routes(text)?, &link, BaseUrl::Direct)
    })
}

/// Plans to pause the route, or to make it a dead end if Codex has something hidden.
pub fn suspend(folder: &Folder, home: &Home, edits: &mut Edits) -> Result<()> {
    if bypass::agent_may_leak(home, Codex.name()) {
        suspension::block(home, &Codex, edits)
    } else {
        pause(folder, home, edits)
    }
}

/// Suspends Codex's route until a standby runs again. One that was installed without a standby, or
/// for another data folder, stays.
pub fn suspend_route(home: &Home) -> Result<()> {
    let Ok(folder) = Folder::locate() else {
        return Ok(());
    };
    if !belongs_to(&folder, home) || !has_live_route(&folder)? {
        return Ok(());
    }
    let mut edits = Edits::default();
    suspend(&folder, home, &mut edits)?;
    edits.apply()
}

/// Suspends Codex's route at a logout. Where no login item runs, that makes the first conversation
/// after every restart bypass `cam`, so there it is done only to protect a sign-in's token.
pub fn suspend_until_login(folder: &Folder, home: &Home) -> Result<()> {
    if folder.standby().join(RUNS_AT_LOGIN).exists() || may_be_signed_in(folder) {
        suspend_route(home)?;
    }
    Ok(())
}

fn has_live_route(folder: &Folder) -> Result<bool> {
    Ok(installed_route(folder)?.is_some_and(|route| !route.is_dead_end()))
}

/// Returns whether Codex was connected with a standby that uses this data folder.
fn belongs_to(folder: &Folder, home: &Home) -> bool {
    let Ok(Some(start)) = Start::read(folder) else {
        return false;
    };
    let resolved = |home: &Home| fs::canonicalize(home.dir()).unwrap_or(home.dir().to_owned());
    start
        .home()
        .is_ok_and(|own| resolved(&own) == resolved(home))
}

/// Returns whether Codex was connected with a standby, and that is not running.
pub fn is_missing(folder: &Folder, home: &Home) -> bool {
    belongs_to(folder, home) && !is_running(folder, home)
}

/// Starts the standby again if it was killed, since the engine will not keep the port for ever.
pub fn revive(folder: &Folder, home: &Home) -> Result<()> {
    // One that was dismissed has no pid file.
    let has_died = pid_file(folder).exists() && is_missing(folder, home);
    if !has_died || !has_live_route(folder)? {
        return Ok(());
    }
    match Start::read(folder)? {
        Some(start) => suspend_on_failure(home, start.repeat(folder)),
        None => Ok(()),
    }
}

fn suspend_on_failure(home: &Home, started: Result<()>) -> Result<()> {
    if started.is_err() {
        suspend_route(home)?;
    }
    started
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
/// If none can be started, the route is suspended.
pub fn ensure(folder: &Folder, link: &Link) -> Result<()> {
    if !folder.standby().exists() {
        return Ok(());
    }
    let mut edits = Edits::default();
    remember(folder, link, &mut edits)?;
    // A standby from the login has no password, and can get one only by being replaced.
    if has_password(&settings_of(folder)) && !folder.standby().join(HAS_PASSWORD).exists() {
        edits.remove(&pid_file(folder));
    }
    edits.apply()?;
    suspend_on_failure(&link.home, start(folder, &link.home, link.env()))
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
    let Some(start) = Start::read(&folder)? else {
        let mut edits = Edits::default();
        // A folder on a disk that is not mounted yet may come back.
        if dir.parent().is_some_and(Path::exists) {
            remove(&folder, &mut edits)?;
        }
        return edits.apply();
    };
    _ = fs::write(folder.standby().join(RUNS_AT_LOGIN), "");
    handover::set_stopped(&start.home()?, false);
    start.repeat(&folder)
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

/// Returns the network variables of Codex's `.env`.
fn settings_of(folder: &Folder) -> Vec<(String, String)> {
    network::among(dotenv::variables(&folder.dotenv()))
}

/// Returns whether a process that we start with `env` has a proxy with a password.
fn has_password(env: &[(String, String)]) -> bool {
    network::PROXIES.into_iter().any(|name| {
        let value = match env.iter().rfind(|(key, _)| key == name) {
            Some((_, value)) => value.clone(),
            None => std::env::var(name).unwrap_or_default(),
        };
        network::without_password(name, &value) != value
    })
}

fn start(folder: &Folder, home: &Home, env: BTreeMap<String, String>) -> Result<()> {
    if is_running(folder, home) {
        return Ok(());
    }
    let mut env = Vec::from_iter(env);
    env.extend(settings_of(folder));
    env.push((
        "CODEX_HOME".to_owned(),
        folder.dir().to_string_lossy().into_owned(),
    ));
    let pid_file = pid_file(folder);
    _ = fs::remove_file(&pid_file);
    let marker = folder.standby().join(HAS_PASSWORD);
    if has_password(&env) {
        _ = fs::write(marker, "");
    } else {
        _ = fs::remove_file(marker);
    }
    let mut child = program::spawn_detached(&["standby"], home, &env, Stdio::null())?;
    wait_until(TIMEOUT, || {
        pid_file.is_file() || matches!(child.try_wait(), Ok(Some(status)) if !status.success())
    });
    thread::spawn(move || child.wait());
    ensure!(pid_file.is_file(), t!("standby-not-started"));
    Ok(())
}
