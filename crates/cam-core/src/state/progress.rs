//! How far a conversation has come, as the agent's requests show it.

use cam_api::Reference;
use serde::{Deserialize, Serialize};

use super::IdSet;
use crate::{
    keys::{PromptKey, SummaryKey},
    units::Revision,
};

/// What the latest request showed of a conversation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The number of the latest turn.
    pub turn: u32,
    /// The words with which that turn began, if it had any.
    pub prompt: Option<PromptKey>,
    /// The summary that the history begins with, if it has been compacted.
    pub summary: Option<SummaryKey>,
    /// A summary that was asked for and has not come back yet.
    pub pending_compaction: Option<PendingCompaction>,
    /// Every attachment that the conversation has had, rewound or not.
    pub attachments: IdSet,
    /// Those that the agent has dropped from the history by itself, to save room.
    pub pruned: IdSet,
    /// Those that the agent has dropped to get past a refusal. They are never put back.
    pub withdrawn: IdSet,
    /// Whether the provider's refusal of the latest request was relayed to the agent.
    pub was_refused: bool,
    /// Whether all this is known from an import, and no request has come since.
    pub is_imported: bool,
    /// The revision of the selection at the time of the latest request.
    pub revision: Revision,
    /// The images that the latest request only pointed to.
    pub references: Vec<Reference>,
}

/// What a request for a summary held.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PendingCompaction {
    /// How many messages it had.
    pub messages: usize,
    /// The attachments that it had, or had lost to earlier compactions.
    pub attachments: IdSet,
}
