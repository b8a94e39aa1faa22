//! Turns lifted base64 into blobs, a block at a time, and holds them while a request needs them.
//!
//! A run of base64 that was seen before costs one fast hash, and each block is dropped at once. If
//! the run turns out to differ after all, the blocks that it had in common are read back from the
//! blob that has them.

use std::{
    collections::{HashMap, HashSet},
    io::{self, Read, Seek, Write},
    sync::Arc,
};

use base64::Engine as _;
use cam_core::{
    hash::Digest,
    history::HeldFile,
    lenient_base64,
    lift::{BLOCK, Blob, Sink, lift_whole},
    units::ByteSize,
};
use parking_lot::RwLock;
use tempfile::NamedTempFile;
use twox_hash::{XxHash3_128, xxhash3_128::DEFAULT_SECRET_LENGTH};

use crate::{Store, blobs::BASE64};

const DECODED_BLOCK: usize = BLOCK / 4 * 3;
/// This many blocks stand for about 6 GB of base64, and take 8 MB. Past it the table starts afresh.
const MAX_SEEN_BLOCKS: usize = 100_000;

/// The fast hash of a run's blocks up to some point.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct PrefixHash(u128);

/// Maps the start of each run, block by block, to a blob that starts in the same way.
///
/// The fast hash has a random secret, so that nobody can make two runs collide.
pub(crate) struct SeenBlocks {
    secret: [u8; DEFAULT_SECRET_LENGTH],
    blobs: RwLock<HashMap<PrefixHash, SeenBlob>>,
}

#[derive(Clone, Copy, PartialEq)]
struct SeenBlob {
    digest: Digest,
    size: ByteSize,
}

impl SeenBlocks {
    pub fn new() -> io::Result<Self> {
        let mut secret = [0; DEFAULT_SECRET_LENGTH];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self {
            secret,
            blobs: RwLock::default(),
        })
    }

    fn extend_hash(&self, before: PrefixHash, block: &[u8], is_last: bool) -> PrefixHash {
        let hash = |bytes: &[u8]| {
            XxHash3_128::oneshot_with_secret(&self.secret, bytes).expect("a long enough secret")
        };
        let parts = [before.0, hash(block), u128::from(is_last)].map(u128::to_le_bytes);
        PrefixHash(hash(parts.as_flattened()))
    }

    fn remember(&self, hashes: &[PrefixHash], blob: SeenBlob) {
        let mut blobs = self.blobs.write();
        if blobs.len() > MAX_SEEN_BLOCKS {
            blobs.clear();
        }
        blobs.extend(hashes.iter().map(|&hash| (hash, blob)));
    }
}

/// Takes in the files of one request. They stay on disk for as long as it lives, and after that
/// only if a row names them.
pub struct Intake {
    store: Arc<Store>,
    leased: HashSet<Digest>,
    run: Run,
    /// A buffer for one decoded block.
    decoded: Vec<u8>,
    /// Whether any run was one that the store already had.
    pub has_met_known_file: bool,
    /// Why a file could not be stored, if one could not.
    pub failure: Option<String>,
}

/// The run of base64 that is being taken in.
#[derive(Default)]
struct Run {
    /// There is one hash for each block so far.
    hashes: Vec<PrefixHash>,
    /// The blob that has all the blocks so far, until `new_file` takes over.
    same_start: Option<SeenBlob>,
    new_file: Option<NewFile>,
}

struct NewFile {
    file: NamedTempFile,
    hasher: Box<blake3::Hasher>,
}

impl NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.hasher.update(bytes);
        Ok(())
    }
}

/// What became of a block.
enum Taken {
    /// The run so far is the start of this blob.
    Known(Digest),
    Written,
    NotCanonicalBase64,
}

impl Intake {
    /// Returns an intake that holds nothing yet.
    pub fn new(store: Arc<Store>) -> Self {
        Self {
            store,
            leased: HashSet::new(),
            run: Run::default(),
            decoded: Vec::new(),
            has_met_known_file: false,
            failure: None,
        }
    }

    /// Stores base64 that the lifter left because it is short, or untidy in no regular way. What is not
    /// base64 at all is stored as it is.
    pub fn hold(&mut self, text: &str) -> Option<HeldFile> {
        if let Some(blob) = lift_whole(self, text.as_bytes()) {
            return Some(HeldFile {
                blob,
                is_canonical: true,
            });
        }
        let decoded = lenient_base64::decode(text);
        let bytes = decoded.as_deref().unwrap_or(text.as_bytes());
        let digest = Digest::of(bytes);
        if let Err(error) = self.put(bytes) {
            self.failure = Some(error.kind().to_string());
            // A file without a row is never left out, unless it was forgotten. Then it must be, even
            // on a full disk. But one that has a row and no blob would be taken for stored.
            if self.store.has_lost(digest) {
                return None;
            }
        }
        let length = ByteSize::of(bytes).encoded().0;
        Some(HeldFile {
            blob: Blob { digest, length },
            is_canonical: length == text.len() as u64 && BASE64.encode(bytes) == text,
        })
    }

    /// Stores a file. One that is stored already needs no room on the disk.
    pub fn put(&mut self, bytes: &[u8]) -> io::Result<Digest> {
        let digest = Digest::of(bytes);
        if !self.lease_and_check(digest) {
            let mut file = self.store.blobs.folder.new_temporary_file()?;
            file.write_all(bytes)?;
            self.store.blobs.persist(file, digest)?;
        }
        Ok(digest)
    }

