//! Tells an open panel when to read again. An event says only that something changed.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use cam_net::Body;
use futures_util::stream;
use http::{Response, StatusCode};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;

use crate::{bodies::respond, daemon::Daemon};

/// Sends an event at once, so that a page that reconnects catches up, and one after each change.
/// The stream keeps the engine running.
pub fn stream(daemon: &Arc<Daemon>) -> Response<Body> {
    const RECONNECT: Duration = Duration::from_secs(1);
    let mut changes = daemon.engine.changes();
    changes.mark_changed();
    let events = stream::unfold(
        (Arc::clone(daemon), daemon.busy(), changes),
        async |(daemon, busy, mut changes)| {
            tokio::select! {
                changed = changes.changed() => changed.ok()?,
                () = daemon.draining() => return None,
            }
            let event = format!(
                "retry: {}\ndata: {}\n\n",
                RECONNECT.as_millis(),
                *changes.borrow_and_update()
            );
            Some((Ok(Frame::data(Bytes::from(event))), (daemon, busy, changes)))
        },
    );
    respond(
        StatusCode::OK,
        "text/event-stream",
        StreamBody::new(events).boxed_unsync(),
    )
}
