//! Text recognition: its state, and the text that it has read.

use serde::{Deserialize, Serialize};

use crate::Phrase;

/// Whether text recognition is on, and how far it has come.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OcrState {
    /// Whether it is on.
    pub on: bool,
    /// Whether the model's files are in the data folder, so that turning it on downloads nothing.
    pub installed: bool,
    /// The address that the model is downloaded from.
    pub source: String,
    /// The size of the model's files.
    pub model_bytes: u64,
    /// How many of those bytes have arrived, while the engine downloads them.
    pub downloaded: Option<u64>,
    /// How many files have been read.
    pub read: u32,
    /// How many files are still to be read.
    pub backlog: u32,
    /// How many files could not be read.
    pub failed: u32,
    /// Why the latest download failed, or why nothing can be read.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub problem: Option<Phrase>,
}

/// The text of an image, or of one page of a PDF.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PageText {
    /// The number of the page, from 1. An image has only that one.
    pub page: u32,
    /// The lines in reading order, with their indentation. It is plain and untrusted.
    pub text: String,
    /// Where each line is, as `[x, y, width, height]` in pixels. A blank line has zeros. The list is
    /// empty if the text is a PDF's own, and was not recognised.
    pub regions: Vec<[u32; 4]>,
    /// Why the page could not be read.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub failure: Option<Phrase>,
}
