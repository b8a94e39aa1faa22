//! The tables `library`, `loans` and `attached`. The core's `library` has the rules.

use std::collections::{HashMap, hash_map::Entry};

use cam_api::{AttachmentId, Source};
use cam_core::{
    hash::Digest,
    keys::{ConversationKey, FamilyKey},
    state::{Conversation, IdSet, StoredAttachment},
    storage::{AttachmentRows, LibraryRows, Result},
};
use rusqlite::params;

use crate::{
    attachments::{row_key, row_keys},
    forget::{Cause, Deleted, Deleter},
    holders::IdsByFamily,
    rows::{Rows, to_json},
};

/// An attachment in a library.
#[derive(Debug, Clone)]
pub struct Starred {
    /// The project's folder. There is none until the conversation's requests have stated it.
    pub project: Option<String>,
    /// The family in which it was starred.
    pub family: FamilyKey,
    /// The attachment as that family has it.
    pub attachment: StoredAttachment,
    /// Whether it is pinned for the project.
    pub is_pinned: bool,
}

/// Returns the name of a conversation's library. Until its project is known, its family has a
/// library of its own, which no other can see.
fn library_of(conversation: &Conversation) -> String {
    match &conversation.project {
        Some(project) => project.clone(),
        None => unstated_library(conversation.family),
    }
}

/// No project's name begins with a space.
fn unstated_library(family: FamilyKey) -> String {
    format!(" {}", family.0)
}

/// A library has one entry for each file. If another family stars the same file, its row goes under
/// this name. Such a repeated star keeps the attachment from expiring, and nothing else.
fn repeated_star(family: FamilyKey, library: &str) -> String {
    format!(" {} in {library}", family.0)
}

/// This condition holds for the rows that are no repeated stars.
const IS_ENTRY: &str = "project NOT GLOB ' * in *'";
/// This condition holds for the entry of file `?2` in library `?1`, and for its repeated stars.
const IS_STAR_OF_FILE: &str =
    "digest = ?2 AND project IN (?1, ' ' || (attachment >> 32) || ' in ' || ?1)";

