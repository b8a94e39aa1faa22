//! Reads the stored files in the background, the newest first.
//!
//! The backlog is in the store, so another engine goes on where this one stops.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use anyhow::Result;

use super::{model, reader::next_page};
use crate::{Engine, cause_of};

/// The request that brings a picture goes first.
const DELAY: Duration = Duration::from_millis(300);
/// After a problem that is no file's fault, nothing is tried for this long.
const PAUSE_AFTER_PROBLEM: Duration = Duration::from_secs(5);

impl Engine {
    /// Works through the backlog now, and after each change for as long as the engine lives.
    pub(crate) fn start_recognition(self: &Arc<Self>) {
        let (sender, changes) = mpsc::sync_channel(1);
        _ = self.recognition.backlog.set(sender);
        self.recognition.wake();
        let engine = Arc::downgrade(self);
        thread::spawn(move || {
            for () in changes {
                thread::sleep(DELAY);
                if let Some(engine) = engine.upgrade()
                    && let Err(error) = engine.read_backlog()
                {
                    tracing::warn!(%error, "cannot recognise text");
                    *engine.recognition.problem.lock() = Some(cause_of(&*error));
                    thread::sleep(PAUSE_AFTER_PROBLEM);
                }
            }
        });
    }

    fn read_backlog(&self) -> Result<()> {
        while !*self.is_draining.borrow() {
            self.recognition.awaited.wait_until_idle();
            // A store that does not open is reported elsewhere.
            let Ok(store) = self.store.get() else {
                break;
            };
            let database = &store.database;
            if !database
                .read(|rows| rows.is_recognition_on())
                .unwrap_or(false)
            {
                break;
            }
            let Some((digest, file)) =
                database.read(|rows| rows.next_unread_file(model::VERSION))?
            else {
                break;
            };
            self.recognition
                .background
                .read_some(&store, digest, &file)?;
            *self.recognition.problem.lock() = None;
            if next_page(&store, digest, &file)?.is_none() {
                database.publish_text(digest, model::VERSION)?;
                self.announce_change();
            }
        }
        Ok(())
    }
}
