//! Deletes the rows of what the user forgets and of what expires.
//!
//! Three things outlive this: a family's counter, so that no ID is used twice; the IDs that were
//! deleted; and the fingerprints of the files that must not come back.

use std::collections::BTreeSet;

use cam_api::AttachmentId;
use cam_core::{
    hash::{Digest, Fingerprint},
    keys::{ConversationKey, FamilyKey},
    state::{Compaction, Conversation, IdSet, Progress, Selection},
    storage::{AttachmentRows, ConversationRows, HidingRows, LibraryRows, Result, StateRows},
};
use rusqlite::params;

use crate::{
    attachments::{MANY, row_key},
    database::Sqlite,
    hidings::EVERY_FAMILY,
    holders::IdsByFamily,
    rows::{Rows, from_json, to_json},
};

/// The tables that have rows for each conversation.
const CONVERSATION_TABLES: [&str; 12] = [
    "states",
    "occurrences",
    "compactions",
    "turns",
    "join_keys",
    "calls",
    "requests",
    "usage",
    "log",
    "log_texts",
    "attached",
    "notices",
];

/// What the user can have forgotten.
#[derive(Debug, Clone)]
pub enum Forgetting {
    /// These attachments of a conversation's, throughout its family and the copies of its history.
    Attachments(ConversationKey, Vec<AttachmentId>),
    /// The files of these attachments, in all conversations, present and future. They may be
    /// forgotten in this one already.
    Everywhere(ConversationKey, Vec<AttachmentId>),
    /// A conversation with its side chats and subagents. What the rest of its family also has, stays.
    Conversation(ConversationKey),
    /// Every conversation, and the learned limits.
    Everything,
}

/// Why rows are deleted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The user wants them gone, so the files must not come back.
    Forgetting,
    /// They were idle, so the files may be stored again.
    Expiry,
}

/// What a deletion has removed.
#[derive(Debug, Default)]
pub struct Deleted {
    /// How many attachments are gone.
    pub attachments: u32,
    /// The files that no row names any more.
    pub files: Vec<Digest>,
    /// The families that were touched.
    pub families: Vec<FamilyKey>,
}

impl Sqlite {
    /// Deletes rows. The caller deletes the files.
    pub fn forget(&self, forgetting: &Forgetting) -> Result<Deleted> {
        let mut deleted = Deleted::default();
        self.write(|rows| {
            let mut deleter = Deleter::new(rows, Cause::Forgetting, &mut deleted);
            match forgetting {
                Forgetting::Attachments(key, ids) => {
                    let family = deleter.act_in(*key)?;
                    deleter.delete_with_copies(family, &rows.with_twins(family, ids)?)
                }
                Forgetting::Everywhere(key, ids) => {
                    let family = deleter.act_in(*key)?;
                    deleter.delete_everywhere(family, ids)
                }
                Forgetting::Conversation(key) => {
                    deleter.act_in(*key)?;
                    deleter.delete_with_children(*key)
                }
                Forgetting::Everything => {
                    rows.reset_learned_limits()?;
                    rows.execute("DELETE FROM log", [])?;
                    let families = rows.all("SELECT key FROM families", [], |row| {
                        row.get(0).map(FamilyKey)
                    })?;
                    families
                        .into_iter()
                        .try_for_each(|family| deleter.delete_family(family))
                }
            }
        })?;
        Ok(deleted)
    }

    /// Takes files out of the library of a family's project, and deletes the rows of the attachments
    /// that were only lent. The caller deletes the files.
    pub fn unstar(&self, family: FamilyKey, digests: &[Digest]) -> Result<Deleted> {
        let mut deleted = Deleted::default();
        self.write(|rows| Deleter::new(rows, Cause::Expiry, &mut deleted).unstar(family, digests))?;
        Ok(deleted)
    }
}

/// Deletes within one transaction.
pub(crate) struct Deleter<'a> {
    rows: &'a Rows<'a>,
    cause: Cause,
    /// The conversation in which the user has asked for this, and its family.
    made_in: Option<(ConversationKey, FamilyKey)>,
    deleted: &'a mut Deleted,
}

impl<'a> Deleter<'a> {
    pub fn new(rows: &'a Rows<'a>, cause: Cause, deleted: &'a mut Deleted) -> Self {
        Self {
            rows,
            cause,
            made_in: None,
            deleted,
        }
    }

