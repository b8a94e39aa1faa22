//! Estimates a conversation's next request.
//!
//! Nobody can tell how large a fitted copy of an image will be without making it, and that takes
//! too long for an answer. So the first estimate is an upper bound, the copies are measured in the
//! background, and open panels are then told to read again.

use std::{
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use cam_api::{Choice, Estimate};
use cam_core::{
    plan::{CopyRequest, FileFindings},
    report::Snapshot,
    state::{Conversation, FittedCopy},
    storage::Result,
};
use cam_store::Store;
use parking_lot::Mutex;

use super::lookup::with_those_alike;
use crate::{
    Engine,
    files::{fit_within, info_of},
    media::{self, Source},
    now,
};

/// Beyond this many, all measurements are dropped. It is more than one request can have images.
const MAX_MEASURED: usize = 4096;
/// How many copies are measured before the estimate is made again, and may turn out to need no more.
const BATCH: usize = 4;

/// The sizes of the copies that estimates have supposed. The copies themselves are not kept.
static MEASURED: LazyLock<Mutex<FileFindings>> = LazyLock::new(Mutex::default);
static IS_MEASURING: AtomicBool = AtomicBool::new(false);

impl Engine {
    /// Returns the estimate, and starts to measure the copies that would make it better.
    pub(super) fn estimate(&self, store: &Arc<Store>, snapshot: &Snapshot) -> Estimate {
        let config = self.config();
        let forecast = snapshot.forecast(config.for_requests(), &MEASURED.lock(), now());
        let mut wanted = forecast.unmeasured_copies;
        wanted.truncate(BATCH);
        if !wanted.is_empty() && !IS_MEASURING.swap(true, Ordering::AcqRel) {
            let store = Arc::clone(store);
            let changes = self.changes.clone();
            thread::spawn(move || {
                measure(&store, wanted);
                IS_MEASURING.store(false, Ordering::Release);
                changes.send_modify(|count| *count += 1);
            });
        }
        forecast.estimate
    }

    /// Returns the estimate as it would be after a choice.
    pub(super) fn foresee(
        &self,
        store: &Store,
        mut conversation: Conversation,
        choice: Choice,
    ) -> Result<Estimate> {
        match choice {
            Choice::Auto(on) => conversation.selection.set_auto(on),
            Choice::Select { action, ids } => {
                for id in with_those_alike(&store.database, &conversation, action, ids)? {
                    conversation.choose(action, id);
                }
            }
        }
        let snapshot = store
            .database
            .read(|rows| Snapshot::load(rows, conversation))?;
        let config = self.config();
        let findings = MEASURED.lock();
        Ok(snapshot
            .forecast(config.for_requests(), &findings, now())
            .estimate)
    }
}

fn measure(store: &Store, wanted: Vec<CopyRequest>) {
    for request in wanted {
        let original = Source::Stored(store, request.digest);
        let fit = fit_within(request.max_edge, request.max_size);
        let copy = media::fit(original, fit, request.min_edge).ok();
        // The copy is not stored, so the original's digest stands in for its own.
        let copy = copy.map(|copy| FittedCopy {
            digest: request.digest,
            file: info_of(&copy),
        });
        let copies = &mut MEASURED.lock().copies;
        if copies.len() == MAX_MEASURED {
            copies.clear();
        }
        copies.insert(request, copy);
    }
}
