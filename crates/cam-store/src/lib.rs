//! Keeps attachments in content-addressed blobs, and everything else in SQLite.
//!
//! Invariants: a blob is in place before a row names it; an ID is stored before it is sent, and is
//! never handed out again; a store that cannot be read, or that is from a newer version, is never
//! written; and no file is deleted that the store did not write.

#![warn(missing_docs)]

mod afresh;
mod attachments;
mod blobs;
mod calls;
mod conversations;
mod database;
mod erasure;
mod expiry;
mod file_system;
mod folder;
mod forget;
mod hidden_file;
mod hidings;
mod holders;
mod imports;
mod intake;
mod journal;
mod journal_mode;
mod library;
mod log;
mod missing;
mod neighbours;
mod rows;
mod schema;
mod search;
mod states;
mod texts;
mod undo;
mod usage;
mod verdicts;

use std::{
    collections::HashSet,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

pub use blobs::{BASE64, BlobReader, Blobs};
use cam_api::{Action, AttachmentId};
use cam_core::{
    access::Access,
    hash::Digest,
    keys::{ConversationKey, FamilyKey},
    storage::{AttachmentRows, ConversationRows, Result},
    units::Timestamp,
};
pub use database::Sqlite;
pub use expiry::Retention;
pub use file_system::is_on_network;
use folder::Folder;
pub use folder::{DATABASE, create_private_dir, last_forgetting, purge};
pub use forget::{Deleted, Forgetting};
pub use hidden_file::HiddenFile;
pub use holders::{AttachmentCount, Holders};
pub use imports::ImportTimes;
pub use intake::Intake;
pub use journal::KEPT_REQUESTS;
use journal_mode::JournalMode;
pub use library::Starred;
pub use missing::MissingFiles;
use parking_lot::Mutex;
pub use rows::Rows;
pub use search::{Scope, Search, SearchHit, SearchPage};
pub use texts::TextCounts;
pub use usage::UsageFilter;

/// A younger file without a row may belong to another engine that is still finishing its requests.
const LEFT_BEHIND_AFTER: Duration = Duration::from_secs(15 * 60);
const SAVED_COPY_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// The database and the blobs of one data folder.
pub struct Store {
    /// The rows.
    pub database: Sqlite,
    /// The files.
    pub blobs: Blobs,
    folder: Folder,
    /// Tells the database's file from another one at the same path.
    file_identity: Option<u64>,
    /// It is held while deleted text is being erased.
    erasing: Mutex<()>,
}

impl Store {
    /// Opens the store in a data folder. It creates one that is missing, and migrates an older one.
    pub fn open(dir: &Path) -> Result<Self> {
        let folder = Folder(dir.to_owned());
        let path = folder.database("");
        create_private_dir(dir)?;
        // SQLite would let others read the file. Its journal gets the same permissions.
        if !path.exists()
            && tempfile::NamedTempFile::new_in(dir)?
                .persist_noclobber(&path)
                .is_ok()
        {
            // A request may still use a database that was moved away, and the two must not share this.
            folder::ignore_missing(fs::remove_file(folder.database("-shm")))?;
        }
        let mode = JournalMode::for_file(&path);
        let (database, earlier_format) = Sqlite::open(&path, HiddenFile::in_dir(dir), mode)?;
        if earlier_format == 1 {
            folder.delete_format_1_copies();
        }
        if (1..schema::CURRENT).contains(&earlier_format) {
            _ = database.update_search_index();
        }
        let store = Self {
            erasing: Mutex::new(()),
            database,
            blobs: Blobs::new(folder.clone())?,
            file_identity: file_identity(&path),
            folder,
        };
        _ = store.retry_erasure();
        Ok(store)
    }

    /// Returns false once someone has deleted or replaced the database, after which writes would vanish.
    pub fn is_on_disk(&self) -> bool {
        let identity = file_identity(&self.folder.database(""));
        identity.is_some() && identity == self.file_identity
    }

    /// Returns whether a row names a blob that is not there.
    pub fn has_lost(&self, digest: Digest) -> bool {
        !self.blobs.exists(digest) && self.is_named(digest).unwrap_or(false)
    }

    fn is_named(&self, digest: Digest) -> Result<bool> {
        Ok(self.database.read(|rows| rows.file_info(digest))?.is_some())
    }

    /// Writes a disposable copy of an attachment for the model to work with, and returns its path.
    pub fn save_copy(&self, family: FamilyKey, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let dir = self.folder.saved(family);
        create_private_dir(&dir)?;
        // Renaming replaces whatever the agent has made of an earlier copy, a link included.
        let mut file = self.folder.new_temporary_file()?;
        file.write_all(bytes)?;
        file.persist(dir.join(name))?;
        Ok(dir.join(name))
    }

    /// Deletes what the user asks to have forgotten, and returns how many attachments that was.
    pub fn forget(&self, forgetting: &Forgetting) -> Result<u32> {
        let deleted = self.database.forget(forgetting)?;
        self.delete_files(&deleted)?;
        if matches!(forgetting, Forgetting::Everything) {
            self.folder.note_forgetting();
            // The log has entries that belong to no family.
            self.erase(None)?;
            self.sweep(Duration::ZERO)?;
        }
        Ok(deleted.attachments)
    }

    /// Takes files out of the library of a family's project, and out of the families that have them
    /// only from there.
    pub fn unstar(&self, family: FamilyKey, digests: &[Digest]) -> Result<()> {
        self.delete_files(&self.database.unstar(family, digests)?)
    }

    /// Pins, unpins, drops, checks or unchecks attachments of a conversation's.
    pub fn choose(&self, key: ConversationKey, action: Action, ids: &[AttachmentId]) -> Result<()> {
        let deleted = self.database.write(|rows| rows.choose(key, action, ids))?;
        if deleted.families.is_empty() {
            return Ok(());
        }
        self.delete_files(&deleted)
    }

    /// Deletes the copies that the model was given as files of what a conversation now hides.
    pub fn delete_hidden_copies(&self, key: ConversationKey) -> Result<()> {
        let conversation = self.database.read(|rows| rows.conversation(key))?;
        let hidden = Access::of(&conversation).hidden_numbers();
        Ok(self
            .folder
            .delete_saved_copies_of(conversation.family, &hidden)?)
    }

    /// Deletes all text that was recognised.
    pub fn delete_texts(&self) -> Result<()> {
        self.database.delete_texts()?;
        self.erase(None)
    }

    /// Deletes what has expired and what a crash left behind. Returns how many attachments expired.
    pub fn expire(&self, retention: Retention, now: Timestamp) -> Result<u32> {
        let trusted_now = self.database.trusted_time(now)?;
        let deleted = self.database.expire(retention, trusted_now)?;
        self.delete_files(&deleted)?;
        self.database
            .write(|rows| rows.condense_usage(trusted_now))?;
        self.sweep(LEFT_BEHIND_AFTER)?;
        Ok(deleted.attachments)
    }

    /// The rows have gone first, so that a crash leaves at worst a file for the sweep.
    fn delete_files(&self, deleted: &Deleted) -> Result<()> {
        for &family in &deleted.families {
            self.folder.note_forgetting();
            folder::delete_copies_in(&self.folder.saved(family), Duration::ZERO)?;
        }
        for &digest in &deleted.files {
            self.discard(digest)?;
        }
        // The deleted words are gone already. This puts back those that were indexed beside them.
        _ = self.database.update_search_index();
        if deleted.families.is_empty() {
            // A process that was killed just after a deletion has left no marker.
            self.database.empty_log(Some(Duration::ZERO))?;
            return self.retry_erasure();
        }
        self.erase(None)
    }

    /// Deletes a blob that no row names, now or when the last request is done with it.
    fn discard(&self, digest: Digest) -> Result<()> {
        match self.blobs.leases.lock().get_mut(&digest) {
            Some(lease) => lease.may_be_unnamed = true,
            None => self.delete_if_unnamed(digest)?,
        }
        Ok(())
    }

    /// The caller holds the lock on the leases.
    fn delete_if_unnamed(&self, digest: Digest) -> Result<()> {
        if !self.is_named(digest)? {
            self.blobs.delete(digest)?;
        }
        Ok(())
    }

    fn sweep(&self, min_age: Duration) -> Result<()> {
        let named = self.database.read(|rows| {
            rows.all("SELECT digest FROM contents", [], |row| {
                row.get(0).map(Digest)
            })
        })?;
        let named: HashSet<Digest> = named.into_iter().collect();
        for (path, digest) in self.folder.possible_blobs() {
            let is_left_behind = !named.contains(&digest) && folder::is_older(&path, min_age);
            if is_left_behind && folder::digest_of_file(&path) == Some(digest) {
                self.discard(digest)?;
            }
        }
        self.folder.delete_temporary_files(min_age);
        self.folder.delete_saved_copies(SAVED_COPY_LIFETIME);
        Ok(())
    }
}

#[cfg(unix)]
fn file_identity(path: &Path) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;
    Some(fs::metadata(path).ok()?.ino())
}

/// Windows lets nobody replace a file that is open.
#[cfg(windows)]
fn file_identity(path: &Path) -> Option<u64> {
    path.exists().then_some(0)
}
