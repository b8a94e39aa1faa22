//! The engine: takes a request from the agent to the upstream, and answers the API and the model's tools.
//!
//! It may block, since each connection has a thread of its own. Whatever fails in it, the agent's request still goes out.

mod admit;
mod api;
mod arrival;
mod call;
mod coding;
mod contents;
mod decision;
mod detail;
mod exchange;
mod lessons;
mod networks;
mod outgoing;
mod proxy;
pub mod response;
mod rewrite;
mod socket;
mod state;
#[cfg(test)]
mod tests;
mod ticket;
pub mod tools;
mod watch;
mod watched;

use std::{
    any::Any,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use cam_core::wording::Wording;
use cam_net::Environment;
use cam_store::Store;
use http::Uri;
use networks::Networks;
use parking_lot::Mutex;
use tokio::sync::watch::{Receiver, Sender};

use cam_host::{
    config::{self, Config},
    text::t,
};

const HOUSEKEEPING: Duration = Duration::from_secs(3600);
/// Housekeeping lets the agent that started the engine go first.
const FIRST_HOUSEKEEPING: Duration = Duration::from_secs(2);
/// A store that does not open is not tried again for every request.
const REOPEN_AFTER: Duration = Duration::from_secs(2);

/// Held for as long as a request, its response or its socket lives.
pub type Busy = Arc<dyn Any + Send + Sync>;

pub struct Engine {
    dir: PathBuf,
    pub networks: Mutex<Networks>,
    config: Mutex<(Option<SystemTime>, Arc<Config>)>,
    store: Mutex<Result<Arc<Store>, Unopened>>,
    /// Why the store failed the latest request.
    trouble: Mutex<Option<String>>,
    changes: Sender<u64>,
    draining: Sender<bool>,
}

#[derive(Clone, Default)]
struct Unopened {
    cause: String,
    tried: Option<Instant>,
}

impl Engine {
    pub fn open(dir: &Path, config: Config) -> Arc<Self> {
        Arc::new(Self {
            dir: dir.to_owned(),
            networks: Mutex::new(Networks::new(Environment::of_process())),
            config: Mutex::new((modified(dir), Arc::new(config))),
            store: Mutex::new(Err(Unopened::default())),
            trouble: Mutex::default(),
            changes: Sender::new(0),
            draining: Sender::new(false),
        })
    }

    /// Opens the store ahead of the first request, and expires what is old from now on.
    pub fn start(self: &Arc<Self>) {
        _ = self.store();
        let engine = Arc::downgrade(self);
        std::thread::spawn(move || {
            std::thread::sleep(FIRST_HOUSEKEEPING);
            while engine.upgrade().map(|engine| engine.expire()).is_some() {
                std::thread::sleep(HOUSEKEEPING);
            }
        });
    }

    fn expire(&self) {
        // Settings that cannot be read may be the very ones that say to keep everything.
        let (Ok(store), Ok(Config { keep, .. })) = (self.store(), Config::load(&self.dir)) else {
            return;
        };
        let (age, bytes) = (
            u64::from(keep.days) * 24 * 3600 * 1000,
            (keep.gigabytes * 1e9) as u64,
        );
        match store.expire(
            (age > 0).then_some(age),
            (bytes > 0).then_some(bytes),
            now_ms(),
        ) {
            Ok(0) => {}
            Ok(attachments) => tracing::info!(attachments, "expired"),
            Err(error) => tracing::warn!(%error, "cannot expire"),
        }
    }

    /// Closes each WebSocket once it is idle, so that the agent reconnects to the next engine.
    pub fn drain(&self) {
        self.draining.send_replace(true);
    }

    /// Why requests go out as they came, if they do.
    pub fn problem(&self) -> Option<String> {
        self.store().err().or_else(|| self.trouble.lock().clone())
    }

    /// Counts the changes to anything that the API shows.
    pub fn changes(&self) -> Receiver<u64> {
        self.changes.subscribe()
    }

    fn changed(&self) {
        self.changes.send_modify(|count| *count += 1);
    }

    fn store(&self) -> Result<Arc<Store>, String> {
        let mut store = self.store.lock();
        let stale = match &*store {
            Ok(store) => !store.is_on_disk(),
            Err(Unopened { tried, .. }) => tried.is_none_or(|tried| tried.elapsed() > REOPEN_AFTER),
        };
        if stale {
            *store = Store::open(&self.dir)
                .map(Arc::new)
                .map_err(|error| Unopened {
                    cause: self.describe(&error),
                    tried: Some(Instant::now()),
                });
        }
        store.clone().map_err(|unopened| unopened.cause)
    }

    fn describe(&self, error: &cam_store::Error) -> String {
        tracing::warn!(%error, "the store failed");
        let dir = self.dir.display().to_string();
        match error {
            cam_store::Error::Newer(_) => t!("store-newer", dir = dir),
            cam_store::Error::Damaged => t!("store-damaged", dir = dir),
            _ => t!("store-failed", dir = dir, cause = error.to_string()),
        }
    }

    fn note_trouble(&self, error: &cam_store::Error) {
        *self.trouble.lock() = Some(self.describe(error));
    }

    /// For a write that a request can do without.
    fn try_write<T>(
        &self,
        store: &Store,
        work: impl FnOnce(&cam_store::Db<'_>) -> cam_store::Result<T>,
    ) -> Option<T> {
        store
            .write(work)
            .inspect_err(|error| self.note_trouble(error))
            .ok()
    }

    /// Read again whenever the file changes. While it has a mistake, the last good settings hold.
    fn config(&self) -> Arc<Config> {
        let (mut held, modified) = (self.config.lock(), modified(&self.dir));
        if held.0 != modified {
            *held = (
                modified,
                Config::load(&self.dir).map_or(held.1.clone(), Arc::new),
            );
        }
        held.1.clone()
    }

    /// Follows the settings, so that doing what a network error advises is enough.
    pub fn client(&self, target: &Uri) -> cam_net::Client {
        let config = self.config();
        self.networks.lock().client(target, &config.network)
    }

    fn wording(&self) -> &'static Wording {
        self.config().wording()
    }
}

fn modified(dir: &Path) -> Option<SystemTime> {
    std::fs::metadata(dir.join(config::FILE))
        .and_then(|file| file.modified())
        .ok()
}

fn now_us() -> u64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_micros() as u64
}

fn now_ms() -> u64 {
    now_us() / 1000
}
