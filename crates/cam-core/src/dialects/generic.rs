//! Any other client. Nothing is known of its phrases, so it is read by the shape of its history.

use super::{DIALECTS, Dialect, Markers, TextKind, classify_by};
use crate::{
    json::Value,
    request::{ParsedRequest, Role},
};

pub struct Generic;

impl Dialect for Generic {
    fn name(&self) -> &'static str {
        "other"
    }

    fn is_user_agent(&self, _user_agent: &str) -> bool {
        true
    }

    fn markers(&self) -> Markers {
        &[("<system-reminder>", TextKind::Context)]
    }

    /// Programs that are built on a known agent send its summaries under a name of their own.
    /// Nobody types the sentences that open those.
    fn classify(&self, text: Value<'_>) -> TextKind {
        let opens_summary = |&(opening, kind): &(&str, TextKind)| {
            kind == TextKind::Summary && text.raw().starts_with(opening.as_bytes())
        };
        let mut known_markers = DIALECTS.iter().flat_map(|dialect| dialect.markers());
        if known_markers.any(opens_summary) {
            return TextKind::Summary;
        }
        classify_by(self.markers(), text)
    }

    fn always_offers_tools(&self) -> bool {
        false
    }

    /// Images that come straight after a tool's message are the tool's, whatever words go with them.
    fn is_carrier(&self, request: &ParsedRequest<'_>, index: usize) -> bool {
        let message = &request.messages[index];
        let follows_tool = index > 0 && request.messages[index - 1].role == Role::Tool;
        follows_tool && message.role == Role::User && message.has_media()
    }

    fn marks_own_texts(&self) -> bool {
        false
    }

    fn folder_markers(&self) -> &'static [&'static str] {
        &["<cwd>", "orking directory: "]
    }
}
