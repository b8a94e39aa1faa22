//! The keys by which stored things are found again.

use serde::{Deserialize, Serialize};

/// The row of a family in the database.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FamilyKey(pub i64);

/// The row of a conversation in the database.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConversationKey(pub i64);

macro_rules! hashed_keys {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(pub u64);
    )*};
}

hashed_keys! {
    /// Names a place in a history, so that the same place is recognised in later requests.
    PlaceKey,
    /// Names a whole history up to some point. Conversations without an id are found by it.
    HistoryKey,
    /// Names the summary that a compaction left.
    SummaryKey,
    /// Names the words of one prompt, wherever they stand.
    PromptKey,
    /// Names something that the provider issued, such as the id of a tool call. Only the history
    /// that received it and the forks of that history can have it.
    JoinKey,
    /// Names a set of edits. Two requests with the same history and edit key read the same.
    EditKey,
    /// Names a tool and its main argument, so that a call is recognised when it arrives over MCP.
    CallKey,
    /// Names the URL or the file id by which a request links to a file.
    LinkKey,
}

impl From<SummaryKey> for PlaceKey {
    fn from(summary: SummaryKey) -> Self {
        Self(summary.0)
    }
}

impl From<SummaryKey> for JoinKey {
    fn from(summary: SummaryKey) -> Self {
        Self(summary.0)
    }
}
