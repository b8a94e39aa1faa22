//! Follows a reply as it passes: its words, its tool calls and the provider's usage figures.

use std::collections::BTreeMap;

use crate::{json::Json, view::Format};

/// Longer events are pictures, which say nothing that we need.
const MAX_EVENT: usize = 8 << 20;
/// Of the words, and of one call's arguments.
const MAX_TEXT: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    /// Those that are complete.
    pub calls: Vec<Call>,
    open_calls: BTreeMap<u64, Call>,
    pub signatures: Vec<String>,
    pub usage: Usage,
    pub thinking_dropped: u64,
    /// The last event has come, so the agent may go on without waiting for the stream to end.
    pub done: bool,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

/// Input tokens. `input` includes those read from and written to the cache.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub read: u64,
    pub written: u64,
}

impl Reply {
    pub fn has_output(&self) -> bool {
        !self.text.is_empty() || !self.calls.is_empty()
    }

    pub(crate) fn say(&mut self, text: &str) {
        if self.text.len() < MAX_TEXT {
            self.text.push_str(text);
        }
    }

    pub(crate) fn open_call(&mut self, index: u64, call: Call) {
        // Some servers repeat the head of a call in each piece, and some give every call one index.
        if self
            .open_calls
            .get(&index)
            .is_none_or(|open| !call.id.is_empty() && open.id != call.id)
        {
            self.calls.extend(self.open_calls.insert(index, call));
        }
    }

    pub(crate) fn continue_call(&mut self, index: u64, piece: &str) {
        if let Some(call) = self
            .open_calls
            .get_mut(&index)
            .filter(|call| call.arguments.len() < MAX_TEXT)
        {
            call.arguments.push_str(piece);
        }
    }

    pub fn close_calls(&mut self) {
        self.calls
            .extend(std::mem::take(&mut self.open_calls).into_values());
    }
}

/// Cuts a response body into events, whatever its chunks.
#[derive(Debug)]
pub struct Follower {
    pub reply: Reply,
    format: Format,
    /// Server-sent events, known by not starting as JSON does. Servers do not all label them.
    streamed: Option<bool>,
    line: Vec<u8>,
}

impl Follower {
    pub fn new(format: Format) -> Self {
        Self {
            reply: Reply::default(),
            format,
            streamed: None,
            line: Vec::new(),
        }
    }

    pub fn feed(&mut self, mut chunk: &[u8]) {
        self.streamed = self.streamed.or(chunk
            .trim_ascii_start()
            .first()
            .map(|first| !b"{[".contains(first)));
        while let Some(end) = memchr::memchr(b'\n', chunk).filter(|_| self.streamed == Some(true)) {
            self.hold(&chunk[..end]);
            self.end_event();
            chunk = &chunk[end + 1..];
        }
        self.hold(chunk);
    }

    /// Also to be called at the end of the body.
    pub fn end_event(&mut self) {
        let data = if self.streamed == Some(true) {
            self.line.strip_prefix(b"data:")
        } else {
            Some(&self.line[..])
        };
        match data.map(|data| (data.trim_ascii(), Json::parse(data))) {
            Some((b"[DONE]", _)) => self.reply.done = true,
            Some((_, Ok(json))) => self.format.follow(&mut self.reply, json.root()),
            _ => {}
        }
        self.line.clear();
    }

    fn hold(&mut self, bytes: &[u8]) {
        self.line
            .extend_from_slice(&bytes[..bytes.len().min(MAX_EVENT - self.line.len())]);
    }
}

impl std::io::Write for Follower {
    fn write(&mut self, chunk: &[u8]) -> std::io::Result<usize> {
        self.feed(chunk);
        Ok(chunk.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
