//! Deletes the rows of what the user forgets and of what expires.
//!
//! Three things outlive this: a family's counter, so that no ID is used twice; the IDs that were
//! deleted; and the fingerprints of the files that must not come back.

use std::time::Duration;

use cam_api::AttachmentId;
use cam_core::{
    hash::{Digest, FingerprintKey},
    keys::{ConversationKey, FamilyKey},
    state::{Compaction, Conversation, IdSet, Selection},
    storage::{AttachmentRows, ConversationRows, Result, StateRows},
    units::{ByteSize, Timestamp},
};
use rusqlite::params;

use crate::{
    attachments::{MANY, row_key},
    database::Sqlite,
    rows::{Rows, from_json, to_json, unsigned},
};

/// A family is not idle before this, however full the store is.
const MIN_IDLE: Duration = Duration::from_secs(24 * 3600);

/// The tables that have rows for each conversation.
const CONVERSATION_TABLES: [&str; 9] = [
    "states",
    "occurrences",
    "compactions",
    "turns",
    "join_keys",
    "calls",
    "requests",
    "totals",
    "notices",
];

/// What the user can have forgotten.
#[derive(Debug, Clone)]
pub enum Forgetting {
    /// These attachments, throughout their family.
    Attachments(FamilyKey, Vec<AttachmentId>),
    /// A conversation with its side chats and subagents. What the rest of its family also has, stays.
    Conversation(ConversationKey),
    /// Every conversation, and the learned limits.
    Everything,
}

/// When idle families expire. A limit that is `None` is off.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    /// For how long an idle family is kept.
    pub max_idle: Option<Duration>,
    /// How much the files may take in all.
    pub max_size: Option<ByteSize>,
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
            let mut deleter = self.deleter(rows, &mut deleted);
            match forgetting {
                Forgetting::Attachments(family, ids) => {
                    deleter.block_files(*family, ids)?;
                    deleter.delete_attachments(*family, &ids.iter().copied().collect())
                }
                Forgetting::Conversation(key) => deleter.delete_with_children(*key),
                Forgetting::Everything => {
                    rows.reset_learned_limits()?;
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

    /// Deletes the rows of whole idle families, oldest first, and never of one with a pin.
    pub fn expire(&self, retention: Retention, now: Timestamp) -> Result<Deleted> {
        let mut deleted = Deleted::default();
        for (family, updated) in self.read(|rows| rows.idle_families(None, now))? {
            let is_too_old = retention
                .max_idle
                .is_some_and(|max_idle| updated.plus(max_idle) <= now);
            if !is_too_old && !self.is_over(retention.max_size)? {
                break;
            }
            self.write(|rows| {
                // The user may have resumed it or pinned something meanwhile.
                if rows.idle_families(Some(family), now)?.is_empty() {
                    return Ok(());
                }
                self.deleter(rows, &mut deleted).delete_family(family)
            })?;
        }
        Ok(deleted)
    }

    fn is_over(&self, max_size: Option<ByteSize>) -> Result<bool> {
        let Some(max_size) = max_size else {
            return Ok(false);
        };
        let sql = "SELECT coalesce(sum(bytes), 0) FROM contents";
        let size = self.read(|rows| rows.first(sql, [], |row| unsigned(row, 0)))?;
        Ok(size > Some(max_size.0))
    }

    fn deleter<'a>(&self, rows: &'a Rows<'a>, deleted: &'a mut Deleted) -> Deleter<'a> {
        Deleter {
            rows,
            fingerprints: self.fingerprint_key,
            deleted,
        }
    }
}

impl Rows<'_> {
    /// Returns the families that may expire, each with its last use, oldest first.
    fn idle_families(
        &self,
        only: Option<FamilyKey>,
        now: Timestamp,
    ) -> Result<Vec<(FamilyKey, Timestamp)>> {
        let sql = "SELECT family, max(updated) AS latest FROM conversations
            WHERE listed AND family BETWEEN ? AND ? GROUP BY family
            HAVING latest < ? AND NOT max(owner IS NULL AND json_array_length(selection, '$.pinned') > 0)
            ORDER BY latest";
        let (first, last) = only.map_or((0, i64::MAX), |family| (family.0, family.0));
        self.all(sql, [first, last, now.minus(MIN_IDLE).0 as i64], |row| {
            Ok((FamilyKey(row.get(0)?), Timestamp(unsigned(row, 1)?)))
        })
    }
}

/// Deletes within one transaction.
struct Deleter<'a> {
    rows: &'a Rows<'a>,
    fingerprints: FingerprintKey,
    deleted: &'a mut Deleted,
}

