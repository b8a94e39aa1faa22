//! A frame's header, and masking.

use std::io;

use super::violation;

pub const MAX_CONTROL_PAYLOAD: usize = 125;

const FINAL: u8 = 0x80;
const COMPRESSED: u8 = 0x40;
const RESERVED: u8 = 0x30;
const MASKED: u8 = 0x80;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opcode {
    Continuation = 0,
    Text = 1,
    Binary = 2,
    Close = 8,
    Ping = 9,
    Pong = 10,
}

#[derive(Clone, Copy)]
pub struct Header {
    pub opcode: Opcode,
    pub last: bool,
    pub compressed: bool,
    pub mask: Option<Mask>,
    pub length: u64,
}

impl Header {
    /// The header at the start of `bytes` and its size, or `None` if it is not all there yet.
    pub fn parse(bytes: &[u8]) -> io::Result<Option<(Self, usize)>> {
        let [first, second, rest @ ..] = bytes else {
            return Ok(None);
        };
        if first & RESERVED != 0 {
            return Err(violation("a WebSocket frame has reserved bits set"));
        }
        let opcode = match first & 0x0f {
            0 => Opcode::Continuation,
            1 => Opcode::Text,
            2 => Opcode::Binary,
            8 => Opcode::Close,
            9 => Opcode::Ping,
            10 => Opcode::Pong,
            _ => return Err(violation("a WebSocket frame has an unknown opcode")),
        };
        let length = match second & !MASKED {
            126 => rest
                .split_first_chunk()
                .map(|(bytes, rest)| (u16::from_be_bytes(*bytes).into(), rest)),
            127 => rest
                .split_first_chunk()
                .map(|(bytes, rest)| (u64::from_be_bytes(*bytes), rest)),
            short => Some((short.into(), rest)),
        };
        let Some((length, mut rest)) = length else {
            return Ok(None);
        };
        let mut mask = None;
        if second & MASKED != 0 {
            let Some((key, after)) = rest.split_first_chunk() else {
                return Ok(None);
            };
            (mask, rest) = (Some(Mask(*key)), after);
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

    pub fn write(&self, out: &mut Vec<u8>) {
        let flag = |set, bit| if set { bit } else { 0 };
        out.push(flag(self.last, FINAL) | flag(self.compressed, COMPRESSED) | self.opcode as u8);
        let (code, extra_bytes) = match self.length {
            0..126 => (self.length as u8, 0),
            126..0x1_0000 => (126, 2),
            _ => (127, 8),
        };
        out.push(flag(self.mask.is_some(), MASKED) | code);
        out.extend_from_slice(&self.length.to_be_bytes()[8 - extra_bytes..]);
        out.extend(self.mask.iter().flat_map(|mask| mask.0));
    }

    pub fn is_control(&self) -> bool {
        matches!(self.opcode, Opcode::Close | Opcode::Ping | Opcode::Pong)
    }
}

/// The masking key, turned to fit the next byte of its frame.
#[derive(Clone, Copy)]
pub struct Mask([u8; 4]);

impl Mask {
    pub fn random() -> io::Result<Self> {
        Ok(Self(
            getrandom::u32()
                .map_err(|error| io::Error::other(error.to_string()))?
                .to_ne_bytes(),
        ))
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
