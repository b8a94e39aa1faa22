//! Files named by the hash of their content.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
    sync::LazyLock,
    thread,
};

use base64::engine::{GeneralPurposeConfig, Simd};
use cam_core::{hash::Digest, lift::BLOCK};
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use crate::intake::Memory;

pub const BLOBS: &str = "blobs";
pub const TEMPORARY: &str = "tmp";
/// A resumed history brings many at once, and flushes that wait together share the file system's commits.
const FLUSHERS: usize = 32;

/// Strict, so that a blob encodes back to the very text that it came from.
pub static BASE64: LazyLock<Simd> = LazyLock::new(|| Simd::standard(GeneralPurposeConfig::new()));

pub struct Blobs {
    pub(crate) dir: PathBuf,
    pub(crate) temporary: PathBuf,
    pub(crate) memory: Memory,
    /// Those that a request in flight may still need.
    pub(crate) leases: Mutex<HashMap<Digest, Lease>>,
    /// Written, but perhaps not past the system's cache yet.
    unsettled: Mutex<HashSet<Digest>>,
}

#[derive(Default)]
pub(crate) struct Lease {
    pub holders: usize,
    /// It may have no row, and then it goes with the last holder.
    pub doubtful: bool,
}

impl Blobs {
    pub(crate) fn new(dir: &Path) -> io::Result<Self> {
        let (leases, unsettled) = Default::default();
        Ok(Self {
            dir: dir.join(BLOBS),
            temporary: dir.join(TEMPORARY),
            memory: Memory::new()?,
            leases,
            unsettled,
        })
    }

    pub(crate) fn path(&self, digest: Digest) -> PathBuf {
        self.dir.join(digest.to_string())
    }

    /// The size catches a file that a power cut left short.
    pub fn has(&self, digest: Digest, bytes: u64) -> bool {
        fs::metadata(self.path(digest)).is_ok_and(|file| file.len() == bytes)
    }

    pub fn exists(&self, digest: Digest) -> bool {
        self.path(digest).exists()
    }

    /// Reading fails at the end, if it gave other bytes than were stored.
    pub fn open(&self, digest: Digest) -> io::Result<BlobReader> {
        let path = self.path(digest);
        Ok(BlobReader {
            file: File::open(&path)?,
            path,
            digest,
            hasher: blake3::Hasher::new(),
        })
    }

    /// Never returns other bytes than were stored.
    pub fn read(&self, digest: Digest) -> io::Result<Vec<u8>> {
        let mut reader = self.open(digest)?;
        let mut bytes = Vec::with_capacity(reader.file.metadata()?.len() as usize);
        reader.read_to_end(&mut bytes).map(|_| bytes)
    }

    /// Reads all of it, which `has` does not.
    pub(crate) fn is_sound(&self, digest: Digest) -> bool {
        self.open(digest)
            .and_then(|blob| io::copy(&mut BufReader::with_capacity(BLOCK, blob), &mut io::sink()))
            .is_ok()
    }

    pub fn temporary(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.temporary_dir()?)
    }

    pub fn temporary_dir(&self) -> io::Result<&Path> {
        create_private_dir(&self.temporary).map(|()| &*self.temporary)
    }

    pub(crate) fn place(
        &self,
        file: NamedTempFile,
        digest: Digest,
    ) -> Result<(), (NamedTempFile, io::Error)> {
        if let Err(error) = create_private_dir(&self.dir) {
            return Err((file, error));
        }
        file.persist(self.path(digest))
            .map_err(|failure| (failure.file, failure.error))?;
        self.unsettled.lock().insert(digest);
        Ok(())
    }

    /// Waits until these are safe from a power cut. By the time one is left out, it seldom has to wait.
    pub fn settle(&self, digests: impl IntoIterator<Item = Digest>) -> io::Result<()> {
        let due: Vec<_> = {
            let unsettled = self.unsettled.lock();
            digests
                .into_iter()
                .filter(|digest| unsettled.contains(digest))
                .collect()
        };
        // Windows flushes only what is open for writing.
        let flush = |&digest: &Digest| {
            ignore_missing(
                File::options()
                    .write(true)
                    .open(self.path(digest))
                    .and_then(|file| file.sync_data()),
            )
        };
        thread::scope(|scope| {
            let shares = due.chunks(due.len().div_ceil(FLUSHERS).max(1));
            let flushers: Vec<_> = shares
                .map(|share| scope.spawn(|| share.iter().try_for_each(flush)))
                .collect();
            flushers
                .into_iter()
                .try_for_each(|flusher| flusher.join().expect("flushing does not panic"))
        })?;
        if cfg!(unix) && !due.is_empty() {
            ignore_missing(File::open(&self.dir).and_then(|dir| dir.sync_all()))?;
        }
        for digest in &due {
            self.unsettled.lock().remove(digest);
        }
        Ok(())
    }

    pub(crate) fn delete(&self, digest: Digest) -> io::Result<()> {
        self.unsettled.lock().remove(&digest);
        ignore_missing(fs::remove_file(self.path(digest)))
    }
}

pub struct BlobReader {
    file: File,
    path: PathBuf,
    digest: Digest,
    hasher: blake3::Hasher,
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        if count == 0 && !buffer.is_empty() && self.hasher.finalize() != self.digest.0 {
            // The next request that has it stores it afresh.
            fs::remove_file(&self.path).ok();
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "the stored file was damaged",
            ));
        }
        Ok(count)
    }
}

pub(crate) fn ignore_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// With its parents. Only its owner can enter it.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
