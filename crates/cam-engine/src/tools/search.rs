//! `cam_find_images`, which searches a family's attachments and its project's library by the words around them.

use std::collections::HashSet;

use cam_api::Excerpt;
use cam_core::{
    access::{Access, Hidden},
    library::without_ids,
    say,
    search::Query,
    state::{Conversation, IdSet, StoredAttachment},
    storage::AttachmentRows,
    wording::Wording,
};
use cam_store::{Scope, Search, SearchHit, Store};
use serde_json::Value;

use super::{Error, library, text::guard_hits, text_block};

const MAX_MATCHES: usize = 12;

/// An attachment, and the words by which it was found.
type Found = (StoredAttachment, Vec<Excerpt>);

pub(super) fn answer(
    store: &Store,
    conversation: &Conversation,
    wording: &Wording,
    arguments: &Value,
    ticket: Option<String>,
) -> Result<Vec<Value>, Error> {
    let strings = &wording.strings;
    let Some(query) = arguments["query"].as_str() else {
        return Err(Error::Advice(say!(
            strings,
            "tool-bad-argument",
            name = "query",
            example = "\"red coat\""
        )));
    };
    let query = match ticket {
        Some(ticket) => query.replace(&ticket, ""),
        None => query.to_owned(),
    };
    let family = conversation.family;
    // What is hidden takes no part in the search, or each answer would give away a word of it.
    let hidden = hidden_attachments(store, conversation)?;
    let hidden_numbers: Vec<_> = hidden.iter().map(|one| one.id.number).collect();
    let mut starred = library::starred(store, conversation)?;
    starred.retain(|starred| {
        hidden
            .iter()
            .all(|one| one.digest != starred.attachment.digest)
    });
    let shared: Vec<_> = starred
        .iter()
        .map(|starred| (starred.family, starred.attachment.id.number))
        .collect();
    let search = Search {
        query: &query,
        scope: Scope::Family {
            family,
            hidden: &hidden_numbers,
            shared: &shared,
        },
        offset: 0,
        limit: MAX_MATCHES,
    };
    let page = store.database.read(|rows| rows.search(search))?;
    let hits = guard_hits(store, page.hits)?;
    let found = with_own_ids(store, conversation, hits)?;
    let mut lines = describe(&found, conversation, wording);
    if !lines.is_empty() {
        if page.is_partial {
            lines.insert(0, say!(strings, "tool-found-partial"));
        } else if page.total > MAX_MATCHES {
            lines.push(say!(strings, "tool-found-more"));
        }
        let text = format!("{}\n{}", say!(strings, "tool-found"), lines.join("\n"));
        return Ok(vec![text_block(text)]);
    }

    // A starred picture may have no name and no note, and is then found only by looking.
    let latest = starred.iter().rev().take(MAX_MATCHES);
    let latest: Vec<_> = latest.map(|starred| &starred.attachment).collect();
    let borrowed = library::borrow(store, conversation, &latest)?;
    let listed = Vec::from_iter(borrowed.into_iter().flatten().map(|one| (one, Vec::new())));
    let count = store.database.read(|rows| rows.attachments(family))?.len();
    let mut text = say!(strings, "tool-found-nothing", count = count);
    // An ID is no secret, so the model is told why it has found nothing under one.
    let named = Query::new(&query).id();
    if let Some(id) =
        named.filter(|&id| Access::of(conversation).attachment(id) == Err(Hidden::Unchecked))
    {
        text = format!("{text}\n{id} {}", wording.unchecked_words());
    }
    let lines = describe(&listed, conversation, wording);
    if !lines.is_empty() {
        let heading = say!(strings, "tool-library", count = starred.len());
        text = format!("{text}\n{heading}\n{}", lines.join("\n"));
    }
    Ok(vec![text_block(text)])
}

fn hidden_attachments(
    store: &Store,
    conversation: &Conversation,
) -> Result<Vec<StoredAttachment>, Error> {
    let mut numbers = IdSet::default();
    for number in Access::of(conversation).hidden_numbers() {
        numbers.insert_number(number);
    }
    let family = conversation.family;
    Ok(store
        .database
        .read(|rows| rows.attachments_numbered(family, &numbers))?)
}

/// Returns the hits as the conversation's own family has them, each once.
fn with_own_ids(
    store: &Store,
    conversation: &Conversation,
    hits: Vec<SearchHit>,
) -> Result<Vec<Found>, Error> {
    let is_own = |hit: &SearchHit| hit.family == conversation.family;
    let of_others = hits.iter().filter(|hit| !is_own(hit));
    let of_others: Vec<_> = of_others.map(|hit| &hit.attachment).collect();
    let mut borrowed = library::borrow(store, conversation, &of_others)?.into_iter();
    let mut found = Vec::new();
    for mut hit in hits {
        if is_own(&hit) {
            found.push((hit.attachment, hit.matches));
        } else {
            let has_no_id = |excerpt: &Excerpt| without_ids(&excerpt.text()) == excerpt.text();
            hit.matches.retain(has_no_id);
            found.extend(borrowed.next().flatten().map(|own| (own, hit.matches)));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|(attachment, _)| seen.insert(attachment.id));
    Ok(found)
}

/// Returns a line for each attachment that the model may know of.
fn describe(attachments: &[Found], conversation: &Conversation, wording: &Wording) -> Vec<String> {
    let line = |(attachment, matches): &Found| match Access::of(conversation)
        .attachment(attachment.id)
    {
        Ok(()) => Some(wording.with_matches(wording.search_line(attachment), matches)),
        Err(Hidden::Unchecked) => Some(format!("{} {}", attachment.id, wording.unchecked_words())),
        Err(Hidden::Forgotten) => None,
    };
    attachments.iter().filter_map(line).collect()
}
