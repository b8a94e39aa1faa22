//! Finds the other conversations that have the same pictures.

use std::collections::HashMap;

use cam_api::AttachmentId;
use cam_core::{
    keys::FamilyKey,
    state::Conversation,
    storage::{AttachmentRows, Result, StateRows},
};

use crate::{attachments::row_key, rows::Rows};

pub(crate) type IdsByFamily = HashMap<FamilyKey, Vec<AttachmentId>>;

/// The other conversations that have what is about to be forgotten. Children are not listed.
#[derive(Debug, Default)]
pub struct Holders {
    /// Those that will lose it too.
    pub losing: Vec<Conversation>,
    /// Those that will keep it.
    pub keeping: Vec<Conversation>,
}

impl Rows<'_> {
    /// Returns who else has these attachments of a conversation's. Without any IDs, it is about
    /// forgetting the whole conversation, which takes nothing from another.
    pub fn other_holders(
        &self,
        conversation: &Conversation,
        named: &[AttachmentId],
    ) -> Result<Holders> {
        let family = conversation.family;
        let is_whole = named.is_empty();
        let state = self.state(conversation.key)?.unwrap_or_default();
        let mut attachments = self.attachments(family)?;
        attachments.retain(|attachment| {
            is_whole && state.progress.attachments.contains(attachment.id)
                || named.contains(&attachment.id)
        });
        let mut held = IdsByFamily::new();
        for (holder, attachment) in self.holders_of(&attachments)? {
            held.entry(holder).or_default().push(attachment.id);
        }
        let copies = self.copies_of(family, named)?;

        let mut holders = Holders::default();
        for (holder, ids) in held {
            let is_losing = !is_whole && (holder == family || copies.contains_key(&holder));
            for member in self.members(holder)? {
                if member.is_child()
                    || member.key == conversation.owner
                    || !self.has_any(&member, &ids)?
                {
                    continue;
                }
                if is_losing {
                    holders.losing.push(member);
                } else {
                    holders.keeping.push(member);
                }
            }
        }
        holders.losing.sort_by_key(|member| member.key);
        holders.keeping.sort_by_key(|member| member.key);
        Ok(holders)
    }

    fn has_any(&self, conversation: &Conversation, ids: &[AttachmentId]) -> Result<bool> {
        let state = self.state(conversation.key)?.unwrap_or_default();
        let held = state.progress.attachments.without(&conversation.forgotten);
        Ok(ids.iter().any(|&id| held.contains(id)))
    }

    /// Returns these attachments as the copies of the family's history have them. A copy got the same file at the same place,
    /// with a history that it had not had before.
    pub(crate) fn copies_of(&self, family: FamilyKey, ids: &[AttachmentId]) -> Result<IdsByFamily> {
        let sql = "SELECT copy.key FROM attachments own
            JOIN attachments copy ON copy.digest = own.digest AND copy.is_copied AND copy.key != own.key
            WHERE own.key = ?1 AND EXISTS (
                SELECT 1 FROM conversations CROSS JOIN occurrences ours ON ours.conversation = key
                CROSS JOIN occurrences theirs ON theirs.conversation = copy.conversation
                    AND theirs.place = ours.place AND theirs.fingerprint = ours.fingerprint
                WHERE family = ?2 AND ours.digest = own.digest)";
        let mut copies = IdsByFamily::new();
        for id in ids {
            let own = [row_key(family, id.number), family.0];
            for key in self.all(sql, own, |row| row.get::<_, i64>(0))? {
                let number = key as u32;
                let of_family = copies.entry(FamilyKey(key >> 32)).or_default();
                of_family.push(AttachmentId { number, ..*id });
            }
        }
        Ok(copies)
    }
}
