//! A model request in the form that is the same for every wire format.
//!
//! [`formats`](crate::formats) builds it. It borrows from the JSON index, so each part knows the
//! bytes that it came from and can be replaced in place.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{formats::Format, json::Value, units::Tokens};

/// The media type of a PDF.
pub const PDF: &str = "application/pdf";

/// What a request says outside its body. On a WebSocket it is the head of the upgrade.
#[derive(Clone)]
pub struct RequestHead {
    /// The wire format, which the path gives away.
    pub format: Format,
    /// The upstream's host, with its port if the URL names one.
    pub upstream: String,
    /// The path of the URL.
    pub path: String,
    /// The headers, with their names in lower case. They hold credentials, so there is no `Debug`.
    pub headers: Vec<(String, String)>,
}

impl RequestHead {
    /// Returns the first header with this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(own, _)| own == name)?;
        Some(value)
    }
}

/// The body of a model request.
pub struct ParsedRequest<'a> {
    /// The wire format that it was read from.
    pub format: Format,
    /// The JSON object that holds the history.
    pub root: Value<'a>,
    /// The JSON array of messages.
    pub history: Value<'a>,
    /// The messages, one for each item of `history`.
    pub messages: Vec<Message<'a>>,
    /// The name of the model.
    pub model: &'a str,
    /// Whether the server holds the history, so that these messages are only added to it.
    pub is_increment: bool,
    /// The JSON arrays in which the request lists its tools.
    pub tool_lists: Vec<Value<'a>>,
    /// For how long the request asks to be cached.
    pub caching: Caching,
}

/// What a request says about the provider's prompt cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caching {
    /// The provider caches only on request, and this request does not ask.
    Off,
    /// The request says nothing, so the endpoint's default applies.
    Default,
    /// The request names a lifetime.
    For(Duration),
}

impl<'a> ParsedRequest<'a> {
    /// Returns a request without messages, which stands in for a body that cannot be read.
    pub fn empty(format: Format) -> Self {
        Self {
            format,
            root: Value::default(),
            history: Value::default(),
            messages: Vec::new(),
            model: "",
            is_increment: false,
            tool_lists: Vec::new(),
            caching: Caching::Default,
        }
    }

    /// Returns the blocks of all messages, in order.
    pub fn blocks(&self) -> impl Iterator<Item = &Block<'a>> {
        self.messages.iter().flat_map(|message| &message.blocks)
    }

    /// Returns the block at a place.
    pub fn block(&self, at: BlockIndex) -> &Block<'a> {
        &self.messages[at.message].blocks[at.block]
    }

    /// Returns the messages in one role, each with its index.
    pub fn messages_of(&self, role: Role) -> impl Iterator<Item = (usize, &Message<'a>)> {
        let indexed = self.messages.iter().enumerate();
        indexed.filter(move |(_, message)| message.role == role)
    }

    /// Returns whether the request offers the model any tool.
    pub fn has_tools(&self) -> bool {
        self.tool_lists.iter().any(|list| list.at(0).exists())
    }

    /// Returns whether a text appears anywhere in the definitions of the tools.
    pub fn tools_mention(&self, text: &str) -> bool {
        self.tool_lists.iter().any(|list| list.contains(text))
    }

    /// Returns whether the history has a block of signed thinking.
    pub fn has_thinking(&self) -> bool {
        self.blocks().any(Block::is_thinking)
    }

    /// Returns the id of the model's latest tool call.
    pub fn latest_call_id(&self) -> Option<&'a str> {
        let messages = self.messages.iter().rev();
        let mut blocks = messages.flat_map(|message| &message.blocks);
        blocks.find_map(|block| match block.part {
            Part::ToolCall { id, .. } => Some(id),
            _ => None,
        })
    }

    /// Returns whether the agent itself puts a system message after the first of the user's.
    pub fn has_late_system_message(&self) -> bool {
        self.messages
            .iter()
            .skip_while(|message| message.role != Role::User)
            .any(|message| message.role == Role::System && !message.blocks.is_empty())
    }
}

/// One item of a history.
pub struct Message<'a> {
    /// The JSON object of the whole message.
    pub node: Value<'a>,
    /// Who the message is from.
    pub role: Role,
    /// The JSON array of its parts, or a string that stands for one text part.
    pub content: Value<'a>,
    /// Its parts in order. The parts inside a tool result follow that result.
    pub blocks: Vec<Block<'a>>,
    /// The agent's id for the message. It is empty unless the agent gives one.
    pub id: &'a str,
    /// The agent's id for the message's turn. It is empty unless the agent gives one.
    pub turn_id: &'a str,
}

/// Who a message is from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The operator, in a privileged role such as `system` or `developer`.
    System,
    /// The user, or the agent in the user's name.
    User,
    /// The agent, in a message that has the user's role but is declared to be the agent's own.
    Context,
    /// The model.
    Assistant,
    /// A tool.
    Tool,
    /// The provider, in a sealed item that stands for the history before a compaction.
    Summary,
}

impl<'a> Message<'a> {
    pub(crate) fn new(node: Value<'a>, role: Role, content: Value<'a>) -> Self {
        Self {
            node,
            role,
            content,
            blocks: Vec::with_capacity(1),
            id: "",
            turn_id: "",
        }
    }

    /// Adds a block, and returns its index.
    pub(crate) fn push(&mut self, node: Value<'a>, part: Part<'a>, within: Option<usize>) -> usize {
        self.blocks.push(Block { node, part, within });
        self.blocks.len() - 1
    }

