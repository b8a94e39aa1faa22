//! The standby's decisions, with no I/O.
//!
//! The caller passes [`Standby::step`] a fresh [`Observation`] and the outcome of the previous
//! [`Action`], performs the action that it returns, and repeats. Each round goes through the same
//! stages, and skips those that have nothing to do:
//!
//! 1. Check Codex's settings.
//! 2. Listen on the route's port, or only keep others off it if an engine needs it or `cam` is
//!    stopped.
//! 3. Tell a new engine about the route.
//! 4. Suspend the route if another process has its port, or put it back once it is usable.
//! 5. Wait. If a connection comes, start an engine. If the system asks the standby to end, suspend
//!    the route first.

use std::time::{Duration, Instant};

use cam_host::{lock::EngineRecord, route::Route};

use crate::repair;

/// An engine's port closes a moment after its lock is free.
const PORT_CLOSING: Duration = Duration::from_millis(200);
/// Between checks of whether a previous standby has gone.
const PREDECESSOR_POLL: Duration = Duration::from_millis(10);
/// For a Codex that read the route just before it was taken out.
const LINGER: Duration = Duration::from_secs(60);

/// The state of the files and locks at one moment.
#[derive(Clone, Copy, Default)]
pub struct Observation {
    /// Whether the pid file names this process. If not, it has been dismissed or replaced.
    pub is_current: bool,
    /// Whether this process holds the lock that only one standby per Codex folder can have.
    pub has_own_lock: bool,
    /// Whether `cam stop` has asked for no engine to be started.
    pub is_stopped: bool,
    /// Whether the route is suspended: taken out for the time being, or made a dead end.
    pub is_paused: bool,
    /// Whether Codex's folder exists.
    pub codex_dir_exists: bool,
    /// Whether the standby's folder exists, which it does while Codex is connected.
    pub standby_dir_exists: bool,
    /// The engine that is running, if one is.
    pub engine: Option<EngineRecord>,
    /// Whether an engine is running or being started.
    pub engine_needs_port: bool,
    /// Whether any standby of this data folder holds the port's lock, this one included.
    pub standby_has_port: bool,
    /// The port that this process listens on or reserves.
    pub held_port: Option<u16>,
    /// Whether this process listens on `held_port`.
    pub is_listening: bool,
}

/// One thing for the caller to do. Each names the [`Event`] that reports its outcome.
#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    /// End the process.
    Exit,
    /// Suspend the route until the next login while the port is still held, and end the process.
    SuspendAndExit,
    /// Sleep, and report `RoundDue`.
    Sleep(Duration),
    /// Try to take this standby's own lock, and report `OwnLock`.
    TakeOwnLock,
    /// Read Codex's route, disconnect Codex if its plugin is gone, and report `Settings`.
    CheckSettings,
    /// Undo an earlier `cam stop`, and report `RoundDue`.
    ClearStop,
    /// Listen on the port, retrying for up to `timeout`, and report `PortUpdated`.
    Listen { port: u16, timeout: Duration },
    /// Hold the port without listening, and report `PortUpdated`.
    Reserve(u16),
    /// Hold the port but serve no caller, and report `PortUpdated`. The `timeout` is `Listen`'s.
    Guard { port: u16, timeout: Duration },
    /// Let go of the port, and report `PortUpdated`.
    Release,
    /// Tell the running engine to serve the route, and report `Announced`.
    Announce { pid: u32 },
    /// Find out whether anything has the port, and report `PortChecked`.
    CheckPort(u16),
    /// Sleep for a moment, and then report `RecheckDue`.
    AwaitPortClosing,
    /// Ask what has the port to prove that it is our engine, and report `Probed`.
    Probe(u16),
    /// Suspend the route, and report `Edited`.
    Pause(u16),
    /// Make the suspension fit what is hidden by now, and report `PauseReviewed`.
    ReviewPause,
    /// Find the port that a new engine would use, and report `WantedPort`.
    FindWantedPort,
    /// Listen on a port that no route leads to yet, and report `Claimed`.
    Claim(u16),
    /// Put a route on this port into Codex's settings, unless its host has challenged the engine,
    /// and report `Edited`.
    Resume(u16),
    /// Wait for a connection, which is reported as `Connection`, or for `Terminated`. Report
    /// `RoundDue` after this long, or as soon as an engine has exited.
    Wait(Duration),
    /// Start an engine, leave the listening to it, and report `RoundDue` or `EngineFailed`.
    StartEngine,
}

