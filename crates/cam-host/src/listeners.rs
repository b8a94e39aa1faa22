//! Passes an engine's listening sockets to the engine that replaces it.
//!
//! The port is then never closed, so a connection that is made meanwhile waits in the socket's queue
//! and is neither refused nor reset. The new engine opens a [`Mailbox`] and names it in its `retire`
//! command, and the old one [`send`]s its sockets there before it answers. A standby passes its
//! socket through the standard input of the engine that it starts.
//!
//! Where a port cannot be reserved, the standby keeps a copy of the socket in a [`Lender`], so that
//! the port also stays open when an engine exits. The next engine [`borrow`]s that socket.

use std::net::TcpListener;

pub use system::{Lender, Mailbox, as_stdin, borrow, from_stdin, send};

/// The name of a [`Lender`]'s socket in the data folder.
pub const LENDER_FILE: &str = "standby.sock";

/// Returns the one of `listeners` that is on `port`.
pub fn on_port(listeners: Vec<TcpListener>, port: u16) -> Option<TcpListener> {
    let is_on_port =
        |listener: &TcpListener| listener.local_addr().is_ok_and(|own| own.port() == port);
    listeners.into_iter().find(is_on_port)
}

#[cfg(unix)]
mod system {
    use std::{
        fs::{self, Permissions},
        io::{self, IoSlice, IoSliceMut},
        mem::MaybeUninit,
        net::TcpListener,
        os::{
            fd::{AsFd, OwnedFd},
            unix::{
                fs::PermissionsExt,
                net::{UnixDatagram, UnixListener, UnixStream},
            },
        },
        path::{Path, PathBuf},
        process::Stdio,
        slice,
        sync::Arc,
        thread,
        time::Duration,
    };

    use rustix::{
        io::{FdFlags, fcntl_setfd},
        net::{
            RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
            SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
        },
    };
    use tempfile::TempDir;

    use super::LENDER_FILE;

    /// An engine listens on its own port, and on those of a few older routes.
    const MAX_LISTENERS: usize = 16;
    const BUFFER_SIZE: usize = rustix::cmsg_space!(ScmRights(MAX_LISTENERS));
    const SOCKET_NAME: &str = "socket";
    /// A lender answers at once, unless its process is suspended.
    const BORROW_TIMEOUT: Duration = Duration::from_secs(1);

    /// A place that only this user can send sockets to.
    pub struct Mailbox {
        socket: UnixDatagram,
        /// It is not in the data folder, whose path may be too long for a socket.
        dir: TempDir,
    }

    impl Mailbox {
        /// Opens a mailbox, which lasts until it is dropped.
        pub fn open() -> io::Result<Self> {
            let dir = tempfile::Builder::new()
                .prefix("cam-")
                .permissions(Permissions::from_mode(0o700))
                .tempdir()?;
            let socket = UnixDatagram::bind(dir.path().join(SOCKET_NAME))?;
            Ok(Self { socket, dir })
        }

        /// Returns the address to give to [`send`].
        pub fn path(&self) -> PathBuf {
            self.dir.path().join(SOCKET_NAME)
        }

        /// Returns the sockets that have been sent by now. An engine of version 0.2.0 sends none.
        pub fn collect(self) -> Vec<TcpListener> {
            receive(&self.socket, RecvFlags::DONTWAIT)
        }
    }

    /// Keeps a listening socket open without accepting on it, and gives a copy to each process of
    /// this user that asks.
    pub struct Lender {
        listener: Arc<TcpListener>,
        /// It is dropped last, when its thread can no longer get the listener.
        address: LenderAddress,
    }

    struct LenderAddress(PathBuf);

    impl Lender {
        /// Lends `listener` in the data folder `dir`. Fails if that cannot hold a socket, for
        /// example because its path is too long. Only one process may do so at a time.
        pub fn open(dir: &Path, listener: &TcpListener) -> io::Result<Self> {
            let listener = Arc::new(listener.try_clone()?);
            let path = dir.join(LENDER_FILE);
            _ = fs::remove_file(&path);
            let borrowers = UnixListener::bind(&path)?;
            let address = LenderAddress(path);
            fs::set_permissions(&address.0, Permissions::from_mode(0o600))?;
            let lent = Arc::downgrade(&listener);
            thread::spawn(move || {
                while let Ok((borrower, _)) = borrowers.accept()
                    && let Some(listener) = lent.upgrade()
                {
                    _ = send_over(&borrower, slice::from_ref(&listener));
                }
            });
            Ok(Self { listener, address })
        }

        /// Returns whether it can still be found. The data folder may have been deleted.
        pub fn is_on_disk(&self) -> bool {
            self.address.0.exists()
        }

