//! This crate's work as plain data, so that it can be weighed first and sent to another process.

use serde::{Deserialize, Serialize};

use crate::{
    Fit, Inspection, PageContent, PageView, Rendition, Result, catch_panic, decode::Decoder,
    encode::largest_size, file_type::FileType, geometry::Size, inspect, pdf, rendition,
};

/// Buffers and tables take this much, whatever the file.
const BASE_MEMORY: u64 = 2_000_000;
/// A band of rows, the resampler's sums and its tables take this much for each pixel of an edge.
const BYTES_PER_EDGE_PIXEL: u64 = 300;
/// A thumbnail or a tile has at most this many pixels on an edge.
const PREVIEW_SIZE: Size = (520, 520);
/// This opens a PDF of thousands of pages.
const PDF_STRUCTURE_MEMORY: u64 = 12_000_000;
/// This draws most SVG drawings, a page of text, or one that was scanned in colour at 300 dots per inch.
const DRAWING_MEMORY: u64 = 120_000_000;

/// Something to do with one file. Each variant stands for the function of the same name.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Job {
    /// See [`inspect`](crate::inspect()).
    Inspect,
    /// See [`fit`](crate::fit). The copy is then [padded](crate::pad) to this least edge.
    Fit(Fit, u32),
    /// See [`crop`](crate::crop).
    Crop([u32; 4], Fit),
    /// See [`thumbnail`](crate::thumbnail).
    Thumbnail,
    /// See [`tile`](crate::tile).
    Tile(Size),
    /// See [`page_content`](crate::page_content).
    PageContent(u32),
    /// See [`render_page`](crate::render_page).
    RenderPage(u32, Fit),
    /// See [`view_page`](crate::view_page).
    ViewPage(u32, Option<[u32; 4]>, Fit),
}

/// What a [`Job`] found, apart from the file that it made.
#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// What the file is.
    Inspection(Inspection),
    /// The size of the picture that was made.
    Picture(Size),
    /// The size of the picture that was made of a page, and what it shows.
    Page(Size, PageView),
    /// The text of a page, and whether it looks like a scan.
    Content(PageContent),
}

impl Job {
    /// Does the job. Returns the answer, and the bytes of the picture if it made one.
    pub fn perform(self, bytes: &[u8]) -> Result<(Answer, Vec<u8>)> {
        let copy = match self {
            Self::Inspect => return Ok((Answer::Inspection(inspect(bytes)), Vec::new())),
            Self::PageContent(page) => {
                let content = pdf::page_content(bytes, page)?;
                return Ok((Answer::Content(content), Vec::new()));
            }
            Self::ViewPage(page, region, fit) => {
                let (copy, view) = pdf::view_page(bytes, page, region, fit)?;
                return Ok((Answer::Page((copy.width, copy.height), view), copy.bytes));
            }
            Self::Fit(fit, min_edge) => rendition::pad(rendition::fit(bytes, fit)?, min_edge, fit)?,
            Self::Crop(region, fit) => rendition::crop(bytes, region, fit)?,
            Self::Thumbnail => rendition::thumbnail(bytes)?,
            Self::Tile(bounds) => rendition::tile(bytes, bounds)?,
            Self::RenderPage(page, fit) => pdf::render_page(bytes, page, fit)?,
        };
        Ok((Answer::Picture((copy.width, copy.height)), copy.bytes))
    }

    /// Estimates the memory that the job takes besides the file itself, from the file's first bytes.
    /// Returns `None` if they do not hold an image's whole header.
    pub fn memory(self, head: &[u8]) -> Option<u64> {
        let file_type = FileType::of(head);
        if file_type == FileType::Pdf && matches!(self, Self::Inspect) {
            return Some(PDF_STRUCTURE_MEMORY);
        }
        if file_type.is_unbounded() {
            return Some(DRAWING_MEMORY);
        }
        if !file_type.is_plain_image() {
            return Some(BASE_MEMORY);
        }
        let decoder = catch_panic(|| Decoder::open(head)).ok()?;
        let (width, height) = decoder.upright_size();
        let (output_width, output_height) = match self {
            Self::Fit(fit, _) => largest_size(fit, (width, height)),
            Self::Crop([_, _, wide, high], fit) => {
                largest_size(fit, (wide.clamp(1, width), high.clamp(1, height)))
            }
            Self::Thumbnail | Self::Tile(_) => PREVIEW_SIZE,
            Self::Inspect | Self::PageContent(_) | Self::RenderPage(..) | Self::ViewPage(..) => {
                (0, 0)
            }
        };
        let output = 4 * u64::from(output_width) * u64::from(output_height);
        let held = decoder.held_bytes();
        let while_decoding = match file_type {
            // The decoder frees half of what it holds before it gives any row.
            FileType::Jpeg => held.max(held / 2 + output),
            _ => held + output,
        };
        // A PNG may be as large as its pixels, in a buffer of twice that size. A JPEG is far smaller.
        let while_encoding = match file_type {
            FileType::Jpeg => output + output / 2,
            _ => 3 * output,
        };
        let rows = BYTES_PER_EDGE_PIXEL * u64::from(width.max(height));
        Some(BASE_MEMORY + rows + while_decoding.max(while_encoding))
    }
}

impl Rendition {
    /// Puts a rendition together again from what [`Job::perform`] returned.
    pub fn from_parts((width, height): Size, bytes: Vec<u8>) -> Self {
        Self {
            media_type: FileType::of(&bytes).media_type(),
            bytes,
            width,
            height,
        }
    }
}
