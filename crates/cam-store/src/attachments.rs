//! Attachments: their IDs, their notes, and the copies made of them.

use std::ops::RangeInclusive;

use cam_api::AttachmentId;
use cam_core::{
    catalog::{Catalog, Entry, Facts},
    hash::Digest,
    notes::Noted,
    origin::Origin,
};
use rusqlite::{Row, params};

use crate::{Conversation, Db, Result, from_json, to_json};

pub struct NewAttachment {
    pub digest: Digest,
    pub turn: u32,
    pub origin: Origin,
    /// The model's next words, where the history has them already.
    pub reply: String,
}

/// Why a copy was made.
#[derive(Debug, Clone, Copy)]
pub enum Purpose {
    View,
    Fitted,
    Thumbnail,
}

impl Purpose {
    fn name(self) -> &'static str {
        ["view", "fitted", "thumbnail"][self as usize]
    }
}

/// An attachment with all that is stored of it.
#[derive(Debug, Clone)]
pub struct Found {
    pub entry: Entry,
    pub facts: Facts,
    /// Where it first occurred.
    pub conversation: i64,
}

pub(crate) fn key_of(family: i64, number: u32) -> i64 {
    family << 32 | i64::from(number)
}

pub(crate) fn keys_of(family: i64) -> RangeInclusive<i64> {
    key_of(family, 0)..=key_of(family, u32::MAX)
}

pub(crate) fn digest(row: &Row<'_>, column: usize) -> rusqlite::Result<Digest> {
    row.get(column).map(Digest)
}

