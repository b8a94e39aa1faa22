//! Takes a forgetting back, so that the pictures which a history still holds are stored again.

use std::collections::{BTreeSet, HashMap};

use cam_api::{AttachmentId, ForgottenAttachment};
use cam_core::{
    state::Conversation,
    storage::{ConversationRows, Result},
};
use rusqlite::params;

use crate::{
    attachments::row_key,
    rows::{Rows, optional_id},
};

impl Rows<'_> {
    /// Returns the attachments of a conversation's that could be let back, in order.
    pub fn forgotten_attachments(
        &self,
        conversation: &Conversation,
    ) -> Result<Vec<ForgottenAttachment>> {
        let sql = "SELECT attachment, min(turn) FROM occurrences
            WHERE conversation = ? AND digest IS NULL GROUP BY attachment";
        let turns = self.all(sql, [conversation.key.0], |row| {
            Ok((optional_id(row, 0)?, row.get(1)?))
        })?;
        let turns: HashMap<_, u32> = turns.into_iter().collect();
        let describe = |id| ForgottenAttachment {
            id,
            turn: turns.get(&Some(id)).copied(),
        };
        Ok(self
            .forgotten_ids(conversation)?
            .into_iter()
            .map(describe)
            .collect())
    }

    /// Returns the conversations that were forgotten whole, latest first. Their children go with them.
    pub fn forgotten_conversations(&self) -> Result<Vec<Conversation>> {
        let rest =
            "WHERE NOT c.listed AND c.is_title_erased AND c.owner IS NULL ORDER BY c.updated DESC";
        self.select_conversations(rest, [])
    }

    fn forgotten_ids(&self, conversation: &Conversation) -> Result<BTreeSet<AttachmentId>> {
        let family = conversation.family;
        let sql = "SELECT attachment FROM forgotten_files WHERE family = ? AND NOT lifted";
        let forgotten = self.all(sql, [family.0], |row| optional_id(row, 0))?;
        let mut ids: BTreeSet<_> = forgotten.into_iter().flatten().collect();
        for number in conversation.selection.forgotten.numbers() {
            let kept_by_relative = self.attachment_at(row_key(family, number))?;
            ids.extend(kept_by_relative.map(|attachment| attachment.id));
        }
        Ok(ids)
    }

    /// Lets these attachments of a conversation's come back, or all if none is named. Returns the
    /// IDs that they had.
    pub fn undo_forgetting(
        &self,
        conversation: &Conversation,
        named: &[AttachmentId],
    ) -> Result<Vec<AttachmentId>> {
        let family = conversation.family;
        let mut selection = conversation.selection.clone();
        let mut ids = self.forgotten_ids(conversation)?;
        ids.retain(|id| named.is_empty() || named.iter().any(|named| named.number == id.number));

        for &id in &ids {
            let key = params![family.0, id.to_string()];
            // A family's key is positive. The others stand for every family, and for lost ones.
            let sql = "DELETE FROM forgotten_files WHERE family <= 0 AND fingerprint IN
                (SELECT fingerprint FROM forgotten_files WHERE family = ? AND attachment = ?)";
            self.change_hidings(sql, key)?;
            let sql = "UPDATE forgotten_files SET lifted = 1 WHERE family = ? AND attachment = ?";
            self.change_hidings(sql, key)?;
            let sql = "DELETE FROM occurrences WHERE digest IS NULL AND attachment = ?2
                AND conversation IN (SELECT key FROM conversations WHERE family = ?1)";
            self.execute(sql, key)?;
            selection.lift_forgetting(id);
        }
        self.save_selection(conversation.owner, &selection)?;
        if named.is_empty() {
            // By an erased title an import tells a forgotten conversation from one that has expired.
            let sql = "UPDATE conversations SET is_title_erased = 0 WHERE NOT listed AND ? IN (key, owner)";
            self.execute(sql, [conversation.key.0])?;
        }
        Ok(ids.into_iter().collect())
    }

    /// Lets everything come back that was ever forgotten. Returns how many attachments that is.
    pub fn undo_all_forgetting(&self) -> Result<usize> {
        let mut count = 0;
        for owner in self.select_conversations("WHERE c.owner IS NULL", [])? {
            count += self.undo_forgetting(&owner, &[])?.len();
        }
        self.change_hidings("DELETE FROM forgotten_files", [])?;
        Ok(count)
    }
}