    /// Notes the conversation in which the user has asked for this, and returns its family.
    fn act_in(&mut self, key: ConversationKey) -> Result<FamilyKey> {
        let family = self.rows.conversation(key)?.family;
        self.made_in = Some((key, family));
        Ok(family)
    }

    /// Keeps an attachment's file, and all that was made of it, from being stored again in `scope`.
    fn block_files(
        &self,
        family: FamilyKey,
        id: Option<AttachmentId>,
        scope: FamilyKey,
    ) -> Result<()> {
        let key = row_key(family, id.map_or(MANY, |id| id.number));
        for fingerprint in self.rows.fingerprints_of(key)? {
            self.block_file(fingerprint, id, scope)?;
        }
        Ok(())
    }

    fn block_file(
        &self,
        fingerprint: Fingerprint,
        id: Option<AttachmentId>,
        scope: FamilyKey,
    ) -> Result<()> {
        self.rows.add_forgotten_file(scope, fingerprint, id)?;
        if let Some((conversation, own_family)) = self.made_in
            && (scope == own_family || scope == EVERY_FAMILY)
        {
            let sql = "UPDATE forgotten_files SET made_in = ? WHERE family = ? AND fingerprint = ?";
            self.rows
                .execute(sql, params![conversation.0, scope.0, fingerprint.0])?;
        }
        Ok(())
    }

    /// Deletes attachments here, and in the families that began as copies of this one's history.
    fn delete_with_copies(&mut self, family: FamilyKey, ids: &[AttachmentId]) -> Result<()> {
        self.unstar_for_forgetting(family, ids)?;
        for (other, ids) in self.rows.copies_of(family, ids)? {
            self.delete_attachments(other, &ids)?;
        }
        self.delete_attachments(family, ids)
    }

    /// Takes the pictures of these attachments out of the library, and leaves the attachments alone.
    fn unstar_for_forgetting(&mut self, family: FamilyKey, ids: &[AttachmentId]) -> Result<()> {
        for &id in ids {
            self.rows.end_loan(family, id)?;
        }
        self.unstar(family, &self.rows.starred_files_like(family, ids)?)
    }

    /// Takes files out of the library, and out of the families that have them only from there.
    fn unstar(&mut self, family: FamilyKey, digests: &[Digest]) -> Result<()> {
        for (borrower, mut ids) in self.rows.unstar(family, digests)? {
            if self.cause == Cause::Forgetting {
                self.block_files(borrower, None, borrower)?;
            } else {
                ids = self.rows.keep_tool_outputs(borrower, ids)?;
                if ids.is_empty() {
                    continue;
                }
            }
            // What a family has never had needs no keeping out of its history.
            let was_used = self.rows.has_occurrence_of(borrower, &ids)?;
            let cause = if was_used { self.cause } else { Cause::Expiry };
            self.end_loans(borrower, &ids, cause)?;
        }
        Ok(())
    }

    /// Deletes attachments that were only lent. They do not count among the deleted ones.
    pub fn end_loans(
        &mut self,
        family: FamilyKey,
        ids: &[AttachmentId],
        cause: Cause,
    ) -> Result<()> {
        let count = self.deleted.attachments;
        let mut deleter = Deleter::new(self.rows, cause, self.deleted);
        deleter.made_in = self.made_in;
        deleter.delete_attachments(family, ids)?;
        self.deleted.attachments = count;
        Ok(())
    }

    fn delete_everywhere(&mut self, family: FamilyKey, ids: &[AttachmentId]) -> Result<()> {
        let mut attachments = Vec::new();
        for id in ids {
            attachments.extend(self.rows.attachment(family, id.number)?);
        }
        let forgotten = self.rows.forgotten_fingerprints(family, ids)?;
        attachments.extend(self.rows.attachments_with(&forgotten)?);
        for fingerprint in forgotten {
            self.block_file(fingerprint, None, EVERY_FAMILY)?;
        }
        self.unstar_for_forgetting(family, ids)?;
        let mut holders = IdsByFamily::new();
        for (holder, attachment) in self.rows.holders_of(&attachments)? {
            self.block_files(holder, Some(attachment.id), EVERY_FAMILY)?;
            holders.entry(holder).or_default().push(attachment.id);
        }
        for (holder, ids) in holders {
            self.delete_attachments(holder, &ids)?;
        }
        Ok(())
    }

