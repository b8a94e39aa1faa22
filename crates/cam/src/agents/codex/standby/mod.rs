//! Codex's standby: a small process that runs from login for as long as Codex is connected. Here are its files and
//! how it is started.
//!
//! The plugin cannot do this work. Codex asks for its models, with the user's token, before it starts any plugin, and it
//! leaves the route in place when the plugin is removed.

mod watch;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Child,
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
pub use watch::run;

use super::{Folder, block, dotenv};
use crate::{
    agents::{Edits, Link, edits, login::LoginItem, network},
    daemon::{
        self,
        lock::{is_locked, wait_for},
        standby,
    },
    home::Home,
    text::t,
};

const START: &str = "start.json";
/// There while the route is out only because a stranger has its port.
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
const PATIENCE: Duration = Duration::from_secs(5);

/// How the standby was last started. A login knows nothing of Codex's environment, and its first request must not
/// bypass the user's proxy.
#[derive(Serialize, Deserialize)]
struct Start {
    program: String,
    version: String,
    /// Without passwords.
    env: BTreeMap<String, String>,
}

/// Plans its files, and the end of a process that was started otherwise.
pub(super) fn add(folder: &Folder, link: &Link, edits: &mut Edits) -> Result<()> {
    if !is_wanted(&link.home) {
        return remove(folder, edits);
    }
    login_item(folder)?.add(
        &[&link.program, "standby", &folder.0.to_string_lossy()],
        edits,
    );
    edits.write(&folder.standby().join(LOGIN_ITEM), &name(folder))?;
    remember(folder, link, edits)
}

pub(super) fn remove(folder: &Folder, edits: &mut Edits) -> Result<()> {
    edits.remove(&folder.standby());
    login_item(folder).map(|item| item.remove(edits))
}

/// Takes the route out until its port can be used again.
pub(super) fn pause(folder: &Folder, edits: &mut Edits) -> Result<()> {
    edits.write(&folder.standby().join(PAUSED), "")?;
    edits.change(&folder.config(), block::unset_routes)
}

pub(super) fn unpause(folder: &Folder, edits: &mut Edits) {
    edits.remove(&folder.standby().join(PAUSED));
}

pub(super) fn is_paused(folder: &Folder) -> bool {
    folder.standby().join(PAUSED).exists()
}

pub(super) fn is_wanted(home: &Home) -> bool {
    crate::config::Config::load(home.dir())
        .unwrap_or_default()
        .standby
}

pub(super) fn is_running(folder: &Folder, home: &Home) -> bool {
    pid_file(folder).exists() && is_locked(&lock_file(folder, home))
}

/// Names the process, which ends once the file is gone or names another.
fn pid_file(folder: &Folder) -> PathBuf {
    folder.standby().join("pid")
}

/// Not in Codex's folder, as Windows may refuse to delete a folder with an open file in it.
fn lock_file(folder: &Folder, home: &Home) -> PathBuf {
    home.dir().join(format!("{}.lock", name(folder)))
}

fn name(folder: &Folder) -> String {
    let hash = blake3::hash(folder.0.as_os_str().as_encoded_bytes());
    format!("{}{}", standby::PREFIX, &hash.to_hex()[..8])
}

pub(super) fn login_item(folder: &Folder) -> Result<LoginItem> {
    LoginItem::named(name(folder))
}

/// Sees to it that one runs with this process's environment, if Codex was connected with one.
pub(super) fn ensure(folder: &Folder, link: &Link) -> Result<()> {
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
    pub fn find(home: &Home) -> Option<Self> {
        let folder = Folder::locate()
            .ok()
            .filter(|folder| is_running(folder, home))?;
        Some(Self {
            pid_file: pid_file(&folder),
            lock_file: lock_file(&folder, home),
        })
    }

    /// Codex's plugin starts it again, and so does the next login.
    pub fn dismiss(&self) -> Result<()> {
        Ok(fs::remove_file(&self.pid_file)?)
    }

    /// Returns at once unless it has been dismissed or uninstalled.
    pub fn await_end(&self) {
        wait_for(PATIENCE, || {
            (self.pid_file.exists() || !is_locked(&self.lock_file)).then_some(())
        });
    }
}

/// What the login item runs.
pub fn at_login(dir: &Path) -> Result<()> {
    let folder = Folder(dir.to_owned());
    let Some(text) = edits::read(&folder.standby().join(START))? else {
        let mut edits = Edits::default();
        // A folder on a disk that is not mounted yet may come back.
        if dir.parent().is_some_and(Path::exists) {
            remove(&folder, &mut edits)?;
        }
        return edits.apply();
    };
    let Start { mut env, .. } = serde_json::from_str(&text)?;
    let home = env
        .get("CAM_DATA_DIR")
        .map_or_else(Home::locate, |dir| Ok(Home::at(dir)))?;
    // The login's own value may have the password too.
    env.retain(|name, value| remembered(name).as_ref() != Some(value));
    standby::set_stopped(&home, false);
    start(&folder, &home, env)
}

fn remember(folder: &Folder, link: &Link, edits: &mut Edits) -> Result<()> {
    let given = network::variables()
        .chain(REMEMBERED)
        .filter_map(|name| Some((name.to_owned(), remembered(name)?)));
    let start = Start {
        program: link.program.clone(),
        version: daemon::version(),
        env: given.chain(link.env()).collect(),
    };
    let (path, text) = (
        folder.standby().join(START),
        serde_json::to_string_pretty(&start)? + "\n",
    );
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
    let own = [(
        "CODEX_HOME".to_owned(),
        folder.0.to_string_lossy().into_owned(),
    )];
    let env: Vec<_> = env
        .into_iter()
        .chain(network::among(dotenv::variables(&folder.dotenv())))
        .chain(own)
        .collect();
    let pid_file = pid_file(folder);
    _ = fs::remove_file(&pid_file);
    let mut child = daemon::spawn::detached(&["standby"], home, &env)?;
    let has_failed = |child: &mut Child| {
        child
            .try_wait()
            .is_ok_and(|status| status.is_some_and(|status| !status.success()))
    };
    wait_for(PATIENCE, || {
        (pid_file.exists() || has_failed(&mut child)).then_some(())
    });
    thread::spawn(move || child.wait());
    ensure!(pid_file.exists(), t!("standby-not-started"));
    Ok(())
}
