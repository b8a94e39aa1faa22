//! How much `cam` has been used.

use serde::{Deserialize, Serialize};

use crate::{Conversation, Stats};

/// The ways in which totals can be broken down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Grouping {
    /// There is one group for each day in the machine's time zone, oldest first.
    Day,
    /// There is one group for each conversation with its children, latest first.
    Conversation,
}

/// The totals of one day or of one conversation.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StatsGroup {
    /// The day, as in `2026-03-14`.
    pub day: Option<String>,
    /// The id of the conversation.
    pub conversation: Option<String>,
    /// The title of the conversation.
    pub title: Option<String>,
    /// The totals.
    #[serde(flatten)]
    pub stats: Stats,
}

/// The state of the store as a whole.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Overview {
    /// Whether the user has paused all conversations.
    pub paused: bool,
    /// The latest 20 conversations that have made a request in the last hour, without children.
    pub live: Vec<Conversation>,
    /// How many attachments are stored.
    pub attachments: u64,
    /// The size of the stored files and of the database.
    pub disk_bytes: u64,
    /// Whether deleted text is still in the database's files, because another program is reading them.
    #[serde(default)]
    pub has_unerased_text: bool,
}