/// The outcome of an [`Action`]. The first step takes `RoundDue`.
pub enum Event {
    RoundDue,
    OwnLock {
        taken: bool,
    },
    /// `route` is the one that the settings had before any disconnection.
    Settings {
        route: Option<Route>,
        disconnected: bool,
    },
    PortUpdated,
    Announced {
        pid: u32,
        accepted: bool,
    },
    PortChecked {
        port: u16,
        is_free: bool,
    },
    RecheckDue,
    Probed {
        port: u16,
        is_our_engine: bool,
    },
    /// The port is `None` if `CAM_PORT` is not valid, or if any port would do and no engine runs.
    WantedPort(Option<u16>),
    Claimed(u16),
    Edited,
    PauseReviewed,
    Connection,
    /// The system has asked the process to end, as it does at a logout or a shutdown.
    Terminated,
    EngineFailed,
}

/// What the standby remembers from one step to the next.
#[derive(Default)]
pub struct Standby {
    /// The route that `cam install` put into Codex's settings.
    route: Option<Route>,
    /// The process id of the latest engine that was told about a route, and that route.
    announced: Option<(u32, Route)>,
    /// When this round first found the route's port busy.
    port_busy_since: Option<Instant>,
    /// When Codex was disconnected. The old route is answered for [`LINGER`] longer.
    lingering_since: Option<Instant>,
}

impl Standby {
    /// Returns Codex's route, which is the one that [`Action::Announce`] means.
    pub fn route(&self) -> Option<&Route> {
        self.route.as_ref()
    }

    /// Takes the outcome of the previous action, and decides on the next.
    pub fn step(&mut self, event: Event, seen: &Observation, now: Instant) -> Action {
        // A disconnection removes the pid file, which must not end the process yet.
        let just_disconnected = matches!(
            event,
            Event::Settings {
                disconnected: true,
                ..
            }
        );
        if !just_disconnected && self.is_finished(seen, now) {
            return Action::Exit;
        }
        match event {
            Event::RoundDue => self.begin_round(seen),
            Event::OwnLock { taken: true } => Action::CheckSettings,
            Event::OwnLock { taken: false } => Action::Sleep(PREDECESSOR_POLL),
            Event::Settings {
                route,
                disconnected,
            } => {
                self.route = route;
                if disconnected {
                    self.lingering_since = Some(now);
                    // No plugin is left to start the engine, so we must, even after `cam stop`.
                    return Action::ClearStop;
                }
                self.update_port(seen)
            }
            // An engine began to start while we were binding the port.
            Event::PortUpdated if seen.is_listening && seen.engine_needs_port => {
                self.update_port(seen)
            }
            Event::PortUpdated => self.announce_route(seen),
            Event::Announced { pid, accepted } => {
                if accepted && let Some(route) = &self.route {
                    self.announced = Some((pid, route.clone()));
                }
                self.check_route(seen)
            }
            Event::RecheckDue => self.check_route(seen),
            Event::PortChecked { port, is_free } => self.after_port_check(port, is_free, now),
            Event::Probed {
                port,
                is_our_engine,
            } => {
                // A probe takes long enough for an engine or a standby to get the port meanwhile.
                if is_our_engine || self.is_ours(port, seen) {
                    return wait();
                }
                Action::Pause(port)
            }
            Event::PauseReviewed => Action::FindWantedPort,
            Event::WantedPort(Some(port)) => resume_if_usable(port, seen),
            Event::Claimed(port) if seen.held_port == Some(port) => Action::Resume(port),
            Event::WantedPort(None) | Event::Claimed(_) | Event::Edited => wait(),
            Event::Terminated => Action::SuspendAndExit,
            // Either the caller is one of our own processes, or it is not to be served.
            Event::Connection if seen.is_stopped || seen.engine_needs_port => {
                self.begin_round(seen)
            }
            Event::Connection => Action::StartEngine,
            Event::EngineFailed => Action::Sleep(repair::INTERVAL),
        }
    }

