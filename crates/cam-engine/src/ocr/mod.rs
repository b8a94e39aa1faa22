//! Text recognition: the model's files, the backlog, and the child processes that do the reading.
//!
//! One child works through the backlog at low priority. A second one starts only while a request or
//! a tool waits for a picture, so that neither waits behind a long PDF. The children's side is in
//! the crate `cam`, so that nothing here depends on the networks' runtime.

mod awaited;
mod backlog;
mod download;
mod job;
pub mod model;
mod reader;
mod switch;

use std::{
    path::Path,
    sync::{Arc, OnceLock, mpsc::SyncSender},
};

use awaited::Awaited;
use cam_api::Phrase;
use cam_worker::Priority;
pub use job::{Fault, Job, Outcome, WORKER};
use parking_lot::Mutex;
pub(crate) use reader::MAX_PAGES;
use reader::Reader;

/// What one engine knows of text recognition beyond the store.
pub(crate) struct Recognition {
    background: Reader,
    /// Wakes the thread that works through the backlog, if this engine has one.
    backlog: OnceLock<SyncSender<()>>,
    pub awaited: Arc<Awaited>,
    /// The bytes that have arrived, while this engine fetches the model.
    downloaded: Mutex<Option<u64>>,
    /// Why the latest download failed, or why nothing can be read.
    problem: Mutex<Option<Phrase>>,
}

impl Recognition {
    /// Returns the state for a data folder. It starts nothing yet.
    pub fn new(dir: &Path) -> Self {
        Self {
            background: Reader::new(dir, Priority::Low),
            backlog: OnceLock::new(),
            awaited: Arc::new(Awaited::new(Reader::new(dir, Priority::Normal))),
            downloaded: Mutex::new(None),
            problem: Mutex::new(None),
        }
    }

    /// Has the backlog looked at soon, unless that is about to happen anyway.
    pub fn wake(&self) {
        if let Some(backlog) = self.backlog.get() {
            _ = backlog.try_send(());
        }
    }
}
