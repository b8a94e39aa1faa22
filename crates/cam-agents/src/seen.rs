//! Records when each agent last started, as the modification times of empty files.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use cam_host::home::Home;

use crate::Agent;

/// Notes that the agent is pointed at the engine now.
///
/// An agent writes to a transcript when it opens or closes a conversation, without making any
/// request. Without this record, that would look as if its traffic bypassed `cam`.
pub fn note(home: &Home, agent: &dyn Agent) {
    touch(home, &file(home, agent));
}

/// Notes that the agent has just started with settings that `cam` then had to change.
pub(crate) fn note_outdated_start(home: &Home, agent: &dyn Agent) {
    touch(home, &outdated_start_file(home, agent));
}

/// Returns whether such a start was less than `period` ago.
pub(crate) fn had_outdated_start(home: &Home, agent: &dyn Agent, period: Duration) -> bool {
    let noted = fs::metadata(outdated_start_file(home, agent)).and_then(|file| file.modified());
    noted.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < period))
}

/// Returns the folder that holds each agent's [`files`].
pub fn dir(home: &Home) -> PathBuf {
    home.dir().join("seen")
}

/// Returns every file that an agent's records can have.
pub fn files(home: &Home, agent: &dyn Agent) -> [PathBuf; 2] {
    [file(home, agent), outdated_start_file(home, agent)]
}

/// Returns the file that [`note`] writes.
pub(crate) fn file(home: &Home, agent: &dyn Agent) -> PathBuf {
    dir(home).join(agent.name())
}

fn outdated_start_file(home: &Home, agent: &dyn Agent) -> PathBuf {
    file(home, agent).with_extension("outdated")
}

/// A failure is ignored.
fn touch(home: &Home, path: &Path) {
    _ = fs::create_dir(dir(home));
    _ = fs::File::create(path);
}
