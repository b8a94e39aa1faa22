//! The parent's side: starts a child when there is a job, and ends it when there are no more.

use std::{
    io::Read,
    sync::{Arc, Weak},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Failure, Limits, Priority, process::Process};

/// Runs jobs one at a time, in a child that lives only while it is needed. Dropping it kills the child.
pub struct Worker {
    kind: &'static str,
    priority: Priority,
    max_idle: Duration,
    slot: Arc<Mutex<Slot>>,
}

#[derive(Default)]
struct Slot {
    /// The child that waits for another job, and the time at which it is ended if none comes.
    idle: Option<(Process, Instant)>,
    /// Whether a thread is waiting for that time.
    is_watched: bool,
}

impl Worker {
    /// Returns a worker whose child is `cam worker KIND`. The child starts with the first job, and
    /// ends once it has had none for `max_idle`. With zero, each job gets a child of its own.
    pub fn new(kind: &'static str, priority: Priority, max_idle: Duration) -> Self {
        Self {
            kind,
            priority,
            max_idle,
            slot: Arc::default(),
        }
    }

    /// Runs one job on the `length` bytes of `input`, and returns its answer and its output.
    /// It blocks, also while another thread's job runs.
    pub fn run<Answer: DeserializeOwned>(
        &self,
        job: &impl Serialize,
        input: impl Read,
        length: u64,
        limits: Limits,
    ) -> Result<(Answer, Vec<u8>), Failure> {
        let mut slot = self.slot.lock();
        let mut process = match slot.take_running() {
            Some(process) => process,
            None => Process::start(self.kind, self.priority).map_err(Failure::NotStarted)?,
        };
        let answer = process.run(job, input, length, limits)?;
        if self.max_idle.is_zero() {
            return Ok(answer);
        }
        slot.idle = Some((process, Instant::now() + self.max_idle));
        if !slot.is_watched {
            slot.is_watched = true;
            let slot = Arc::downgrade(&self.slot);
            thread::spawn(move || end_when_idle(&slot));
        }
        Ok(answer)
    }
}

impl Slot {
    /// The system may have killed the idle child, which must not cost the next job.
    fn take_running(&mut self) -> Option<Process> {
        let (mut process, _) = self.idle.take()?;
        process.is_running().then_some(process)
    }

    /// Ends the child if its time has come. Otherwise returns how long it has left.
    fn end_if_due(&mut self) -> Option<Duration> {
        if let Some((_, end)) = &self.idle
            && let Some(left) = end.checked_duration_since(Instant::now())
        {
            return Some(left);
        }
        *self = Self::default();
        None
    }
}

fn end_when_idle(slot: &Weak<Mutex<Slot>>) {
    while let Some(left) = slot.upgrade().and_then(|slot| slot.lock().end_if_due()) {
        thread::sleep(left);
    }
}
