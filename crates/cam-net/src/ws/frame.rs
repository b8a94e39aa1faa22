//! A frame's header, and masking.

use std::io;

use super::violation;

/// The most bytes that a ping, a pong or a close frame may carry.
pub const MAX_CONTROL_PAYLOAD: usize = 125;

// These are the parts of a header's first byte.
const FINAL: u8 = 0x80;
const COMPRESSED: u8 = 0x40;
const RESERVED: u8 = 0x30;
const OPCODE: u8 = 0x0f;

// The second byte has this bit, and then the length or one of the two codes for a length that follows.
const MASKED: u8 = 0x80;
const LENGTH_IN_16_BITS: u8 = 126;
const LENGTH_IN_64_BITS: u8 = 127;

/// The kind of a frame, numbered as in RFC 6455.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opcode {
    /// The frame continues the message that an earlier one began.
    Continuation = 0,
    /// The frame begins a text message.
    Text = 1,
    /// The frame begins a binary message.
    Binary = 2,
    /// The sender is closing the connection.
    Close = 8,
    /// The sender asks for a pong.
    Ping = 9,
    /// The sender answers a ping.
    Pong = 10,
}

/// The part of a frame that comes before its payload.
#[derive(Clone, Copy)]
pub struct Header {
    /// The kind of the frame.
    pub opcode: Opcode,
    /// Whether the frame ends its message. This is the FIN bit.
    pub last: bool,
    /// Whether the frame begins a compressed message. This is the RSV1 bit.
    pub compressed: bool,
    /// The key that the payload is masked with. Only a client's frames have one.
    pub mask: Option<Mask>,
    /// The length of the payload, in bytes.
    pub length: u64,
}

impl Header {
    /// Returns the header at the start of `bytes` and its size, or `None` if it is not all there yet.
    pub fn parse(bytes: &[u8]) -> io::Result<Option<(Self, usize)>> {
        let [first, second, rest @ ..] = bytes else {
            return Ok(None);
        };
        if first & RESERVED != 0 {
            return Err(violation("a WebSocket frame has reserved bits set"));
        }
        let opcode = match first & OPCODE {
            0 => Opcode::Continuation,
            1 => Opcode::Text,
            2 => Opcode::Binary,
            8 => Opcode::Close,
            9 => Opcode::Ping,
            10 => Opcode::Pong,
            _ => return Err(violation("a WebSocket frame has an unknown opcode")),
        };
        let Some((length, mut rest)) = parse_length(second & !MASKED, rest) else {
            return Ok(None);
        };
        let mut mask = None;
        if second & MASKED != 0 {
            let Some((key, after)) = rest.split_first_chunk() else {
                return Ok(None);
            };
            mask = Some(Mask(*key));
            rest = after;
        }
        let header = Self {
            opcode,
            last: first & FINAL != 0,
            compressed: first & COMPRESSED != 0,
            mask,
            length,
        };
        Ok(Some((header, bytes.len() - rest.len())))
    }

    /// Appends the header to `out`, with the shortest encoding of its length.
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut first = self.opcode as u8;
        if self.last {
            first |= FINAL;
        }
        if self.compressed {
            first |= COMPRESSED;
        }
        out.push(first);

        let mask_bit = if self.mask.is_some() { MASKED } else { 0 };
        if self.length < u64::from(LENGTH_IN_16_BITS) {
            out.push(mask_bit | self.length as u8);
        } else if let Ok(length) = u16::try_from(self.length) {
            out.push(mask_bit | LENGTH_IN_16_BITS);
            out.extend_from_slice(&length.to_be_bytes());
        } else {
            out.push(mask_bit | LENGTH_IN_64_BITS);
            out.extend_from_slice(&self.length.to_be_bytes());
        }

        if let Some(Mask(key)) = &self.mask {
            out.extend_from_slice(key);
        }
    }

    /// Returns whether this is a control frame, which may come between the frames of a message.
    pub fn is_control(&self) -> bool {
        matches!(self.opcode, Opcode::Close | Opcode::Ping | Opcode::Pong)
    }
}

/// Returns the payload's length and the bytes after it, given the 7-bit length field and the bytes after that.
fn parse_length(field: u8, bytes: &[u8]) -> Option<(u64, &[u8])> {
    match field {
        LENGTH_IN_16_BITS => {
            let (length, rest) = bytes.split_first_chunk()?;
            Some((u16::from_be_bytes(*length).into(), rest))
        }
        LENGTH_IN_64_BITS => {
            let (length, rest) = bytes.split_first_chunk()?;
            Some((u64::from_be_bytes(*length), rest))
        }
        length => Some((length.into(), bytes)),
    }
}

/// A masking key, rotated so that its first byte applies to the next byte of its frame.
#[derive(Clone, Copy)]
pub struct Mask([u8; 4]);

impl Mask {
    /// Makes an unpredictable key, as the protocol requires for each frame.
    pub fn random() -> io::Result<Self> {
        let key = getrandom::u32().map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(key.to_ne_bytes()))
    }

    /// Masks or unmasks the next bytes of the frame, a vector register at a time.
    pub fn apply(&mut self, bytes: &mut [u8]) {
        let wide = u128::from_ne_bytes(std::array::from_fn(|index| self.0[index % 4]));
        let (blocks, tail) = bytes.as_chunks_mut::<16>();
        for block in blocks {
            *block = (u128::from_ne_bytes(*block) ^ wide).to_ne_bytes();
        }
        for (byte, key) in tail.iter_mut().zip(wide.to_ne_bytes()) {
            *byte ^= key;
        }
        self.0.rotate_left(tail.len() % 4);
    }
}
