//! An open connection, whatever it is layered on, in the shape that the pool wants.

use std::{
    io::{self, IoSlice},
    net::IpAddr,
    pin::Pin,
    task::{Context, Poll},
    time::Instant,
};

use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::{Connected, Connection};

use crate::stall::StallDetector;

/// A byte stream that can be both read and written.
pub trait Duplex: Read + Write + Send + Unpin {}
impl<T: Read + Write + Send + Unpin> Duplex for T {}

/// A TCP connection, with any tunnel and TLS layers on top of it.
pub type Io = Box<dyn Duplex>;

/// Facts about the opening of a connection. They are kept in the extensions of its responses and errors.
#[derive(Clone, Copy)]
pub struct Opened {
    /// The time at which the connection became ready.
    pub at: Instant,
    /// The address of our end of the connection.
    pub local_address: Option<IpAddr>,
}

/// A connection that is ready for requests.
pub struct Stream {
    /// The byte stream to the upstream, or to the proxy that forwards to it.
    pub io: Io,
    /// Whether the TLS handshake agreed on HTTP/2.
    pub http2: bool,
    /// Whether the peer is a proxy that expects absolute URIs.
    pub forwarded: bool,
    /// When and from where the connection was opened.
    pub opened: Opened,
    /// The check on every write that the peer is still reading.
    pub stall: StallDetector,
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        let connected = Connected::new()
            .proxy(self.forwarded)
            .extra(self.opened)
            .extra(self.stall.abandon_signal.clone());
        if self.http2 {
            connected.negotiated_h2()
        } else {
            connected
        }
    }
}

impl Read for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(cx, buf)
    }
}

impl Write for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        let write = Pin::new(&mut self.io).poll_write(cx, buf);
        self.stall.check(cx, write)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let write = Pin::new(&mut self.io).poll_write_vectored(cx, bufs);
        self.stall.check(cx, write)
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let write = Pin::new(&mut self.io).poll_flush(cx);
        self.stall.check(cx, write)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let write = Pin::new(&mut self.io).poll_shutdown(cx);
        self.stall.check(cx, write)
    }
}