impl Rows<'_> {
    /// Returns a conversation's library, or every library, in the order of starring.
    pub fn library(&self, of: Option<&Conversation>) -> Result<Vec<Starred>> {
        self.select_starred("?1 IS NULL OR project = ?1", of.map(library_of))
    }

    fn select_starred(&self, condition: &str, library: Option<String>) -> Result<Vec<Starred>> {
        let sql = format!(
            "SELECT project, attachment, pinned FROM library WHERE ({condition}) AND {IS_ENTRY} ORDER BY rowid"
        );
        let found: Vec<(String, i64, bool)> = self.all(&sql, [library], |row| row.try_into())?;
        let mut starred = Vec::new();
        for (project, key, is_pinned) in found {
            starred.extend(self.attachment_at(key)?.map(|attachment| Starred {
                project: Some(project).filter(|project| !project.starts_with(' ')),
                family: FamilyKey(key >> 32),
                attachment,
                is_pinned,
            }));
        }
        Ok(starred)
    }

    /// Returns the numbers of a conversation's attachments whose files are in its library.
    pub fn starred_in(&self, conversation: &Conversation) -> Result<IdSet> {
        let sql = "SELECT key FROM library CROSS JOIN attachments INDEXED BY attachments_by_digest
            ON attachments.digest = library.digest WHERE project = ? AND key BETWEEN ? AND ?";
        let keys = row_keys(conversation.family);
        self.numbers(
            sql,
            params![library_of(conversation), keys.start(), keys.end()],
        )
    }

    /// Returns whether a file is in a conversation's library.
    pub fn is_starred(&self, conversation: &Conversation, digest: Digest) -> Result<bool> {
        let sql = "SELECT 1 FROM library WHERE digest = ? AND project = ?";
        self.exists(sql, params![digest.0, library_of(conversation)])
    }

    /// Returns the numbers of the attachments that were starred in a family.
    pub(crate) fn stars_of(&self, family: FamilyKey) -> Result<IdSet> {
        let sql = "SELECT attachment FROM library WHERE attachment BETWEEN ? AND ?";
        self.numbers(sql, row_keys(family).into_inner())
    }

    /// Returns the numbers of the attachments that a family has only from the library. One that
    /// the user has also uploaded or pinned there is its own.
    pub(crate) fn loans_of(&self, family: FamilyKey) -> Result<IdSet> {
        let sql = "SELECT attachment FROM loans JOIN attachments a ON a.key = attachment
            WHERE attachment BETWEEN ?1 AND ?2 AND NOT EXISTS (
                SELECT 1 FROM conversations c CROSS JOIN occurrences o ON o.conversation = c.key
                WHERE family = ?3 AND o.digest = a.digest AND kind = 'upload')";
        let keys = row_keys(family);
        let mut loans = self.numbers(sql, [*keys.start(), *keys.end(), family.0])?;
        if !loans.is_empty() {
            for member in self.members(family)? {
                loans = loans.without(&member.selection.pinned.into_iter().collect());
            }
        }
        Ok(loans)
    }

    /// Returns the keys of the attachments that were lent of this one, if it is in a library.
    pub(crate) fn loans_of_entry(&self, attachment: i64) -> Result<Vec<i64>> {
        let sql = "SELECT a.key FROM library l
            CROSS JOIN attachments a INDEXED BY attachments_by_digest ON a.digest = l.digest
            WHERE l.attachment = ? AND a.key IN (SELECT attachment FROM loans)
                AND EXISTS (SELECT 1 FROM conversations WHERE family = a.key >> 32 AND project = l.project)";
        self.all(sql, [attachment], |row| row.get(0))
    }

    /// Makes those loans a family's own whose files its tools have returned too. Returns the others.
    pub(crate) fn keep_tool_outputs(
        &self,
        family: FamilyKey,
        loans: Vec<AttachmentId>,
    ) -> Result<Vec<AttachmentId>> {
        let sql = "SELECT 1 FROM conversations c CROSS JOIN occurrences o ON o.conversation = c.key
            WHERE family = ? AND o.attachment = ? AND kind = 'tool_output'";
        let mut only_lent = Vec::new();
        for id in loans {
            if self.exists(sql, params![family.0, id.to_string()])? {
                self.end_loan(family, id)?;
            } else {
                only_lent.push(id);
            }
        }
        Ok(only_lent)
    }

    fn numbers(&self, sql: &str, values: impl rusqlite::Params) -> Result<IdSet> {
        let mut numbers = IdSet::default();
        for key in self.all(sql, values, |row| row.get::<_, i64>(0))? {
            numbers.insert_number(key as u32);
        }
        Ok(numbers)
    }

    /// Adds an attachment to its conversation's library. If that has its file already from another
    /// family, the entry stays as it is, and this attachment is kept from expiring too.
    pub fn star(&self, conversation: &Conversation, attachment: &StoredAttachment) -> Result<()> {
        let key = row_key(conversation.family, attachment.id.number);
        let sql = "INSERT OR IGNORE INTO library (project, digest, attachment) VALUES (?, ?, ?)";
        let library = library_of(conversation);
        if self.execute(sql, params![library, attachment.digest.0, key])? > 0 {
            return self.end_loan(conversation.family, attachment.id);
        }
        if !self.exists("SELECT 1 FROM library WHERE attachment = ?", [key])? {
            let repeated = repeated_star(conversation.family, &library);
            self.execute(sql, params![repeated, attachment.digest.0, key])?;
        }
        Ok(())
    }

    /// Sets whether a file of a conversation's library is pinned for the project.
    pub fn set_project_pin(&self, of: &Conversation, digest: Digest, is_on: bool) -> Result<()> {
        let sql = "UPDATE library SET pinned = ? WHERE project = ? AND digest = ?";
        self.execute(sql, params![is_on, library_of(of), digest.0])?;
        Ok(())
    }

    /// Returns the conversations that work in a project, without their children.
    pub fn conversations_in(&self, project: &str) -> Result<Vec<Conversation>> {
        let rest = "WHERE c.project = ? AND c.listed AND c.owner IS NULL";
        self.select_conversations(rest, [project])
    }

    /// Takes files out of the libraries of a family's conversations, whoever starred them there.
    /// Returns the loans of those files.
    pub(crate) fn unstar(&self, family: FamilyKey, digests: &[Digest]) -> Result<IdsByFamily> {
        let loans = self.loans_from(family, digests)?;
        for (library, digest) in self.library_entries(family, digests)? {
            let sql = format!("DELETE FROM library WHERE {IS_STAR_OF_FILE}");
            self.execute(&sql, params![library, digest.0])?;
        }
        Ok(loans)
    }

    /// Returns the conversations of the stars that [`Self::unstar`] would take away.
    pub fn conversations_that_starred(
        &self,
        family: FamilyKey,
        digests: &[Digest],
    ) -> Result<Vec<ConversationKey>> {
        let sql = format!(
            "SELECT conversation FROM attachments
            WHERE key IN (SELECT attachment FROM library WHERE {IS_STAR_OF_FILE})"
        );
        let mut keys = Vec::new();
        for (library, digest) in self.library_entries(family, digests)? {
            let values = params![library, digest.0];
            keys.extend(self.all(&sql, values, |row| row.get(0).map(ConversationKey))?);
        }
        Ok(keys)
    }

    /// Returns the attachments that families have borrowed of the files that [`Self::unstar`] would
    /// take out.
    pub(crate) fn loans_from(&self, family: FamilyKey, digests: &[Digest]) -> Result<IdsByFamily> {
        let sql = "SELECT attachment FROM attachments INDEXED BY attachments_by_digest
            JOIN loans ON attachment = key WHERE digest = ?
            AND EXISTS (SELECT 1 FROM conversations WHERE family = attachment >> 32 AND project = ?)";
        let mut loans = IdsByFamily::new();
        let mut still_lent = HashMap::new();
        for (library, digest) in self.library_entries(family, digests)? {
            for key in self.all(sql, params![digest.0, library], |row| row.get::<_, i64>(0))? {
                let borrower = FamilyKey(key >> 32);
                let lent = match still_lent.entry(borrower) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(self.loans_of(borrower)?),
                };
                if lent.contains_number(key as u32)
                    && let Some(attachment) = self.attachment(borrower, key as u32)?
                {
                    loans.entry(borrower).or_default().push(attachment.id);
                }
            }
        }
        Ok(loans)
    }

    /// Returns the library and the file of each entry that a family's conversations have for these
    /// files.
    pub(crate) fn library_entries(
        &self,
        family: FamilyKey,
        digests: &[Digest],
    ) -> Result<Vec<(String, Digest)>> {
        let sql = "SELECT project FROM library WHERE digest = ?1 AND (attachment >> 32 = ?2
            OR project IN (SELECT project FROM conversations WHERE family = ?2))";
        let mut entries = Vec::new();
        for &digest in digests {
            let libraries = self.all(sql, params![digest.0, family.0], |row| row.get(0))?;
            entries.extend(libraries.into_iter().map(|library| (library, digest)));
        }
        Ok(entries)
    }

    /// Returns the files of those of a family's attachments that the library's entries name.
    pub(crate) fn files_starred_as(
        &self,
        family: FamilyKey,
        ids: &[AttachmentId],
    ) -> Result<Vec<Digest>> {
        let ids: IdSet = ids.iter().copied().collect();
        let sql = format!(
            "SELECT attachment, digest FROM library WHERE attachment BETWEEN ? AND ? AND {IS_ENTRY}"
        );
        let entries = self.all(&sql, row_keys(family).into_inner(), |row| {
            let is_named = ids.contains_number(row.get::<_, i64>(0)? as u32);
            Ok(is_named.then_some(Digest(row.get(1)?)))
        })?;
        Ok(entries.into_iter().flatten().collect())
    }

    /// Returns the starred files, in any library, that have the bytes or the pixels of these
    /// attachments.
    pub(crate) fn starred_files_like(
        &self,
        family: FamilyKey,
        ids: &[AttachmentId],
    ) -> Result<Vec<Digest>> {
        let sql = "SELECT DISTINCT l.digest FROM attachments a JOIN contents own ON own.digest = a.digest
            CROSS JOIN library l JOIN contents starred ON starred.digest = l.digest
            WHERE a.key = ? AND (l.digest = a.digest OR starred.facts ->> 'pixels' = own.facts ->> 'pixels')";
        let mut digests = Vec::new();
        for id in ids {
            let key = row_key(family, id.number);
            digests.extend(self.all(sql, [key], |row| row.get(0).map(Digest))?);
        }
        Ok(digests)
    }

    /// Returns whether any of these attachments has stood in a request of a family's.
    pub(crate) fn has_occurrence_of(
        &self,
        family: FamilyKey,
        ids: &[AttachmentId],
    ) -> Result<bool> {
        let sql = "SELECT 1 FROM conversations c CROSS JOIN occurrences o ON o.conversation = c.key
            WHERE family = ? AND o.attachment IN (SELECT value FROM json_each(?))";
        self.exists(sql, params![family.0, to_json(&ids)])
    }

    /// Takes back what was attached to a conversation's next prompt. Its family keeps only what it
    /// has had in another way. The caller deletes the files.
    pub(crate) fn take_back_attached(
        &self,
        conversation: &Conversation,
        ids: &IdSet,
    ) -> Result<Deleted> {
        self.remove_attached(conversation.key, ids)?;
        let mut deleted = Deleted::default();
        let family = conversation.family;
        for attachment in self.attachments_numbered(family, ids)? {
            let id = attachment.id;
            let key = row_key(family, id.number);
            let sql = "SELECT 1 FROM attached WHERE attachment = ?1 UNION SELECT 1 FROM library WHERE attachment = ?1";
            if attachment.origin.source == Source::Attached
                && !self.exists(sql, [key])?
                && !self.has_occurrence_of(family, &[id])?
            {
                Deleter::new(self, Cause::Expiry, &mut deleted).end_loans(
                    family,
                    &[id],
                    Cause::Expiry,
                )?;
            }
        }
        Ok(deleted)
    }

    /// Deletes what these tables say of an attachment.
    pub(crate) fn delete_from_library(&self, attachment: i64) -> Result<()> {
        for table in ["library", "loans", "attached"] {
            let sql = format!("DELETE FROM {table} WHERE attachment = ?");
            self.execute(&sql, [attachment])?;
        }
        Ok(())
    }
}

