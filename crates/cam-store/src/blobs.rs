//! Files that are named by the hash of their content.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, BufReader, Read},
    path::PathBuf,
    sync::LazyLock,
    thread,
};

use base64::engine::{GeneralPurposeConfig, Simd};
use cam_core::{hash::Digest, lift::BLOCK, phrase, units::ByteSize};
use parking_lot::Mutex;
use tempfile::{NamedTempFile, PersistError};

use crate::{
    folder::{Folder, create_private_dir, ignore_missing},
    intake::SeenBlocks,
};

/// A resumed history brings many blobs at once, and flushes that wait together share the file
/// system's commits.
const FLUSH_THREADS: usize = 32;

/// The base64 engine. It is strict, so that a blob encodes back to the very text that it came from.
pub static BASE64: LazyLock<Simd> = LazyLock::new(|| Simd::standard(GeneralPurposeConfig::new()));

/// The blobs of one data folder.
pub struct Blobs {
    pub(crate) folder: Folder,
    pub(crate) seen_blocks: SeenBlocks,
    /// The blobs that a request under way may still need.
    pub(crate) leases: Mutex<HashMap<Digest, Lease>>,
    /// The blobs that are written, but perhaps not past the system's cache yet.
    unflushed: Mutex<HashSet<Digest>>,
}

#[derive(Default)]
pub(crate) struct Lease {
    pub holders: usize,
    /// Whether the blob may have no row. If it has none, it goes with its last holder.
    pub may_be_unnamed: bool,
}

impl Blobs {
    pub(crate) fn new(folder: Folder) -> io::Result<Self> {
        Ok(Self {
            folder,
            seen_blocks: SeenBlocks::new()?,
            leases: Mutex::default(),
            unflushed: Mutex::default(),
        })
    }

    /// Returns whether a blob is there. Checking its size catches one that a power cut left short.
    pub fn has(&self, digest: Digest, size: ByteSize) -> bool {
        fs::metadata(self.folder.blob(digest)).is_ok_and(|file| file.len() == size.0)
    }

    /// Returns whether a blob has a file at all.
    pub fn exists(&self, digest: Digest) -> bool {
        self.folder.blob(digest).exists()
    }

    /// Opens a blob for reading.
    pub fn open(&self, digest: Digest) -> io::Result<BlobReader> {
        let path = self.folder.blob(digest);
        Ok(BlobReader {
            file: File::open(&path)?,
            path,
            digest,
            hasher: blake3::Hasher::new(),
        })
    }

    /// Reads a whole blob. It never returns other bytes than were stored.
    pub fn read(&self, digest: Digest) -> io::Result<Vec<u8>> {
        let mut reader = self.open(digest)?;
        let mut bytes = Vec::with_capacity(reader.length()? as usize);
        reader.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Returns whether a blob is there and has the right bytes.
    pub(crate) fn is_intact(&self, digest: Digest) -> bool {
        let Ok(blob) = self.open(digest) else {
            return false;
        };
        io::copy(&mut BufReader::with_capacity(BLOCK, blob), &mut io::sink()).is_ok()
    }

    /// Returns a folder in which a request may keep unnamed files while it is under way.
    pub fn temporary_dir(&self) -> io::Result<PathBuf> {
        let dir = self.folder.temporary();
        create_private_dir(&dir)?;
        Ok(dir)
    }

    /// Makes a blob of a temporary file. The error gives the file back.
    pub(crate) fn persist(&self, file: NamedTempFile, digest: Digest) -> Result<(), PersistError> {
        if let Err(error) = create_private_dir(&self.folder.blobs()) {
            return Err(PersistError { error, file });
        }
        file.persist(self.folder.blob(digest))?;
        self.unflushed.lock().insert(digest);
        Ok(())
    }

    /// Waits until these blobs are safe from a power cut. By the time that one is left out of a
    /// request, the system has usually written it already.
    pub fn flush(&self, digests: &[Digest]) -> io::Result<()> {
        let mut due = digests.to_vec();
        let unflushed = self.unflushed.lock();
        due.retain(|digest| unflushed.contains(digest));
        drop(unflushed);
        if due.is_empty() {
            return Ok(());
        }
        thread::scope(|scope| {
            let shares = due.chunks(due.len().div_ceil(FLUSH_THREADS));
            let threads: Vec<_> = shares
                .map(|share| scope.spawn(|| self.flush_files(share)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("flushing does not panic"))
        })?;
        if cfg!(unix) {
            ignore_missing(File::open(self.folder.blobs()).and_then(|dir| dir.sync_all()))?;
        }
        let mut unflushed = self.unflushed.lock();
        for digest in &due {
            unflushed.remove(digest);
        }
        Ok(())
    }

    fn flush_files(&self, digests: &[Digest]) -> io::Result<()> {
        for &digest in digests {
            // Windows flushes only what is open for writing.
            let file = File::options().write(true).open(self.folder.blob(digest));
            ignore_missing(file.and_then(|file| file.sync_data()))?;
        }
        Ok(())
    }

    pub(crate) fn delete(&self, digest: Digest) -> io::Result<()> {
        self.unflushed.lock().remove(&digest);
        ignore_missing(fs::remove_file(self.folder.blob(digest)))
    }
}

/// Reads a blob, and fails at its end if it gave other bytes than were stored.
pub struct BlobReader {
    file: File,
    path: PathBuf,
    digest: Digest,
    hasher: blake3::Hasher,
}

impl BlobReader {
    /// Returns the blob's length, in bytes.
    pub fn length(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        let is_at_end = count == 0 && !buffer.is_empty();
        if is_at_end && self.hasher.finalize() != self.digest.0 {
            // The next request that has the file stores it afresh.
            _ = fs::remove_file(&self.path);
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                phrase!("stored-file-damaged"),
            ));
        }
        Ok(count)
    }
}
