//! Keeps attachments in content-addressed blobs and everything else in SQLite.
//!
//! Invariants: a blob is in place before a row names it; an ID is stored before it is sent and is never handed out
//! again; and a store that cannot be read, or that is from a newer version, is never written.

mod attachments;
mod blobs;
mod calls;
mod conversations;
mod forget;
mod intake;
mod joining;
mod journal;
mod schema;
mod search;

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

pub use attachments::{Found, NewAttachment, Purpose};
pub use blobs::{BASE64, BlobReader, Blobs, create_private_dir};
use cam_core::hash::Digest;
pub use conversations::Conversation;
pub use intake::Intake;
pub use joining::Clues;
pub use journal::Accepted;
use parking_lot::Mutex;
use rusqlite::{
    Connection, ErrorCode, OptionalExtension, Params, Row, TransactionBehavior, config::DbConfig,
    types::Type,
};
use serde::{Serialize, de::DeserializeOwned};

pub const DATABASE: &str = "cam.db";
/// The folder of the disposable copies that the model asked for.
const SAVED: &str = "saved";
/// An empty file whose time is that of the latest deletion.
const FORGOT: &str = "forgot";
/// Another process holds the lock only for an instant, and a request must not wait on one that hangs.
const LOCK_WAIT: Duration = Duration::from_millis(300);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the store has format {0}, from a newer version of cam")]
    Newer(u32),
    #[error("the database is damaged")]
    Damaged,
    #[error("{0}")]
    Database(rusqlite::Error),
    #[error("{0}")]
    Io(#[from] io::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged,
            _ => Self::Database(error),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// Whether the store makes an entry of this name in its folder.
pub fn owns(name: &str) -> bool {
    name.starts_with(DATABASE) || [blobs::BLOBS, blobs::TEMPORARY, SAVED, FORGOT].contains(&name)
}

/// Of the time before it, the store cannot tell which requests it saw.
pub fn last_forgetting(dir: &Path) -> Option<std::time::SystemTime> {
    std::fs::metadata(dir.join(FORGOT))
        .and_then(|file| file.modified())
        .ok()
}

pub struct Store {
    dir: PathBuf,
    /// Of the database's file.
    identity: Option<u64>,
    connection: Mutex<Connection>,
    /// Once damage has shown, what is left is only read.
    damaged: AtomicBool,
    pub blobs: Blobs,
}

impl Store {
    pub fn open(dir: &Path) -> Result<Self> {
        let path = dir.join(DATABASE);
        blobs::create_private_dir(dir)?;
        // SQLite would let others read it. Its journal takes after it.
        if !path.exists()
            && tempfile::NamedTempFile::new_in(dir)?
                .persist_noclobber(&path)
                .is_ok()
        {
            // A request may still use a database that was moved away, and the two must not share this index.
            blobs::ignore_missing(fs::remove_file(dir.join(format!("{DATABASE}-shm"))))?;
        }
        let mut connection = Connection::open(&path)?;
        connection.busy_timeout(LOCK_WAIT)?;
        connection.set_prepared_statement_cache_capacity(64);
        // Otherwise SQLite plans a statement again each time that it gets other values.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        schema::prepare(&mut connection)?;
        Ok(Self {
            dir: dir.to_owned(),
            identity: identity(&path),
            connection: Mutex::new(connection),
            damaged: AtomicBool::new(false),
            blobs: Blobs::new(dir)?,
        })
    }

    /// False once someone has deleted or replaced the database, after which writes would vanish.
    pub fn is_on_disk(&self) -> bool {
        identity(&self.dir.join(DATABASE)).is_some_and(|now| Some(now) == self.identity)
    }

    /// Whether a row names a blob that is not there.
    pub fn has_lost(&self, digest: Digest) -> bool {
        !self.blobs.exists(digest)
            && self
                .read(|db| db.facts(digest))
                .is_ok_and(|facts| facts.is_some())
    }

    pub fn read<T>(&self, work: impl FnOnce(&Db<'_>) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    pub fn write<T>(&self, work: impl FnOnce(&Db<'_>) -> Result<T>) -> Result<T> {
        if self.damaged.load(Ordering::Relaxed) {
            return Err(Error::Damaged);
        }
        // A newer engine may have taken over since this one opened it.
        self.transact(TransactionBehavior::Immediate, |db| {
            schema::version(db.0).and_then(|_| work(db))
        })
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Db<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut connection = self.connection.lock();
        let result = connection
            .transaction_with_behavior(behavior)
            .map_err(Error::from)
            .and_then(|transaction| {
                let result = work(&Db(&transaction))?;
                Ok(transaction.commit().map(|()| result)?)
            });
        match &result {
            Err(Error::Damaged) => self.damaged.store(true, Ordering::Relaxed),
            // A lock that has outlasted one wait is not waited for by every write of every conversation.
            Err(Error::Database(error))
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) =>
            {
                connection.busy_timeout(Duration::ZERO)?
            }
            Ok(_) if matches!(behavior, TransactionBehavior::Immediate) => {
                connection.busy_timeout(LOCK_WAIT)?
            }
            _ => {}
        }
        result
    }

    /// Where the model's disposable copies of a family's attachments go.
    pub fn saved_dir(&self, family: i64) -> PathBuf {
        self.dir.join(SAVED).join(family.to_string())
    }

    pub fn save_copy(&self, family: i64, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let path = self.saved_dir(family).join(name);
        blobs::create_private_dir(&self.saved_dir(family))?;
        // Renaming replaces whatever the agent has made of an earlier copy, a link included.
        let mut file = self.blobs.temporary()?;
        io::Write::write_all(&mut file, bytes)?;
        file.persist(&path)?;
        Ok(path)
    }
}

/// Tells a file from another at the same path. Windows lets nobody replace one that is open.
fn identity(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    let number = |file| std::os::unix::fs::MetadataExt::ino(&file);
    #[cfg(windows)]
    let number = |_| 0;
    fs::metadata(path).ok().map(number)
}

/// The database within one transaction.
pub struct Db<'a>(&'a Connection);

impl Db<'_> {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self
            .0
            .prepare_cached(sql)?
            .query_row(params, read)
            .optional()?)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .0
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<rusqlite::Result<_>>()?)
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data")
}

fn from_json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}

/// SQLite's integers are signed, so counts, times and keys are stored by their bits.
fn unsigned(row: &Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get::<_, i64>(column).map(|number| number as u64)
}
