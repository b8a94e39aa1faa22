//! Finds where turns begin.
//!
//! A turn is a prompt of the user's and all the work on it. Steering, a notification, and an
//! interrupt before any reply all continue a turn.

use crate::{
    dialects::{Dialect, RequestKind, TextKind},
    formats::Format,
    hash::fold,
    json::Value,
    keys::SummaryKey,
    request::{Block, Message, ParsedRequest, Role},
};

/// The turns of one history.
#[derive(Debug)]
pub struct Turns {
    /// The index of the message with which each turn begins.
    pub prompts: Vec<usize>,
    /// Whether the last prompt has had no reply yet.
    pub awaits_first_reply: bool,
    /// The summary of the latest compaction.
    pub summary: Option<Summary>,
    /// The model has answered all that comes before this message.
    answered_until: usize,
}

/// What a compaction left in place of the history.
#[derive(Debug, Clone, Copy)]
pub struct Summary {
    /// The index of the message after which the index of attachments belongs.
    pub message: usize,
    /// A key for the summary's text.
    pub key: SummaryKey,
}

impl Summary {
    pub(crate) fn of_text(message: usize, text: Value<'_>) -> Self {
        Self {
            message,
            key: SummaryKey(fold(0, text.raw())),
        }
    }

    /// Finds a summary that the provider has sealed, which looks the same for every agent.
    fn find_sealed(request: &ParsedRequest<'_>) -> Option<Self> {
        let (message, item) = request.messages_of(Role::Summary).last()?;
        let identity = match item.id {
            "" => item.node.source(),
            id => id.as_bytes(),
        };
        Some(Self {
            message,
            key: SummaryKey(fold(0, identity)),
        })
    }
}

impl Turns {
    pub(super) fn of(
        request: &ParsedRequest<'_>,
        dialect: &'static dyn Dialect,
        kind: RequestKind,
    ) -> Self {
        let summary = Summary::find_sealed(request).or_else(|| dialect.find_summary(request));
        let summary_index = summary.map(|summary| summary.message);
        let mut turns = Self {
            prompts: Vec::new(),
            awaits_first_reply: false,
            summary,
            answered_until: 0,
        };
        // The model is at work from a tool's result until its next reply.
        let mut is_at_work = false;
        let mut turn_id = "";
        for (index, message) in request.messages.iter().enumerate() {
            is_at_work |= message.has_tool_result();
            if is_at_work && interrupts_work(dialect, message) {
                is_at_work = false;
            }
            if message.role == Role::Assistant {
                turns.awaits_first_reply = false;
                // pi can make up a reply between a result and the message that carries its images.
                let next = index + 1;
                let is_made_up = next < request.messages.len() && dialect.is_carrier(request, next);
                if !is_made_up {
                    turns.answered_until = index;
                    is_at_work = false;
                }
                continue;
            }

            let is_prompt = is_prompt(request, dialect, index);
            // In the other formats, a summary can share its message with the next prompt.
            let is_only_summary =
                summary_index == Some(index) && (!is_prompt || request.format == Format::Responses);
            if is_only_summary {
                turns.awaits_first_reply = false;
                turns.answered_until = index;
            } else if is_prompt {
                // The prompts that Codex keeps before a summary have lost their replies.
                let precedes_summary = summary_index.is_some_and(|summary| index < summary);
                let follows_reply = !turns.awaits_first_reply || precedes_summary;
                let is_steering = match message.turn_id {
                    "" => is_at_work,
                    id => id == turn_id,
                };
                turn_id = message.turn_id;
                if follows_reply && !is_steering {
                    turns.prompts.push(index);
                    turns.awaits_first_reply = true;
                }
            }
        }
        if kind != RequestKind::Turn {
            turns.drop_side_prompt(request);
        }
        turns
    }

    /// A side request's own instruction starts no turn, so that it shares the conversation's cache.
    fn drop_side_prompt(&mut self, request: &ParsedRequest<'_>) {
        let has_upload = request.messages[self.last_prompt()..]
            .iter()
            .any(Message::has_media);
        if self.awaits_first_reply && self.has_reply() && !has_upload {
            self.prompts.pop();
            self.awaits_first_reply = false;
        }
    }

    /// Returns the index of the message with which the latest turn begins, or else zero.
    pub fn last_prompt(&self) -> usize {
        self.prompts.last().copied().unwrap_or(0)
    }

    /// Returns whether the model has replied to anything in this history.
    pub fn has_reply(&self) -> bool {
        self.answered_until > 0
    }

    /// Returns whether the model has replied since this message.
    pub fn is_answered(&self, message: usize) -> bool {
        message < self.answered_until
    }

    /// Returns how many turns have begun by a message. That is zero for what precedes every prompt,
    /// such as the work that a compaction cut into.
    pub fn count_until(&self, message: usize) -> usize {
        self.prompts.partition_point(|&prompt| prompt <= message)
    }
}

fn interrupts_work(dialect: &dyn Dialect, message: &Message<'_>) -> bool {
    let mut kinds = message.texts().map(|text| dialect.classify(text));
    kinds.any(|kind| matches!(kind, TextKind::Interrupt | TextKind::ForkedTask))
}

/// Returns whether the images outside a message's tool results are the tools' too, which they are
/// in formats that keep the two apart.
pub(super) fn carries_tool_images(
    request: &ParsedRequest<'_>,
    dialect: &'static dyn Dialect,
    index: usize,
) -> bool {
    let message = &request.messages[index];
    dialect.is_carrier(request, index) || message.has_tool_result() && !dialect.has_prompt(message)
}

fn is_prompt(request: &ParsedRequest<'_>, dialect: &'static dyn Dialect, index: usize) -> bool {
    let message = &request.messages[index];
    if message.role != Role::User {
        return false;
    }
    if dialect.has_prompt(message) {
        return true;
    }
    // An upload without words is a prompt too, even after the agent has pruned it.
    let is_marker = |block: &Block<'_>| {
        block
            .text()
            .is_some_and(|text| dialect.classify(text) == TextKind::Pruned)
    };
    let has_attachment = message.has_media() || message.blocks.iter().any(is_marker);
    has_attachment
        && !carries_tool_images(request, dialect, index)
        && !dialect.has_text(message, TextKind::Echo)
}
