//! What can be asked. Each operation's comment names its answer.

use serde::{Deserialize, Serialize};

use crate::{AttachmentId, Choice, NoticeKind};
use crate::{Grouping, LibraryAction};

/// An operation of the API.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Request {
    /// Lists every [`Conversation`](crate::Conversation), latest first.
    Conversations,
    /// Asks for the [`Detail`](crate::Detail) of a conversation.
    Detail {
        /// The conversation.
        conversation: String,
    },
    /// Pins, unpins, checks or unchecks attachments. The answer is the IDs that `target` came to.
    Select {
        /// The conversation.
        conversation: String,
        /// What to do.
        action: Action,
        /// Which attachments to do it to.
        target: Target,
    },
    /// Turns Auto-select on or off.
    Auto {
        /// The conversation.
        conversation: String,
        /// Whether it is to be on.
        on: bool,
    },
    /// Turns "Auto-select too" on or off. While it is off, side chats and subagents lose only what
    /// is hidden.
    AutoChildren {
        /// The conversation.
        conversation: String,
        /// Whether it is to be on.
        on: bool,
    },
    /// Asks for the [`Estimate`](crate::Estimate) that a choice would give, without making it.
    Foresee {
        /// The conversation.
        conversation: String,
        /// The choice.
        choice: Choice,
    },
    /// Changes an attachment's note. An empty text removes the description, and with it the name
    /// unless one is given. The feedback stays unless it is given.
    Note {
        /// The conversation.
        conversation: String,
        /// The attachment.
        id: AttachmentId,
        /// The new text.
        text: String,
        /// The new name of what it shows.
        #[cfg_attr(test, ts(optional))]
        name: Option<String>,
        /// The new lines of feedback.
        #[cfg_attr(test, ts(optional))]
        feedback: Option<Vec<String>>,
    },
    /// Removes a conversation's notice.
    DismissNotice {
        /// The conversation.
        conversation: String,
        /// The kind of the notice. A conversation has one of each at most.
        kind: NoticeKind,
    },
    /// Finds attachments. The answer is one page of what was [`Found`](crate::Found).
    Search {
        /// The words to look for.
        query: String,
        /// The conversation whose family is searched. Without one, everything is.
        conversation: Option<String>,
        /// The most hits to give, up to 1,000.
        limit: u32,
        /// How many of the best hits to pass over.
        #[serde(default)]
        #[cfg_attr(test, ts(optional))]
        offset: Option<u32>,
    },
    /// Asks for small pictures of attachments. Those that cannot be drawn have none.
    Thumbnails {
        /// The conversation.
        conversation: String,
        /// The attachments.
        ids: Vec<AttachmentId>,
    },
    /// Asks for an attachment, byte for byte as the agent sent it.
    Original {
        /// The conversation.
        conversation: String,
        /// The attachment.
        id: AttachmentId,
    },
    /// Asks for a picture of one page of a PDF, large enough to read.
    Page {
        /// The conversation.
        conversation: String,
        /// The PDF.
        id: AttachmentId,
        /// The number of the page, counted from one.
        page: u32,
    },
    /// Asks for the [`Stats`](crate::Stats) of some requests.
    Stats {
        /// The conversation, which counts with its children. Without one, everything counts.
        conversation: Option<String>,
        /// The time from which requests count.
        #[serde(default)]
        #[cfg_attr(test, ts(optional))]
        since: Option<u64>,
        /// If this is given, the answer is a list of [`StatsGroup`](crate::StatsGroup).
        #[serde(default)]
        #[cfg_attr(test, ts(optional))]
        by: Option<Grouping>,
    },
    /// Lists the [`LogEntry`](crate::LogEntry) of each of the latest requests, oldest first.
    Log {
        /// The conversation, which counts with its children. Without one, everything counts.
        conversation: Option<String>,
        /// The time from which requests count.
        since: Option<u64>,
        /// The most entries to give.
        limit: u32,
    },
    /// Asks for the [`Overview`](crate::Overview).
    Overview,
    /// Makes requests pass unchanged, less what is hidden, or ends that.
    Pause {
        /// The conversation, with its children. Without one, it is about all of them, and ending
        /// that pause also ends those of single conversations.
        conversation: Option<String>,
        /// Whether it is to be paused.
        on: bool,
    },
    /// Lists each [`LibraryItem`](crate::LibraryItem), in the order of starring.
    Library {
        /// A conversation of the project. Without one, the libraries of all projects are listed.
        conversation: Option<String>,
    },
    /// Stars or pins attachments for their project, or takes that back. The answer is the IDs that
    /// `target` came to.
    ChangeLibrary {
        /// The conversation.
        conversation: String,
        /// What to do.
        action: LibraryAction,
        /// Which attachments to do it to.
        target: Target,
    },
    /// Sends attachments with the next prompt of another conversation. The answer is their IDs
    /// there. Dropping one there takes this back.
    Attach {
        /// The conversation that has them.
        conversation: String,
        /// The attachments.
        target: Target,
        /// The conversation that is to get them.
        to: String,
    },
    /// Deletes attachments or a whole conversation. The answer is how many attachments that was.
    Forget {
        /// The conversation.
        conversation: String,
        /// The attachments. Without any, the whole conversation goes.
        ids: Vec<AttachmentId>,
    },
    /// Deletes the files of attachments from all conversations, and keeps them out of future ones.
    /// The answer is how many attachments that was.
    ForgetEverywhere {
        /// The conversation, which may itself be forgotten.
        conversation: String,
        /// The attachments, which may be forgotten there already.
        ids: Vec<AttachmentId>,
    },
    /// Asks for the [`Holders`](crate::Holders) that a `Forget` with the same arguments concerns.
    Holders {
        /// The conversation.
        conversation: String,
        /// The attachments. Without any, it is about the whole conversation.
        ids: Vec<AttachmentId>,
        /// Whether it is about a `ForgetEverywhere` instead.
        #[serde(default)]
        #[cfg_attr(test, ts(optional))]
        everywhere: Option<bool>,
    },
    /// Asks what has been [`Forgotten`](crate::Forgotten), and so could be let back.
    Forgotten {
        /// The conversation whose attachments are listed. Without one, none are.
        conversation: Option<String>,
    },
    /// Lets forgotten pictures come back from the agents' histories. The answer is how many.
    UndoForget {
        /// The conversation, which may itself be forgotten. Without one, it is about everything.
        conversation: Option<String>,
        /// The IDs that the attachments had. Without any, it is about all of them.
        ids: Vec<AttachmentId>,
    },
    /// Deletes every conversation. The answer is how many attachments that was.
    ForgetAll,
    /// Starts to import the agents' history files, unless an import is under way. The answer is its
    /// first [`ImportProgress`](crate::ImportProgress).
    Import {
        /// What to read. Without any, it is the folders of all agents.
        sources: Vec<crate::ImportSource>,
        /// Whether only to count.
        dry_run: bool,
    },
    /// Asks for the [`ImportProgress`](crate::ImportProgress) of the latest import.
    ImportProgress,
    /// Has an import stop soon. The answer is its [`ImportProgress`](crate::ImportProgress).
    StopImport,
    /// Lists every [`LearnedLimit`](crate::LearnedLimit).
    Limits,
    /// Forgets every learned limit.
    ResetLimits,
    /// Asks for the [`OcrState`](crate::OcrState).
    Ocr,
    /// Turns text recognition on. A model that is missing is fetched in the background, and the
    /// [`OcrState`](crate::OcrState) in the answer shows that.
    OcrOn {
        /// A folder that has the model's files. Without one, they are downloaded.
        from: Option<String>,
    },
    /// Turns text recognition off. The answer is the [`OcrState`](crate::OcrState).
    OcrOff {
        /// Whether the text and the model are deleted too.
        delete: bool,
    },
    /// Asks whether an empty search should mention text recognition. The answer is true only once.
    OcrHint,
    /// Asks for the [`PageText`](crate::PageText) of each page of an attachment that has been read.
    Text {
        /// The conversation.
        conversation: String,
        /// The attachment.
        id: AttachmentId,
    },
}

