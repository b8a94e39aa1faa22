//! Importing the agents' history files.

use serde::{Deserialize, Serialize};

use crate::Phrase;

/// An agent whose history files can be imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ImportAgent {
    /// Codex.
    Codex,
    /// Claude Code.
    Claude,
}

/// One agent's history files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ImportSource {
    /// The agent.
    pub agent: ImportAgent,
    /// Its folder, such as `/home/me/.codex`. In a request it may be empty, for the usual one.
    pub folder: String,
}

/// How far an import has come, and what it has found until now.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ImportProgress {
    /// Whether it is under way, or how it ended.
    pub state: ImportState,
    /// Whether it only counts, and stores nothing.
    pub dry_run: bool,
    /// Where it looks.
    pub sources: Vec<ImportSource>,
    /// How many history files there are.
    pub files: u32,
    /// Their size.
    pub total_bytes: u64,
    /// How much of that has been read.
    pub read_bytes: u64,
    /// How many of their conversations have attachments.
    pub conversations: u32,
    /// How many different images and PDFs were stored, or would be.
    pub pictures: u32,
    /// The size of those.
    pub bytes: u64,
    /// How many more were stored already.
    pub already_stored: u32,
    /// What was passed over, with one entry for each reason.
    pub skipped: Vec<Skipped>,
    /// Why it failed.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub failure: Option<Phrase>,
}

/// The states of an import.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ImportState {
    /// There has been none since the engine started.
    #[default]
    Idle,
    /// It is under way.
    Running,
    /// It has come to its end.
    Done,
    /// The user has stopped it. What it had stored stays, and another import adds the rest.
    Stopped,
    /// It could not go on. What it had stored stays.
    Failed,
}

/// All that an import has passed over for one reason.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Skipped {
    /// The reason.
    pub reason: SkipReason,
    /// How many lines, files, pictures or conversations it concerns.
    pub count: u32,
    /// The paths of the first few history files that it concerns.
    pub files: Vec<String>,
    /// The count and the reason as a sentence, in the user's language.
    pub message: String,
}

/// The reasons for which an import passes something over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SkipReason {
    /// A file or a folder cannot be read, or not to its end.
    Unreadable,
    /// A file does not begin as the agent's histories do.
    NotAHistory,
    /// A file continues another that is not there.
    MissingBeginning,
    /// A file's last line is incomplete, as when it is still being written.
    CutOffLine,
    /// A line is not JSON.
    DamagedLine,
    /// A line has more text than any request could.
    HugeLine,
    /// A record is of a kind that this version does not know.
    UnknownRecord,
    /// The user has had a picture forgotten.
    ForgottenPicture,
    /// The user has had a conversation forgotten.
    ForgottenConversation,
    /// The user has unchecked a picture, which would turn Auto-select off in a conversation in use.
    UncheckedPicture,
    /// A conversation would take the store too close to its size limit.
    NoRoom,
}
