//! Turns incoming bytes into events. Invariant: all progress is kept in the reader, none in the future of
//! [`Reader::next`], so that dropping that future loses nothing.

use std::io;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::{
    Deflate, Event, MAX_PIECE, Side,
    deflate::Inflater,
    frame::{Header, MAX_CONTROL_PAYLOAD, Opcode},
    violation,
};

/// A frame up to this size is handed over whole, and a longer one in pieces of at least this size.
const MIN_PIECE: usize = 64 << 10;
/// The least room worth a system call.
const MIN_READ: usize = 8 << 10;

/// The receiving half of a WebSocket connection.
pub struct Reader<R> {
    io: R,
    side: Side,
    buffer: BytesMut,
    /// The frame being read. Its length counts down.
    frame: Option<Header>,
    /// The message being read, or the last one.
    message: Message,
    inflater: Option<Inflater>,
}

#[derive(Default)]
struct Message {
    text: bool,
    compressed: bool,
    /// More frames are to come.
    open: bool,
}

impl<R: AsyncRead + Unpin> Reader<R> {
    /// Creates a reader for a connection whose handshake is over. `side` is our own end, and `deflate` is the
    /// compression that the handshake agreed on.
    pub fn new(io: R, side: Side, deflate: Option<Deflate>) -> Self {
        let inflater = deflate.map(|_| Inflater::new());
        Self {
            io,
            side,
            buffer: BytesMut::new(),
            frame: None,
            message: Message::default(),
            inflater,
        }
    }

    /// Waits for the next event. It is safe to cancel.
    ///
    /// A breach of the protocol is an `InvalidData` error. The end of the stream is an `UnexpectedEof` error, so stop
    /// reading at [`Event::Close`].
    pub async fn next(&mut self) -> io::Result<Event> {
        loop {
            if let Some(event) = self.parse()? {
                return Ok(event);
            }
            self.fill_buffer().await?;
        }
    }

    /// Reads once from the connection, without letting the buffer grow past [`MAX_PIECE`].
    async fn fill_buffer(&mut self) -> io::Result<()> {
        let wanted = match self.frame {
            Some(frame) => frame.length.min(MAX_PIECE as u64) as usize,
            None => 0,
        };
        let missing = wanted.saturating_sub(self.buffer.len());
        self.buffer.reserve(missing.max(MIN_READ));
        let room = MAX_PIECE - self.buffer.len();
        let mut limited = (&mut self.buffer).limit(room);
        if self.io.read_buf(&mut limited).await? == 0 {
            let message = cam_strings::phrase!("net-socket-cut");
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
        }
        Ok(())
    }

    /// Returns the next event that the buffer holds, or `None` if more must be read first.
    fn parse(&mut self) -> io::Result<Option<Event>> {
        loop {
            if let Some(inflater) = &mut self.inflater
                && let Some((bytes, last)) = inflater.next_piece()?
            {
                return Ok(Some(Event::Data {
                    text: self.message.text,
                    bytes,
                    last,
                }));
            }
            let Some((opcode, bytes, last)) = self.take_payload()? else {
                return Ok(None);
            };
            match (opcode, &mut self.inflater) {
                (Opcode::Ping, _) => return Ok(Some(Event::Ping(bytes))),
                (Opcode::Pong, _) => return Ok(Some(Event::Pong(bytes))),
                (Opcode::Close, _) => return Ok(Some(Event::Close(bytes))),
                (_, Some(inflater)) if self.message.compressed => inflater.feed(bytes, last),
                _ => {
                    return Ok(Some(Event::Data {
                        text: self.message.text,
                        bytes,
                        last,
                    }));
                }
            }
        }
    }

    /// Takes the next bytes of the current frame. Returns its opcode, the unmasked bytes, and whether they end the
    /// message.
    fn take_payload(&mut self) -> io::Result<Option<(Opcode, Bytes, bool)>> {
        if self.frame.is_none() {
            let Some((header, size)) = Header::parse(&self.buffer)? else {
                return Ok(None);
            };
            self.begin_frame(&header)?;
            self.buffer.advance(size);
            self.frame = Some(header);
        }
        let Some(mut frame) = self.frame else {
            return Ok(None);
        };
        let available = self.buffer.len() as u64;
        if available < frame.length.min(MIN_PIECE as u64) {
            return Ok(None);
        }
        let mut bytes = self.buffer.split_to(frame.length.min(available) as usize);
        if let Some(mask) = &mut frame.mask {
            mask.apply(&mut bytes);
        }
        frame.length -= bytes.len() as u64;
        let ends_frame = frame.length == 0;
        self.frame = if ends_frame { None } else { Some(frame) };
        Ok(Some((
            frame.opcode,
            bytes.freeze(),
            frame.last && ends_frame,
        )))
    }

    /// Checks that the protocol allows this frame here, and notes the message that it begins or ends.
    fn begin_frame(&mut self, header: &Header) -> io::Result<()> {
        let starts_message = matches!(header.opcode, Opcode::Text | Opcode::Binary);
        if header.mask.is_some() != (self.side == Side::Server) {
            return Err(violation(
                "a WebSocket frame is masked wrongly for its direction",
            ));
        }
        if header.compressed && !(starts_message && self.inflater.is_some()) {
            return Err(violation(
                "a WebSocket frame is compressed without agreement",
            ));
        }
        if header.is_control() {
            if !header.last || header.length > MAX_CONTROL_PAYLOAD as u64 {
                return Err(violation("a WebSocket control frame is split or too long"));
            }
            return Ok(());
        }
        let expects_start = !self.message.open;
        if starts_message != expects_start {
            return Err(violation("WebSocket fragments are out of order"));
        }
        if starts_message {
            self.message.text = header.opcode == Opcode::Text;
            self.message.compressed = header.compressed;
        }
        self.message.open = !header.last;
        Ok(())
    }
}
