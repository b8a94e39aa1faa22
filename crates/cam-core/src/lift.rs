//! Lifts long base64 images and PDFs out of a body as it arrives, leaving a small skeleton.
//!
//! A *run* is the base64 in one JSON string. The [`Lifter`] hands each long run to a [`Sink`], which stores it as a
//! [`Blob`], and leaves a [`Hole`] in its place. For example, `{"url":"data:image/png;base64,iVBORw0KGgo..."}` becomes
//! the text `{"url":"data:image/png;base64,"}` with a hole before the last quote.
//!
//! Invariant: the skeleton with its holes filled is the body, byte for byte, whatever the body is. So the lifter needs
//! no notion of JSON beyond the quote that starts and ends a run, and chunk boundaries never matter. A run with
//! escapes or line breaks reaches the sink without them, and its hole keeps the [`Spelling`] that puts them back.

mod run;
mod spelling;

use std::{
    io::{self, Write},
    mem,
    ops::Range,
};

use run::{Declined, Run};
pub use spelling::Spelling;

use crate::{Phrase, phrase};
use crate::{hash::Digest, lenient_base64};

/// A run reaches the sink in blocks of this many characters, which stay in the processor's cache.
pub const BLOCK: usize = 64 * 1024;
/// Shorter runs cost less to leave in the skeleton than to lift.
const MIN_RUN: usize = 1024;
/// This many bytes after a quote decide whether a run begins. They hold the start of any data URL that we lift.
const OPENING: usize = 48;
/// The most base64 that one attachment may have. It is above what any provider takes, and small enough to check in
/// memory.
pub const MAX_ATTACHMENT: u64 = 128 << 20;
/// The most bytes that may stay in a skeleton. A million tokens of text is about 5 MB.
pub const MAX_SKELETON: usize = 128 << 20;
/// Most skeletons are smaller than this, so no more is reserved in advance.
const USUAL_SKELETON: u64 = 2 << 20;
/// The most bytes that a decompressed body may have. It stops a small compressed body from filling the disk.
pub const MAX_BODY: u64 = 4 << 30;
/// The most runs that are lifted from one request. No provider takes a sixth as many, and each may cost a file.
pub const MAX_ATTACHMENTS: usize = 20_000;

/// How PNG, JPEG, GIF, WebP, TIFF and PDF files begin in base64.
const MAGIC: [&str; 7] = [
    "iVBORw0KGgo",
    "/9j/",
    "R0lGOD",
    "UklGR",
    "SUkqA",
    "TU0AK",
    "JVBERi0",
];
/// How the data URL of an image or a PDF begins. The slash in its media type may be escaped.
const DATA_URLS: [&str; 3] = [
    "data:image",
    "data:application/pdf",
    "data:application\\/pdf",
];

/// The limit that a body exceeds. The [`Lifter`] returns it inside an [`io::Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.phrase())]
pub enum TooLarge {
    /// One run is longer than [`MAX_ATTACHMENT`].
    Attachment,
    /// The text that is not lifted is longer than [`MAX_SKELETON`].
    Skeleton,
    /// A body that has to be searched for hidden files in memory is longer than [`MAX_SKELETON`].
    Unplanned,
    /// The whole body is longer than [`MAX_BODY`].
    Body,
    /// The body has more than [`MAX_ATTACHMENTS`] runs to lift.
    Count,
}

impl TooLarge {
    /// Says it for the user.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Attachment => phrase!(
                "large-attachment",
                most = (MAX_ATTACHMENT >> 20).to_string()
            ),
            Self::Skeleton => phrase!("large-text", most = (MAX_SKELETON >> 20).to_string()),
            Self::Unplanned => phrase!("large-unplanned", most = (MAX_SKELETON >> 20).to_string()),
            Self::Body => phrase!("large-body", most = (MAX_BODY >> 30).to_string()),
            Self::Count => phrase!("large-count", most = MAX_ATTACHMENTS.to_string()),
        }
    }
}

/// Stores the runs that are lifted, one at a time.
///
/// A run is any number of calls to [`take`](Self::take) and then one to [`finish`](Self::finish). If either declines,
/// or the body ends inside the run, [`give_back`](Self::give_back) is called and the run stays in the skeleton.
pub trait Sink {
    /// Takes the run's next [`BLOCK`] characters. Returns `false`, without keeping the block, to decline a run that is
    /// not canonical base64 or cannot be stored.
    fn take(&mut self, block: &[u8]) -> bool;
    /// Takes the run's last block, which may be shorter, and returns the digest of the decoded run. Returns `None`,
    /// without keeping the block, to decline the run.
    fn finish(&mut self, block: &[u8]) -> Option<Digest>;
    /// Ends a declined run, and appends the blocks taken so far to `text`.
    fn give_back(&mut self, text: &mut Vec<u8>) -> io::Result<()>;
}

/// A run that a [`Sink`] has stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Blob {
    /// The digest of the decoded bytes, by which the store finds them.
    pub digest: Digest,
    /// The length of the base64 in bytes, as it is written in the body.
    pub length: u64,
}

