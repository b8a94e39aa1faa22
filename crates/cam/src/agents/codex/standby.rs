//! Codex's standby: a small process that runs from login for as long as Codex is connected.
//!
//! The plugin cannot do its work. Codex asks for its models, with the user's token, before it starts any plugin, and it
//! leaves the route in place when the plugin is removed.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Codex, Folder, block, config::Config, dotenv};
use crate::{
    agents::{Edits, Link, attach, edits, login::LoginItem, network},
    daemon::{
        self,
        lock::{Held, is_locked, wait_for},
        standby::{self, Standby},
    },
    home::Home,
    route::Route,
    text::t,
};

/// Held by the process, which ends once the file is gone.
const LOCK: &str = "lock";
const START: &str = "start.json";
/// There while the route is out only because a stranger has its port.
const PAUSED: &str = "paused";
/// Names the login item for `uninstall.sh` and `uninstall.ps1`.
const LOGIN_ITEM: &str = "login-item";
/// What Codex asks for before it starts a plugin.
const MODELS: &str = "/models";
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
/// Another process has a lock for an instant when it looks at it.
const LOCK_PATIENCE: Duration = Duration::from_millis(50);
/// For a Codex that read the route just before it was taken out.
const LINGER: Duration = Duration::from_secs(60);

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
    let dir: PathBuf = folder.0.components().collect();
    let item = LoginItem::of(&folder.0)?;
    item.add(&[&link.program, "standby", &dir.to_string_lossy()], edits);
    edits.write(&folder.standby().join(LOGIN_ITEM), &item.name)?;
    remember(folder, link, edits)
}

pub(super) fn remove(folder: &Folder, edits: &mut Edits) -> Result<()> {
    edits.remove(&folder.standby());
    LoginItem::of(&folder.0).map(|item| item.remove(edits))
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
    crate::config::Config::load(home.dir()).unwrap_or_default().standby
}

pub(super) fn is_running(folder: &Folder) -> bool {
    is_locked(&folder.standby().join(LOCK))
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

/// The standby that was running when it was looked for, if any.
pub struct Process(Option<(PathBuf, fs::File)>);

impl Process {
    pub fn find() -> Self {
        let path = Folder::locate().ok().filter(is_running).map(|folder| folder.standby().join(LOCK));
        Self(path.and_then(|path| fs::File::open(&path).ok().map(|lock| (path, lock))))
    }

    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Codex's plugin starts it again, and so does the next login.
    pub fn dismiss(&self) -> Result<()> {
        Ok(self.0.iter().try_for_each(|(path, _)| fs::remove_file(path))?)
    }

    /// Returns at once unless its lock has been removed.
    pub fn await_end(self) {
        self.0.and_then(|(path, lock)| {
            wait_for(PATIENCE, || (path.exists() || lock.try_lock_shared().is_ok()).then_some(()))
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
    let home = env.get("CAM_DATA_DIR").map_or_else(Home::locate, |dir| Ok(Home::at(dir)))?;
    // The login's own value may have the password too.
    env.retain(|name, value| remembered(name).as_ref() != Some(value));
    standby::set_stopped(&home, false);
    start(&folder, &home, env)
}

fn remember(folder: &Folder, link: &Link, edits: &mut Edits) -> Result<()> {
    let given = network::variables().chain(REMEMBERED).filter_map(|name| Some((name.to_owned(), remembered(name)?)));
    let start =
        Start { program: link.program.clone(), version: daemon::version(), env: given.chain(link.env()).collect() };
    let (path, text) = (folder.standby().join(START), serde_json::to_string_pretty(&start)? + "\n");
    if edits::read(&path)?.as_ref() != Some(&text) {
        edits.write(&path, &text)?;
        edits.remove(&folder.standby().join(LOCK));
    }
    Ok(())
}

fn remembered(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| network::without_password(name, &value))
}

fn start(folder: &Folder, home: &Home, env: BTreeMap<String, String>) -> Result<()> {
    if is_running(folder) {
        return Ok(());
    }
    let own = [("CODEX_HOME".to_owned(), folder.0.to_string_lossy().into_owned())];
    let env: Vec<_> = env.into_iter().chain(network::among(dotenv::variables(&folder.dotenv()))).chain(own).collect();
    let mut child = daemon::spawn::detached(&["standby"], home, &env)?;
    thread::spawn(move || child.wait());
    wait_for(PATIENCE, || is_running(folder).then_some(())).with_context(|| t!("standby-not-started"))
}

/// The process itself.
pub fn run(home: Home) -> Result<()> {
    let folder = Folder::locate()?;
    let Some(lock) = Held::take(&folder.standby().join(LOCK), LOCK_PATIENCE) else { return Ok(()) };
    let mut standby = Standby::new(home.clone())?;
    let (mut seen, mut route, mut failing) = (None, None::<Route>, false);
    let is_wanted = || lock.is_on_disk() && !standby::is_stopped(&home);
    while lock.is_on_disk() {
        // Parsing the settings every second would be most of what this process costs.
        let files = Some((folder.text().ok(), folder.cached_versions()));
        if files != seen {
            route = marked_route(&folder).unwrap_or(route);
            match attach::tend(&Codex) {
                Ok(true) => {
                    linger(&folder, &home, &mut standby, route);
                    break;
                }
                Ok(false) => seen = files,
                Err(_) => {}
            }
        }
        standby.serve(route.as_ref().filter(|_| is_wanted()), MODELS);
        let edits = avoid_strangers(&folder, &home, &standby, route.as_ref());
        // Asking a stranger takes long enough for an uninstall to come in between.
        match edits
            .and_then(|edits| if lock.is_on_disk() { edits.apply().map(|()| edits.notes) } else { Ok(Vec::new()) })
        {
            Ok(notes) => notes.iter().for_each(|note| tracing::info!("{note}")),
            Err(error) if !std::mem::replace(&mut failing, true) => {
                tracing::warn!("Codex's settings stay as they are: {error:#}")
            }
            Err(_) => {}
        }
        standby.wait(attach::WATCH_INTERVAL, is_wanted);
    }
    Ok(())
}

fn marked_route(folder: &Folder) -> Result<Option<Route>> {
    let marked = block::is_marked(&folder.text()?);
    Ok(Config::of_user(folder)?.routes().pop().filter(|_| marked))
}

/// Its notes are for the log.
fn avoid_strangers(folder: &Folder, home: &Home, standby: &Standby, route: Option<&Route>) -> Result<Edits> {
    let mut edits = Edits::default();
    if let Some(Route { port, .. }) = route.filter(|route| standby.is_strangers(route.port)) {
        pause(folder, &mut edits)?;
        edits.notes.push(format!("another program has port {port}, so Codex goes direct for now"));
    } else if route.is_none() && is_paused(folder) {
        let port = daemon::wanted_port(home)?;
        if port != 0 && standby.is_usable(port) {
            super::set_route(folder, &Link::new(home, home.secrets()?, port)?, &mut edits, |text| Ok(text.into()))?;
            edits.notes.push(format!("port {port} can be used, so Codex is connected again"));
        }
    }
    Ok(edits)
}

/// Even after an earlier `cam stop`, as no plugin is left to start the engine.
fn linger(folder: &Folder, home: &Home, standby: &mut Standby, route: Option<Route>) {
    standby::set_stopped(home, false);
    let since = Instant::now();
    let is_wanted = || since.elapsed() < LINGER && folder.0.exists() && !standby::is_stopped(home);
    while route.is_some() && is_wanted() {
        standby.serve(route.as_ref(), MODELS);
        standby.wait(attach::WATCH_INTERVAL, is_wanted);
    }
}
