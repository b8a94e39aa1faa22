//! The standby's hold on the engine's port.
//!
//! It reads nothing. A caller waits in the socket's queue for the engine that inherits the socket.
//! Invariant: it listens on a port or reserves it only while it has [`Lock::Standby`].

use std::{io, net::TcpListener, path::Path, pin::Pin, sync::Arc, thread, time::Duration};

use anyhow::Result;
use cam_host::{
    client::EngineClient,
    handover,
    home::Home,
    listeners::{self, Lender},
    lock::{HeldLock, Lock, wait_for},
    os,
    port::{self, Reservation},
};
use tokio::{runtime::Runtime, sync::Notify};

use super::machine::Event;

/// Holds at most one port.
pub struct PortHolder {
    home: Home,
    hold: Option<Hold>,
    /// The one thread that waits for an engine to exit has a clone of this.
    engine_gone: Arc<Notify>,
    /// Resolves when the system asks this process to end.
    termination: Pin<Box<dyn Future<Output = ()>>>,
    runtime: Runtime,
}

/// The fields are dropped in this order, so that the port is free by the time the lock says so.
struct Hold {
    port: u16,
    listener: Option<TcpListener>,
    reservation: Option<Reservation>,
    /// Keeps the port in place of a reservation, where the system has none.
    lender: Option<Lender>,
    lock: HeldLock,
}

impl PortHolder {
    /// Makes a holder that has no port yet.
    pub fn new(home: Home) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let termination = {
            let _context = runtime.enter();
            Box::pin(os::termination()?)
        };
        Ok(Self {
            home,
            hold: None,
            engine_gone: Arc::default(),
            termination,
            runtime,
        })
    }

    /// Returns the port that it listens on or reserves.
    pub fn port(&self) -> Option<u16> {
        self.hold.as_ref().map(|hold| hold.port)
    }

    /// Returns whether it takes connections.
    pub fn is_listening(&self) -> bool {
        self.listener().is_some()
    }

    /// Listens on `port`. If that is still impossible after `timeout`, it holds nothing.
    pub fn listen(&mut self, port: u16, timeout: Duration) {
        let Some(mut hold) = self.take_locked_hold(port) else {
            return;
        };
        if hold.listener.is_none() {
            hold.listener = hold.lender.as_ref().and_then(|lender| lender.copy().ok());
        }
        if hold.listener.is_none() {
            let Some(listener) = wait_for(timeout, || bind(port).ok()) else {
                return;
            };
            hold.listener = Some(listener);
        }
        self.keep(hold);
    }

    /// Leaves the listening to an engine, but keeps other users off `port` where the system can.
    pub fn reserve(&mut self, port: u16) {
        if let Some(mut hold) = self.take_locked_hold(port) {
            hold.listener = None;
            self.keep(hold);
        }
    }

    /// Gets a copy of the socket that `engine` has opened by itself, if the port needs one in order
    /// to outlast that engine.
    pub fn share_with(&mut self, engine: &EngineClient) {
        let Some(hold) = &mut self.hold else {
            return;
        };
        if Reservation::is_offered() || hold.lender.is_some() {
            return;
        }
        let shared = engine.share_listeners().unwrap_or_default();
        if let Some(listener) = listeners::on_port(shared, hold.port) {
            hold.lender = Lender::open(self.home.dir(), &listener).ok();
        }
    }

    /// Keeps other programs off `port`, and serves no caller. Where the system has no reservations,
    /// it has to listen, and hangs up on whoever has called.
    pub fn guard(&mut self, port: u16, timeout: Duration) {
        let is_reserved = |hold: &Hold| hold.port == port && hold.reservation.is_some();
        if !self.hold.as_ref().is_some_and(is_reserved) {
            self.listen(port, timeout);
        }
        if self.hold.as_ref().is_some_and(is_reserved) {
            self.reserve(port);
        } else if let Some(listener) = self.listener() {
            while listener.accept().is_ok() {}
        }
    }

    /// Gives up the listening socket, for an engine to inherit. The reservation or the lender
    /// stays.
    pub fn take_listener(&mut self) -> Option<TcpListener> {
        self.hold.as_mut()?.listener.take()
    }

    /// Lets go of the port and of its lock.
    pub fn release(&mut self) {
        self.hold = None;
    }

    /// Waits for a connection, for a request to end, for an engine to exit or for `timeout`. It
    /// must not be called again after [`Event::Terminated`].
    pub fn wait(&mut self, timeout: Duration) -> Event {
        self.watch_engine();
        let listener = self.hold.as_ref().and_then(|hold| hold.listener.as_ref());
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                () = &mut self.termination => Event::Terminated,
                Some(()) = async { await_caller(listener?).await.ok() } => Event::Connection,
                () = self.engine_gone.notified() => Event::RoundDue,
                () = tokio::time::sleep(timeout) => Event::RoundDue,
            }
        })
    }

    fn listener(&self) -> Option<&TcpListener> {
        self.hold.as_ref()?.listener.as_ref()
    }

    /// Takes the hold on `port` out of `self`, or makes one, and lets go of any other port. Returns
    /// `None` if another standby has the lock.
    fn take_locked_hold(&mut self, port: u16) -> Option<Hold> {
        if self.port() != Some(port) {
            self.release();
        }
        let Some(mut hold) = self.hold.take() else {
            return Some(Hold {
                port,
                listener: None,
                reservation: None,
                lender: None,
                lock: self.take_lock()?,
            });
        };
        if !hold.lock.is_on_disk() {
            hold.lock = self.take_lock()?;
        }
        Some(hold)
    }

    fn take_lock(&self) -> Option<HeldLock> {
        // Without the lock's file, `cam`'s own commands would take us for some other process.
        if self.home.dir().parent().is_some_and(Path::exists) {
            _ = self.home.create();
        }
        Lock::Standby.take(&self.home, Duration::ZERO)
    }

    fn keep(&mut self, mut hold: Hold) {
        if hold.reservation.is_none() {
            hold.reservation = Reservation::of(hold.port);
        }
        if !Reservation::is_offered() {
            self.lend(&mut hold);
        }
        self.hold = Some(hold);
    }

    fn lend(&self, hold: &mut Hold) {
        // A lender that no engine can find would keep them all off the port.
        let lost = hold.lender.take_if(|lender| !lender.is_on_disk());
        let rescued = lost.and_then(|lender| lender.copy().ok());
        if hold.lender.is_none()
            && let Some(listener) = hold.listener.as_ref().or(rescued.as_ref())
        {
            hold.lender = Lender::open(self.home.dir(), listener).ok();
        }
    }

    fn watch_engine(&self) {
        let is_watched = Arc::strong_count(&self.engine_gone) > 1;
        if is_watched || !handover::is_engine_running_or_starting(&self.home) {
            return;
        }
        let home = self.home.clone();
        let engine_gone = self.engine_gone.clone();
        thread::spawn(move || {
            Lock::Start.await_release(&home);
            Lock::Engine.await_release(&home);
            engine_gone.notify_one();
        });
    }
}

fn bind(port: u16) -> Result<TcpListener> {
    let listener = port::listen(port)?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

/// Leaves the connection in the queue. Codex waits 200 ms before it repeats a request that was cut.
async fn await_caller(listener: &TcpListener) -> io::Result<()> {
    // Tokio's listener can only accept. Its stream can wait for any socket to be readable.
    let socket = socket2::Socket::from(listeners::copy(listener)?);
    let socket = tokio::net::TcpStream::from_std(socket.into())?;
    socket.readable().await
}
