//! The request that the provider last accepted, to which its cache and its signed thinking are bound.

use cam_api::AttachmentId;
use serde::{Deserialize, Serialize};

use super::{BoundThinking, Sizes};
use crate::{
    keys::{EditKey, SummaryKey},
    units::{ByteSize, Timestamp, Tokens},
};

/// What is remembered of the latest request of a turn that the provider accepted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastAccepted {
    /// How many such requests the conversation has made.
    pub requests: u64,
    /// The name of the model.
    pub model: String,
    /// How many messages it had.
    pub messages: usize,
    /// The summary that its history began with.
    pub summary: Option<SummaryKey>,
    /// Roughly how much text its history had.
    pub text_tokens: Tokens,
    /// The most text that has come with a prompt, before the model's first reply to it.
    pub prompt_tokens: Tokens,
    /// Its size without its attachments.
    pub text_bytes: ByteSize,
    /// The sizes of its parts.
    pub sizes: Sizes,
    /// Whether it went as it came, less what is hidden.
    pub was_unmanaged: bool,
    /// When the provider's cache of it expires.
    pub cached_until: Timestamp,
    /// The lifetime of that cache, which decides its price.
    pub cache_seconds: u64,
    /// The prefixes that are cached, if the provider takes no breakpoints of ours.
    pub cache_entries: Vec<CacheEntry>,
    /// The request before the latest edit of what was cached.
    pub unedited_cache: Option<UneditedCache>,
    /// Its input by the provider's count, as that would have been without `cam`.
    pub direct_tokens: Tokens,
    /// The tokens of the files that were left out, less those of the text that was added.
    pub saved_tokens: i64,
    /// What the conversation's turns have cost so far, in plain input tokens.
    pub cost: f64,
    /// What they would have cost without `cam`.
    pub direct_cost: f64,
    /// Whether the provider has read any of them from its cache.
    pub has_reported_cache: bool,
    /// Whether it came over a WebSocket.
    pub was_on_socket: bool,
    /// How many turns in a row have been left unfinished, its own included if the reply asked
    /// a question.
    pub unfinished_turns: u32,
    /// Whether it had thinking that an edit would void.
    pub binds_thinking: bool,
    /// Its thinking and that of its reply, if the endpoint checks thinking.
    pub thinking: Option<BoundThinking>,
    /// How many of its thinking blocks were dropped.
    pub thinking_dropped: u64,
    /// Whether this request or an earlier one went out with edits.
    pub was_ever_edited: bool,
    /// The edits under which replies were written: each key holds from that message index on.
    pub edit_keys: Vec<(usize, EditKey)>,
    /// What the replies of its turn asked for with `need IMG-004`.
    pub needed: Vec<AttachmentId>,
}

/// A prefix of the history that the provider has cached.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CacheEntry {
    /// How many messages it has.
    pub messages: usize,
    /// Roughly how much text it has.
    pub tokens: Tokens,
}

/// A request as it was before an edit. While the provider has it cached, the edit can be undone.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct UneditedCache {
    /// Its number in the conversation.
    #[serde(default)]
    pub request: u64,
    /// Roughly how much text its history had.
    pub tokens: Tokens,
    /// When the provider's cache of it expires.
    pub until: Timestamp,
}

impl LastAccepted {
    /// Returns its size with the system prompt and the tools, as far as the provider has told.
    pub fn context(&self) -> Tokens {
        let reported = self
            .direct_tokens
            .0
            .saturating_add_signed(-self.saved_tokens);
        if self.direct_tokens == Tokens::ZERO {
            return self.text_tokens;
        }
        self.text_tokens.max(Tokens(reported))
    }

    /// Returns what is still cached of the history as it was before the latest edit.
    pub fn unedited_cache_at(&self, now: Timestamp) -> Option<UneditedCache> {
        self.unedited_cache.filter(|unedited| now < unedited.until)
    }

    /// Returns what stays cached of this request, if the next one edits it.
    pub fn as_unedited_cache(&self) -> UneditedCache {
        UneditedCache {
            request: self.requests,
            tokens: self.text_tokens,
            until: self.cached_until,
        }
    }

    /// Returns the key of the edits under which the model wrote a message.
    pub fn edit_key_at(&self, message: usize) -> EditKey {
        let count = self.edit_keys.partition_point(|&(from, _)| from <= message);
        self.edit_keys[..count]
            .last()
            .map(|&(_, key)| key)
            .unwrap_or_default()
    }
}
