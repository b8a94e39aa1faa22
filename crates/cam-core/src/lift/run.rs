//! Hands one run to a sink as canonical base64, however the client has written it.
//!
//! Invariant: spelling what was taken gives the run's text again. Each piece is checked for that,
//! and a run that follows no one rule is declined.

use std::io;

use super::{BLOCK, Sink, Spelling};
use crate::{hash::Digest, lenient_base64::read_run};

/// No line break or escape is longer than this, nor is a line break with a part of an escape after it.
const MAX_UNREAD: usize = 16;

/// A run that is being lifted. It arrives in pieces of [`BLOCK`] bytes, and a last one that may be shorter.
#[derive(Default)]
pub struct Run {
    /// The number of bytes of the body that it has accepted.
    pub length: u64,
    pub spelling: Spelling,
    /// Whether any piece was other than canonical. Until then, pieces go straight to the sink.
    is_untidy: bool,
    /// The number of characters that the sink has.
    taken: u64,
    /// The characters after those, in canonical form.
    characters: Vec<u8>,
    /// The text after the last character: a line break, or an escape that the piece's end has cut.
    unread: Vec<u8>,
}

/// The run cannot be lifted. [`Run::give_back`] has all that it had accepted.
pub struct Declined;

impl Run {
    /// Takes a piece that is not the last.
    pub fn take(&mut self, piece: &[u8], sink: &mut impl Sink) -> Result<(), Declined> {
        if !self.is_untidy && sink.take(piece) {
            self.spelling.learn_from_canonical(piece);
            self.taken += piece.len() as u64;
            self.length += piece.len() as u64;
            return Ok(());
        }
        self.tidy(piece, sink)
    }

    /// Takes the last piece, and returns the digest of the decoded run.
    pub fn finish(&mut self, piece: &[u8], sink: &mut impl Sink) -> Result<Digest, Declined> {
        if !self.is_untidy
            && let Some(digest) = sink.finish(piece)
        {
            self.length += piece.len() as u64;
            return Ok(digest);
        }
        self.tidy(piece, sink)?;
        if self.characters.is_empty() {
            return Err(Declined);
        }
        let padded_length = self.characters.len().next_multiple_of(4);
        let lacks_padding = padded_length > self.characters.len();
        let spelling = self.spelling.ended(&self.unread, lacks_padding);
        let spelling = spelling.ok_or(Declined)?;
        let mut last_block = self.characters.clone();
        last_block.resize(padded_length, b'=');
        let digest = sink.finish(&last_block).ok_or(Declined)?;
        self.spelling = spelling;
        Ok(digest)
    }

    /// Ends a declined run, and appends the `length` bytes that it had accepted to `text`.
    pub fn give_back(self, sink: &mut impl Sink, text: &mut Vec<u8>) -> io::Result<()> {
        if !self.is_untidy {
            return sink.give_back(text);
        }
        let mut characters = Vec::new();
        sink.give_back(&mut characters)?;
        characters.extend(self.characters);
        text.extend(self.spelling.spell(characters, 0));
        text.extend(self.unread);
        Ok(())
    }

    /// Accepts a piece if it follows the run's spelling, and hands on the block that it completes.
    fn tidy(&mut self, piece: &[u8], sink: &mut impl Sink) -> Result<(), Declined> {
        // A sink that has declined a canonical piece has a fault of its own, and is not asked again.
        let looks_canonical =
            piece.len().is_multiple_of(4) && memchr::memchr3(b'\\', b'-', b'_', piece).is_none();
        if !self.is_untidy && looks_canonical {
            return Err(Declined);
        }
        let text = [&self.unread, piece].concat();
        let mut characters = Vec::with_capacity(text.len());
        let (read, unread) = text.split_at(read_run(&text, &mut characters));
        let offset = self.taken + self.characters.len() as u64;
        let mut spelling = self.spelling;
        spelling.learn(read, offset);
        if unread.len() > MAX_UNREAD || spelling.spell(characters.clone(), offset) != read {
            return Err(Declined);
        }

        self.is_untidy = true;
        self.spelling = spelling;
        self.length += piece.len() as u64;
        self.characters.extend(characters);
        self.unread = unread.to_vec();
        // The last block is kept for `finish`, even if it is full.
        while self.characters.len() > BLOCK {
            if !sink.take(&self.characters[..BLOCK]) {
                return Err(Declined);
            }
            self.characters.drain(..BLOCK);
            self.taken += BLOCK as u64;
        }
        Ok(())
    }
}
