//! Works out which conversation and which attachments the user means.

use std::{env, ops::RangeInclusive};

use anyhow::{Context, Result, bail, ensure};
use cam_api::{Attachment, AttachmentId, Detail, Kind, Target};
use cam_core::tool_calls::MAX_NAMED;
use cam_host::text::t;
use clap::Args;

use crate::{
    api::Api,
    terminal::{Output, warn},
};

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
    pub all: bool,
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

    /// Returns the conversation's name, if there is one. A flag says which attachments are meant,
    /// so an ID is refused, although it may be the start of some conversation's id.
    pub fn name_beside_flag(&self, api: &Api) -> Result<Option<&str>> {
        match &self.words[..] {
            [] => Ok(None),
            [name] if names_conversation(api, name, true)? => Ok(Some(name)),
            _ => bail!(t!("cli-ids-and-flag")),
        }
    }

    /// Finds the conversation, and the attachments in it.
    pub fn resolve(&self, api: &Api) -> Result<(Detail, Target)> {
        if !self.has_flag() {
            let (detail, words) = split_conversation(api, &self.words)?;
            ensure!(!words.is_empty(), t!("cli-needs-ids"));
            let ids = read_ids(words, &detail.attachments)?;
            return Ok((detail, Target::Ids(ids)));
        }
        let detail = find_conversation(api, self.name_beside_flag(api)?)?;
        let pinned = detail.attachments.iter().filter(|one| one.pinned);
        let target = match self.turn {
            Some(turn) => Target::Turn(turn),
            None if self.pinned => Target::Ids(pinned.map(|one| one.id).collect()),
            None => Target::All,
        };
        Ok((detail, target))
    }
}

/// Finds the conversation that the words begin with, or else the current one. Returns the other words.
pub fn split_conversation<'a>(api: &Api, words: &'a [String]) -> Result<(Detail, &'a [String])> {
    let (named, rest) = split_name(api, words)?;
    Ok((find_conversation(api, named)?, rest))
}

/// Takes the first word as the conversation's name, unless it is an attachment's ID.
pub fn split_name<'a>(api: &Api, words: &'a [String]) -> Result<(Option<&'a str>, &'a [String])> {
    match words {
        [first, rest @ ..] if names_conversation(api, first, !rest.is_empty())? => {
            Ok((Some(first), rest))
        }
        _ => Ok((None, words)),
    }
}

/// Returns whether a command's first word is a conversation, and no attachment's ID. `is_followed`
/// is whether other words or a flag can say which attachments are meant.
fn names_conversation(api: &Api, word: &str, is_followed: bool) -> Result<bool> {
    let mut items = word.trim_end_matches(',').split(',');
    if items.any(|item| read_range(item).is_none()) {
        return Ok(true);
    }
    // The word reads as IDs, and that is what it means, with two exceptions.
    let is_long_number =
        word.len() > MAX_ID_DIGITS && word.starts_with(|first: char| first.is_ascii_digit());
    let may_be_prefix = is_long_number && !word.contains('-');
    let may_be_whole_id = is_long_number || is_followed;
    if !may_be_prefix && !may_be_whole_id {
        return Ok(false);
    }
    let all = api.conversations()?;
    let is_prefix = may_be_prefix && all.iter().any(|one| one.id.starts_with(word));
    let is_whole_id = may_be_whole_id && all.iter().any(|one| one.id == word);
    Ok(is_prefix || is_whole_id)
}

