//! The messages between the engine and `cam`'s other processes.
//!
//! The two sides may be different versions. Every later version must understand [`Hello`] and the
//! `retire` command, or it could not replace this one.

use std::path::PathBuf;

use cam_net::Environment;
use serde::{Deserialize, Serialize};

use crate::secrets::{Secrets, Token};

/// The engine's answer to `GET /hello/<challenge>`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hello {
    /// The version of `cam` that the engine runs.
    pub version: String,
    /// The engine's process id.
    pub pid: u32,
    /// The number of leases that are held, which is one for each open agent.
    #[serde(default)]
    pub leases: usize,
    /// The names of the agents that hold those leases, where they gave one.
    #[serde(default)]
    pub agents: Vec<String>,
    /// Whether the standby started this engine, so that it lacks an agent's own environment.
    #[serde(default)]
    pub provisional: bool,
    /// The [`proof`] for the caller's challenge.
    pub proof: String,
}

/// What an open agent needs from the engine.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lease {
    /// The agent's routes. The engine serves them even if they were made for another port or
    /// secret.
    pub routes: Vec<String>,
    /// The URLs that `environment` applies to, besides the upstreams of `routes`. If both lists are
    /// empty, it applies to every URL.
    pub upstreams: Vec<String>,
    /// The agent's proxy and certificate variables.
    pub environment: Environment,
    /// The agent's name.
    #[serde(default)]
    pub agent: Option<String>,
}

/// The body of a `retire` command.
#[derive(Default, Serialize, Deserialize)]
pub struct Retirement {
    /// Where the new engine wants the [listening sockets](crate::listeners).
    pub mailbox: Option<PathBuf>,
}

/// Computes the token by which an engine shows that it knows the data folder's secrets. It covers
/// the port, so that another process cannot pass the challenge on to a real engine.
pub fn proof(secrets: &Secrets, challenge: &str, port: u16) -> Token {
    secrets.sign("hello", &format!("{port} {challenge}"))
}
