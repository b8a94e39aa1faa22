//! The log, which says what happened to each request.

use serde::{Deserialize, Serialize};

use crate::{AttachmentId, FitCause, Phrase, Reason};

/// One request of an agent's, and all that `cam` did about it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LogEntry {
    /// When it was made.
    pub time: u64,
    /// The id of its conversation, if that is known.
    pub conversation: Option<String>,
    /// What it was for.
    pub purpose: Purpose,
    /// The number of its turn.
    pub turn: Option<u32>,
    /// The host that it went to.
    pub upstream: String,
    /// The path of its URL, without the query.
    pub path: String,
    /// The name of the model.
    pub model: Option<String>,
    /// The status of its last attempt.
    pub status: Option<u16>,
    /// The error of its last attempt.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub error: Option<Phrase>,
    /// Its size as the agent sent it, without compression.
    pub bytes_in: u64,
    /// Its size as it last went out, likewise.
    pub bytes_out: u64,
    /// Why `cam` did no more to it than keep out what is hidden.
    pub bypass: Option<Bypass>,
    /// What went wrong, if the bypass was caused by a failure.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub bypass_cause: Option<Phrase>,
    /// Whether a blank file took the place of a hidden one, where no plan covered that.
    pub blanked: bool,
    /// What became of its attachments in its last attempt.
    #[serde(flatten)]
    pub fates: Fates,
    /// Every text that `cam` inserted, in order. The texts about forgotten attachments are missing.
    pub inserted: Vec<String>,
    /// Each time that it went out.
    pub attempts: Vec<LoggedAttempt>,
    /// The attachments that may have caused a refusal which nothing cured, likeliest first.
    pub suspects: Vec<AttachmentId>,
}

/// What a request is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Purpose {
    /// It is a step of a conversation.
    Turn,
    /// It asks for a title or a suggestion.
    Side,
    /// It asks for the summary that will replace the history.
    Compaction,
    /// It is something else, such as a token count, or it could not be read.
    #[default]
    Other,
}

/// The reasons for which a request goes out as it came, less what is hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Bypass {
    /// The user has paused `cam`.
    Paused,
    /// It is a side chat's or a subagent's, and "Auto-select too" is off.
    UnmanagedChild,
    /// The endpoint has refused it in every other form.
    EditsRefused,
    /// It belongs to no conversation, as a title's request may not.
    NoConversation,
    /// It adds to a history that only the provider holds.
    Increment,
    /// Its path is not that of a model request. A token count and an image edit are examples.
    OtherPath,
    /// It opens a connection in a protocol that carries no model requests which `cam` reads.
    OtherProtocol,
    /// It could not be read or planned.
    Failed,
}

/// What became of the attachments of one request. An attachment is in each list at most once.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Fates {
    /// Those that were sent.
    pub sent: Vec<AttachmentId>,
    /// Those of the sent ones that `cam` put in, because the agent's history lacked them.
    pub added: Vec<AttachmentId>,
    /// Those of the sent ones that went as copies, made to fit the endpoint's limits or formats.
    pub fitted: Vec<AttachmentId>,
    /// The fitted ones by their cause, where that is known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<FittedFor>>", optional))]
    pub fit_causes: Vec<FittedFor>,
    /// Those for which a placeholder stood, by the reason.
    pub left_out: Vec<LeftOut>,
    /// Those for which a placeholder pointed to another copy of the same picture.
    pub duplicates: Vec<AttachmentId>,
}

/// The attachments that were left out of a request for one reason.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LeftOut {
    /// The reason.
    pub reason: Reason,
    /// The attachments.
    pub ids: Vec<AttachmentId>,
}

/// The attachments that went as copies for one cause.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FittedFor {
    /// The cause.
    #[serde(flatten)]
    pub cause: FitCause,
    /// The attachments.
    pub ids: Vec<AttachmentId>,
}

/// One time that a request went out.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LoggedAttempt {
    /// How it differed from the first attempt. It is empty for that one, and for a plain repeat.
    pub remedies: Vec<Remedy>,
    /// Its size.
    pub bytes_out: u64,
    /// How many attachments it carried.
    pub attachments: u32,
    /// The HTTP status or the WebSocket's close code. A reply on a WebSocket counts as 200. There is
    /// none if the connection was cut, or if the error came inside a successful response.
    pub status: Option<u16>,
    /// The provider's own words, or `cam`'s if they begin with "cam". Credentials are taken out.
    /// It is erased when anything in the conversation is forgotten.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub error: Option<Phrase>,
}

/// A way in which a retry differs from the request that was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Remedy {
    /// It keeps to a lower limit on sizes or counts.
    LowerLimit,
    /// Suspected files are left out.
    SetAside,
    /// Files are encoded again, converted or padded.
    Reencoded,
    /// Links to files are left out.
    NoLinks,
    /// The files that tools returned stand in a user's message.
    MovedFiles,
    /// It lacks cache breakpoints or privileged messages that `cam` would have added.
    FewerAdditions,
    /// Earlier thinking is dropped.
    LessThinking,
    /// It goes as it came, less what is hidden.
    AsItCame,
}
