//! Reads the start of a successful response, which may still turn out to be a refusal.

use crate::json::{Json, Value};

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
    Answer,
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
                    Err(_) if !line.ends_with(b"\n") => {}
                    _ => return Self::Answer,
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

    fn of_json(text: &'a [u8], idle_bytes: usize) -> Self {
        match Json::parse(text) {
            // Gemini streams one array where it is not asked for events.
            Ok(json) if is_error(json.root().at(0).or(json.root())) => {
                Self::Error { idle_bytes, text }
            }
            Ok(_) => Self::Answer,
            Err(_) => Self::Waiting { idle_bytes },
        }
    }
}

/// Returns the error with which a successful response opens, as its body or among its first events.
/// The agent must not have been given any of them.
pub fn opening_error(opening: &str) -> Option<&str> {
    const FIRST_EVENTS: usize = 3;
    let events = opening
        .lines()
        .filter_map(|line| line.strip_prefix("data:"));
    let mut candidates = events.take(FIRST_EVENTS).chain([opening]);
    candidates.find(|text| Json::parse(text.as_bytes()).is_ok_and(|json| is_error(json.root())))
}

fn is_error(event: Value<'_>) -> bool {
    let error = event.get("error").or(event.get("response").get("error"));
    error.exists() || event.get("type").word() == "error"
}

/// Returns whether an event says nothing, so that an agent can be sent it twice.
fn is_prelude(event: Value<'_>) -> bool {
    matches!(
        event.get("type").word(),
        "ping" | "keepalive" | "response.created" | "response.in_progress" | "response.queued"
    )
}
