//! Accepts connections and serves each on a thread of its own, so that a handler may hash or query
//! the store inline without stalling another conversation's stream.

use std::{
    cell::Cell, convert::Infallible, io, net::TcpListener, pin::pin, sync::Arc, time::Duration,
};

use cam_host::listeners;
use http::{HeaderValue, StatusCode, header};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{net::TcpStream, runtime::Handle};

use super::{dispatch, peer::Peer};
use crate::daemon::{Daemon, EngineKind, Exit};

/// Far above what dozens of agents open.
const MAX_CONNECTIONS: usize = 1024;
/// Lets one read take all that the socket holds, while the bytes still fit the processor's cache.
const READ_BUFFER: usize = 1 << 20;
/// Longer than clients keep an unused connection, so that they never reuse one that we are closing.
const UNUSED_CONNECTION: Duration = Duration::from_secs(10 * 60);
/// Out of file descriptors, `accept` fails at once and would spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// How long a replaced engine waits for one more request on a connection. A client may be sending
/// it already, and would take the closing for a failure.
const LAST_REQUEST_WAIT: Duration = Duration::from_secs(1);

/// Serves `listener` until the engine drains.
pub fn accept(daemon: &Arc<Daemon>, listener: TcpListener) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    daemon.ports.lock().insert(listener.local_addr()?.port());
    if daemon.exit.borrow().is_none() {
        daemon.listeners.lock().push(listeners::copy(&listener)?);
    }
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let daemon = daemon.clone();
    tokio::spawn(async move {
        loop {
            let accepted = tokio::select! {
                biased;
                accepted = listener.accept() => accepted,
                () = daemon.draining() => return,
            };
            if let Err(error) = accepted.and_then(|(stream, _)| start(&daemon, stream)) {
                tracing::warn!(%error, "a connection was dropped");
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    });
    Ok(())
}

fn start(daemon: &Arc<Daemon>, stream: TcpStream) -> io::Result<()> {
    if daemon.connections.count() >= MAX_CONNECTIONS {
        return Err(io::Error::other("too many are open"));
    }
    stream.set_nodelay(true)?;
    let peer = Peer::new(stream.peer_addr()?, stream.local_addr()?);
    let daemon = daemon.clone();
    let runtime = Handle::current();
    let open = daemon.connections.enter();
    let thread = std::thread::Builder::new().name("connection".to_owned());
    thread.spawn(move || {
        runtime.block_on(serve(&daemon, stream, &peer));
        drop(open);
    })?;
    Ok(())
}

async fn serve(daemon: &Arc<Daemon>, stream: TcpStream, peer: &Peer) {
    let was_used = Cell::new(false);
    let service = service_fn(|request| async {
        was_used.set(true);
        let mut response = dispatch::handle(daemon, peer, request).await;
        if daemon.exit.borrow().is_some() && response.status() != StatusCode::SWITCHING_PROTOCOLS {
            let close = HeaderValue::from_static("close");
            response.headers_mut().insert(header::CONNECTION, close);
        }
        Ok::<_, Infallible>(response)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(UNUSED_CONNECTION)
            .max_buf_size(READ_BUFFER)
            .auto_date_header(false)
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades()
    );
    let closing_time = async {
        daemon.draining().await;
        // A provisional engine lacks the agent's network settings, so it must not keep the agent.
        let may_serve = daemon.kind != EngineKind::Provisional || !was_used.get();
        if may_serve && *daemon.exit.borrow() == Some(Exit::Replaced) {
            tokio::time::sleep(LAST_REQUEST_WAIT).await;
        }
    };
    // A client that hangs up is normal, and the engine reports what goes wrong upstream.
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        () = closing_time => connection.as_mut().graceful_shutdown(),
    }
    _ = connection.await;
}
