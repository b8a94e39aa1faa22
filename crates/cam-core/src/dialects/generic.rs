//! Any other client. Little is known of its phrases, so it is mostly read by the shape of its history.

use super::{DIALECTS, Dialect, Markers, TextKind, classify_by};
use crate::{
    json::Value,
    request::{Block, BlockIndex, ParsedRequest, Role},
};

/// The openings of the texts that Aider puts before the files which the user has added to its chat.
const AIDER_LABELS: [&str; 2] = ["Image file: ", "PDF file: "];
/// The replies to those files that Aider writes in the model's name.
const AIDER_REPLIES: [&str; 2] = ["Ok.", "Ok, I will use these images as references."];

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

    fn may_make_up_replies(&self) -> bool {
        true
    }

    /// Aider does not name itself in its requests, so it is known by these words alone.
    fn is_standing_file(&self, request: &ParsedRequest<'_>, at: BlockIndex) -> bool {
        let earlier = &request.messages[at.message].blocks[..at.block];
        let label = earlier.last().and_then(Block::text);
        let next = request.messages.get(at.message + 1);
        let (Some(label), Some(next)) = (label, next) else {
            return false;
        };
        let opens_label = |opening: &&str| label.raw().starts_with(opening.as_bytes());
        let is_made_up = |text: Value<'_>| AIDER_REPLIES.contains(&text.word());
        AIDER_LABELS.iter().any(opens_label)
            && next.role == Role::Assistant
            && next.texts().any(is_made_up)
    }

    fn marks_own_texts(&self) -> bool {
        false
    }

    fn folder_markers(&self) -> &'static [&'static str] {
        &["<cwd>", "orking directory: "]
    }
}
