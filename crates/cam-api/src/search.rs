//! What a search is answered with.

use serde::{Deserialize, Serialize};

use crate::Attachment;

/// One page of the results of a search.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Found {
    /// The hits from the offset on, best first.
    pub hits: Vec<Hit>,
    /// How many hits there are on all pages.
    pub total: u32,
    /// Whether nothing has all the words, so that the hits have only some of them.
    pub partial: bool,
}

/// An attachment that a search has found, and the reason.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Hit {
    /// The attachment, as the conversation that was searched has it. If that does not have it, or
    /// everything was searched, it is as the conversation in which it first occurred has it.
    #[serde(flatten)]
    pub attachment: Attachment,
    /// The words that matched, the most telling first.
    pub matches: Vec<Excerpt>,
}

/// Words that matched, with those around them. It is never more than one line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Excerpt {
    /// The text that it is from.
    pub field: SearchField,
    /// Its pieces in order. An ellipsis stands where the line goes on.
    pub pieces: Vec<Piece>,
}

/// A piece of an excerpt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Piece {
    /// Its text, which is plain and untrusted.
    pub text: String,
    /// Whether it is what matched, and so is to be highlighted.
    pub matched: bool,
}

/// The texts by which an attachment can be found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SearchField {
    /// Its ID.
    Id,
    /// Its file name.
    Name,
    /// Its note.
    Note,
    /// What the user has said of it.
    Feedback,
    /// The text that was recognised in it.
    RecognizedText,
    /// The address of the page that it shows.
    Address,
    /// The user's prompt.
    Prompt,
    /// The name and the arguments of the tool call that gave it.
    ToolCall,
    /// What the model said about it.
    Reply,
}

impl Excerpt {
    /// Returns its pieces as one text.
    pub fn text(&self) -> String {
        let pieces = self.pieces.iter();
        pieces.map(|piece| piece.text.as_str()).collect()
    }
}