impl Db<'_> {
    pub(crate) fn found(&self, keys: RangeInclusive<i64>) -> Result<Vec<Found>> {
        let sql = "SELECT key, digest, facts, note, turn, source, name, page, words, conversation
            FROM attachments JOIN contents USING (digest) WHERE key BETWEEN ? AND ?";
        self.all(sql, [*keys.start(), *keys.end()], |row| {
            let facts: Facts = from_json(row, 2)?;
            let entry = Entry {
                id: AttachmentId {
                    number: row.get::<_, i64>(0)? as u32,
                    kind: facts.kind(),
                },
                digest: digest(row, 1)?,
                note: from_json::<Noted>(row, 3)?.note,
                turn: row.get(4)?,
                source: from_json(row, 5)?,
                name: row.get(6)?,
                page: row.get(7)?,
                words: row.get(8)?,
            };
            Ok(Found {
                entry,
                facts,
                conversation: row.get(9)?,
            })
        })
    }

    /// By the ID's number alone, which both kinds share.
    pub fn attachment(&self, family: i64, id: AttachmentId) -> Result<Option<Found>> {
        Ok(self
            .found(key_of(family, id.number)..=key_of(family, id.number))?
            .pop())
    }

    /// An ID that was, and that has no attachment, was forgotten.
    pub fn was_handed_out(&self, family: i64, id: AttachmentId) -> Result<bool> {
        Ok((1..=self.counter(family)?).contains(&id.number))
    }

    fn counter(&self, family: i64) -> Result<u32> {
        Ok(self
            .one(
                "SELECT counter FROM families WHERE key = ?",
                [family],
                |row| row.get(0),
            )?
            .unwrap_or(0))
    }

    pub fn catalog(&self, family: i64) -> Result<Catalog> {
        let (mut catalog, keys) = (Catalog::default(), keys_of(family));
        for Found { entry, facts, .. } in self.found(keys.clone())? {
            catalog.ids.insert(entry.digest, Some(entry.id));
            catalog.facts.insert(entry.digest, facts);
            catalog.entries.insert(entry.id, entry);
        }
        let sql = "SELECT attachment, digest, facts FROM copies JOIN contents USING (digest) WHERE attachment BETWEEN ? AND ? AND purpose = 'view'";
        for (key, digest, facts) in self.all(sql, [*keys.start(), *keys.end()], |row| {
            Ok((row.get::<_, i64>(0)?, digest(row, 1)?, from_json(row, 2)?))
        })? {
            let first = AttachmentId {
                number: key as u32,
                kind: cam_api::Kind::Image,
            };
            let id = catalog
                .entries
                .range(first..)
                .next()
                .map(|(id, _)| *id)
                .filter(|id| id.number == first.number);
            catalog.ids.entry(digest).or_insert(id);
            catalog.facts.insert(digest, facts);
        }
        Ok(catalog)
    }

    pub fn facts(&self, digest: Digest) -> Result<Option<Facts>> {
        self.one(
            "SELECT facts FROM contents WHERE digest = ?",
            [digest.0],
            |row| from_json(row, 0),
        )
    }

    fn add_content(&self, digest: Digest, facts: &Facts) -> Result<()> {
        self.run(
            "INSERT OR IGNORE INTO contents VALUES (?, ?, ?)",
            params![digest.0, facts.bytes as i64, to_json(facts)],
        )
        .map(drop)
    }

    /// Gives a content the family's next ID, unless it has one.
    pub fn add_attachment(
        &self,
        conversation: &Conversation,
        new: &NewAttachment,
        facts: &Facts,
    ) -> Result<()> {
        let keys = keys_of(conversation.family);
        let known = "SELECT 1 FROM attachments INDEXED BY attachments_by_digest WHERE digest = ? AND key BETWEEN ? AND ?";
        if self
            .one(
                known,
                params![new.digest.0, keys.start(), keys.end()],
                |_| Ok(()),
            )?
            .is_some()
        {
            return Ok(());
        }
        self.add_content(new.digest, facts)?;
        self.run(
            "UPDATE families SET counter = counter + 1 WHERE key = ?",
            [conversation.family],
        )?;
        let (key, origin) = (
            key_of(conversation.family, self.counter(conversation.family)?),
            &new.origin,
        );
        self.run(
            "INSERT INTO attachments (key, digest, conversation, turn, source, name, page, words, reply) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![key, new.digest.0, conversation.key, new.turn, to_json(&origin.source), origin.name, origin.page, origin.words, new.reply],
        )?;
        self.index(key)
    }

    /// It goes when its attachment does. Does nothing, and says so, if that has gone already.
    pub fn add_copy(
        &self,
        family: i64,
        of: Option<AttachmentId>,
        purpose: Purpose,
        digest: Digest,
        facts: &Facts,
    ) -> Result<bool> {
        if of
            .map(|id| self.attachment(family, id))
            .transpose()?
            .is_some_and(|found| found.is_none())
        {
            return Ok(false);
        }
        self.add_content(digest, facts)?;
        let attachment = key_of(family, of.map_or(0, |id| id.number));
        self.run(
            "INSERT OR IGNORE INTO copies VALUES (?, ?, ?)",
            params![attachment, purpose.name(), digest.0],
        )
        .map(|_| true)
    }

    pub fn thumbnail(&self, family: i64, id: AttachmentId) -> Result<Option<(Digest, Facts)>> {
        let sql = "SELECT digest, facts FROM copies JOIN contents USING (digest) WHERE attachment = ? AND purpose = 'thumbnail'";
        self.one(sql, [key_of(family, id.number)], |row| {
            Ok((digest(row, 0)?, from_json(row, 1)?))
        })
    }

    /// Returns whether the note changed.
    pub fn change_note(
        &self,
        family: i64,
        id: AttachmentId,
        change: impl FnOnce(&mut Noted),
    ) -> Result<bool> {
        let key = key_of(family, id.number);
        let Some(old) = self.one("SELECT note FROM attachments WHERE key = ?", [key], |row| {
            from_json::<Noted>(row, 0)
        })?
        else {
            return Ok(false);
        };
        let mut new = old.clone();
        change(&mut new);
        if new != old {
            self.run(
                "UPDATE attachments SET note = ? WHERE key = ?",
                params![to_json(&new), key],
            )?;
            self.index(key)?;
        }
        Ok(new != old)
    }

    /// The first words that the model says after seeing it.
    pub fn add_reply(&self, family: i64, id: AttachmentId, reply: &str) -> Result<()> {
        let key = key_of(family, id.number);
        if self.run(
            "UPDATE attachments SET reply = ? WHERE key = ? AND reply = ''",
            params![reply, key],
        )? > 0
        {
            self.index(key)
        } else {
            Ok(())
        }
    }
}
