//! The real database, with faults that a test can switch on.

use std::{cell::Cell, sync::Arc};

use cam_core::{
    access::HiddenList,
    hash::FingerprintKey,
    storage::{Database, Result, StoreError, Work},
};
use cam_store::Sqlite;

/// The database as requests see it.
pub struct FaultyDatabase {
    /// The database without the faults, which the user's commands and the checks read.
    pub sqlite: Sqlite,
    /// While it is set, every read fails.
    pub fails_reads: Cell<bool>,
    /// While it is set, every write fails.
    pub fails_writes: Cell<bool>,
}

impl Default for FaultyDatabase {
    fn default() -> Self {
        Self {
            sqlite: Sqlite::in_memory().unwrap(),
            fails_reads: Cell::new(false),
            fails_writes: Cell::new(false),
        }
    }
}

impl Database for FaultyDatabase {
    fn run_read(&self, work: Work<'_>) -> Result<()> {
        if self.fails_reads.get() {
            return Err(StoreError::Failed("disk I/O error".to_owned()));
        }
        self.sqlite.run_read(work)
    }

    fn run_write(&self, work: Work<'_>) -> Result<()> {
        if self.fails_writes.get() {
            return Err(StoreError::Failed("database is locked".to_owned()));
        }
        self.sqlite.run_write(work)
    }

    fn fingerprint_key(&self) -> FingerprintKey {
        self.sqlite.fingerprint_key()
    }

    fn hidden_list(&self) -> Arc<HiddenList> {
        self.sqlite.hidden_list()
    }
}
