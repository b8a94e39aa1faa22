//! Takes what is new in a request into the store: attachments get their IDs, and the model's notes are heard.

use std::collections::HashSet;

use cam_api::NoticeKind;
use cam_core::{
    catalog::Facts,
    notes::{self, Line},
    origin::{Origin, reply_words},
    outline::{Occurrence, Provenance},
    view::Role,
};
use cam_store::{Db, NewAttachment, Purpose, Store};

use super::{Engine, contents::inspect, now_ms, rewrite::Reading, state::State};

/// New attachments in one transaction, for which every other conversation waits.
const BATCH: usize = 200;

impl Engine {
    /// What cannot be stored stays out of the catalog, and so goes out as it came.
    pub(super) fn admit(
        &self,
        reading: &Reading<'_>,
        store: &Store,
        state: &mut State,
    ) -> cam_store::Result<()> {
        let State {
            conversation,
            ledger,
            catalog,
        } = state;
        let Reading { view, outline, .. } = *reading;
        let mut met = HashSet::new();
        let mut new = Vec::new();
        for occurrence in ledger.unknown(outline, catalog) {
            let Some(digest) = occurrence
                .content
                .map(|held| held.blob.digest)
                .filter(|&digest| met.insert(digest))
            else {
                continue;
            };
            // Decoding takes long, so it is done before the database is locked, and once for all families.
            let facts = store
                .read(|db| db.facts(digest))?
                .or_else(|| store.blobs.read(digest).ok().map(|bytes| inspect(&bytes)));
            let Some(facts) = facts.filter(|facts| store.blobs.has(digest, facts.bytes)) else {
                continue;
            };
            let (turn, origin) = (
                ledger.turn_of(outline, occurrence.message),
                Origin::of(view, outline, occurrence),
            );
            let reply = next_words(reading, occurrence);
            new.push((
                occurrence.from,
                NewAttachment {
                    digest,
                    turn,
                    origin,
                    reply,
                },
                facts,
            ));
        }
        // A reply that passed through the engine has been heard already, but not every reply did.
        let unheard = if conversation.pulse.continues(outline) {
            conversation.pulse.messages
        } else {
            0
        };
        let replies = view
            .messages
            .iter()
            .skip(unheard)
            .filter(|message| message.role == Role::Assistant);
        let lines: Vec<_> = replies
            .flat_map(|reply| reply.texts())
            .filter(|text| text.contains("cam "))
            .flat_map(|text| notes::lines(&text.text()))
            .collect();
        if new.is_empty() && lines.is_empty() {
            return Ok(());
        }
        let add = |db: &Db<'_>, (from, new, facts): &(Provenance, NewAttachment, Facts)| match *from
        {
            Provenance::Fetched(of) => db
                .add_copy(conversation.family, of, Purpose::View, new.digest, facts)
                .map(drop),
            _ => db.add_attachment(conversation, new, facts),
        };
        let added = new.chunks(BATCH).try_for_each(|batch| {
            self.try_write(store, |db| batch.iter().try_for_each(|new| add(db, new)))
        });
        let written =
            added.and_then(|()| self.try_write(store, |db| hear(db, conversation.family, &lines)));
        match written {
            Some(()) => *catalog = store.read(|db| db.catalog(conversation.family))?,
            None => drop(store.write(|db| {
                db.add_notice(
                    conversation.key,
                    NoticeKind::NotStored,
                    "the database cannot be written",
                    now_ms(),
                )
            })),
        }
        Ok(())
    }
}

pub fn hear(db: &Db<'_>, family: i64, lines: &[Line]) -> cam_store::Result<()> {
    let mut each = lines
        .iter()
        .flat_map(|line| line.ids.iter().map(move |&id| (id, line)));
    each.try_for_each(|(id, line)| {
        db.change_note(family, id, |noted| noted.hear(line))
            .map(drop)
    })
}

/// What the model said next in that turn.
fn next_words(reading: &Reading<'_>, occurrence: &Occurrence) -> String {
    /// Messages, which bounds the search in a long run of calls without a word.
    const NEAR: usize = 12;
    let turns = &reading.outline.turns;
    let end = turns
        .prompts
        .get(turns.index_of(occurrence.message))
        .copied()
        .unwrap_or(reading.view.messages.len());
    let replies = reading.view.messages[occurrence.message..end]
        .iter()
        .take(NEAR)
        .filter(|message| message.role == Role::Assistant);
    replies
        .flat_map(|reply| reply.texts())
        .map(|text| reply_words(&text.text()))
        .find(|words| !words.is_empty())
        .unwrap_or_default()
}
