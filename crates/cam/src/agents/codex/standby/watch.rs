//! The standby's own process: keeps Codex's route answered, or else out of its settings.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{is_paused, lock_file, pause, pid_file};
use crate::{
    agents::{
        Edits, Link, attach,
        codex::{Codex, Folder, block, config::Config, set_route},
    },
    daemon::{
        self,
        lock::Held,
        standby::{self, Standby},
    },
    home::Home,
    route::Route,
};

/// What Codex asks for before it starts a plugin.
const MODELS: &str = "/models";
/// Between looks at whether a predecessor has gone.
const SUCCESSION: Duration = Duration::from_millis(10);
/// For a Codex that read the route just before it was taken out.
const LINGER: Duration = Duration::from_secs(60);

pub fn run(home: Home) -> Result<()> {
    let folder = Folder::locate()?;
    let (pid_file, pid) = (pid_file(&folder), std::process::id().to_string());
    let take_lock = || Held::take(&lock_file(&folder, &home), Duration::ZERO);
    let mut lock = take_lock();
    fs::write(&pid_file, &pid)?;
    let is_current = || fs::read_to_string(&pid_file).is_ok_and(|named| named == pid);
    let mut standby = Standby::new(home.clone())?;
    let (mut seen, mut route, mut failing) = (None, None::<Route>, false);
    let is_wanted = || is_current() && !standby::is_stopped(&home);
    while is_current() {
        // At first a predecessor has it. Later the data folder may be deleted.
        if !lock.as_ref().is_some_and(Held::is_on_disk) {
            lock = take_lock();
        }
        if lock.is_none() {
            thread::sleep(SUCCESSION);
            continue;
        }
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
        match edits.and_then(|edits| {
            if is_current() {
                edits.apply().map(|()| edits.notes)
            } else {
                Ok(Vec::new())
            }
        }) {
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
fn avoid_strangers(
    folder: &Folder,
    home: &Home,
    standby: &Standby,
    route: Option<&Route>,
) -> Result<Edits> {
    let mut edits = Edits::default();
    if let Some(Route { port, .. }) = route.filter(|route| standby.is_strangers(route.port)) {
        pause(folder, &mut edits)?;
        edits.notes.push(format!(
            "another program has port {port}, so Codex goes direct for now"
        ));
    } else if route.is_none() && is_paused(folder) {
        let port = daemon::wanted_port(home)?;
        if port != 0 && standby.is_usable(port) {
            set_route(
                folder,
                &Link::new(home, home.secrets()?, port)?,
                &mut edits,
                |text| Ok(text.into()),
            )?;
            edits.notes.push(format!(
                "port {port} can be used, so Codex is connected again"
            ));
        }
    }
    Ok(edits)
}

/// Even after an earlier `cam stop`, as no plugin is left to start the engine.
fn linger(folder: &Folder, home: &Home, standby: &mut Standby, route: Option<Route>) {
    standby::set_stopped(home, false);
    let since = Instant::now();
    let has_successor = || folder.standby().exists();
    let is_wanted = || {
        since.elapsed() < LINGER
            && folder.0.exists()
            && !has_successor()
            && !standby::is_stopped(home)
    };
    while route.is_some() && is_wanted() {
        standby.serve(route.as_ref(), MODELS);
        standby.wait(attach::WATCH_INTERVAL, is_wanted);
    }
}
