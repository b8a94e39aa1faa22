//! The tables `attachments`, `contents` and `copies`.

use std::{collections::HashSet, ops::RangeInclusive};

use cam_api::AttachmentId;
use cam_core::{
    hash::Digest,
    history::Origin,
    keys::{ConversationKey, FamilyKey},
    library::follow_note,
    notes::StoredNote,
    state::{Conversation, FileInfo, IdSet, KnownFile, StoredAttachment},
    storage::{AttachmentRows, CopyKind, NewAttachment, NewCopy, Result},
};
use rusqlite::{Row, params};

use crate::rows::{Rows, from_json, to_json};

/// Stands for the number of an ID where a copy shows many attachments.
pub(crate) const MANY: u32 = 0;

/// Returns the key of an attachment's row. A family's rows are thereby one range.
pub(crate) fn row_key(family: FamilyKey, number: u32) -> i64 {
    family.0 << 32 | i64::from(number)
}

pub(crate) fn row_keys(family: FamilyKey) -> RangeInclusive<i64> {
    row_key(family, 0)..=row_key(family, u32::MAX)
}

/// Completes a query for attachments.
macro_rules! select_attachments {
    ($rest:literal) => {
        concat!(
            "SELECT key, digest, facts, conversation, turn, source, name, page, words, note, reply, headline FROM attachments ",
            $rest
        )
    };
}

fn read(row: &Row<'_>) -> rusqlite::Result<StoredAttachment> {
    let file: FileInfo = from_json(row, 2)?;
    Ok(StoredAttachment {
        id: AttachmentId {
            number: row.get::<_, i64>(0)? as u32,
            kind: file.kind(),
        },
        digest: Digest(row.get(1)?),
        file,
        conversation: ConversationKey(row.get(3)?),
        turn: row.get(4)?,
        origin: Origin {
            source: from_json(row, 5)?,
            name: row.get(6)?,
            page: row.get(7)?,
            words: row.get(8)?,
            reply: row.get(10)?,
        },
        note: from_json::<StoredNote>(row, 9)?.note,
        headline: row.get(11)?,
    })
}

fn kind_name(kind: CopyKind) -> &'static str {
    match kind {
        CopyKind::Fetched => "fetched",
        CopyKind::Fitted => "fitted",
        CopyKind::Thumbnail => "thumbnail",
    }
}

