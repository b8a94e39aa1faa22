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

/// The most bytes that one [`Event::Data`] from a [`Reader`] holds. It is small enough to stay in the processor's
/// cache.
pub const MAX_PIECE: usize = 256 << 10;

/// The end of a connection at which a [`Reader`] or a [`Writer`] works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// This end opened the connection, and masks the frames that it sends.
    Client,
    /// This end accepted the connection, and expects masked frames.
    Server,
}

/// Something that a [`Reader`] has received or a [`Writer`] is to send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A piece of a message. Text may be cut inside a character. The other events may come between two pieces.
    Data {
        /// Whether the message is text, as opposed to binary.
        text: bool,
        /// The piece's content, unmasked and uncompressed.
        bytes: Bytes,
        /// Whether this piece ends its message.
        last: bool,
    },
    /// A ping, which the receiver should answer with a pong that has the same payload.
    Ping(Bytes),
    /// The answer to a ping.
    Pong(Bytes),
    /// A close frame. Its payload is empty, or a big-endian status code and a reason.
    Close(Bytes),
}

impl Event {
    /// Makes a whole text message.
    pub fn text(message: impl Into<Bytes>) -> Self {
        Self::Data {
            text: true,
            bytes: message.into(),
            last: true,
        }
    }

    /// Makes a close frame. The reason is clipped to what a frame can hold.
    pub fn close(code: u16, reason: &str) -> Self {
        let mut payload = code.to_be_bytes().to_vec();
        let room = frame::MAX_CONTROL_PAYLOAD - payload.len();
        let reason = &reason[..reason.floor_char_boundary(room)];
        payload.extend_from_slice(reason.as_bytes());
        Self::Close(payload.into())
    }
}

/// Makes the error for a breach of the protocol.
fn violation(what: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}
