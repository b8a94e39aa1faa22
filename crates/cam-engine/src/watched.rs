//! An upstream's response on its way to the agent: relayed as it arrives, and read in passing.

use std::{
    collections::VecDeque,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use cam_core::{refusal::opening_error, reply::Follower};
use cam_net::{Body, BoxError};
use cam_store::{Intake, Store};
use http::{Response, Version, header, response::Parts};
use http_body_util::BodyExt;
use hyper::body::{Frame, Incoming};
use tokio::time::{Instant, timeout_at};

use super::{
    Busy, Engine,
    coding::{Decoder, Encoding},
    lessons::Lessons,
    proxy::remove_hop_headers,
    ticket::Ticket,
    watch::Watch,
};

/// Of an error's body, before and after decoding. Errors about attachments are far shorter.
const MAX_ERROR: usize = 256 << 10;
const ERROR_PATIENCE: Duration = Duration::from_secs(10);
/// Some gateways refuse with a 200 and an error as the first event, which comes with the headers or not at all.
const OPENING_PATIENCE: Duration = Duration::from_millis(50);

pub struct Watched {
    head: Parts,
    body: Relayed,
}

struct Relayed {
    /// What was read ahead of the agent.
    ahead: VecDeque<Result<Frame<Bytes>, BoxError>>,
    rest: Option<Incoming>,
    watch: Option<(Watch, Decoder<Follower>)>,
    _intake: Option<Intake>,
    _busy: Busy,
}

impl Watched {
    pub fn new(response: Response<Incoming>, busy: Busy) -> Self {
        let (head, body) = response.into_parts();
        Self {
            head,
            body: Relayed {
                ahead: VecDeque::new(),
                rest: Some(body),
                watch: None,
                _intake: None,
                _busy: busy,
            },
        }
    }

    pub fn relay(response: Response<Incoming>, busy: Busy) -> Response<Body> {
        Self::new(response, busy).into_response()
    }

    /// The status and the text of a failure. The text is empty where it cannot be about anything that we did.
    pub async fn error(&mut self, ticket: &Ticket) -> Option<(u16, String)> {
        let status = self.head.status;
        if status.is_success() {
            let is_new = ticket.attachments.iter().any(|sent| !sent.answered);
            let opening = if is_new {
                self.read_ahead(1, OPENING_PATIENCE).await
            } else {
                String::new()
            };
            return opening_error(&opening).map(|error| (status.as_u16(), error.to_owned()));
        }
        let involved = ticket.ever_edited || !ticket.attachments.is_empty();
        Some((
            status.as_u16(),
            if involved {
                self.read_ahead(MAX_ERROR, ERROR_PATIENCE).await
            } else {
                String::new()
            },
        ))
    }

    async fn read_ahead(&mut self, wanted: usize, patience: Duration) -> String {
        let (mut read, mut text, deadline) = (0, vec![0; MAX_ERROR], Instant::now() + patience);
        let mut decoder = Encoding::of(&self.head.headers)
            .and_then(|encoding| encoding.decoder(std::io::Cursor::new(&mut text[..])).ok());
        while let Some(rest) = self.body.rest.as_mut().filter(|_| read < wanted)
            && let Ok(frame) = timeout_at(deadline, rest.frame()).await
        {
            match frame
                .as_ref()
                .map(|frame| frame.as_ref().map(Frame::data_ref))
            {
                Some(Ok(chunk)) => {
                    read += chunk.map_or(0, Bytes::len);
                    decoder
                        .as_mut()
                        .zip(chunk)
                        .map(|(decoder, chunk)| decoder.push(chunk));
                }
                _ => self.body.rest = None,
            }
            self.body
                .ahead
                .extend(frame.map(|frame| frame.map_err(Into::into)));
        }
        let length = decoder.map_or(0, |mut decoder| decoder.inner().position() as usize);
        String::from_utf8_lossy(&text[..length]).into_owned()
    }

    /// Replaces an error that was read to its end.
    pub fn with_text(mut self, text: Option<String>) -> Self {
        if let Some(text) = text.filter(|text| self.body.rest.is_none() && text.len() < MAX_ERROR) {
            self.head.headers.remove(header::CONTENT_ENCODING);
            self.head
                .headers
                .insert(header::CONTENT_LENGTH, text.len().into());
            self.body.ahead = [Ok(Frame::data(text.into()))].into();
        }
        self
    }

    pub fn watch(
        mut self,
        engine: Arc<Engine>,
        store: Arc<Store>,
        ticket: Ticket,
        lessons: Lessons,
    ) -> Self {
        let decoder = Encoding::of(&self.head.headers)
            .unwrap_or(Encoding::Identity)
            .decoder(Follower::new(ticket.setting.format));
        self.body.watch = decoder
            .ok()
            .map(|decoder| (Watch::new(engine, store, ticket, lessons), decoder));
        self
    }

    /// Keeps the request's blobs until the response ends.
    pub fn holding(mut self, intake: Intake) -> Self {
        self.body._intake = Some(intake);
        self
    }

    pub fn into_response(mut self) -> Response<Body> {
        remove_hop_headers(&mut self.head.headers);
        self.head.version = Version::HTTP_11;
        Response::from_parts(self.head, self.body.boxed_unsync())
    }
}

impl Relayed {
    fn finish(&mut self) {
        if let Some((watch, mut decoder)) = self.watch.take() {
            decoder.inner().end_event();
            watch.finish(&mut decoder.inner().reply);
        }
    }
}

impl hyper::body::Body for Relayed {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let frame = match (self.ahead.pop_front(), &mut self.rest) {
            (None, Some(rest)) => {
                ready!(Pin::new(rest).poll_frame(context)).map(|frame| frame.map_err(Into::into))
            }
            (frame, _) => frame,
        };
        let chunk = frame
            .as_ref()
            .and_then(|frame| frame.as_ref().ok()?.data_ref());
        let mut done = chunk.is_none() || self.is_end_stream();
        if let (Some((watch, decoder)), Some(chunk)) = (&mut self.watch, chunk) {
            done |= decoder.push(chunk).is_err() || decoder.inner().reply.done;
            watch.note_calls(&decoder.inner().reply);
        }
        if done {
            self.finish();
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.ahead.is_empty() && self.rest.as_ref().is_none_or(Incoming::is_end_stream)
    }
}

impl Drop for Relayed {
    fn drop(&mut self) {
        self.finish();
    }
}