/// The place in a [`Skeleton`] from which a run was lifted. It takes no room in the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hole {
    /// The offset in the skeleton's text. The base64 belongs just before the byte at this offset.
    pub at: usize,
    /// The run that belongs here.
    pub blob: Blob,
    /// The way in which the body has written it.
    pub spelling: Spelling,
}

/// A body, or a part of one, without its long base64. The text is valid JSON if the body is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Skeleton {
    /// Every byte that was not lifted.
    pub text: Vec<u8>,
    /// The places of the lifted runs, in ascending order.
    pub holes: Vec<Hole>,
}

impl AsRef<Self> for Skeleton {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl Skeleton {
    /// Returns the length that the body has with its holes filled.
    pub fn length(&self) -> u64 {
        let lifted: u64 = self.holes.iter().map(|hole| hole.blob.length).sum();
        self.text.len() as u64 + lifted
    }

    /// Returns the holes whose offset lies in `range`.
    pub fn holes_in(&self, range: Range<usize>) -> &[Hole] {
        let first = self.holes.partition_point(|hole| hole.at < range.start);
        let end = self.holes.partition_point(|hole| hole.at < range.end);
        &self.holes[first..end]
    }

    /// Appends text.
    pub fn push(&mut self, text: &[u8]) {
        self.text.extend_from_slice(text);
    }

    /// Appends a hole for `blob`, which is filled with canonical base64.
    pub fn push_blob(&mut self, blob: Blob) {
        self.holes.push(Hole {
            at: self.text.len(),
            blob,
            spelling: Spelling::default(),
        });
    }

    /// Appends a part of another skeleton, with the holes in it.
    pub fn push_from(&mut self, other: &Self, range: Range<usize>) {
        for hole in other.holes_in(range.clone()) {
            self.holes.push(Hole {
                at: self.text.len() + (hole.at - range.start),
                ..*hole
            });
        }
        self.text.extend_from_slice(&other.text[range]);
    }
}

/// Splits a body into a [`Skeleton`] and blobs, in one pass.
///
/// Write the body to it in chunks of any size, then call [`finish`](Self::finish).
pub struct Lifter<S> {
    sink: S,
    skeleton: Skeleton,
    state: State,
    /// The run that is being lifted, in [`State::Run`].
    run: Run,
    /// The bytes after the latest quote that have gone neither to the skeleton nor to the sink.
    pending: Vec<u8>,
    body_length: u64,
}

#[derive(Clone, Copy)]
enum State {
    /// Bytes are copied to the skeleton.
    Text,
    /// A quote has just passed, and too little has followed it to tell whether a run begins.
    Opening,
    /// Bytes go to the sink.
    Run,
}

impl<S: Sink> Lifter<S> {
    /// Creates a lifter for one body, whose runs go to `sink`.
    pub fn new(sink: S) -> Self {
        Self {
            sink,
            skeleton: Skeleton::default(),
            state: State::Text,
            run: Run::default(),
            pending: Vec::new(),
            body_length: 0,
        }
    }

    /// Reserves room for the skeleton of a body of this length, so that it is not moved as it grows. Room that stays
    /// unused is never touched, and so costs no memory.
    pub fn reserve(&mut self, body_length: u64) {
        let expected = body_length.min(USUAL_SKELETON) as usize;
        self.skeleton.text.reserve(expected);
    }

    /// Returns the sink, which holds the runs lifted so far.
    pub fn sink(&self) -> &S {
        &self.sink
    }

    /// Ends the body, and returns its skeleton and the sink. A run with no closing quote stays in the skeleton.
    pub fn finish(mut self) -> io::Result<(Skeleton, S)> {
        self.decline()?;
        Ok((self.skeleton, self.sink))
    }

    /// Copies text up to the next quote that may open a run. Returns how many bytes it used, as the next two do.
    fn read_text(&mut self, chunk: &[u8]) -> usize {
        let Some(used) = after_possible_opening_quote(chunk) else {
            self.skeleton.push(chunk);
            return chunk.len();
        };
        self.skeleton.push(&chunk[..used]);
        self.state = State::Opening;
        used
    }

    /// Collects the first bytes of a string, and starts a run if they are those of an attachment.
    fn read_opening(&mut self, chunk: &[u8]) -> io::Result<usize> {
        let window = &chunk[..chunk.len().min(OPENING - self.pending.len())];
        let used = memchr::memchr(b'"', window).unwrap_or(window.len());
        self.pending.extend_from_slice(&window[..used]);
        if used < window.len() {
            self.decline()?;
        } else if self.pending.len() == OPENING {
            match base64_start(&self.pending) {
                Some(start) => {
                    self.skeleton.text.extend(self.pending.drain(..start));
                    self.state = State::Run;
                }
                None => self.decline()?,
            }
        }
        Ok(used)
    }

