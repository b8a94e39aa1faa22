//! Ends a connection whose peer has stopped reading. Otherwise it would wait for ever to flush a request that nobody
//! wants any more.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};

use cam_strings::phrase;
use http::Extensions;
use hyper_util::client::legacy::connect::{CaptureConnection, capture_connection};
use parking_lot::Mutex;
use tokio::time::{Sleep, sleep};

/// The time that one write may stay blocked. A body that is passed through stops being read as well, and then nobody
/// sees its sender leave.
const WRITE_TIMEOUT: Duration = Duration::from_secs(300);

/// Fails a connection's blocked write once it has waited too long, or its request has been abandoned.
#[derive(Default)]
pub struct StallDetector {
    /// The signal by which an [`AbandonGuard`] reaches this connection.
    pub abandon_signal: AbandonSignal,
    deadline: Option<Pin<Box<Sleep>>>,
}

/// Tells a connection that its request has been abandoned. It is kept in the connection's extensions.
#[derive(Clone, Default)]
pub struct AbandonSignal(Arc<Mutex<SignalState>>);

#[derive(Default)]
struct SignalState {
    abandoned: bool,
    blocked_writer: Option<Waker>,
}

impl AbandonSignal {
    fn raise(&self) {
        let mut state = self.0.lock();
        state.abandoned = true;
        if let Some(writer) = state.blocked_writer.take() {
            writer.wake();
        }
    }

    /// Returns whether the signal is raised, and arranges for `waker` to be woken when it is.
    fn is_raised(&self, waker: &Waker) -> bool {
        let mut state = self.0.lock();
        state.blocked_writer = Some(waker.clone());
        state.abandoned
    }
}

impl StallDetector {
    /// Takes the outcome of each write and passes it on, unless it is a wait that should end in an error.
    pub fn check<T>(
        &mut self,
        cx: &mut Context<'_>,
        write: Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if write.is_ready() {
            self.deadline = None;
            return write;
        }
        if self.abandon_signal.is_raised(cx.waker()) || self.is_overdue(cx) {
            let error = io::Error::new(io::ErrorKind::TimedOut, phrase!("net-stalled"));
            return Poll::Ready(Err(error));
        }
        Poll::Pending
    }

    fn is_overdue(&mut self, cx: &mut Context<'_>) -> bool {
        let deadline = self
            .deadline
            .get_or_insert_with(|| Box::pin(sleep(WRITE_TIMEOUT)));
        deadline.as_mut().poll(cx).is_ready()
    }
}

/// Abandons a request's HTTP/1 connection when it is dropped, unless it was disarmed first.
pub struct AbandonGuard(Option<CaptureConnection>);

impl AbandonGuard {
    /// Guards whichever connection the pool gives to `request`.
    pub fn new<B>(request: &mut http::Request<B>) -> Self {
        Self(Some(capture_connection(request)))
    }

    /// Leaves the connection alone, because the request has had its response or its error.
    pub fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for AbandonGuard {
    fn drop(&mut self) {
        let Some(capture) = &self.0 else { return };
        let metadata = capture.connection_metadata();
        let Some(connected) = metadata.as_ref() else {
            return;
        };
        // Other requests may share an HTTP/2 connection.
        if connected.is_negotiated_h2() {
            return;
        }
        let mut extras = Extensions::new();
        connected.get_extras(&mut extras);
        connected.poison();
        if let Some(signal) = extras.get::<AbandonSignal>() {
            signal.raise();
        }
    }
}
