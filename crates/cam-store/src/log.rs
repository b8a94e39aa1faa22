//! The tables `log` and `log_texts`.
//!
//! A conversation's requests repeat the same placeholders. So each text is stored once for its
//! conversation, and an entry has only the hashes of its texts.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use cam_api::{AttachmentId, LogEntry, LoggedAttempt};
use cam_core::{
    hash::fold,
    keys::{ConversationKey, FamilyKey},
    state::IdSet,
    storage::{LogRows, NewLogEntry, Result},
    units::Timestamp,
};
use rusqlite::params;

use crate::rows::{Rows, from_json, to_json};

/// The most entries that are kept.
const KEPT_ENTRIES: i64 = 5000;
/// The most bytes that they may take, without their texts.
const KEPT_BYTES: i64 = 20_000_000;
/// Old entries are dropped once in this many, which spares most requests the work.
const TRIM_INTERVAL: i64 = 250;

impl LogRows for Rows<'_> {
    fn add_log_entry(&self, new: NewLogEntry<'_>) -> Result<()> {
        let conversation = new.conversation.map(|key| key.0);
        let mut hashes = Vec::new();
        if let Some(conversation) = new.conversation {
            hashes = self.add_log_texts(conversation, new.texts)?;
        }
        let sql =
            "INSERT INTO log (time, conversation, attempts, entry, texts) VALUES (?, ?, ?, ?, ?)";
        let row = params![
            new.entry.time as i64,
            conversation,
            to_json(&new.attempts),
            to_json(new.entry),
            hashes,
        ];
        self.execute(sql, row)?;
        if self.connection.last_insert_rowid() % TRIM_INTERVAL == 0 {
            self.trim_log()?;
        }
        Ok(())
    }
}

