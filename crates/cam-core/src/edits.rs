//! What to change in a request, in no wire format's terms. [`formats`](crate::formats) encodes it.

use std::collections::BTreeMap;

use crate::{
    access::Passage,
    hash::fold,
    keys::EditKey,
    lift::Blob,
    request::{PDF, Position},
};

/// All the changes to one request.
#[derive(Debug, Default)]
pub struct Edits {
    /// A paragraph to add to the system prompt.
    pub system_prompt: Option<String>,
    /// The changes to single messages, by index.
    pub messages: BTreeMap<usize, MessageEdit>,
    /// The positions just before which a cached prefix should end, most useful first.
    pub cache_breakpoints: Vec<Position>,
    /// Whether to ask the provider to drop the thinking that our edits voided, and not to refuse it.
    pub drop_voided_thinking: bool,
}

/// The changes to one message.
#[derive(Debug, Default)]
pub struct MessageEdit {
    /// The changes to its blocks, by index.
    pub blocks: BTreeMap<usize, BlockEdit>,
    /// Parts to add after its own, in the user's role.
    pub appended: Vec<NewPart>,
    /// Parts to add after a tool's result, in a message that is the user's and no part of a result.
    pub user_parts: Vec<NewPart>,
    /// Texts to add after the message, in a privileged role.
    pub system_texts: Vec<String>,
    /// The texts of hidden attachments in its tool results, which are cut out.
    pub hidden_passages: Vec<Passage>,
}

/// The change to one block.
#[derive(Debug)]
pub enum BlockEdit {
    /// The attachment stays.
    Keep {
        /// A text to put before it.
        label: Option<String>,
        /// Other bytes, or another media type, to send for it.
        file: Option<StoredFile>,
    },
    /// These parts take the block's place.
    Replace(Vec<NewPart>),
    /// A blank picture or PDF is sent for it, since no text can stand in its place.
    Blank,
    /// The block is taken out.
    Remove,
}

/// A part that the agent did not send.
#[derive(Debug, Clone)]
pub enum NewPart {
    /// A text.
    Text(String),
    /// An image or a PDF.
    File(StoredFile),
    /// A small picture with nothing on it.
    BlankPicture,
}

/// A file from the store that goes into a request.
#[derive(Debug, Clone)]
pub struct StoredFile {
    /// Its bytes.
    pub blob: Blob,
    /// Its media type.
    pub media_type: String,
}

impl Edits {
    /// Returns the changes to a message, for adding to them.
    pub fn message(&mut self, index: usize) -> &mut MessageEdit {
        self.messages.entry(index).or_default()
    }

    /// Returns every text that is added.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let in_messages = self.messages.values().flat_map(MessageEdit::texts);
        in_messages.chain(self.system_prompt.as_deref())
    }

    /// Returns the key of all that the model reads differently. It is zero if that is nothing.
    pub fn key(&self) -> EditKey {
        self.key_before(usize::MAX)
    }

    /// Returns the key of all that the model reads differently before a message.
    pub fn key_before(&self, message: usize) -> EditKey {
        let mut key = EditKey::default();
        if let Some(text) = &self.system_prompt {
            key = EditKey(fold(0, text));
        }
        for (&index, edit) in self.messages.range(..message) {
            key = edit.extend_key(key, index);
        }
        key
    }
}

impl MessageEdit {
    fn texts(&self) -> Vec<&str> {
        let mut texts = Vec::new();
        for edit in self.blocks.values() {
            match edit {
                BlockEdit::Keep { label, .. } => texts.extend(label.as_deref()),
                BlockEdit::Replace(parts) => texts.extend(parts.iter().filter_map(NewPart::text)),
                BlockEdit::Blank | BlockEdit::Remove => {}
            }
        }
        texts.extend(self.appended.iter().filter_map(NewPart::text));
        texts.extend(self.user_parts.iter().filter_map(NewPart::text));
        texts.extend(self.system_texts.iter().map(String::as_str));
        texts
    }

    /// Extends the key of the edits before this message. Keys are stored, so the order is fixed.
    pub fn extend_key(&self, before: EditKey, index: usize) -> EditKey {
        let mut key = fold_index(before.0, index);
        for (&block, edit) in &self.blocks {
            key = fold_index(key, block);
            match edit {
                BlockEdit::Keep { label, file } => {
                    if let Some(label) = label {
                        key = fold(key, label);
                    }
                    if let Some(file) = file {
                        key = fold_file(key, file);
                    }
                }
                BlockEdit::Replace(parts) => key = parts.iter().fold(key, fold_part),
                BlockEdit::Blank => key = fold(key, "blank"),
                BlockEdit::Remove => {}
            }
        }
        key = self.appended.iter().fold(key, fold_part);
        key = self.user_parts.iter().fold(key, fold_part);
        key = self.system_texts.iter().fold(key, fold);
        for passage in &self.hidden_passages {
            key = fold(key, passage.replacement());
        }
        EditKey(key)
    }
}

fn fold_index(key: u64, index: usize) -> u64 {
    fold(key, (index as u64).to_le_bytes())
}

fn fold_file(key: u64, file: &StoredFile) -> u64 {
    let key = fold(key, file.blob.digest.0);
    fold(key, &file.media_type)
}

fn fold_part(key: u64, part: &NewPart) -> u64 {
    match part {
        NewPart::Text(text) => fold(key, text),
        NewPart::File(file) => fold_file(key, file),
        NewPart::BlankPicture => fold(key, "blank"),
    }
}

impl NewPart {
    /// Returns the text of a text part.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::File(_) | Self::BlankPicture => None,
        }
    }
}

impl StoredFile {
    /// Returns whether the file is a PDF, which most formats write differently from an image.
    pub fn is_pdf(&self) -> bool {
        self.media_type == PDF
    }
}
