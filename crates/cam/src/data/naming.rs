//! Works out which conversation and which attachments the user means.

use std::{env, ops::RangeInclusive};

use anyhow::{Context, Result, bail, ensure};
use cam_api::{Attachment, AttachmentId, Conversation, Detail, Kind, Target};
use cam_core::tool_calls::MAX_NAMED;
use cam_host::text::t;
use clap::Args;

use crate::{api::Api, terminal::Output};

/// The variables in which agents give their shells the id of the conversation.
const CONVERSATION_VARIABLES: [&str; 6] = [
    "CAM_CONVERSATION",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "GEMINI_SESSION_ID",
    "PI_SESSION_ID",
    "QWEN_CODE_SESSION_ID",
];
/// A number with more digits than this may be the start of a conversation's id.
const MAX_ID_DIGITS: usize = 3;

pub const LATEST: &str = "last";

/// Some attachments of one conversation.
#[derive(Args)]
pub struct Selection {
    /// The conversation, then IDs such as IMG-004, 4 or 6-9. The conversation defaults to the
    /// agent's own in an agent's shell, and to the latest one elsewhere
    #[arg(value_name = "[CONV] ID")]
    pub words: Vec<String>,
    /// Every attachment of the conversation
    #[arg(long, conflicts_with = "turn")]
    all: bool,
    /// Every attachment of one turn
    #[arg(long, value_name = "N")]
    turn: Option<u32>,
    /// Every pinned attachment of the conversation
    #[arg(long, conflicts_with_all = ["all", "turn"])]
    pub pinned: bool,
    #[command(flatten)]
    pub output: Output,
}

impl Selection {
    /// Returns whether a flag says which attachments are meant.
    fn has_flag(&self) -> bool {
        self.all || self.pinned || self.turn.is_some()
    }

    /// Finds the conversation, and the attachments in it.
    pub fn resolve(&self, api: &Api) -> Result<(Detail, Target)> {
        if !self.has_flag() {
            let (detail, words) = split_conversation(api, &self.words)?;
            ensure!(!words.is_empty(), t!("cli-needs-ids"));
            let ids = read_ids(words, &detail.attachments)?;
            return Ok((detail, Target::Ids(ids)));
        }
        ensure!(self.words.len() <= 1, t!("cli-ids-and-flag"));
        let detail = find_conversation(api, self.words.first().map(String::as_str))?;
        let pinned = detail.attachments.iter().filter(|one| one.pinned);
        let target = match self.turn {
            Some(turn) => Target::Turn(turn),
            None if self.pinned => Target::Ids(pinned.map(|one| one.id).collect()),
            None => Target::All,
        };
        Ok((detail, target))
    }
}

/// Takes the conversation from the first word, unless that is an attachment's ID. Returns the rest.
pub fn split_conversation<'a>(api: &Api, words: &'a [String]) -> Result<(Detail, &'a [String])> {
    match words {
        [first, rest @ ..] if names_conversation(api, first, !rest.is_empty())? => {
            Ok((api.detail(first)?, rest))
        }
        _ => Ok((find_conversation(api, None)?, words)),
    }
}

/// Returns whether a command's first word is a conversation, and no attachment's ID.
pub fn names_conversation(api: &Api, word: &str, has_more_words: bool) -> Result<bool> {
    let mut items = word.trim_end_matches(',').split(',');
    if items.any(|item| read_range(item).is_none()) {
        return Ok(true);
    }
    let is_long =
        word.len() > MAX_ID_DIGITS && word.starts_with(|first: char| first.is_ascii_digit());
    let matches = |one: &Conversation| {
        is_long && !word.contains('-') && one.id.starts_with(word)
            || one.id == word && (has_more_words || is_long)
    };
    Ok((is_long || has_more_words) && api.conversations()?.iter().any(matches))
}

