//! Turns events into outgoing frames.

use std::io;

use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::{
    Deflate, Event, MAX_PIECE, Side,
    deflate::Deflater,
    frame::{Header, MAX_CONTROL_PAYLOAD, Mask, Opcode},
    violation,
};

/// The sending half of a WebSocket connection.
pub struct Writer<W> {
    io: W,
    side: Side,
    deflater: Option<Deflater>,
    /// A message has been begun, so its next frame is a continuation.
    open: bool,
    scratch: Vec<u8>,
}

impl<W: AsyncWrite + Unpin> Writer<W> {
    /// Creates a writer for a connection whose handshake is over. `side` is our own end, and `deflate` is the
    /// compression that the handshake agreed on.
    pub fn new(io: W, side: Side, deflate: Option<Deflate>) -> Self {
        let deflater = deflate.and_then(|agreed| Deflater::new(agreed, side));
        Self {
            io,
            side,
            deflater,
            open: false,
            scratch: Vec::new(),
        }
    }

    /// Writes an event and flushes it. A piece may have any size. It is not safe to cancel, because that leaves half a
    /// frame on the wire.
    pub async fn send(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Data { text, bytes, last } => self.data(text, &bytes, last).await?,
            Event::Ping(payload) => self.control(Opcode::Ping, &payload).await?,
            Event::Pong(payload) => self.control(Opcode::Pong, &payload).await?,
            Event::Close(payload) => self.control(Opcode::Close, &payload).await?,
        }
        self.io.flush().await
    }

    async fn control(&mut self, opcode: Opcode, payload: &[u8]) -> io::Result<()> {
        if payload.len() > MAX_CONTROL_PAYLOAD {
            return Err(violation("a WebSocket control frame is too long"));
        }
        self.frame(opcode, payload, true).await
    }

    /// Writes a piece of a message. A long one is compressed in parts, so that its compressed copy stays small.
    async fn data(&mut self, text: bool, mut bytes: &[u8], last: bool) -> io::Result<()> {
        while let Some(deflater) = &mut self.deflater {
            let (piece, rest) = bytes.split_at(bytes.len().min(MAX_PIECE));
            let ends = last && rest.is_empty();
            let compressed = deflater.deflate(piece, ends)?;
            self.fragment(text, &compressed, ends).await?;
            if rest.is_empty() {
                return Ok(());
            }
            bytes = rest;
        }
        self.fragment(text, bytes, last).await
    }

    async fn fragment(&mut self, text: bool, payload: &[u8], last: bool) -> io::Result<()> {
        if payload.is_empty() && !last {
            return Ok(());
        }
        let opcode = if self.open {
            Opcode::Continuation
        } else if text {
            Opcode::Text
        } else {
            Opcode::Binary
        };
        self.open = !last;
        self.frame(opcode, payload, last).await
    }

    async fn frame(&mut self, opcode: Opcode, payload: &[u8], last: bool) -> io::Result<()> {
        let mut mask = match self.side {
            Side::Client => Some(Mask::random()?),
            Side::Server => None,
        };
        let compressed = self.deflater.is_some() && matches!(opcode, Opcode::Text | Opcode::Binary);
        self.scratch.clear();
        let header = Header {
            opcode,
            last,
            compressed,
            mask,
            length: payload.len() as u64,
        };
        header.write(&mut self.scratch);
        // The header shares a write with the first piece, or each small message would take two packets.
        for piece in payload.chunks(MAX_PIECE) {
            let start = self.scratch.len();
            self.scratch.extend_from_slice(piece);
            if let Some(mask) = &mut mask {
                mask.apply(&mut self.scratch[start..]);
            }
            self.io.write_all(&self.scratch).await?;
            self.scratch.clear();
        }
        self.io.write_all(&self.scratch).await
    }
}
