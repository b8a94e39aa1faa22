//! The thread of an import that reads the history files.

use std::{
    collections::HashMap,
    io, mem,
    path::Path,
    sync::{Arc, mpsc::SyncSender},
};

use base64::Engine as _;
use cam_api::SkipReason;
use cam_core::{
    exchange::PastHistory,
    hash::{Digest, fold},
    lift::Sink,
};
use cam_import::{Reader, Receiver, Session, Stopped, Times};
use cam_store::{BASE64, Intake, Store};

use super::ImportStatus;

/// A history on its way to the thread that stores it.
pub struct Parcel {
    /// The index of its session.
    pub session: usize,
    pub history: PastHistory,
    pub times: Times,
    /// Holds the files that were lifted since the last parcel. A dry run has none.
    pub intake: Option<Intake>,
}

pub struct Reading<'a> {
    status: &'a ImportStatus,
    /// Where the pictures go. In a dry run they go nowhere.
    store: Option<&'a Arc<Store>>,
    intake: Option<Intake>,
    dry_sink: DrySink,
    parcels: SyncSender<Parcel>,
    session: usize,
    /// Whether bytes and faults count, which they do not for a file that is read again.
    is_reported: bool,
}

impl<'a> Reading<'a> {
    pub fn new(
        status: &'a ImportStatus,
        store: Option<&'a Arc<Store>>,
        parcels: SyncSender<Parcel>,
        is_reported: bool,
    ) -> Self {
        Self {
            status,
            store,
            intake: store.cloned().map(Intake::new),
            dry_sink: DrySink::default(),
            parcels,
            session: 0,
            is_reported,
        }
    }

    /// Reads the sessions, until the user or the other thread has had enough.
    pub fn read(mut self, sessions: &[&Session]) {
        let mut reader = Reader::default();
        for (index, session) in sessions.iter().enumerate() {
            self.session = index;
            if reader.read(session, &mut self).is_err() {
                return;
            }
        }
    }
}

impl Receiver for Reading<'_> {
    fn sink(&mut self) -> &mut dyn Sink {
        match &mut self.intake {
            Some(intake) => intake,
            None => &mut self.dry_sink,
        }
    }

    fn take_history(&mut self, history: PastHistory, times: Times) -> Result<(), Stopped> {
        let parcel = Parcel {
            session: self.session,
            history,
            times,
            intake: mem::replace(&mut self.intake, self.store.cloned().map(Intake::new)),
        };
        self.parcels.send(parcel).map_err(|_| Stopped)
    }

    fn note_progress(&mut self, bytes: u64) -> Result<(), Stopped> {
        if self.is_reported && bytes > 0 {
            self.status.change(|progress| progress.read_bytes += bytes);
        }
        if self.status.is_stopping() {
            return Err(Stopped);
        }
        Ok(())
    }

    fn note_skipped(&mut self, reason: SkipReason, file: &Path) {
        if self.is_reported {
            self.status.skip(reason, file);
        }
    }
}

/// Tells which file each run is, and stores nothing.
#[derive(Default)]
struct DrySink {
    /// The run's blocks so far.
    run: Vec<u8>,
    /// The files that were met, by a fast hash of their base64. Most runs are repeats.
    known: HashMap<u64, Digest>,
}

impl Sink for DrySink {
    fn take(&mut self, block: &[u8]) -> bool {
        self.run.extend_from_slice(block);
        true
    }

    fn finish(&mut self, block: &[u8]) -> Option<Digest> {
        let taken = self.run.len();
        self.run.extend_from_slice(block);
        let hash = fold(0, &self.run);
        let decode = || {
            BASE64
                .decode(&self.run)
                .ok()
                .map(|bytes| Digest::of(&bytes))
        };
        let Some(digest) = self.known.get(&hash).copied().or_else(decode) else {
            self.run.truncate(taken);
            return None;
        };
        self.known.insert(hash, digest);
        self.run.clear();
        Some(digest)
    }

    fn give_back(&mut self, text: &mut Vec<u8>) -> io::Result<()> {
        text.append(&mut self.run);
        Ok(())
    }
}
