//! What the log needs from the store.

use cam_api::{LogEntry, LoggedAttempt};

use super::Result;
use crate::keys::ConversationKey;

/// A request that is to be added to the log.
pub struct NewLogEntry<'a> {
    /// Its conversation, if that is known.
    pub conversation: Option<ConversationKey>,
    /// All of the entry that holds nothing of the conversation's content.
    pub entry: &'a LogEntry,
    /// Its attempts, whose errors may hold some.
    pub attempts: &'a [LoggedAttempt],
    /// The texts that were inserted.
    pub texts: &'a [String],
}

/// The rows of the log.
pub trait LogRows {
    /// Adds an entry. The oldest ones make room for it.
    fn add_log_entry(&self, new: NewLogEntry<'_>) -> Result<()>;
}
