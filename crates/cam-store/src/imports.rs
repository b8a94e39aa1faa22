//! What an import needs of the store beyond what a request does.

use cam_core::{
    storage::Result,
    units::{ByteSize, Timestamp},
};
use rusqlite::params;

use crate::rows::{Rows, unsigned};

/// When an imported conversation took place, and when it was imported.
#[derive(Debug, Clone, Copy)]
pub struct ImportTimes {
    /// When it began.
    pub created: Timestamp,
    /// When it was last in use.
    pub updated: Timestamp,
    /// The time of the import.
    pub now: Timestamp,
}

impl Rows<'_> {
    /// Gives a conversation the times that its history file has, so that lists show it in its place.
    /// Its expiry counts from its first import, or from the latest that brought it a picture.
    pub fn mark_imported(
        &self,
        id: &str,
        times: ImportTimes,
        has_new_pictures: bool,
    ) -> Result<()> {
        let sql = "UPDATE conversations SET created = min(created, ?1), updated = min(?2, ?3),
            imported = CASE WHEN ?4 OR imported < min(?2, ?3) THEN ?3 ELSE imported END
            WHERE id = ?5 AND listed";
        let [created, updated, now] =
            [times.created, times.updated, times.now].map(|time| time.0 as i64);
        self.execute(sql, params![created, updated, now, has_new_pictures, id])?;
        Ok(())
    }

    /// Returns the size of all stored files.
    pub fn stored_size(&self) -> Result<ByteSize> {
        let sql = "SELECT coalesce(sum(bytes), 0) FROM contents";
        Ok(ByteSize(
            self.first(sql, [], |row| unsigned(row, 0))?.unwrap_or(0),
        ))
    }
}
