//! Answers a user's search.

use std::collections::{HashMap, hash_map::Entry};

use cam_api::{Found, Hit};
use cam_core::{
    report::describe_attachment,
    state::{Conversation, IdSet},
    storage::{ConversationRows, Result, StateRows},
};
use cam_store::{Rows, Scope, Search};

use super::library::{Standing, mark};

/// The most hits on one page.
const MAX_LIMIT: u32 = 1000;

/// Searches one conversation's family, or everything. A hit names the conversation whose pins and
/// checks it shows: the one that is searched if that has it, or else the one where it first occurred.
pub fn search(
    rows: &Rows<'_>,
    query: &str,
    within: Option<&Conversation>,
    offset: u32,
    limit: u32,
) -> Result<Found> {
    let page = rows.search(Search {
        query,
        scope: within.map_or(Scope::Everything, |within| Scope::family(within.family)),
        offset: offset as usize,
        limit: limit.min(MAX_LIMIT) as usize,
    })?;
    let mut held = IdSet::default();
    if let Some(within) = within
        && page
            .hits
            .iter()
            .any(|hit| hit.attachment.conversation != within.key)
    {
        held = held_by(rows, within)?;
    }
    let mut conversations = HashMap::new();
    let mut hits = Vec::new();
    for hit in page.hits {
        let key = hit.attachment.conversation;
        let first: &Conversation = match conversations.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(rows.conversation(key)?),
        };
        let id = hit.attachment.id;
        let holder = match within {
            Some(within) if held.contains(id) => within,
            _ => first,
        };
        let mut attachment = describe_attachment(&hit.attachment, &holder.id, &holder.selection);
        let standing = Standing {
            is_starred: rows.is_starred(holder, hit.attachment.digest)?,
            is_project_pin: holder.project_pins.contains(id),
        };
        mark(&mut attachment, holder, standing);
        hits.push(Hit {
            attachment,
            matches: hit.matches,
        });
    }
    Ok(Found {
        hits,
        total: page.total as u32,
        partial: page.is_partial,
    })
}

/// Returns those of its family's attachments that a conversation has had, or is about to get.
fn held_by(rows: &Rows<'_>, conversation: &Conversation) -> Result<IdSet> {
    let state = rows.state(conversation.key)?.unwrap_or_default();
    let mut held = state.progress.attachments;
    held.add_all(&conversation.attached);
    if !conversation.is_child() {
        held.add_all(&conversation.project_pins);
    }
    Ok(held)
}
