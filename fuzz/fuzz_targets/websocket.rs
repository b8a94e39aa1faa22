//! The WebSocket reader never panics, keeps its pieces bounded, and reads the same messages however the stream was cut
//! into chunks. What the writer wrote comes back unchanged. All of this holds with and without compression.

#![no_main]

use std::{
    collections::VecDeque,
    io,
    pin::Pin,
    task::{Context, Poll},
};

use arbitrary::Arbitrary;
use cam_fuzz::{Chunking, Edit, Size, repeat_to};
use cam_net::ws::{Deflate, Event, MAX_PIECE, Reader, Side, Writer};
use futures_util::FutureExt;
use http::HeaderValue;
use libfuzzer_sys::fuzz_target;
use tokio::io::{AsyncRead, ReadBuf};

/// Enough for a message of several pieces.
const MAX_PAYLOAD: usize = 2 * MAX_PIECE;
const MAX_CONTROL_PAYLOAD: usize = 125;

/// Values of `Sec-WebSocket-Extensions`. The first turns compression off.
const EXTENSIONS: [&str; 4] = [
    "",
    "permessage-deflate",
    "permessage-deflate; client_no_context_takeover; server_max_window_bits=9",
    "permessage-deflate; server_no_context_takeover; client_max_window_bits=8",
];

#[derive(Debug, Arbitrary)]
struct Input {
    reader_is_server: bool,
    extension: u8,
    chunking: Chunking,
    stream: Stream,
}

#[derive(Debug, Arbitrary)]
enum Stream {
    /// Any bytes at all.
    Raw(Vec<u8>),
    /// What our own writer sends, perhaps damaged.
    Written(Vec<Step>, Vec<Edit>),
}

#[derive(Debug, Arbitrary)]
enum Step {
    Data {
        text: bool,
        pattern: Vec<u8>,
        length: Size,
        last: bool,
    },
    Ping(Vec<u8>),
    Pong(Vec<u8>),
    Close(u16, String),
}

fuzz_target!(|input: Input| {
    let extension = EXTENSIONS[usize::from(input.extension) % EXTENSIONS.len()];
    let deflate = Deflate::negotiated(&HeaderValue::from_static(extension));
    let (reader_side, writer_side) = if input.reader_is_server {
        (Side::Server, Side::Client)
    } else {
        (Side::Client, Side::Server)
    };

    let mut expected = None;
    let wire = match input.stream {
        Stream::Raw(bytes) => bytes,
        Stream::Written(steps, edits) => {
            let events = build_events(steps);
            let mut wire = write(&events, writer_side, deflate);
            for edit in &edits {
                edit.apply(&mut wire);
            }
            if edits.is_empty() {
                expected = Some(join_pieces(events));
            }
            wire
        }
    };

    let whole = read(vec![&wire], reader_side, deflate);
    let chunked = read(input.chunking.split(&wire), reader_side, deflate);
    assert!(whole == chunked, "the chunks changed the messages");
    if let Some(expected) = expected {
        assert!(whole == expected, "the messages were changed");
    }
});

fn build_events(steps: Vec<Step>) -> Vec<Event> {
    let mut events = Vec::new();
    let mut room = MAX_PAYLOAD;
    // All pieces of a message must be of the kind that its first piece has.
    let mut open_message_is_text = None;
    for step in steps {
        events.push(match step {
            Step::Data {
                text,
                pattern,
                length,
                last,
            } => {
                let text = open_message_is_text.unwrap_or(text);
                open_message_is_text = if last { None } else { Some(text) };
                let length = length.bytes().min(room);
                room -= length;
                let bytes = repeat_to(&pattern, length).into();
                Event::Data { text, bytes, last }
            }
            Step::Ping(mut payload) => {
                payload.truncate(MAX_CONTROL_PAYLOAD);
                Event::Ping(payload.into())
            }
            Step::Pong(mut payload) => {
                payload.truncate(MAX_CONTROL_PAYLOAD);
                Event::Pong(payload.into())
            }
            Step::Close(code, reason) => Event::close(code, &reason),
        });
    }
    events
}

fn write(events: &[Event], side: Side, deflate: Option<Deflate>) -> Vec<u8> {
    let mut wire = Vec::new();
    let mut writer = Writer::new(&mut wire, side, deflate);
    for event in events {
        writer.send(event.clone()).now_or_never().unwrap().unwrap();
    }
    wire
}

/// Reads up to the first error, which the end of the stream is too. The read is cancelled each time it has to wait.
fn read(chunks: Vec<&[u8]>, side: Side, deflate: Option<Deflate>) -> Vec<Event> {
    let socket = Socket {
        chunks: chunks.into(),
        waiting: false,
    };
    let mut reader = Reader::new(socket, side, deflate);
    let mut events = Vec::new();
    loop {
        match reader.next().now_or_never() {
            None => {}
            Some(Ok(event)) => {
                if let Event::Data { bytes, .. } = &event {
                    assert!(bytes.len() <= MAX_PIECE);
                }
                events.push(event);
            }
            Some(Err(_)) => return join_pieces(events),
        }
    }
}

/// Joins the pieces of each message where its last piece stood. An unfinished message is dropped.
fn join_pieces(events: Vec<Event>) -> Vec<Event> {
    let mut joined = Vec::new();
    let mut message = Vec::new();
    for event in events {
        let Event::Data { text, bytes, last } = event else {
            joined.push(event);
            continue;
        };
        message.extend_from_slice(&bytes);
        if last {
            let bytes = std::mem::take(&mut message).into();
            joined.push(Event::Data { text, bytes, last });
        }
    }
    joined
}

/// Delivers chunks, and makes its reader wait once after each.
struct Socket<'a> {
    chunks: VecDeque<&'a [u8]>,
    waiting: bool,
}

impl AsyncRead for Socket<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        assert!(buffer.remaining() > 0, "a read with no room looks like EOF");
        if std::mem::take(&mut self.waiting) {
            return Poll::Pending;
        }
        if let Some(chunk) = self.chunks.pop_front() {
            let (fits, rest) = chunk.split_at(chunk.len().min(buffer.remaining()));
            buffer.put_slice(fits);
            if rest.is_empty() {
                self.waiting = true;
            } else {
                self.chunks.push_front(rest);
            }
        }
        Poll::Ready(Ok(()))
    }
}
