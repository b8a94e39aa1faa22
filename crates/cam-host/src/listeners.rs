//! Passes an engine's listening sockets to the engine that replaces it.
//!
//! The port is then never closed, so a connection that is made meanwhile waits in the socket's queue
//! and is neither refused nor reset. The new engine opens a [`Mailbox`] and names it in its `retire`
//! command, and the old one [`send`]s its sockets there before it answers. A standby passes its
//! socket through the standard input of the engine that it starts.

pub use system::{Mailbox, as_stdin, from_stdin, send};

#[cfg(unix)]
mod system {
    use std::{
        fs::Permissions,
        io::{self, IoSlice, IoSliceMut},
        mem::MaybeUninit,
        net::TcpListener,
        os::{
            fd::{AsFd, OwnedFd},
            unix::{fs::PermissionsExt, net::UnixDatagram},
        },
        path::{Path, PathBuf},
        process::Stdio,
    };

    use rustix::{
        io::{FdFlags, fcntl_setfd},
        net::{
            RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
            SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
        },
    };
    use tempfile::TempDir;

    /// An engine listens on its own port, and on those of a few older routes.
    const MAX_LISTENERS: usize = 16;
    const BUFFER_SIZE: usize = rustix::cmsg_space!(ScmRights(MAX_LISTENERS));
    const SOCKET_NAME: &str = "socket";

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
            receive(&self.socket)
        }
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
        receive(io::stdin())
    }

    fn receive(socket: impl AsFd) -> Vec<TcpListener> {
        let mut space = [MaybeUninit::uninit(); BUFFER_SIZE];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut byte = [0];
        let mut data = [IoSliceMut::new(&mut byte)];
        _ = recvmsg(socket, &mut data, &mut control, RecvFlags::DONTWAIT);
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

    fn send_over(socket: &UnixDatagram, listeners: &[TcpListener]) -> io::Result<()> {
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
