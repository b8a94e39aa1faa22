//! What the engine and a child say to each other.

use std::path::PathBuf;

use cam_api::{PageText, Phrase};
use serde::{Deserialize, Serialize};

/// The argument that makes `cam worker` read text.
pub const WORKER: &str = "ocr";

/// Asks for the text of the file that comes with it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    /// The files of the detector and of the recogniser.
    pub model: [PathBuf; 2],
    /// The first and the last of a PDF's pages that are still to be read. An image has none.
    pub pages: Option<(u32, u32)>,
}

/// The text of at least the first page that was asked for.
pub type Outcome = Result<Vec<PageText>, Fault>;

/// Why a job gave no text.
#[derive(Debug, Serialize, Deserialize)]
pub enum Fault {
    /// The model cannot be loaded, so no other file would fare better.
    Model(Phrase),
    /// The file cannot be read.
    File(Phrase),
}
