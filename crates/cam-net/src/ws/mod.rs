//! WebSocket framing (RFC 6455, with RFC 7692 compression) for a relay. Invariant: a message passes in pieces of
//! bounded size, however long it is. The libraries we know assemble whole frames, and Codex sends a history as one.
//!
//! The opening handshake, answering pings and checking that text is UTF-8 are left to the caller and its peers.

mod deflate;
mod frame;
mod reader;
mod writer;

use std::io;

use bytes::Bytes;

pub use deflate::{DEFLATE_OFFER, Deflate};
pub use reader::Reader;
pub use writer::Writer;

/// The most that one [`Event::Data`] from a [`Reader`] holds. Small enough to stay in the processor's cache.
pub const MAX_PIECE: usize = 256 << 10;

/// Which end of the connection we are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Client,
    Server,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A piece of a message. Text may be cut inside a character. The other events may come between two pieces.
    Data {
        text: bool,
        bytes: Bytes,
        last: bool,
    },
    Ping(Bytes),
    Pong(Bytes),
    /// Empty, or a status code and a reason.
    Close(Bytes),
}

impl Event {
    /// A whole text message.
    pub fn text(message: impl Into<Bytes>) -> Self {
        Self::Data {
            text: true,
            bytes: message.into(),
            last: true,
        }
    }

    /// The reason is clipped to what a frame can hold.
    pub fn close(code: u16, reason: &str) -> Self {
        let reason = &reason[..reason.floor_char_boundary(frame::MAX_CONTROL_PAYLOAD - 2)];
        Self::Close([&code.to_be_bytes(), reason.as_bytes()].concat().into())
    }
}

fn violation(what: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}
