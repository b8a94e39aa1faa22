//! What is known of a family's files.

use std::collections::{BTreeMap, HashMap};

use cam_api::{AttachmentId, Kind, Note};
use serde::{Deserialize, Serialize};

use super::IdSet;
use crate::{hash::Digest, history::Origin, keys::ConversationKey, request::PDF, units::ByteSize};

/// The part of a family's attachments and other files that has been loaded for one job.
#[derive(Debug, Clone, Default)]
pub struct Catalog {
    attachments: BTreeMap<u32, StoredAttachment>,
    files: HashMap<Digest, KnownFile>,
}

/// What a file is to a family.
#[derive(Debug, Clone)]
pub enum KnownFile {
    /// It is an attachment.
    Attachment(AttachmentId),
    /// The fetch tool made it from an attachment: it is a region, a page or a fitted copy.
    Fetched {
        /// The attachment that it shows, or `None` for an overview of many.
        of: Option<AttachmentId>,
        /// What the file is.
        file: FileInfo,
    },
    /// It showed this attachment, or many, and the user has had it forgotten.
    Forgotten(Option<AttachmentId>),
    /// It is hidden, and this request cannot lift that even if it is the user's upload.
    Withheld(Option<AttachmentId>),
}

/// An attachment, with all that is stored of it.
#[derive(Debug, Clone)]
pub struct StoredAttachment {
    /// Its ID in its family.
    pub id: AttachmentId,
    /// The identity of its file.
    pub digest: Digest,
    /// What its file is.
    pub file: FileInfo,
    /// The conversation in which it first occurred.
    pub conversation: ConversationKey,
    /// The turn in which it first occurred.
    pub turn: u32,
    /// Where its first occurrence came from.
    pub origin: Origin,
    /// What the model or the user has written about it.
    pub note: Option<Note>,
    /// The most telling line of the text that was recognised in it. It is untrusted.
    pub headline: Option<String>,
}

/// What a file really is, which is found by decoding it once.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileInfo {
    /// Its media type, judged by its bytes.
    pub media_type: String,
    /// Its size.
    pub bytes: ByteSize,
    /// Its width in pixels. It is zero for a PDF, and where it is unknown.
    pub width: u32,
    /// Its height in pixels, likewise.
    pub height: u32,
    /// The number of a PDF's pages.
    pub pages: Option<u32>,
    /// Whether it has several frames.
    pub animated: bool,
    /// Whether the picture is whole, but the file does not end as it should.
    pub flawed: bool,
    /// A hash that is equal for the same pixels, however they are encoded.
    pub pixels: Option<Digest>,
    /// Why no endpoint would take it, in words that complete "the file is".
    pub defect: Option<String>,
    /// The name by which the defect is translated. Verdicts from before format 3 have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub defect_kind: Option<String>,
    /// The version of the decoders that gave this verdict. It is zero for a verdict from before
    /// format 3, and for a file that could not be decoded to its end.
    pub decoder: u32,
}

impl StoredAttachment {
    /// Returns whether its note says what it shows. A note may hold nothing but feedback.
    pub fn is_described(&self) -> bool {
        let note = self.note.as_ref();
        note.is_some_and(|note| note.name.is_some() || !note.text.is_empty())
    }
}

impl FileInfo {
    /// Returns whether it is an image or a PDF.
    pub fn kind(&self) -> Kind {
        if self.media_type == PDF {
            Kind::Pdf
        } else {
            Kind::Image
        }
    }

    /// Returns the size of its base64.
    pub fn encoded_size(&self) -> ByteSize {
        self.bytes.encoded()
    }

    /// Returns its longer edge, in pixels.
    pub fn edge(&self) -> u64 {
        self.width.max(self.height).into()
    }

    /// Returns its shorter edge in pixels, if it is an image of a known size.
    pub fn short_edge(&self) -> Option<u32> {
        Some(self.width.min(self.height)).filter(|&edge| edge > 0)
    }
}

impl Catalog {
    /// Adds an attachment, or replaces what was known of it.
    pub fn add_attachment(&mut self, attachment: StoredAttachment) {
        self.files
            .insert(attachment.digest, KnownFile::Attachment(attachment.id));
        self.attachments.insert(attachment.id.number, attachment);
    }

    /// Adds a file that is not an attachment.
    pub fn add_file(&mut self, digest: Digest, file: KnownFile) {
        self.files.entry(digest).or_insert(file);
    }

    /// Treats some attachments as forgotten, although the family still has them.
    pub fn forget(&mut self, ids: &IdSet) {
        let forgotten = self
            .attachments
            .extract_if(.., |&number, _| ids.contains_number(number));
        for (_, attachment) in forgotten {
            self.files
                .insert(attachment.digest, KnownFile::Forgotten(Some(attachment.id)));
        }
    }

    /// Keeps a file out of this request, under the ID that it was forgotten with.
    pub fn withhold(&mut self, digest: Digest) {
        let id = match self.known_file(digest) {
            Some(&KnownFile::Forgotten(id)) => id,
            _ => None,
        };
        self.files.insert(digest, KnownFile::Withheld(id));
    }

    /// Returns what a file is to the family.
    pub fn known_file(&self, digest: Digest) -> Option<&KnownFile> {
        self.files.get(&digest)
    }

    /// Returns an attachment by its ID.
    pub fn attachment(&self, id: AttachmentId) -> Option<&StoredAttachment> {
        self.attachment_numbered(id.number)
    }

    /// Returns an attachment by the number of its ID.
    pub fn attachment_numbered(&self, number: u32) -> Option<&StoredAttachment> {
        self.attachments.get(&number)
    }

    /// Returns what a stored file is.
    pub fn file_info(&self, digest: Digest) -> Option<&FileInfo> {
        match self.known_file(digest)? {
            KnownFile::Attachment(id) => Some(&self.attachment(*id)?.file),
            KnownFile::Fetched { file, .. } => Some(file),
            KnownFile::Forgotten(_) | KnownFile::Withheld(_) => None,
        }
    }
}