    pub fn delete_family(&mut self, family: FamilyKey) -> Result<()> {
        let members = self.rows.members(family)?;
        self.delete_conversations(family, &members)
    }

    fn delete_with_children(&mut self, key: ConversationKey) -> Result<()> {
        let conversation = self.rows.conversation(key)?;
        let family = conversation.family;
        let mut conversations = self.rows.children(&conversation)?;
        conversations.push(conversation);
        self.delete_conversations(family, &conversations)
    }

    /// Deletes conversations, and the attachments that no other member of the family has.
    fn delete_conversations(
        &mut self,
        family: FamilyKey,
        conversations: &[Conversation],
    ) -> Result<()> {
        let loans = self.rows.loans_of(family)?;
        for conversation in conversations {
            self.blank(conversation, &loans)?;
        }
        if self.cause == Cause::Expiry {
            self.keep_stars(family, conversations)?;
        }
        let mut heirs = Vec::new();
        for member in self.rows.members(family)? {
            if self.rows.state(member.key)?.is_some() {
                heirs.push((member.key, self.rows.held_by(&member)?));
            }
        }
        let mut orphans = Vec::new();
        for attachment in self.rows.attachments(family)? {
            match heirs.iter().find(|(_, ids)| ids.contains(attachment.id)) {
                Some((heir, _)) => {
                    let sql = "UPDATE attachments SET conversation = ? WHERE key = ?";
                    self.rows
                        .execute(sql, [heir.0, row_key(family, attachment.id.number)])?;
                }
                None => orphans.push(attachment.id),
            }
        }
        let (lent, own): (Vec<_>, Vec<_>) = orphans.iter().partition(|&&id| loans.contains(id));
        // Any member may have been told the ID of a loan.
        if !lent.is_empty() && (heirs.is_empty() || self.cause == Cause::Expiry) {
            self.end_loans(family, &lent, self.cause)?;
        }
        self.delete_attachments(family, &own)
    }

    /// Starred attachments never expire. One conversation stays listed for them, with only its title.
    fn keep_stars(&self, family: FamilyKey, expired: &[Conversation]) -> Result<()> {
        let stars = self.rows.stars_of(family)?;
        let mut listed = expired.iter().filter(|one| one.is_listed);
        let keeper = listed.clone().find(|one| !one.is_child()).or(listed.next());
        let Some(keeper) = keeper.filter(|_| !stars.is_empty()) else {
            return Ok(());
        };
        self.rows.mark_in_use(keeper.key, None, keeper.updated)?;
        self.rows.save_title(keeper.key, &keeper.title)?;
        if let Some(project) = &keeper.project {
            self.rows.save_project(keeper, project)?;
        }
        let progress = Progress {
            attachments: stars.clone(),
            pruned: stars,
            ..Progress::default()
        };
        self.rows.save_progress(keeper, &progress)
    }

    /// The conversation's own row stays, blank, to lead it back to its family's counter.
    fn blank(&self, conversation: &Conversation, loans: &IdSet) -> Result<()> {
        let key = conversation.key.0;
        let mut selection = Selection {
            revision: conversation.selection.revision.next(),
            forgotten: conversation.selection.forgotten.clone(),
            // What is starred or lent outlives this, and must stay hidden.
            unchecked: conversation.selection.unchecked.clone(),
            paused: conversation.selection.paused,
            ..Selection::new(conversation.selection.auto)
        };
        let is_forgetting = self.cause == Cause::Forgetting;
        if is_forgetting {
            let held = self.rows.held_by(conversation)?;
            let mut own = self.rows.attachments(conversation.family)?;
            own.retain(|attachment| held.contains(attachment.id));
            let own: Vec<_> = own.iter().map(|attachment| attachment.id).collect();
            let with_twins = self.rows.with_twins(conversation.family, &own)?;
            selection.forgotten.extend(with_twins);
            selection.forgotten.add_all(loans);
        }
        let was_title_erased = !conversation.is_listed && conversation.is_title_erased;
        for table in CONVERSATION_TABLES {
            let sql = format!("DELETE FROM {table} WHERE conversation = ?");
            self.rows.execute(&sql, [key])?;
        }
        let sql = "UPDATE conversations SET listed = 0, title = '', is_title_erased = ?1 OR ?2,
            was_forgotten = ?1 OR was_forgotten, selection = ?3,
            turns = 0, attachments = 0, run = NULL, project = NULL WHERE key = ?4";
        self.rows.execute(
            sql,
            params![is_forgetting, was_title_erased, to_json(&selection), key],
        )?;
        Ok(())
    }

