//! Accepts connections and serves each on a thread of its own, so that a handler may hash or query
//! the store inline without stalling another conversation's stream.

use std::{convert::Infallible, io, net::TcpListener, pin::pin, sync::Arc, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{net::TcpStream, runtime::Handle};

use super::{dispatch, peer::Peer};
use crate::daemon::Daemon;

/// Far above what dozens of agents open.
const MAX_CONNECTIONS: usize = 1024;
/// Lets one read take all that the socket holds, while the bytes still fit the processor's cache.
const READ_BUFFER: usize = 1 << 20;
/// Longer than clients keep an unused connection, so that they never reuse one that we are closing.
const UNUSED_CONNECTION: Duration = Duration::from_secs(10 * 60);
/// Out of file descriptors, `accept` fails at once and would spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Serves `listener` until the engine drains.
pub fn accept(daemon: &Arc<Daemon>, listener: TcpListener) -> io::Result<()> {
    listener.set_nonblocking(true)?;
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
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(dispatch::handle(daemon, peer, request).await)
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
    // A client that hangs up is normal, and the engine reports what goes wrong upstream.
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        () = daemon.draining() => connection.as_mut().graceful_shutdown(),
    }
    _ = connection.await;
}