        /// Returns a copy of the socket.
        pub fn copy(&self) -> io::Result<TcpListener> {
            self.listener.try_clone()
        }
    }

    impl Drop for LenderAddress {
        fn drop(&mut self) {
            // The connection ends the lender's thread.
            _ = UnixStream::connect(&self.0);
            _ = fs::remove_file(&self.0);
        }
    }

    /// Returns the socket of the [`Lender`] in the data folder `dir`, if there is one.
    pub fn borrow(dir: &Path) -> Vec<TcpListener> {
        let Ok(lender) = UnixStream::connect(dir.join(LENDER_FILE)) else {
            return Vec::new();
        };
        // macOS refuses this once the lender has answered and hung up.
        _ = lender.set_read_timeout(Some(BORROW_TIMEOUT));
        receive(lender, RecvFlags::empty())
    }

    /// Returns a standard input from which a new process can take `listener`. If it were the input
    /// itself, the process could never close it.
    pub fn as_stdin(listener: TcpListener) -> io::Result<Stdio> {
        let (ours, theirs) = UnixDatagram::pair()?;
        send_over(&ours, &[listener])?;
        Ok(OwnedFd::from(theirs).into())
    }

    /// Returns the socket that [`as_stdin`] has passed to this process, if any.
    pub fn from_stdin() -> Vec<TcpListener> {
        receive(io::stdin(), RecvFlags::DONTWAIT)
    }

    fn receive(socket: impl AsFd, flags: RecvFlags) -> Vec<TcpListener> {
        let mut space = [MaybeUninit::uninit(); BUFFER_SIZE];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut byte = [0];
        let mut data = [IoSliceMut::new(&mut byte)];
        _ = recvmsg(socket, &mut data, &mut control, flags);
        let mut listeners = Vec::new();
        for message in control.drain() {
            let RecvAncillaryMessage::ScmRights(sockets) = message else {
                continue;
            };
            for socket in sockets {
                // A child process would otherwise keep the port open.
                _ = fcntl_setfd(&socket, FdFlags::CLOEXEC);
                listeners.push(TcpListener::from(socket));
            }
        }
        listeners
    }

    /// Sends copies of `listeners` to the [`Mailbox`] at `path`.
    pub fn send(path: &Path, listeners: &[TcpListener]) -> io::Result<()> {
        let socket = UnixDatagram::unbound()?;
        socket.connect(path)?;
        send_over(&socket, listeners)
    }

    fn send_over(socket: impl AsFd, listeners: &[TcpListener]) -> io::Result<()> {
        let sockets: Vec<_> = listeners
            .iter()
            .take(MAX_LISTENERS)
            .map(AsFd::as_fd)
            .collect();
        let mut space = [MaybeUninit::uninit(); BUFFER_SIZE];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&sockets));
        // A message must have some data.
        let data = [IoSlice::new(&[0])];
        sendmsg(socket, &data, &mut control, SendFlags::empty())?;
        Ok(())
    }
}

/// On Windows the port is closed for a moment, and the agents try again.
#[cfg(windows)]
mod system {
    use std::{
        io,
        net::TcpListener,
        path::{Path, PathBuf},
        process::Stdio,
    };

    /// A place to send sockets to, which this system does not offer.
    pub enum Mailbox {}

    impl Mailbox {
        /// Always fails on this system.
        pub fn open() -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        /// Returns the address to give to [`send`].
        pub fn path(&self) -> PathBuf {
            match *self {}
        }

        /// Returns the sockets that have been sent by now.
        pub fn collect(self) -> Vec<TcpListener> {
            match self {}
        }
    }

    /// Keeps a socket open for other processes, which this system does not offer.
    pub enum Lender {}

    impl Lender {
        /// Always fails on this system.
        pub fn open(_dir: &Path, _listener: &TcpListener) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        /// Returns whether it can still be found.
        pub fn is_on_disk(&self) -> bool {
            match *self {}
        }

        /// Returns a copy of the socket.
        pub fn copy(&self) -> io::Result<TcpListener> {
            match *self {}
        }
    }

    /// Returns no socket on this system.
    pub fn borrow(_dir: &Path) -> Vec<TcpListener> {
        Vec::new()
    }

    /// Closes `listener`, and returns an empty standard input.
    pub fn as_stdin(_listener: TcpListener) -> io::Result<Stdio> {
        Ok(Stdio::null())
    }

    /// Returns no socket on this system.
    pub fn from_stdin() -> Vec<TcpListener> {
        Vec::new()
    }

    /// Always fails on this system.
    pub fn send(_path: &Path, _listeners: &[TcpListener]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
