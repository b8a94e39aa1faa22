//! Finds and reads the lines of text in a picture, with the two networks of PP-OCRv6 small.
//!
//! A picture arrives row by row, and is read in overlapping bands, so memory does not depend on its height.
//! In each band, `detect` finds where the lines are and `recognize` reads them. At the end, `layout` puts them in
//! reading order. Both networks remember their latest results, since one screenshot is often much like the last.
//!
//! Lines must run from left to right. They may slope by a few degrees, as on a scanned page.

#![warn(missing_docs)]

mod bitmap;
mod cache;
mod detect;
mod layout;
mod network;
mod recognize;
mod rect;
mod regions;
mod text_size;

use bitmap::Bitmap;
use detect::Detector;
use layout::Fragment;
use recognize::Recognizer;
use rect::Rect;

/// The most rows that are held at once. A 4K screenshot is one band.
const BAND_ROWS: usize = 2304;
/// The rows that two bands share. A line of up to half this height is whole in one of them.
const SHARED_ROWS: usize = 320;

/// Reads pictures, one at a time and on one thread.
pub struct Reader {
    detector: Detector,
    recognizer: Recognizer,
}

/// One picture that is being read. [`Reader::begin`] makes it.
pub struct Reading<'a> {
    reader: &'a mut Reader,
    band: Bitmap,
    /// The row of the picture at which the band begins.
    band_top: usize,
    fragments: Vec<Fragment>,
}

/// One line of a picture's text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    /// Its characters, after as many spaces as it is indented by.
    pub text: String,
    /// Where it is, as `[left, top, width, height]` in pixels.
    pub region: [u32; 4],
    /// Whether a blank line or another column lies between it and the line before.
    pub starts_paragraph: bool,
}

/// The reason why a picture could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file is not the network that it should be.
    #[error("the model cannot be loaded: {0}")]
    Load(String),
    /// A network failed on its input.
    #[error("the model failed: {0}")]
    Run(String),
}

/// The result of this crate's functions.
pub type Result<T> = std::result::Result<T, Error>;

impl Reader {
    /// Loads the two networks from the bytes of their ONNX files.
    pub fn new(detector: Vec<u8>, recognizer: Vec<u8>) -> Result<Self> {
        Ok(Self {
            detector: Detector::new(detector)?,
            recognizer: Recognizer::new(recognizer)?,
        })
    }

    /// Begins to read a picture of this width. Memory grows with the width, by 12 MB for each 1000 pixels.
    pub fn begin(&mut self, width: u32) -> Reading<'_> {
        Reading {
            reader: self,
            band: Bitmap::empty(width as usize),
            band_top: 0,
            fragments: Vec::new(),
        }
    }
}

impl Reading<'_> {
    /// Takes the next row of RGBA pixels, from the top.
    pub fn push_row(&mut self, rgba: &[u8]) -> Result<()> {
        if self.band.height() == BAND_ROWS {
            self.read_band(BAND_ROWS - SHARED_ROWS / 2)?;
            self.band.remove_top_rows(BAND_ROWS - SHARED_ROWS);
            self.band_top += BAND_ROWS - SHARED_ROWS;
        }
        self.band.push_rgba_row(rgba);
        Ok(())
    }

    /// Returns the picture's lines in reading order.
    pub fn finish(mut self) -> Result<Vec<Line>> {
        self.read_band(BAND_ROWS)?;
        Ok(layout::arrange(self.fragments))
    }

    /// Reads the lines that begin above the band's row `limit`. The rest are left to the next band.
    fn read_band(&mut self, limit: usize) -> Result<()> {
        let mut already_read: Vec<Rect> = Vec::new();
        for fragment in &self.fragments {
            if fragment.rect.bottom > self.band_top {
                already_read.push(fragment.rect);
            }
        }
        for region in self.reader.detector.find_lines(&self.band)? {
            let bounds = region.bounds(self.band.bounds());
            let in_picture = bounds.moved(0, self.band_top);
            let is_repeat = already_read.iter().any(|rect| rect.shares_line(in_picture));
            if bounds.top >= limit || is_repeat {
                continue;
            }
            if let Some(mut fragment) = self.reader.recognizer.read(&self.band, region)? {
                fragment.rect = fragment.rect.moved(0, self.band_top);
                self.fragments.push(fragment);
            }
        }
        Ok(())
    }
}
