//! What is answered.

use serde::{Deserialize, Serialize};

use crate::AttachmentId;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Conversation {
    /// The agent's own thread or session id.
    pub id: String,
    /// `codex`, `claude`, `opencode`, `gemini`, `qwen`, `pi` or `other`.
    pub agent: String,
    pub parent: Option<String>,
    pub relation: Relation,
    /// The project folder and the first words.
    pub title: String,
    pub auto: bool,
    pub auto_children: bool,
    pub turns: u32,
    pub attachments: u32,
    pub created: u64,
    pub updated: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Relation {
    Root,
    Fork,
    SideChat,
    Subagent,
}

/// All that the panel shows of one conversation.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Detail {
    pub conversation: Conversation,
    /// In order of first appearance.
    pub attachments: Vec<Attachment>,
    /// Images that the request only points to (a URL or a file id). They have no ID and are left alone.
    pub references: Vec<Reference>,
    /// The first words of each turn that has an attachment.
    pub turns: Vec<Turn>,
    /// What the model asked for with `need IMG-004` in its latest reply.
    pub needed: Vec<AttachmentId>,
    pub estimate: Estimate,
    /// The latest requests, oldest first, without side requests.
    pub requests: Vec<RequestSize>,
    /// Side chats and subagents.
    pub children: Vec<Child>,
    pub notices: Vec<Notice>,
    pub stats: Stats,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Attachment {
    pub id: AttachmentId,
    pub conversation: String,
    /// Of the first occurrence, as are `source`, `name` and `page`.
    pub turn: u32,
    pub source: Source,
    pub name: Option<String>,
    /// Of a commented PDF page.
    pub page: Option<u32>,
    pub media_type: String,
    pub bytes: u64,
    /// Zero when unknown, and for a PDF.
    pub width: u32,
    pub height: u32,
    /// Of a PDF.
    pub pages: Option<u32>,
    pub note: Option<Note>,
    pub pinned: bool,
    pub checked: bool,
    /// In the latest request. Search results have none.
    pub status: Option<Status>,
    /// Why it was left out.
    pub reason: Option<Reason>,
    /// The copy that is sent in its stead.
    pub same_as: Option<AttachmentId>,
    /// How often it stands in the history.
    pub occurrences: u32,
    /// Whether the model fetched it in the latest turn.
    pub fetched: bool,
    /// Whether it comes from before the latest compaction.
    pub before_compaction: bool,
    /// The copy that went out in the original's place.
    pub fitted: Option<Fitted>,
    /// What the bytes really are, in English, when no endpoint would take them.
    pub defect: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Source {
    Upload,
    Viewed,
    Generated,
    Tool,
    WebScreenshot,
    PdfPage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Status {
    Sent,
    /// Due to leave, but still sent until that costs no prompt cache.
    Waiting,
    LeftOut,
    Duplicate,
    /// The wire format has no way to replace it.
    NotRemovable,
    /// The agent's history no longer has it, after a compaction or the agent's own pruning.
    Gone,
    /// Its turn was rewound.
    Abandoned,
}

/// Why an occurrence is a placeholder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Reason {
    EarlierTurn,
    Unchecked,
    /// An answered tool image in a long turn.
    Shed,
    Budget,
    /// The model takes no images.
    NoVision,
    Broken,
    /// The endpoint refused it, although it looks sound.
    Refused,
    Forgotten,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Note {
    /// `character`, `place`, `screen`, `document` or `other`.
    pub kind: Option<String>,
    pub name: Option<String>,
    pub text: String,
    pub feedback: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Fitted {
    pub media_type: String,
    pub bytes: u64,
    pub width: u32,
    pub height: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Reference {
    pub turn: u32,
    /// The file id, or the URL without its query.
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Turn {
    pub number: u32,
    pub words: String,
}

/// The first request of the next turn, as the planner would make it now.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Estimate {
    pub bytes: u64,
    /// Its size if everything were sent.
    pub full_bytes: u64,
    pub budget_bytes: u64,
    /// Pins that the budget would leave out.
    pub pins_over_budget: Vec<AttachmentId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RequestSize {
    pub at: u64,
    pub turn: u32,
    /// As the agent sent it, and as it went out; both decoded.
    pub bytes_in: u64,
    pub bytes_out: u64,
    pub sent: u32,
    pub left_out: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Child {
    pub conversation: Conversation,
    pub last_request: Option<RequestSize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Notice {
    pub at: u64,
    pub kind: NoticeKind,
    /// The cause in English, or the number of blocks for `ThinkingDropped`. Never conversation content.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum NoticeKind {
    /// The request went out as it came.
    NotRewritten,
    /// An attachment could not be written to disk, so it stays in every request.
    NotStored,
    ThinkingDropped,
    /// The endpoint refused the request, and it went again with other limits.
    Recovered,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Stats {
    pub requests: u64,
    /// Measured: as the agent sent them, and as they went out.
    pub bytes_in: u64,
    pub bytes_out: u64,
    /// From the provider's usage figures. `input_tokens` includes both cache figures.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// Those figures at list-price ratios, counted in uncached input tokens.
    pub cost: f64,
    /// Image tokens left out, less the text that was added. Negative for a loss.
    pub estimated_tokens_saved: i64,
    /// What the same conversation would have cost without the engine, in the unit of `cost`.
    pub estimated_direct_cost: f64,
    pub thinking_dropped: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LearnedLimit {
    pub upstream: String,
    pub model: String,
    /// As in `config.toml`: `request_bytes`, `images`, `image_bytes`, `image_edge`...
    pub limit: String,
    pub value: u64,
    pub expires: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Picture {
    pub id: AttachmentId,
    pub media_type: String,
    pub base64: String,
}

/// Why a request failed.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Failure {
    pub kind: FailureKind,
    /// Names the cause and the next step, in the user's language.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum FailureKind {
    UnknownConversation,
    UnknownAttachment,
    BadRequest,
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
