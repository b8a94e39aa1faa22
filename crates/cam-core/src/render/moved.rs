//! Edits for an endpoint that does not take a file or a link where the agent has put it.

use std::collections::BTreeSet;

use super::briefing::last_before_reply;
use crate::{
    edits::{BlockEdit, Edits, NewPart},
    hash::fold,
    history::History,
    keys::LinkKey,
    request::{Block, ParsedRequest, Part},
};

/// Where a file stands that a tool has returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolFiles {
    /// It stays inside the tool's result.
    InResult,
    /// It goes in a user message after the last result of its round.
    AfterResults,
    /// It joins the prompt of its turn. Every server takes it there, but the cache of the turn is lost.
    WithPrompt,
}

/// Adds the parts for a file that is taken out of the tool's result in `message`.
pub fn add_elsewhere(
    history: &History<'_>,
    message: usize,
    place: ToolFiles,
    parts: Vec<NewPart>,
    edits: &mut Edits,
) {
    let mut prompts = history.turns.prompts.iter();
    if place == ToolFiles::WithPrompt
        && let Some(&prompt) = prompts.rfind(|&&prompt| prompt < message)
    {
        edits.message(prompt).appended.extend(parts);
    } else {
        let last_result = last_before_reply(history.request, message);
        edits.message(last_result).user_parts.extend(parts);
    }
}

/// Adds a blank picture to the latest prompt, to show whether the endpoint takes any picture.
pub fn add_test_picture(history: &History<'_>, label: String, edits: &mut Edits) {
    let prompt = edits.message(history.turns.last_prompt());
    let parts = [NewPart::Text(label), NewPart::BlankPicture];
    prompt.appended.extend(parts);
}

/// Returns the key of a block that links to a file.
pub fn link_key(block: &Block<'_>) -> Option<LinkKey> {
    match block.part {
        Part::Reference(url) => Some(LinkKey(fold(0, url.raw()))),
        _ => None,
    }
}

/// Puts a line in place of each link that the provider could not follow.
pub fn replace_links(
    request: &ParsedRequest<'_>,
    dead_links: &BTreeSet<LinkKey>,
    line: &str,
    edits: &mut Edits,
) {
    for (message_index, message) in request.messages.iter().enumerate() {
        for (index, block) in message.blocks.iter().enumerate() {
            if link_key(block).is_some_and(|key| dead_links.contains(&key)) {
                let replacement = BlockEdit::Replace(vec![NewPart::Text(line.to_owned())]);
                let blocks = &mut edits.message(message_index).blocks;
                blocks.insert(index, replacement);
            }
        }
    }
}
