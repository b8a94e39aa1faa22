//! The agents that `cam` can run and install: one module each, and one line in [`AGENTS`].
//!
//! An agent's module only describes what to do, as a [`Launch`] or as [`Edits`]. Nothing is run or
//! written until it has finished.
#![warn(missing_docs)]

mod agent;
mod attach;
pub mod bypass;
pub mod claude;
mod codex;
mod edits;
mod finding;
mod gemini;
pub mod health;
mod jsonc;
mod launch;
mod link;
mod login;
pub mod network;
mod opencode;
mod pi;
mod plugin;
pub mod qwen;
mod repair;
mod run;
mod script;
pub mod seen;
mod spare_providers;
pub mod standby;
mod suspension;

use anyhow::{Result, bail};
use cam_host::text::t;

pub use crate::{
    agent::{Agent, Connection, Evidence, RunOnly},
    attach::attach,
    codex::guard as codex_guard,
    edits::Edits,
    finding::finding,
    launch::{Flag, Launch},
    link::Link,
    repair::repair_during,
    run::run,
    spare_providers::review_spare_providers,
    suspension::{Suspension, review_pauses},
};

/// Every agent that `cam` supports, in the order in which they are shown.
pub static AGENTS: &[&dyn Agent] = &[
    &codex::Codex,
    &claude::Claude,
    &opencode::OpenCode,
    &gemini::Gemini,
    &qwen::Qwen,
    &pi::Pi,
];

/// Finds an agent by its name, in any letter case. The error lists the known names.
pub fn find(name: &str) -> Result<&'static dyn Agent> {
    for &agent in AGENTS {
        if agent.name().eq_ignore_ascii_case(name) {
            return Ok(agent);
        }
    }
    let known: Vec<_> = AGENTS.iter().map(|agent| agent.name()).collect();
    bail!(t!(
        "agent-unknown",
        name = name.escape_debug().to_string(),
        known = known.join(", ")
    ))
}
