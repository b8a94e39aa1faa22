//! One module per wire format. Each reads a request, spells changes to it and follows a reply.
//! No other module reads or writes the parts of a message.

mod chat;
mod gemini;
mod messages;
mod parts;
pub mod responses;

pub use messages::THINKING_BETA;

use crate::{
    changes::Changes,
    json::Value,
    lift::MAX_ATTACHMENTS,
    reply::Reply,
    splice::Splices,
    view::{Block, Format, View},
};

/// Messages, parts and all other items of lists. A million tokens hold far fewer, and their view stays under 100 MB.
pub const MAX_ITEMS: usize = 250_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("the body has no history in a shape that is known")]
    Shape,
    #[error("the body has more than {MAX_ITEMS} messages, parts and other items")]
    Items,
    #[error("the body has more than {MAX_ATTACHMENTS} images and PDFs")]
    Attachments,
}

impl Format {
    /// By the path alone, as an agent may speak any of the four. `None` for what is not a model endpoint.
    pub fn of_path(path: &str) -> Option<Self> {
        let ends = |endings: &[&str]| {
            endings
                .iter()
                .any(|ending| path.trim_end_matches('/').ends_with(ending))
        };
        if ends(&["/responses", "/responses/compact"]) {
            Some(Self::Responses)
        } else if ends(&["/messages"]) && !path.contains("/threads/") {
            Some(Self::Messages)
        } else if ends(&["/chat/completions"]) {
            Some(Self::Chat)
        } else {
            ends(&[":generateContent", ":streamGenerateContent"]).then_some(Self::Gemini)
        }
    }

    pub fn read<'a>(self, body: Value<'a>, path: &'a str) -> Result<View<'a>, Unreadable> {
        if body.has_more_items(MAX_ITEMS) {
            return Err(Unreadable::Items);
        }
        let view = match self {
            Self::Responses => responses::read(body),
            Self::Messages => messages::read(body),
            Self::Chat => chat::read(body),
            Self::Gemini => gemini::read(body, path),
        };
        if view.blocks().filter_map(Block::media).count() > MAX_ATTACHMENTS {
            return Err(Unreadable::Attachments);
        }
        // A string is the short form of one prompt.
        if view.history.is_array() || view.history.is_string() {
            Ok(view)
        } else {
            Err(Unreadable::Shape)
        }
    }

    /// Takes in one event of a streamed reply, or the whole of one that is not streamed.
    pub fn follow(self, reply: &mut Reply, event: Value<'_>) {
        match self {
            Self::Responses => responses::follow(reply, event),
            Self::Messages => messages::follow(reply, event),
            Self::Chat => chat::follow(reply, event),
            Self::Gemini => gemini::follow(reply, event),
        }
    }

    /// Whether endpoints take an image of this type as it is.
    pub fn takes(self, media_type: &str, animated: bool) -> bool {
        match (self, media_type) {
            (_, "image/png" | "image/jpeg" | "image/webp" | "application/pdf") => true,
            (Self::Messages, "image/gif") | (Self::Gemini, "image/heic" | "image/heif") => true,
            (Self::Responses | Self::Chat, "image/gif") => !animated,
            _ => false,
        }
    }
}

impl View<'_> {
    pub fn spell(&self, changes: &Changes) -> Splices {
        let mut splices = Splices::default();
        match self.format {
            Format::Responses => responses::spell(self, changes, &mut splices),
            Format::Messages => messages::spell(self, changes, &mut splices),
            Format::Chat => chat::spell(self, changes, &mut splices),
            Format::Gemini => gemini::spell(self, changes, &mut splices),
        }
        splices
    }
}
