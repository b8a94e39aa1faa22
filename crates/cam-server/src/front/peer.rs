//! Tells whether the other end of a loopback connection is a process of this user.

use std::{net::SocketAddr, sync::OnceLock};

/// The two ends of one connection.
pub struct Peer {
    theirs: SocketAddr,
    pub ours: SocketAddr,
    same_user: OnceLock<bool>,
}

impl Peer {
    /// Takes the caller's address and the one that it connected to.
    pub fn new(theirs: SocketAddr, ours: SocketAddr) -> Self {
        Self {
            theirs,
            ours,
            same_user: OnceLock::new(),
        }
    }

    /// Returns whether the caller is a process of this user. A system that does not even list our
    /// own end lists no sockets at all. The route's signature must do there, as it does on Windows,
    /// where other users cannot read a command line.
    pub fn is_same_user(&self) -> bool {
        *self.same_user.get_or_init(|| {
            let owns = own_sockets(self.theirs);
            owns(self.theirs, self.ours) || !owns(self.ours, self.theirs)
        })
    }
}

/// Returns whether this user has a socket from one address to another.
#[cfg(target_os = "linux")]
fn own_sockets(_peer: SocketAddr) -> impl Fn(SocketAddr, SocketAddr) -> bool {
    let table = std::fs::read_to_string("/proc/net/tcp").unwrap_or_default();
    let user = cam_host::os::user_id().to_string();
    let in_table = |address| match address {
        SocketAddr::V4(address) => format!(
            "{:08X}:{:04X}",
            u32::from_ne_bytes(address.ip().octets()),
            address.port()
        ),
        SocketAddr::V6(_) => String::new(),
    };
    move |from, to| {
        let ends = format!(" {} {} ", in_table(from), in_table(to));
        table
            .lines()
            .any(|row| row.contains(&ends) && row.split_whitespace().nth(7) == Some(&user))
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
fn own_sockets(peer: SocketAddr) -> impl Fn(SocketAddr, SocketAddr) -> bool {
    let user = cam_host::os::user_id().to_string();
    let address = format!("TCP@{peer}");
    let mut lsof = std::process::Command::new("/usr/sbin/lsof");
    let listing = lsof
        .args(["-nPb", "-Fn", "-a", "-u", &user, "-i", &address])
        .output();
    let listing = listing
        .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
        .unwrap_or_default();
    move |from, to| listing.lines().any(|row| row == format!("n{from}->{to}"))
}

#[cfg(windows)]
fn own_sockets(_peer: SocketAddr) -> impl Fn(SocketAddr, SocketAddr) -> bool {
    |_, _| false
}

#[cfg(all(test, unix))]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn lists_both_ends_of_our_own_connection_and_no_other() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let ours = listener.local_addr().unwrap();
        let _client = TcpStream::connect(ours).unwrap();
        let (_server, theirs) = listener.accept().unwrap();
        let owns = own_sockets(theirs);
        assert!(owns(theirs, ours) && owns(ours, theirs));
        assert!(!owns(SocketAddr::new(theirs.ip(), 1), ours));
    }
}
