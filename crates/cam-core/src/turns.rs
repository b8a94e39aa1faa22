//! Where turns begin. A turn is a prompt of the user's and all the work on it: steering, an interrupt before any reply
//! and notifications continue one.

use crate::{
    callers::Purpose,
    hash::fold,
    markers,
    view::{Format, Message, Part, Role, View},
};

#[derive(Debug, Default)]
pub struct Turns {
    /// The message with which each turn begins.
    pub prompts: Vec<usize>,
    /// The model has answered all that comes before this message.
    pub answered: usize,
    /// The last prompt has had no reply yet.
    pub fresh: bool,
    /// A side request, which may show only the beginning of the history.
    pub aside: bool,
    pub summary: Option<Summary>,
}

/// What the latest compaction left in place of the history.
#[derive(Debug, Clone, Copy)]
pub struct Summary {
    /// The message after which the index belongs.
    pub message: usize,
    pub key: u64,
}

impl Turns {
    pub fn of(view: &View<'_>, purpose: Purpose) -> Self {
        let mut turns = Self {
            summary: find_summary(view),
            aside: purpose != Purpose::Turn,
            ..Self::default()
        };
        let summary = turns.summary.map(|summary| summary.message);
        let (mut replied, mut at_work, mut turn_id) = (true, false, "");
        for (index, message) in view.messages.iter().enumerate() {
            let has_results = has_results(message);
            at_work = (at_work || has_results) && !message.texts().any(markers::is_interrupt);
            if message.role == Role::Assistant {
                replied = true;
                // pi can make up a reply between a result and the message that carries its images.
                if !view.messages.get(index + 1).is_some_and(is_carrier) {
                    (turns.answered, at_work) = (index, false);
                }
            } else if summary == Some(index)
                && (view.format == Format::Responses || !is_prompt(message))
            {
                replied = true;
                turns.answered = turns.answered.max(index);
            } else if is_prompt(message) {
                // The prompts that Codex keeps before a summary have lost their replies.
                let replied_to = replied || summary.is_some_and(|summary| index < summary);
                let begins = replied_to
                    && if message.turn_id.is_empty() {
                        !at_work
                    } else {
                        message.turn_id != turn_id
                    };
                turn_id = message.turn_id;
                if begins {
                    turns.prompts.push(index);
                    replied = false;
                }
            }
        }
        turns.fresh = !replied;
        // A side request's own instruction is no turn, so it shares the conversation's cache.
        if turns.aside && turns.fresh && turns.answered > 0 {
            let asked = turns
                .prompts
                .last()
                .map_or(&[][..], |&prompt| &view.messages[prompt..]);
            if asked
                .iter()
                .flat_map(|message| &message.blocks)
                .all(|block| block.media().is_none())
            {
                turns.prompts.pop();
                turns.fresh = false;
            }
        }
        turns
    }

    /// Counting from 1. Zero is what comes before any prompt, such as the work that a compaction cut into.
    pub fn index_of(&self, message: usize) -> usize {
        self.prompts.partition_point(|&prompt| prompt <= message)
    }
}

fn has_results(message: &Message<'_>) -> bool {
    message
        .blocks
        .iter()
        .any(|block| matches!(block.part, Part::Result { .. }))
}

fn is_carrier(message: &Message<'_>) -> bool {
    message.role == Role::User && message.texts().next().is_some_and(markers::is_carrier)
}

/// Whether the images outside its tool results are the tools' too, since the format keeps them apart.
pub fn carries_tool_images(message: &Message<'_>) -> bool {
    is_carrier(message) || has_results(message) && !message.texts().any(markers::is_users)
}

fn is_prompt(message: &Message<'_>) -> bool {
    let has_media = || {
        message
            .blocks
            .iter()
            .any(|block| block.media().is_some() || block.text().is_some_and(markers::is_pruned))
    };
    let uploads =
        || has_media() && !carries_tool_images(message) && !message.texts().any(markers::is_echo);
    message.role == Role::User && (message.texts().any(markers::is_users) || uploads())
}

fn find_summary(view: &View<'_>) -> Option<Summary> {
    let users = || {
        view.messages
            .iter()
            .enumerate()
            .filter(|(_, message)| message.role == Role::User)
    };
    if let Some(message) = view
        .messages
        .iter()
        .rposition(|message| message.role == Role::Summary)
    {
        let item = &view.messages[message];
        return Some(Summary {
            message,
            key: fold(
                0,
                if item.id.is_empty() {
                    item.node.source()
                } else {
                    item.id.as_bytes()
                },
            ),
        });
    }
    // Only Codex puts its summary after other prompts.
    let anywhere = if view.format == Format::Responses {
        usize::MAX
    } else {
        1
    };
    let marked = users().take(anywhere).filter_map(|(index, message)| {
        Some((
            index,
            message.texts().find(|&text| markers::is_summary(text))?,
        ))
    });
    if let Some((message, text)) = marked.last() {
        return Some(Summary {
            message,
            key: fold(0, text.raw()),
        });
    }
    let (first, opening) = users().next()?;
    let reply = view
        .messages
        .get(first + 1)
        .filter(|reply| reply.role == Role::Assistant)?;
    if opening.texts().any(markers::asks_for_summary) {
        return Some(Summary {
            message: users().nth(1)?.0,
            key: fold(0, reply.texts().next()?.raw()),
        });
    }
    let text = opening
        .texts()
        .find(|&text| markers::has_snapshot(text))?
        .text();
    Some(Summary {
        message: first,
        key: snapshot_key(&text)?,
    })
}

/// The same for the model's reply and for the message that the agent makes of it.
pub fn snapshot_key(text: &str) -> Option<u64> {
    let inside = text
        .split_once("<state_snapshot>")?
        .1
        .split_once("</state_snapshot>")?
        .0;
    Some(fold(0, inside.trim()))
}
