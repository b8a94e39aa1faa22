//! Holds an agent's port while no engine runs, and starts one when anything connects.
//!
//! It reads nothing. It hangs up on the caller, and the engine starts in the pause before the caller tries again.
//! Invariant: it listens only while it has [`Lock::Standby`] and no engine is running or starting.

use std::{fs, sync::Arc, thread, time::Duration};

use anyhow::Result;
use cam_net::Environment;
use tokio::{net::TcpListener, runtime::Runtime, sync::Notify};

use super::{
    Client, Lease, Stranger,
    lock::{Held, Lock, Record, wait_for},
    port::{self, Reservation},
};
use crate::{home::Home, route::Route};

/// In the data folder from `cam stop` until the next engine or the next login. The port stays free meanwhile.
pub const STOPPED: &str = "stopped";
/// Starts the name of each standby, which its own lock and its login item have.
pub const PREFIX: &str = "cam-standby-";
/// Longer than a standby goes without looking.
const PATIENCE: Duration = Duration::from_secs(3);
/// An engine's port closes a moment after its lock is free.
const CLOSING: Duration = Duration::from_millis(200);

pub struct Standby {
    home: Home,
    hold: Option<Hold>,
    /// The process id of the latest engine that was told of a route, and that route.
    told: Option<(u32, Route)>,
    /// Cloned by the one thread that waits for an engine's end.
    engine_gone: Arc<Notify>,
    runtime: Runtime,
}

/// Dropped in this order, so that the port is free by the time the lock says so.
struct Hold {
    port: u16,
    listener: Option<TcpListener>,
    reservation: Option<Reservation>,
    lock: Held,
}

impl Standby {
    pub fn new(home: Home) -> Result<Self> {
        super::log::init(&home, false);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        Ok(Self {
            home,
            hold: None,
            told: None,
            engine_gone: Arc::default(),
            runtime,
        })
    }

    /// Sees that `route` is answered, by us or by the engine, and lets go of any other port. The agent asks for
    /// `early_path` on it before its own variables are known, so ours apply to that.
    pub fn serve(&mut self, route: Option<&Route>, early_path: &str) {
        self.hold(route.map(|route| route.port));
        let engine = Record::of_running_engine(&self.home);
        let due = engine
            .zip(route)
            .map(|(record, route)| (record.pid, route.clone()));
        let Some((pid, route)) = due.filter(|due| self.told.as_ref() != Some(due)) else {
            return;
        };
        let upstreams = route
            .upstream
            .urls()
            .into_iter()
            .map(|url| url + early_path)
            .collect();
        let terms = Lease {
            routes: vec![route.to_string()],
            upstreams,
            environment: Environment::of_process(),
        };
        if Client::running(&self.home)
            .ok()
            .flatten()
            .is_some_and(|engine| engine.expect(&terms).is_ok())
        {
            self.told = Some((pid, route));
        }
    }

    fn hold(&mut self, port: Option<u16>) {
        let kept = self.hold.take().filter(|hold| Some(hold.port) == port);
        let Some(port) = port else { return };
        let patience = if kept.is_some() {
            CLOSING
        } else {
            Duration::ZERO
        };
        let lock = || {
            // Without the lock's file, `cam`'s own commands would take us for a stranger.
            _ = self
                .home
                .dir()
                .parent()
                .filter(|parent| parent.exists())
                .map(|_| self.home.create());
            Lock::Standby.take(&self.home, Duration::ZERO)
        };
        let hold = match kept {
            Some(hold) if hold.lock.is_on_disk() => Some(hold),
            Some(hold) => lock().map(|lock| Hold { lock, ..hold }),
            None => lock().map(|lock| Hold {
                port,
                listener: None,
                reservation: None,
                lock,
            }),
        };
        let Some(mut hold) = hold else { return };
        if !is_engine_due(&self.home) && hold.listener.is_none() {
            let Some(listener) = wait_for(patience, || self.listen(port).ok()) else {
                return;
            };
            hold.listener = Some(listener);
        }
        hold.listener.take_if(|_| is_engine_due(&self.home));
        hold.reservation = hold.reservation.or_else(|| Reservation::of(port));
        self.hold = Some(hold);
    }