impl Rows<'_> {
    pub(crate) fn attachment_at(&self, key: i64) -> Result<Option<StoredAttachment>> {
        self.first(
            select_attachments!("JOIN contents USING (digest) WHERE key = ?"),
            [key],
            read,
        )
    }

    fn attachments_at(&self, keys: RangeInclusive<i64>) -> Result<Vec<StoredAttachment>> {
        let sql = select_attachments!(
            "JOIN contents USING (digest) WHERE key BETWEEN ? AND ? ORDER BY key"
        );
        self.all(sql, keys.into_inner(), read)
    }

    /// Returns an attachment's thumbnail, if one has been made.
    pub fn thumbnail(
        &self,
        family: FamilyKey,
        id: AttachmentId,
    ) -> Result<Option<(Digest, FileInfo)>> {
        let sql = "SELECT digest, facts FROM copies JOIN contents USING (digest)
            WHERE attachment = ? AND kind = 'thumbnail'";
        self.first(sql, [row_key(family, id.number)], |row| {
            Ok((Digest(row.get(0)?), from_json(row, 1)?))
        })
    }

    fn add_content(&self, digest: Digest, file: &FileInfo) -> Result<()> {
        let row = params![digest.0, file.bytes.0 as i64, to_json(file)];
        self.execute("INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", row)?;
        Ok(())
    }

    /// Deletes the rows of those files that are no attachment and no copy any more, and returns them.
    pub(crate) fn delete_unused_contents(&self, digests: Vec<Digest>) -> Result<Vec<Digest>> {
        let sql = "DELETE FROM contents WHERE digest = ?1
            AND NOT EXISTS (SELECT 1 FROM attachments WHERE digest = ?1)
            AND NOT EXISTS (SELECT 1 FROM copies WHERE digest = ?1)";
        let mut unused = Vec::new();
        for digest in digests {
            if self.execute(sql, [digest.0])? > 0 {
                unused.push(digest);
            }
        }
        Ok(unused)
    }

    /// Records that some of a family's IDs no longer stand for anything.
    pub(crate) fn add_forgotten_ids(&self, family: FamilyKey, ids: &IdSet) -> Result<()> {
        let sql = "SELECT forgotten FROM families WHERE key = ?";
        let forgotten = self.first(sql, [family.0], |row| from_json(row, 0))?;
        let mut forgotten: IdSet = forgotten.unwrap_or_default();
        forgotten.add_all(ids);
        let sql = "UPDATE families SET forgotten = ? WHERE key = ?";
        self.execute(sql, params![to_json(&forgotten), family.0])?;
        Ok(())
    }

    /// Returns these attachments, and the family's others that have the same pixels as one of them.
    pub fn with_twins(&self, family: FamilyKey, ids: &[AttachmentId]) -> Result<Vec<AttachmentId>> {
        let named: IdSet = ids.iter().copied().collect();
        let mut attachments = self.attachments(family)?;
        let of_named = attachments
            .iter()
            .filter(|attachment| named.contains(attachment.id));
        let pixels: HashSet<_> = of_named
            .filter_map(|attachment| attachment.file.pixels)
            .collect();
        attachments.retain(|attachment| {
            let is_twin = attachment
                .file
                .pixels
                .is_some_and(|own| pixels.contains(&own));
            is_twin || named.contains(attachment.id)
        });
        Ok(attachments.iter().map(|attachment| attachment.id).collect())
    }

    /// Returns the attachments of all families that have the same bytes or pixels as one of these.
    pub fn holders_of(
        &self,
        held: &[StoredAttachment],
    ) -> Result<Vec<(FamilyKey, StoredAttachment)>> {
        let digests: Vec<_> = held.iter().map(|attachment| attachment.digest).collect();
        let pixels: Vec<_> = held
            .iter()
            .filter_map(|attachment| attachment.file.pixels)
            .collect();
        let sql = select_attachments!(
            "JOIN contents USING (digest) WHERE digest IN (SELECT unhex(value) FROM json_each(?1)
                UNION SELECT digest FROM contents WHERE facts ->> 'pixels' IN (SELECT value FROM json_each(?2)))"
        );
        self.all(sql, [to_json(&digests), to_json(&pixels)], |row| {
            Ok((FamilyKey(row.get::<_, i64>(0)? >> 32), read(row)?))
        })
    }

    /// Changes one row's note. Returns what it was and what it is, unless it has stayed the same.
    fn change_note_at(
        &self,
        key: i64,
        change: &dyn Fn(&mut StoredNote),
    ) -> Result<Option<(StoredNote, StoredNote)>> {
        let sql = "SELECT note FROM attachments WHERE key = ?";
        let Some(old) = self.first(sql, [key], |row| from_json::<StoredNote>(row, 0))? else {
            return Ok(None);
        };
        let mut new = old.clone();
        change(&mut new);
        if new == old {
            return Ok(None);
        }
        self.execute(
            "UPDATE attachments SET note = ? WHERE key = ?",
            params![to_json(&new), key],
        )?;
        self.mark_for_indexing(key)?;
        Ok(Some((old, new)))
    }

    /// Hands out the family's next number. None is ever handed out twice.
    fn next_number(&self, family: FamilyKey) -> Result<u32> {
        let sql = "UPDATE families SET counter = counter + 1 WHERE key = ? RETURNING counter";
        let number = self.first(sql, [family.0], |row| row.get(0))?;
        Ok(number.expect("a conversation's family has a row"))
    }
}

