//! The library, which holds the attachments that the user has starred in each project.

use serde::{Deserialize, Serialize};

use crate::Attachment;

/// A starred attachment.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LibraryItem {
    /// The attachment, as the conversation in which it was starred has it.
    #[serde(flatten)]
    pub attachment: Attachment,
    /// The project's folder. There is none until the conversation's requests have stated it.
    pub project: Option<String>,
}

/// What an attachment is to its conversation's project.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LibraryMarks {
    /// Whether its file is in the project's library.
    pub starred: bool,
    /// Whether it is pinned for the project. If the user has dropped that pin for this conversation,
    /// `pinned` is false.
    pub project_pinned: bool,
    /// Whether the user has attached it, and it goes with the next prompt.
    pub attached: bool,
    /// Whether the user has attached it, but it must wait for a pause to end or for "Auto-select too".
    pub postponed: bool,
}

/// A choice that the user makes about an attachment for its whole project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum LibraryAction {
    /// Adds it to the library.
    Star,
    /// Takes it out of the library, and out of the conversations that have it only from there.
    Unstar,
    /// Stars it, and sends it in every conversation of the project.
    Pin,
    /// Takes that pin back. It stays starred.
    Unpin,
}