    /// Lets go of some files. Those that no row has come to name are deleted.
    pub fn release(&mut self, should_release: impl Fn(&Digest) -> bool) {
        let mut leases = self.store.blobs.leases.lock();
        for digest in self.leased.extract_if(should_release) {
            let Some(lease) = leases.get_mut(&digest) else {
                continue;
            };
            lease.holders -= 1;
            if lease.holders > 0 {
                continue;
            }
            if lease.may_be_unnamed {
                // If this fails, the next sweep finds the file.
                _ = self.store.delete_if_unnamed(digest);
            }
            leases.remove(&digest);
        }
    }

    /// Holds the files of another intake from now on.
    pub fn take_over(&mut self, mut other: Self) {
        let held_by_other_only: Vec<_> = other
            .leased
            .extract_if(|digest| !self.leased.contains(digest))
            .collect();
        self.leased.extend(held_by_other_only);
    }

    /// Returns whether it holds no file.
    pub fn is_empty(&self) -> bool {
        self.leased.is_empty()
    }

    fn lease(&mut self, digest: Digest, may_be_unnamed: bool) {
        let mut leases = self.store.blobs.leases.lock();
        let lease = leases.entry(digest).or_default();
        if self.leased.insert(digest) {
            lease.holders += 1;
        }
        lease.may_be_unnamed |= may_be_unnamed;
    }

    /// Leases a file that is in hand, and returns whether the store has an intact copy of it.
    fn lease_and_check(&mut self, digest: Digest) -> bool {
        self.lease(digest, true);
        self.store.blobs.is_intact(digest)
    }

    fn take_block(&mut self, block: &[u8], is_last: bool) -> io::Result<Taken> {
        let before = self.run.hashes.last().copied().unwrap_or_default();
        let hash = self
            .store
            .blobs
            .seen_blocks
            .extend_hash(before, block, is_last);
        if let Some(blob) = self.find_same_start(hash) {
            self.run.same_start = Some(blob);
            self.run.hashes.push(hash);
            return Ok(Taken::Known(blob.digest));
        }

        self.decoded.clear();
        let is_base64 = BASE64.decode_vec(block, &mut self.decoded).is_ok();
        // Padding may stand only at the very end.
        if !is_base64 || !is_last && self.decoded.len() != DECODED_BLOCK {
            return Ok(Taken::NotCanonicalBase64);
        }
        if self.run.new_file.is_none() {
            let mut new_file = NewFile {
                file: self.store.blobs.folder.new_temporary_file()?,
                hasher: Box::default(),
            };
            self.read_back(|bytes| new_file.write(bytes))?;
            self.run.new_file = Some(new_file);
        }
        let new_file = self.run.new_file.as_mut().expect("it was just made");
        new_file.write(&self.decoded)?;
        self.run.hashes.push(hash);
        Ok(Taken::Written)
    }

    /// Finds and leases a blob that starts with the run so far.
    fn find_same_start(&mut self, hash: PrefixHash) -> Option<SeenBlob> {
        if self.run.new_file.is_some() {
            return None;
        }
        let blob = *self.store.blobs.seen_blocks.blobs.read().get(&hash)?;
        if self.run.same_start == Some(blob) {
            return Some(blob);
        }
        self.lease(blob.digest, false);
        self.store.blobs.has(blob.digest, blob.size).then_some(blob)
    }

    /// Reads back the run's blocks so far, decoded.
    fn read_back(&self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let mut reader: Box<dyn Read> = if let Some(new_file) = &self.run.new_file {
            let mut file = new_file.file.as_file();
            file.rewind()?;
            Box::new(file)
        } else if let Some(blob) = self.run.same_start {
            Box::new(self.store.blobs.open(blob.digest)?)
        } else {
            return Ok(());
        };
        let mut block = vec![0; DECODED_BLOCK];
        for _ in &self.run.hashes {
            reader.read_exact(&mut block)?;
            take(&block)?;
        }
        // A blob shows damage only at its end.
        io::copy(&mut reader, &mut io::sink())?;
        Ok(())
    }

    /// Makes a blob of the file that the run was written to.
    fn persist_run(&mut self) -> Option<Digest> {
        let NewFile { file, hasher } = self.run.new_file.take()?;
        let blob = SeenBlob {
            digest: Digest(hasher.finalize().into()),
            size: ByteSize(hasher.count()),
        };
        if !self.lease_and_check(blob.digest)
            && let Err(failure) = self.store.blobs.persist(file, blob.digest)
        {
            // The lifter still has the last block, and will ask for the others back.
            self.run.hashes.pop();
            self.run.new_file = Some(NewFile {
                file: failure.file,
                hasher,
            });
            return None;
        }
        self.store
            .blobs
            .seen_blocks
            .remember(&self.run.hashes, blob);
        Some(blob.digest)
    }
}

/// A run that is declined for a fault of the disk comes to [`Intake::hold`] next, which notes why.
impl Sink for Intake {
    fn take(&mut self, block: &[u8]) -> bool {
        matches!(
            self.take_block(block, false),
            Ok(Taken::Known(_) | Taken::Written)
        )
    }

    fn finish(&mut self, block: &[u8]) -> Option<Digest> {
        let digest = match self.take_block(block, true).ok()? {
            Taken::NotCanonicalBase64 => return None,
            Taken::Written => self.persist_run()?,
            Taken::Known(digest) => {
                self.has_met_known_file = true;
                digest
            }
        };
        self.run = Run::default();
        Some(digest)
    }

    fn give_back(&mut self, text: &mut Vec<u8>) -> io::Result<()> {
        let result = self.read_back(|bytes| text.write_all(BASE64.encode(bytes).as_bytes()));
        self.run = Run::default();
        result
    }
}

impl Drop for Intake {
    fn drop(&mut self) {
        self.release(|_| true);
    }
}
