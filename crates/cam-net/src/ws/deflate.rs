//! The `permessage-deflate` extension, piece by piece.

use std::io;

use bytes::{Buf, Bytes};
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use http::HeaderValue;

use super::{MAX_PIECE, Side, violation};

/// The value of `Sec-WebSocket-Extensions` that offers compression. Every valid answer to it is one that we can honour.
pub const DEFLATE_OFFER: &str = "permessage-deflate; client_max_window_bits";

/// What a sync flush ends with. The sender strips it from each message and the receiver puts it back.
const TRAILER: &[u8] = &[0, 0, 0xff, 0xff];
const MAX_WINDOW_BITS: u8 = 15;
/// The protocol allows 8, which zlib cannot produce. We then send plain messages, as is always allowed.
const MIN_WINDOW_BITS: u8 = 9;

/// The `permessage-deflate` parameters that the two ends agreed on in the handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deflate {
    client: Terms,
    server: Terms,
}

/// The parameters that say how one end may compress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Terms {
    window_bits: u8,
    keeps_context: bool,
}

impl Deflate {
    /// Reads the server's `Sec-WebSocket-Extensions`. Returns `None` unless it is a valid acceptance of this extension.
    pub fn negotiated(answer: &HeaderValue) -> Option<Self> {
        let answer = answer.to_str().ok()?.to_ascii_lowercase();
        let mut parts = answer
            .split(';')
            .map(str::trim)
            .filter(|part| !part.is_empty());
        if parts.next() != Some("permessage-deflate") {
            return None;
        }
        let unrestricted = Terms {
            window_bits: MAX_WINDOW_BITS,
            keeps_context: true,
        };
        let mut agreed = Self {
            client: unrestricted,
            server: unrestricted,
        };
        for part in parts {
            // A window size without a value means the largest.
            let (name, value) = part.split_once('=').unwrap_or((part, "15"));
            let (side, parameter) = name.trim().split_once('_')?;
            let terms = match side {
                "client" => &mut agreed.client,
                "server" => &mut agreed.server,
                _ => return None,
            };
            match parameter {
                "no_context_takeover" => terms.keeps_context = false,
                "max_window_bits" => match value.trim_matches([' ', '"']).parse() {
                    Ok(bits @ 8..=MAX_WINDOW_BITS) => terms.window_bits = bits,
                    _ => return None,
                },
                _ => return None,
            }
        }
        Some(agreed)
    }
}

/// Compresses the messages that one end sends.
pub struct Deflater {
    stream: Compress,
    keeps_context: bool,
}

impl Deflater {
    /// Creates the compressor for `side`, or returns `None` if its window is too small for zlib.
    pub fn new(agreed: Deflate, side: Side) -> Option<Self> {
        let terms = match side {
            Side::Client => agreed.client,
            Side::Server => agreed.server,
        };
        if terms.window_bits < MIN_WINDOW_BITS {
            return None;
        }
        Some(Self {
            stream: Compress::new_with_window_bits(
                Compression::default(),
                false,
                terms.window_bits,
            ),
            keeps_context: terms.keeps_context,
        })
    }

    /// Takes a piece of a message and returns the compressed bytes that are ready, which may be none before the `last`
    /// piece.
    pub fn deflate(&mut self, mut piece: &[u8], last: bool) -> io::Result<Vec<u8>> {
        let flush = if last {
            FlushCompress::Sync
        } else {
            FlushCompress::None
        };
        let mut out = Vec::new();
        while !piece.is_empty() || out.len() == out.capacity() {
            out.reserve(piece.len() + 1024);
            let before = self.stream.total_in();
            self.stream.compress_vec(piece, &mut out, flush)?;
            piece.advance((self.stream.total_in() - before) as usize);
        }
        if last {
            match out.strip_suffix(TRAILER) {
                Some(stripped) => out.truncate(stripped.len()),
                // There was nothing to flush, and the receiver's trailer needs an empty block to complete.
                None => out.push(0),
            }
            if !self.keeps_context {
                self.stream.reset();
            }
        }
        Ok(out)
    }
}

/// Decompresses the messages that one end receives, in pieces of at most [`MAX_PIECE`] bytes.
///
/// It always keeps the largest window and its context, which reads whatever the sender's terms allow.
pub struct Inflater {
    stream: Decompress,
    input: Bytes,
    /// What is still to be put back after `input`, once the message's end has been fed.
    trailer: Option<Bytes>,
    /// The stream may hold output that did not fit.
    overflowed: bool,
    /// The sender closed its stream inside this message, and the next one starts a new stream.
    finished: bool,
}

impl Inflater {
    /// Creates the decompressor for a new connection.
    pub fn new() -> Self {
        Self {
            stream: Decompress::new(false),
            input: Bytes::new(),
            trailer: None,
            overflowed: false,
            finished: false,
        }
    }

    /// Takes the next compressed bytes of a message, which end it if `last` is set. Call it only once
    /// [`Self::next_piece`] has returned `None`.
    pub fn feed(&mut self, input: Bytes, last: bool) {
        self.input = input;
        self.trailer = if last {
            Some(Bytes::from_static(TRAILER))
        } else {
            None
        };
    }

    /// Returns the next piece and whether it ends the message, or `None` if more input is needed.
    pub fn next_piece(&mut self) -> io::Result<Option<(Bytes, bool)>> {
        if self.is_drained() && self.trailer.is_none() {
            return Ok(None);
        }
        // Most messages are a few words of a reply, so start small.
        let mut out = Vec::with_capacity((self.input.len() * 4 + 1024).min(MAX_PIECE));
        while !self.is_drained() && out.len() < MAX_PIECE {
            if out.len() == out.capacity() {
                out.reserve_exact(out.len().min(MAX_PIECE - out.len()));
            }
            self.step(&mut out)?;
        }
        let last = self.is_drained() && self.trailer.is_some();
        if last {
            self.end_message();
        } else if out.is_empty() {
            return Ok(None);
        }
        Ok(Some((out.into(), last)))
    }

    fn end_message(&mut self) {
        self.trailer = None;
        if self.finished {
            self.finished = false;
            self.stream.reset(false);
            self.input.clear();
        }
    }

    /// Returns whether all that has been fed has come out.
    fn is_drained(&self) -> bool {
        if self.finished {
            return true;
        }
        let trailer_is_read = self.trailer.as_ref().is_none_or(Bytes::is_empty);
        self.input.is_empty() && trailer_is_read && !self.overflowed
    }

    /// Decompresses as much of the input, or after it of the trailer, as fits in the capacity of `out`.
    fn step(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        let input = match &mut self.trailer {
            Some(trailer) if self.input.is_empty() => trailer,
            _ => &mut self.input,
        };
        let before = self.stream.total_in();
        let status = self
            .stream
            .decompress_vec(input, out, FlushDecompress::None)
            .map_err(|_| violation("a compressed WebSocket message is corrupt"))?;
        input.advance((self.stream.total_in() - before) as usize);
        self.finished = status == Status::StreamEnd;
        self.overflowed = !self.finished && out.len() == out.capacity();
        Ok(())
    }
}
