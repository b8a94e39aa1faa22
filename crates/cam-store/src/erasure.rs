//! Finishes a deletion. The database's files keep the old pages until the write-ahead log is
//! emptied, and that has to wait while another program reads the database.
//!
//! A marker file says that it is still to be done, so that any later process can do it.

use std::{fs, time::Duration};

use cam_core::storage::Result;

use crate::{Store, folder::ignore_missing};

impl Store {
    /// Returns whether text that was deleted is still in the database's files.
    pub fn has_unerased_text(&self) -> bool {
        self.folder.unerased().exists()
    }

    /// Tries again to erase such text, if there is any. It waits for no other program.
    pub fn retry_erasure(&self) -> Result<()> {
        if !self.has_unerased_text() {
            return Ok(());
        }
        self.erase(Some(Duration::ZERO))
    }

    /// Erases what was deleted, or notes that it could not. Without a `patience`, it waits as long
    /// as for any lock.
    pub(crate) fn erase(&self, patience: Option<Duration>) -> Result<()> {
        // Otherwise an earlier success could remove the marker of a later failure.
        let _erasing = self.erasing.lock();
        let marker = self.folder.unerased();
        if self.database.empty_log(patience)? {
            ignore_missing(fs::remove_file(marker))?;
        } else {
            fs::File::options().append(true).create(true).open(marker)?;
        }
        Ok(())
    }
}
