//! An upstream's response on its way to the agent. It is relayed as it arrives, and read in passing.

use std::{
    collections::VecDeque,
    io::{self, Cursor, Write},
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use cam_core::{
    Phrase,
    formats::Format,
    reply::{Reply, ReplyReader},
};
use cam_net::{Body, BoxError};
use cam_store::Intake;
use http::{Response, StatusCode, Version, header, response::Parts};
use http_body_util::BodyExt;
use hyper::body::{Frame, Incoming};
use tokio::time::{Instant, timeout, timeout_at};

use super::{
    coding::{Decoder, Encoding},
    driver::Recording,
    headers::remove_hop_headers,
};
use crate::Busy;

/// The most that is read of an error, before and after decoding. Those about attachments are far shorter.
const MAX_ERROR_BYTES: usize = 256 << 10;
const ERROR_WAIT: Duration = Duration::from_secs(10);
/// An error that follows the headers within this time can still be relayed with its own headers.
const OPENING_WAIT: Duration = Duration::from_millis(50);

/// The most that one frame may decode to. No reply comes near it.
const MAX_DECODED_FRAME: usize = 32 << 20;

pub type FrameResult = Result<Frame<Bytes>, BoxError>;

pub struct RelayedResponse {
    head: Parts,
    body: RelayedBody,
    /// An event that was relayed ahead, and that a recording must still read.
    unrecorded: Bytes,
}

struct RelayedBody {
    /// The frames that were read ahead of the agent.
    peeked: VecDeque<FrameResult>,
    /// It is `None` once the upstream's body has been read to its end.
    rest: Option<Incoming>,
    /// It decodes the frames, if the agent is to get them without their content encoding.
    decoder: Option<Decoder<DecodedFrame>>,
    recording: Option<(Recording, Decoder<ReplyReader>)>,
    _files: Option<Intake>,
    _busy: Busy,
}

/// What one frame decodes to.
#[derive(Default)]
struct DecodedFrame(Vec<u8>);

impl Write for DecodedFrame {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_DECODED_FRAME {
            return Err(io::Error::other("a piece of the reply is too large"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl RelayedResponse {
    pub fn new(response: Response<Incoming>, busy: Busy) -> Self {
        let (head, body) = response.into_parts();
        let body = RelayedBody {
            peeked: VecDeque::new(),
            rest: Some(body),
            decoder: None,
            recording: None,
            _files: None,
            _busy: busy,
        };
        Self {
            head,
            body,
            unrecorded: Bytes::new(),
        }
    }

    pub fn status(&self) -> StatusCode {
        self.head.status
    }

    /// Returns whether the host's CDN demands proof that a browser is asking.
    pub fn is_challenge(&self) -> bool {
        self.head.headers.contains_key("cf-mitigated")
    }

    /// Returns whether it is a server's error with a time after which to try again.
    pub fn asks_to_wait(&self) -> bool {
        self.status().is_server_error() && self.head.headers.contains_key(header::RETRY_AFTER)
    }

    /// Returns the name that the server gives itself.
    pub fn server(&self) -> Option<&str> {
        self.head.headers.get(header::SERVER)?.to_str().ok()
    }

    /// Returns the text of an error. The agent can still be given all of it.
    pub async fn peek_error(&mut self) -> String {
        self.peek(MAX_ERROR_BYTES, ERROR_WAIT).await
    }

    /// Returns the first piece of the body, if it comes at once.
    pub async fn peek_opening(&mut self) -> String {
        self.peek(1, OPENING_WAIT).await
    }

    /// Reads one more frame ahead, for at most `wait`. Returns whether one with data came.
    pub async fn peek_more(&mut self, wait: Option<Duration>) -> bool {
        let Some(rest) = &mut self.body.rest else {
            return false;
        };
        let frame = match wait {
            Some(wait) => match timeout(wait, rest.frame()).await {
                Ok(frame) => frame,
                Err(_) => return false,
            },
            None => rest.frame().await,
        };
        let has_data = matches!(&frame, Some(Ok(frame)) if frame.is_data());
        self.body.hold(frame);
        has_data
    }

    /// Returns the bytes that were read ahead of the agent.
    pub fn peeked_bytes(&self) -> Vec<u8> {
        let frames = self.body.peeked.iter().flatten();
        let chunks: Vec<&[u8]> = frames
            .filter_map(Frame::data_ref)
            .map(|chunk| &chunk[..])
            .collect();
        chunks.concat()
    }

    /// Returns the start of what those bytes decode to.
    pub fn peeked_text(&self) -> String {
        if self.body.peeked.is_empty() {
            return String::new();
        }
        self.decode(&self.peeked_bytes()).unwrap_or_default()
    }

    /// Takes the first `count` bytes that were read ahead, so that they can be relayed before the rest.
    pub fn take_peeked(&mut self, count: usize) -> Bytes {
        let mut rest = Bytes::from(self.peeked_bytes());
        let taken = rest.split_to(count);
        let peeked = &mut self.body.peeked;
        peeked.retain(|frame| !frame.as_ref().is_ok_and(Frame::is_data));
        if !rest.is_empty() {
            peeked.push_front(Ok(Frame::data(rest)));
        }
        taken
    }

    /// Returns whether the connection broke while the body was read ahead.
    pub fn is_cut(&self) -> bool {
        self.body.peeked.iter().any(Result::is_err)
    }

    /// Decodes the body from its start, so that it can be joined with that of another response.
    /// Returns false if its encoding is not known.
    pub fn remove_encoding(&mut self) -> bool {
        let encoding = Encoding::of(&self.head.headers);
        if encoding == Some(Encoding::Identity) {
            return true;
        }
        let Some(Ok(decoder)) = encoding.map(|known| known.decoder(DecodedFrame::default())) else {
            return false;
        };
        self.head.headers.remove(header::CONTENT_ENCODING);
        self.head.headers.remove(header::CONTENT_LENGTH);
        self.body.decoder = Some(decoder);
        for frame in mem::take(&mut self.body.peeked) {
            let decoded = self.body.decode_frame(frame);
            self.body.peeked.push_back(decoded);
        }
        true
    }

    /// Returns whether the body of another response could take the place of the rest of this one.
    pub fn can_be_continued(&self) -> bool {
        !self.head.headers.contains_key(header::CONTENT_LENGTH)
    }

    async fn peek(&mut self, wanted_bytes: usize, wait: Duration) -> String {
        let deadline = Instant::now() + wait;
        let mut raw = Vec::new();
        while raw.len() < wanted_bytes
            && let Some(rest) = &mut self.body.rest
            && let Ok(frame) = timeout_at(deadline, rest.frame()).await
        {
            if let Some(Ok(frame)) = &frame {
                raw.extend_from_slice(frame.data_ref().map_or(&[], |chunk| chunk));
            }
            self.body.hold(frame);
        }
        self.decode(&raw).unwrap_or_default()
    }

    fn decode(&self, raw: &[u8]) -> Option<String> {
        if Encoding::of(&self.head.headers)? == Encoding::Identity {
            let start = &raw[..raw.len().min(MAX_ERROR_BYTES)];
            return Some(String::from_utf8_lossy(start).into_owned());
        }
        let mut text = vec![0; MAX_ERROR_BYTES];
        let mut decoder = Encoding::of(&self.head.headers)?
            .decoder(Cursor::new(&mut text[..]))
            .ok()?;
        // What was decoded before an error, or before the buffer was full, is still of use.
        _ = decoder.push(raw);
        let length = decoder.inner().position() as usize;
        drop(decoder);
        Some(String::from_utf8_lossy(&text[..length]).into_owned())
    }

    /// Replaces an error, provided that it was read to its end.
    pub fn replace_body(&mut self, text: String) {
        if self.body.rest.is_none() && text.len() < MAX_ERROR_BYTES {
            self.head.headers.remove(header::CONTENT_ENCODING);
            self.head
                .headers
                .insert(header::CONTENT_LENGTH, text.len().into());
            self.body.peeked = [Ok(Frame::data(text.into()))].into();
        }
    }

    /// Keeps an event that was taken, for the recording that may follow.
    pub fn keep_for_recording(&mut self, event: Bytes) {
        self.unrecorded = event;
    }

    /// Shows the reply to a recording as it passes.
    pub fn record(&mut self, recording: Recording, format: Format) {
        let Some(encoding) = Encoding::of(&self.head.headers) else {
            return recording.finish(&mut Reply::default());
        };
        let mut reader = ReplyReader::new(format);
        reader.feed(&self.unrecorded);
        match encoding.decoder(reader) {
            Ok(decoder) => self.body.recording = Some((recording, decoder)),
            Err(_) => recording.finish(&mut Reply::default()),
        }
    }

    /// Keeps the request's files until the response ends.
    pub fn keep_files(&mut self, intake: Intake) {
        self.body._files = Some(intake);
    }

    /// Returns the status and the headers as the agent is to get them.
    pub fn head_for_agent(&self) -> Parts {
        let mut head = self.head.clone();
        remove_hop_headers(&mut head.headers);
        head.version = Version::HTTP_11;
        head
    }

    pub fn into_response(self) -> Response<Body> {
        Response::from_parts(self.head_for_agent(), self.body.boxed_unsync())
    }
}

impl RelayedBody {
    /// Keeps what a read ahead has returned, which is `None` at the end of the body.
    fn hold(&mut self, frame: Option<hyper::Result<Frame<Bytes>>>) {
        if !matches!(frame, Some(Ok(_))) {
            self.rest = None;
        }
        let frame = frame.map(|frame| self.decode_frame(frame.map_err(Into::into)));
        self.peeked.extend(frame);
    }

    fn decode_frame(&mut self, frame: FrameResult) -> FrameResult {
        let frame = frame?;
        let (Some(decoder), Some(chunk)) = (&mut self.decoder, frame.data_ref()) else {
            return Ok(frame);
        };
        decoder.push(chunk)?;
        Ok(Frame::data(mem::take(&mut decoder.inner().0).into()))
    }

    /// Returns whether there is nothing more to record.
    fn record_chunk(&mut self, chunk: &[u8]) -> bool {
        let Some((recording, decoder)) = &mut self.recording else {
            return true;
        };
        let is_undecodable = decoder.push(chunk).is_err();
        let reply = &decoder.inner().reply;
        recording.record_calls(reply);
        is_undecodable || reply.is_done
    }

    /// Tells the reader, if there is one, how the body has ended.
    fn record_end(&mut self, tell: impl FnOnce(&mut ReplyReader)) {
        if let Some((_, decoder)) = &mut self.recording {
            tell(decoder.inner());
        }
    }

    fn finish_recording(&mut self) {
        if let Some((recording, mut decoder)) = self.recording.take() {
            let reader = decoder.inner();
            reader.end_event();
            recording.finish(&mut reader.reply);
        }
    }
}

impl hyper::body::Body for RelayedBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<FrameResult>> {
        let mut frame = self.peeked.pop_front();
        if frame.is_none()
            && let Some(rest) = &mut self.rest
        {
            let next = ready!(Pin::new(rest).poll_frame(context));
            frame = next.map(|frame| self.decode_frame(frame.map_err(Into::into)));
        }
        // The reply is recorded before its last piece goes, since the agent may then act at once.
        let is_complete = match &frame {
            Some(Ok(frame)) => frame
                .data_ref()
                .is_some_and(|chunk| self.record_chunk(chunk)),
            Some(Err(error)) => {
                self.record_end(|reader| reader.reply.handle_cut(Phrase::of_error(&**error)));
                true
            }
            None => false,
        };
        if is_complete {
            self.finish_recording();
        } else if frame.is_none() || self.is_end_stream() {
            self.record_end(ReplyReader::end_body);
            self.finish_recording();
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.peeked.is_empty() && self.rest.as_ref().is_none_or(Incoming::is_end_stream)
    }
}

impl Drop for RelayedBody {
    fn drop(&mut self) {
        self.finish_recording();
    }
}
