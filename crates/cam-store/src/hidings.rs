//! The tables `forgotten_files` and `unchecked_files`.

use std::collections::HashSet;

use cam_api::AttachmentId;
use cam_core::{
    access::{Access, HiddenList, Hiding},
    hash::{Digest, Fingerprint},
    keys::{ConversationKey, FamilyKey},
    state::{Conversation, FileInfo, KnownFile},
    storage::{ConversationRows, HidingRows, Result},
};
use rusqlite::{Params, params};

use crate::{
    attachments::{MANY, row_key},
    rows::{Rows, from_json, optional_id},
};

/// Stands for every family, present and future.
pub(crate) const EVERY_FAMILY: FamilyKey = FamilyKey(0);
/// Stands for a family that was in a database which has been lost.
pub(crate) const LOST_FAMILY: FamilyKey = FamilyKey(-1);

impl Rows<'_> {
    /// Runs a statement on one of the two tables.
    pub(crate) fn change_hidings(&self, sql: &str, params: impl Params) -> Result<usize> {
        let count = self.execute(sql, params)?;
        if count > 0 {
            self.has_changed_hidings.set(true);
        }
        Ok(count)
    }

    /// Returns the fingerprints of an attachment's file, of its pixels and of all copies of it.
    pub(crate) fn fingerprints_of(&self, attachment: i64) -> Result<Vec<Fingerprint>> {
        let sql = "SELECT digest, facts FROM contents WHERE digest IN
            (SELECT digest FROM attachments WHERE key = ?1 UNION SELECT digest FROM copies WHERE attachment = ?1)";
        let identities = self.all(sql, [attachment], |row| {
            let file: FileInfo = from_json(row, 1)?;
            Ok([Some(Digest(row.get(0)?)), file.pixels])
        })?;
        let identities = identities.into_iter().flatten().flatten();
        Ok(identities
            .map(|identity| self.fingerprints.of(identity))
            .collect())
    }

    /// Brings `unchecked_files` into line with a conversation's selection.
    pub(crate) fn update_unchecked_files(&self, owner: &Conversation) -> Result<()> {
        let numbers = Access::of(owner).hidden_numbers().into_iter();
        let hidden: HashSet<i64> = numbers
            .map(|number| row_key(owner.family, number))
            .collect();
        // The rows of what has expired stay, for the time when the history brings it back.
        let sql =
            "SELECT DISTINCT attachment FROM unchecked_files JOIN attachments ON key = attachment
            WHERE unchecked_files.conversation = ?";
        let recorded: Vec<i64> = self.all(sql, [owner.key.0], |row| row.get(0))?;
        let recorded: HashSet<i64> = recorded.into_iter().collect();
        for attachment in recorded.difference(&hidden) {
            let sql = "DELETE FROM unchecked_files WHERE conversation = ? AND attachment = ?";
            self.change_hidings(sql, [owner.key.0, *attachment])?;
        }
        // Two attachments with the same pixels share a row, which may just have gone with one of them.
        let has_deleted = !recorded.is_subset(&hidden);
        let has_new_uncheck = !hidden.is_subset(&recorded);
        let is_none_hidden = hidden.is_empty();
        for attachment in hidden {
            if has_deleted || !recorded.contains(&attachment) {
                self.add_unchecked_files(owner, attachment)?;
            }
        }
        // An overview that was made before an uncheck may show what it hides.
        let overviews = row_key(owner.family, MANY);
        if has_new_uncheck {
            self.add_unchecked_files(owner, overviews)?;
        } else if has_deleted && is_none_hidden {
            let sql = "DELETE FROM unchecked_files WHERE conversation = ? AND attachment = ?";
            self.change_hidings(sql, [owner.key.0, overviews])?;
        }
        Ok(())
    }

    fn add_unchecked_files(&self, owner: &Conversation, attachment: i64) -> Result<()> {
        for fingerprint in self.fingerprints_of(attachment)? {
            let sql = "INSERT OR REPLACE INTO unchecked_files VALUES (?, ?, ?)";
            self.change_hidings(sql, params![owner.key.0, fingerprint.0, attachment])?;
        }
        Ok(())
    }

    /// Returns the keys of the attachments that have expired or were forgotten, and that a
    /// conversation still keeps unchecked. Its list cannot show them.
    fn lasting_unchecks(&self, owner: &Conversation) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT attachment FROM unchecked_files
            WHERE conversation = ? AND NOT EXISTS (SELECT 1 FROM attachments WHERE key = attachment)";
        let mut keys: Vec<i64> = self.all(sql, [owner.key.0], |row| row.get(0))?;
        // The rows of what was forgotten with the whole conversation are for an undo to take away.
        let forgotten = &owner.selection.forgotten;
        keys.retain(|&key| key as u32 != MANY && !forgotten.contains_number(key as u32));
        Ok(keys)
    }

    /// Returns the conversations, listed or not, that have such unchecks, latest first.
    pub fn conversations_with_lasting_unchecks(&self) -> Result<Vec<Conversation>> {
        let rest =
            "WHERE c.key IN (SELECT conversation FROM unchecked_files) ORDER BY c.updated DESC";
        let mut found = Vec::new();
        for owner in self.select_conversations(rest, [])? {
            if !self.lasting_unchecks(&owner)?.is_empty() {
                found.push(owner);
            }
        }
        Ok(found)
    }

    /// Takes such unchecks back. Only an act of the user's may lead here.
    pub fn clear_lasting_unchecks(&self, owner: ConversationKey) -> Result<()> {
        let owner = self.conversation(owner)?;
        self.delete_unchecked_files(&owner, &self.lasting_unchecks(&owner)?)
    }

    /// Deletes the rows of some attachments, and those of overviews if nothing else is hidden then.
    pub(crate) fn delete_unchecked_files(&self, owner: &Conversation, keys: &[i64]) -> Result<()> {
        for &attachment in keys {
            let sql = "DELETE FROM unchecked_files WHERE conversation = ? AND attachment = ?";
            self.change_hidings(sql, [owner.key.0, attachment])?;
        }
        let sql = "DELETE FROM unchecked_files WHERE conversation = ?1
            AND NOT EXISTS (SELECT 1 FROM unchecked_files WHERE conversation = ?1 AND attachment != ?2)";
        self.change_hidings(sql, [owner.key.0, row_key(owner.family, MANY)])?;
        Ok(())
    }

    /// Returns every file that is hidden in any conversation.
    pub(crate) fn hidden_list(&self) -> Result<HiddenList> {
        let sql = "SELECT fingerprint FROM forgotten_files WHERE NOT lifted
            UNION ALL SELECT fingerprint FROM unchecked_files";
        let fingerprints = self.all(sql, [], |row| row.get(0).map(Fingerprint))?;
        Ok(HiddenList {
            key: self.fingerprints,
            fingerprints: fingerprints.into_iter().collect(),
        })
    }

    /// Takes in what the saved list has and the tables lack, because the database is new or restored.
    pub(crate) fn adopt_hidden_list(&self, saved: &HiddenList) -> Result<()> {
        self.has_changed_hidings.set(true);
        if saved.key != self.fingerprints {
            return Ok(());
        }
        for &fingerprint in saved
            .fingerprints
            .difference(&self.hidden_list()?.fingerprints)
        {
            self.add_forgotten_file(LOST_FAMILY, fingerprint, None)?;
        }
        Ok(())
    }

    /// Returns whether anything is hidden in a conversation.
    pub fn hides_anything(&self, conversation: &Conversation) -> Result<bool> {
        let sql = "SELECT 1 FROM forgotten_files WHERE family IN (?, 0) AND NOT lifted
            UNION ALL SELECT 1 FROM unchecked_files WHERE conversation = ?";
        self.exists(sql, [conversation.family.0, conversation.owner.0])
    }

    /// Returns whether anything is forgotten in all conversations, future ones included.
    pub fn hides_everywhere(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM forgotten_files WHERE family = 0 AND NOT lifted";
        self.exists(sql, [])
    }

    /// Returns the agent of each conversation, listed or not, in which something is hidden.
    pub fn agents_of_hiding_conversations(&self) -> Result<Vec<String>> {
        let sql = "SELECT agent FROM conversations WHERE owner IS NULL
            AND (family IN (SELECT family FROM forgotten_files WHERE NOT lifted)
                OR key IN (SELECT conversation FROM unchecked_files))";
        self.all(sql, [], |row| row.get(0))
    }
}

