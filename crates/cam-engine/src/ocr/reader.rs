//! Has a child read a file, and saves what comes of it.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, bail};
use cam_api::PageText;
use cam_core::{hash::Digest, phrase, state::FileInfo};
use cam_store::Store;
use cam_worker::{Failure, Limits, Priority, Worker};

use super::{Fault, Job, Outcome, WORKER, model};
use crate::cause_of;

/// The pages of a PDF after this one are not read.
const MAX_PAGES: u32 = 300;
/// A child remembers its latest lines, so it is worth keeping for the next screenshot of a run.
const MAX_IDLE: Duration = Duration::from_secs(30);
/// A very tall page takes a minute, and the child gets only the time that other programs leave.
const TIME_LIMIT: Duration = Duration::from_secs(600);
/// The memory that a child may take besides the file, which some decoders copy.
const MEMORY_LIMIT: u64 = 400_000_000;

/// One child, and the model that it loads.
pub struct Reader {
    worker: Worker,
    model: [PathBuf; 2],
}

impl Reader {
    pub fn new(dir: &Path, priority: Priority) -> Self {
        Self {
            worker: Worker::new(WORKER, priority, MAX_IDLE),
            model: model::paths(dir),
        }
    }

    /// Reads an image, or the next few pages of a PDF. It fails only if the file is not to blame.
    pub fn read_some(&self, store: &Store, digest: Digest, file: &FileInfo) -> Result<()> {
        let Some(page) = next_page(store, digest, file)? else {
            return Ok(());
        };
        let pages = match self.run(store, digest, file, page) {
            Ok(pages) => pages,
            Err(Fault::Model(cause)) => bail!(phrase!("ocr-cannot-run", cause = cause)),
            Err(Fault::File(cause)) => {
                tracing::warn!(%cause, "a file's text could not be read");
                vec![PageText {
                    page,
                    failure: Some(cause),
                    ..PageText::default()
                }]
            }
        };
        let database = &store.database;
        Ok(database.write(|rows| rows.save_page_texts(digest, model::VERSION, &pages))?)
    }

    fn run(&self, store: &Store, digest: Digest, file: &FileInfo, page: u32) -> Outcome {
        let job = Job {
            model: self.model.clone(),
            pages: file.pages.map(|_| (page, last_page(file))),
        };
        let limits = Limits {
            time: TIME_LIMIT,
            memory: MEMORY_LIMIT + 2 * file.bytes.0,
        };
        let input = store
            .blobs
            .open(digest)
            .map_err(|error| Fault::File(cause_of(&error)))?;
        match self.worker.run(&job, input, file.bytes.0, limits) {
            Ok((outcome, _)) => outcome,
            Err(failure @ Failure::NotStarted(_)) => Err(Fault::Model(cause_of(&failure))),
            Err(failure) => Err(Fault::File(cause_of(&failure))),
        }
    }
}

/// Returns the first page of a file that is still to be read, if there is one.
pub fn next_page(store: &Store, digest: Digest, file: &FileInfo) -> Result<Option<u32>> {
    let progress = store
        .database
        .read(|rows| rows.text_progress(digest, model::VERSION))?;
    let is_done = progress.has_failed || progress.last_page >= last_page(file);
    Ok((!is_done).then_some(progress.last_page + 1))
}

fn last_page(file: &FileInfo) -> u32 {
    file.pages.unwrap_or(1).clamp(1, MAX_PAGES)
}
