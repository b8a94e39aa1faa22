//! The state that all the handlers of one engine share.

use std::{
    collections::HashSet,
    net::TcpListener,
    sync::Arc,
    time::{Duration, Instant},
};

use cam_api::{Answer, Failure, Request};
use cam_engine::Engine;
use cam_host::{
    home::Home,
    secrets::{Secrets, Token},
};
use parking_lot::Mutex;
use tokio::sync::watch;

/// One running engine, with what its process knows beyond the engine itself.
pub struct Daemon {
    pub engine: Arc<Engine>,
    pub home: Home,
    pub secrets: Secrets,
    /// The port that the engine started on.
    pub port: u16,
    pub kind: EngineKind,
    /// Counts the requests, WebSockets and leases that keep the engine from being idle.
    pub activity: Gauge,
    /// Counts the open connections.
    pub connections: Gauge,
    /// Has an entry for each open agent, with its name if it gave one.
    pub leases: Mutex<Vec<Option<String>>>,
    /// Holds `Some` once the engine has begun to exit.
    pub exit: watch::Sender<Option<Exit>>,
    /// The identities of routes that open agents were given before the secret was lost.
    pub adopted_routes: Mutex<HashSet<blake3::Hash>>,
    /// Every port that the engine listens on: its own, and those of older routes.
    pub ports: Mutex<HashSet<u16>>,
    /// Copies of the sockets on those ports, for a successor. They go when the engine begins to
    /// exit.
    pub listeners: Mutex<Vec<TcpListener>>,
    /// Tokens that each open the panel once, with the times when they were issued.
    pub tickets: Mutex<Vec<(Token, Instant)>>,
}

impl Daemon {
    /// Asks the engine, and returns its answer as JSON.
    pub fn call(&self, request: Request) -> Result<Answer, Failure> {
        let is_change = request.is_change();
        let answer = self.engine.call(request);
        if is_change {
            cam_agents::review_spare_providers(&self.home);
        }
        answer
    }

    /// Keeps the engine from being idle until the guard is dropped.
    pub fn busy(&self) -> Busy {
        self.activity.enter()
    }

    /// Resolves when the engine begins to exit. Streams that have no end of their own must end
    /// then.
    pub async fn draining(&self) {
        _ = self.exit.subscribe().wait_for(Option::is_some).await;
    }

    /// Makes the engine stop taking connections and exit.
    pub fn begin_exit(&self, why: Exit) {
        self.exit.send_replace(Some(why));
        self.listeners.lock().clear();
    }
}

/// What an engine was started for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EngineKind {
    /// The engine that the user's agents are connected to.
    Regular,
    /// The user's engine when the standby has started it. The first process that has an agent's own
    /// environment replaces it.
    Provisional,
    /// The engine of `cam demo`. It will soon be gone, so no agent may be pointed at it.
    Demo,
}

/// Why an engine exits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Idle,
    Stopped,
    /// A newer version takes the port at once, while this one finishes the replies under way.
    Replaced,
}

impl Exit {
    /// Returns how long the replies under way may take to finish.
    pub fn grace(self) -> Duration {
        match self {
            Self::Stopped => Duration::from_secs(3),
            Self::Idle | Self::Replaced => Duration::from_secs(30 * 60),
        }
    }
}

/// Counts things that are in use, each by a [`Busy`] guard.
#[derive(Default)]
pub struct Gauge(watch::Sender<usize>);

impl Gauge {
    /// Counts one more, until the guard is dropped.
    pub fn enter(&self) -> Busy {
        self.0.send_modify(|count| *count += 1);
        Busy(self.0.clone())
    }

    /// Returns how many are in use now.
    pub fn count(&self) -> usize {
        *self.0.borrow()
    }

    /// Resolves once nothing has been in use for `period`.
    pub async fn quiet_for(&self, period: Duration) {
        let mut count = self.0.subscribe();
        loop {
            _ = count.wait_for(|&count| count == 0).await;
            if tokio::time::timeout(period, count.changed()).await.is_err() {
                return;
            }
        }
    }
}

/// Keeps the engine from exiting for as long as it lives.
pub struct Busy(watch::Sender<usize>);

impl Clone for Busy {
    fn clone(&self) -> Self {
        Gauge(self.0.clone()).enter()
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}
