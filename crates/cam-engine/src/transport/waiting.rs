//! Watches a successful response until the model begins to answer.
//!
//! Some servers send their headers and keep-alive comments at once, and an error seconds later. The
//! agent gets all that says nothing as it arrives, so a healthy reply is never delayed. If an error
//! follows, the reply to a retry continues the same stream.

use std::time::Duration;

use bytes::Bytes;
use cam_core::exchange::{
    AfterRefusal, NO_STATUS, Opening, begins_without_output, find_message_start,
};
use cam_net::Body;
use http::Response;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;

use super::{
    http::{HttpExchange, Sent},
    relayed::{FrameResult, RelayedResponse},
};

/// The rest of an event follows its start at once. What takes longer is a reply that trickles in.
const EVENT_WAIT: Duration = Duration::from_millis(50);
/// No error is longer than this, with the request's instructions and tools that it may repeat.
pub const MAX_HELD_BYTES: usize = 1 << 20;

enum Stream {
    Waiting(Box<Waiting>),
    Relaying(Body),
}

struct Waiting {
    exchange: HttpExchange,
    response: RelayedResponse,
    /// Whether the agent has had the event that begins a message.
    has_started_message: bool,
}

/// Returns the response for the agent, whose body may come from later attempts.
pub fn relay_while_waiting(exchange: HttpExchange, response: RelayedResponse) -> Response<Body> {
    let head = response.head_for_agent();
    let start = Stream::Waiting(Box::new(Waiting {
        exchange,
        response,
        has_started_message: false,
    }));
    let frames = futures_util::stream::unfold(start, Stream::next_frame);
    Response::from_parts(head, StreamBody::new(frames).boxed_unsync())
}

impl Stream {
    async fn next_frame(mut self) -> Option<(FrameResult, Self)> {
        loop {
            let mut waiting = match self {
                Self::Waiting(waiting) => waiting,
                Self::Relaying(mut body) => {
                    let frame = body.frame().await?;
                    return Some((frame, Self::Relaying(body)));
                }
            };
            let held = waiting.response.peeked_bytes();
            let opening = Opening::of(&held);
            if opening.idle_bytes() > 0 {
                let idle = waiting.take_idle(opening.idle_bytes());
                return Some((Ok(Frame::data(idle)), Self::Waiting(waiting)));
            }
            self = match opening {
                Opening::Waiting { .. } => waiting.read_on(&held).await,
                Opening::Error { text, .. } => waiting.retry(&String::from_utf8_lossy(text)).await,
                Opening::Answer { .. } => waiting.accept(),
            };
        }
    }
}

impl Waiting {
    /// Returns the first bytes for the agent, less a second start of the message.
    fn take_idle(&mut self, count: usize) -> Bytes {
        let idle = self.response.take_peeked(count);
        let Some(start) = find_message_start(&idle) else {
            return idle;
        };
        // It has the provider's count of the tokens.
        self.response.keep_for_recording(idle.slice(start.clone()));
        if !std::mem::replace(&mut self.has_started_message, true) {
            return idle;
        }
        [&idle[..start.start], &idle[start.end..]].concat().into()
    }

    async fn read_on(mut self: Box<Self>, held: &[u8]) -> Stream {
        let may_hold_output = !held.is_empty() && !begins_without_output(held);
        let wait = may_hold_output.then_some(EVENT_WAIT);
        if held.len() < MAX_HELD_BYTES && self.response.peek_more(wait).await {
            return Stream::Waiting(self);
        }
        if held.is_empty() && self.response.is_cut() && self.exchange.may_cut_be_refusal() {
            return self.retry("").await;
        }
        self.accept()
    }

    fn accept(self) -> Stream {
        Stream::Relaying(self.exchange.accept(self.response).into_body())
    }

    async fn retry(mut self: Box<Self>, error: &str) -> Stream {
        if let AfterRefusal::Retry { .. } = self.exchange.handle_refusal(NO_STATUS, error) {
            // The agent has had its status, so only an error in the form of this stream will do.
            if let Sent::Accepted(mut next) | Sent::Waiting(mut next) = self.exchange.send().await
                && next.remove_encoding()
            {
                self.response = next;
                return Stream::Waiting(self);
            }
        }
        Stream::Relaying(self.exchange.relay(self.response).into_body())
    }
}
