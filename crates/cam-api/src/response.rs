//! What is answered.

use serde::{Deserialize, Serialize};

use crate::{AttachmentId, Estimate, LibraryMarks, Phrase};

/// A thread or a session of an agent, as lists show it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Conversation {
    /// The agent's own id for it.
    pub id: String,
    /// The agent, which is `codex`, `claude`, `opencode`, `gemini`, `qwen`, `pi` or `other`.
    pub agent: String,
    /// The id of the conversation that it comes from.
    pub parent: Option<String>,
    /// How it is related to its parent.
    pub relation: Relation,
    /// The project folder and the first words.
    pub title: String,
    /// Whether Auto-select is on.
    pub auto: bool,
    /// Whether Auto-select applies to its side chats and subagents too.
    pub auto_children: bool,
    /// Whether it is paused, by itself or with all others.
    #[serde(default)]
    pub paused: bool,
    /// The folder that the agent works in, if its requests have stated that.
    pub project: Option<String>,
    /// The number of its latest turn.
    pub turns: u32,
    /// How many attachments it has had, or is about to get from other conversations.
    pub attachments: u32,
    /// How many of those it has only because they are pinned for its project.
    #[serde(default)]
    pub project_pins: u32,
    /// When it was first seen.
    pub created: u64,
    /// When it was last in use.
    pub updated: u64,
}

/// How a conversation is related to its parent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Relation {
    /// It has no parent.
    Root,
    /// It began as a copy of its parent's history, and has choices of its own.
    Fork,
    /// It is a chat beside its parent, and follows its parent's choices.
    SideChat,
    /// It does a task for its parent, and follows its parent's choices.
    Subagent,
}

/// All that the panel shows of one conversation.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Detail {
    /// The conversation itself.
    pub conversation: Conversation,
    /// Its attachments, in order of first appearance.
    pub attachments: Vec<Attachment>,
    /// The images that its requests only point to.
    pub references: Vec<Reference>,
    /// The first words of each turn that has an attachment.
    pub turns: Vec<Turn>,
    /// What the model asked for with `need IMG-004` in the latest turn, and has not fetched.
    pub needed: Vec<AttachmentId>,
    /// How large its next request will be.
    pub estimate: Estimate,
    /// The latest requests, oldest first, without side requests.
    pub requests: Vec<RequestSize>,
    /// Its side chats and subagents.
    pub children: Vec<Child>,
    /// What went wrong lately.
    pub notices: Vec<Notice>,
    /// The totals of its requests and those of its children.
    pub stats: Stats,
}

/// An image or a PDF, as one conversation has it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Attachment {
    /// Its ID.
    pub id: AttachmentId,
    /// The id of the conversation.
    pub conversation: String,
    /// The turn of its first occurrence.
    pub turn: u32,
    /// The later turns in which it was supplied again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<u32>>", optional))]
    pub later_turns: Vec<u32>,
    /// How its first occurrence entered the conversation.
    pub source: Source,
    /// The file name of its first occurrence.
    pub name: Option<String>,
    /// The number of the PDF page that it shows, for a comment on a page.
    pub page: Option<u32>,
    /// Its media type, judged by its bytes.
    pub media_type: String,
    /// The size of its file.
    pub bytes: u64,
    /// Its width in pixels. It is zero for a PDF, and where it is unknown.
    pub width: u32,
    /// Its height in pixels, likewise.
    pub height: u32,
    /// The number of a PDF's pages.
    pub pages: Option<u32>,
    /// What the model or the user has written about it.
    pub note: Option<Note>,
    /// Whether it is pinned.
    pub pinned: bool,
    /// Whether its box is ticked.
    pub checked: bool,
    /// What it is to the conversation's project.
    #[serde(flatten)]
    pub library: LibraryMarks,
    /// What became of it in the latest request. Search results have no status, and neither has
    /// one that is still to come in from another conversation.
    pub status: Option<Status>,
    /// Why it was left out.
    pub reason: Option<Reason>,
    /// Why it is still sent, if it is waiting.
    pub wait_reason: Option<WaitReason>,
    /// The copy that is sent in its stead.
    pub same_as: Option<AttachmentId>,
    /// How often it stands in the history.
    pub occurrences: u32,
    /// Whether the model fetched it in the latest turn.
    pub fetched: bool,
    /// Whether it comes from before the latest compaction.
    pub before_compaction: bool,
    /// Whether the model's search has listed it from the library, and nobody has used it here since.
    /// A range, a turn or "all" does not stand for such an attachment.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub only_found: bool,
    /// The copy that went out in the original's place.
    pub fitted: Option<Fitted>,
    /// What the bytes really are, in English, when no endpoint would take them.
    pub defect: Option<String>,
    /// A name for the defect that is the same in every language, such as `html` or `cut-off`.
    pub defect_kind: Option<String>,
}

