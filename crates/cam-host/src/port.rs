//! The engine's port on loopback: listening on it, calling it, and keeping it from others between
//! two listeners.

use std::{
    io,
    net::{Ipv4Addr, TcpListener, TcpStream},
    time::Duration,
};

use anyhow::{Result, anyhow};

use crate::{config::Config, home::Home, lock::EngineRecord, text::t};

pub use reservation::Reservation;

/// An open loopback port accepts at once, and Windows takes two seconds to admit that one is
/// closed.
const CONNECT: Duration = Duration::from_millis(200);

/// The error for a port that is held by another process than this user's engine.
#[derive(Debug, thiserror::Error)]
#[error("{}", t!("port-taken", port = .port.to_string()))]
pub struct PortTaken {
    /// The port in question.
    pub port: u16,
}

/// The error for a port on which nothing listens.
#[derive(Debug, thiserror::Error)]
#[error("{}", t!("engine-gone"))]
pub struct PortClosed;

/// Connects to `port` on loopback.
pub fn connect(port: u16) -> Result<TcpStream, PortClosed> {
    TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), CONNECT).map_err(|_| PortClosed)
}

/// Returns the port that an engine started now would ask for: `CAM_PORT`, or else the setting. Zero
/// means any port. The last engine's port is then kept if it is free, so that its routes go on
/// working.
pub fn wanted_port(home: &Home) -> Result<u16> {
    let port = configured_port(home)?;
    if port == 0
        && let Some(last) = EngineRecord::read(home)
        && connect(last.port).is_err()
    {
        return Ok(last.port);
    }
    Ok(port)
}

fn configured_port(home: &Home) -> Result<u16> {
    let variable = std::env::var("CAM_PORT").unwrap_or_default();
    if !variable.is_empty() {
        let invalid = |_| anyhow!(t!("port-invalid", port = variable.as_str()));
        return variable.trim().parse().map_err(invalid);
    }
    if let Ok(config) = Config::load(home.dir()) {
        return Ok(config.port);
    }
    // A mistake in the settings must not break the last engine's routes.
    match EngineRecord::read(home) {
        Some(last) => Ok(last.port),
        None => Ok(Config::default().port),
    }
}

/// Returns whether nothing has the port. It binds first, because connecting would wake another
/// user's standby and miss a reservation. It connects too, because not every system refuses the
/// bind beside a program that listens on all addresses.
pub fn is_free(port: u16) -> bool {
    let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    bound && connect(port).is_err()
}

/// Listens on `port` on loopback. Fails with [`PortTaken`] if anything listens there already.
pub fn listen(port: u16) -> Result<TcpListener> {
    reservation::listen(port).map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => PortTaken { port }.into(),
        _ => anyhow!(t!(
            "port-refused",
            port = port.to_string(),
            cause = error.to_string()
        )),
    })
}

/// Linux lets sockets with `SO_REUSEPORT` share a port only if one user owns them all. One that is
/// bound and never listens takes no connections, and keeps other users out while our listeners come
/// and go.
#[cfg(target_os = "linux")]
mod reservation {
    use socket2::{Domain, SockRef, Socket, Type};

    use super::*;

    /// Std's own backlog.
    const BACKLOG: i32 = 128;

    /// Keeps other users off a port for as long as it lives, and takes no connections.
    pub struct Reservation {
        _socket: Socket,
    }

    impl Reservation {
        /// Returns whether this system has reservations. In a debug build, `CAM_TEST_NO_RESERVATION`
        /// denies it, so that a test can take the path of the other systems.
        pub fn is_offered() -> bool {
            !cfg!(debug_assertions) || std::env::var_os("CAM_TEST_NO_RESERVATION").is_none()
        }

        /// Reserves `port`, or returns `None` if that is not possible.
        pub fn of(port: u16) -> Option<Self> {
            if !Self::is_offered() {
                return None;
            }
            let socket = share(port).ok()?;
            // It was needed to pass closed connections, but would now let anyone bind beside us.
            socket.set_reuse_address(false).ok()?;
            Some(Self { _socket: socket })
        }
    }

    /// Shares the port with a reservation only: two listeners would each get half of the
    /// connections.
    pub fn listen(port: u16) -> io::Result<TcpListener> {
        match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse && connect(port).is_err() => {
                let socket = share(port)?;
                socket.listen(BACKLOG)?;
                Ok(socket.into())
            }
            Err(error) => Err(error),
            Ok(listener) => {
                _ = SockRef::from(&listener).set_reuse_port(true);
                Ok(listener)
            }
        }
    }

    fn share(port: u16) -> io::Result<Socket> {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
        socket.set_reuse_address(true)?;
        socket.set_reuse_port(true)?;
        socket.bind(&std::net::SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into())?;
        Ok(socket)
    }
}

/// Elsewhere a socket that does not listen may shadow one that does.
#[cfg(not(target_os = "linux"))]
mod reservation {
    use super::*;

    /// A hold on a port between two listeners, which this system does not offer.
    pub enum Reservation {}

    impl Reservation {
        /// Returns whether this system has reservations.
        pub fn is_offered() -> bool {
            false
        }

        /// Always returns `None` on this system.
        pub fn of(_port: u16) -> Option<Self> {
            None
        }
    }

    /// Listens on `port` on loopback.
    pub fn listen(port: u16) -> io::Result<TcpListener> {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_port_passes_from_one_of_our_listeners_to_the_next_and_to_no_other() {
        let first = listen(0).unwrap();
        let address = first.local_addr().unwrap();
        let reservation = Reservation::of(address.port()).unwrap();
        assert!(listen(address.port()).unwrap_err().is::<PortTaken>());
        drop(first);
        assert!(TcpListener::bind(address).is_err());
        let second = listen(address.port()).unwrap();
        assert!(listen(address.port()).unwrap_err().is::<PortTaken>());
        drop((second, reservation));
        assert!(TcpListener::bind(address).is_ok());
    }
}
