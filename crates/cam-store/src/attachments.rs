//! The tables `attachments`, `contents`, `copies` and `forgotten_files`.

use std::ops::RangeInclusive;

use cam_api::AttachmentId;
use cam_core::{
    hash::{Digest, Fingerprint},
    history::Origin,
    keys::{ConversationKey, FamilyKey},
    notes::StoredNote,
    state::{Conversation, FileInfo, KnownFile, StoredAttachment},
    storage::{AttachmentRows, CopyKind, NewAttachment, NewCopy, Result},
};
use rusqlite::{Row, params};

use crate::rows::{Rows, from_json, optional_id, to_json};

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
            "SELECT key, digest, facts, conversation, turn, source, name, page, words, note FROM attachments ",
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
        },
        note: from_json::<StoredNote>(row, 9)?.note,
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

    fn attachments(&self, family: FamilyKey) -> Result<Vec<StoredAttachment>> {
        let sql = select_attachments!(
            "JOIN contents USING (digest) WHERE key BETWEEN ? AND ? ORDER BY key"
        );
        self.all(sql, row_keys(family).into_inner(), read)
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

    fn forgotten_file(
        &self,
        family: FamilyKey,
        fingerprint: Fingerprint,
    ) -> Result<Option<KnownFile>> {
        let sql = "SELECT attachment FROM forgotten_files WHERE family = ? AND fingerprint = ?";
        self.first(sql, params![family.0, fingerprint.0], |row| {
            Ok(KnownFile::Forgotten(optional_id(row, 0)?))
        })
    }

    fn file_info(&self, digest: Digest) -> Result<Option<FileInfo>> {
        self.first(
            "SELECT facts FROM contents WHERE digest = ?",
            [digest.0],
            |row| from_json(row, 0),
        )
    }

    fn add_attachment(&self, conversation: &Conversation, new: &NewAttachment) -> Result<()> {
        let family = conversation.family;
        if self.attachment_with_digest(family, new.digest)?.is_some() {
            return Ok(());
        }
        self.add_content(new.digest, &new.file)?;
        let key = row_key(family, self.next_number(family)?);
        self.execute(
            "INSERT INTO attachments (key, digest, conversation, turn, source, name, page, words, reply)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                key,
                new.digest.0,
                conversation.key.0,
                new.turn,
                to_json(&new.origin.source),
                new.origin.name,
                new.origin.page,
                new.origin.words,
                new.reply,
            ],
        )?;
        self.index_for_search(key)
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
        let sql = "SELECT note FROM attachments WHERE key = ?";
        let Some(old) = self.first(sql, [key], |row| from_json::<StoredNote>(row, 0))? else {
            return Ok(());
        };
        let mut new = old.clone();
        change(&mut new);
        if new == old {
            return Ok(());
        }
        self.execute(
            "UPDATE attachments SET note = ? WHERE key = ?",
            params![to_json(&new), key],
        )?;
        self.index_for_search(key)
    }

    fn add_reply_words(&self, family: FamilyKey, id: AttachmentId, words: &str) -> Result<()> {
        let key = row_key(family, id.number);
        let sql = "UPDATE attachments SET reply = ? WHERE key = ? AND reply = ''";
        if self.execute(sql, params![words, key])? == 0 {
            return Ok(());
        }
        self.index_for_search(key)
    }
}
