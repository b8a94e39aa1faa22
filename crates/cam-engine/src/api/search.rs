//! Answers a user's search.

use std::collections::{HashMap, hash_map::Entry};

use cam_api::{Found, Hit};
use cam_core::{
    report::describe_attachment,
    state::Conversation,
    storage::{ConversationRows, Result},
};
use cam_store::{Rows, Scope, Search};

/// The most hits on one page.
const MAX_LIMIT: u32 = 1000;

/// Searches one conversation's family, or everything. Each hit names the conversation in which it
/// first occurred.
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
    let mut conversations = HashMap::new();
    let mut hits = Vec::new();
    for hit in page.hits {
        let key = hit.attachment.conversation;
        let first: &Conversation = match conversations.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(rows.conversation(key)?),
        };
        let holder = within.unwrap_or(first);
        let mut attachment = describe_attachment(&hit.attachment, &first.id, &holder.selection);
        attachment.library.starred = rows.is_starred(holder, hit.attachment.digest)?;
        attachment.library.project_pinned = holder.project_pins.contains(attachment.id);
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
