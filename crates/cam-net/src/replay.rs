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

/// A body whose start is kept while it is read.
pub struct Recording(Arc<Mutex<Tape>>);

/// The body of one attempt.
pub struct Replay {
    tape: Arc<Mutex<Tape>>,
    attempt: usize,
    next: usize,
}

struct Tape {
    rest: Body,
    ended: bool,
    kept: Vec<Bytes>,
    taken_bytes: u64,
    /// Whether `kept` is all that was taken from `rest`.
    whole: bool,
    attempt: usize,
}

impl Recording {
    pub fn new(body: Body) -> Self {
        Self(Arc::new(Mutex::new(Tape {
            rest: body,
            ended: false,
            kept: Vec::new(),
            taken_bytes: 0,
            whole: true,
            attempt: 0,
        })))
    }

    /// The body from its start, unless that is gone. It cuts off the attempt before it.
    pub fn replay(&self) -> Option<Replay> {
        let mut tape = self.0.lock();
        tape.attempt += 1;
        tape.whole.then(|| Replay {
            tape: self.0.clone(),
            attempt: tape.attempt,
            next: 0,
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
        let mut tape = this.tape.lock();
        if tape.attempt != this.attempt {
            return Poll::Ready(Some(Err(
                "the request has moved to another connection".into()
            )));
        }
        if let Some(bytes) = tape.kept.get(this.next) {
            this.next += 1;
            return Poll::Ready(Some(Ok(Frame::data(bytes.clone()))));
        }
        let frame = if tape.ended {
            None
        } else {
            ready!(Pin::new(&mut tape.rest).poll_frame(cx))
        };
        match frame
            .as_ref()
            .map(|frame| frame.as_ref().ok().and_then(Frame::data_ref))
        {
            None => tape.ended = true,
            Some(Some(bytes)) if tape.whole && tape.taken_bytes < MAX_KEPT_BYTES => {
                tape.taken_bytes += bytes.len() as u64;
                tape.kept.push(bytes.clone());
                this.next += 1;
            }
            Some(_) => (tape.whole, tape.kept) = (false, Vec::new()),
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        let tape = self.tape.lock();
        self.next >= tape.kept.len() && (tape.ended || tape.rest.is_end_stream())
    }

    fn size_hint(&self) -> SizeHint {
        let tape = self.tape.lock();
        let to_repeat: u64 = tape
            .kept
            .iter()
            .skip(self.next)
            .map(|bytes| bytes.len() as u64)
            .sum();
        match tape.rest.size_hint().exact() {
            Some(rest) => SizeHint::with_exact(to_repeat + rest),
            None => SizeHint::new(),
        }
    }
}
