//! Passes sockets on Windows, which duplicates a socket for one process and describes the duplicate
//! in a few hundred bytes. Those bytes travel in a file that only this user can read.

use std::{
    fs, io,
    net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket},
    path::{Path, PathBuf},
    process::Stdio,
    slice,
    sync::{Arc, Weak},
    thread,
};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{BORROW_TIMEOUT, LENDER_FILE};
use crate::{os::sockets, secrets::Token};

/// Room for a token and a path.
const MAX_REQUEST_BYTES: usize = 4096;

/// A place that only this user can send sockets to.
pub struct Mailbox {
    dir: TempDir,
}

impl Mailbox {
    /// Opens a mailbox, which lasts until it is dropped.
    pub fn open() -> io::Result<Self> {
        let dir = TempDir::with_prefix("cam-")?;
        Ok(Self { dir })
    }

    /// Returns the address to give to [`send`]. It is a file that is named after this process's id.
    pub fn path(&self) -> PathBuf {
        self.dir.path().join(std::process::id().to_string())
    }

    /// Returns the sockets that have been sent by now. An engine of version 0.2.0 sends none.
    pub fn collect(self) -> Vec<TcpListener> {
        let descriptions = fs::read(self.path()).unwrap_or_default();
        let (descriptions, _) = descriptions.as_chunks();
        descriptions
            .iter()
            .filter_map(|description| sockets::open_duplicate(description).ok())
            .collect()
    }
}

/// Sends copies of `listeners` to the [`Mailbox`] at `path`.
pub fn send(path: &Path, listeners: &[TcpListener]) -> io::Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let pid = name.parse().map_err(io::Error::other)?;
    let mut descriptions = Vec::new();
    for listener in listeners {
        descriptions.extend(sockets::duplicate_for(pid, listener)?);
    }
    fs::write(path, descriptions)
}

/// Keeps a listening socket open without accepting on it, and gives a copy to each process of this
/// user that asks. It takes requests as datagrams, so that no caller can keep it waiting.
pub struct Lender {
    listener: Arc<TcpListener>,
    /// It is dropped last, when its thread can no longer get the listener.
    registration: Registration,
}

/// The content of the [`LENDER_FILE`].
#[derive(Serialize, Deserialize)]
struct LenderAddress {
    socket: SocketAddr,
    /// Shows that a borrower can read the data folder.
    token: String,
}

/// A borrower's datagram. The lender answers with an empty one when the mailbox is filled.
#[derive(Serialize, Deserialize)]
struct Request {
    token: String,
    mailbox: PathBuf,
}

/// A [`LENDER_FILE`], which is there for as long as this lives.
struct Registration {
    path: PathBuf,
    socket: SocketAddr,
}

impl Lender {
    /// Lends `listener` in the data folder `dir`. Only one process may do so at a time.
    pub fn open(dir: &Path, listener: &TcpListener) -> io::Result<Self> {
        let listener = Arc::new(copy(listener)?);
        let borrowers = loopback_socket()?;
        let token = Token::random();
        let registration = Registration {
            path: dir.join(LENDER_FILE),
            socket: borrowers.local_addr()?,
        };
        let address = LenderAddress {
            socket: registration.socket,
            token: token.to_string(),
        };
        fs::write(&registration.path, serde_json::to_vec(&address)?)?;
        let lent = Arc::downgrade(&listener);
        thread::spawn(move || {
            while lent.strong_count() > 0 {
                _ = serve_borrower(&borrowers, &token, &lent);
            }
        });
        Ok(Self {
            listener,
            registration,
        })
    }

    /// Returns whether it can still be found. The data folder may have been deleted.
    pub fn is_on_disk(&self) -> bool {
        self.registration.path.exists()
    }

    /// Returns a copy of the socket.
    pub fn copy(&self) -> io::Result<TcpListener> {
        copy(&self.listener)
    }
}

fn serve_borrower(socket: &UdpSocket, token: &Token, lent: &Weak<TcpListener>) -> io::Result<()> {
    let mut datagram = [0; MAX_REQUEST_BYTES];
    let (length, borrower) = socket.recv_from(&mut datagram)?;
    let request: Request = serde_json::from_slice(&datagram[..length])?;
    if token.is(&request.token)
        && let Some(listener) = lent.upgrade()
    {
        send(&request.mailbox, slice::from_ref(&listener))?;
        socket.send_to(&[], borrower)?;
    }
    Ok(())
}

impl Drop for Registration {
    fn drop(&mut self) {
        // The datagram ends the lender's thread.
        _ = loopback_socket().and_then(|socket| socket.send_to(&[], self.socket));
        _ = fs::remove_file(&self.path);
    }
}

/// Returns the socket of the [`Lender`] in the data folder `dir`, if there is one.
pub fn borrow(dir: &Path) -> Vec<TcpListener> {
    ask_lender(dir).map(Mailbox::collect).unwrap_or_default()
}

fn ask_lender(dir: &Path) -> io::Result<Mailbox> {
    let address: LenderAddress = serde_json::from_slice(&fs::read(dir.join(LENDER_FILE))?)?;
    let mailbox = Mailbox::open()?;
    let request = Request {
        token: address.token,
        mailbox: mailbox.path(),
    };
    let lender = loopback_socket()?;
    lender.connect(address.socket)?;
    lender.set_read_timeout(Some(BORROW_TIMEOUT))?;
    lender.send(&serde_json::to_vec(&request)?)?;
    lender.recv(&mut [0])?;
    Ok(mailbox)
}

fn loopback_socket() -> io::Result<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))
}

/// Returns another handle on `listener`, which child processes do not inherit. One from `try_clone`
/// would be inherited, and keep the port open for as long as the child runs.
pub fn copy(listener: &TcpListener) -> io::Result<TcpListener> {
    sockets::open_duplicate(&sockets::duplicate_for(std::process::id(), listener)?)
}

/// Closes `listener`, and returns an empty standard input. The new process borrows the socket from
/// the [`Lender`] instead, with the connections that wait there.
pub fn as_stdin(_listener: TcpListener) -> io::Result<Stdio> {
    Ok(Stdio::null())
}

/// Returns no socket on this system.
pub fn from_stdin() -> Vec<TcpListener> {
    Vec::new()
}
