//! Lifts long base64 images and PDFs out of a body as it arrives, leaving a small skeleton.
//!
//! Invariant: the skeleton with its holes filled is the body, byte for byte, whatever the body is. So the lifter needs
//! no notion of JSON beyond the quote that starts and ends a run, and chunk boundaries never matter.

use std::io::{self, Write};

use crate::hash::Digest;

/// A run reaches the sink in blocks of this many characters, which stay in the processor's cache.
pub const BLOCK: usize = 64 * 1024;
/// Shorter runs cost less to leave in the skeleton than to lift.
const MIN_RUN: usize = 1024;
/// Enough to hold the start of any data URL that we lift.
const OPENING: usize = 48;
/// Base64 of one attachment. Above what any provider takes, and small enough to check in memory.
pub const MAX_ATTACHMENT: u64 = 128 << 20;
/// All that is not lifted. A million tokens of text is about 5 MB.
pub const MAX_SKELETON: usize = 128 << 20;
const USUAL_SKELETON: u64 = 2 << 20;
/// The whole decoded body. Stops a small compressed body from filling the disk.
pub const MAX_BODY: u64 = 4 << 30;
/// In one request. No provider takes a sixth as many, and each may cost a file.
pub const MAX_ATTACHMENTS: usize = 20_000;

/// How PNG, JPEG, GIF, WebP and PDF files begin in base64.
const MAGIC: [&str; 5] = ["iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR", "JVBERi0"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum TooLarge {
    #[error("one attachment is over {} MB of base64", MAX_ATTACHMENT >> 20)]
    Attachment,
    #[error("the request has over {} MB that is not images or PDFs", MAX_SKELETON >> 20)]
    Skeleton,
    #[error("the request is over {} GB", MAX_BODY >> 30)]
    Body,
    #[error("the request has over {MAX_ATTACHMENTS} images and PDFs")]
    Count,
}

/// Where lifted runs go.
pub trait Sink {
    /// Takes the run's next block. `false` declines the run: it is not canonical base64, or it cannot be stored.
    fn take(&mut self, block: &[u8]) -> bool;
    /// Takes the run's last block. `None` declines the run.
    fn finish(&mut self, block: &[u8]) -> Option<Digest>;
    /// Ends a declined run, appending the blocks taken so far.
    fn give_back(&mut self, text: &mut Vec<u8>) -> io::Result<()>;
}

/// A stored content, and the length of its base64.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Blob {
    pub digest: Digest,
    pub length: u64,
}

/// It takes no room: the blob's base64 belongs just before the byte at `at`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hole {
    pub at: usize,
    pub blob: Blob,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Skeleton {
    pub text: Vec<u8>,
    pub holes: Vec<Hole>,
}

impl AsRef<Self> for Skeleton {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl Skeleton {
    /// Of the body.
    pub fn length(&self) -> u64 {
        self.text.len() as u64 + self.holes.iter().map(|hole| hole.blob.length).sum::<u64>()
    }

    pub fn holes_in(&self, range: std::ops::Range<usize>) -> &[Hole] {
        let before = |at| self.holes.partition_point(|hole| hole.at < at);
        &self.holes[before(range.start)..before(range.end)]
    }

    pub fn push(&mut self, text: &[u8]) {
        self.text.extend_from_slice(text);
    }

    pub fn push_blob(&mut self, blob: Blob) {
        self.holes.push(Hole {
            at: self.text.len(),
            blob,
        });
    }

    /// Appends a part of another skeleton, with the holes in it.
    pub fn push_from(&mut self, other: &Self, range: std::ops::Range<usize>) {
        let moved = |hole: &Hole| Hole {
            at: hole.at - range.start + self.text.len(),
            ..*hole
        };
        self.holes
            .extend(other.holes_in(range.clone()).iter().map(moved));
        self.text.extend_from_slice(&other.text[range]);
    }
}

pub struct Lifter<S> {
    sink: S,
    skeleton: Skeleton,
    state: State,
    /// What follows the latest quote and has gone neither to the skeleton nor to the sink.
    pending: Vec<u8>,
    length: u64,
}

#[derive(Clone, Copy)]
enum State {
    Text,
    /// Just after a quote, too early to tell.
    Opening,
    Run {
        taken: u64,
    },
}

impl<S: Sink> Lifter<S> {
    pub fn new(sink: S) -> Self {
        Self {
            sink,
            skeleton: Skeleton::default(),
            state: State::Text,
            pending: Vec::new(),
            length: 0,
        }
    }

    /// Spares the skeleton from being moved as it grows. Room that images leave unused is never touched.
    pub fn reserve(&mut self, body_length: u64) {
        self.skeleton
            .text
            .reserve(body_length.min(USUAL_SKELETON) as usize);
    }

    pub fn sink(&self) -> &S {
        &self.sink
    }

