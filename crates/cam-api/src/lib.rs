//! The one API that the panel, the command line and the MCP server call. It is plain data.
//!
//! Times are Unix milliseconds. A `conversation` argument is an id, a unique prefix of one, a word
//! of its title, or `last`. In an answer, each [`Phrase`] is a plain string in the language of the
//! request.

#![warn(missing_docs)]

mod answer;
mod estimate;
mod id;
mod import;
mod library;
mod log;
mod ocr;
mod panel;
mod request;
mod response;
mod search;
mod setup;
#[cfg(test)]
mod typescript;
mod usage;

pub use answer::Answer;
pub use cam_strings::Phrase;
pub use estimate::*;
pub use id::{AttachmentId, Kind, NotAnId};
pub use import::*;
pub use library::*;
pub use log::*;
pub use ocr::{OcrState, PageText};
pub use panel::*;
pub use request::*;
pub use response::*;
pub use search::*;
pub use setup::*;
pub use usage::*;
