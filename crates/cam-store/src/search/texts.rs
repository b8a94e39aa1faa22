//! The table `search_texts`, and all the other texts by which an attachment is found.
//!
//! Only search reads these, so that long texts cost a request nothing after they were written.

use cam_api::{AttachmentId, Note, SearchField, Source};
use cam_core::{
    keys::FamilyKey, notes::StoredNote, search::Text, storage::Result, surroundings::Surroundings,
};
use rusqlite::params;

use crate::{
    attachments::row_key,
    rows::{Rows, from_json},
};

/// The number of an attachment in the index. A later attachment has a higher one.
pub(super) type Entry = i64;

impl Rows<'_> {
    /// Saves the words around a new attachment, and gives it its entry.
    pub(crate) fn add_search_texts(&self, key: i64, around: &Surroundings) -> Result<()> {
        let sql =
            "INSERT INTO search_texts (attachment, address, prompt, tool_call, reply, final_reply)
            VALUES (?, ?, ?, ?, ?, ?)";
        let row = params![
            key,
            around.address,
            around.prompt,
            around.tool_call,
            around.reply,
            around.final_reply
        ];
        self.execute(sql, row)?;
        self.mark_for_indexing(key)
    }

    /// Returns the words around an attachment. A loan has none.
    pub(crate) fn surroundings(&self, key: i64) -> Result<Option<Surroundings>> {
        let sql = "SELECT address, prompt, tool_call, reply, final_reply FROM search_texts
            WHERE attachment = ?";
        self.first(sql, [key], |row| {
            Ok(Surroundings {
                address: row.get(0)?,
                prompt: row.get(1)?,
                tool_call: row.get(2)?,
                reply: row.get(3)?,
                final_reply: row.get(4)?,
            })
        })
    }

    /// Replaces the words around an attachment. The old ones leave the index at once.
    pub(crate) fn replace_search_texts(&self, key: i64, around: &Surroundings) -> Result<()> {
        let sql = "UPDATE search_texts SET address = ?, prompt = ?, tool_call = ?, reply = ?, final_reply = ?
            WHERE attachment = ?";
        let row = params![
            around.address,
            around.prompt,
            around.tool_call,
            around.reply,
            around.final_reply,
            key
        ];
        self.execute(sql, row)?;
        self.delete_indexed_words(key)
    }

    /// Saves the model's first words about an attachment.
    pub(crate) fn save_reply_text(&self, key: i64, words: &str) -> Result<()> {
        let sql = "UPDATE search_texts SET reply = ? WHERE attachment = ?";
        self.execute(sql, params![words, key])?;
        self.mark_for_indexing(key)
    }

    /// Saves the last words of an attachment's turn, unless it has some or they were also the first.
    pub(crate) fn save_final_reply_text(
        &self,
        family: FamilyKey,
        id: AttachmentId,
        words: &str,
    ) -> Result<()> {
        let key = row_key(family, id.number);
        let sql = "UPDATE search_texts SET final_reply = ?1
            WHERE attachment = ?2 AND final_reply = '' AND reply != ?1";
        if self.execute(sql, params![words, key])? == 0 {
            return Ok(());
        }
        self.mark_for_indexing(key)
    }

    /// Returns every text that finds an entry, the most telling first. The index and the excerpts
    /// both come from here. Whatever changes one of these texts calls `mark_for_indexing`.
    pub(super) fn texts_of(&self, entry: Entry) -> Result<Vec<Text>> {
        let sql = "SELECT a.note, coalesce(a.name, ''), t.address, t.prompt, t.tool_call, t.reply, t.final_reply,
                (SELECT coalesce(group_concat(text, char(10)), '') FROM page_texts WHERE digest = a.digest),
                a.source
            FROM search_texts t JOIN attachments a ON a.key = t.attachment WHERE t.entry = ?";
        let found = self.first(sql, [entry], |row| {
            let note = from_json::<StoredNote>(row, 0)?.note.unwrap_or_default();
            let mut texts = texts_of_note(note);
            texts.extend([
                (SearchField::Name, row.get(1)?),
                (SearchField::RecognizedText, row.get(7)?),
                (SearchField::Address, row.get(2)?),
                (SearchField::Prompt, row.get(3)?),
                (SearchField::ToolCall, row.get(4)?),
                (SearchField::Reply, row.get(5)?),
                (SearchField::Reply, row.get(6)?),
            ]);
            Ok((texts, from_json::<Source>(row, 8)? == Source::Upload))
        })?;
        let (texts, is_of_upload) = found.unwrap_or_default();
        Ok(texts
            .into_iter()
            .filter(|(_, content)| !content.is_empty())
            .map(|(field, content)| Text {
                field,
                content,
                is_of_upload,
            })
            .collect())
    }
}

fn texts_of_note(note: Note) -> Vec<(SearchField, String)> {
    let mut parts = Vec::from_iter(note.kind);
    parts.extend(note.name);
    parts.push(note.text);
    parts.retain(|part| !part.is_empty());
    let mut texts = vec![(SearchField::Note, parts.join(" | "))];
    for feedback in note.feedback.into_iter().rev() {
        texts.push((SearchField::Feedback, feedback));
    }
    texts
}
