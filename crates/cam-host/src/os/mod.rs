//! Processes, signals and sockets, where the systems differ. Besides `cam-worker`, this is the only
//! place for `unsafe`.
#![allow(unsafe_code)]

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