    /// Whoever has the port and cannot prove to be our engine is one, also if it hangs up or keeps silent.
    pub fn is_strangers(&self, port: u16) -> bool {
        let is_clear = || self.is_spoken_for(port) || port::is_free(port);
        wait_for(CLOSING, || is_clear().then_some(())).is_none()
            && !matches!(Client::greet(&self.home, port), Ok(Some(_)))
            && !self.is_spoken_for(port)
    }

    pub fn is_usable(&self, port: u16) -> bool {
        match Record::of_running_engine(&self.home) {
            Some(record) => record.port == port,
            None => {
                Lock::Standby.is_held(&self.home)
                    || !is_engine_due(&self.home) && port::is_free(port)
            }
        }
    }

    /// Returns after `period`, or sooner once an engine has gone or has been started for a caller.
    /// `is_wanted` is asked when one comes.
    pub fn wait(&mut self, period: Duration, is_wanted: impl FnOnce() -> bool) {
        self.watch_engine();
        let listener = self.hold.as_ref().and_then(|hold| hold.listener.as_ref());
        let called = self.runtime.block_on(async {
            tokio::select! {
                Some(_) = async { listener?.accept().await.ok() } => true,
                () = self.engine_gone.notified() => false,
                () = tokio::time::sleep(period) => false,
            }
        });
        let Some(hold) = self.hold.as_mut().filter(|_| called) else {
            return;
        };
        hold.listener = None;
        // Otherwise the caller was one of ours, asking for the port.
        if is_wanted()
            && !is_engine_due(&self.home)
            && let Err(error) = Client::wake(&self.home)
        {
            tracing::warn!("the standby could not start the engine: {error:#}");
            thread::sleep(period);
        }
    }

    fn listen(&self, port: u16) -> Result<TcpListener> {
        let (listener, _context) = (port::listen(port)?, self.runtime.enter());
        listener.set_nonblocking(true)?;
        Ok(TcpListener::from_std(listener)?)
    }

    fn is_spoken_for(&self, port: u16) -> bool {
        match Record::of_running_engine(&self.home) {
            Some(record) => {
                record.port == port
                    || self
                        .told
                        .as_ref()
                        .is_some_and(|(pid, route)| (*pid, route.port) == (record.pid, port))
            }
            None => {
                self.hold.is_some()
                    || Lock::Standby.is_held(&self.home)
                    || is_engine_due(&self.home)
            }
        }
    }

    fn watch_engine(&self) {
        if Arc::strong_count(&self.engine_gone) == 1 && is_engine_due(&self.home) {
            let (home, gone) = (self.home.clone(), self.engine_gone.clone());
            thread::spawn(move || {
                [Lock::Start, Lock::Engine]
                    .into_iter()
                    .for_each(|lock| lock.await_release(&home));
                gone.notify_one();
            });
        }
    }
}

/// Running, or being started.
fn is_engine_due(home: &Home) -> bool {
    Lock::Start.is_held(home) || Lock::Engine.is_held(home)
}

pub fn is_stopped(home: &Home) -> bool {
    home.dir().join(STOPPED).exists()
}

pub fn set_stopped(home: &Home, stopped: bool) {
    let path = home.dir().join(STOPPED);
    _ = if stopped {
        fs::write(path, "")
    } else {
        fs::remove_file(path)
    };
}

/// The last step of `cam stop`. Returns once a standby has let go, or an open agent has started another engine.
pub fn release(home: &Home) {
    let released = || !Lock::Standby.is_held(home) || is_engine_due(home);
    if !released() {
        set_stopped(home, true);
        // Spares it the wait for its next look.
        _ = Record::read(home).map(|record| port::connect(record.port));
        wait_for(PATIENCE, || released().then_some(()));
    }
}

/// For an engine, which holds its own lock already. A connection makes a standby look at that.
pub(super) fn take_over(home: &Home, port: u16) -> Result<std::net::TcpListener> {
    let attempt = || match port::listen(port) {
        Err(error) if error.is::<Stranger>() && Lock::Standby.is_held(home) => {
            port::connect(port).ok().and(None)
        }
        outcome => Some(outcome),
    };
    wait_for(PATIENCE, attempt).unwrap_or_else(|| Err(Stranger { port }.into()))
}