/// How an attachment entered a conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Source {
    /// The user supplied it.
    Upload,
    /// The model read it from a file.
    Viewed,
    /// A model generated it.
    Generated,
    /// Another tool returned it.
    Tool,
    /// It is the screenshot of a comment on a web page.
    WebScreenshot,
    /// It is the page of a comment on a PDF.
    PdfPage,
    /// It came from the project's library.
    Library,
    /// The user attached it from another conversation.
    Attached,
}

/// What became of an attachment in a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Status {
    /// It was sent.
    Sent,
    /// It is due to leave, and is sent until a moment when leaving costs little.
    Waiting,
    /// A placeholder stood in its place.
    LeftOut,
    /// Another copy of the same picture was sent.
    Duplicate,
    /// The wire format has no way to replace it.
    NotRemovable,
    /// The agent's history no longer has it, after a compaction or the agent's own pruning.
    Gone,
    /// Its turn was rewound.
    Abandoned,
    /// The provider has not accepted any request that had it.
    Undelivered,
}

/// Why an attachment is still sent after its turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum WaitReason {
    /// Its turn ended in a question of the model's, or in an interrupt.
    Unfinished,
    /// The model had to fetch it.
    Fetched,
    /// The model had to fetch another picture of its kind straight after that had left.
    LikeFetched,
    /// Leaving now would cost more prompt cache than it saves.
    Cache,
    /// Leaving now would cost the model its thinking since.
    Thinking,
}

/// Why an occurrence is a placeholder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Reason {
    /// Its turn is over.
    EarlierTurn,
    /// The user has unchecked it.
    Unchecked,
    /// It is a tool image in a long turn, and the model has replied to it.
    Shed,
    /// The request had no room for it.
    Budget,
    /// The model takes no images.
    NoVision,
    /// The file cannot be read.
    Broken,
    /// The endpoint refused it, although it looks sound.
    Refused,
    /// The user has had it forgotten.
    Forgotten,
}

/// What has been written about an attachment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Note {
    /// What it shows, which is `character`, `place`, `screen`, `document` or `other`.
    pub kind: Option<String>,
    /// The name of what it shows.
    pub name: Option<String>,
    /// The description.
    pub text: String,
    /// What the user has said of it.
    pub feedback: Vec<String>,
}

/// A copy of an image that was made to fit an endpoint's limits.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Fitted {
    /// Its media type.
    pub media_type: String,
    /// The size of its file.
    pub bytes: u64,
    /// Its width in pixels.
    pub width: u32,
    /// Its height in pixels.
    pub height: u32,
    /// Why it was made. That is unknown for a copy from an earlier version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub cause: Option<FitCause>,
}

/// Why a copy of an image is sent in place of the original.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FitCause {
    /// What is wrong with the original.
    pub reason: FitReason,
    /// The value of the limit, in pixels or bytes. It is zero if the reason is no limit.
    pub limit: u64,
    /// Whether the limit is lower than the endpoint's usual one, because it has refused a request.
    pub is_learned: bool,
}

/// What can keep an endpoint from taking an image as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum FitReason {
    /// Its longer edge is over the limit.
    ImageEdge,
    /// Its base64 is over the limit for one image.
    ImageBytes,
    /// The request would be over its limit.
    RequestBytes,
    /// Its shorter edge is under the limit.
    ShortEdge,
    /// The endpoint does not take its format.
    Format,
    /// The file does not end as it should.
    Flawed,
    /// The endpoint has refused it, although it looks sound.
    Refused,
}

/// An image that a request only points to. It has no ID, and is left alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Reference {
    /// The number of its turn.
    pub turn: u32,
    /// The file id, or the URL without its query.
    pub name: String,
}

/// A prompt of the user and all that answers it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Turn {
    /// Its number, counted from one.
    pub number: u32,
    /// The first words of the prompt.
    pub words: String,
}

/// The size of one request.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RequestSize {
    /// When it was made.
    pub at: u64,
    /// The number of its turn.
    pub turn: u32,
    /// Its size as the agent sent it, without compression.
    pub bytes_in: u64,
    /// Its size as it went out, likewise.
    pub bytes_out: u64,
    /// How many occurrences were sent.
    pub sent: u32,
    /// How many occurrences were placeholders.
    pub left_out: u32,
}

/// A side chat or a subagent.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Child {
    /// The conversation itself.
    pub conversation: Conversation,
    /// The size of its latest request.
    pub last_request: Option<RequestSize>,
}

