//! The file that a job works on. A stored one stays on the disk for as long as its job waits.

use std::{
    borrow::Cow,
    io::{self, Read},
};

use cam_core::hash::Digest;
use cam_media::FileType;
use cam_store::Store;

/// This holds the header of nearly every image.
const HEAD_BYTES: u64 = 192 << 10;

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

    pub fn file_type(self) -> io::Result<FileType> {
        Ok(FileType::of(&self.head()?))
    }

    pub(crate) fn open(self) -> io::Result<Box<dyn Read + 'a>> {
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

    /// Returns the file's first bytes.
    pub(super) fn head(self) -> io::Result<Vec<u8>> {
        let count = HEAD_BYTES.min(self.length()?);
        let mut head = Vec::with_capacity(count as usize);
        self.open()?.take(count).read_to_end(&mut head)?;
        Ok(head)
    }
}
