//! How the port passes from a standby to an engine, and what `cam stop` does with it.
//!
//! A standby holds the port while no engine runs. The only signal that it takes is a connection,
//! which makes it look at the locks and at the stop marker again. Where the system has no
//! reservations, the standby keeps its socket open and an engine [borrows](listeners::borrow) it.

use std::{fs, net::TcpListener, time::Duration};

use anyhow::Result;

use crate::{
    home::Home,
    listeners,
    lock::{EngineRecord, Lock, wait_for, wait_until},
    port::{self, PortTaken, Reservation},
};

/// This file is in the data folder from `cam stop` until the next engine or the next login. A
/// standby starts no engine meanwhile.
pub const STOP_MARKER: &str = "stopped";
/// Longer than a standby goes without looking at the locks.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Listens on `port` for an engine that already holds [`Lock::Engine`], and waits for a standby to
/// let go of it if need be.
pub fn take_over(home: &Home, port: u16) -> Result<TcpListener> {
    let attempt = || match borrow_or_listen(home, port) {
        Err(error) if error.is::<PortTaken>() && Lock::Standby.is_held(home) => {
            wake_standby(port);
            None
        }
        outcome => Some(outcome),
    };
    wait_for(TIMEOUT, attempt).unwrap_or_else(|| Err(PortTaken { port }.into()))
}

/// Returns the standby's socket on `port` if it lends one, and otherwise a new one.
pub fn borrow_or_listen(home: &Home, port: u16) -> Result<TcpListener> {
    match listeners::on_port(listeners::borrow(home.dir()), port) {
        Some(listener) => Ok(listener),
        None => port::listen(port),
    }
}

/// Waits for a standby that is ending to free the port, or for an open agent to start another
/// engine.
pub fn release(home: &Home) {
    stop_standby(home, || false);
}

/// Tells a standby that stays to start no engine. It keeps other programs off the port, since Codex
/// would send its token to them.
pub fn keep_closed(home: &Home) {
    let is_open = |record: EngineRecord| port::connect(record.port).is_ok();
    // Without a reservation, only listening keeps the port.
    stop_standby(home, || {
        !Reservation::is_offered() || !EngineRecord::read(home).is_some_and(is_open)
    });
}

fn stop_standby(home: &Home, is_done: impl Fn() -> bool) {
    let is_needless = || !Lock::Standby.is_held(home) || is_engine_running_or_starting(home);
    if is_needless() {
        return;
    }
    set_stopped(home, true);
    if let Some(record) = EngineRecord::read(home) {
        wake_standby(record.port);
    }
    wait_until(TIMEOUT, || is_needless() || is_done());
}

fn wake_standby(port: u16) {
    _ = port::connect(port);
}

/// Returns whether an engine has the port or is about to ask for it.
pub fn is_engine_running_or_starting(home: &Home) -> bool {
    Lock::Start.is_held(home) || Lock::Engine.is_held(home)
}

/// Returns whether the [`STOP_MARKER`] is there.
pub fn is_stopped(home: &Home) -> bool {
    home.dir().join(STOP_MARKER).exists()
}

/// Writes or removes the [`STOP_MARKER`]. A failure is ignored.
pub fn set_stopped(home: &Home, stopped: bool) {
    let path = home.dir().join(STOP_MARKER);
    if stopped {
        _ = fs::write(path, "");
    } else {
        _ = fs::remove_file(path);
    }
}