    fn is_finished(&self, seen: &Observation, now: Instant) -> bool {
        let Some(since) = self.lingering_since else {
            return !seen.is_current;
        };
        // If the standby's folder is back, Codex was connected again and has a new standby.
        self.route.is_none()
            || now.duration_since(since) >= LINGER
            || !seen.codex_dir_exists
            || seen.standby_dir_exists
            || seen.is_stopped
    }

    fn begin_round(&mut self, seen: &Observation) -> Action {
        self.port_busy_since = None;
        if self.lingering_since.is_some() {
            return self.update_port(seen);
        }
        // At first a previous standby has the lock. Later the data folder may be deleted.
        if !seen.has_own_lock {
            return Action::TakeOwnLock;
        }
        Action::CheckSettings
    }

    fn update_port(&self, seen: &Observation) -> Action {
        let Some(Route { port, .. }) = self.route else {
            return Action::Release;
        };
        if seen.engine_needs_port {
            return Action::Reserve(port);
        }
        // If we held the port already, what blocks it now is our engine on its way out.
        let timeout = if seen.held_port == Some(port) {
            PORT_CLOSING
        } else {
            Duration::ZERO
        };
        if seen.is_stopped {
            return Action::Guard { port, timeout };
        }
        Action::Listen { port, timeout }
    }

    fn announce_route(&self, seen: &Observation) -> Action {
        if !seen.is_stopped
            && let Some(engine) = seen.engine
            && let Some(route) = &self.route
            && self.route_announced_to(engine) != Some(route)
        {
            return Action::Announce { pid: engine.pid };
        }
        self.check_route(seen)
    }

    fn route_announced_to(&self, engine: EngineRecord) -> Option<&Route> {
        let (pid, route) = self.announced.as_ref()?;
        if *pid == engine.pid {
            Some(route)
        } else {
            None
        }
    }

    fn check_route(&self, seen: &Observation) -> Action {
        if self.lingering_since.is_some() {
            return wait();
        }
        match &self.route {
            Some(route) if !self.is_ours(route.port, seen) => Action::CheckPort(route.port),
            None if seen.is_paused => Action::ReviewPause,
            _ => wait(),
        }
    }

    fn after_port_check(&mut self, port: u16, is_free: bool, now: Instant) -> Action {
        // Without a route, the check was for putting one back.
        if self.route.is_none() {
            return if is_free { Action::Claim(port) } else { wait() };
        }
        if is_free {
            return wait();
        }
        let busy_since = *self.port_busy_since.get_or_insert(now);
        if now.duration_since(busy_since) < PORT_CLOSING {
            return Action::AwaitPortClosing;
        }
        Action::Probe(port)
    }

    /// Returns whether the locks show that one of our processes has `port`, or is about to.
    fn is_ours(&self, port: u16, seen: &Observation) -> bool {
        let Some(engine) = seen.engine else {
            return seen.standby_has_port || seen.engine_needs_port;
        };
        // An engine also listens on the port of any route that it was told about.
        let announced = self.route_announced_to(engine);
        engine.port == port || announced.is_some_and(|route| route.port == port)
    }
}

fn resume_if_usable(port: u16, seen: &Observation) -> Action {
    match seen.engine {
        Some(engine) if engine.port == port => Action::Resume(port),
        Some(_) => wait(),
        None if seen.standby_has_port => Action::Resume(port),
        None if seen.engine_needs_port => wait(),
        None => Action::CheckPort(port),
    }
}

fn wait() -> Action {
    Action::Wait(repair::INTERVAL)
}

#[cfg(test)]
mod tests;
