//! Finds the conversations and attachments that the user names, or says what there is instead.

use std::collections::BTreeSet;

use cam_api::{Action, AttachmentId, FailureKind, Target};
use cam_core::{
    keys::FamilyKey,
    report::Snapshot,
    state::{Conversation, StoredAttachment},
    storage::{self, AttachmentRows, ConversationRows},
    text::clip,
    units::Tokens,
};
use cam_host::t;
use cam_store::{Rows, Sqlite};

use super::Error;
use crate::now;

/// How many conversations' ids an error lists.
const LISTED_IDS: usize = 5;
/// The strings take this word to mean that a list is empty.
const NONE: &str = "none";

/// Finds a conversation by its id, by a unique prefix of that, by the word `last`, or else by a word
/// that only its title has.
pub(super) fn find_conversation(database: &Sqlite, name: &str) -> Result<Conversation, Error> {
    let named = database.read(|rows| rows.conversation_named(name))?;
    if let Some(conversation) = &named
        && conversation.is_listed
    {
        return Ok(conversation.clone());
    }
    let all = database.read(|rows| rows.conversations())?;
    let fail = |message| Err(Error::Failed(FailureKind::UnknownConversation, message));
    let fail_for_none = |message| fail(explain_unlisted(database, name)?.unwrap_or(message));
    let Some(latest) = all.first() else {
        return fail_for_none(t!("conversation-none"));
    };
    if name == "last" {
        let latest_of_its_own = all.iter().find(|conversation| !conversation.is_child());
        return Ok(latest_of_its_own.unwrap_or(latest).clone());
    }
    let prefix = name.to_lowercase();
    let has_prefix =
        |conversation: &&Conversation| conversation.id.to_lowercase().starts_with(&prefix);
    let mut matching: Vec<_> = all.iter().filter(has_prefix).cloned().collect();
    // The id of one that was forgotten must not come to mean another.
    let is_by_title = matching.is_empty() && named.is_none();
    if is_by_title {
        matching = titled(&all, &prefix);
    }
    // An empty name is a prefix of every id, but means none of them.
    if name.is_empty() {
        matching.clear();
    }
    let name = clip(name, Tokens(30));
    match &matching[..] {
        [] => fail_for_none(t!(
            "conversation-unknown",
            name = name,
            latest = list_ids(&all)
        )),
        [only] => Ok(only.clone()),
        several if is_by_title => fail(t!(
            "conversation-ambiguous-title",
            name = name,
            conversations = list_titles(several)
        )),
        several => fail(t!(
            "conversation-ambiguous",
            name = name,
            ids = list_ids(several)
        )),
    }
}

/// Says what has become of the unlisted conversation whose id starts with `name`, if the user can
/// still do something about it.
fn explain_unlisted(database: &Sqlite, name: &str) -> storage::Result<Option<String>> {
    let is_named = |one: &Conversation| !name.is_empty() && one.id.starts_with(name);
    database.read(|rows| {
        if let Some(one) = rows.forgotten_conversations()?.into_iter().find(is_named) {
            return Ok(Some(t!("cli-conversation-forgotten", id = one.id)));
        }
        let with_unchecks = rows.conversations_with_lasting_unchecks()?;
        let expired = with_unchecks.into_iter().find(is_named);
        Ok(expired.map(|one| t!("cli-conversation-expired", id = one.id)))
    })
}

/// Also finds a conversation that was forgotten or has expired, but only by its whole id.
pub(super) fn find_even_if_unlisted(database: &Sqlite, name: &str) -> Result<Conversation, Error> {
    match database.read(|rows| rows.conversation_named(name))? {
        Some(conversation) => Ok(conversation),
        None => find_conversation(database, name),
    }
}

/// Finds a conversation that the user is about to change. From now on it is not idle, so it cannot
/// expire as soon as the change has taken away a pin or a star.
pub(super) fn find_to_change(database: &Sqlite, name: &str) -> Result<Conversation, Error> {
    let conversation = find_conversation(database, name)?;
    database.write(|rows| rows.mark_changed(conversation.key, now()))?;
    Ok(conversation)
}

