//! Reads the history files of Codex and Claude Code, and rebuilds the histories that they record.
//!
//! [`find_sessions`] lists the conversations in an agent's folder. A [`Reader`] then streams one
//! conversation's files, and hands its history to a [`Receiver`] each time that it is about to lose
//! something: before a compaction, before a rewind, and at the end. The core takes it from there.
//!
//! Invariant: the agents' files are only ever opened for reading.

#![warn(missing_docs)]

mod claude;
mod codex;
mod records;
mod session;
mod transcript;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use cam_api::{ImportAgent, SkipReason};
use cam_core::{exchange::PastHistory, lift::Sink, units::Timestamp};
pub use session::{HistoryFile, Session};

/// Takes what a [`Reader`] finds.
pub trait Receiver {
    /// Returns the sink for the pictures of the next record.
    fn sink(&mut self) -> &mut dyn Sink;
    /// Takes the conversation's next history.
    fn take_history(&mut self, history: PastHistory, times: Times) -> Result<(), Stopped>;
    /// Notes that this many more bytes of the conversation's own files have been read.
    fn note_progress(&mut self, bytes: u64) -> Result<(), Stopped>;
    /// Notes that something in this file was passed over.
    fn note_skipped(&mut self, reason: SkipReason, file: &Path);
}

/// Says that the receiver wants no more.
#[derive(Debug, Clone, Copy)]
pub struct Stopped;

/// The times of a conversation's first record, and of its latest so far.
#[derive(Debug, Clone, Copy)]
pub struct Times {
    /// When it began.
    pub first: Timestamp,
    /// When it was last in use.
    pub latest: Timestamp,
}

/// Reads the conversations of one import.
#[derive(Default)]
pub struct Reader {
    /// The compactions in each of Codex's files that has been read. A fork starts from one of them.
    compactions: HashMap<PathBuf, Vec<codex::CompactionAt>>,
}

impl Reader {
    /// Streams a conversation's files to a receiver.
    pub fn read(&mut self, session: &Session, receiver: &mut dyn Receiver) -> Result<(), Stopped> {
        match session.agent {
            ImportAgent::Codex => codex::read(session, &mut self.compactions, receiver),
            ImportAgent::Claude => claude::read(session, receiver),
        }
    }
}

/// Lists the conversations in these agents' folders. The latest come first, but each comes after
/// those that it descends from. A folder that does not exist has none.
pub fn find_sessions(
    folders: &[(ImportAgent, PathBuf)],
    note_skipped: &mut dyn FnMut(SkipReason, &Path),
) -> Vec<Session> {
    let mut sessions = Vec::new();
    for (agent, folder) in folders {
        sessions.extend(match agent {
            ImportAgent::Codex => codex::find(folder, note_skipped),
            ImportAgent::Claude => claude::find(folder, note_skipped),
        });
    }
    session::put_in_order(sessions)
}
