//! The names of the store's files in the data folder.
//!
//! The user may keep other things in that folder, also under `tmp/`, `saved/` and `blobs/`. So a
//! file is deleted only if it is one that the store writes, and a folder only once it is empty.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use cam_api::AttachmentId;
use cam_core::{access::HiddenList, hash::Digest, keys::FamilyKey, lift::MAX_ATTACHMENT};
use tempfile::NamedTempFile;

/// The name of the database's file.
pub const DATABASE: &str = "cam.db";
/// What SQLite adds to that name for its own files.
const DATABASE_SUFFIXES: [&str; 4] = ["-wal", "-shm", "-journal", ""];
const HIDDEN_LIST: &str = "hidden.bin";
const BLOBS: &str = "blobs";
const TEMPORARY: &str = "tmp";
const TEMPORARY_PREFIX: &str = "cam-incoming-";
/// Holds the disposable copies that the model asked for, in one folder for each family.
const SAVED: &str = "saved";
const SAVED_PREFIX: &str = "cam-family-";
/// An empty file whose time is that of the latest deletion.
const FORGOT: &str = "forgot";
/// An empty file that is there while deleted text is still in the database's files.
const UNERASED: &str = "cam.unerased";

/// A data folder.
#[derive(Clone)]
pub(crate) struct Folder(pub PathBuf);

impl Folder {
    pub fn database(&self, suffix: &str) -> PathBuf {
        self.0.join(format!("{DATABASE}{suffix}"))
    }

    pub fn hidden_list(&self) -> PathBuf {
        self.0.join(HIDDEN_LIST)
    }

    pub fn unerased(&self) -> PathBuf {
        self.0.join(UNERASED)
    }

    pub fn blobs(&self) -> PathBuf {
        self.0.join(BLOBS)
    }

    pub fn blob(&self, digest: Digest) -> PathBuf {
        // A request asks for each of its files, and growing the path twice costs more than the rest.
        let name = digest.to_string();
        let mut path =
            PathBuf::with_capacity(self.0.as_os_str().len() + BLOBS.len() + name.len() + 2);
        path.extend([self.0.as_path(), BLOBS.as_ref(), name.as_ref()]);
        path
    }

    pub fn temporary(&self) -> PathBuf {
        self.0.join(TEMPORARY)
    }

    pub fn saved(&self, family: FamilyKey) -> PathBuf {
        self.0
            .join(SAVED)
            .join(format!("{SAVED_PREFIX}{}", family.0))
    }

    pub fn new_temporary_file(&self) -> io::Result<NamedTempFile> {
        create_private_dir(&self.temporary())?;
        NamedTempFile::with_prefix_in(TEMPORARY_PREFIX, self.temporary())
    }

    /// Returns the files under `blobs/` whose names are digests. They may still be someone else's.
    pub fn possible_blobs(&self) -> impl Iterator<Item = (PathBuf, Digest)> {
        entries(&self.blobs()).filter_map(|(path, name)| Some((path, Digest::from_hex(&name)?)))
    }

    /// Deletes the half-written files that are at least this old.
    pub fn delete_temporary_files(&self, min_age: Duration) {
        for (path, name) in entries(&self.temporary()) {
            if name.starts_with(TEMPORARY_PREFIX) && is_older(&path, min_age) {
                _ = fs::remove_file(path);
            }
        }
    }

    /// Deletes the disposable copies that are at least this old.
    pub fn delete_saved_copies(&self, min_age: Duration) {
        for (dir, name) in entries(&self.0.join(SAVED)) {
            if name.starts_with(SAVED_PREFIX) {
                _ = delete_copies_in(&dir, min_age);
            }
        }
    }

    /// Deletes the copies that format 1 saved under a bare family number. Such a name could be the
    /// user's own, so a file goes only if a blob has the same bytes.
    pub fn delete_format_1_copies(&self) {
        for (dir, name) in entries(&self.0.join(SAVED)) {
            if name.parse::<u32>().is_err() {
                continue;
            }
            for (path, name) in entries(&dir) {
                if id_in_name(&name).is_some()
                    && digest_of_file(&path).is_some_and(|digest| self.blob(digest).exists())
                    && fs::remove_file(path).is_ok()
                {
                    _ = fs::remove_dir(&dir);
                }
            }
        }
    }

