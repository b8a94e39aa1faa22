//! What `cam` keeps on the user's machine, and how its processes find each other.
//!
//! One engine runs per data folder ([`home`]). Processes agree on it through file locks ([`lock`]),
//! and a [`client`] trusts a port only once it has proved that it knows the folder's [`secrets`].
#![warn(missing_docs)]

pub mod challenges;
pub mod client;
pub mod config;
pub mod control;
pub mod handover;
pub mod home;
pub mod interrupt;
pub mod listeners;
pub mod lock;
pub mod log;
pub mod os;
pub mod port;
pub mod program;
mod request;
pub mod route;
pub mod secrets;
pub mod text;
