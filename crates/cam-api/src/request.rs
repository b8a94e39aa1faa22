//! What can be asked. Each operation's comment names its answer.

use serde::{Deserialize, Serialize};

use crate::AttachmentId;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Request {
    /// `Vec<Conversation>`, latest first.
    Conversations,
    /// `Detail`.
    Detail { conversation: String },
    /// `Vec<AttachmentId>`: those that `target` came to.
    Select {
        conversation: String,
        action: Action,
        target: Target,
    },
    /// `null`. Auto-select.
    Auto { conversation: String, on: bool },
    /// `null`. "Auto-select too": when off, side chats' and subagents' requests go out unchanged.
    AutoChildren { conversation: String, on: bool },
    /// `null`. Replaces the note's text; an empty one removes the note.
    Note {
        conversation: String,
        id: AttachmentId,
        text: String,
    },
    /// `Vec<Attachment>`, best first: from the conversation's family, or from everything.
    Search {
        query: String,
        conversation: Option<String>,
        limit: u32,
    },
    /// `Vec<Picture>`. Attachments that cannot be drawn have none.
    Thumbnails {
        conversation: String,
        ids: Vec<AttachmentId>,
    },
    /// `Picture`, byte for byte as the agent sent it.
    Original {
        conversation: String,
        id: AttachmentId,
    },
    /// `Stats`, of the conversation with its children or of everything.
    Stats { conversation: Option<String> },
    /// `u32`: how many attachments were deleted. Without IDs, the whole conversation goes.
    Forget {
        conversation: String,
        ids: Vec<AttachmentId>,
    },
    /// `u32`: how many attachments were deleted.
    ForgetAll,
    /// `Vec<LearnedLimit>`.
    Limits,
    /// `null`. Forgets every learned limit.
    ResetLimits,
}

impl Request {
    /// Returns whether it changes anything, so that open panels must read again.
    pub fn is_change(&self) -> bool {
        !matches!(
            self,
            Self::Conversations
                | Self::Detail { .. }
                | Self::Search { .. }
                | Self::Thumbnails { .. }
                | Self::Original { .. }
                | Self::Stats { .. }
                | Self::Limits
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Action {
    Pin,
    Unpin,
    Check,
    Uncheck,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Target {
    Ids(Vec<AttachmentId>),
    Turn(u32),
    All,
}
