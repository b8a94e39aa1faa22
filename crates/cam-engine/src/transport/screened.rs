//! Passes on a request that gets no plan, such as a token count or an image edit, while the user
//! has something hidden.

use std::{
    io::{self, Write},
    sync::Arc,
};

use cam_core::{
    access::Screen,
    dialects::conversation_in_headers,
    formats::Format,
    lift::{MAX_ATTACHMENT, MAX_SKELETON, Skeleton, TooLarge},
    log::AttemptReport,
    splice::Splices,
    storage::Database,
    units::ByteSize,
};
use cam_net::Body;
use http::{Request, Response, header, request::Parts};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};

use super::{
    coding::Encoding,
    headers::{request_head, upstream_request},
    http::{discard_rest, refuse_body},
    logbook::Logbook,
    request_body::BodyError,
};
use crate::{Busy, Engine, files::Decoder};

/// Bodies of these types hold no attachment, and may stream for as long as their reply does.
const STREAMED_TYPES: [&str; 2] = ["audio/", "video/"];

/// Returns whether a request has a body that could hold an image or a PDF.
pub fn may_hold_files(request: &Request<Incoming>) -> bool {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    let content_type = content_type.map_or(&[][..], |value| value.as_bytes());
    let is_streamed = STREAMED_TYPES
        .iter()
        .any(|start| content_type.starts_with(start.as_bytes()));
    // A file that is this large by itself is larger than any attachment.
    let is_large_file = content_type == b"application/octet-stream"
        && request.body().size_hint().lower() > MAX_ATTACHMENT;
    !request.body().is_end_stream() && !is_streamed && !is_large_file
}

impl Engine {
    pub(super) async fn forward_screened(
        self: &Arc<Self>,
        request: Request<Incoming>,
        mut report: AttemptReport,
        busy: Busy,
    ) -> Response<Body> {
        let (mut head, mut incoming) = request.into_parts();
        let logbook = Logbook::without_exchange(self, &head);
        let screened = self.read_and_screen(&mut head, &mut incoming, &mut report);
        let screened = screened.await;
        let holds_hidden = report.has_blanks;
        logbook.add_attempt(report);
        let body = match screened {
            Ok(body) => body,
            Err(error) => {
                discard_rest(incoming);
                return refuse_body(&error, &logbook);
            }
        };
        let length = body.len();
        let mut request = upstream_request(&head, cam_net::full(body));
        request
            .headers_mut()
            .insert(header::CONTENT_LENGTH, length.into());
        let answer = self.client(&head.uri).send(request).await;
        self.relay_answer(&head, holds_hidden, answer, Some(logbook), busy)
            .await
    }

    /// Returns the body as it came, unless it holds a hidden file. Then it goes without its encoding.
    async fn read_and_screen(
        &self,
        head: &mut Parts,
        incoming: &mut Incoming,
        report: &mut AttemptReport,
    ) -> Result<Vec<u8>, BodyError> {
        let encoding = Encoding::of(&head.headers).ok_or(BodyError::Unscreenable)?;
        let mut encoded = BoundedBuffer::default();
        let mut decoded = BoundedBuffer::default();
        let mut decoder = encoding.decoder(&mut decoded)?;
        while let Some(frame) = incoming.frame().await {
            let Ok(chunk) = frame.map_err(io::Error::other)?.into_data() else {
                continue;
            };
            decoder.push(&chunk)?;
            if encoding != Encoding::Identity {
                encoded.write_all(&chunk)?;
            }
        }
        drop(decoder);

        report.size_in = ByteSize::of(&decoded.0);
        let (body, has_blanks) = self.without_hidden_files(head, decoded.0);
        report.size_out = ByteSize::of(&body);
        report.has_blanks = has_blanks;
        if !has_blanks && encoding != Encoding::Identity {
            return Ok(encoded.0);
        }
        if has_blanks {
            head.headers.remove(header::CONTENT_ENCODING);
        }
        Ok(body)
    }

    /// Returns whether anything is hidden in any conversation.
    pub(super) fn is_anything_hidden(&self) -> bool {
        if self.hidden.list().is_empty() {
            return false;
        }
        // Only the store can tell a list that it has emptied from one that is lost.
        match self.store.get() {
            Ok(store) => !store.database.hidden_list().is_empty(),
            Err(_) => true,
        }
    }

    /// Puts a blank file in the place of each hidden one. Also returns whether there was any.
    pub(super) fn without_hidden_files(&self, head: &Parts, text: Vec<u8>) -> (Vec<u8>, bool) {
        let holes = Vec::new();
        let body = Skeleton { text, holes };
        let store = self.store.get();
        // The format does not matter to the headers.
        let conversation = conversation_in_headers(&request_head(Format::Responses, head));
        let screen = match &store {
            Ok(store) => Screen::new(&store.database, conversation.as_deref(), &Decoder(None)),
            Err(_) => Screen::without_database(
                self.hidden.list(),
                conversation.as_deref(),
                &Decoder(None),
            ),
        };
        let mut splices = Splices::default();
        if !screen.blank_all(&body, &mut splices) {
            return (body.text, false);
        }
        tracing::info!("a blank file took the place of a hidden one, in a request without a plan");
        (splices.apply(&body).skeleton.text, true)
    }
}

/// Gathers a body, up to the most that is held in memory.
#[derive(Default)]
struct BoundedBuffer(Vec<u8>);

impl Write for BoundedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_SKELETON {
            return Err(io::Error::other(TooLarge::Unplanned));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
