//! The real database, with faults that a test can switch on.

use std::{
    cell::Cell,
    ops::Deref,
    sync::{Arc, Mutex},
};

use cam_core::{
    access::HiddenList,
    hash::FingerprintKey,
    storage::{Database, Result, StoreError, Work},
};
use cam_store::Sqlite;

/// The databases of the machines that are gone. Creating one takes longer than most scripts do.
static SPARE: Mutex<Vec<Sqlite>> = Mutex::new(Vec::new());

/// An empty database, which passes to another machine when it is dropped.
pub struct ReusedSqlite(Option<Sqlite>);

impl Default for ReusedSqlite {
    fn default() -> Self {
        let Some(mut spare) = SPARE.lock().unwrap().pop() else {
            return Self(Some(Sqlite::in_memory().unwrap()));
        };
        spare.start_afresh().unwrap();
        Self(Some(spare))
    }
}

impl Deref for ReusedSqlite {
    type Target = Sqlite;

    fn deref(&self) -> &Sqlite {
        self.0.as_ref().expect("it has not been dropped")
    }
}

impl Drop for ReusedSqlite {
    fn drop(&mut self) {
        SPARE.lock().unwrap().extend(self.0.take());
    }
}

/// The database as requests see it.
#[derive(Default)]
pub struct FaultyDatabase {
    /// The database without the faults, which the user's commands and the checks read.
    pub sqlite: ReusedSqlite,
    /// While it is set, every read fails.
    pub fails_reads: Cell<bool>,
    /// While it is set, every write fails.
    pub fails_writes: Cell<bool>,
}

impl Database for FaultyDatabase {
    fn run_read(&self, work: Work<'_>) -> Result<()> {
        if self.fails_reads.get() {
            return Err(StoreError::Failed("disk I/O error".into()));
        }
        self.sqlite.run_read(work)
    }

    fn run_write(&self, work: Work<'_>) -> Result<()> {
        if self.fails_writes.get() {
            return Err(StoreError::Failed("database is locked".into()));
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
