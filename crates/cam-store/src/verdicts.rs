//! Finds and replaces what older decoders have said of files.

use cam_core::{hash::Digest, state::FileInfo, storage::Result};
use rusqlite::params;

use crate::{
    Store,
    rows::{Rows, from_json, to_json},
};

impl Store {
    /// Deletes the thumbnails and fitted copies that a decoder before this version made of a file, so
    /// that they are made again. What the model has fetched stays, since the agent's history has it.
    pub fn delete_copies_made_before(&self, decoder: u32, original: Digest) -> Result<()> {
        let unnamed = self
            .database
            .write(|rows| rows.delete_copies_made_before(decoder, original))?;
        unnamed
            .into_iter()
            .try_for_each(|digest| self.discard(digest))
    }
}

impl Rows<'_> {
    /// Returns the attachments' files that a decoder before this version has judged.
    pub fn files_judged_before(&self, decoder: u32) -> Result<Vec<(Digest, FileInfo)>> {
        self.all(
            "SELECT digest, facts FROM contents
             WHERE coalesce(facts ->> 'decoder', 0) < ? AND digest IN (SELECT digest FROM attachments)",
            [decoder],
            |row| Ok((Digest(row.get(0)?), from_json(row, 1)?)),
        )
    }

    /// Returns the files that no row names any more.
    fn delete_copies_made_before(&self, decoder: u32, original: Digest) -> Result<Vec<Digest>> {
        let sql = "DELETE FROM copies WHERE kind != 'fetched'
                AND attachment IN (SELECT key FROM attachments WHERE digest = ?)
                AND (SELECT coalesce(facts ->> 'decoder', 0) FROM contents WHERE digest = copies.digest) < ?
            RETURNING digest";
        let copies = self.all(sql, params![original.0, decoder], |row| {
            row.get(0).map(Digest)
        })?;
        // The label states the copy's size.
        let sql = "UPDATE occurrences SET decision = json_remove(decision, '$.copy', '$.label')
            WHERE digest = ? AND decision -> 'copy' IS NOT NULL
                AND coalesce(decision ->> '$.copy.file.decoder', 0) < ?";
        self.execute(sql, params![original.0, decoder])?;
        self.delete_unused_contents(copies)
    }

    /// Replaces what is known of a file, unless it has been deleted meanwhile.
    pub fn replace_file_info(&self, digest: Digest, file: &FileInfo) -> Result<()> {
        let sql = "UPDATE contents SET facts = ? WHERE digest = ?";
        self.execute(sql, params![to_json(file), digest.0])?;
        Ok(())
    }
}