/// Finds a conversation by its id, a prefix of it or a word of its title. Without a name, or with
/// `last`, it is the agent's own in an agent's shell, and the latest one elsewhere.
///
/// Later calls must use the id in the answer, because `last` may come to mean another conversation.
pub fn find_conversation(api: &Api, named: Option<&str>) -> Result<Detail> {
    if let Some(name) = named
        && name != LATEST
    {
        return api.detail(name);
    }
    match Shell::find(api)? {
        Shell::Listed(id) => api.detail(&id),
        // Another window's conversation must never stand in for the agent's own.
        Shell::Forgotten(_) => bail!(t!("cli-own-conversation-forgotten")),
        Shell::Unseen => bail!(t!("cli-own-conversation-unknown")),
        Shell::Plain => {
            let detail = api.detail(LATEST)?;
            let chosen = &detail.conversation;
            warn(&t!("cli-chose", id = &chosen.id, title = &chosen.title));
            Ok(detail)
        }
    }
}

/// Returns the id of the conversation that the user named, if they named one.
pub fn id_if_named(api: &Api, named: Option<&str>) -> Result<Option<String>> {
    if named.is_none() {
        return Ok(None);
    }
    Ok(Some(find_conversation(api, named)?.conversation.id))
}

/// Like [`find_conversation`], but returns a name for the engine, which may be that of a forgotten
/// conversation. Such a one cannot be looked up.
pub fn name_even_if_forgotten(api: &Api, named: Option<&str>) -> Result<String> {
    if let Some(name) = named
        && name != LATEST
    {
        return Ok(name.to_owned());
    }
    if let Shell::Forgotten(id) = Shell::find(api)? {
        return Ok(id);
    }
    Ok(find_conversation(api, None)?.conversation.id)
}

/// The shell that this command was typed in, by what `cam` knows of its agent's conversation.
pub enum Shell {
    /// No agent has started it.
    Plain,
    /// Its conversation has this id.
    Listed(String),
    /// Its conversation had this id, and has made no request since it was forgotten.
    Forgotten(String),
    /// Its conversation has made no request through `cam`.
    Unseen,
}

impl Shell {
    /// An agent that another has started has both ids, and its own conversation is the more recent.
    pub fn find(api: &Api) -> Result<Self> {
        let ids = ids_in_environment();
        if ids.is_empty() {
            return Ok(Self::Plain);
        }
        let listed = api.conversations()?;
        let listed = listed.into_iter().find(|one| ids.contains(&one.id));
        let forgotten = api.forgotten_conversations()?;
        let forgotten = forgotten.into_iter().find(|one| ids.contains(&one.id));
        Ok(match (listed, forgotten) {
            (Some(listed), Some(forgotten)) if forgotten.updated > listed.updated => {
                Self::Forgotten(forgotten.id)
            }
            (Some(listed), _) => Self::Listed(listed.id),
            (None, Some(forgotten)) => Self::Forgotten(forgotten.id),
            (None, None) => Self::Unseen,
        })
    }
}

/// Returns whether an agent has started this command.
pub fn is_in_agents_shell() -> bool {
    !ids_in_environment().is_empty()
}

fn ids_in_environment() -> Vec<String> {
    let values = CONVERSATION_VARIABLES.iter().flat_map(env::var);
    values.filter(|id| !id.is_empty()).collect()
}

/// Reads IDs and ranges. A range stands for those of its attachments that the conversation has used.
pub fn read_ids(words: &[String], attachments: &[Attachment]) -> Result<Vec<AttachmentId>> {
    let used = attachments.iter().filter(|one| !one.only_found);
    let used_ids: Vec<_> = used.map(|attachment| attachment.id).collect();
    read_ids_among(words, &used_ids)
}

/// Does the same, with ranges that stand for those of `known` that are in them.
pub fn read_ids_among(words: &[String], known: &[AttachmentId]) -> Result<Vec<AttachmentId>> {
    let mut ids = Vec::new();
    let items = words.iter().flat_map(|word| word.split(','));
    for item in items.filter(|item| !item.is_empty()) {
        if let Ok(id) = item.parse() {
            ids.push(id);
            continue;
        }
        let range = read_range(item).with_context(|| t!("cli-not-an-id", word = item))?;
        let mut in_range = known.to_vec();
        in_range.retain(|id| range.contains(&id.number));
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
