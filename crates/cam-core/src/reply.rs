//! Reads a reply as it passes: its words, its tool calls and the provider's usage figures.

use std::collections::BTreeMap;

use crate::{
    Phrase,
    formats::Format,
    json::{Json, quote},
    local_servers, phrase,
    units::{ByteSize, Tokens},
};

/// Longer events are pictures, which say nothing that we need.
const MAX_EVENT_BYTES: usize = 8 << 20;
/// The most that is kept of a reply's words, and of one call's arguments.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// What a reply has said so far.
#[derive(Debug, Default)]
pub struct Reply {
    /// The model's words.
    pub text: String,
    /// The tool calls that are complete.
    pub calls: Vec<ToolCall>,
    /// The tool calls whose arguments are still arriving, by the provider's index.
    open_calls: BTreeMap<u64, ToolCall>,
    /// The signatures of its thinking blocks.
    pub signatures: Vec<String>,
    /// The size of its thinking, in the form in which the agent will send that back.
    pub(crate) thinking_bytes: usize,
    /// The provider's count of the request's tokens.
    pub usage: Usage,
    /// How many thinking blocks the provider dropped from the request.
    pub thinking_dropped: u64,
    /// Whether the last event has come. The agent may then go on before the stream ends.
    pub is_done: bool,
    /// Whether the model has said why it stopped. Some servers send no last event after that.
    pub(crate) has_finish_reason: bool,
    /// The error that has ended it early: the provider's event, or our own words.
    pub error: Option<Phrase>,
    /// Whether any event has come.
    pub(crate) has_events: bool,
    /// The local server that the first event gives away.
    pub(crate) local_server: Option<&'static str>,
}

/// A tool call in a reply.
#[derive(Debug, Clone)]
pub struct ToolCall {
    /// The provider's id for the call.
    pub id: String,
    /// The name of the tool.
    pub name: String,
    /// The arguments, as JSON or as code.
    pub arguments: String,
}

impl ToolCall {
    /// Returns a call whose arguments are still to come.
    pub(crate) fn new(id: &str, name: &str) -> Self {
        Self {
            id: id.to_owned(),
            name: name.to_owned(),
            arguments: String::new(),
        }
    }
}

/// The input tokens of a request, by the provider's count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// All of them, including the two kinds below.
    pub input: Tokens,
    /// Those that were read from the cache.
    pub read: Tokens,
    /// Those that were written to the cache.
    pub written: Tokens,
}

impl Usage {
    /// Returns the tokens that were neither read from the cache nor written to it.
    pub fn uncached(self) -> Tokens {
        self.input
            .saturating_sub(self.read)
            .saturating_sub(self.written)
    }
}

impl Reply {
    /// Notes that the provider's connection has ended, which is an error unless the reply has too.
    pub fn handle_cut(&mut self, cause: Phrase) {
        if !self.is_done && self.error.is_none() {
            self.error = Some(phrase!("own-cut", cause = cause));
        }
    }

    /// Returns roughly how much it will add to the next request.
    pub(crate) fn size(&self) -> ByteSize {
        let calls = self.calls.iter().map(|call| call.arguments.len());
        let signatures = self.signatures.iter().map(String::len);
        let others: usize = calls.chain(signatures).sum();
        ByteSize((quote(&self.text).len() + self.thinking_bytes + others) as u64)
    }

    /// Returns roughly how much it has thought. Where the text is left out, the signatures show that.
    pub(crate) fn thinking_tokens(&self) -> Tokens {
        let signed: usize = self.signatures.iter().map(String::len).sum();
        Tokens::of_bytes(self.thinking_bytes.max(signed))
    }

    pub(crate) fn has_output(&self) -> bool {
        !self.text.is_empty() || !self.calls.is_empty()
    }

    pub(crate) fn push_text(&mut self, text: &str) {
        if self.text.len() < MAX_TEXT_BYTES {
            self.text.push_str(text);
        }
    }

    pub(crate) fn open_call(&mut self, index: u64, call: ToolCall) {
        // Some servers repeat the head of a call in each piece, and some give every call one index.
        let open = self.open_calls.get(&index);
        if open.is_some_and(|open| call.id.is_empty() || open.id == call.id) {
            return;
        }
        if let Some(finished) = self.open_calls.insert(index, call) {
            self.calls.push(finished);
        }
    }

    pub(crate) fn push_arguments(&mut self, index: u64, piece: &str) {
        if let Some(call) = self.open_calls.get_mut(&index)
            && call.arguments.len() < MAX_TEXT_BYTES
        {
            call.arguments.push_str(piece);
        }
    }

    pub(crate) fn close_calls(&mut self) {
        let open = std::mem::take(&mut self.open_calls);
        self.calls.extend(open.into_values());
    }
}

/// Cuts a response body into events and reads them into a [`Reply`], whatever the chunks.
#[derive(Debug)]
pub struct ReplyReader {
    /// What has been read so far.
    pub reply: Reply,
    format: Format,
    framing: Framing,
    event: Vec<u8>,
}

/// How a body is divided. Not every server labels it, so its first byte decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Framing {
    Unknown,
    OneJsonValue,
    ServerSentEvents,
}

impl ReplyReader {
    /// Returns a reader for a reply in this wire format.
    pub fn new(format: Format) -> Self {
        Self {
            reply: Reply::default(),
            format,
            framing: Framing::Unknown,
            event: Vec::new(),
        }
    }

    /// Reads the next chunk of the body.
    pub fn feed(&mut self, mut chunk: &[u8]) {
        if self.framing == Framing::Unknown {
            chunk = chunk.trim_ascii_start();
            self.framing = match chunk.first() {
                None => Framing::Unknown,
                Some(b'{' | b'[') => Framing::OneJsonValue,
                Some(_) => Framing::ServerSentEvents,
            };
        }
        if self.framing == Framing::ServerSentEvents {
            while let Some(end) = memchr::memchr(b'\n', chunk) {
                self.push(&chunk[..end]);
                self.end_event();
                chunk = &chunk[end + 1..];
            }
        }
        self.push(chunk);
    }

    /// Notes that the provider has ended the body, which it must not do in the middle of a stream.
    pub fn end_body(&mut self) {
        self.end_event();
        if self.framing != Framing::OneJsonValue && !self.reply.has_finish_reason {
            self.reply.handle_cut(phrase!("stream-unfinished"));
        }
    }

    /// Reads what has gathered since the last event. Call it when the reading stops, too.
    pub fn end_event(&mut self) {
        let data = match self.framing {
            Framing::ServerSentEvents => self.event.strip_prefix(b"data:").unwrap_or_default(),
            Framing::OneJsonValue | Framing::Unknown => &self.event,
        };
        if data.trim_ascii() == b"[DONE]" {
            self.reply.is_done = true;
        } else if !data.is_empty()
            && let Ok(json) = Json::parse(data)
        {
            if !self.reply.has_events {
                self.reply.has_events = true;
                self.reply.local_server = local_servers::recognise(&String::from_utf8_lossy(data));
            }
            self.format.read_event(&mut self.reply, json.root());
        }
        self.event.clear();
    }

    fn push(&mut self, bytes: &[u8]) {
        let room = MAX_EVENT_BYTES - self.event.len();
        self.event
            .extend_from_slice(&bytes[..bytes.len().min(room)]);
    }
}

impl std::io::Write for ReplyReader {
    fn write(&mut self, chunk: &[u8]) -> std::io::Result<usize> {
        self.feed(chunk);
        Ok(chunk.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
