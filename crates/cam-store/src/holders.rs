//! Finds the other conversations that have the same pictures.

use std::collections::{HashMap, HashSet};

use cam_api::{AttachmentId, Source};
use cam_core::{
    hash::{Digest, Fingerprint},
    keys::FamilyKey,
    state::{Conversation, FileInfo, IdSet, StoredAttachment},
    storage::{AttachmentRows, LibraryRows, Result, StateRows},
};
use rusqlite::params;

use crate::{
    attachments::row_key,
    rows::{Rows, from_json, optional_id, to_json},
};

pub(crate) type IdsByFamily = HashMap<FamilyKey, Vec<AttachmentId>>;

/// The other conversations that have what is about to be forgotten. Children are not listed.
#[derive(Debug, Default)]
pub struct Holders {
    /// Those that will lose it too.
    pub losing: Vec<Conversation>,
    /// Those that will keep it.
    pub keeping: Vec<Conversation>,
    /// Whether any of it will leave the project's library.
    pub leaves_library: bool,
}

/// How many attachments a conversation has.
#[derive(Debug, Clone, Copy)]
pub struct AttachmentCount {
    /// All of them.
    pub all: u32,
    /// Those that it has only because they are pinned for its project.
    pub project_pins: u32,
}

impl Rows<'_> {
    /// Returns who else has these attachments of a conversation's. Without any IDs, it is about
    /// forgetting the whole conversation, which takes from others only what they have
    /// borrowed of its starred attachments.
    pub fn other_holders(
        &self,
        conversation: &Conversation,
        named: &[AttachmentId],
    ) -> Result<Holders> {
        let family = conversation.family;
        let is_whole = named.is_empty();
        let own = self.held_by(conversation)?;
        let mut attachments = self.attachments(family)?;
        attachments.retain(|attachment| {
            is_whole && own.contains(attachment.id) || named.contains(&attachment.id)
        });
        attachments.extend(self.attachments_with(&self.forgotten_fingerprints(family, named)?)?);
        let mut held = IdsByFamily::new();
        for (holder, attachment) in self.holders_of(&attachments)? {
            held.entry(holder).or_default().push(attachment.id);
        }
        let copies = self.copies_of(family, named)?;
        let starred = if is_whole {
            self.files_starred_as(family, &self.held_only_by(conversation, &attachments)?)?
        } else {
            self.starred_files_like(family, named)?
        };
        let loans = self.loans_from(family, &starred)?;

        let mut holders = Holders {
            leaves_library: !self.library_entries(family, &starred)?.is_empty(),
            ..Holders::default()
        };
        for (holder, ids) in held {
            let is_related = holder == family || copies.contains_key(&holder);
            let is_losing = !is_whole && is_related || loans.contains_key(&holder);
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

    /// Returns the fingerprints of those of a family's attachments that are forgotten already.
    pub(crate) fn forgotten_fingerprints(
        &self,
        family: FamilyKey,
        ids: &[AttachmentId],
    ) -> Result<HashSet<Fingerprint>> {
        let sql = "SELECT fingerprint FROM forgotten_files
            WHERE family = ? AND NOT lifted AND attachment IN (SELECT value FROM json_each(?))";
        let values = params![family.0, to_json(&ids)];
        let found = self.all(sql, values, |row| row.get(0).map(Fingerprint))?;
        Ok(found.into_iter().collect())
    }

    /// Returns the attachments of all families whose bytes or pixels have one of these fingerprints.
    /// A fingerprint leads back to no row, so this reads them all.
    pub(crate) fn attachments_with(
        &self,
        fingerprints: &HashSet<Fingerprint>,
    ) -> Result<Vec<StoredAttachment>> {
        if fingerprints.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT key, digest, facts FROM attachments JOIN contents USING (digest)";
        let keys = self.all(sql, [], |row| {
            let file: FileInfo = from_json(row, 2)?;
            let mut identities = [Some(Digest(row.get(1)?)), file.pixels]
                .into_iter()
                .flatten();
            let is_match = identities.any(|one| fingerprints.contains(&self.fingerprints.of(one)));
            Ok(is_match.then_some(row.get::<_, i64>(0)?))
        })?;
        let mut attachments = Vec::new();
        for key in keys.into_iter().flatten() {
            attachments.extend(self.attachment_at(key)?);
        }
        Ok(attachments)
    }

    /// Returns those of a conversation's attachments that none of its parents and forks has.
    fn held_only_by(
        &self,
        conversation: &Conversation,
        attachments: &[StoredAttachment],
    ) -> Result<Vec<AttachmentId>> {
        let mut ids: Vec<_> = attachments.iter().map(|attachment| attachment.id).collect();
        for member in self.members(conversation.family)? {
            if member.owner != conversation.key && member.key != conversation.key {
                let held = self.held_by(&member)?;
                ids.retain(|&id| !held.contains(id));
            }
        }
        Ok(ids)
    }

    /// Returns the attachments that a conversation has had, has fetched or is about to get.
    pub(crate) fn held_by(&self, conversation: &Conversation) -> Result<IdSet> {
        let state = self.state(conversation.key)?.unwrap_or_default();
        let mut held = state.progress.attachments;
        held.add_all(&conversation.attached);
        let sql = "SELECT attachment FROM occurrences
            WHERE conversation = ? AND kind IN ('fetched', 'restored') AND digest IS NOT NULL";
        let ids = self.all(sql, [conversation.key.0], |row| optional_id(row, 0))?;
        held.extend(ids.into_iter().flatten());
        Ok(held.without(&conversation.forgotten))
    }

    /// Counts the attachments that a conversation's list shows. Its row counts only those that its
    /// history has had.
    pub fn count_attachments(&self, conversation: &Conversation) -> Result<AttachmentCount> {
        let mut pins = IdSet::default();
        if !conversation.is_child() {
            pins = conversation.project_pins.without(&conversation.forgotten);
        }
        let mut project_pins = 0;
        for attachment in self.attachments_numbered(conversation.family, &pins)? {
            project_pins += u32::from(attachment.origin.source == Source::Library);
        }
        // The family's counter usually shows that there is no other, which spares reading the rest.
        let numbered = self.last_number(conversation.family)?;
        let in_family = numbered.saturating_sub(conversation.forgotten.len());
        let mut all = conversation.attachments;
        if all < in_family {
            let progress = self.state(conversation.key)?.unwrap_or_default().progress;
            let mut listed = progress.attachments.without(&conversation.forgotten);
            listed.add_all(&pins);
            if !conversation.is_child() {
                let borrowed = self.borrowed_by(conversation.family)?;
                listed.add_all(&borrowed.without(&conversation.forgotten));
            }
            if listed.len() < in_family {
                listed.add_all(&self.held_by(conversation)?);
            }
            all = listed.len();
        }
        Ok(AttachmentCount { all, project_pins })
    }

    fn has_any(&self, conversation: &Conversation, ids: &[AttachmentId]) -> Result<bool> {
        let held = self.held_by(conversation)?;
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
