//! The file that a job works on. A stored one stays on the disk for as long as its job waits.

use std::{
    borrow::Cow,
    io::{self, Read},
};

use cam_core::hash::Digest;
use cam_store::Store;

/// Where a file's bytes are.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    InMemory(&'a [u8]),
    Stored(&'a Store, Digest),
}

impl<'a> Source<'a> {
    pub fn length(self) -> io::Result<u64> {
        match self {
            Self::InMemory(bytes) => Ok(bytes.len() as u64),
            Self::Stored(store, digest) => store.blobs.open(digest)?.length(),
        }
    }

    pub(super) fn open(self) -> io::Result<Box<dyn Read + 'a>> {
        match self {
            Self::InMemory(bytes) => Ok(Box::new(bytes)),
            Self::Stored(store, digest) => Ok(Box::new(store.blobs.open(digest)?)),
        }
    }

    pub(super) fn read(self) -> io::Result<Cow<'a, [u8]>> {
        match self {
            Self::InMemory(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::Stored(store, digest) => Ok(Cow::Owned(store.blobs.read(digest)?)),
        }
    }

    /// Returns the file's first bytes, up to `count`.
    pub(super) fn head(self, count: u64) -> io::Result<Vec<u8>> {
        let mut head = Vec::with_capacity(count as usize);
        self.open()?.take(count).read_to_end(&mut head)?;
        Ok(head)
    }
}
