//! Runs slow or untrusted work in a child process, with a deadline and a memory limit.
//!
//! The child is this same program, started as `cam worker KIND`. The parent holds a [`Worker`] and
//! calls [`Worker::run`]. The child calls [`serve`] with a function that does one job. A job and its
//! answer are each one serde value and one run of bytes, and travel over the child's stdin and stdout.
//!
//! Invariants: a crash, a hang or a memory bomb costs only the job that caused it; the child never
//! outlives its parent; and it inherits no variable that could hold a credential.

#![warn(missing_docs)]

mod child;
mod memory;
mod os;
mod parent;
mod process;
mod wire;

use std::{io, time::Duration};

pub use child::serve;
pub use memory::Allocator;
pub use parent::Worker;

/// The hidden subcommand that starts a child. The kind of worker is the next argument.
pub const SUBCOMMAND: &str = "worker";

/// The exit code of a child that has passed its memory limit.
const OUT_OF_MEMORY: i32 = 75;

/// How the system schedules a child.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// Like the parent, for work that somebody waits for.
    Normal,
    /// After everything else, for work in the background.
    Low,
}

/// What one job may take.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The time from sending the job to having its answer. Past it the child is killed.
    pub time: Duration,
    /// The bytes that the child may have allocated at once. They include the job's input, and what
    /// the child keeps between jobs.
    pub memory: u64,
}

/// The reason why a job has no answer. The next job gets a new child.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// No child could be started, so the job is not to blame.
    #[error("cam could not start the process that reads it ({0})")]
    NotStarted(io::Error),
    /// The job's input could not be read.
    #[error(transparent)]
    Input(io::Error),
    /// The job passed [`Limits::time`].
    #[error("it was not done after {} seconds, so cam stopped", .0.as_secs())]
    TooSlow(Duration),
    /// The job passed [`Limits::memory`].
    #[error("it takes more than {} MB of memory, so cam stopped", .0 / 1_000_000)]
    OutOfMemory(u64),
    /// The child ended in another way, or answered with nonsense.
    #[error("the process that reads it crashed")]
    Crashed,
}
