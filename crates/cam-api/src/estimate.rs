//! What is foreseen of a conversation's next request.

use serde::{Deserialize, Serialize};

use crate::{Action, AttachmentId};

/// The first request of the next turn, as the planner would make it now.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Estimate {
    /// Its size. On a WebSocket, that is the size of what has to be uploaded.
    pub bytes: u64,
    /// Whether it may well be smaller, because it has copies of images that are still being measured.
    pub is_upper_bound: bool,
    /// Its size without `cam`.
    pub full_bytes: u64,
    /// The largest size that the endpoint takes.
    pub budget_bytes: u64,
    /// The attachments that the model will see in it.
    pub sent: Vec<AttachmentId>,
    /// The pinned or checked attachments for which it has no room, by the limit that they exceed.
    pub shortfalls: Vec<Shortfall>,
    /// The pins among those.
    pub pins_over_budget: Vec<AttachmentId>,
    /// Whether the history has thinking that an edit would void.
    pub binds_thinking: bool,
    /// Whether the user's latest choices will cost the model some of its earlier thinking.
    pub voids_thinking: bool,
}

/// Some attachments that the user wants sent, and the limit that keeps them out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Shortfall {
    /// What the limit counts.
    pub limit: ExceededLimit,
    /// The value of the limit.
    pub value: u64,
    /// The attachments.
    pub ids: Vec<AttachmentId>,
}

/// The limits that can keep a pinned or checked attachment out of a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ExceededLimit {
    /// The size of a request.
    RequestBytes,
    /// The number of images in a request.
    Images,
    /// The number of PDF pages in a request.
    PdfPages,
    /// The tokens that may be put back of what the agent's history has lost.
    RestoredTokens,
}

/// A choice that the user is about to make.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Choice {
    /// It pins, unpins, drops, checks or unchecks attachments.
    Select {
        /// What it does.
        action: Action,
        /// The attachments.
        ids: Vec<AttachmentId>,
    },
    /// It turns Auto-select on or off.
    Auto(bool),
}
