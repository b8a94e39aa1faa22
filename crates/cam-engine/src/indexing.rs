//! Brings the search index up to date in the background, so that no request waits for it.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use crate::Engine;

/// An attachment, the reply to it and its note come within moments, and are indexed together.
const DELAY: Duration = Duration::from_secs(3);

impl Engine {
    /// Indexes now, and after each change for as long as the engine lives.
    pub(crate) fn start_indexing(self: &Arc<Self>) {
        let (sender, changes) = mpsc::sync_channel(1);
        _ = sender.try_send(());
        _ = self.indexer.set(sender);
        let engine = Arc::downgrade(self);
        thread::spawn(move || {
            for () in changes {
                thread::sleep(DELAY);
                if let Some(engine) = engine.upgrade()
                    && let Ok(store) = engine.store.get()
                    && let Err(error) = store.database.update_search_index()
                {
                    tracing::warn!(%error, "cannot update the search index");
                }
            }
        });
    }

    /// Has the index looked at soon, unless that is about to happen anyway.
    pub(crate) fn wake_indexer(&self) {
        if let Some(indexer) = self.indexer.get() {
            _ = indexer.try_send(());
        }
    }
}
