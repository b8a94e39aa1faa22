//! The engine's process: how it is found, started, held open, replaced and stopped.
//!
//! One engine runs per data folder. A client trusts a port only once it has proved that it knows the folder's secret.

mod client;
mod connection;
mod control;
mod dispatch;
pub mod lock;
mod log;
mod peer;
mod port;
mod server;
pub mod spawn;
pub mod standby;

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
pub use client::Client;
pub use control::Lease;
pub use log::FILE as LOG_FILE;
use parking_lot::Mutex;
pub use port::Stranger;
pub use server::{Server, serve};
use tokio::sync::watch;

use crate::{
    config::Config,
    engine::Engine,
    home::{Home, Secrets, Token},
    text::t,
};

/// What the handlers of one engine share.
pub struct Daemon {
    pub engine: Arc<Engine>,
    pub home: Home,
    pub secrets: Secrets,
    pub port: u16,
    pub role: Role,
    /// Requests, sockets and leases.
    activity: Gauge,
    connections: Gauge,
    /// One for each open agent.
    leases: Gauge,
    /// `Some` once the engine is on its way out.
    exit: watch::Sender<Option<Exit>>,
    /// Routes and ports that agents were given earlier, before the secret was lost or the port changed.
    adopted: Mutex<HashSet<blake3::Hash>>,
    ports: Mutex<HashSet<u16>>,
    /// Each opens the panel once, until it expires.
    tickets: Mutex<Vec<(Token, Instant)>>,
}

impl Daemon {
    pub fn busy(&self) -> Busy {
        self.activity.enter()
    }

    /// Resolves when the engine begins to exit. Streams that have no end of their own must end then.
    pub async fn draining(&self) {
        _ = self.exit.subscribe().wait_for(Option::is_some).await;
    }

    fn exit(&self, why: Exit) {
        self.exit.send_replace(Some(why));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The one that the user's agents are connected to.
    Users,
    /// The same, but started by the standby. It gives way to one that has an agent's own environment.
    Provisional,
    /// It will soon be gone, so no agent may be pointed at it.
    Demo,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Idle,
    Stopped,
    /// A newer version takes the port at once, while this one finishes the replies under way.
    Replaced,
}

impl Exit {
    fn grace(self) -> Duration {
        match self {
            Self::Stopped => Duration::from_secs(3),
            Self::Idle | Self::Replaced => Duration::from_secs(30 * 60),
        }
    }
}

#[derive(Default)]
struct Gauge(watch::Sender<usize>);

impl Gauge {
    fn enter(&self) -> Busy {
        self.0.send_modify(|count| *count += 1);
        Busy(self.0.clone())
    }

    fn count(&self) -> usize {
        *self.0.borrow()
    }

    /// Resolves once nothing has been in use for `period`.
    async fn quiet_for(&self, period: Duration) {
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

/// Whether the engine's process makes a file of this name in the data folder.
pub fn owns(name: &str) -> bool {
    ["engine.json", standby::STOPPED, LOG_FILE, "engine.old.log"].contains(&name)
        || name.starts_with(standby::PREFIX)
        || lock::Lock::ALL.iter().any(|lock| lock.file() == name)
}

/// `CAM_TEST_VERSION` lets a test stage an upgrade with one binary.
pub fn version() -> String {
    std::env::var("CAM_TEST_VERSION").unwrap_or_else(|_| env!("CARGO_PKG_VERSION").to_owned())
}

/// This program. The first answer is kept, as Linux reports another once an upgrade has replaced the file.
pub fn program() -> Result<PathBuf> {
    static PATH: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_exe().ok());
    PATH.clone().with_context(|| t!("program-unknown"))
}

/// The port that an engine started now would ask for: `CAM_PORT`, else the setting. Zero means any, and then, as with
/// settings that cannot be read, the last engine's port is kept so that its routes go on working.
pub fn wanted_port(home: &Home) -> Result<u16> {
    let last = || lock::Record::read(home).map(|record| record.port);
    let port = match std::env::var("CAM_PORT")
        .ok()
        .filter(|port| !port.is_empty())
    {
        Some(port) => port
            .trim()
            .parse()
            .map_err(|_| anyhow::anyhow!(t!("port-invalid", port = port.as_str())))?,
        None => Config::load(home.dir()).map_or_else(
            |_| last().unwrap_or(Config::default().port),
            |config| config.port,
        ),
    };
    Ok(if port == 0 {
        last()
            .filter(|&port| port::connect(port).is_err())
            .unwrap_or(0)
    } else {
        port
    })
}
