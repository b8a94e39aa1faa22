//! What to change in a request, in no wire format's terms. `formats` spells it.

use std::collections::BTreeMap;

use crate::{
    hash::fold,
    lift::Blob,
    view::{PDF, Position},
};

#[derive(Debug, Default)]
pub struct Changes {
    /// To add to the system prompt.
    pub system: Option<String>,
    pub messages: BTreeMap<usize, MessageChange>,
    /// Places where the provider should keep or look for a cached prefix that ends just before, most useful first.
    pub cache_marks: Vec<Position>,
    /// Asks the provider to drop the thinking that our edits voided, rather than refuse the request.
    pub drop_voided_thinking: bool,
}

#[derive(Debug, Default)]
pub struct MessageChange {
    pub blocks: BTreeMap<usize, BlockChange>,
    /// To follow the message's own parts, in the user's role.
    pub appended: Vec<NewPart>,
    /// To follow the message, in a privileged role.
    pub system: Vec<String>,
}

#[derive(Debug)]
pub enum BlockChange {
    /// The attachment stays, after its label, perhaps with other bytes or another type.
    Send {
        label: Option<String>,
        instead: Option<File>,
    },
    Replace(Vec<NewPart>),
    Remove,
}

#[derive(Debug, Clone)]
pub enum NewPart {
    Text(String),
    File(File),
}

#[derive(Debug, Clone)]
pub struct File {
    pub blob: Blob,
    pub media_type: String,
}

impl NewPart {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::File(_) => None,
        }
    }
}

impl File {
    pub fn is_pdf(&self) -> bool {
        self.media_type == PDF
    }
}

impl Changes {
    pub fn message(&mut self, index: usize) -> &mut MessageChange {
        self.messages.entry(index).or_default()
    }

    /// All the text that is added.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.messages
            .values()
            .flat_map(MessageChange::texts)
            .chain(self.system.as_deref())
    }

    /// A key for all that the model reads differently before a message. Zero when that is nothing.
    pub fn key_before(&self, message: usize) -> u64 {
        let start = self.system.as_ref().map_or(0, |text| fold(0, text));
        self.messages
            .range(..message)
            .fold(start, |key, (&index, change)| change.fold_into(key, index))
    }
}

impl MessageChange {
    fn texts(&self) -> Vec<&str> {
        let mut texts = Vec::new();
        for change in self.blocks.values() {
            match change {
                BlockChange::Send { label, .. } => texts.extend(label.as_deref()),
                BlockChange::Replace(parts) => texts.extend(parts.iter().filter_map(NewPart::text)),
                BlockChange::Remove => {}
            }
        }
        texts.extend(self.appended.iter().filter_map(NewPart::text));
        texts.extend(self.system.iter().map(String::as_str));
        texts
    }

    pub fn fold_into(&self, key: u64, index: usize) -> u64 {
        let number = |key, number: usize| fold(key, (number as u64).to_le_bytes());
        let file = |key, file: &File| fold(fold(key, file.blob.digest.0), &file.media_type);
        let part = |key, part: &NewPart| match part {
            NewPart::Text(text) => fold(key, text),
            NewPart::File(inner) => file(key, inner),
        };
        let key =
            self.blocks
                .iter()
                .fold(number(key, index), |key, (&block, change)| match change {
                    BlockChange::Send { label, instead } => instead
                        .iter()
                        .fold(label.iter().fold(number(key, block), fold), file),
                    BlockChange::Replace(parts) => parts.iter().fold(number(key, block), part),
                    BlockChange::Remove => number(key, block),
                });
        self.system
            .iter()
            .fold(self.appended.iter().fold(key, part), fold)
    }
}
