//! Takes a forgetting back, so that the pictures which a history still holds are stored again.

use std::collections::{BTreeSet, HashMap};

use cam_api::{AttachmentId, ForgottenAttachment};
use cam_core::{
    keys::FamilyKey,
    state::{Conversation, IdSet},
    storage::{ConversationRows, Result},
};
use rusqlite::params;

use crate::{
    attachments::row_key,
    hidings::{EVERY_FAMILY, LOST_FAMILY},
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
            "WHERE NOT c.listed AND c.was_forgotten AND c.owner IS NULL ORDER BY c.updated DESC";
        self.select_conversations(rest, [])
    }

    /// Returns the other conversations whose families have forgotten attachments, latest first.
    pub fn conversations_with_forgotten_attachments(&self) -> Result<Vec<Conversation>> {
        let rest = "WHERE (c.listed OR NOT c.was_forgotten) AND c.owner IS NULL AND c.family IN
            (SELECT family FROM forgotten_files WHERE NOT lifted AND attachment IS NOT NULL)
            ORDER BY c.updated DESC";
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

    /// Returns the attachments that an undo in a conversation is about if it names none. Lifting one
    /// holds for the whole family, so those that the user had forgotten elsewhere are not among them.
    fn ids_forgotten_in(&self, conversation: &Conversation) -> Result<BTreeSet<AttachmentId>> {
        let family = conversation.family;
        let members = self.members(family)?;
        let mut own_keys = Vec::new();
        let mut held = IdSet::default();
        for member in &members {
            if member.key == conversation.key || member.owner == conversation.key {
                own_keys.push(member.key.0);
                let sql =
                    "SELECT attachment FROM occurrences WHERE conversation = ? AND digest IS NULL";
                let ids = self.all(sql, [member.key.0], |row| optional_id(row, 0))?;
                held.extend(ids.into_iter().flatten());
            }
        }
        if !conversation.is_child() {
            held.add_all(&conversation.selection.forgotten);
        }
        let is_whole_family = own_keys.len() == members.len();

        let mut ids = BTreeSet::new();
        for id in self.forgotten_ids(conversation)? {
            let sql = "SELECT made_in FROM forgotten_files
                WHERE family IN (?1, 0) AND NOT lifted AND (made_in IS NOT NULL OR family = 0) AND fingerprint IN
                    (SELECT fingerprint FROM forgotten_files WHERE family = ?1 AND attachment = ?2)";
            let made_in: Vec<Option<i64>> =
                self.all(sql, params![family.0, id.to_string()], |row| row.get(0))?;
            let is_own = if made_in.is_empty() {
                is_whole_family || held.contains(id)
            } else {
                made_in
                    .iter()
                    .all(|key| key.is_some_and(|key| own_keys.contains(&key)))
            };
            if is_own {
                ids.insert(id);
            }
        }
        Ok(ids)
    }

    /// Lets these attachments of a conversation's come back. If none is named, it takes back the
    /// forgettings that were made in that conversation. Returns the IDs that the attachments had.
    pub fn undo_forgetting(
        &self,
        conversation: &Conversation,
        named: &[AttachmentId],
    ) -> Result<Vec<AttachmentId>> {
        let mut ids;
        if named.is_empty() {
            ids = self.ids_forgotten_in(conversation)?;
            self.unmark_forgotten(conversation)?;
        } else {
            ids = self.forgotten_ids(conversation)?;
            ids.retain(|id| named.iter().any(|named| named.number == id.number));
            for &id in &ids {
                self.delete_wider_block(conversation, id, LOST_FAMILY)?;
            }
        }
        self.lift(conversation, &ids)?;
        if named.is_empty() && !conversation.is_child() {
            self.lift_what_relatives_had(conversation)?;
        }
        Ok(ids.into_iter().collect())
    }

    /// Lets everything come back that was ever forgotten. Returns how many attachments that is.
    pub fn undo_all_forgetting(&self) -> Result<usize> {
        let mut count = 0;
        for owner in self.select_conversations("WHERE c.owner IS NULL", [])? {
            let ids = self.forgotten_ids(&owner)?;
            self.lift(&owner, &ids)?;
            self.lift_what_relatives_had(&owner)?;
            self.unmark_forgotten(&owner)?;
            count += ids.len();
        }
        self.change_hidings("DELETE FROM forgotten_files", [])?;
        Ok(count)
    }

    /// Lets the files of these attachments be stored again, throughout the conversation's family.
    fn lift(&self, conversation: &Conversation, ids: &BTreeSet<AttachmentId>) -> Result<()> {
        let mut selection = conversation.selection.clone();
        for &id in ids {
            self.delete_wider_block(conversation, id, EVERY_FAMILY)?;
            let key = params![conversation.family.0, id.to_string()];
            let sql = "UPDATE forgotten_files SET lifted = 1 WHERE family = ? AND attachment = ?";
            self.change_hidings(sql, key)?;
            let sql = "DELETE FROM occurrences WHERE digest IS NULL AND attachment = ?2
                AND conversation IN (SELECT key FROM conversations WHERE family = ?1)";
            self.execute(sql, key)?;
            selection.lift_forgetting(id);
        }
        self.save_selection(conversation.owner, &selection)
    }

    /// What was forgotten with a whole conversation while a relative kept it is hidden there like an
    /// uncheck. This ends that for what the relative has lost since. A real uncheck stays.
    fn lift_what_relatives_had(&self, owner: &Conversation) -> Result<()> {
        let selection = &owner.selection;
        let unchecked = selection.unchecked.keys().copied();
        let unchecked: IdSet = unchecked
            .filter(|&id| !selection.auto && !selection.is_checked(id))
            .collect();
        let mut gone = IdSet::default();
        for number in selection.forgotten.numbers() {
            if self.attachment_at(row_key(owner.family, number))?.is_none() {
                gone.insert_number(number);
            }
        }
        if gone.is_empty() {
            return Ok(());
        }
        let lifted = gone.without(&unchecked);
        let keys = lifted.numbers().map(|number| row_key(owner.family, number));
        self.delete_unchecked_files(owner, &Vec::from_iter(keys))?;
        self.change_selection(owner.key, &mut |selection| {
            selection.forgotten = selection.forgotten.without(&gone);
        })
    }

    /// Deletes the rows by which an attachment's files are forgotten in `scope` too.
    fn delete_wider_block(
        &self,
        conversation: &Conversation,
        id: AttachmentId,
        scope: FamilyKey,
    ) -> Result<()> {
        let sql = "DELETE FROM forgotten_files WHERE family = ? AND fingerprint IN
            (SELECT fingerprint FROM forgotten_files WHERE family = ? AND attachment = ?)";
        self.change_hidings(sql, params![scope.0, conversation.family.0, id.to_string()])?;
        Ok(())
    }

    /// Lets a conversation and its children be imported again.
    fn unmark_forgotten(&self, conversation: &Conversation) -> Result<()> {
        let sql =
            "UPDATE conversations SET was_forgotten = 0, is_title_erased = is_title_erased AND listed
            WHERE ? IN (key, owner)";
        self.execute(sql, [conversation.key.0])?;
        Ok(())
    }
}
