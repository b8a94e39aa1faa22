//! The files by which processes agree on one engine. Liveness comes from a lock, never from a process id.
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

#[derive(Clone, Copy)]
pub enum Lock {
    /// Held by the engine for as long as it takes new connections.
    Engine,
    /// Held by whoever is starting or replacing the engine.
    Start,
    /// Held by the standby that listens on the engine's port, or reserves it.
    Standby,
}

/// Releases its lock when dropped.
pub struct Held {
    path: PathBuf,
    file: Option<Handle>,
}

impl Lock {
    pub const ALL: [Self; 3] = [Self::Engine, Self::Start, Self::Standby];

    pub fn file(self) -> &'static str {
        match self {
            Self::Engine => "engine.lock",
            Self::Start => "start.lock",
            Self::Standby => "standby.lock",
        }
    }

    pub fn take(self, home: &Home, patience: Duration) -> Option<Held> {
        Held::take(&home.dir().join(self.file()), patience)
    }

    pub fn is_held(self, home: &Home) -> bool {
        is_locked(&home.dir().join(self.file()))
    }

    pub fn await_release(self, home: &Home) {
        _ = File::open(home.dir().join(self.file())).and_then(|file| file.lock_shared());
    }
}

impl Held {
    /// `None` if another process still has it after `patience`.
    pub fn take(path: &Path, patience: Duration) -> Option<Self> {
        let file = File::create(path)
            .or_else(|_| File::open(path))
            .and_then(Handle::from_file)
            .ok();
        let is_busy =
            |file: &Handle| matches!(file.as_file().try_lock(), Err(TryLockError::WouldBlock));
        wait_for(patience, || {
            (!file.as_ref().is_some_and(is_busy)).then_some(())
        })?;
        Some(Self {
            path: path.to_owned(),
            file,
        })
    }

    /// A lock on a deleted file keeps nobody out.
    pub fn is_on_disk(&self) -> bool {
        self.file.is_some() && Handle::from_path(&self.path).ok() == self.file
    }
}

pub fn is_locked(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Of the latest engine. It has a file of its own because Windows forbids reading a locked one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Record {
    pub port: u16,
    pub pid: u32,
}

impl Record {
    const FILE: &str = "engine.json";

    pub fn read(home: &Home) -> Option<Self> {
        serde_json::from_slice(&fs::read(home.dir().join(Self::FILE)).ok()?).ok()
    }

    pub fn of_running_engine(home: &Home) -> Option<Self> {
        Self::read(home).filter(|_| Lock::Engine.is_held(home))
    }

    pub fn write(self, home: &Home) {
        if let Err(error) = fs::write(
            home.dir().join(Self::FILE),
            serde_json::json!(self).to_string(),
        ) {
            tracing::warn!(%error, "the port could not be recorded");
        }
    }
}

pub fn wait_for<T>(patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + patience;
    loop {
        let outcome = attempt();
        if outcome.is_some() || Instant::now() >= deadline {
            return outcome;
        }
        thread::sleep(POLL);
    }
}
