//! The sizes of a request's parts, from which that of the next request is estimated.

use serde::{Deserialize, Serialize};

use crate::units::ByteSize;

/// What the estimate needs to know of the latest accepted request, beside the size of its text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sizes {
    /// All that stands around the history. A WebSocket's next frame has it again.
    pub envelope: ByteSize,
    /// The text that the agent puts around an upload, and that leaves with it.
    pub upload_wrapper: ByteSize,
    /// The reply, as the next request will have it.
    pub reply: ByteSize,
    /// What is left, if the model has since written a summary to replace the history.
    pub after_compaction: Option<AfterCompaction>,
}

/// A history that has been summarised, before any request has shown it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct AfterCompaction {
    /// The size of a request with that history, without its attachments.
    pub text_bytes: ByteSize,
    /// Whether the history still has the user's uploads.
    pub keeps_uploads: bool,
}
