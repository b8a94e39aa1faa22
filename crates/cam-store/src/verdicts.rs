//! Finds and replaces what older decoders have said of files.

use cam_core::{hash::Digest, state::FileInfo, storage::Result};
use rusqlite::params;

use crate::rows::{Rows, from_json, to_json};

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

    /// Replaces what is known of a file, unless it has been deleted meanwhile.
    pub fn replace_file_info(&self, digest: Digest, file: &FileInfo) -> Result<()> {
        let sql = "UPDATE contents SET facts = ? WHERE digest = ?";
        self.execute(sql, params![to_json(file), digest.0])?;
        Ok(())
    }
}