impl Deleter<'_> {
    /// Keeps the attachments' files, and all that was made of them, from being stored again.
    fn block_files(&self, family: FamilyKey, ids: &[AttachmentId]) -> Result<()> {
        for id in ids.iter().copied().map(Some).chain([None]) {
            let key = row_key(family, id.map_or(MANY, |id| id.number));
            let sql = "SELECT digest FROM attachments WHERE key = ?1 UNION SELECT digest FROM copies WHERE attachment = ?1";
            for digest in self.rows.all(sql, [key], |row| row.get(0).map(Digest))? {
                let row = params![
                    family.0,
                    self.fingerprints.of(digest).0,
                    id.map(String::from)
                ];
                self.rows.execute(
                    "INSERT OR REPLACE INTO forgotten_files VALUES (?, ?, ?)",
                    row,
                )?;
            }
        }
        Ok(())
    }

    fn delete_family(&mut self, family: FamilyKey) -> Result<()> {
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
        for conversation in conversations {
            self.blank(conversation)?;
        }
        let mut heirs = Vec::new();
        for member in self.rows.members(family)? {
            if let Some(state) = self.rows.state(member.key)? {
                heirs.push((member.key, state.progress.attachments));
            }
        }
        let mut orphans = IdSet::default();
        for attachment in self.rows.attachments(family)? {
            match heirs.iter().find(|(_, ids)| ids.contains(attachment.id)) {
                Some((heir, _)) => {
                    let sql = "UPDATE attachments SET conversation = ? WHERE key = ?";
                    self.rows
                        .execute(sql, [heir.0, row_key(family, attachment.id.number)])?;
                }
                None => orphans.insert(attachment.id),
            }
        }
        self.delete_attachments(family, &orphans)
    }

    /// The conversation's own row stays, blank, to lead it back to its family's counter.
    fn blank(&self, conversation: &Conversation) -> Result<()> {
        let key = conversation.key.0;
        for table in CONVERSATION_TABLES {
            self.rows.execute(
                &format!("DELETE FROM {table} WHERE conversation = ?"),
                [key],
            )?;
        }
        let selection = Selection {
            revision: conversation.selection.revision.next(),
            ..Selection::new(conversation.selection.auto)
        };
        let sql = "UPDATE conversations SET listed = 0, title = '', selection = ?, turns = 0, attachments = 0, run = NULL
            WHERE key = ?";
        self.rows.execute(sql, params![to_json(&selection), key])?;
        Ok(())
    }

    fn delete_attachments(&mut self, family: FamilyKey, ids: &IdSet) -> Result<()> {
        // An overview may show any of them.
        for number in ids.numbers().chain([MANY]) {
            self.delete_files(row_key(family, number))?;
        }
        let sql = "SELECT forgotten FROM families WHERE key = ?";
        let mut forgotten: IdSet = self
            .rows
            .first(sql, [family.0], |row| from_json(row, 0))?
            .unwrap_or_default();
        forgotten.add_all(ids);
        self.rows.execute(
            "UPDATE families SET forgotten = ? WHERE key = ?",
            params![to_json(&forgotten), family.0],
        )?;

        for mut member in self.rows.members(family)? {
            self.erase_traces(&member, ids)?;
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
        rows.execute("DELETE FROM search WHERE rowid = ?", [key])?;
        for digest in digests {
            let sql = "DELETE FROM contents WHERE digest = ?1
                AND NOT EXISTS (SELECT 1 FROM attachments WHERE digest = ?1)
                AND NOT EXISTS (SELECT 1 FROM copies WHERE digest = ?1)";
            if rows.execute(sql, [digest.0])? > 0 {
                self.deleted.files.push(digest);
            }
        }
        Ok(())
    }

    /// Erases all that a conversation's rows say about some attachments.
    fn erase_traces(&self, conversation: &Conversation, ids: &IdSet) -> Result<()> {
        let rows = self.rows;
        let key = conversation.key;
        let Some(state) = rows.state(key)? else {
            return Ok(());
        };
        let mut is_title_affected = false;
        for mut record in rows.all_records(key)? {
            if record.digest.is_none() || record.id.is_some_and(|id| !ids.contains(id)) {
                continue;
            }
            record.forget();
            rows.save_record(key, &record)?;
            rows.save_decision(key, &record)?;
            if record.id.is_some() {
                rows.execute(
                    "UPDATE turns SET words = '' WHERE conversation = ? AND number = ?",
                    params![key.0, record.turn],
                )?;
                is_title_affected |= record.turn == 1 || conversation.is_child();
            }
        }
        // The title is the words that came with the first turn's attachments.
        if is_title_affected {
            rows.save_title(key, title_without_words(conversation))?;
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
