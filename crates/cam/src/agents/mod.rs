//! The agents that `cam` can run and install: one module each, and one line in [`AGENTS`].
//!
//! A module only describes what to do, as a [`Launch`] or as [`Edits`]. Nothing is run or written until it has finished.

mod attach;
pub mod claude;
mod codex;
mod edits;
mod gemini;
pub mod health;
mod jsonc;
mod launch;
mod link;
mod login;
mod network;
mod opencode;
mod pi;
mod plugin;
mod qwen;
mod script;

use std::path::PathBuf;

use anyhow::{Context, Result};
pub use attach::{attach, watch};
use cam_api::Finding;
pub use codex::standby;
pub use edits::Edits;
pub use health::call;
pub use launch::{Launch, run};
pub use link::Link;
pub use network::{lease, settings_of as network_settings, variables as network_variables};

use crate::{
    home::Home,
    route::{Route, Upstream},
    text::t,
};

pub static AGENTS: &[&dyn Agent] = &[
    &codex::Codex,
    &claude::Claude,
    &opencode::OpenCode,
    &gemini::Gemini,
    &qwen::Qwen,
    &pi::Pi,
];

pub trait Agent: Sync {
    /// Its command, which is also its name in `cam run NAME`.
    fn name(&self) -> &'static str;

    fn title(&self) -> &'static str;

    /// Sends one process through the engine, changing none of the agent's files. After an error, which should say why
    /// in one line, the agent runs as it would without us.
    fn launch(&self, link: &Link, launch: &mut Launch) -> Result<()>;

    /// Connects it for good. The agent must start `link.mcp_args()`, for that is what starts the engine.
    /// Installing twice gives the same files as installing once.
    fn install(&self, link: &Link, edits: &mut Edits) -> Result<()>;

    /// Needs neither the engine nor the data folder, and changes nothing where there is nothing of ours.
    fn uninstall(&self, edits: &mut Edits) -> Result<()>;

    /// What its files say now. `None` unless it is connected for good.
    fn connection(&self) -> Result<Option<Connection>>;

    fn is_present(&self) -> bool {
        which::which(self.name()).is_ok()
    }

    /// The panel's switch.
    fn set_connected(&self, link: &Link, on: bool, edits: &mut Edits) -> Result<()> {
        if on {
            self.install(link, edits)
        } else {
            self.uninstall(edits)
        }
    }

    /// Starts what must run while it is connected. Called once it is, and whenever it starts `cam mcp`.
    fn stand_by(&self, _link: &Link) -> Result<()> {
        Ok(())
    }

    /// Gives it back its direct connection when the engine cannot start. For agents with a route in their files.
    /// Says whether it will be connected again without the user's help.
    fn suspend(&self, _home: &Home, _cause: &anyhow::Error, edits: &mut Edits) -> Result<bool> {
        self.uninstall(edits).map(|()| false)
    }

    /// Whether it may still be using a route that [`Self::suspend`] has taken out of its files.
    fn may_hold_old_route(&self) -> bool {
        false
    }

    /// Called every second while the engine runs, to mend what would leave the agent at a dead port later.
    fn tend(&self, _edits: &mut Edits) -> Result<()> {
        Ok(())
    }

    /// Variables from its own settings. Those about proxies and certificates go to an engine started for it.
    fn environment(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Where its requests go. Empty if that can be anywhere.
    fn upstreams(&self) -> Vec<Upstream> {
        let routes = self
            .connection()
            .ok()
            .flatten()
            .map(|connection| connection.routes);
        routes
            .into_iter()
            .flatten()
            .map(|route| route.upstream)
            .collect()
    }

    /// What else is wrong with its set-up. Must not use the network.
    fn findings(&self, _home: &Home) -> Vec<Finding> {
        Vec::new()
    }
}

/// Why an agent can be connected by `cam run` only. That is no failure of a `cam install` that did not name it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RunOnly(String);

#[derive(Default)]
pub struct Connection {
    /// Those that stand in its files.
    pub routes: Vec<Route>,
    /// The `cam` that it starts, if its files name one.
    pub program: Option<PathBuf>,
    /// To notice traffic that bypasses us: a file written on connecting, and the folder of its conversations' records.
    /// Only their times are read.
    pub evidence: Option<(PathBuf, PathBuf)>,
}

pub fn find(name: &str) -> Result<&'static dyn Agent> {
    let known = || {
        AGENTS
            .iter()
            .map(|agent| agent.name())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let agent = AGENTS
        .iter()
        .copied()
        .find(|agent| agent.name().eq_ignore_ascii_case(name));
    agent.with_context(|| {
        t!(
            "agent-unknown",
            name = name.escape_debug().to_string(),
            known = known()
        )
    })
}
