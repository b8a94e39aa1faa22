//! Keeps the store open, and opens it again after it has failed or been replaced.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use cam_core::{Phrase, phrase, storage::StoreError};
use cam_host::text::translate;
use cam_store::Store;
use parking_lot::Mutex;

/// A store that does not open is not tried again for every request.
const RETRY_AFTER: Duration = Duration::from_secs(2);

pub struct StoreHandle {
    dir: PathBuf,
    state: Mutex<State>,
}

enum State {
    Unopened,
    Open(Arc<Store>),
    Failed(StoreError, Instant),
}

impl StoreHandle {
    pub fn new(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            state: Mutex::new(State::Unopened),
        }
    }

    pub fn get(&self) -> Result<Arc<Store>, StoreError> {
        let mut state = self.state.lock();
        match &*state {
            State::Open(store) if store.is_on_disk() => return Ok(store.clone()),
            State::Failed(error, at) if at.elapsed() < RETRY_AFTER => return Err(error.clone()),
            _ => {}
        }
        let opened = Store::open(&self.dir).map(Arc::new);
        *state = match &opened {
            Ok(store) => State::Open(store.clone()),
            Err(error) => {
                tracing::warn!(%error, "the store cannot be opened");
                State::Failed(error.clone(), Instant::now())
            }
        };
        opened
    }

    pub fn problem(&self) -> Option<String> {
        let error = match self.get() {
            Ok(store) => store.database.latest_failure()?,
            Err(error) => error,
        };
        Some(translate(&self.describe(&error)))
    }

    /// Words an error for the user, with what to do about it.
    pub fn describe(&self, error: &StoreError) -> Phrase {
        let dir = self.dir.display().to_string();
        match error {
            StoreError::Newer(_) => phrase!("store-newer", dir = dir),
            StoreError::Damaged => phrase!("store-damaged", dir = dir),
            StoreError::Failed(cause) => phrase!("store-failed", dir = dir, cause = cause.clone()),
        }
    }
}
