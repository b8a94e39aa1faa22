//! What is kept of a compaction, in which the agent replaces the history by a summary.

use cam_api::AttachmentId;
use serde::{Deserialize, Serialize};

use super::{FetchMethod, IdSet};
use crate::keys::SummaryKey;

/// One compaction of a conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compaction {
    /// The key of the summary that it left.
    pub summary: SummaryKey,
    /// Adding this to the number of prompts that the history still shows gives a turn's number.
    pub turn_offset: i64,
    /// The attachments that the conversation had at that time, those of earlier compactions too.
    pub attachments: IdSet,
    /// The pictures that the model was working with, if the compaction came in the middle of a turn.
    pub interrupted: InterruptedTurn,
    /// The list that follows the summary. It is written when it is first sent.
    pub index: Option<Index>,
}

impl Compaction {
    /// Adds attachments that an import has shown to be from before it.
    pub fn add_attachments(&mut self, ids: &IdSet) {
        self.attachments.add_all(ids);
        if let Some(index) = &mut self.index {
            index.is_incomplete = true;
        }
    }
}

/// The pictures of a turn that a compaction cut into.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InterruptedTurn {
    /// The number of the turn.
    pub turn: u32,
    /// Its uploads, oldest first.
    pub uploads: Vec<AttachmentId>,
    /// Its newest few tool images, oldest first.
    pub tool_images: Vec<AttachmentId>,
}

/// The text that names the attachments which a compaction took away.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    /// The way of fetching that the heading explains.
    pub fetch_method: FetchMethod,
    /// The first line.
    pub heading: String,
    /// One line for each attachment that is listed, in order.
    pub lines: Vec<(AttachmentId, String)>,
    /// The words that follow the ID of an unchecked attachment, in place of its line.
    pub unchecked_words: String,
    /// Whether an import has found more attachments for it since it was written.
    #[serde(default)]
    pub is_incomplete: bool,
}