    fn delete_attachments(&mut self, family: FamilyKey, ids: &[AttachmentId]) -> Result<()> {
        self.unstar(family, &self.rows.files_starred_as(family, ids)?)?;
        if self.cause == Cause::Forgetting && !ids.is_empty() {
            self.rows
                .erase_from_neighbours(family, &ids.iter().copied().collect())?;
        }
        // An overview may show any of them.
        for id in ids.iter().copied().map(Some).chain([None]) {
            if self.cause == Cause::Forgetting {
                self.block_files(family, id, family)?;
            }
            self.delete_files(row_key(family, id.map_or(MANY, |id| id.number)))?;
        }
        let ids: IdSet = ids.iter().copied().collect();
        self.rows.add_forgotten_ids(family, &ids)?;
        self.rows.erase_log_texts(family, &ids)?;
        if self.cause == Cause::Forgetting {
            self.rows.erase_log_errors(family)?;
        }

        for mut member in self.rows.members(family)? {
            self.erase_traces(&member, &ids)?;
            if !member.is_child() {
                member.selection.forget(|id| ids.contains(id));
                self.rows.save_selection(member.key, &member.selection)?;
            }
        }
        self.deleted.families.push(family);
        Ok(())
    }

    /// Deletes an attachment's row and those of its copies.
    fn delete_files(&mut self, key: i64) -> Result<()> {
        let rows = self.rows;
        let read_digest = |row: &rusqlite::Row<'_>| row.get(0).map(Digest);
        let mut digests = rows.all(
            "DELETE FROM attachments WHERE key = ? RETURNING digest",
            [key],
            read_digest,
        )?;
        self.deleted.attachments += digests.len() as u32;
        digests.extend(rows.all(
            "DELETE FROM copies WHERE attachment = ? RETURNING digest",
            [key],
            read_digest,
        )?);
        rows.delete_from_search(key)?;
        rows.delete_from_library(key)?;
        self.deleted
            .files
            .extend(rows.delete_unused_contents(digests)?);
        Ok(())
    }

    /// Erases all that a conversation's rows say about some attachments.
    fn erase_traces(&self, conversation: &Conversation, ids: &IdSet) -> Result<()> {
        let rows = self.rows;
        let key = conversation.key;
        let Some(state) = rows.state(key)? else {
            return Ok(());
        };
        let mut affected_turns = BTreeSet::new();
        let mut remaining_turns = BTreeSet::new();
        for mut record in rows.all_records(key)? {
            if record.digest.is_none() {
                continue;
            }
            if record.id.is_some_and(|id| !ids.contains(id)) {
                remaining_turns.extend(record.own_id().map(|_| record.turn));
                continue;
            }
            record.forget();
            rows.save_record(key, &record)?;
            rows.save_decision(key, &record)?;
            affected_turns.extend(record.id.map(|_| record.turn));
        }
        // A turn's words go with the last of its attachments, since each of them holds those words.
        for &turn in affected_turns.difference(&remaining_turns) {
            let sql = "UPDATE turns SET words = '' WHERE conversation = ? AND number = ?";
            rows.execute(sql, params![key.0, turn])?;
            if turn == 1 || conversation.parent.is_some() {
                let sql = "UPDATE conversations SET title = ?, is_title_erased = 1 WHERE key = ?";
                rows.execute(sql, params![title_without_words(conversation), key.0])?;
            }
        }

        let sql = "SELECT compaction FROM compactions WHERE conversation = ?";
        for mut compaction in rows.all(sql, [key.0], |row| from_json::<Compaction>(row, 0))? {
            if let Some(index) = &mut compaction.index
                && index.lines.iter().any(|(id, _)| ids.contains(*id))
            {
                index.lines.retain(|(id, _)| !ids.contains(*id));
                rows.save_compaction(key, &compaction)?;
            }
        }
        // This counts the conversation's attachments again.
        rows.save_progress(conversation, &state.progress)
    }
}

fn title_without_words(conversation: &Conversation) -> &str {
    match conversation.title.split_once(": ") {
        // Only agents name a folder. Another client's colon is one of the user's own.
        Some((folder, _)) if conversation.agent != "other" => folder,
        _ => "…",
    }
}
