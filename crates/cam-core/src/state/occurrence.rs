//! What is stored of each place where an attachment stands in a conversation.

use cam_api::{AttachmentId, FitCause, Reason, WaitReason};
use serde::{Deserialize, Serialize};

use super::{FetchMethod, FileInfo};
use crate::{
    hash::{Digest, Fingerprint},
    keys::PlaceKey,
    request::Position,
    units::{Revision, Tokens},
};

/// The row of one occurrence in one conversation.
#[derive(Debug, Clone, PartialEq)]
pub struct OccurrenceRecord {
    /// What the row is found by.
    pub key: RecordKey,
    /// The identity of its file. It is erased when the attachment is forgotten.
    pub digest: Option<Digest>,
    /// The attachment that it shows. Only an overview of many has none.
    pub id: Option<AttachmentId>,
    /// How it came to be there.
    pub kind: OccurrenceKind,
    /// The number of its turn.
    pub turn: u32,
    /// The revision of the selection when it was supplied. It is zero for one that was already old
    /// when it was first seen, which every uncheck therefore covers.
    pub seen: Revision,
    /// How the latest request had it.
    pub presence: Presence,
    /// Where it stood in the latest request that had it.
    pub position: Position,
    /// Roughly how much text came before it there.
    pub tokens_before: Tokens,
    /// What became of it in the latest request that the provider accepted.
    pub decision: Option<Decision>,
}

/// Identifies an occurrence within a conversation. After a rewind, a place can hold another file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordKey {
    /// Its place. For one that `cam` put back, it is the key of the message that it follows.
    pub place: PlaceKey,
    /// Its file.
    pub fingerprint: Fingerprint,
}

/// How an occurrence came to be in a history.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OccurrenceKind {
    /// The user supplied it.
    Upload,
    /// A tool returned it.
    ToolOutput,
    /// Our fetch tool returned it. It is a picture of an attachment, and never a new one.
    Fetched,
    /// `cam` put it back, since the history had lost it.
    Restored,
}

/// How a request has an occurrence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    /// The request has its bytes.
    Inline,
    /// The request has its bytes, and the format allows no text in their place.
    Fixed,
    /// The request has its place but not its bytes: the agent left a marker, or `cam` adds it.
    PlaceOnly,
    /// The request does not have it: it was compacted away, pruned or rewound.
    Absent,
}

/// What was decided for an occurrence, with the text that the model read for it.
///
/// The text is frozen: it is written again only when the fate changes. Otherwise the provider's
/// prompt cache would miss.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// Whether it is sent.
    pub fate: Fate,
    /// The number of the request in which the model's view of it last changed.
    pub since: u64,
    /// Whether it stayed past its turn by the user's choice. The user's choice then takes it out
    /// at once.
    pub is_kept: bool,
    /// Why it is still sent, if it is waiting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait_reason: Option<WaitReason>,
    /// The copy that is sent in place of the original.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy: Option<FittedCopy>,
    /// Why that copy was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fit_cause: Option<FitCause>,
    /// The text that goes before it while it is sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The text that stands in its place while it is not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<Placeholder>,
}

/// What becomes of an occurrence in a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It is sent.
    Sent,
    /// Its turn is over, and it is sent until it is out of use and leaving costs little.
    Waiting,
    /// A placeholder stands in its place.
    LeftOut(Reason),
    /// A placeholder points to another occurrence of the same picture, which is sent.
    SameAs(AttachmentId),
}

/// A stored copy of an image that was made to fit an endpoint's limits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FittedCopy {
    /// The identity of the copy.
    pub digest: Digest,
    /// What the copy is.
    pub file: FileInfo,
}

/// The text that stands where an attachment was, and what it was written for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placeholder {
    /// The fate that it explains.
    pub fate: Fate,
    /// The way of fetching that it explains.
    pub fetch_method: FetchMethod,
    /// The text.
    pub text: String,
    /// Whether the tags that the agent put around the attachment stay. They hold its path, which
    /// Codex's image tool takes for a reference.
    #[serde(default)]
    pub keeps_wrapper: bool,
}

impl Fate {
    /// Returns whether the file goes to the provider.
    pub fn is_sent(self) -> bool {
        matches!(self, Self::Sent | Self::Waiting)
    }
}

impl OccurrenceRecord {
    /// Returns the attachment that it is an occurrence of. A fetched picture is no such occurrence.
    pub fn own_id(&self) -> Option<AttachmentId> {
        match self.kind {
            OccurrenceKind::Fetched => None,
            _ => self.id,
        }
    }

    /// Returns whether the latest request had it.
    pub fn is_present(&self) -> bool {
        self.presence != Presence::Absent
    }

    /// Returns its fate in the latest request that the provider accepted.
    pub fn fate(&self) -> Option<Fate> {
        self.decision.as_ref().map(|decision| decision.fate)
    }

    /// Returns whether it has been left out from the start, for a model that could not read it.
    pub fn was_never_sent(&self) -> bool {
        self.decision.as_ref().is_some_and(|decision| {
            decision.fate == Fate::LeftOut(Reason::NoVision) && decision.label.is_none()
        })
    }

    /// Erases all that was stored of its file. The row stays, so that the place stays empty.
    pub fn forget(&mut self) {
        self.digest = None;
        if let Some(decision) = &mut self.decision {
            decision.copy = None;
            decision.fit_cause = None;
            decision.label = None;
            decision.placeholder = None;
        }
    }
}
