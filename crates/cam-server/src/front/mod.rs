//! The engine's front door: connections, the checks on each request, and the control commands.

mod connection;
mod control;
mod dispatch;
mod peer;

pub use connection::accept;
