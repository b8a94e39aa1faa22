//! One module for each wire format. It reads a request, encodes edits to it and reads a reply.
//!
//! No other module knows the keys of a message or of its parts.

mod chat;
mod gemini;
mod messages;
mod parts;
mod responses;
pub mod socket;

pub use messages::THINKING_BETA;
pub(crate) use responses::has_in_namespace;
use serde::{Deserialize, Serialize};

use crate::{
    Phrase,
    edits::Edits,
    json::Value,
    lift::MAX_ATTACHMENTS,
    phrase,
    reply::Reply,
    request::{Block, ParsedRequest},
    splice::Splices,
};

/// The most messages, parts and other items of lists in a request. A million tokens hold far
/// fewer, and this many take under 100 MB to read.
pub const MAX_ITEMS: usize = 250_000;

/// The API that a request speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Messages,
    /// OpenAI Chat Completions.
    Chat,
    /// Google's Gemini API.
    Gemini,
}

/// Why valid JSON cannot be read as a model request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.phrase())]
pub enum FormatError {
    /// The body has no history.
    NoHistory,
    /// The body is over [`MAX_ITEMS`].
    TooManyItems,
    /// The body is over [`MAX_ATTACHMENTS`].
    TooManyAttachments,
}

impl FormatError {
    /// Says it for the user.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::NoHistory => phrase!("body-no-history"),
            Self::TooManyItems => phrase!("body-too-many-items", most = MAX_ITEMS.to_string()),
            Self::TooManyAttachments => phrase!(
                "body-too-many-attachments",
                most = MAX_ATTACHMENTS.to_string()
            ),
        }
    }
}

impl Format {
    /// Returns the format of a model endpoint, or `None` for any other path. Only the path
    /// decides, since an agent may speak any of the four.
    pub fn of_path(path: &str) -> Option<Self> {
        let path = path.trim_end_matches('/');
        if path.ends_with("/responses") || path.ends_with("/responses/compact") {
            Some(Self::Responses)
        } else if path.ends_with("/messages") && !path.contains("/threads/") {
            Some(Self::Messages)
        } else if path.ends_with("/chat/completions") {
            Some(Self::Chat)
        } else if path.ends_with(":generateContent") || path.ends_with(":streamGenerateContent") {
            Some(Self::Gemini)
        } else {
            None
        }
    }

    /// Reads the body of a request to `path`.
    pub fn read<'a>(
        self,
        body: Value<'a>,
        path: &'a str,
    ) -> Result<ParsedRequest<'a>, FormatError> {
        if body.has_more_items(MAX_ITEMS) {
            return Err(FormatError::TooManyItems);
        }
        let request = match self {
            Self::Responses => responses::read(body),
            Self::Messages => messages::read(body),
            Self::Chat => chat::read(body),
            Self::Gemini => gemini::read(body, path),
        };
        if request.blocks().filter_map(Block::media).count() > MAX_ATTACHMENTS {
            return Err(FormatError::TooManyAttachments);
        }
        // A string is the short form of one prompt.
        if !request.history.is_array() && !request.history.is_string() {
            return Err(FormatError::NoHistory);
        }
        Ok(request)
    }

    /// Reads one event of a streamed reply, or the whole of a reply that is not streamed.
    pub fn read_event(self, reply: &mut Reply, event: Value<'_>) {
        // Gemini streams one array where it is not asked for events.
        if let Some(error) = event.items().chain([event]).find(|&event| is_error(event)) {
            reply.error = Some(String::from_utf8_lossy(error.source()).into_owned().into());
        }
        match self {
            Self::Responses => responses::read_event(reply, event),
            Self::Messages => messages::read_event(reply, event),
            Self::Chat => chat::read_event(reply, event),
            Self::Gemini => gemini::read_event(reply, event),
        }
    }
}

/// Returns whether an event of a reply says that the reply has failed, or has an error in place of
/// the model's output.
pub(crate) fn is_error(event: Value<'_>) -> bool {
    let is_failure = matches!(event.get("type").word(), "error" | "response.failed");
    is_failure || (has_error_member(event) && !carries_output(event))
}

/// The four formats spell an error alike. Some servers add an empty one to every answer.
fn has_error_member(event: Value<'_>) -> bool {
    !is_empty(event.get("error")) || !is_empty(event.get("response").get("error"))
}

/// Returns whether an event has any of the model's words, thinking or calls, in any of the formats.
fn carries_output(event: Value<'_>) -> bool {
    let response = event.get("response").or(event);
    let choice_says_something = |choice: Value<'_>| {
        let mut members = choice.get("delta").or(choice.get("message")).members();
        members.any(|(key, value)| key.word() != "role" && !is_empty(value))
    };
    let has_parts = |candidate: Value<'_>| !is_empty(candidate.get("content").get("parts"));
    response.get("choices").items().any(choice_says_something)
        || response.get("candidates").items().any(has_parts)
        || response.get("output").at(0).is_object()
        || response.get("content").at(0).is_object()
        || !is_empty(event.get("delta"))
}

/// Returns whether a value is missing, or holds nothing but the zero values of its types.
fn is_empty(value: Value<'_>) -> bool {
    match value.source() {
        [b'{', ..] => value.members().all(|(_, member)| is_empty(member)),
        [b'[', ..] => value.items().all(is_empty),
        scalar => matches!(scalar, b"" | b"null" | b"\"\"" | b"false" | b"0"),
    }
}

/// Turns edits into the byte ranges of the request that must change.
pub fn encode(request: &ParsedRequest<'_>, edits: &Edits) -> Splices {
    let mut splices = Splices::default();
    match request.format {
        Format::Responses => responses::encode(request, edits, &mut splices),
        Format::Messages => messages::encode(request, edits, &mut splices),
        Format::Chat => chat::encode(request, edits, &mut splices),
        Format::Gemini => gemini::encode(request, edits, &mut splices),
    }
    for passage in edits
        .messages
        .values()
        .flat_map(|edit| &edit.hidden_passages)
    {
        splices.replace(passage.range.clone(), passage.replacement());
    }
    splices
}

/// Returns whether the request has a place for any of the cache breakpoints that the edits ask for.
pub(crate) fn places_breakpoints(request: &ParsedRequest<'_>, edits: &Edits) -> bool {
    let wanted = &edits.cache_breakpoints;
    match request.format {
        Format::Responses => wanted
            .iter()
            .any(|position| responses::last_breakpoint_block(request, position.message).is_some()),
        Format::Messages => {
            !messages::place_breakpoints(request, wanted, &mut Splices::default()).is_empty()
        }
        Format::Chat => !chat::place_breakpoints(request, wanted).is_empty(),
        Format::Gemini => false,
    }
}

/// Returns whether the agent sends breakpoints in a format where not every server takes them.
pub(crate) fn has_own_breakpoints(request: &ParsedRequest<'_>) -> bool {
    let has_breakpoint = |block: &Block<'_>| block.node.get(responses::BREAKPOINT).exists();
    match request.format {
        Format::Responses => request.blocks().any(has_breakpoint),
        Format::Chat => {
            request.blocks().any(has_breakpoint) || !chat::claudes_breakpoints(request).is_empty()
        }
        Format::Messages | Format::Gemini => false,
    }
}

/// Returns the request's system prompt, for the formats that keep it outside the history.
pub(crate) fn system_prompt<'a>(request: &ParsedRequest<'a>) -> Value<'a> {
    match request.format {
        Format::Responses => request.root.get("instructions"),
        Format::Messages => request.root.get("system"),
        Format::Chat => Value::default(),
        Format::Gemini => gemini::system_instruction(request.root),
    }
}