    /// Collects the run's next block, and hands it to the sink once it is complete.
    fn read_run(&mut self, chunk: &[u8]) -> io::Result<usize> {
        // One byte past the block tells whether the block is the last.
        let room = BLOCK - self.pending.len();
        let window = &chunk[..chunk.len().min(room + 1)];
        let quote = memchr::memchr(b'"', window);
        if quote.is_none() && chunk.len() <= room {
            self.pending.extend_from_slice(chunk);
            return Ok(chunk.len());
        }
        let is_last = quote.is_some();
        let used = quote.unwrap_or(room);

        // A block that lies wholly in this chunk goes to the sink without being copied.
        let is_in_chunk = self.pending.is_empty();
        let block = if is_in_chunk {
            &chunk[..used]
        } else {
            self.pending.extend_from_slice(&chunk[..used]);
            &self.pending
        };

        let accepted = self.run.length;
        let length = accepted + block.len() as u64;
        let is_worth_lifting = length >= MIN_RUN as u64;
        if length > MAX_ATTACHMENT {
            return Err(io::Error::other(TooLarge::Attachment));
        }
        if is_worth_lifting && self.skeleton.holes.len() == MAX_ATTACHMENTS {
            return Err(io::Error::other(TooLarge::Count));
        }

        let outcome = if !is_last {
            self.run.take(block, &mut self.sink).map(|()| None)
        } else if is_worth_lifting {
            self.run.finish(block, &mut self.sink).map(Some)
        } else {
            Err(Declined)
        };
        match outcome {
            Ok(None) => {}
            Ok(Some(digest)) => {
                self.skeleton.holes.push(Hole {
                    at: self.skeleton.text.len(),
                    blob: Blob { digest, length },
                    spelling: mem::take(&mut self.run).spelling,
                });
                self.state = State::Text;
            }
            // The run accepted the block before it was declined, and gives it back with the rest.
            Err(Declined) if self.run.length > accepted => {
                self.pending.clear();
                self.decline()?;
            }
            Err(Declined) => {
                self.decline()?;
                // A block that was never copied has not reached the skeleton, so it is read again as text.
                return Ok(if is_in_chunk { 0 } else { used });
            }
        }
        self.pending.clear();
        Ok(used)
    }

    /// Gives up on the current string, and puts all that was held back into the skeleton.
    fn decline(&mut self) -> io::Result<()> {
        if matches!(self.state, State::Run) {
            mem::take(&mut self.run).give_back(&mut self.sink, &mut self.skeleton.text)?;
        }
        self.skeleton.text.append(&mut self.pending);
        self.state = State::Text;
        Ok(())
    }
}

impl<S: Sink> Write for Lifter<S> {
    /// Takes the whole chunk. Fails with a [`TooLarge`] inside the error, or when the sink cannot give a run back.
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        let mut rest = chunk;
        while !rest.is_empty() {
            let used = match self.state {
                State::Text => self.read_text(rest),
                State::Opening => self.read_opening(rest)?,
                State::Run => self.read_run(rest)?,
            };
            rest = &rest[used..];
        }
        self.body_length += chunk.len() as u64;
        if self.body_length > MAX_BODY {
            return Err(io::Error::other(TooLarge::Body));
        }
        if self.skeleton.text.len() > MAX_SKELETON {
            return Err(io::Error::other(TooLarge::Skeleton));
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns the offset just after the first quote that may open a run.
fn after_possible_opening_quote(chunk: &[u8]) -> Option<usize> {
    let mut after_quote = memchr::memchr(b'"', chunk)? + 1;
    // Only a quote with no other soon after it can open a run, so the search leaps over those between.
    loop {
        let window = &chunk[after_quote..chunk.len().min(after_quote + MIN_RUN)];
        match memchr::memrchr(b'"', window) {
            Some(later) => after_quote += later + 1,
            None => return Some(after_quote),
        }
    }
}

/// Returns where the base64 begins in the first bytes of a string, if they are those of an image or a PDF.
fn base64_start(opening: &[u8]) -> Option<usize> {
    if DATA_URLS
        .iter()
        .any(|url| opening.starts_with(url.as_bytes()))
    {
        let separator = b";base64,";
        let at = memchr::memmem::find(opening, separator)?;
        return Some(at + separator.len());
    }
    let mut characters = Vec::new();
    lenient_base64::read_run(opening, &mut characters);
    let is_bare_base64 = MAGIC
        .iter()
        .any(|magic| characters.starts_with(magic.as_bytes()));
    if is_bare_base64 { Some(0) } else { None }
}

/// Hands a run that is already in memory to a sink. Returns `None` if the sink declines it.
pub fn lift_whole(sink: &mut impl Sink, base64: &[u8]) -> Option<Blob> {
    let mut blocks = base64.chunks(BLOCK);
    let last = blocks.next_back().unwrap_or_default();
    let digest = if blocks.all(|block| sink.take(block)) {
        sink.finish(last)
    } else {
        None
    };
    let Some(digest) = digest else {
        // The caller still has the text, so this call only ends the run and its failure loses nothing.
        sink.give_back(&mut Vec::new()).ok();
        return None;
    };
    Some(Blob {
        digest,
        length: base64.len() as u64,
    })
}
