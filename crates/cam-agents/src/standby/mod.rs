//! The standby's process, which keeps Codex's route answered, or else suspended.
//!
//! `machine` makes every decision. This file observes the files and locks for it, and performs its
//! actions.

mod machine;
mod port;

use std::{
    fs,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use cam_host::{
    client::EngineClient,
    control::Lease,
    handover,
    home::Home,
    lock::{self, EngineRecord, HeldLock, Lock},
    log, os,
    port::{is_free, wanted_port},
    route::Route,
};
use cam_net::Environment;

use self::{
    machine::{Action, Event, Observation, Standby},
    port::PortHolder,
};
pub use crate::codex::standby::{Process, at_login, suspend_route};
use crate::{
    Agent, Edits, Link, bypass,
    codex::{self, Codex, Folder},
    repair::repair,
};

/// What Codex asks for before it starts a plugin.
const MODELS_PATH: &str = "/models";
/// Between checks of a port that may be about to close.
const PORT_POLL: Duration = Duration::from_millis(3);

/// Runs the standby for this user's Codex folder, until it is dismissed, replaced or uninstalled.
pub fn run(home: Home) -> Result<()> {
    os::detach();
    let mut driver = Driver::start(home)?;
    let mut standby = Standby::default();
    let mut event = Event::RoundDue;
    loop {
        let action = standby.step(event, &driver.observe(), Instant::now());
        match driver.perform(action, standby.route()) {
            Some(outcome) => event = outcome,
            None => return Ok(()),
        }
    }
}

/// The standby's I/O. The port is dropped before the lock that says that this process runs.
struct Driver {
    home: Home,
    folder: Folder,
    port: PortHolder,
    own_lock: Option<HeldLock>,
    /// Codex's files as they were last checked. Parsing them every second would be most of what
    /// this process costs.
    checked: Option<CodexFiles>,
    /// Whether those files had a dead end.
    is_blocked: bool,
    /// Whether a failure to edit the settings has been logged. It would recur every second.
    has_warned: bool,
}

#[derive(PartialEq)]
struct CodexFiles {
    settings: Option<String>,
    plugin_versions: Vec<PathBuf>,
}

impl Driver {
    fn start(home: Home) -> Result<Self> {
        log::init(&home, false);
        let mut driver = Self {
            folder: Folder::locate()?,
            port: PortHolder::new(home.clone())?,
            home,
            own_lock: None,
            checked: None,
            is_blocked: false,
            has_warned: false,
        };
        // Whoever started us waits for the pid file, and may then look for the lock.
        driver.take_own_lock();
        fs::write(
            codex::standby::pid_file(&driver.folder),
            std::process::id().to_string(),
        )?;
        Ok(driver)
    }

    fn observe(&self) -> Observation {
        let engine_needs_port = handover::is_engine_running_or_starting(&self.home);
        // This runs several times a second, and mostly while there is no engine to read about.
        let engine = if engine_needs_port {
            EngineRecord::of_running_engine(&self.home)
        } else {
            None
        };
        Observation {
            is_current: self.is_current(),
            has_own_lock: self.own_lock.as_ref().is_some_and(HeldLock::is_on_disk),
            is_stopped: handover::is_stopped(&self.home),
            is_paused: self.is_blocked || codex::standby::is_paused(&self.folder),
            codex_dir_exists: self.folder.dir().exists(),
            standby_dir_exists: self.folder.standby().exists(),
            engine,
            engine_needs_port,
            standby_has_port: self.port.port().is_some() || Lock::Standby.is_held(&self.home),
            held_port: self.port.port(),
            is_listening: self.port.is_listening(),
        }
    }

    /// Returns the action's outcome, or `None` if the process is to end.
    fn perform(&mut self, action: Action, route: Option<&Route>) -> Option<Event> {
        let event = match action {
            Action::Exit => return None,
            Action::SuspendAndExit => {
                if let Err(error) = codex::standby::suspend_until_login(&self.folder, &self.home) {
                    self.warn_once(&error);
                }
                return None;
            }
            Action::Sleep(duration) => {
                thread::sleep(duration);
                Event::RoundDue
            }
            Action::TakeOwnLock => Event::OwnLock {
                taken: self.take_own_lock(),
            },
            Action::CheckSettings => self.check_settings(route),
            Action::ClearStop => {
                handover::set_stopped(&self.home, false);
                Event::RoundDue
            }
            Action::Listen { port, timeout } => {
                self.port.listen(port, timeout);
                Event::PortUpdated
            }
            Action::Reserve(port) => {
                self.port.reserve(port);
                Event::PortUpdated
            }
            Action::Guard { port, timeout } => {
                self.port.guard(port, timeout);
                Event::PortUpdated
            }
            Action::Release => {
                self.port.release();
                Event::PortUpdated
            }
            Action::Announce { pid } => Event::Announced {
                pid,
                accepted: route.is_some_and(|route| self.announce(route)),
            },
            Action::CheckPort(port) => Event::PortChecked {
                port,
                is_free: is_free(port),
            },
            Action::AwaitPortClosing => {
                thread::sleep(PORT_POLL);
                Event::RecheckDue
            }
            Action::Probe(port) => Event::Probed {
                port,
                is_our_engine: matches!(EngineClient::probe(&self.home, port), Ok(Some(_))),
            },
            Action::Pause(port) => {
                let note =
                    format!("another program has port {port}, so Codex's route is suspended");
                self.edit(self.plan_pause(note))
            }
            Action::ReviewPause => {
                let note = "Codex's suspension now fits what is hidden".to_owned();
                self.edit(self.plan_pause(note));
                Event::PauseReviewed
            }
            Action::FindWantedPort => Event::WantedPort(self.find_wanted_port()),
            Action::Claim(port) => {
                self.port.listen(port, Duration::ZERO);
                Event::Claimed(port)
            }
            Action::Resume(port) => self.edit(self.plan_resume(port)),
            Action::Wait(timeout) => self.port.wait(timeout),
            Action::StartEngine => self.start_engine(),
        };
        Some(event)
    }

    fn start_engine(&mut self) -> Event {
        let Some(listener) = self.port.take_listener() else {
            return Event::RoundDue;
        };
        match EngineClient::start_provisional(&self.home, listener) {
            Ok(()) => Event::RoundDue,
            Err(error) => {
                tracing::warn!("the standby could not start the engine: {error:#}");
                Event::EngineFailed
            }
        }
    }

    fn is_current(&self) -> bool {
        let named = fs::read_to_string(codex::standby::pid_file(&self.folder));
        named.is_ok_and(|pid| pid == std::process::id().to_string())
    }

    fn take_own_lock(&mut self) -> bool {
        let path = lock::standby_lock_file(&self.home, self.folder.dir());
        self.own_lock = HeldLock::take(&path, Duration::ZERO);
        self.own_lock.is_some()
    }

    /// Reports `known_route` again while the settings are unchanged or cannot be read.
    fn check_settings(&mut self, known_route: Option<&Route>) -> Event {
        let files = CodexFiles {
            settings: self.folder.config_text().ok(),
            plugin_versions: self.folder.cached_versions(),
        };
        let mut route = known_route.cloned();
        let mut disconnected = false;
        if self.checked.as_ref() != Some(&files) {
            route = codex::installed_route(&self.folder).unwrap_or(route);
            self.is_blocked = route.take_if(|route| route.is_dead_end()).is_some();
            // After a failure the files stay unchecked, so the next round tries again.
            if let Ok(repaired) = repair(&Codex) {
                disconnected = repaired;
                self.checked = Some(files);
            }
        }
        Event::Settings {
            route,
            disconnected,
        }
    }

    /// Codex asks for its models before its own network variables are known, so ours apply to that
    /// request.
    fn announce(&mut self, route: &Route) -> bool {
        let Ok(Some(engine)) = EngineClient::running(&self.home) else {
            return false;
        };
        let base_urls = route.upstream.urls();
        let lease = Lease {
            routes: vec![route.to_string()],
            upstreams: base_urls.into_iter().map(|url| url + MODELS_PATH).collect(),
            environment: Environment::of_process(),
            agent: None,
        };
        let is_accepted = engine.announce(&lease).is_ok();
        self.port.share_with(&engine);
        is_accepted
    }

    fn find_wanted_port(&mut self) -> Option<u16> {
        match wanted_port(&self.home) {
            Ok(0) => EngineRecord::of_running_engine(&self.home).map(|engine| engine.port),
            Ok(port) => Some(port),
            Err(error) => {
                self.warn_once(&error);
                None
            }
        }
    }

    fn may_leak(&self) -> bool {
        bypass::agent_may_leak(&self.home, Codex.name())
    }

    fn plan_pause(&self, note: String) -> Result<Edits> {
        let mut edits = Edits::default();
        codex::standby::suspend(&self.folder, &self.home, &mut edits)?;
        edits.notes.push(note);
        Ok(edits)
    }

    fn plan_resume(&self, port: u16) -> Result<Edits> {
        let link = Link::new(&self.home, self.home.secrets()?, port)?;
        let mut edits = Edits::default();
        codex::set_route(&self.folder, &link, &mut edits, |text| Ok(text.to_owned()))?;
        if bypass::ensure_not_challenged(&self.home, &link.routes(), || self.may_leak()).is_err() {
            return Ok(Edits::default());
        }
        let note = format!("port {port} can be used, so Codex is connected again");
        edits.notes.push(note);
        Ok(edits)
    }

    fn edit(&mut self, plan: Result<Edits>) -> Event {
        if let Err(error) = plan.and_then(|edits| self.apply(&edits)) {
            self.warn_once(&error);
        }
        Event::Edited
    }

    fn apply(&self, edits: &Edits) -> Result<()> {
        // An uninstall may have come in while the edits were planned.
        if !edits.is_empty() && self.is_current() {
            edits.apply()?;
            for note in &edits.notes {
                tracing::info!("{note}");
            }
        }
        Ok(())
    }

    fn warn_once(&mut self, error: &anyhow::Error) {
        if !self.has_warned {
            tracing::warn!("Codex's settings stay as they are: {error:#}");
            self.has_warned = true;
        }
    }
}
