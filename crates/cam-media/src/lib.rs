//! Checks, fits, crops and tiles images, and picks pages from PDFs. Bytes in, bytes out.
//!
//! Invariants: the same input gives the same output, given the same installed fonts; no file makes a function here panic; and memory follows the size
//! of the result, since PNG and JPEG files are decoded a few rows at a time.
//!
//! Nothing here bounds the time or the memory that a PDF or an SVG takes, so the engine sends each such [`Job`] to a child process.

#![warn(missing_docs)]

mod checksums;
mod decode;
mod defect;
mod encode;
mod file_type;
mod font;
mod geometry;
mod inspect;
mod job;
mod pdf;
mod picture;
mod rendition;
mod resample;
mod scanlines;
mod sheet;
mod svg;
mod system_fonts;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use defect::Defect;
pub use file_type::{FileType, extension};
pub use inspect::{Inspection, inspect, inspect_header};
pub use job::{Answer, Job};
pub use pdf::{
    PageContent, PageGaps, PageView, page_content, page_pixels, pdf_text, render_page, view_page,
};
pub use picture::Picture;
pub use rendition::{clip_region, crop, fit, pad, pixels, thumbnail, tile};
pub use scanlines::Scanlines;
use serde::{Deserialize, Serialize};
pub use sheet::{MAX_TILES, contact_sheet, tile_size};

/// The version of the decoders, which is stored with each verdict. Raise it whenever a file that was
/// found broken, or could not be checked, may get another verdict.
pub const DECODER_VERSION: u32 = 4;

/// The limits that a copy has to stay within.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fit {
    /// The most pixels that the longer edge may have.
    pub max_edge: u32,
    /// The most bytes that the file may have, before base64.
    pub max_bytes: u64,
}

/// A picture that we encoded: always a PNG or a JPEG, upright and without metadata.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rendition {
    /// The encoded file.
    pub bytes: Vec<u8>,
    /// This is `image/png` or `image/jpeg`.
    pub media_type: &'static str,
    /// The width, in pixels.
    pub width: u32,
    /// The height, in pixels.
    pub height: u32,
}

/// The reason why a file could not be read or a picture could not be made. The messages are in English, for the model,
/// and never quote the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    /// The file is damaged or is of another kind.
    #[error("the file is {0}")]
    Unreadable(Defect),
    #[error(
        "the picture may be sound, but its {width}x{height} pixels are too many to decode in its format"
    )]
    /// The image, or one inside a PDF, has to be decoded all at once, and that would take too much memory.
    TooLargeToHold {
        /// The width as stored, in pixels.
        width: u32,
        /// The height as stored, in pixels.
        height: u32,
    },
    /// The region to crop is empty, or lies outside the picture.
    #[error(
        "the region {region:?} covers no part of the picture, which is {width}x{height} pixels; \
         give [x, y, width, height] in pixels from the top left corner"
    )]
    EmptyRegion {
        /// The region that was asked for, as `[x, y, width, height]`.
        region: [u32; 4],
        /// The picture's width as displayed, in pixels.
        width: u32,
        /// The picture's height as displayed, in pixels.
        height: u32,
    },
    /// The PDF has no page with this number.
    #[error("there is no page {page}; the pages are numbered from 1 to {pages}")]
    NoSuchPage {
        /// The page that was asked for.
        page: u32,
        /// The number of pages in the PDF.
        pages: u32,
    },
    /// A contact sheet was given this many tiles, which is none or more than [`MAX_TILES`].
    #[error("an overview takes 1 to {MAX_TILES} pictures, not {0}")]
    TileCount(usize),
    /// Not even one pixel can be encoded in this many bytes.
    #[error("no picture fits in {0} bytes")]
    NoRoom(u64),
}

/// The result of this crate's functions.
pub type Result<T> = std::result::Result<T, Error>;

/// Turns a decoder's panic into an error. Nothing is shared between calls, so nothing is left half changed.
fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result,
        Err(_) => Err(Error::Unreadable(Defect::StopsDecoder)),
    }
}
