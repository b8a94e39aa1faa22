//! Which agents are connected, and what is wrong.

use serde::{Deserialize, Serialize};

/// A request about the connection of agents. Each is answered with [`Setup`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SetupRequest {
    /// Asks how things stand.
    Setup {
        /// Whether to spare the look at every stored file.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        skips_files: bool,
    },
    /// Also sends a request without credentials to each agent's provider.
    TestConnections,
    /// Connects or disconnects an agent. The plugin stays, so that the panel can still be reached.
    Connect {
        /// The name of the agent, as in `cam run NAME`.
        agent: String,
        /// Whether it is to be on.
        on: bool,
    },
    /// Removes all that `cam` has put in an agent's files, as `cam uninstall` does.
    Remove {
        /// The name of the agent, as in `cam run NAME`.
        agent: String,
    },
}

/// Which agents are connected, and what is wrong.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Setup {
    /// Every agent that `cam` knows.
    pub agents: Vec<AgentStatus>,
    /// The names of those whose files hold anything of `cam`'s.
    pub removable: Vec<String>,
    /// The names of the removable ones that could send hidden pictures without `cam`.
    pub hiding: Vec<String>,
    /// The name of each agent that is open and connected, once for each of its processes.
    pub open: Vec<String>,
    /// The results of the checks.
    pub findings: Vec<Finding>,
}

/// How one agent stands.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AgentStatus {
    /// Its name, as in `cam run NAME`.
    pub name: String,
    /// Its name as people write it.
    pub title: String,
    /// Whether it is on this machine.
    pub found: bool,
    /// Whether its settings send its requests through `cam`.
    pub connected: bool,
    /// Whether this request changed something that the agent's open conversations only pick up on a restart.
    pub restart_needed: bool,
    /// Whether it can be connected permanently. If not, only `cam run` connects it.
    pub installable: bool,
}

/// The result of one check.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Finding {
    /// A stable name that holds no content. For example, `bypassed` says that an agent's requests
    /// are not coming through.
    pub code: String,
    /// How serious it is.
    pub level: Level,
    /// The agent that it is about.
    pub agent: Option<String>,
    /// What was found, in the user's language.
    pub message: String,
    /// What to do about it, in the user's language.
    pub remedy: Option<String>,
}

/// How serious a finding is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Level {
    /// All is well.
    Ok,
    /// It is worth knowing.
    Note,
    /// Something may not work.
    Warning,
    /// Something does not work.
    Error,
}
