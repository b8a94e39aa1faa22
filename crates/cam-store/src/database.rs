//! The connections to SQLite, and the transactions on them.

use std::{
    cell::Cell,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use cam_core::{
    access::HiddenList,
    hash::FingerprintKey,
    storage::{Database, Result, StoreError, Work},
};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, config::DbConfig};

use crate::{
    hidden_file::HiddenFile,
    journal_mode::JournalMode,
    rows::{Rows, store_error},
    schema,
};

/// One reader can serve requests while the other serves a long query of the panel's.
const READERS: usize = 2;

/// The database of one data folder. Reads have their own connections, so they wait for no write.
pub struct Sqlite {
    writer: Mutex<Connection>,
    readers: Vec<Mutex<Connection>>,
    fingerprint_key: FingerprintKey,
    hidden: HiddenFile,
    lock_wait: Duration,
    /// Once damage has shown, what is left is only read.
    is_damaged: AtomicBool,
    latest_failure: Mutex<Option<StoreError>>,
}

impl Sqlite {
    /// Opens a database file, and brings its format up to date. Also returns the format that it had.
    pub(crate) fn open(path: &Path, hidden: HiddenFile, mode: JournalMode) -> Result<(Self, u32)> {
        let writer = Connection::open(path).map_err(store_error)?;
        let (mut database, format) = Self::on(writer, hidden, mode)?;
        // They are opened now, because the path may later name another file.
        for _ in 0..READERS {
            let reader = Connection::open(path)
                .and_then(|reader| configure(reader, mode))
                .map_err(store_error)?;
            // A connection opens the write-ahead log only at its first read.
            check_format(&reader)?;
            database.readers.push(Mutex::new(reader));
        }
        // A store that cannot be written is still worth reading.
        _ = database.reconcile_hidden_list();
        Ok((database, format))
    }

    fn reconcile_hidden_list(&self) -> Result<()> {
        let sql = "SELECT 1 FROM switches WHERE NOT are_unchecks_listed";
        if self.read(|rows| rows.exists(sql, []))? {
            self.write(|rows| {
                for owner in rows.select_conversations("WHERE c.owner IS NULL", [])? {
                    rows.update_unchecked_files(&owner)?;
                }
                rows.execute("UPDATE switches SET are_unchecks_listed = 1", [])?;
                rows.adopt_hidden_list(&self.hidden.list())
            })?;
        }
        if self.hidden.matches(&self.read(|rows| rows.hidden_list())?) {
            return Ok(());
        }
        self.write(|rows| rows.adopt_hidden_list(&self.hidden.list()))
    }

    /// Returns an empty database that touches no file, for simulations.
    pub fn in_memory() -> Result<Self> {
        let writer = Connection::open_in_memory().map_err(store_error)?;
        let (database, _) = Self::on(writer, HiddenFile::default(), JournalMode::WriteAhead)?;
        database.write(|rows| rows.remember_first_rows())?;
        Ok(database)
    }

    /// Makes a database from [`in_memory`](Self::in_memory) as it was when new. That takes a small
    /// part of the time of creating the tables and preparing the statements again.
    pub fn start_afresh(&mut self) -> Result<()> {
        self.hidden = HiddenFile::default();
        self.is_damaged = AtomicBool::new(false);
        self.clear_failure();
        self.write(|rows| rows.restore_first_rows())
    }

    fn on(writer: Connection, hidden: HiddenFile, mode: JournalMode) -> Result<(Self, u32)> {
        let mut writer = configure(writer, mode).map_err(store_error)?;
        let format = check_format(&writer)?;
        mode.apply(&writer).map_err(store_error)?;
        // Secure deletion overwrites what is forgotten.
        let pragmas = "PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;";
        writer.execute_batch(pragmas).map_err(store_error)?;
        if format < schema::CURRENT {
            schema::upgrade(&mut writer, choose_key(&hidden.list())).map_err(store_error)?;
        }
        let key = writer.query_row("SELECT fingerprint_key FROM secrets", [], |row| row.get(0));
        let database = Self {
            fingerprint_key: FingerprintKey(key.map_err(store_error)?),
            hidden,
            lock_wait: mode.lock_wait(),
            writer: Mutex::new(writer),
            readers: Vec::new(),
            is_damaged: AtomicBool::new(false),
            latest_failure: Mutex::new(None),
        };
        Ok((database, format))
    }

