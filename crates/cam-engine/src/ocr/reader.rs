//! Has a child read a file, and saves what comes of it.
//!
//! A PDF's pages are read and drawn by `media`, under the limits of a fetch. Only their pictures go
//! to the child that recognises text, whose own time limit is far longer.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use cam_api::PageText;
use cam_core::{hash::Digest, phrase, state::FileInfo};
use cam_media::Fit;
use cam_store::Store;
use cam_worker::{Failure, Limits, Priority, Worker};

use super::{Fault, Job, Outcome, WORKER, model};
use crate::{
    cause_of,
    media::{self, Source},
};

/// The pages of a PDF after this one are not read.
pub const MAX_PAGES: u32 = 300;
/// A scanned page is drawn within these limits.
const PAGE_FIT: Fit = Fit {
    max_edge: 3000,
    max_bytes: 40_000_000,
};
/// A page with fewer letters of its own may be a scan with a stamp or a page number.
const FEWEST_OWN_LETTERS: usize = 100;
/// No further page is begun after this long, so that a new screenshot never waits for a whole PDF.
const TIME_FOR_PAGES: Duration = Duration::from_secs(2);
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
        let source = Source::Stored(store, digest);
        let start = Instant::now();
        for number in unread_pages(store, digest, file)? {
            let mut page = PageText {
                page: number,
                ..PageText::default()
            };
            let outcome = match file.pages {
                Some(_) => self.read_pdf_page(source, &mut page),
                None => self.recognize(source, number).map(|text| page = text),
            };
            match outcome {
                Ok(()) => {}
                Err(Fault::Model(cause)) => bail!(phrase!("ocr-cannot-run", cause = cause)),
                Err(Fault::File(cause)) => {
                    tracing::warn!(%cause, "a file's text could not be read");
                    page.failure = Some(cause);
                }
            }
            let pages = [page];
            store
                .database
                .write(|rows| rows.save_page_texts(digest, model::VERSION, &pages))?;
            if start.elapsed() > TIME_FOR_PAGES {
                break;
            }
        }
        Ok(())
    }

    /// Fills in a page's own text, and replaces that with what can be recognised on it if that is
    /// more. The own text stays if recognition fails.
    fn read_pdf_page(&self, pdf: Source<'_>, page: &mut PageText) -> Result<(), Fault> {
        let content = media::page_content(pdf, page.page).map_err(fault_of)?;
        page.text = content.text;
        let own_letters = count_letters(page);
        if own_letters >= FEWEST_OWN_LETTERS && !content.looks_scanned {
            return Ok(());
        }
        let picture = media::render_page(pdf, page.page, PAGE_FIT).map_err(fault_of)?;
        let recognized = self.recognize(Source::InMemory(&picture.bytes), page.page)?;
        // A few stray letters from a background picture are no reason to give up exact text.
        if count_letters(&recognized) > own_letters + own_letters / 10 {
            *page = recognized;
        }
        Ok(())
    }

    fn recognize(&self, image: Source<'_>, page: u32) -> Outcome {
        let job = Job {
            model: self.model.clone(),
            page,
        };
        let length = image.length().map_err(fault_of)?;
        let limits = Limits {
            time: TIME_LIMIT,
            memory: MEMORY_LIMIT + 2 * length,
        };
        let input = image.open().map_err(fault_of)?;
        let (outcome, _) = self
            .worker
            .run(&job, input, length, limits)
            .map_err(fault_of)?;
        outcome
    }
}

fn fault_of(error: impl Into<anyhow::Error>) -> Fault {
    let error = error.into();
    match error.downcast_ref() {
        Some(Failure::NotStarted(_)) => Fault::Model(cause_of(&*error)),
        _ => Fault::File(cause_of(&*error)),
    }
}

fn count_letters(page: &PageText) -> usize {
    page.text
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .count()
}

/// Returns the first page of a file that is still to be read, if there is one.
pub fn next_page(store: &Store, digest: Digest, file: &FileInfo) -> Result<Option<u32>> {
    Ok(unread_pages(store, digest, file)?.first().copied())
}

/// A page that has failed counts as read, until `cam ocr on` deletes it and so leaves a gap.
fn unread_pages(store: &Store, digest: Digest, file: &FileInfo) -> Result<Vec<u32>> {
    let database = &store.database;
    let tried = database.read(|rows| rows.tried_pages(digest, model::VERSION))?;
    let pages = 1..=last_page(file);
    Ok(pages.filter(|page| !tried.contains(page)).collect())
}

fn last_page(file: &FileInfo) -> u32 {
    file.pages.unwrap_or(1).clamp(1, MAX_PAGES)
}
