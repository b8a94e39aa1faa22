//! Reads the start of a successful response, which may still turn out to be a refusal.

use std::{borrow::Cow, ops::Range};

use crate::{
    formats::is_error,
    json::{Json, Value},
    pattern::pattern,
};

/// What a response has said so far.
#[derive(Debug, PartialEq, Eq)]
pub enum Opening<'a> {
    /// The model has not begun to answer.
    Waiting {
        /// How many bytes only keep the connection alive. The rest is an event that is not complete.
        idle_bytes: usize,
    },
    /// An error stands in place of the answer.
    Error {
        /// How many bytes come before the error's event.
        idle_bytes: usize,
        /// The error.
        text: &'a [u8],
    },
    /// The model has begun to answer, or the body is of a kind that is not known.
    Answer {
        /// How many bytes come before the answer's first event.
        idle_bytes: usize,
    },
}

impl<'a> Opening<'a> {
    /// Reads the first bytes of a body, which is a stream of events or one JSON value.
    pub fn of(body: &'a [u8]) -> Self {
        let start = body.len() - body.trim_ascii_start().len();
        if matches!(body.get(start), None | Some(b'{' | b'[')) {
            return Self::of_json(&body[start..], start);
        }
        let mut idle_bytes = 0;
        let mut position = 0;
        let mut is_in_event = false;
        for line in body.split_inclusive(|&byte| byte == b'\n') {
            position += line.len();
            if let Some(data) = line.strip_prefix(b"data:") {
                match Json::parse(data) {
                    Ok(json) if is_error(json.root()) => {
                        let text = data.trim_ascii();
                        return Self::Error { idle_bytes, text };
                    }
                    Ok(json) if is_prelude(json.root()) => {}
                    Err(_) if !line.ends_with(b"\n") || data.trim_ascii().is_empty() => {}
                    _ => return Self::Answer { idle_bytes },
                }
            }
            if !line.ends_with(b"\n") {
                break;
            }
            if line.trim_ascii().is_empty() {
                is_in_event = false;
            } else if !line.starts_with(b":") {
                is_in_event = true;
            }
            if !is_in_event {
                idle_bytes = position;
            }
        }
        Self::Waiting { idle_bytes }
    }

    /// Returns how many bytes at the start say nothing, so that they can be relayed in any case.
    pub fn idle_bytes(&self) -> usize {
        let (Self::Waiting { idle_bytes }
        | Self::Error { idle_bytes, .. }
        | Self::Answer { idle_bytes }) = self;
        *idle_bytes
    }

    fn of_json(text: &'a [u8], idle_bytes: usize) -> Self {
        match Json::parse(text) {
            // Gemini streams one array where it is not asked for events.
            Ok(json) if is_error(json.root().at(0).or(json.root())) => {
                Self::Error { idle_bytes, text }
            }
            Ok(_) => Self::Answer { idle_bytes },
            Err(_) if is_array_of_answers(text) => Self::Answer { idle_bytes },
            Err(_) => Self::Waiting { idle_bytes },
        }
    }
}

/// An array is complete only when the reply ends, so its first key has to tell.
fn is_array_of_answers(text: &[u8]) -> bool {
    let start = first_words(text);
    let first_key = pattern!(r#"^\[\s*\{\s*"(\w+)""#).captures(&start);
    first_key.is_some_and(|key| &key[1] != "error")
}

/// Returns whether an event that is not complete is known to hold no output. Waiting for its end then
/// delays nothing. Such an event can be long, since it repeats the request's instructions and tools.
pub fn begins_without_output(event: &[u8]) -> bool {
    let name = pattern!(
        r#"^(event: ?|data: ?\{"type": ?")(error|response\.(created|in_progress|failed))\b"#
    );
    name.is_match(&first_words(event))
}

fn first_words(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&bytes[..bytes.len().min(64)])
}

/// Returns where Anthropic's `message_start` stands among some whole events. A stream may have only
/// one, so that of a retry must be left out.
pub fn find_message_start(events: &[u8]) -> Option<Range<usize>> {
    let mut start = 0;
    let mut end = 0;
    let mut is_found = false;
    for line in events.split_inclusive(|&byte| byte == b'\n') {
        end += line.len();
        if let Some(data) = line.strip_prefix(b"data:") {
            is_found = Json::parse(data).is_ok_and(|json| is_message_start(json.root()));
        } else if line.trim_ascii().is_empty() {
            if is_found {
                return Some(start..end);
            }
            start = end;
        }
    }
    None
}

/// Returns whether an event says nothing, so that the reply to a retry can follow it.
fn is_prelude(event: Value<'_>) -> bool {
    match event.get("type").word() {
        "ping" | "keepalive" => true,
        "response.created" | "response.in_progress" | "response.queued" => true,
        "response.metadata" | "codex.rate_limits" => true,
        "" => is_empty_chunk(event),
        _ => is_message_start(event),
    }
}

fn is_message_start(event: Value<'_>) -> bool {
    let content = event.get("message").get("content");
    event.get("type").word() == "message_start" && !content.at(0).exists()
}

/// A stream of Chat Completions opens with a chunk that has no choice, or that only names the role.
fn is_empty_chunk(event: Value<'_>) -> bool {
    let is_empty = |value: Value<'_>| !value.exists() || value.source() == b"\"\"";
    let says_nothing = |choice: Value<'_>| {
        let delta = choice.get("delta");
        let mut members = delta.members();
        delta.is_object()
            && is_empty(choice.get("finish_reason"))
            && members.all(|(key, value)| key.word() == "role" || is_empty(value))
    };
    let choices = event.get("choices");
    choices.is_array() && choices.items().all(says_nothing)
}
