//! Passes on a request that gets no plan, such as a token count or an image edit, while the user
//! has something hidden.

use std::io::{self, Write};

use cam_core::{
    access::Screen,
    dialects::conversation_in_headers,
    formats::Format,
    lift::{MAX_SKELETON, Skeleton, TooLarge},
    splice::Splices,
};
use cam_net::Body;
use http::{Request, Response, header, request::Parts};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};

use super::{
    coding::Encoding,
    headers::{request_head, upstream_request},
    http::{discard_rest, refuse_body},
    relayed::RelayedResponse,
    request_body::BodyError,
    unreachable_upstream,
};
use crate::{Busy, Engine, files::Decoder};

/// Bodies of these types hold no attachment, and may stream for as long as their reply does.
const STREAMED_TYPES: [&str; 4] = [
    "audio/",
    "video/",
    "application/grpc",
    "application/connect",
];

/// Returns whether a request has a body that could hold an image or a PDF.
pub fn may_hold_files(request: &Request<Incoming>) -> bool {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    let content_type = content_type.map_or(&[][..], |value| value.as_bytes());
    let is_streamed = STREAMED_TYPES
        .iter()
        .any(|start| content_type.starts_with(start.as_bytes()));
    // A file that is this large by itself is larger than any attachment.
    let is_upload =
        content_type.starts_with(b"multipart/") || content_type == b"application/octet-stream";
    let is_large_upload = is_upload && request.body().size_hint().lower() > MAX_SKELETON as u64;
    !request.body().is_end_stream() && !is_streamed && !is_large_upload
}

impl Engine {
    pub(super) async fn forward_screened(
        &self,
        request: Request<Incoming>,
        busy: Busy,
    ) -> Response<Body> {
        let (mut head, mut incoming) = request.into_parts();
        let body = match self.read_and_screen(&mut head, &mut incoming).await {
            Ok(body) => body,
            Err(error) => {
                discard_rest(incoming);
                return refuse_body(&error);
            }
        };
        let length = body.len();
        let mut request = upstream_request(&head, cam_net::full(body));
        request
            .headers_mut()
            .insert(header::CONTENT_LENGTH, length.into());
        match self.client(&head.uri).send(request).await {
            Ok(response) => RelayedResponse::new(response, busy).into_response(),
            Err(error) => unreachable_upstream(&error),
        }
    }

    /// Returns the body as it came, unless it holds a hidden file. Then it goes without its encoding.
    async fn read_and_screen(
        &self,
        head: &mut Parts,
        incoming: &mut Incoming,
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
        let body = Skeleton {
            text: decoded.0,
            holes: Vec::new(),
        };

        let store = self.store.get();
        // The format does not matter to the headers.
        let conversation = conversation_in_headers(&request_head(Format::Responses, head));
        let screen = match &store {
            Ok(store) => Screen::new(&store.database, conversation.as_deref(), &Decoder(None)),
            Err(_) => Screen::without_database(self.hidden.list(), &Decoder(None)),
        };
        let mut splices = Splices::default();
        if screen.blank_all(&body, &mut splices) {
            tracing::info!(
                "a blank file took the place of a hidden one, in a request without a plan"
            );
            head.headers.remove(header::CONTENT_ENCODING);
            return Ok(splices.apply(&body).skeleton.text);
        }
        if encoding == Encoding::Identity {
            return Ok(body.text);
        }
        Ok(encoded.0)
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
