//! Takes lifted base64 into blobs, a block at a time, and holds them for as long as a request needs them.
//!
//! A run that was seen before costs one fast hash and is let go block by block. Should it turn out to differ, the blocks
//! that it had in common are read back from the blob that has them.

use std::{
    collections::{HashMap, HashSet},
    io::{self, Read, Seek, Write},
    sync::Arc,
};

use base64::{
    Engine as _, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use cam_core::{
    hash::Digest,
    lift::{BLOCK, Blob, Sink, lift_whole},
    outline::Held,
};
use parking_lot::RwLock;
use tempfile::NamedTempFile;
use twox_hash::{XxHash3_128, xxhash3_128::DEFAULT_SECRET_LENGTH};

use crate::{Store, blobs::BASE64};

const DECODED_BLOCK: usize = BLOCK / 4 * 3;
/// About 6 GB of base64 in 8 MB. When it is full it starts afresh.
const MAX_REMEMBERED: usize = 100_000;
/// Of base64 that has to be tidied, which takes several copies in memory. Above what any provider takes as one image.
const MAX_SLOPPY: usize = 32 << 20;

/// Maps each run's start, block by block, to a blob that starts so. The fast hash has a random secret, so that nobody
/// can make two runs collide, and it only ever leads to a blob's real identity.
pub(crate) struct Memory {
    secret: [u8; DEFAULT_SECRET_LENGTH],
    known: RwLock<HashMap<u128, Known>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Known {
    digest: Digest,
    bytes: u64,
}

impl Memory {
    pub fn new() -> io::Result<Self> {
        let mut secret = [0; DEFAULT_SECRET_LENGTH];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self {
            secret,
            known: RwLock::default(),
        })
    }

    fn key(&self, previous: u128, block: &[u8], last: bool) -> u128 {
        let hash = |bytes: &[u8]| {
            XxHash3_128::oneshot_with_secret(&self.secret, bytes)
                .expect("the secret is long enough")
        };
        hash(
            [
                previous.to_le_bytes(),
                hash(block).to_le_bytes(),
                [u8::from(last); 16],
            ]
            .as_flattened(),
        )
    }
}

pub struct Intake {
    store: Arc<Store>,
    leased: HashSet<Digest>,
    run: Run,
    decoded: Vec<u8>,
    /// Whether any run was one that the store had already.
    pub met_known: bool,
    /// Why a content could not be stored.
    pub failure: Option<String>,
}

#[derive(Default)]
struct Run {
    /// One for each block taken.
    keys: Vec<u128>,
    /// The blob that has all blocks so far, until `new` takes over.
    like: Option<Known>,
    new: Option<(NamedTempFile, Box<blake3::Hasher>)>,
}

/// What became of a block.
enum Taken {
    /// The run so far is the start of this blob.
    Known(Digest),
    Written,
}

impl Intake {
    pub fn new(store: Arc<Store>) -> Self {
        Self {
            store,
            leased: HashSet::new(),
            run: Run::default(),
            decoded: Vec::new(),
            met_known: false,
            failure: None,
        }
    }

    /// Stores base64 that the lifter left, being short, escaped or sloppy. What is not base64 at all is kept as it is.
    pub fn hold(&mut self, text: &str) -> Option<Held> {
        const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
            .with_decode_padding_mode(DecodePaddingMode::Indifferent)
            .with_decode_allow_trailing_bits(true);
        if let Some(blob) = lift_whole(self, text.as_bytes()) {
            return Some(Held {
                blob,
                canonical: true,
            });
        }
        if text.len() > MAX_SLOPPY {
            return None;
        }
        let plain: String = text.chars().filter(|c| !c.is_ascii_whitespace()).collect();
        let decoded = [&alphabet::STANDARD, &alphabet::URL_SAFE]
            .iter()
            .find_map(|alphabet| GeneralPurpose::new(alphabet, LENIENT).decode(&plain).ok());
        let bytes = decoded.as_deref().unwrap_or(text.as_bytes());
        let digest = self
            .put(bytes)
            .or_else(|error| {
                self.failure = Some(error.kind().to_string());
                // What no row names is never left out, unless it was forgotten. Then it must be, even on a full disk.
                Some(Digest::of(bytes))
                    .filter(|&digest| !self.store.has_lost(digest))
                    .ok_or(error)
            })
            .ok()?;
        let canonical = BASE64.encode(bytes);
        Some(Held {
            blob: Blob {
                digest,
                length: canonical.len() as u64,
            },
            canonical: canonical == text,
        })
    }

    /// Needs no room on the disk for what is stored already.
    pub fn put(&mut self, bytes: &[u8]) -> io::Result<Digest> {
        let digest = Digest::of(bytes);
        if !self.finds(digest) {
            let mut file = self.store.blobs.temporary()?;
            file.write_all(bytes)?;
            self.store
                .blobs
                .place(file, digest)
                .map_err(|(_, error)| error)?;
        }
        Ok(digest)
    }

    /// Lets go of some. Those that no row has come to name are deleted.
    pub fn release(&mut self, which: impl Fn(&Digest) -> bool) {
        let mut leases = self.store.blobs.leases.lock();
        for digest in self.leased.extract_if(which) {
            let Some(lease) = leases.get_mut(&digest) else {
                continue;
            };
            lease.holders -= 1;
            if lease.holders == 0 && leases.remove(&digest).is_some_and(|lease| lease.doubtful) {
                // Failing that, the next sweep finds it.
                self.store.delete_if_unnamed(digest).ok();
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.leased.is_empty()
    }

    fn lease(&mut self, digest: Digest, doubtful: bool) {
        let mut leases = self.store.blobs.leases.lock();
        let lease = leases.entry(digest).or_default();
        lease.holders += usize::from(self.leased.insert(digest));
        lease.doubtful |= doubtful;
    }

    /// Leases a content that is in hand, and tells whether the store has a sound copy of it.
    fn finds(&mut self, digest: Digest) -> bool {
        self.lease(digest, true);
        self.store.blobs.is_sound(digest)
    }

    /// `None` for what is not canonical base64.
    fn step(&mut self, block: &[u8], last: bool) -> io::Result<Option<Taken>> {
        let key =
            self.store
                .blobs
                .memory
                .key(self.run.keys.last().copied().unwrap_or(0), block, last);
        let known = self
            .store
            .blobs
            .memory
            .known
            .read()
            .get(&key)
            .copied()
            .filter(|_| self.run.new.is_none());
        if let Some(known) = known {
            if self.run.like != Some(known) {
                self.lease(known.digest, false);
            }
            if self.run.like == Some(known) || self.store.blobs.has(known.digest, known.bytes) {
                self.run.like = Some(known);
                self.run.keys.push(key);
                return Ok(Some(Taken::Known(known.digest)));
            }
        }
        self.decoded.clear();
        if BASE64.decode_vec(block, &mut self.decoded).is_err()
            || !last && self.decoded.len() != DECODED_BLOCK
        {
            return Ok(None);
        }
        let (file, hasher) = match &mut self.run.new {
            Some(new) => new,
            None => {
                let (mut file, mut hasher) = (
                    self.store.blobs.temporary()?,
                    Box::new(blake3::Hasher::new()),
                );
                self.each_taken(|bytes| {
                    hasher.write_all(bytes).and_then(|()| file.write_all(bytes))
                })?;
                self.run.new.insert((file, hasher))
            }
        };
        file.write_all(&self.decoded)?;
        hasher.update(&self.decoded);
        self.run.keys.push(key);
        Ok(Some(Taken::Written))
    }

    /// Reads back the run's blocks so far, decoded.
    fn each_taken(&self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let mut file: Box<dyn Read> = match (&self.run.new, self.run.like) {
            (Some((file, _)), _) => Box::new(file.as_file().rewind().map(|()| file.as_file())?),
            (None, Some(known)) => Box::new(self.store.blobs.open(known.digest)?),
            (None, None) => return Ok(()),
        };
        let mut block = vec![0; DECODED_BLOCK];
        self.run
            .keys
            .iter()
            .try_for_each(|_| file.read_exact(&mut block).and_then(|()| take(&block)))?;
        // A blob shows damage only at its end.
        io::copy(&mut file, &mut io::sink()).map(drop)
    }

    fn complete(&mut self, block: &[u8]) -> io::Result<Option<Digest>> {
        match self.step(block, true)? {
            None => return Ok(None),
            Some(Taken::Known(digest)) => {
                self.met_known = true;
                return Ok(Some(digest));
            }
            Some(Taken::Written) => {}
        }
        let (file, hasher) = self.run.new.take().expect("the block was written to it");
        let blob = Known {
            digest: Digest(hasher.finalize().into()),
            bytes: hasher.count(),
        };
        if !self.finds(blob.digest)
            && let Err((file, error)) = self.store.blobs.place(file, blob.digest)
        {
            // The last block goes back to the lifter.
            self.run.keys.pop();
            self.run.new = Some((file, hasher));
            return Err(error);
        }
        let mut remembered = self.store.blobs.memory.known.write();
        if remembered.len() > MAX_REMEMBERED {
            remembered.clear();
        }
        remembered.extend(self.run.keys.iter().map(|&key| (key, blob)));
        Ok(Some(blob.digest))
    }
}

/// An attachment that is declined for a fault of the disk comes to `hold`, which notes why.
impl Sink for Intake {
    fn take(&mut self, block: &[u8]) -> bool {
        matches!(self.step(block, false), Ok(Some(_)))
    }

    fn finish(&mut self, block: &[u8]) -> Option<Digest> {
        self.complete(block)
            .ok()
            .flatten()
            .inspect(|_| self.run = Run::default())
    }

    fn give_back(&mut self, text: &mut Vec<u8>) -> io::Result<()> {
        let result = self.each_taken(|bytes| text.write_all(BASE64.encode(bytes).as_bytes()));
        self.run = Run::default();
        result
    }
}

impl Drop for Intake {
    fn drop(&mut self) {
        self.release(|_| true);
    }
}
