//! Finds what is amiss in the store, and finishes the deletions that another program has held up.

use std::{
    sync::{Arc, atomic::Ordering},
    thread,
    time::Duration,
};

use cam_store::MissingFiles;

use crate::Engine;

/// SQLite does not say when a reader has finished, so erasing is tried this often.
const ERASURE_INTERVAL: Duration = Duration::from_secs(1);

impl Engine {
    /// Looks for attachments whose files are lost, and names up to `most` of them. It finds none in
    /// a store that cannot be read, which is a [`problem`](Self::problem) of its own.
    pub fn missing_files(&self, most: usize) -> MissingFiles {
        let missing = self.store.get().and_then(|store| store.missing_files(most));
        missing.unwrap_or_default()
    }

    /// Returns whether text that was deleted is still in the database's files.
    pub fn has_unerased_text(&self) -> bool {
        self.store
            .get()
            .is_ok_and(|store| store.has_unerased_text())
    }

    /// Keeps trying to erase such text in the background, if there is any.
    pub(crate) fn finish_erasure(self: &Arc<Self>) {
        if !self.has_unerased_text() || self.is_erasing.swap(true, Ordering::AcqRel) {
            return;
        }
        let engine = self.clone();
        thread::spawn(move || {
            while engine.has_unerased_text() {
                thread::sleep(ERASURE_INTERVAL);
                _ = engine.store.get().and_then(|store| store.retry_erasure());
            }
            engine.is_erasing.store(false, Ordering::Release);
            engine.announce_change();
            // Another deletion may have been held up just now.
            engine.finish_erasure();
        });
    }
}
