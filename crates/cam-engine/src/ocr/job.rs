//! What the engine and a child say to each other.

use std::path::PathBuf;

use cam_api::{PageText, Phrase};
use serde::{Deserialize, Serialize};

/// The argument that makes `cam worker` read text.
pub const WORKER: &str = "ocr";

/// Asks for the text of the image that comes with it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    /// The files of the detector and of the recogniser.
    pub model: [PathBuf; 2],
    /// The page of a PDF that the image shows, or 1.
    pub page: u32,
}

/// The text of the image.
pub type Outcome = Result<PageText, Fault>;

/// Why a job gave no text.
#[derive(Debug, Serialize, Deserialize)]
pub enum Fault {
    /// The model cannot be loaded, so no other file would fare better.
    Model(Phrase),
    /// The file cannot be read.
    File(Phrase),
}
