//! A skeleton with its holes filled is the body, and the skeleton does not depend on how the body was cut into chunks.

#![no_main]

use std::io::{self, Write};

use arbitrary::Arbitrary;
use cam_core::{
    hash::Digest,
    lift::{BLOCK, Lifter, Sink, Skeleton},
};
use cam_fuzz::{Chunking, Edit, Size, repeat_to};
use libfuzzer_sys::fuzz_target;

/// Enough for several runs of several blocks.
const MAX_BODY: usize = 1 << 20;

const OPENINGS: [&str; 8] = [
    "iVBORw0KGgo",
    "/9j/",
    "R0lGOD",
    "UklGR",
    "JVBERi0",
    "data:image/png;base64,",
    "data:application/pdf;base64,",
    "data:image/",
];

/// No pattern's length divides a block's, so blocks that change places are noticed.
const PATTERNS: [&str; 4] = [
    "0123456789+/abc",
    "0123456789+\\/ab",
    "0123456789-_abc",
    "0123456789+/a\\n",
];

#[derive(Debug, Arbitrary)]
struct Input {
    parts: Vec<Part>,
    chunking: Chunking,
    /// The sink declines the block with this number, as a store with a full disk would.
    failing_block: Option<u8>,
    edits: Vec<Edit>,
}

#[derive(Debug, Arbitrary)]
enum Part {
    Bytes(Vec<u8>),
    Quote,
    Filler(Size),
    /// A string that begins as an attachment does.
    Attachment {
        opening: u8,
        length: Size,
        closed: bool,
        pattern: u8,
    },
}

fuzz_target!(|input: Input| {
    let body = build_body(&input);
    let (whole, whole_sink) = lift(&[&body], input.failing_block);
    let (chunked, chunked_sink) = lift(&input.chunking.split(&body), input.failing_block);

    assert!(whole_sink.fill(&whole) == body, "the body was changed");
    assert!(chunked_sink.fill(&chunked) == body, "the body was changed");
    assert!(whole == chunked, "the chunks changed the skeleton");
    assert_eq!(whole.length(), body.len() as u64);
});

fn build_body(input: &Input) -> Vec<u8> {
    let mut body = Vec::new();
    for part in &input.parts {
        if body.len() > MAX_BODY {
            break;
        }
        match part {
            Part::Bytes(bytes) => body.extend_from_slice(bytes),
            Part::Quote => body.push(b'"'),
            Part::Filler(length) => body.append(&mut repeat_to(b"filler ", length.bytes())),
            Part::Attachment {
                opening,
                length,
                closed,
                pattern,
            } => {
                let opening = OPENINGS[usize::from(*opening) % OPENINGS.len()];
                body.push(b'"');
                body.extend_from_slice(opening.as_bytes());
                let pattern = PATTERNS[usize::from(*pattern) % PATTERNS.len()];
                body.append(&mut repeat_to(pattern.as_bytes(), length.bytes()));
                if *closed {
                    body.push(b'"');
                }
            }
        }
    }
    for edit in &input.edits {
        edit.apply(&mut body);
    }
    body
}

fn lift(chunks: &[&[u8]], failing_block: Option<u8>) -> (Skeleton, MemorySink) {
    let mut lifter = Lifter::new(MemorySink {
        failing_block: failing_block.map(usize::from),
        ..MemorySink::default()
    });
    for chunk in chunks {
        lifter.write_all(chunk).unwrap();
    }
    let (skeleton, sink) = lifter.finish().unwrap();
    assert!(sink.run.is_empty(), "a run was left open");
    (skeleton, sink)
}

/// Keeps runs in memory. It treats only a few bytes as not base64, since decoding would take most of the time.
#[derive(Default)]
struct MemorySink {
    run: Vec<u8>,
    blobs: Vec<Vec<u8>>,
    blocks_seen: usize,
    failing_block: Option<usize>,
}

impl MemorySink {
    fn accept(&mut self, block: &[u8]) -> bool {
        assert!(block.len() <= BLOCK);
        assert!(memchr::memchr(b'"', block).is_none());
        self.blocks_seen += 1;
        let is_untidy = memchr::memchr3(b'!', b'\\', b'_', block).is_some();
        if self.failing_block == Some(self.blocks_seen) || is_untidy {
            return false;
        }
        self.run.extend_from_slice(block);
        true
    }

    fn fill(&self, skeleton: &Skeleton) -> Vec<u8> {
        assert_eq!(skeleton.holes.len(), self.blobs.len());
        let mut body = Vec::new();
        let mut copied = 0;
        for (index, hole) in skeleton.holes.iter().enumerate() {
            assert_eq!(hole.blob.digest, digest_of_blob(index));
            let mut text = hole.spelling.spell(self.blobs[index].clone(), 0);
            text.extend(hole.spelling.ending());
            assert_eq!(hole.blob.length, text.len() as u64);
            body.extend_from_slice(&skeleton.text[copied..hole.at]);
            body.extend(text);
            copied = hole.at;
        }
        body.extend_from_slice(&skeleton.text[copied..]);
        body
    }
}

impl Sink for MemorySink {
    fn take(&mut self, block: &[u8]) -> bool {
        assert_eq!(block.len(), BLOCK, "only a run's last block may be short");
        self.accept(block)
    }

    fn finish(&mut self, block: &[u8]) -> Option<Digest> {
        // Only `finish` allows padding, so a run that fills its last block must not hand that block to `take`.
        assert!(!block.is_empty(), "the last block went to `take`");
        if !self.accept(block) {
            return None;
        }
        self.blobs.push(std::mem::take(&mut self.run));
        Some(digest_of_blob(self.blobs.len() - 1))
    }

    fn give_back(&mut self, text: &mut Vec<u8>) -> io::Result<()> {
        text.append(&mut self.run);
        Ok(())
    }
}

fn digest_of_blob(index: usize) -> Digest {
    Digest([index as u8; 32])
}