    /// Reads in one transaction, on a consistent snapshot.
    pub fn read<T>(&self, work: impl FnOnce(&Rows<'_>) -> Result<T>) -> Result<T> {
        let idle = self.readers.iter().find_map(Mutex::try_lock);
        let connection =
            idle.unwrap_or_else(|| self.readers.first().unwrap_or(&self.writer).lock());
        let result = begin(&connection, "BEGIN")
            .map_err(store_error)
            .and_then(|transaction| transaction.run(self.fingerprint_key, work));
        self.note(result)
    }

    /// Writes in one transaction, which is kept only if `work` succeeds.
    pub fn write<T>(&self, work: impl FnOnce(&Rows<'_>) -> Result<T>) -> Result<T> {
        if self.is_damaged.load(Ordering::Relaxed) {
            return self.note(Err(StoreError::Damaged));
        }
        let connection = self.writer.lock();
        let begun = begin(&connection, "BEGIN IMMEDIATE");
        // A lock that has outlasted one wait is not waited for by every write of every conversation.
        let is_locked = matches!(&begun, Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy));
        _ = connection.busy_timeout(if is_locked {
            Duration::ZERO
        } else {
            self.lock_wait
        });
        let result = begun.map_err(store_error).and_then(|transaction| {
            // A newer engine may have taken over since this one opened the database.
            check_format(&connection)?;
            transaction.run(self.fingerprint_key, |rows| {
                let result = work(rows)?;
                // The list goes first, so that nothing is ever hidden in the database alone.
                if rows.has_changed_hidings.get() {
                    self.hidden.save(rows.hidden_list()?)?;
                }
                Ok(result)
            })
        });
        self.note(result)
    }

    fn note<T>(&self, result: Result<T>) -> Result<T> {
        if let Err(error) = &result {
            self.report_failure(error.clone());
        }
        result
    }

    /// Remembers a failure of the store, for [`latest_failure`](Self::latest_failure).
    pub fn report_failure(&self, error: StoreError) {
        if matches!(error, StoreError::Damaged) {
            self.is_damaged.store(true, Ordering::Relaxed);
        }
        *self.latest_failure.lock() = Some(error);
    }

    /// Returns the latest failure since [`clear_failure`](Self::clear_failure) was called.
    pub fn latest_failure(&self) -> Option<StoreError> {
        self.latest_failure.lock().clone()
    }

    /// Forgets the latest failure.
    pub fn clear_failure(&self) {
        *self.latest_failure.lock() = None;
    }

    /// Empties the write-ahead log, which still has the pages of what was deleted. Returns false if
    /// another program is reading, and does not stop within `patience` or the usual wait for a lock.
    pub(crate) fn empty_log(&self, patience: Option<Duration>) -> Result<bool> {
        // A read of our own that is under way would keep the log from being emptied.
        let _readers: Vec<_> = self.readers.iter().map(Mutex::lock).collect();
        let writer = self.writer.lock();
        _ = writer.busy_timeout(patience.unwrap_or(self.lock_wait));
        let was_blocked: rusqlite::Result<bool> =
            writer.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        _ = writer.busy_timeout(self.lock_wait);
        Ok(!was_blocked.map_err(store_error)?)
    }
}

impl Database for Sqlite {
    fn run_read(&self, work: Work<'_>) -> Result<()> {
        self.read(|rows| work(rows))
    }

    fn run_write(&self, work: Work<'_>) -> Result<()> {
        self.write(|rows| work(rows))
    }

    fn fingerprint_key(&self) -> FingerprintKey {
        self.fingerprint_key
    }

    fn hidden_list(&self) -> Arc<HiddenList> {
        self.hidden.list()
    }
}

/// A new database goes on with the key of a list that an earlier one has left.
fn choose_key(list: &HiddenList) -> FingerprintKey {
    if !list.is_empty() {
        return list.key;
    }
    let mut key = [0; 32];
    getrandom::fill(&mut key).expect("the system's random numbers");
    FingerprintKey(key)
}

fn configure(connection: Connection, mode: JournalMode) -> rusqlite::Result<Connection> {
    connection.busy_timeout(mode.lock_wait())?;
    connection.set_prepared_statement_cache_capacity(96);
    // Otherwise SQLite plans a statement again each time that it gets other values.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

fn check_format(connection: &Connection) -> Result<u32> {
    let format = schema::format_of(connection).map_err(store_error)?;
    if format > schema::CURRENT {
        return Err(StoreError::Newer(format));
    }
    Ok(format)
}

/// A transaction that is rolled back unless it is committed. Unlike rusqlite's own, it keeps its
/// statements prepared, which matters with several transactions in each request.
struct OpenTransaction<'a>(&'a Connection);

fn begin<'a>(connection: &'a Connection, sql: &str) -> rusqlite::Result<OpenTransaction<'a>> {
    connection.prepare_cached(sql)?.execute([])?;
    Ok(OpenTransaction(connection))
}

impl OpenTransaction<'_> {
    fn run<T>(
        self,
        fingerprints: FingerprintKey,
        work: impl FnOnce(&Rows<'_>) -> Result<T>,
    ) -> Result<T> {
        let rows = Rows {
            connection: self.0,
            fingerprints,
            has_changed_hidings: Cell::new(false),
        };
        let result = work(&rows)?;
        rows.execute("COMMIT", [])?;
        Ok(result)
    }
}

impl Drop for OpenTransaction<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            _ = self.0.execute_batch("ROLLBACK");
        }
    }
}
