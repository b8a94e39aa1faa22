//! Checks, fits, crops and tiles images, and picks pages from PDFs. Bytes in, bytes out.
//!
//! Invariants: the same input gives the same output; no input makes a function here panic; and memory follows the size
//! of the result, since PNG and JPEG files are decoded a few rows at a time.

mod decode;
mod encode;
pub mod font;
mod format;
mod inspect;
mod pdf;
pub mod picture;
mod rendition;
mod resample;
mod sheet;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use encode::png;
pub use format::extension;
pub use inspect::{Inspection, inspect};
pub use pdf::{pdf_text, render_page};
pub use rendition::{clip_region, crop, fit, thumbnail};
pub use sheet::{MAX_TILES, contact_sheet};

/// The limits that a copy has to stay within.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fit {
    pub max_edge: u32,
    /// Of the file, before base64.
    pub max_bytes: u64,
}

/// A picture that we encoded: always a PNG or a JPEG, upright and without metadata.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rendition {
    pub bytes: Vec<u8>,
    pub media_type: &'static str,
    pub width: u32,
    pub height: u32,
}

/// The messages are in English, for the model, and never quote the file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Holds what the bytes really are, as in [`Inspection::defect`].
    #[error("the file is {0}")]
    Unreadable(String),
    #[error(
        "the picture may be sound, but its {width}x{height} pixels are too many to decode in its format"
    )]
    TooLargeToHold { width: u32, height: u32 },
    #[error(
        "the region {region:?} covers no part of the picture, which is {width}x{height} pixels; \
         give [x, y, width, height] in pixels from the top left corner"
    )]
    EmptyRegion {
        region: [u32; 4],
        width: u32,
        height: u32,
    },
    #[error("there is no page {page}; the pages are numbered from 1 to {pages}")]
    NoSuchPage { page: u32, pages: u32 },
    #[error("an overview takes 1 to {MAX_TILES} pictures, not {0}")]
    TileCount(usize),
    #[error("no picture fits in {0} bytes")]
    NoRoom(u64),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Turns a decoder's panic into an error. Nothing is shared between calls, so nothing is left half changed.
fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::Unreadable(
            "damaged in a way that stops the decoder".into(),
        ))
    })
}
