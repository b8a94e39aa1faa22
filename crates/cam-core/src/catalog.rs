//! What is known of a family's attachments, and what the user chose for a conversation.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cam_api::{Action, AttachmentId, Kind, Note, Source};
use serde::{Deserialize, Serialize};

use crate::{hash::Digest, lift::Blob, view::PDF};

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    pub entries: BTreeMap<AttachmentId, Entry>,
    /// The attachment that a content is, or else is a view of. A view of many has none.
    pub ids: HashMap<Digest, Option<AttachmentId>>,
    pub facts: HashMap<Digest, Facts>,
}

/// An attachment. Its turn, source, name and page are those of its first occurrence.
#[derive(Debug, Clone)]
pub struct Entry {
    pub id: AttachmentId,
    pub digest: Digest,
    pub turn: u32,
    pub source: Source,
    pub name: Option<String>,
    pub page: Option<u32>,
    pub note: Option<Note>,
    /// As in `Origin`.
    pub words: String,
}

/// What a content really is, found by decoding it once.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub media_type: String,
    pub bytes: u64,
    pub width: u32,
    pub height: u32,
    pub pages: Option<u32>,
    pub animated: bool,
    /// The picture is whole, but the file does not end as it should.
    pub flawed: bool,
    /// Equal for the same pixels, however they are encoded.
    pub pixels: Option<Digest>,
    /// Completes "the file is".
    pub defect: Option<String>,
}

impl Facts {
    pub fn kind(&self) -> Kind {
        if self.media_type == PDF {
            Kind::Pdf
        } else {
            Kind::Image
        }
    }

    /// Of its base64.
    pub fn length(&self) -> u64 {
        self.bytes.div_ceil(3) * 4
    }

    pub fn blob(&self, digest: Digest) -> Blob {
        Blob {
            digest,
            length: self.length(),
        }
    }

    pub fn edge(&self) -> u64 {
        self.width.max(self.height).into()
    }
}

impl Catalog {
    /// Whether a content is an attachment itself, and not a view of one.
    pub fn entry_of(&self, digest: &Digest) -> Option<&Entry> {
        self.entries
            .get(&(*self.ids.get(digest)?)?)
            .filter(|entry| entry.digest == *digest)
    }
}

/// Pins and checks are kept apart, so that switching modes loses neither.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub auto: bool,
    pub auto_children: bool,
    pub pinned: BTreeSet<AttachmentId>,
    /// With the time in microseconds: an uncheck covers only the occurrences seen until then.
    pub unchecked: BTreeMap<AttachmentId, u64>,
    /// Counts the user's changes.
    pub revision: u64,
}

impl Selection {
    pub fn new(auto: bool) -> Self {
        Self {
            auto,
            auto_children: true,
            pinned: BTreeSet::new(),
            unchecked: BTreeMap::new(),
            revision: 0,
        }
    }

    pub fn apply(&mut self, action: Action, id: AttachmentId, now: u64) {
        match action {
            Action::Pin => drop(self.pinned.insert(id)),
            Action::Unpin => drop(self.pinned.remove(&id)),
            Action::Check => drop(self.unchecked.remove(&id)),
            Action::Uncheck => drop(self.unchecked.insert(id, now)),
        }
    }

    /// Only what is in force. A side chat or a subagent always has Auto-select on, under its parent's pins and checks.
    pub fn in_force(&self, is_child: bool) -> Self {
        let mut rules = self.clone();
        rules.auto |= is_child;
        if self.auto {
            rules.unchecked.clear();
        }
        if !rules.auto {
            rules.pinned.clear();
        }
        rules
    }
}
