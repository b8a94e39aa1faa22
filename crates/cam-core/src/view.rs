//! The neutral view of a request, which `formats` reads from each wire format.

use serde::{Deserialize, Serialize};

use crate::json::Value;

pub const PDF: &str = "application/pdf";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Responses,
    Messages,
    Chat,
    Gemini,
}

pub struct View<'a> {
    pub format: Format,
    /// The object that holds the history.
    pub root: Value<'a>,
    pub history: Value<'a>,
    pub messages: Vec<Message<'a>>,
    pub model: &'a str,
    /// The server holds the history, and these are only the messages to add to it.
    pub increment: bool,
    /// The lists of tools.
    pub tools: Vec<Value<'a>>,
    /// Whether a privileged message may stand in the middle of the history.
    pub takes_system: bool,
    /// Seconds for which the provider will cache this request, if it will.
    pub cache_lifetime: Option<u64>,
}

impl<'a> View<'a> {
    pub fn blocks(&self) -> impl Iterator<Item = &Block<'a>> {
        self.messages.iter().flat_map(|message| &message.blocks)
    }

    /// Stands for a body that cannot be read.
    pub fn empty(format: Format) -> Self {
        Self {
            format,
            root: Value::default(),
            history: Value::default(),
            messages: Vec::new(),
            model: "",
            increment: false,
            tools: Vec::new(),
            takes_system: false,
            cache_lifetime: None,
        }
    }
}

pub struct Message<'a> {
    pub node: Value<'a>,
    pub role: Role,
    /// The array of parts, or a string that stands for one text part.
    pub content: Value<'a>,
    /// In order, with a tool result's parts after the result.
    pub blocks: Vec<Block<'a>>,
    /// These two are empty unless the agent gives them.
    pub id: &'a str,
    pub turn_id: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    /// In the user's role, but declared to be the agent's own.
    Context,
    Assistant,
    Tool,
    /// What stands for the history before a compaction, in a form that only the provider reads.
    Summary,
}

pub struct Block<'a> {
    pub node: Value<'a>,
    pub part: Part<'a>,
    /// The index of the `Part::Result` block that holds this one.
    pub within: Option<usize>,
}

pub enum Part<'a> {
    Text(Value<'a>),
    Media(Media<'a>),
    /// An image or a file that is only pointed to.
    Reference(Value<'a>),
    /// `arguments` is an object, or a string of JSON or of code.
    Call {
        id: &'a str,
        name: &'a str,
        arguments: Value<'a>,
    },
    /// Where the format has no call ids, the tool's name stands for one.
    Result {
        call: &'a str,
    },
    Thinking {
        signature: &'a str,
    },
    Other,
}

#[derive(Clone, Copy, Default)]
pub struct Media<'a> {
    /// A string of base64, or a data URL.
    pub data: Value<'a>,
    /// Missing where a data URL says it.
    pub media_type: Value<'a>,
    pub name: Value<'a>,
    /// The format allows no text in its place.
    pub fixed: bool,
}

impl<'a> Media<'a> {
    pub fn is_url(&self) -> bool {
        self.data.raw().starts_with(b"data:")
    }

    /// The type that the agent claims, in lower case.
    pub fn declared(&self) -> String {
        let raw = self
            .data
            .raw()
            .strip_prefix(b"data:")
            .unwrap_or(self.media_type.raw());
        let claimed = raw
            .iter()
            .take(100)
            .take_while(|byte| !b";,".contains(byte))
            .filter(|&&byte| byte != b'\\');
        claimed
            .map(|byte| char::from(byte.to_ascii_lowercase()))
            .collect()
    }

    /// Audio, video and text files are not ours to manage.
    pub fn into_part(self) -> Part<'a> {
        let declared = self.declared();
        let ours = self.fixed || declared.starts_with("image/") || declared == PDF;
        if ours && self.data.is_string() {
            Part::Media(self)
        } else {
            Part::Other
        }
    }
}

impl<'a> Message<'a> {
    pub fn new(node: Value<'a>, role: Role, content: Value<'a>) -> Self {
        Self {
            node,
            role,
            content,
            blocks: Vec::with_capacity(1),
            id: "",
            turn_id: "",
        }
    }

    /// Returns the block's index.
    pub fn push(&mut self, node: Value<'a>, part: Part<'a>, within: Option<usize>) -> usize {
        self.blocks.push(Block { node, part, within });
        self.blocks.len() - 1
    }

    /// Adds a list of parts, or a string that stands for one.
    pub fn push_all(
        &mut self,
        parts: Value<'a>,
        within: Option<usize>,
        read: impl Fn(Value<'a>) -> Part<'a>,
    ) {
        if parts.is_string() {
            self.push(parts, Part::Text(parts), within);
        }
        for part in parts.items() {
            self.push(part, read(part), within);
        }
    }

    /// The texts outside tool results.
    pub fn texts(&self) -> impl DoubleEndedIterator<Item = Value<'a>> {
        self.blocks
            .iter()
            .filter(|block| block.within.is_none())
            .filter_map(Block::text)
    }
}

impl<'a> Block<'a> {
    pub fn text(&self) -> Option<Value<'a>> {
        match self.part {
            Part::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn media(&self) -> Option<Media<'a>> {
        match self.part {
            Part::Media(media) => Some(media),
            _ => None,
        }
    }
}

/// A block of a message, or with no block the message's end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub message: usize,
    pub block: Option<usize>,
}

impl Position {
    pub fn order(self) -> (usize, usize) {
        (self.message, self.block.unwrap_or(usize::MAX))
    }
}
