//! Ends a connection whose peer has stopped reading. Otherwise it would wait for ever to flush a request that nobody
//! wants any more.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};

use http::Extensions;
use hyper_util::client::legacy::connect::CaptureConnection;
use parking_lot::Mutex;
use tokio::time::{Sleep, sleep};

/// For one write. A body that is passed through stops being read as well, and then nobody sees its sender leave.
const STALL: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Stall {
    pub interest: Interest,
    deadline: Option<Pin<Box<Sleep>>>,
}

/// Stands in a connection's extensions: whether its request was given up, and the write that waits.
#[derive(Clone, Default)]
pub struct Interest(Arc<Mutex<(bool, Option<Waker>)>>);

impl Stall {
    /// Takes the outcome of each write.
    pub fn check<T>(
        &mut self,
        cx: &mut Context<'_>,
        write: Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if write.is_ready() {
            self.deadline = None;
            return write;
        }
        let (given_up, waiting) = &mut *self.interest.0.lock();
        *waiting = Some(cx.waker().clone());
        if *given_up
            || self
                .deadline
                .get_or_insert_with(|| Box::pin(sleep(STALL)))
                .as_mut()
                .poll(cx)
                .is_ready()
        {
            return Poll::Ready(Err(io::Error::new(
                io::ErrorKind::TimedOut,
                "the peer stopped reading",
            )));
        }
        Poll::Pending
    }
}

/// Gives up a request's HTTP/1 connection if it is dropped before `end`.
pub struct Wanted(Option<CaptureConnection>);

impl Wanted {
    pub fn new<B>(request: &mut http::Request<B>) -> Self {
        Self(Some(
            hyper_util::client::legacy::connect::capture_connection(request),
        ))
    }

    pub fn end(mut self) {
        self.0 = None;
    }
}

impl Drop for Wanted {
    fn drop(&mut self) {
        let Some(capture) = &self.0 else { return };
        let connected = capture.connection_metadata();
        let Some(connected) = connected
            .as_ref()
            .filter(|connected| !connected.is_negotiated_h2())
        else {
            return;
        };
        let mut extras = Extensions::new();
        connected.get_extras(&mut extras);
        connected.poison();
        if let Some(Interest(interest)) = extras.get()
            && let (_, Some(waiting)) = std::mem::replace(&mut *interest.lock(), (true, None))
        {
            waiting.wake();
        }
    }
}
