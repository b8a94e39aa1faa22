//! The kinds of input that the fuzz targets share.

#![warn(missing_docs)]

use arbitrary::Arbitrary;

/// A way to cut a stream into chunks, as a network does.
#[derive(Debug, Arbitrary)]
pub struct Chunking(Vec<Size>);

impl Chunking {
    /// After this many chunks the rest comes whole, so that tiny chunks of a long stream do not slow the search.
    const MAX_CHUNKS: usize = 512;

    /// Cuts `stream` into chunks that are not empty, repeating the sizes as often as needed.
    pub fn split<'a>(&self, mut stream: &'a [u8]) -> Vec<&'a [u8]> {
        let mut chunks = Vec::new();
        for size in self.0.iter().cycle().take(Self::MAX_CHUNKS) {
            let length = size.bytes().max(1);
            if length >= stream.len() {
                break;
            }
            let (chunk, rest) = stream.split_at(length);
            chunks.push(chunk);
            stream = rest;
        }
        if !stream.is_empty() {
            chunks.push(stream);
        }
        chunks
    }
}

/// A length that is likely to be at or near one of the parsers' thresholds.
#[derive(Debug, Clone, Copy, Arbitrary)]
pub enum Size {
    /// Up to 255 bytes.
    Small(u8),
    /// Up to 64 KB.
    Medium(u16),
    /// 1 KB and an offset. The lifter leaves shorter runs alone.
    NearKilobyte(i8),
    /// One to four times 64 KB, and an offset. The lifter's blocks and the WebSocket reader's pieces end there.
    NearBlocks(u8, i8),
}

impl Size {
    /// The length in bytes.
    pub fn bytes(self) -> usize {
        match self {
            Self::Small(length) => length.into(),
            Self::Medium(length) => length.into(),
            Self::NearKilobyte(offset) => 1024_usize.saturating_add_signed(offset.into()),
            Self::NearBlocks(count, offset) => {
                let blocks = usize::from(count % 4) + 1;
                (blocks * cam_core::lift::BLOCK).saturating_add_signed(offset.into())
            }
        }
    }
}

/// Returns `length` bytes that repeat `pattern`, so that a short input can stand for a long stream.
pub fn repeat_to(pattern: &[u8], length: usize) -> Vec<u8> {
    if pattern.is_empty() {
        return vec![b'A'; length];
    }
    let mut bytes = pattern.repeat(length.div_ceil(pattern.len()));
    bytes.truncate(length);
    bytes
}

/// A change that damages a well-formed stream.
#[derive(Debug, Arbitrary)]
pub struct Edit {
    at: u32,
    remove: u8,
    insert: Vec<u8>,
}

impl Edit {
    /// Replaces a few bytes of `stream`.
    pub fn apply(&self, stream: &mut Vec<u8>) {
        let start = self.at as usize % (stream.len() + 1);
        let end = stream.len().min(start + usize::from(self.remove));
        stream.splice(start..end, self.insert.iter().copied());
    }
}