/// Finds the conversation that is named. Without a name, it is the shell's own or the latest.
pub fn find_conversation(api: &Api, named: Option<&str>) -> Result<Detail> {
    if let Some(named) = named {
        return api.detail(named);
    }
    match conversation_of_shell(api)? {
        Some(id) => api.detail(&id),
        // Another window's conversation must not stand in for one that has yet to begin.
        None if is_in_agents_shell() => bail!(t!("cli-own-conversation-unknown")),
        None => api.detail(LATEST),
    }
}

/// Returns the id of the conversation whose shell this is, if `cam` knows it. An agent that another
/// has started has both ids, and its own conversation is the more recent.
pub fn conversation_of_shell(api: &Api) -> Result<Option<String>> {
    let ids = ids_in_environment();
    if ids.is_empty() {
        return Ok(None);
    }
    let mut latest_first = api.conversations()?.into_iter().map(|one| one.id);
    Ok(latest_first.find(|id| ids.contains(id)))
}

/// Returns whether an agent has started this command.
pub fn is_in_agents_shell() -> bool {
    !ids_in_environment().is_empty()
}

fn ids_in_environment() -> Vec<String> {
    let values = CONVERSATION_VARIABLES.iter().flat_map(env::var);
    values.filter(|id| !id.is_empty()).collect()
}

/// Reads IDs and ranges. A range stands for those of its attachments that exist.
pub fn read_ids(words: &[String], attachments: &[Attachment]) -> Result<Vec<AttachmentId>> {
    let mut ids = Vec::new();
    let items = words.iter().flat_map(|word| word.split(','));
    for item in items.filter(|item| !item.is_empty()) {
        if let Ok(id) = item.parse() {
            ids.push(id);
            continue;
        }
        let range = read_range(item).with_context(|| t!("cli-not-an-id", word = item))?;
        let existing = attachments.iter().map(|attachment| attachment.id);
        let in_range: Vec<_> = existing.filter(|id| range.contains(&id.number)).collect();
        ensure!(!in_range.is_empty(), t!("cli-empty-range", range = item));
        ids.extend(in_range);
    }
    Ok(ids)
}

/// Reads IDs and ranges of attachments that no longer exist.
pub fn read_former_ids(words: &[String]) -> Result<Vec<AttachmentId>> {
    let mut ids = Vec::new();
    for item in words
        .iter()
        .flat_map(|word| word.trim_end_matches(',').split(','))
    {
        let range = read_range(item).filter(|range| !range.is_empty());
        let range = range.with_context(|| t!("cli-not-an-id", word = item))?;
        let kind = Kind::Image;
        ids.extend(
            range
                .take(MAX_NAMED)
                .map(|number| AttachmentId { number, kind }),
        );
    }
    Ok(ids)
}

/// Reads the numbers of one ID, or of a range such as `6-9`, `6..9` or `IMG-006~IMG-009`.
fn read_range(item: &str) -> Option<RangeInclusive<u32>> {
    let number = |text: &str| text.parse().ok().map(|id: AttachmentId| id.number);
    if let Some(only) = number(item) {
        return Some(only..=only);
    }
    ["..", "~", "–", "-"].into_iter().find_map(|separator| {
        item.match_indices(separator).find_map(|(at, _)| {
            let first = &item[..at];
            // The first part of a conversation's id may have only digits.
            if first.len() >= 8 && first.starts_with(|letter: char| letter.is_ascii_digit()) {
                return None;
            }
            Some(number(first)?..=number(&item[at + separator.len()..])?)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_can_be_written_in_several_ways() {
        for range in [
            "6-9",
            "6..9",
            "img6-img9",
            "IMG-006-IMG-009",
            "IMG-006~PDF-009",
        ] {
            assert_eq!(read_range(range), Some(6..=9), "{range}");
        }
        assert_eq!(read_range("IMG-004"), Some(4..=4));
        for other in ["last", "6-", "12345678-1234", "0199a-7"] {
            assert_eq!(read_range(other), None, "{other}");
        }
    }
}