/// Something that happened to a request, and that the user should know.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Notice {
    /// When it happened.
    pub at: u64,
    /// What happened.
    pub kind: NoticeKind,
    /// The cause, or the number of blocks for `ThinkingDropped`. It never holds a conversation's
    /// content.
    #[cfg_attr(test, ts(as = "String"))]
    pub detail: Phrase,
}

/// The things that a notice can be about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum NoticeKind {
    /// The request went out as it came.
    NotRewritten,
    /// An attachment could not be written to disk, so it stays in every request.
    NotStored,
    /// An edit voided some of the model's earlier thinking.
    ThinkingDropped,
    /// The endpoint refused the request, and it went again with other limits.
    Recovered,
    /// The endpoint refused the request whatever was tried. The detail names the suspects.
    Refused,
}

/// The totals of some requests.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Stats {
    /// How many requests there were.
    pub requests: u64,
    /// Their measured size as the agent sent them.
    pub bytes_in: u64,
    /// Their measured size as they went out.
    pub bytes_out: u64,
    /// All their input tokens, by the provider's count.
    pub input_tokens: u64,
    /// Those of the input tokens that were read from the cache.
    pub cache_read_tokens: u64,
    /// Those of the input tokens that were written to the cache.
    pub cache_write_tokens: u64,
    /// The price of the input at list-price ratios, counted in uncached tokens.
    pub cost: f64,
    /// The image tokens that were left out, less the text that was added. A loss is negative.
    pub estimated_tokens_saved: i64,
    /// What the same conversation would have cost without the engine, in the unit of `cost`.
    pub estimated_direct_cost: f64,
    /// How many blocks of thinking were dropped.
    pub thinking_dropped: u64,
}

/// A limit that a refusal has shown.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LearnedLimit {
    /// The host that has it.
    pub upstream: String,
    /// The model that it applies to.
    pub model: String,
    /// Its name as in `config.toml`, such as `request_bytes` or `images`.
    pub limit: String,
    /// Its value.
    pub value: u64,
    /// When it will be tested again.
    pub expires: u64,
    /// The only conversation that it applies to, while it is a guess that has not been confirmed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub conversation: Option<String>,
}

/// The file of an attachment, or of its thumbnail.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Picture {
    /// The attachment.
    pub id: AttachmentId,
    /// The media type of the file.
    pub media_type: String,
    /// The file name that an original came with.
    pub name: Option<String>,
    /// The file itself.
    pub base64: String,
}

/// The other conversations that have what is about to be forgotten.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Holders {
    /// Those that lose it too, which are the parent, the forks, copies of the history, and those that
    /// have it only from the library.
    pub losing: Vec<Conversation>,
    /// Those that keep it.
    pub keeping: Vec<Conversation>,
    /// Whether any of it is starred, and so leaves the project's library.
    #[serde(default)]
    pub leaves_library: bool,
}

/// What the user has had forgotten, and has not let back.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Forgotten {
    /// The attachments of one conversation, in order.
    pub attachments: Vec<ForgottenAttachment>,
    /// The whole conversations, latest first. They have no titles any more.
    pub conversations: Vec<Conversation>,
    /// The other conversations whose families have forgotten attachments, latest first.
    #[serde(default)]
    pub with_attachments: Vec<Conversation>,
    /// The conversations that keep something unchecked which has expired or was forgotten, latest
    /// first. They may have expired themselves. Checking all of their attachments ends that.
    #[serde(default)]
    pub with_unchecks: Vec<Conversation>,
}

/// All that is still known of a forgotten attachment.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ForgottenAttachment {
    /// The ID that it had.
    pub id: AttachmentId,
    /// The first turn of this conversation that had it, if any did.
    pub turn: Option<u32>,
}

/// Why a request failed.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Failure {
    /// The kind of cause.
    pub kind: FailureKind,
    /// The cause and the next step, in the user's language.
    pub message: String,
}

/// The causes for which a request can fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum FailureKind {
    /// No conversation goes by that name, or several do.
    UnknownConversation,
    /// The conversation has no such attachment.
    UnknownAttachment,
    /// The request makes no sense.
    BadRequest,
    /// The store cannot be read or written.
    Store,
}

impl std::ops::AddAssign for Stats {
    fn add_assign(&mut self, more: Self) {
        self.requests += more.requests;
        self.bytes_in += more.bytes_in;
        self.bytes_out += more.bytes_out;
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cache_read_tokens = self
            .cache_read_tokens
            .saturating_add(more.cache_read_tokens);
        self.cache_write_tokens = self
            .cache_write_tokens
            .saturating_add(more.cache_write_tokens);
        self.cost += more.cost;
        self.estimated_tokens_saved += more.estimated_tokens_saved;
        self.estimated_direct_cost += more.estimated_direct_cost;
        self.thinking_dropped += more.thinking_dropped;
    }
}
