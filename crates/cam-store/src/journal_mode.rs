//! Chooses how SQLite makes its transactions atomic.

use std::{path::Path, time::Duration};

use rusqlite::Connection;

use crate::file_system::is_on_network;

/// The kind of journal that a database uses.
#[derive(Clone, Copy)]
pub(crate) enum JournalMode {
    /// Readers and the writer never wait for each other. It needs memory that all of them share.
    WriteAhead,
    /// It needs only file locks, so it stays sound when several computers open the database.
    Rollback,
}

impl JournalMode {
    /// Returns the fastest mode that is safe for the database at `path`.
    pub fn for_file(path: &Path) -> Self {
        if is_on_network(path) {
            Self::Rollback
        } else {
            Self::WriteAhead
        }
    }

    /// Puts the database in this mode, whichever it had before.
    pub fn apply(self, connection: &Connection) -> rusqlite::Result<()> {
        connection.execute_batch(match self {
            Self::WriteAhead => "PRAGMA journal_mode = WAL",
            Self::Rollback => "PRAGMA journal_mode = DELETE",
        })
    }

    /// Returns how long a connection waits for a lock.
    pub fn lock_wait(self) -> Duration {
        match self {
            // Another process holds it only for an instant, and a request must not wait on one
            // that hangs.
            Self::WriteAhead => Duration::from_millis(300),
            // Here a write also waits for the panel's longest query, and a read for any write.
            Self::Rollback => Duration::from_secs(5),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{HiddenFile, Sqlite};

    #[test]
    fn a_database_that_has_moved_to_a_network_folder_shares_no_memory() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("cam.db");
        let open = |mode| Sqlite::open(&path, HiddenFile::default(), mode).unwrap().0;
        let file_count = || fs::read_dir(dir.path()).unwrap().count();

        let local = open(JournalMode::WriteAhead);
        local
            .write(|rows| rows.execute("CREATE TABLE marks (mark)", []))
            .unwrap();
        assert_eq!(file_count(), 3);
        drop(local);

        let engine = open(JournalMode::Rollback);
        let command = open(JournalMode::Rollback);
        command
            .write(|rows| rows.execute("INSERT INTO marks VALUES (1)", []))
            .unwrap();
        assert!(command.empty_log(None).unwrap());
        let is_seen = engine.read(|rows| rows.exists("SELECT 1 FROM marks", []));
        assert!(is_seen.unwrap());
        assert_eq!(file_count(), 1);
    }
}
