//! `cam_find_images`, which searches a family's attachments by the words around them.

use cam_core::{
    access::{Access, Hidden},
    say,
    state::Conversation,
    storage::AttachmentRows,
    wording::Wording,
};
use cam_store::{Scope, Search, Store};
use serde_json::Value;

use super::{Error, text_block};

const MAX_MATCHES: usize = 12;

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
    let search = Search {
        query: &query,
        scope: Scope::family(family),
        offset: 0,
        limit: MAX_MATCHES,
    };
    let page = store.database.read(|rows| rows.search(search))?;
    let mut lines = Vec::new();
    for hit in &page.hits {
        let attachment = &hit.attachment;
        match Access::of(conversation).attachment(attachment.id) {
            Ok(()) => lines.push(wording.search_line(attachment)),
            Err(Hidden::Unchecked) => {
                lines.push(format!("{} {}", attachment.id, wording.unchecked_words()))
            }
            Err(Hidden::Forgotten) => {}
        }
    }
    if lines.is_empty() {
        let count = store.database.read(|rows| rows.attachments(family))?.len();
        let text = say!(strings, "tool-found-nothing", count = count);
        return Ok(vec![text_block(text)]);
    }
    lines.insert(0, say!(strings, "tool-found"));
    Ok(vec![text_block(lines.join("\n"))])
}
