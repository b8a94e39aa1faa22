//! Passes sockets over Unix sockets.

use std::{
    fs::{self, Permissions},
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    net::TcpListener,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{
            fs::{MetadataExt, PermissionsExt, symlink},
            net::{UnixDatagram, UnixListener, UnixStream},
        },
    },
    path::{Path, PathBuf},
    process::Stdio,
    slice,
    sync::Arc,
    thread,
};

use rustix::{
    io::{FdFlags, fcntl_setfd},
    net::{
        RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
        SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
    },
    process::geteuid,
};
use tempfile::TempDir;

use super::{BORROW_TIMEOUT, LENDER_FILE};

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
        let dir = private_dir()?;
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

fn private_dir() -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix("cam-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
}

/// Keeps a listening socket open without accepting on it, and gives a copy to each process of
/// this user that asks.
pub struct Lender {
    listener: Arc<TcpListener>,
    /// It is dropped last, when its thread can no longer get the listener.
    address: LenderAddress,
}

struct LenderAddress {
    /// The [`LENDER_FILE`], which is the socket or a link to it.
    path: PathBuf,
    /// The folder that such a link leads into.
    _elsewhere: Option<TempDir>,
}

impl LenderAddress {
    /// Listens at `path`. If that is too long for a socket, or on a file system that has none, it
    /// becomes a link to a socket in a temporary folder.
    fn bind(path: PathBuf) -> io::Result<(Self, UnixListener)> {
        _ = fs::remove_file(&path);
        let mut elsewhere = None;
        let borrowers = match UnixListener::bind(&path) {
            Ok(borrowers) => borrowers,
            Err(_) => {
                let socket = elsewhere.insert(private_dir()?).path().join(SOCKET_NAME);
                let borrowers = UnixListener::bind(&socket)?;
                symlink(socket, &path)?;
                borrowers
            }
        };
        let address = Self {
            path,
            _elsewhere: elsewhere,
        };
        fs::set_permissions(&address.path, Permissions::from_mode(0o600))?;
        Ok((address, borrowers))
    }
}

impl Lender {
    /// Lends `listener` in the data folder `dir`. Only one process may do so at a time.
    pub fn open(dir: &Path, listener: &TcpListener) -> io::Result<Self> {
        let listener = Arc::new(copy(listener)?);
        let (address, borrowers) = LenderAddress::bind(dir.join(LENDER_FILE))?;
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
        self.address.path.exists()
    }

    /// Returns a copy of the socket.
    pub fn copy(&self) -> io::Result<TcpListener> {
        copy(&self.listener)
    }
}

impl Drop for LenderAddress {
    fn drop(&mut self) {
        // The connection ends the lender's thread.
        _ = call_lender(&self.path);
        _ = fs::remove_file(&self.path);
    }
}

fn call_lender(path: &Path) -> io::Result<UnixStream> {
    // The link's own path may be too long to connect to.
    let Ok(socket) = fs::read_link(path) else {
        return UnixStream::connect(path);
    };
    // Once a temporary folder has been cleared away, another user can make one of the same name.
    if fs::metadata(&socket)?.uid() != geteuid().as_raw() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    UnixStream::connect(socket)
}

/// Returns another handle on `listener`, which child processes do not inherit.
pub fn copy(listener: &TcpListener) -> io::Result<TcpListener> {
    listener.try_clone()
}

/// Returns the socket of the [`Lender`] in the data folder `dir`, if there is one.
pub fn borrow(dir: &Path) -> Vec<TcpListener> {
    let Ok(lender) = call_lender(&dir.join(LENDER_FILE)) else {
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