    pub fn finish(mut self) -> io::Result<(Skeleton, S)> {
        self.decline()?;
        Ok((self.skeleton, self.sink))
    }

    /// Each state's step returns how much it used.
    fn text(&mut self, chunk: &[u8]) -> usize {
        // Only a quote with no other soon after it can open a run, so the search leaps over those between.
        let mut quote = memchr::memchr(b'"', chunk);
        while let Some(from) = quote.map(|at| at + 1)
            && let Some(later) =
                memchr::memrchr(b'"', &chunk[from..chunk.len().min(from + MIN_RUN)])
        {
            quote = Some(from + later);
        }
        let used = quote.map_or(chunk.len(), |at| at + 1);
        self.skeleton.push(&chunk[..used]);
        if quote.is_some() {
            self.state = State::Opening;
        }
        used
    }

    fn opening(&mut self, chunk: &[u8]) -> io::Result<usize> {
        let window = &chunk[..chunk.len().min(OPENING - self.pending.len())];
        let used = memchr::memchr(b'"', window).unwrap_or(window.len());
        self.pending.extend_from_slice(&window[..used]);
        if used < window.len() {
            self.decline()?;
        } else if self.pending.len() == OPENING {
            match base64_start(&self.pending) {
                Some(start) => {
                    self.skeleton.text.extend(self.pending.drain(..start));
                    self.state = State::Run { taken: 0 };
                }
                None => self.decline()?,
            }
        }
        Ok(used)
    }

    fn run(&mut self, chunk: &[u8], taken: u64) -> io::Result<usize> {
        // One byte past the block tells whether the block is the last.
        let room = BLOCK - self.pending.len();
        let quote = memchr::memchr(b'"', &chunk[..chunk.len().min(room + 1)]);
        let used = quote.unwrap_or(room.min(chunk.len()));
        let whole = quote.is_some() || chunk.len() > room;
        let direct = whole && self.pending.is_empty();
        if !direct {
            self.pending.extend_from_slice(&chunk[..used]);
        }
        if !whole {
            return Ok(used);
        }
        let block = if direct {
            &chunk[..used]
        } else {
            &self.pending
        };
        let length = taken + block.len() as u64;
        if length > MAX_ATTACHMENT {
            return Err(io::Error::other(TooLarge::Attachment));
        }
        if length >= MIN_RUN as u64 && self.skeleton.holes.len() == MAX_ATTACHMENTS {
            return Err(io::Error::other(TooLarge::Count));
        }
        if quote.is_none() && self.sink.take(block) {
            self.state = State::Run { taken: length };
        } else if quote.is_some()
            && length >= MIN_RUN as u64
            && let Some(digest) = self.sink.finish(block)
        {
            self.skeleton.push_blob(Blob { digest, length });
            self.state = State::Text;
        } else {
            self.decline()?;
            return Ok(if direct { 0 } else { used });
        }
        self.pending.clear();
        Ok(used)
    }

    fn decline(&mut self) -> io::Result<()> {
        if matches!(self.state, State::Run { .. }) {
            self.sink.give_back(&mut self.skeleton.text)?;
        }
        self.skeleton.text.append(&mut self.pending);
        self.state = State::Text;
        Ok(())
    }
}

impl<S: Sink> Write for Lifter<S> {
    /// Fails with `TooLarge` inside, or when the sink cannot give a run back.
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        let mut rest = chunk;
        while !rest.is_empty() {
            let used = match self.state {
                State::Text => self.text(rest),
                State::Opening => self.opening(rest)?,
                State::Run { taken } => self.run(rest, taken)?,
            };
            rest = &rest[used..];
        }
        self.length += chunk.len() as u64;
        match (
            self.length > MAX_BODY,
            self.skeleton.text.len() > MAX_SKELETON,
        ) {
            (true, _) => Err(io::Error::other(TooLarge::Body)),
            (_, true) => Err(io::Error::other(TooLarge::Skeleton)),
            _ => Ok(chunk.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn base64_start(opening: &[u8]) -> Option<usize> {
    if opening.starts_with(b"data:image/") || opening.starts_with(b"data:application/pdf") {
        return memchr::memmem::find(opening, b";base64,").map(|at| at + ";base64,".len());
    }
    MAGIC
        .iter()
        .any(|magic| opening.starts_with(magic.as_bytes()))
        .then_some(0)
}

/// Hands a whole run to a sink.
pub fn lift_whole(sink: &mut impl Sink, base64: &[u8]) -> Option<Blob> {
    let mut blocks = base64.chunks(BLOCK);
    let last = blocks.next_back().unwrap_or_default();
    let digest = if blocks.all(|block| sink.take(block)) {
        sink.finish(last)
    } else {
        None
    };
    if digest.is_none() {
        sink.give_back(&mut Vec::new()).ok();
    }
    digest.map(|digest| Blob {
        digest,
        length: base64.len() as u64,
    })
}
