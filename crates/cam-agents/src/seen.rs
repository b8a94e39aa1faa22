//! Records when each agent was last known to be pointed at the engine.
//!
//! An agent writes to a transcript when it opens or closes a conversation, without making any
//! request. Without this record, that would look as if its traffic bypassed `cam`.

use std::{fs, path::PathBuf};

use cam_host::home::Home;

use crate::Agent;

/// Notes that the agent is pointed at the engine now. A failure is ignored.
pub fn note(home: &Home, agent: &dyn Agent) {
    _ = fs::create_dir(dir(home));
    _ = fs::File::create(file(home, agent));
}

/// Returns the folder that holds each agent's [`file`].
pub fn dir(home: &Home) -> PathBuf {
    home.dir().join("seen")
}

/// Returns the empty file whose modification time is the agent's record.
pub fn file(home: &Home, agent: &dyn Agent) -> PathBuf {
    dir(home).join(agent.name())
}