impl Request {
    /// Returns whether it changes anything, so that open panels must read again.
    pub fn is_change(&self) -> bool {
        !matches!(
            self,
            Self::Conversations
                | Self::Detail { .. }
                | Self::Search { .. }
                | Self::Thumbnails { .. }
                | Self::Original { .. }
                | Self::Page { .. }
                | Self::Foresee { .. }
                | Self::Stats { .. }
                | Self::Log { .. }
                | Self::Overview
                | Self::Library { .. }
                | Self::Holders { .. }
                | Self::Forgotten { .. }
                | Self::ImportProgress
                | Self::Limits
                | Self::Ocr
                | Self::OcrHint
                | Self::Text { .. }
        )
    }
}

/// A choice that the user makes about an attachment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Action {
    /// Keeps it in past its turn, under Auto-select.
    Pin,
    /// Takes a pin back. A pin of the project's is dropped for this conversation alone.
    Unpin,
    /// Makes it leave once its turn is over, whatever that costs. The model can still fetch it.
    Drop,
    /// Takes an uncheck back.
    Check,
    /// Hides it from the model while Auto-select is off.
    Uncheck,
}

/// The attachments that a choice applies to.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Target {
    /// It applies to these.
    Ids(Vec<AttachmentId>),
    /// It applies to those of one turn.
    Turn(u32),
    /// It applies to all.
    All,
}
