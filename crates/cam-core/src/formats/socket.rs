//! The frames of the Responses API on a WebSocket.

use super::responses::{BREAKPOINT, PREVIOUS_RESPONSE};
use crate::{json::Value, lift::Skeleton, splice::Splices};

/// The error that makes Codex send its whole history again, without a word to the user.
pub const ASK_TO_RESEND: &str = r#"{"type":"error","status":400,"error":{"type":"invalid_request_error","code":"previous_response_not_found","message":"Previous response not found."}}"#;

/// What a frame from the server means for the request that is under way.
pub enum ServerEvent<'a> {
    /// The response has begun, but has said nothing yet.
    Prelude,
    /// A piece of the model's output.
    Output,
    /// A finished item of output, which the server adds to the history that it holds.
    Item(Value<'a>),
    /// The response is complete.
    Ended {
        /// The id by which the next frame can build on it.
        id: &'a str,
    },
    /// The request failed.
    Refused {
        /// The HTTP status that the frame names, or zero.
        status: u16,
    },
}

impl<'a> ServerEvent<'a> {
    /// Reads a frame from the server.
    pub fn read(event: Value<'a>) -> Self {
        match event.get("type").word() {
            "response.output_item.done" => Self::Item(event.get("item")),
            "response.completed" | "response.incomplete" => Self::Ended {
                id: event.get("response").get("id").word(),
            },
            "error" | "response.failed" => Self::Refused {
                status: event.get("status").number() as u16,
            },
            "response.created"
            | "response.in_progress"
            | "response.queued"
            | "response.metadata" => Self::Prelude,
            other if other.starts_with("response.") => Self::Output,
            _ => Self::Prelude,
        }
    }
}

/// A frame from the agent that asks for a response.
pub(crate) struct RequestFrame<'a> {
    /// The id of the response that it builds on. It is empty if there is none.
    pub previous: &'a str,
    pub items: Value<'a>,
}

impl<'a> RequestFrame<'a> {
    pub fn read(frame: Value<'a>) -> Option<Self> {
        // Frames in a named lane run side by side, which one history cannot follow.
        if frame.get("type").word() != "response.create" || frame.get("stream_id").exists() {
            return None;
        }
        Some(Self {
            previous: frame.get(PREVIOUS_RESPONSE).word(),
            items: frame.get("input"),
        })
    }
}

/// Makes a frame build on no earlier response.
pub(crate) fn remove_previous_response(frame: Value<'_>, splices: &mut Splices) {
    splices.remove_member(frame, PREVIOUS_RESPONSE);
}

/// Returns whether a frame has a cache breakpoint.
pub(crate) fn has_breakpoint(frame: &Skeleton) -> bool {
    memchr::memmem::find(&frame.text, BREAKPOINT.as_bytes()).is_some()
}