    /// Adds a list of parts, or a string that stands for one.
    pub(crate) fn push_all(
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

    /// Returns the blocks outside tool results.
    pub fn own_blocks(&self) -> impl Iterator<Item = &Block<'a>> {
        self.blocks.iter().filter(|block| block.within.is_none())
    }

    /// Returns the texts outside tool results.
    pub fn texts(&self) -> impl Iterator<Item = Value<'a>> {
        self.own_blocks().filter_map(Block::text)
    }

    /// Returns whether the message holds the result of a tool call.
    pub fn has_tool_result(&self) -> bool {
        self.blocks.iter().any(Block::is_tool_result)
    }

    /// Returns whether the message holds an image or a PDF.
    pub fn has_media(&self) -> bool {
        self.blocks.iter().any(|block| block.media().is_some())
    }
}

/// One part of a message, with the bytes that it came from.
pub struct Block<'a> {
    /// The JSON value of the whole part.
    pub node: Value<'a>,
    /// What the part is.
    pub part: Part<'a>,
    /// The index of the tool result that holds this block, if one does.
    pub within: Option<usize>,
}

impl<'a> Block<'a> {
    /// Returns the JSON string of a text part.
    pub fn text(&self) -> Option<Value<'a>> {
        match self.part {
            Part::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Returns the file of an image or PDF part.
    pub fn media(&self) -> Option<Media<'a>> {
        match self.part {
            Part::Media(media) => Some(media),
            _ => None,
        }
    }

    /// Returns whether the block is signed thinking.
    pub fn is_thinking(&self) -> bool {
        matches!(self.part, Part::Thinking { .. })
    }

    /// Returns roughly how much thinking the block holds.
    pub fn thinking_tokens(&self) -> Tokens {
        match self.part {
            Part::Thinking { bytes, .. } => Tokens::of_bytes(bytes),
            _ => Tokens::ZERO,
        }
    }

    /// Returns whether the block is the result of a tool call.
    pub fn is_tool_result(&self) -> bool {
        matches!(self.part, Part::ToolResult { .. })
    }
}

/// The kinds of part that the rules tell apart.
pub enum Part<'a> {
    /// A text, as a JSON string.
    Text(Value<'a>),
    /// An image or a PDF whose bytes are in the request.
    Media(Media<'a>),
    /// The URL or the file id of an image or a file whose bytes are elsewhere.
    Reference(Value<'a>),
    /// The model's call of a tool.
    ToolCall {
        /// The id of the call. Where the format has none, the tool's name stands in.
        id: &'a str,
        /// The name of the tool.
        name: &'a str,
        /// An object, or a string of JSON or of code.
        arguments: Value<'a>,
    },
    /// The result of a tool call.
    ToolResult {
        /// The id of the call that it answers.
        call: &'a str,
    },
    /// The model's reasoning, which the provider has signed.
    Thinking {
        /// The provider's signature. It is empty where replies are not searched for signatures.
        signature: &'a str,
        /// The length of the reasoning. Where its text is a summary or is missing, the signature
        /// holds all of it.
        bytes: usize,
    },
    /// Anything else, which is left alone.
    Other,
}

/// An image or a PDF as a request carries it.
#[derive(Clone, Copy, Default)]
pub struct Media<'a> {
    /// A JSON string of base64, or a data URL.
    pub data: Value<'a>,
    /// The JSON string of its media type. It is missing where a data URL states the type.
    pub media_type: Value<'a>,
    /// The JSON string of its file name, if it has one.
    pub name: Value<'a>,
    /// Whether the format allows no text in its place.
    pub is_fixed: bool,
}

impl<'a> Media<'a> {
    /// Returns whether `data` is a data URL.
    pub fn is_url(&self) -> bool {
        self.data.raw().starts_with(b"data:")
    }

    /// Returns the media type that the agent claims, in lower case.
    pub fn declared_type(&self) -> String {
        const LONGEST: usize = 100;
        let in_url = self.data.raw().strip_prefix(b"data:");
        let raw = in_url.unwrap_or(self.media_type.raw());
        raw.iter()
            .take(LONGEST)
            .take_while(|byte| !b";,".contains(byte))
            .filter(|&&byte| byte != b'\\')
            .map(|byte| char::from(byte.to_ascii_lowercase()))
            .collect()
    }

    /// Makes a part of it. Audio, video and text files are not attachments, and are left alone.
    pub(crate) fn into_part(self) -> Part<'a> {
        let declared = self.declared_type();
        let is_attachment = self.is_fixed || declared.starts_with("image/") || declared == PDF;
        if is_attachment && self.data.is_string() {
            Part::Media(self)
        } else {
            Part::Other
        }
    }
}

/// Where a block stands in a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockIndex {
    /// The index of its message.
    pub message: usize,
    /// Its index among that message's blocks.
    pub block: usize,
}

/// A place where an attachment stands or can be added: a block, or the end of a message.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The index of the message.
    pub message: usize,
    /// The index of the block, or `None` for the end of the message.
    pub block: Option<usize>,
}

impl Position {
    /// Returns the position after a message's last block.
    pub fn end_of(message: usize) -> Self {
        Self {
            message,
            block: None,
        }
    }

    /// Returns a key that sorts positions in the order in which the model reads them.
    pub fn order(self) -> (usize, usize) {
        (self.message, self.block.unwrap_or(usize::MAX))
    }
}

impl From<BlockIndex> for Position {
    fn from(index: BlockIndex) -> Self {
        Self {
            message: index.message,
            block: Some(index.block),
        }
    }
}