impl Rows<'_> {
    /// Stores the texts that the conversation's latest entry lacks. Returns the hashes of all.
    fn add_log_texts(&self, conversation: ConversationKey, texts: &[String]) -> Result<Vec<u8>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT texts FROM log WHERE conversation = ? ORDER BY key DESC LIMIT 1";
        let latest: Option<Vec<u8>> = self.first(sql, [conversation.0], |row| row.get(0))?;
        let known: HashSet<i64> = read_hashes(&latest.unwrap_or_default()).collect();
        let mut hashes = Vec::new();
        for text in texts {
            let hash = fold(0, text) as i64;
            if !known.contains(&hash) {
                let sql = "INSERT OR IGNORE INTO log_texts VALUES (?, ?, ?)";
                self.execute(sql, params![conversation.0, hash, text])?;
            }
            hashes.extend(hash.to_le_bytes());
        }
        Ok(hashes)
    }

    /// Deletes the oldest entries beyond the bounds, and the texts that only they had.
    fn trim_log(&self) -> Result<()> {
        let sql = "DELETE FROM log WHERE key IN (SELECT key FROM (
                SELECT key, row_number() OVER newest_first AS entries,
                    sum(octet_length(attempts) + octet_length(entry) + length(texts)) OVER newest_first AS bytes
                FROM log WINDOW newest_first AS (ORDER BY key DESC))
            WHERE entries > ? OR bytes > ?) RETURNING conversation";
        let trimmed: Vec<Option<i64>> =
            self.all(sql, [KEPT_ENTRIES, KEPT_BYTES], |row| row.get(0))?;
        let trimmed: HashSet<i64> = trimmed.into_iter().flatten().collect();
        for conversation in trimmed {
            let sql = "SELECT texts FROM log WHERE conversation = ?";
            let mut used = HashSet::new();
            self.all(sql, [conversation], |row| {
                used.extend(read_hashes(row.get_ref(0)?.as_blob()?));
                Ok(())
            })?;
            let sql = "DELETE FROM log_texts WHERE conversation = ?
                AND hash NOT IN (SELECT value FROM json_each(?))";
            self.execute(sql, params![conversation, to_json(&used)])?;
        }
        Ok(())
    }

    /// Returns the latest entries since a time, oldest first. `only` picks some conversations.
    pub fn log(
        &self,
        only: Option<&[ConversationKey]>,
        since: Timestamp,
        limit: u32,
    ) -> Result<Vec<LogEntry>> {
        let sql = "SELECT log.conversation, id, attempts, entry, texts FROM log
            LEFT JOIN conversations c ON c.key = log.conversation
            WHERE time >= ?2 AND (?1 IS NULL OR log.conversation IN (SELECT value FROM json_each(?1)))
            ORDER BY log.key DESC LIMIT ?3";
        let values = params![keys_as_json(only), since.0 as i64, limit];
        let found = self.all(sql, values, |row| {
            let attempts: Vec<LoggedAttempt> = from_json(row, 2)?;
            let last = attempts.last().cloned().unwrap_or_default();
            let entry = LogEntry {
                conversation: row.get(1)?,
                status: last.status,
                error: last.error,
                attempts,
                ..from_json(row, 3)?
            };
            let conversation: Option<i64> = row.get(0)?;
            Ok((conversation, entry, row.get::<_, Vec<u8>>(4)?))
        })?;

        let mut texts = HashMap::new();
        let mut entries = Vec::new();
        for (conversation, mut entry, hashes) in found.into_iter().rev() {
            for hash in read_hashes(&hashes) {
                let key = (conversation, hash);
                let text: &Option<String> = match texts.entry(key) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        let sql = "SELECT text FROM log_texts WHERE conversation = ? AND hash = ?";
                        new.insert(self.first(sql, key, |row| row.get(0))?)
                    }
                };
                entry.inserted.extend(text.clone());
            }
            entries.push(entry);
        }
        // An entry is written when its request ends, and requests overlap.
        entries.sort_by_key(|entry| entry.time);
        Ok(entries)
    }

    /// Erases the texts that name some attachments of a family's.
    pub(crate) fn erase_log_texts(&self, family: FamilyKey, ids: &IdSet) -> Result<()> {
        self.erase_log_texts_if(family, |text| names_any(text, ids))
    }

    /// Erases the indexes that have a line for one of these attachments. Such a line starts with its ID.
    pub(crate) fn erase_logged_indexes(&self, family: FamilyKey, ids: &IdSet) -> Result<()> {
        self.erase_log_texts_if(family, |text| {
            let mut first_words = text.lines().filter_map(|line| line.split(' ').next());
            first_words.any(|word| word.parse().is_ok_and(|id| ids.contains(id)))
        })
    }

    fn erase_log_texts_if(
        &self,
        family: FamilyKey,
        is_erased: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let sql = "SELECT conversation, hash, text FROM log_texts
            WHERE conversation IN (SELECT key FROM conversations WHERE family = ?)";
        let erased = self.all(sql, [family.0], |row| {
            let key: (i64, i64) = (row.get(0)?, row.get(1)?);
            Ok(is_erased(row.get_ref(2)?.as_str()?).then_some(key))
        })?;
        for key in erased.into_iter().flatten() {
            self.execute(
                "DELETE FROM log_texts WHERE conversation = ? AND hash = ?",
                key,
            )?;
        }
        Ok(())
    }

    /// Erases the errors of a family's requests, and of those that may have been its own. An error
    /// can repeat any part of its request.
    pub(crate) fn erase_log_errors(&self, family: FamilyKey) -> Result<()> {
        let sql = "UPDATE log SET attempts =
                (SELECT json_group_array(json_remove(value, '$.error')) FROM json_each(attempts))
            WHERE (conversation IS NULL OR conversation IN (SELECT key FROM conversations WHERE family = ?))
                AND (instr(attempts, '\"error\":\"') OR instr(attempts, '\"error\":{'))";
        self.execute(sql, [family.0])?;
        Ok(())
    }
}

/// Writes a list of conversations as a value for `json_each`.
pub(crate) fn keys_as_json(keys: Option<&[ConversationKey]>) -> Option<String> {
    let numbers: Vec<i64> = keys?.iter().map(|key| key.0).collect();
    Some(to_json(&numbers))
}

fn read_hashes(bytes: &[u8]) -> impl Iterator<Item = i64> {
    let (hashes, _) = bytes.as_chunks();
    hashes.iter().copied().map(i64::from_le_bytes)
}

fn names_any(text: &str, ids: &IdSet) -> bool {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    words
        .filter(|word| word.starts_with("IMG-") || word.starts_with("PDF-"))
        .filter_map(|word| word.parse::<AttachmentId>().ok())
        .any(|id| ids.contains(id))
}