    /// Deletes the disposable copies of some of a family's attachments.
    pub fn delete_saved_copies_of(&self, family: FamilyKey, numbers: &[u32]) -> io::Result<()> {
        for (path, name) in entries(&self.saved(family)) {
            if id_in_name(&name).is_some_and(|id| numbers.contains(&id.number)) {
                ignore_missing(fs::remove_file(path))?;
            }
        }
        Ok(())
    }

    pub fn note_forgetting(&self) {
        if let Ok(file) = File::options()
            .append(true)
            .create(true)
            .open(self.0.join(FORGOT))
        {
            _ = file.set_modified(SystemTime::now());
        }
    }
}

/// Deletes the disposable copies in one family's folder that are at least this old.
pub(crate) fn delete_copies_in(dir: &Path, min_age: Duration) -> io::Result<()> {
    for (path, name) in entries(dir) {
        if id_in_name(&name).is_some() && is_older(&path, min_age) {
            ignore_missing(fs::remove_file(path))?;
        }
    }
    _ = fs::remove_dir(dir);
    Ok(())
}

/// Reads a file name such as `IMG-001.png`.
fn id_in_name(name: &str) -> Option<AttachmentId> {
    let (stem, _) = name.split_once('.')?;
    let id: AttachmentId = stem.parse().ok()?;
    (id.to_string() == stem).then_some(id)
}

/// Returns a file's digest, unless it is larger than any blob. A blob is a file named by its digest.
pub(crate) fn digest_of_file(path: &Path) -> Option<Digest> {
    let metadata = fs::symlink_metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > MAX_ATTACHMENT {
        return None;
    }
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(File::open(path).ok()?).ok()?;
    Some(Digest(hasher.finalize().into()))
}

/// Deletes all that the store has written in a data folder, and nothing else.
pub fn purge(dir: &Path) -> io::Result<()> {
    let folder = Folder(dir.to_owned());
    folder.delete_format_1_copies();
    for (path, digest) in folder.possible_blobs() {
        if digest_of_file(&path) == Some(digest) {
            fs::remove_file(path)?;
        }
    }
    folder.delete_temporary_files(Duration::ZERO);
    folder.delete_saved_copies(Duration::ZERO);
    for name in [BLOBS, TEMPORARY, SAVED] {
        _ = fs::remove_dir(dir.join(name));
    }
    for suffix in DATABASE_SUFFIXES {
        ignore_missing(fs::remove_file(folder.database(suffix)))?;
    }
    let list = fs::read(folder.hidden_list()).unwrap_or_default();
    if HiddenList::from_bytes(&list).is_some() {
        fs::remove_file(folder.hidden_list())?;
    }
    for marker in [dir.join(FORGOT), folder.unerased()] {
        if fs::metadata(&marker).is_ok_and(|file| file.is_file() && file.len() == 0) {
            fs::remove_file(marker)?;
        }
    }
    Ok(())
}

/// Returns when something was last deleted. The store cannot tell which requests it saw before that.
pub fn last_forgetting(dir: &Path) -> Option<SystemTime> {
    fs::metadata(dir.join(FORGOT)).ok()?.modified().ok()
}

/// Creates a folder with its parents. Only its owner can enter it.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Returns the paths and names in a folder. One that cannot be read has none.
fn entries(dir: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| {
        (
            entry.path(),
            entry.file_name().to_string_lossy().into_owned(),
        )
    })
}

pub(crate) fn is_older(path: &Path, age: Duration) -> bool {
    let modified = fs::symlink_metadata(path).and_then(|file| file.modified());
    age.is_zero() || modified.is_ok_and(|modified| modified + age <= SystemTime::now())
}

pub(crate) fn ignore_missing(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
