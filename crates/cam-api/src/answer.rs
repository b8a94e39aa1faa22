//! The answer to a [`Request`](crate::Request).

use serde::Serialize;

use crate::{
    AttachmentId, Conversation, Detail, Estimate, Holders, LearnedLimit, LibraryItem, LogEntry,
    OcrState, Overview, PageText, Picture, Stats, StatsGroup,
};

/// What a request is answered with. Its JSON is that of the value inside, and each operation says
/// which that is.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Answer {
    /// A change was made, and there is nothing to say about it.
    Done,
    /// A list of conversations.
    Conversations(Vec<Conversation>),
    /// All that is shown of one conversation.
    Detail(Box<Detail>),
    /// The attachments that a choice applied to.
    Ids(Vec<AttachmentId>),
    /// One page of a search's hits.
    Found(crate::Found),
    /// The thumbnails of some attachments.
    Thumbnails(Vec<Picture>),
    /// What a choice would make of the next request.
    Estimate(Estimate),
    /// An attachment's own file, or a picture of one of its pages.
    Original(Picture),
    /// The totals of some requests.
    Stats(Stats),
    /// The same by day or by conversation.
    StatsGroups(Vec<StatsGroup>),
    /// What happened to some requests.
    Log(Vec<LogEntry>),
    /// The state of the store as a whole.
    Overview(Overview),
    /// Starred attachments.
    Library(Vec<LibraryItem>),
    /// How many attachments were deleted.
    Deleted(u32),
    /// How many forgotten attachments may come back.
    Undone(u32),
    /// What could be let back.
    Forgotten(crate::Forgotten),
    /// The other conversations that a forgetting concerns.
    Holders(Holders),
    /// How far an import has come.
    Import(crate::ImportProgress),
    /// The limits that refusals have shown.
    Limits(Vec<LearnedLimit>),
    /// The state of text recognition.
    Ocr(OcrState),
    /// Whether text recognition is to be mentioned.
    OcrHint(bool),
    /// The text of an attachment.
    Text(Vec<PageText>),
}
