//! The files by which processes agree on one engine. Liveness comes from a lock, never from a
//! process id.
//!
//! A folder that cannot hold these files does not stop the engine: the port is then the only lock.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use same_file::Handle;
use serde::{Deserialize, Serialize};

use crate::home::Home;

const POLL: Duration = Duration::from_millis(3);

/// One of the lock files in the data folder.
#[derive(Clone, Copy)]
pub enum Lock {
    /// The engine holds this one for as long as it takes new connections.
    Engine,
    /// A process holds this one while it starts or replaces the engine.
    Start,
    /// A standby holds this one while it listens on the engine's port or reserves it.
    Standby,
}

/// A lock that this process holds. Dropping it releases the lock.
pub struct HeldLock {
    path: PathBuf,
    file: Option<Handle>,
}

impl Lock {
    /// Every lock.
    pub const ALL: [Self; 3] = [Self::Engine, Self::Start, Self::Standby];

    /// Returns the name of the lock's file.
    pub fn file(self) -> &'static str {
        match self {
            Self::Engine => "engine.lock",
            Self::Start => "start.lock",
            Self::Standby => "standby.lock",
        }
    }

    /// Takes the lock. Returns `None` if another process still has it after `timeout`.
    pub fn take(self, home: &Home, timeout: Duration) -> Option<HeldLock> {
        HeldLock::take(&home.dir().join(self.file()), timeout)
    }

    /// Returns whether any process holds the lock, this one included.
    pub fn is_held(self, home: &Home) -> bool {
        is_locked(&home.dir().join(self.file()))
    }

    /// Blocks until no process holds the lock.
    pub fn await_release(self, home: &Home) {
        _ = File::open(home.dir().join(self.file())).and_then(|file| file.lock_shared());
    }
}

impl HeldLock {
    /// Locks the file at `path`. Returns `None` if another process still has it after `timeout`. A
    /// file that cannot be opened counts as locked by us.
    pub fn take(path: &Path, timeout: Duration) -> Option<Self> {
        let file = File::create(path)
            .or_else(|_| File::open(path))
            .and_then(Handle::from_file)
            .ok();
        if let Some(file) = &file {
            let try_lock = || !matches!(file.as_file().try_lock(), Err(TryLockError::WouldBlock));
            if !wait_until(timeout, try_lock) {
                return None;
            }
        }
        Some(Self {
            path: path.to_owned(),
            file,
        })
    }

    /// Returns whether the locked file still exists. A lock on a deleted file keeps nobody out.
    pub fn is_on_disk(&self) -> bool {
        self.file.is_some() && Handle::from_path(&self.path).ok() == self.file
    }
}

/// Returns whether any process holds a lock on the file at `path`.
pub fn is_locked(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The port and process of the latest engine. They have a file of their own, because Windows
/// forbids reading a locked one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct EngineRecord {
    /// The port that the engine bound.
    pub port: u16,
    /// The engine's process id.
    pub pid: u32,
}

impl EngineRecord {
    /// The name of the record's file in the data folder.
    pub const FILE: &str = "engine.json";

    /// Reads the record, whether or not its engine still runs.
    pub fn read(home: &Home) -> Option<Self> {
        serde_json::from_slice(&fs::read(home.dir().join(Self::FILE)).ok()?).ok()
    }

    /// Reads the record, if an engine is running.
    pub fn of_running_engine(home: &Home) -> Option<Self> {
        let record = Self::read(home)?;
        if Lock::Engine.is_held(home) {
            Some(record)
        } else {
            None
        }
    }

    /// Saves the record. A failure is only logged.
    pub fn write(self, home: &Home) {
        if let Err(error) = fs::write(
            home.dir().join(Self::FILE),
            serde_json::json!(self).to_string(),
        ) {
            tracing::warn!(%error, "the port could not be recorded");
        }
    }
}

/// Repeats `attempt` until it gives a value or `timeout` has passed. It is tried at least once.
pub fn wait_for<T>(timeout: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + timeout;
    loop {
        let outcome = attempt();
        if outcome.is_some() || Instant::now() >= deadline {
            return outcome;
        }
        thread::sleep(POLL);
    }
}

/// Polls `condition` until it holds or `timeout` has passed, and returns whether it held.
pub fn wait_until(timeout: Duration, mut condition: impl FnMut() -> bool) -> bool {
    wait_for(timeout, || condition().then_some(())).is_some()
}

/// Starts the name of each standby. Eight hexadecimal digits follow.
const STANDBY_PREFIX: &str = "cam-standby-";
const STANDBY_DIGITS: usize = 8;

/// Returns the name of the standby that serves the agent whose folder is `agent_dir`. Its login
/// item and its own lock file are named after it.
pub fn standby_name(agent_dir: &Path) -> String {
    let hash = blake3::hash(agent_dir.as_os_str().as_encoded_bytes());
    format!("{STANDBY_PREFIX}{}", &hash.to_hex()[..STANDBY_DIGITS])
}

/// Returns the file that the standby for `agent_dir` locks while it runs. It is not in the agent's
/// folder, because Windows may refuse to delete a folder with an open file in it.
pub fn standby_lock_file(home: &Home, agent_dir: &Path) -> PathBuf {
    home.dir().join(format!("{}.lock", standby_name(agent_dir)))
}

/// Returns whether `name` is exactly that of a [`Lock`] or of a [`standby_lock_file`].
pub fn is_lock_file(name: &str) -> bool {
    if Lock::ALL.iter().any(|lock| lock.file() == name) {
        return true;
    }
    let Some(digits) = name
        .strip_prefix(STANDBY_PREFIX)
        .and_then(|rest| rest.strip_suffix(".lock"))
    else {
        return false;
    };
    digits.len() == STANDBY_DIGITS
        && digits
            .bytes()
            .all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}
