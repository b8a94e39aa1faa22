//! Recognises an upload that comes again where no record of its first request is left.
//!
//! Without an id, a request that is sent again can begin a new conversation. And a conversation that
//! is forgotten whole loses its records. The uploads are not new for that, so they are remembered
//! with the words that led up to them.

use super::Joiner;
use crate::{
    hash::fold,
    history::HistoryKeys,
    keys::{HistoryKey, JoinKey},
    state::Conversation,
    storage::{HistoryLookup, Result, Transaction},
};

/// The keys of a request's first unanswered upload.
struct UploadKeys {
    /// The one to remember it by.
    own: u64,
    /// Those that an earlier request may have given it.
    earlier: Vec<u64>,
}

impl Joiner<'_> {
    /// Finds out whether this request's uploads came before, and remembers them for the next.
    pub(super) fn note_uploads(
        &self,
        rows: &dyn Transaction,
        conversation: &Conversation,
    ) -> Result<()> {
        let keys = self.keys(conversation.key_scheme);
        let Some(upload) = self.upload_keys(keys) else {
            return Ok(());
        };
        let has_id = self.caller.conversation.is_some();
        let is_repeat = if has_id {
            self.repeats_forgotten_request(rows, conversation, &upload)?
        } else {
            self.repeats_any_request(rows, keys, &upload)?
        };
        self.is_repeat.set(is_repeat);
        if !has_id {
            rows.add_join_keys(conversation.key, &[JoinKey(upload.own)])?;
        }
        Ok(())
    }

    /// Returns the key by which this request's uploads are recognised after a forgetting, which
    /// deletes the join keys. A conversation that is found by its beginning has no room for it.
    pub fn lasting_upload_key(&self, conversation: &Conversation) -> Option<HistoryKey> {
        let keys = self.keys(conversation.key_scheme);
        if self.caller.conversation.is_none() && keys.beginning().is_some() {
            return None;
        }
        Some(HistoryKey(self.upload_keys(keys)?.own))
    }

    fn repeats_forgotten_request(
        &self,
        rows: &dyn Transaction,
        conversation: &Conversation,
        upload: &UploadKeys,
    ) -> Result<bool> {
        if conversation.is_listed || !conversation.was_forgotten {
            return Ok(false);
        }
        self.has_come_last(rows, upload)
    }

    fn repeats_any_request(
        &self,
        rows: &dyn Transaction,
        keys: &HistoryKeys,
        upload: &UploadKeys,
    ) -> Result<bool> {
        for &key in &upload.earlier {
            if rows
                .conversation_by_join_key(JoinKey(key), self.caller)?
                .is_some()
            {
                return Ok(true);
            }
        }
        let at_same_point =
            rows.conversations_by_history(HistoryLookup::Latest(keys.whole), self.caller)?;
        Ok(!at_same_point.is_empty() || self.has_come_last(rows, upload)?)
    }

    /// Returns whether the upload is the latest of some conversation.
    fn has_come_last(&self, rows: &dyn Transaction, upload: &UploadKeys) -> Result<bool> {
        for &key in &upload.earlier {
            if !rows
                .conversations_by_history(HistoryLookup::Upload(HistoryKey(key)), self.caller)?
                .is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn upload_keys(&self, keys: &HistoryKeys) -> Option<UploadKeys> {
        let first = self.history.apparent_uploads().pop_first()?;
        let mut placed = self.history.occurrences.iter().zip(&keys.places);
        let (upload, place) = placed.find(|(occurrence, _)| occurrence.at == first)?;
        let digest = upload.digest()?;
        let at_place = fold(place.0, digest.0);
        if self.caller.conversation.is_some() || self.history.turns.has_reply() {
            return Some(UploadKeys {
                own: at_place,
                earlier: vec![at_place],
            });
        }
        // A further prompt changes the place only if it is joined to an upload that had no words.
        let without_words = fold(0, digest.0);
        let has_words = self.history.latest_prompt().is_some();
        Some(UploadKeys {
            own: if has_words { at_place } else { without_words },
            earlier: vec![at_place, without_words],
        })
    }
}
