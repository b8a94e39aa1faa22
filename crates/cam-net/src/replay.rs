//! Lets a request body be sent again after a connection turned out to be dead, without buffering all of it.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use parking_lot::Mutex;

use crate::{Body, BoxError};

/// A dead connection shows itself within one round trip, and little is sent in that time.
const MAX_KEPT_BYTES: u64 = 2 << 20;

/// A request body whose start is kept while it is read, so that it can be read again.
pub struct Recording(Arc<Mutex<Shared>>);

/// The body of one attempt to send a request. It repeats what was kept, then reads on from the original.
pub struct Replay {
    shared: Arc<Mutex<Shared>>,
    attempt: usize,
    /// The index of the kept chunk to send next.
    next_chunk: usize,
}

struct Shared {
    /// The part of the original body that no attempt has read.
    rest: Body,
    ended: bool,
    kept: Vec<Bytes>,
    kept_bytes: u64,
    /// Whether `kept` still holds all that was taken from `rest`.
    replayable: bool,
    /// The number of the latest attempt, which alone may read.
    attempt: usize,
}

impl Recording {
    /// Wraps a body of which nothing has been read.
    pub fn new(body: Body) -> Self {
        Self(Arc::new(Mutex::new(Shared {
            rest: body,
            ended: false,
            kept: Vec::new(),
            kept_bytes: 0,
            replayable: true,
            attempt: 0,
        })))
    }

    /// Returns the body from its start, or `None` if that is no longer kept. The previous attempt can read no more.
    pub fn replay(&self) -> Option<Replay> {
        let mut shared = self.0.lock();
        shared.attempt += 1;
        if !shared.replayable {
            return None;
        }
        Some(Replay {
            shared: self.0.clone(),
            attempt: shared.attempt,
            next_chunk: 0,
        })
    }
}

impl hyper::body::Body for Replay {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let this = self.get_mut();
        let mut shared = this.shared.lock();
        if shared.attempt != this.attempt {
            let error = "the request has moved to another connection".into();
            return Poll::Ready(Some(Err(error)));
        }
        if let Some(bytes) = shared.kept.get(this.next_chunk) {
            this.next_chunk += 1;
            return Poll::Ready(Some(Ok(Frame::data(bytes.clone()))));
        }
        if shared.ended {
            return Poll::Ready(None);
        }
        let Some(outcome) = ready!(Pin::new(&mut shared.rest).poll_frame(cx)) else {
            shared.ended = true;
            return Poll::Ready(None);
        };
        if let Ok(frame) = &outcome
            && let Some(bytes) = frame.data_ref()
            && shared.replayable
            && shared.kept_bytes < MAX_KEPT_BYTES
        {
            shared.kept_bytes += bytes.len() as u64;
            shared.kept.push(bytes.clone());
            this.next_chunk += 1;
        } else {
            // An error, trailers and data past the limit cannot be repeated, so what was kept is of no more use.
            shared.replayable = false;
            shared.kept = Vec::new();
        }
        Poll::Ready(Some(outcome))
    }

    fn is_end_stream(&self) -> bool {
        let shared = self.shared.lock();
        self.next_chunk >= shared.kept.len() && (shared.ended || shared.rest.is_end_stream())
    }

    fn size_hint(&self) -> SizeHint {
        let shared = self.shared.lock();
        let unsent = shared.kept.iter().skip(self.next_chunk);
        let to_repeat: u64 = unsent.map(|bytes| bytes.len() as u64).sum();
        match shared.rest.size_hint().exact() {
            Some(rest) => SizeHint::with_exact(to_repeat + rest),
            None => SizeHint::new(),
        }
    }
}
