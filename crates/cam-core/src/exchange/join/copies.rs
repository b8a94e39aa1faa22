//! Finds the source of a fork that names no parent and holds no id from the provider.
//!
//! Such a fork still has the model's own words, each after the very history that they answered.
//! Two conversations can share those too. Invariant: words that two families have received lead to
//! neither.

use super::{Joiner, SCHEMES};
use crate::{
    dialects::Caller,
    hash::fold,
    history::{HistoryKeys, KeyScheme},
    keys::{HistoryKey, JoinKey},
    request::{Message, Role},
    state::Conversation,
    storage::{Result, Transaction},
};

/// A conversation that began without `cam` may have had the same "Done." as another. So unless the
/// agent shows that it has forked, the model must have written this much.
const MIN_REPLY_BYTES: usize = 40;

/// Returns the key of the words with which the model answered a history. Agents trim and split a
/// reply, so its white space does not count.
pub fn words_key(history: HistoryKey, words: &str) -> JoinKey {
    let letters: String = words.split_whitespace().collect();
    JoinKey(fold(fold(history.0, "words"), letters))
}

/// Notes that a conversation has received the words or the summary with this key.
pub fn note_received(
    rows: &dyn Transaction,
    conversation: &Conversation,
    caller: &Caller,
    key: JoinKey,
) -> Result<()> {
    if let Some(other) = rows.conversation_by_join_key(key, caller)?
        && other.family != conversation.family
    {
        // Each has the mark, so that it stays when the other is forgotten.
        for holder in [other.key, conversation.key] {
            rows.add_join_keys(holder, &[shared_mark(key)])?;
        }
    }
    rows.add_join_keys(conversation.key, &[key])
}

/// Returns the key that is stored beside `key` once two families have received it.
fn shared_mark(key: JoinKey) -> JoinKey {
    JoinKey(fold(key.0, "shared"))
}

impl Joiner<'_> {
    /// Finds the conversation of which this history is a copy.
    pub(super) fn find_original(&self, rows: &dyn Transaction) -> Result<Option<Conversation>> {
        let replies_to_try = match self.shows_fork() {
            Some(true) => self.count_distinctive_replies().max(1),
            // The whole history must be known, and not only its beginning.
            None if self.is_distinctive() => 1,
            _ => return Ok(None),
        };
        let mut candidates = Vec::new();
        for scheme in SCHEMES {
            candidates.extend(self.words_keys(self.keys(scheme)).take(replies_to_try));
        }
        let summary = self.history.turns.summary;
        candidates.extend(summary.map(|summary| JoinKey::from(summary.key)));

        for key in candidates {
            if let Some(found) = rows.conversation_by_join_key(key, self.caller)? {
                let twin = rows.conversation_by_join_key(shared_mark(key), self.caller)?;
                return Ok(if twin.is_none() { Some(found) } else { None });
            }
        }
        Ok(None)
    }

    /// Returns whether the conversation is a fork, if the agent shows that.
    fn shows_fork(&self) -> Option<bool> {
        let dialect = self.history.dialect;
        if !dialect.forks_without_parent() {
            return Some(false);
        }
        let request = self.history.request;
        self.caller
            .is_fork
            .or_else(|| dialect.shows_fork(self.caller, request))
    }

    /// Returns whether the history has enough of its own that no other would repeat it by chance.
    fn is_distinctive(&self) -> bool {
        if self.history.turns.summary.is_some() {
            return true;
        }
        let replies = self.history.request.messages_of(Role::Assistant);
        let texts = replies.flat_map(|(_, message)| message.texts());
        let reply_bytes: usize = texts.map(|text| text.raw().len()).sum();
        reply_bytes >= MIN_REPLY_BYTES && !self.history.occurrences.is_empty()
    }

    /// Counts the replies that follow a summary or an attachment. Before those, unrelated
    /// conversations often begin alike.
    fn count_distinctive_replies(&self) -> usize {
        if self.history.turns.summary.is_some() {
            return usize::MAX;
        }
        let Some(first) = self.history.occurrences.first() else {
            return 0;
        };
        let replies = &self.keys(KeyScheme::Current).replies;
        let starts = replies.iter().map(|&(start, _)| start);
        starts.filter(|&start| start > first.at.message).count()
    }

    /// Returns the [`words_key`] of each reply, newest first.
    fn words_keys(&self, keys: &HistoryKeys) -> impl Iterator<Item = JoinKey> {
        keys.replies.iter().rev().map(|&(start, before)| {
            let messages = self.history.request.messages[start..].iter();
            let reply = messages.take_while(|message| message.role == Role::Assistant);
            let texts = reply.flat_map(Message::texts);
            let words: String = texts.map(|text| text.text()).collect();
            words_key(before, &words)
        })
    }
}