impl LibraryRows for Rows<'_> {
    fn save_project(&self, conversation: &Conversation, project: &str) -> Result<()> {
        let sql = "UPDATE conversations SET project = ? WHERE key = ?";
        self.execute(sql, params![project, conversation.key.0])?;
        let sql = "UPDATE OR IGNORE library SET project = ? WHERE project = ?";
        self.execute(sql, params![project, unstated_library(conversation.family)])?;
        Ok(())
    }

    fn missing_project_pins(&self, conversation: &Conversation) -> Result<Vec<StoredAttachment>> {
        let pins = self.select_starred("project = ?1 AND pinned", conversation.project.clone())?;
        let mut missing = Vec::new();
        for Starred { attachment, .. } in pins {
            let known = self.attachment_with_digest(conversation.family, attachment.digest)?;
            if known.is_none() {
                missing.push(attachment);
            }
        }
        Ok(missing)
    }

    fn add_loan(&self, family: FamilyKey, id: AttachmentId) -> Result<()> {
        let key = row_key(family, id.number);
        self.execute("INSERT OR IGNORE INTO loans VALUES (?)", [key])?;
        // Search finds it through the library, and must not find it twice.
        self.delete_from_search(key)
    }

    fn borrowed_by(&self, family: FamilyKey) -> Result<IdSet> {
        let sql = "SELECT attachment FROM loans WHERE attachment BETWEEN ? AND ?";
        self.numbers(sql, row_keys(family).into_inner())
    }

    fn end_loan(&self, family: FamilyKey, id: AttachmentId) -> Result<()> {
        let key = row_key(family, id.number);
        if self.execute("DELETE FROM loans WHERE attachment = ?", [key])? > 0 {
            self.add_search_texts(key, &Default::default())?;
        }
        Ok(())
    }

    fn add_attached(&self, conversation: ConversationKey, id: AttachmentId) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO attached
            SELECT key, (family << 32) + ? FROM conversations WHERE key = ?";
        self.execute(sql, params![id.number, conversation.0])?;
        Ok(())
    }

    fn remove_attached(&self, conversation: ConversationKey, numbers: &IdSet) -> Result<()> {
        for number in numbers.numbers() {
            let sql = "DELETE FROM attached WHERE conversation = ? AND attachment & 0xffffffff = ?";
            self.execute(sql, params![conversation.0, number])?;
        }
        Ok(())
    }
}