/// Returns the conversations whose titles have these words, which are in lower case. A child counts
/// only if no other has them.
fn titled(all: &[Conversation], words: &str) -> Vec<Conversation> {
    // Chinese has no spaces, so there any place is the edge of a word.
    let is_edge = |next: Option<char>| next.is_none_or(|next| !next.is_ascii_alphanumeric());
    let has_words = |conversation: &&Conversation| {
        let title = conversation.title.to_lowercase();
        title.match_indices(words).any(|(start, _)| {
            is_edge(title[..start].chars().next_back())
                && is_edge(title[start + words.len()..].chars().next())
        })
    };
    let mut found: Vec<_> = all.iter().filter(has_words).cloned().collect();
    if found.iter().any(|conversation| !conversation.is_child()) {
        found.retain(|conversation| !conversation.is_child());
    }
    found
}

fn list_titles(conversations: &[Conversation]) -> String {
    let listed = conversations.iter().take(LISTED_IDS);
    let names: Vec<_> = listed
        .map(|one| format!("\"{}\" ({})", one.title, one.id))
        .collect();
    names.join(", ")
}

fn list_ids(conversations: &[Conversation]) -> String {
    let ids: Vec<_> = conversations
        .iter()
        .take(LISTED_IDS)
        .map(|conversation| conversation.id.as_str())
        .collect();
    ids.join(", ")
}

pub(super) fn find_attachment(
    database: &Sqlite,
    conversation: &Conversation,
    id: AttachmentId,
) -> Result<StoredAttachment, Error> {
    if let Some(attachment) =
        database.read(|rows| rows.attachment(conversation.family, id.number))?
    {
        return Ok(attachment);
    }
    let message = if conversation.forgotten.contains(id) {
        t!("attachment-forgotten", id = id.to_string())
    } else {
        let known = database.read(|rows| describe_known_ids(rows, conversation.family))?;
        t!("attachment-unknown", id = id.to_string(), known = known)
    };
    Err(Error::Failed(FailureKind::UnknownAttachment, message))
}

/// Lists a family's IDs in a few words.
pub fn describe_known_ids(rows: &Rows<'_>, family: FamilyKey) -> storage::Result<String> {
    let attachments = rows.attachments(family)?;
    let ids: Vec<_> = attachments
        .iter()
        .map(|attachment| attachment.id.to_string())
        .collect();
    Ok(match ids.len() {
        0 => NONE.to_owned(),
        count @ 6.. => format!("{} … {}", ids[0], ids[count - 1]),
        _ => ids.join(", "),
    })
}

/// Returns the IDs that a target stands for, in order and without repeats.
pub(super) fn resolve_target(
    database: &Sqlite,
    conversation: &Conversation,
    target: Target,
) -> Result<Vec<AttachmentId>, Error> {
    let by_turn = || {
        database.read(|rows| Ok(Snapshot::load(rows, conversation.clone())?.attachments_by_turn()))
    };
    let mut ids = BTreeSet::new();
    match target {
        Target::Ids(named) => {
            for id in named {
                ids.insert(find_attachment(database, conversation, id)?.id);
            }
        }
        Target::All => ids.extend(by_turn()?.into_values().flatten()),
        Target::Turn(turn) => {
            let mut turns = by_turn()?;
            ids = turns
                .remove(&turn)
                .ok_or_else(|| empty_turn(turn, turns.into_keys()))?;
        }
    }
    Ok(ids.into_iter().collect())
}

fn empty_turn(turn: u32, other_turns: impl Iterator<Item = u32>) -> Error {
    let numbers: Vec<_> = other_turns.map(|number| number.to_string()).collect();
    let known = if numbers.is_empty() {
        NONE.to_owned()
    } else {
        clip(&numbers.join(", "), Tokens(60))
    };
    Error::Failed(
        FailureKind::BadRequest,
        t!("turn-empty", turn = turn, known = known),
    )
}

/// Adds the attachments that an action on these applies to as well. The same pixels in other bytes
/// would show just as much as what is unchecked.
pub(super) fn with_those_alike(
    database: &Sqlite,
    conversation: &Conversation,
    action: Action,
    ids: Vec<AttachmentId>,
) -> storage::Result<Vec<AttachmentId>> {
    if !matches!(action, Action::Check | Action::Uncheck) {
        return Ok(ids);
    }
    database.read(|rows| rows.with_twins(conversation.family, &ids))
}
