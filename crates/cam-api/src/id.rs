//! Attachment IDs: `IMG-001`, `PDF-002`. Both kinds draw on one counter per family.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// The ID of an attachment within its family of conversations.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct AttachmentId {
    /// The number, which no other attachment of the family has.
    pub number: u32,
    /// The kind, which decides the prefix.
    pub kind: Kind,
}

/// Whether an attachment is an image or a PDF.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// It is an image.
    Image,
    /// It is a PDF.
    Pdf,
}

impl AttachmentId {
    /// Returns the IDs from this one to `last`, both included.
    pub fn through(self, last: Self) -> impl Iterator<Item = Self> {
        (self.number..=last.number).map(move |number| Self { number, ..self })
    }
}

impl fmt::Display for AttachmentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.kind {
            Kind::Image => "IMG",
            Kind::Pdf => "PDF",
        };
        write!(f, "{prefix}-{:03}", self.number)
    }
}

/// Accepts what people and models type: `IMG-004`, `img4`, `IMG_04`, `pdf 2`, or a bare number for an image.
impl FromStr for AttachmentId {
    type Err = NotAnId;

    fn from_str(text: &str) -> Result<Self, NotAnId> {
        let upper = text.trim().to_ascii_uppercase();
        let (kind, rest) = match upper.strip_prefix("PDF") {
            Some(rest) => (Kind::Pdf, rest),
            None => (Kind::Image, upper.strip_prefix("IMG").unwrap_or(&upper)),
        };
        let digits =
            rest.trim_start_matches(['-', '_', ' ', '#', '\u{2010}', '\u{2011}', '\u{2013}']);
        digits
            .parse()
            .map(|number| Self { number, kind })
            .map_err(|_| NotAnId(text.to_owned()))
    }
}

impl TryFrom<String> for AttachmentId {
    type Error = NotAnId;

    fn try_from(text: String) -> Result<Self, NotAnId> {
        text.parse()
    }
}

impl From<AttachmentId> for String {
    fn from(id: AttachmentId) -> Self {
        id.to_string()
    }
}

/// The error for a text that is not an ID. It holds that text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NotAnId(pub String);

impl fmt::Display for NotAnId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is not an ID such as IMG-001 or PDF-002", self.0)
    }
}

impl std::error::Error for NotAnId {}
