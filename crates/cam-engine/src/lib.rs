//! The engine: it carries requests between agents and providers, and answers the API and the
//! model's tools.
//!
//! It makes no decisions. It reads bytes from sockets and files, hands them to `cam-core`, and does
//! what comes back. It may block, since each connection has a thread of its own.

#![warn(missing_docs)]

mod api;
mod causes;
mod files;
mod import;
mod indexing;
mod media;
mod networks;
pub mod ocr;
mod reach;
pub mod response;
mod store_handle;
pub mod tools;
mod transport;
mod upkeep;
mod verdicts;

use std::{
    any::Any,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, atomic::AtomicBool, mpsc::SyncSender},
    thread,
    time::{Duration, SystemTime},
};

use cam_core::storage::StoreError;
use cam_core::units::{ByteSize, Timestamp};
use cam_host::config::{self, Config};
use cam_net::Environment;
use cam_store::{HiddenFile, Retention};
pub use causes::cause_of;
use http::Uri;
use import::ImportStatus;
pub use import::import_source;
pub use media::{MEDIA_WORKER, serve_media_jobs};
pub use networks::{Claim, Networks};
use parking_lot::Mutex;
use store_handle::StoreHandle;
use tokio::sync::watch;

const HOUSEKEEPING_INTERVAL: Duration = Duration::from_secs(3600);
/// Housekeeping lets the agent that started the engine go first.
const FIRST_HOUSEKEEPING: Duration = Duration::from_secs(2);

/// Something of the caller's that is kept for as long as a request, its response or its socket
/// lives. The server counts these to know when it is idle.
pub type Busy = Arc<dyn Any + Send + Sync>;

/// The proxy and the store of one data folder. One engine serves all of a user's agents.
pub struct Engine {
    dir: PathBuf,
    /// Chooses the client for each upstream.
    pub networks: Mutex<Networks>,
    config: Mutex<LoadedConfig>,
    store: StoreHandle,
    /// It is read apart from the store, which may not open.
    hidden: HiddenFile,
    /// Counts the changes to anything that the API shows.
    changes: watch::Sender<u64>,
    is_draining: watch::Sender<bool>,
    recognition: ocr::Recognition,
    import: ImportStatus,
    /// Wakes the thread that updates the search index, once there is one.
    indexer: OnceLock<SyncSender<()>>,
    /// Whether a thread is waiting to erase deleted text.
    is_erasing: AtomicBool,
}

struct LoadedConfig {
    config: Arc<Config>,
    /// The time of the file when it was read.
    modified: Option<SystemTime>,
}

impl Engine {
    /// Returns an engine for a data folder. The store is opened when it is first needed.
    pub fn open(dir: &Path, config: Config) -> Arc<Self> {
        let config = LoadedConfig {
            config: Arc::new(config),
            modified: config_modified(dir),
        };
        Arc::new(Self {
            dir: dir.to_owned(),
            networks: Mutex::new(Networks::new(Environment::of_process())),
            config: Mutex::new(config),
            store: StoreHandle::new(dir),
            hidden: HiddenFile::in_dir(dir),
            changes: watch::Sender::new(0),
            is_draining: watch::Sender::new(false),
            recognition: ocr::Recognition::new(dir),
            import: ImportStatus::default(),
            indexer: OnceLock::new(),
            is_erasing: AtomicBool::new(false),
        })
    }

    /// Opens the store ahead of the first request, and expires what is old from now on.
    pub fn start(self: &Arc<Self>) {
        _ = self.store.get();
        self.start_indexing();
        self.start_recognition();
        let engine = Arc::downgrade(self);
        thread::spawn(move || {
            thread::sleep(FIRST_HOUSEKEEPING);
            let mut has_reviewed = false;
            while let Some(engine) = engine.upgrade() {
                engine.expire();
                engine.finish_erasure();
                has_reviewed = has_reviewed || engine.review_verdicts().is_ok();
                drop(engine);
                thread::sleep(HOUSEKEEPING_INTERVAL);
            }
        });
    }

    fn review_verdicts(&self) -> Result<(), StoreError> {
        verdicts::review_all(&*self.store.get()?)
    }

    fn expire(&self) {
        // Settings that cannot be read may be the very ones that say to keep everything.
        let (Ok(store), Ok(config)) = (self.store.get(), Config::load(&self.dir)) else {
            return;
        };
        let max_idle = Duration::from_secs(u64::from(config.keep.days) * 24 * 3600);
        let max_size = ByteSize((config.keep.gigabytes * 1e9) as u64);
        let retention = Retention {
            max_idle: (!max_idle.is_zero()).then_some(max_idle),
            max_size: (max_size > ByteSize::ZERO).then_some(max_size),
        };
        match store.expire(retention, now()) {
            Ok(0) => {}
            Ok(attachments) => tracing::info!(attachments, "expired"),
            Err(error) => tracing::warn!(%error, "cannot expire"),
        }
    }

    /// Closes each WebSocket once it is idle, so that the agent reconnects to the next engine.
    pub fn drain(&self) {
        self.is_draining.send_replace(true);
    }

    /// Returns why the store failed the latest request, if it did.
    pub fn problem(&self) -> Option<String> {
        self.store.problem()
    }

    /// Returns a count that changes whenever anything changes that the API shows.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.changes.subscribe()
    }

    fn announce_change(&self) {
        self.changes.send_modify(|count| *count += 1);
        self.wake_indexer();
        self.recognition.wake();
    }

    /// The file is read again whenever it changes. While it has a mistake, the last good settings hold.
    fn config(&self) -> Arc<Config> {
        let modified = config_modified(&self.dir);
        let mut loaded = self.config.lock();
        if loaded.modified != modified {
            loaded.modified = modified;
            if let Ok(config) = Config::load(&self.dir) {
                loaded.config = Arc::new(config);
            }
        }
        loaded.config.clone()
    }

    /// Returns the client for an upstream. It follows the settings, so that doing what a network
    /// error advises is enough.
    pub fn client(&self, target: &Uri) -> cam_net::Client {
        let config = self.config();
        self.networks.lock().client(target, &config.network)
    }
}

fn config_modified(dir: &Path) -> Option<SystemTime> {
    std::fs::metadata(dir.join(config::FILE))
        .ok()?
        .modified()
        .ok()
}

fn now() -> Timestamp {
    Timestamp::default().plus(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}