impl AttachmentRows for Rows<'_> {
    fn attachment(&self, family: FamilyKey, number: u32) -> Result<Option<StoredAttachment>> {
        self.attachment_at(row_key(family, number))
    }

    fn attachments_numbered(
        &self,
        family: FamilyKey,
        numbers: &IdSet,
    ) -> Result<Vec<StoredAttachment>> {
        let mut attachments = Vec::new();
        for range in numbers.ranges() {
            let keys = row_key(family, *range.start())..=row_key(family, *range.end());
            attachments.extend(self.attachments_at(keys)?);
        }
        Ok(attachments)
    }

    fn attachments(&self, family: FamilyKey) -> Result<Vec<StoredAttachment>> {
        self.attachments_at(row_keys(family))
    }

    fn attachment_with_digest(
        &self,
        family: FamilyKey,
        digest: Digest,
    ) -> Result<Option<StoredAttachment>> {
        let sql = select_attachments!(
            "INDEXED BY attachments_by_digest JOIN contents USING (digest) WHERE digest = ? AND key BETWEEN ? AND ?"
        );
        let keys = row_keys(family);
        self.first(sql, params![digest.0, keys.start(), keys.end()], read)
    }

    fn fetched_file(&self, family: FamilyKey, digest: Digest) -> Result<Option<KnownFile>> {
        let sql = "SELECT attachment, facts FROM copies INDEXED BY copies_by_digest JOIN contents USING (digest)
            WHERE digest = ? AND attachment BETWEEN ? AND ? AND kind = 'fetched'";
        let keys = row_keys(family);
        let found = self.first(sql, params![digest.0, keys.start(), keys.end()], |row| {
            Ok((row.get(0)?, from_json(row, 1)?))
        })?;
        let Some((key, file)) = found else {
            return Ok(None);
        };
        let of = self.attachment_at(key)?.map(|attachment| attachment.id);
        Ok(Some(KnownFile::Fetched { of, file }))
    }

    fn file_info(&self, digest: Digest) -> Result<Option<FileInfo>> {
        self.first(
            "SELECT facts FROM contents WHERE digest = ?",
            [digest.0],
            |row| from_json(row, 0),
        )
    }

    fn add_attachment(
        &self,
        conversation: &Conversation,
        new: &NewAttachment,
    ) -> Result<AttachmentId> {
        let family = conversation.family;
        if let Some(known) = self.attachment_with_digest(family, new.digest)? {
            return Ok(known.id);
        }
        self.add_content(new.digest, &new.file)?;
        let number = self.next_number(family)?;
        let key = row_key(family, number);
        self.execute(
            "INSERT INTO attachments (key, digest, conversation, turn, source, name, page, words, reply, is_copied)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                key,
                new.digest.0,
                conversation.key.0,
                new.turn,
                to_json(&new.origin.source),
                new.origin.name,
                new.origin.page,
                new.origin.words,
                new.origin.reply,
                new.is_copied,
            ],
        )?;
        self.add_search_texts(key, &new.surroundings)?;
        let kind = new.file.kind();
        Ok(AttachmentId { number, kind })
    }

    fn last_number(&self, family: FamilyKey) -> Result<u32> {
        let sql = "SELECT counter FROM families WHERE key = ?";
        Ok(self.first(sql, [family.0], |row| row.get(0))?.unwrap_or(0))
    }

    fn retire_numbers(&self, family: FamilyKey, last: u32) -> Result<()> {
        let mut retired = IdSet::default();
        for number in self.last_number(family)? + 1..=last {
            retired.insert_number(number);
        }
        let sql = "UPDATE families SET counter = max(counter, ?) WHERE key = ?";
        self.execute(sql, params![last, family.0])?;
        self.add_forgotten_ids(family, &retired)
    }

    fn add_copy(&self, family: FamilyKey, new: NewCopy<'_>) -> Result<bool> {
        let key = row_key(family, new.of.map_or(MANY, |id| id.number));
        if new.of.is_some() && self.attachment_at(key)?.is_none() {
            return Ok(false);
        }
        self.add_content(new.digest, new.file)?;
        let row = params![key, kind_name(new.kind), new.digest.0];
        self.execute("INSERT OR IGNORE INTO copies VALUES (?, ?, ?)", row)?;
        Ok(true)
    }

    fn change_note(
        &self,
        family: FamilyKey,
        id: AttachmentId,
        change: &dyn Fn(&mut StoredNote),
    ) -> Result<()> {
        let key = row_key(family, id.number);
        let Some((old, new)) = self.change_note_at(key, change)? else {
            return Ok(());
        };
        for loan in self.loans_of_entry(key)? {
            self.change_note_at(loan, &|lent| {
                follow_note(lent, old.note.as_ref(), new.note.as_ref())
            })?;
        }
        Ok(())
    }

    fn add_reply_words(&self, family: FamilyKey, id: AttachmentId, words: &str) -> Result<()> {
        let key = row_key(family, id.number);
        let sql = "UPDATE attachments SET reply = ? WHERE key = ? AND reply = ''";
        if self.execute(sql, params![Origin::shorten(words), key])? == 0 {
            return Ok(());
        }
        self.save_reply_text(key, words)
    }

    fn add_final_words(&self, family: FamilyKey, id: AttachmentId, words: &str) -> Result<()> {
        self.save_final_reply_text(family, id, words)
    }
}
