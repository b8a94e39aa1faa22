//! Keeps the IDs that a history already mentions from going to other pictures.
//!
//! A history can mention IDs that this store never handed out: its data folder was deleted or
//! restored, or the history is a copy. Its pictures are numbered in order, which often gives each
//! the ID that it had. If the history shows that it would not, numbering starts past all of them.

use std::collections::BTreeMap;

use crate::{
    history::{History, Provenance},
    notes::note_lines,
    observe::Sighting,
    pattern::id_in_text,
    request::Role,
    storage::{Result, Transaction},
};

/// A number that is further ahead than this is the model's mistake.
const MAX_RETIRED: u32 = 100_000;

/// The first place where a history mentions an ID.
struct Mention {
    message: usize,
    /// Whether it is a note, which the model writes in the turn that brought the picture.
    is_note: bool,
}

/// `new_files` has the index of the message of each file that is about to get an ID, in order.
pub fn retire_misleading_ids(
    rows: &dyn Transaction,
    sighting: Sighting<'_>,
    new_files: &[usize],
) -> Result<()> {
    let family = sighting.conversation.family;
    let turns = &sighting.history.turns;
    let next = rows.last_number(family)? + 1;
    let mentions = first_mentions(sighting.history);
    let mut unknown = mentions.range(next..next + MAX_RETIRED);
    let Some((&highest, _)) = unknown.clone().next_back() else {
        return Ok(());
    };
    let agrees_with_order = unknown.all(|(&number, mention)| {
        let Some(&message) = new_files.get((number - next) as usize) else {
            return false;
        };
        let is_same_turn = turns.count_until(message) == turns.count_until(mention.message);
        message <= mention.message && (is_same_turn || !mention.is_note)
    });
    if agrees_with_order {
        return Ok(());
    }
    rows.retire_numbers(family, highest)
}

fn first_mentions(history: &History<'_>) -> BTreeMap<u32, Mention> {
    let mut mentions = BTreeMap::new();
    let mut add = |number, message, is_note| {
        mentions
            .entry(number)
            .or_insert(Mention { message, is_note });
    };
    let request = history.request;
    if let Some(summary) = history.turns.summary {
        for text in request.messages[summary.message].texts() {
            let text = text.text();
            let ids = id_in_text().captures_iter(&text);
            for number in ids.flat_map(|id| id["number"].parse()) {
                add(number, 0, false);
            }
        }
    }
    for (index, message) in request.messages_of(Role::Assistant) {
        let texts = message.texts().filter(|text| text.contains("cam "));
        for line in texts.flat_map(|text| note_lines(&text.text())) {
            for id in line.ids {
                add(id.number, index, true);
            }
        }
    }
    for occurrence in &history.occurrences {
        if let Provenance::Fetched(Some(id)) = occurrence.provenance {
            add(id.number, occurrence.at.message, false);
        }
    }
    mentions
}
