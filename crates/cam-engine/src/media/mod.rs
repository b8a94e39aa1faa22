//! The engine's one way to decode a file. These functions do what their namesakes in `cam-media` do,
//! but within the memory budget, and in a child process where the file is large or could be hostile.
//!
//! They block. Their errors are in English, for the model.

mod budget;
mod run;
mod source;

use std::io;

use anyhow::{Result, bail};
use cam_media::{Answer, Fit, Inspection, Job, PageContent, PageView, Rendition};
use cam_worker::Failure;
use run::run;
pub use run::{MEDIA_WORKER, serve_media_jobs};
pub use source::Source;

/// Identifies and checks a file.
pub fn inspect(source: Source<'_>) -> Result<Inspection> {
    match run(Job::Inspect, source)? {
        (Answer::Inspection(found), _) => Ok(found),
        _ => bail!(Failure::Crashed),
    }
}

/// Returns whether a job has failed because of its file, so that it would fail again.
pub fn is_file_to_blame(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(Failure::TooSlow(_) | Failure::OutOfMemory(_) | Failure::Crashed)
    )
}

/// Says what a file's header tells of it, without decoding the rest.
pub fn inspect_header(source: Source<'_>) -> io::Result<Inspection> {
    Ok(cam_media::inspect_header(&source.head()?))
}

/// Returns a whole image within `fit`, padded with white to `min_edge` if it is smaller.
pub fn fit(source: Source<'_>, fit: Fit, min_edge: u32) -> Result<Rendition> {
    picture(Job::Fit(fit, min_edge), source)
}

/// Returns the part `[x, y, width, height]` of an image.
pub fn crop(source: Source<'_>, region: [u32; 4], fit: Fit) -> Result<Rendition> {
    picture(Job::Crop(region, fit), source)
}

/// Returns a small picture of an image, or of a PDF's first page.
pub fn thumbnail(source: Source<'_>) -> Result<Rendition> {
    picture(Job::Thumbnail, source)
}

/// Returns a picture for one tile of a contact sheet.
pub fn tile(source: Source<'_>, bounds: (u32, u32)) -> Result<Rendition> {
    picture(Job::Tile(bounds), source)
}

/// Returns a picture of one page of a PDF, counted from 1, within `fit`.
pub fn render_page(source: Source<'_>, page: u32, fit: Fit) -> Result<Rendition> {
    picture(Job::RenderPage(page, fit), source)
}

/// Returns a picture of one page of a PDF or of a region of it, and says what that shows.
pub fn view_page(
    source: Source<'_>,
    page: u32,
    region: Option<[u32; 4]>,
    fit: Fit,
) -> Result<(Rendition, PageView)> {
    match run(Job::ViewPage(page, region, fit), source)? {
        (Answer::Page(size, view), bytes) => Ok((Rendition::from_parts(size, bytes), view)),
        _ => bail!(Failure::Crashed),
    }
}

/// Returns the text of one page of a PDF, counted from 1, and whether it looks like a scan.
pub fn page_content(source: Source<'_>, page: u32) -> Result<PageContent> {
    match run(Job::PageContent(page), source)? {
        (Answer::Content(content), _) => Ok(content),
        _ => bail!(Failure::Crashed),
    }
}

fn picture(job: Job, source: Source<'_>) -> Result<Rendition> {
    match run(job, source)? {
        (Answer::Picture(size), bytes) => Ok(Rendition::from_parts(size, bytes)),
        _ => bail!(Failure::Crashed),
    }
}
