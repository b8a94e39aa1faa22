//! Decides where a job runs, and with how much memory and time.
//!
//! A small image is decoded in the engine, which is quickest. Every other job gets a child process
//! of its own, whose end gives all its memory back to the system. Only the icons in a request's text
//! share one, since there may be thousands.

use std::time::Duration;

use anyhow::Result;
use cam_media::{Answer, FileType, Job};
use cam_worker::{Failure, Limits, Priority, Worker};

use super::{
    Source,
    budget::{self, SMALL_JOB_BYTES},
};

/// The argument that makes `cam worker` call [`serve_media_jobs`].
pub const MEDIA_WORKER: &str = "media";

/// The allocator keeps freed memory for each thread, so the engine reads no larger file than this.
const MAX_ENGINE_FILE_BYTES: u64 = 4_000_000;
/// A job that its estimate was too small for is tried once more, alone and with this much memory.
const MAX_CHILD_MEMORY: u64 = 1_000_000_000;
/// This covers what a child takes before it has a job, and what an estimate leaves out.
const CHILD_OVERHEAD: u64 = 10_000_000;

/// Decoding an image takes time in proportion to its pixels, so only a stalled child meets this.
const IMAGE_TIME: Duration = Duration::from_secs(120);
/// Reading a PDF's structure, or the text of a page, takes well under a second.
const READING_TIME: Duration = Duration::from_secs(6);
/// A dense map or a large scan takes a few seconds. An unoptimised build takes many times as long.
const DRAWING_TIME: Duration = Duration::from_secs(if cfg!(debug_assertions) { 120 } else { 15 });

/// An icon that stands inline in a text is no larger than this.
const MAX_ICON_BYTES: u64 = 32_000;
/// The icons of one request follow each other within this time.
const ICON_IDLE_TIME: Duration = Duration::from_millis(50);

thread_local! {
    /// Each connection has its own, so that a slow file holds up no other request.
    static ICON_WORKER: Worker = Worker::new(MEDIA_WORKER, Priority::Normal, ICON_IDLE_TIME);
}

/// A job's answer, and the bytes of the picture if it made one.
type Output = (Answer, Vec<u8>);

/// Turns this process into a child that does the engine's jobs.
pub fn serve_media_jobs() -> ! {
    cam_worker::serve(|job: Job, file| match job.perform(&file) {
        Ok((answer, picture)) => (Ok(answer), picture),
        Err(error) => (Err(error), Vec::new()),
    })
}

/// Does a job once the budget has room for it.
pub fn run(job: Job, source: Source<'_>) -> Result<Output> {
    let length = source.length()?;
    let head = source.head()?;
    let file_type = FileType::of(&head);
    let is_small_file = length <= MAX_ENGINE_FILE_BYTES;
    let estimate = match job.memory(&head) {
        // With a header that cannot be read at all, the job ends at once.
        None if is_small_file => job.memory(&source.read()?).unwrap_or(0),
        None => MAX_CHILD_MEMORY,
        Some(estimate) => estimate,
    };
    drop(head);
    // Some decoders work on a copy of the file.
    let memory = estimate + 2 * length;
    if is_small_file && memory <= SMALL_JOB_BYTES && !file_type.is_unbounded() {
        return run_here(job, source, memory);
    }

    let mut limits = Limits {
        time: time_for(job, file_type),
        memory: (memory + CHILD_OVERHEAD).min(MAX_CHILD_MEMORY),
    };
    loop {
        match run_in_child(job, source, length, limits) {
            Ok((answer, picture)) => return Ok((answer?, picture)),
            Err(Failure::OutOfMemory(limit)) if limit < MAX_CHILD_MEMORY => {
                limits.memory = MAX_CHILD_MEMORY;
            }
            // A hidden picture has to be recognised even while no process can be started.
            Err(Failure::NotStarted(_)) if !file_type.is_unbounded() => {
                return run_here(job, source, memory);
            }
            Err(failure) => {
                tracing::warn!(%failure, "a file could not be decoded");
                return Err(failure.into());
            }
        }
    }
}

fn time_for(job: Job, file_type: FileType) -> Duration {
    match (file_type, job) {
        (FileType::Pdf, Job::Inspect | Job::PageContent(_)) => READING_TIME,
        (FileType::Pdf | FileType::Svg, _) => DRAWING_TIME,
        _ => IMAGE_TIME,
    }
}

fn run_here(job: Job, source: Source<'_>, memory: u64) -> Result<Output> {
    let _reservation = budget::reserve(memory);
    Ok(job.perform(&source.read()?)?)
}

fn run_in_child(
    job: Job,
    source: Source<'_>,
    length: u64,
    limits: Limits,
) -> Result<(cam_media::Result<Answer>, Vec<u8>), Failure> {
    let _reservation = budget::reserve(limits.memory);
    let file = source.open().map_err(Failure::Input)?;
    let is_inline = matches!((job, source), (Job::Inspect, Source::InMemory(_)));
    if is_inline && length <= MAX_ICON_BYTES {
        return ICON_WORKER.with(|worker| worker.run(&job, file, length, limits));
    }
    Worker::new(MEDIA_WORKER, Priority::Normal, Duration::ZERO).run(&job, file, length, limits)
}