impl HidingRows for Rows<'_> {
    fn forgotten_file(
        &self,
        family: FamilyKey,
        fingerprint: Fingerprint,
    ) -> Result<Option<KnownFile>> {
        let sql = "SELECT attachment FROM forgotten_files WHERE family = ? AND fingerprint = ? AND NOT lifted";
        self.first(sql, params![family.0, fingerprint.0], |row| {
            Ok(KnownFile::Forgotten(optional_id(row, 0)?))
        })
    }

    fn hidings(&self, fingerprint: Fingerprint) -> Result<Vec<Hiding>> {
        let sql = "SELECT family, lifted FROM forgotten_files WHERE fingerprint = ?";
        let mut hidings = self.all(sql, [fingerprint.0], |row| {
            Ok(match (FamilyKey(row.get(0)?), row.get(1)?) {
                (EVERY_FAMILY, _) => Hiding::Everywhere,
                (LOST_FAMILY, _) => Hiding::Forgotten(None),
                (family, false) => Hiding::Forgotten(Some(family)),
                (family, true) => Hiding::Lifted(family),
            })
        })?;
        let sql = "SELECT key, family FROM unchecked_files JOIN conversations ON key = conversation
            WHERE fingerprint = ?";
        hidings.extend(self.all(sql, [fingerprint.0], |row| {
            Ok(Hiding::Unchecked(
                ConversationKey(row.get(0)?),
                FamilyKey(row.get(1)?),
            ))
        })?);
        Ok(hidings)
    }

    fn add_forgotten_file(
        &self,
        family: FamilyKey,
        fingerprint: Fingerprint,
        id: Option<AttachmentId>,
    ) -> Result<()> {
        let row = params![family.0, fingerprint.0, id.map(String::from)];
        let sql = "INSERT INTO forgotten_files (family, fingerprint, attachment) VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET attachment = ?3, lifted = 0, made_in = iif(lifted, NULL, made_in)";
        self.change_hidings(sql, row)?;
        Ok(())
    }

    fn lift_forgetting(&self, family: FamilyKey, fingerprint: Fingerprint) -> Result<()> {
        let sql = "UPDATE forgotten_files SET lifted = 1 WHERE family = ? AND fingerprint = ? AND NOT lifted";
        self.change_hidings(sql, params![family.0, fingerprint.0])?;
        Ok(())
    }
}
