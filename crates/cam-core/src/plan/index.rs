//! The index, which names the attachments that a compaction has taken out of the history.

use std::collections::HashMap;

use cam_api::Source;

use super::{PlanInput, Situation};
use crate::{
    access::{Access, Hidden},
    observe::Tracked,
    state::{Compaction, IdSet, Index, OccurrenceKind, StoredAttachment},
    text::count_tokens,
    units::Tokens,
};

const MAX_TOKENS: Tokens = Tokens(2800);

/// Returns the request's compaction if its index has to be written. That happens once, unless the
/// way of fetching changes or an import adds to it.
pub fn compaction_to_index<'a>(situation: Situation<'a>) -> Option<&'a Compaction> {
    let compaction = situation.compaction?;
    let fetch_method = situation.settings.fetch_method;
    match &compaction.index {
        Some(index) if index.fetch_method == fetch_method && !index.is_incomplete => None,
        _ => Some(compaction),
    }
}

/// Lists as many of the missing attachments as fit, from the newest.
pub fn write(input: PlanInput<'_>, occurrences: &[&Tracked]) -> Option<Index> {
    let compaction = compaction_to_index(input.situation)?;
    // The index is frozen, and a picture that has only just come again may yet be rewound.
    let is_new_upload =
        |tracked: &Tracked| tracked.record.kind == OccurrenceKind::Upload && !tracked.is_answered;
    let present: IdSet = occurrences
        .iter()
        .filter(|tracked| !is_new_upload(tracked))
        .filter_map(|tracked| tracked.record.own_id())
        .collect();
    let mut missing: Vec<_> = compaction
        .attachments
        .without(&present)
        .numbers()
        .rev()
        .filter_map(|number| input.catalog.attachment_numbered(number))
        .collect();
    // One run of screenshots must not crowd out what the user gave or spoke of.
    missing.sort_by_key(|attachment| is_plain_screenshot(attachment));
    // What an import adds neither changes nor displaces the lines that were sent.
    let incomplete = compaction.index.iter().filter(|index| index.is_incomplete);
    let sent: HashMap<_, _> = incomplete.flat_map(|index| index.lines.clone()).collect();
    missing.sort_by_key(|attachment| !sent.contains_key(&attachment.id));

    let mut lines = Vec::new();
    let mut tokens = Tokens::ZERO;
    for attachment in &missing {
        let line = match sent.get(&attachment.id) {
            Some(line) => line.clone(),
            None => input.wording.index_line(attachment),
        };
        tokens += count_tokens(&line) + Tokens(1);
        if tokens > MAX_TOKENS {
            break;
        }
        lines.push((attachment.id, line));
    }
    lines.sort();
    let fetch_method = input.situation.settings.fetch_method;
    Some(Index {
        fetch_method,
        heading: input
            .wording
            .index_heading(fetch_method, missing.len() - lines.len()),
        lines,
        unchecked_words: input.wording.unchecked_words(),
        is_incomplete: false,
    })
}

fn is_plain_screenshot(attachment: &StoredAttachment) -> bool {
    let has_feedback = attachment
        .note
        .as_ref()
        .is_some_and(|note| !note.feedback.is_empty());
    attachment.origin.source == Source::Tool && !has_feedback
}

/// Returns the index as the model may read it now. It is empty when there is nothing to list.
pub fn text(situation: Situation<'_>, new_index: Option<&Index>) -> String {
    let stored = situation
        .compaction
        .and_then(|compaction| compaction.index.as_ref());
    let Some(index) = new_index.or(stored) else {
        return String::new();
    };
    let access = Access::of(situation.conversation);
    let mut lines = String::new();
    for (id, line) in &index.lines {
        match access.attachment(*id) {
            Ok(()) => lines.extend(["\n", line]),
            Err(Hidden::Unchecked) => lines += &format!("\n{id} {}", index.unchecked_words),
            Err(Hidden::Forgotten) => {}
        }
    }
    if lines.is_empty() {
        return lines;
    }
    format!("{}{lines}", index.heading)
}
