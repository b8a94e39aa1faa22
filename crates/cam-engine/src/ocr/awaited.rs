//! Reads the files that a request or a tool is waiting for, ahead of the backlog.

use std::{
    collections::HashMap,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use cam_core::{hash::Digest, storage::AttachmentRows};
use cam_store::Store;
use parking_lot::{Condvar, Mutex};

use super::reader::{Reader, next_page};

/// The files that somebody is waiting for, and the child that reads them.
pub struct Awaited {
    reader: Reader,
    /// The time at which each was first asked for. A retry of a request does not wait anew.
    files: Mutex<HashMap<Digest, Instant>>,
    has_finished_one: Condvar,
}

impl Awaited {
    pub(super) fn new(reader: Reader) -> Self {
        Self {
            reader,
            files: Mutex::default(),
            has_finished_one: Condvar::new(),
        }
    }

    /// Has these files read, and waits for that until `patience` after each was first asked for.
    /// Returns whether text recognition is on. If it is not, it returns at once.
    pub fn read(
        self: &Arc<Self>,
        store: &Arc<Store>,
        digests: &[Digest],
        patience: Duration,
    ) -> bool {
        if !store
            .database
            .read(|rows| rows.is_recognition_on())
            .unwrap_or(false)
        {
            return false;
        }
        let mut files = self.files.lock();
        let mut new = Vec::new();
        for &digest in digests {
            if !files.contains_key(&digest) && is_unread(store, digest).unwrap_or(false) {
                new.push(digest);
                files.insert(digest, Instant::now());
            }
        }
        if !new.is_empty() {
            let this = self.clone();
            let store = store.clone();
            thread::spawn(move || this.read_each(&store, &new));
        }
        while let Some(&asked) = digests.iter().filter_map(|digest| files.get(digest)).max() {
            if self
                .has_finished_one
                .wait_until(&mut files, asked + patience)
                .timed_out()
            {
                break;
            }
        }
        true
    }

    /// Waits until no file is awaited, so that the backlog does not read the same one.
    pub(super) fn wait_until_idle(&self) {
        self.has_finished_one
            .wait_while(&mut self.files.lock(), |files| !files.is_empty());
    }

    fn read_each(&self, store: &Store, digests: &[Digest]) {
        for digest in digests {
            if let Err(error) = self.read_some(store, *digest) {
                tracing::warn!(%error, "cannot recognise text");
            }
            self.files.lock().remove(digest);
            self.has_finished_one.notify_all();
        }
    }

    /// The rest of a long PDF is left to the backlog.
    fn read_some(&self, store: &Store, digest: Digest) -> Result<()> {
        match store.database.read(|rows| rows.file_info(digest))? {
            Some(file) => self.reader.read_some(store, digest, &file),
            None => Ok(()),
        }
    }
}

fn is_unread(store: &Store, digest: Digest) -> Result<bool> {
    match store.database.read(|rows| rows.file_info(digest))? {
        Some(file) => Ok(next_page(store, digest, &file)?.is_some()),
        None => Ok(false),
    }
}
