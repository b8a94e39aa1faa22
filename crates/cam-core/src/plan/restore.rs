//! Puts back what the history has lost and the model should still have, and indexes the rest.

use std::collections::BTreeSet;

use cam_api::{AttachmentId, Source};

use super::{Contents, Context};
use crate::{
    catalog::Entry,
    ledger::{Anchor, Fate, Index, Ledger, Presence, Record, Use},
    price::text_tokens,
    view::Position,
};

/// Tokens of restored attachments: far too few to set off another compaction.
const ALLOWANCE: u64 = 32_000;
/// So many of the turn's newest tool images outlive a compaction in the middle of it.
const NEWEST: usize = 3;
const INDEX_TOKENS: u64 = 2800;

pub(super) fn bring_back(
    ledger: &mut Ledger,
    context: &Context<'_>,
    unchecked: &BTreeSet<AttachmentId>,
    contents: &dyn Contents,
) {
    let selection = context.selection;
    let own = || ledger.standing().rev();
    let gone = |record: &&Record| record.presence == Presence::Gone;
    let pins = own().filter(|record| record.is_pinned(selection));
    let uploads = own().filter(|record| record.current && record.role == Use::Upload);
    let newest = own()
        .filter(|record| record.current && record.role == Use::Tool)
        .take(NEWEST);
    let checked = own().filter(|_| !selection.auto);
    let missing = pins
        .chain(uploads)
        .chain(newest)
        .chain(checked)
        .filter(gone);

    let tokens = |record: &Record| {
        context
            .catalog
            .facts
            .get(&record.digest)
            .map_or(0, |facts| context.setting.tokens(facts))
    };
    let stays = |record: &Record| {
        record.current
            || record.is_pinned(selection)
            || !selection.auto && record.id.is_none_or(|id| !unchecked.contains(&id))
    };
    let mut used: u64 = ledger
        .live()
        .filter(|record| record.role == Use::Restored && stays(record))
        .map(tokens)
        .sum();
    let mut present: BTreeSet<_> = ledger.live().filter_map(Record::own_id).collect();
    let mut restore = |id: AttachmentId, turn: u32, anchor: Anchor, present: &mut BTreeSet<_>| {
        let entry = context
            .catalog
            .entries
            .get(&id)
            .filter(|_| !unchecked.contains(&id) && !present.contains(&id))?;
        let facts = context
            .catalog
            .facts
            .get(&entry.digest)
            .filter(|facts| facts.defect.is_none())?;
        let cost = context.setting.tokens(facts);
        if used + cost > ALLOWANCE || !contents.has(entry.digest, facts) {
            return None;
        }
        used += cost;
        present.insert(id);
        Some(Record {
            // An uncheck covers it if it covers the latest occurrence.
            seen: own()
                .filter(|record| record.id == Some(id))
                .map(|record| record.seen)
                .max()
                .unwrap_or(0),
            current: turn == ledger.turn,
            at: Position {
                message: anchor.message,
                block: None,
            },
            offset: anchor.offset,
            ..Record::new(anchor.key, entry.digest, Some(id), Use::Restored, turn)
        })
    };
    let mut restored: Vec<_> = missing
        .filter_map(|record| {
            restore(
                record.id?,
                record.turn,
                ledger.anchors.summary,
                &mut present,
            )
        })
        .collect();
    restored.sort_by_key(|record| record.id);

    // What the model asked for follows the new prompt, where it will look, and where no cache is lost.
    let shown = |record: &&Record| stays(record) || record.fate == Some(Fate::Waiting);
    let mut visible: BTreeSet<_> = ledger
        .live()
        .chain(&restored)
        .filter(shown)
        .filter_map(Record::own_id)
        .collect();
    restored.extend(
        context
            .needed
            .iter()
            .filter_map(|&id| restore(id, ledger.turn, ledger.anchors.prompt, &mut visible)),
    );

    if !restored.is_empty() {
        ledger.records.append(&mut restored);
        ledger
            .records
            .sort_by_key(|record| record.is_live().then(|| record.at.order()));
    }
}

/// Written once for each compaction: the newest of the missing attachments that fit.
pub(super) fn write_index(ledger: &mut Ledger, context: &Context<'_>) {
    let recall = context.setting.recall;
    let Some(epoch) = ledger.current_epoch().filter(|epoch| {
        epoch
            .index
            .as_ref()
            .is_none_or(|index| index.recall != recall)
    }) else {
        return;
    };
    let present: BTreeSet<_> = ledger.live().filter_map(Record::own_id).collect();
    let mut missing: Vec<_> = epoch
        .carried
        .difference(&present)
        .filter_map(|id| context.catalog.entries.get(id))
        .collect();
    // One run of screenshots must not crowd out what the user gave or spoke of.
    let has_feedback = |entry: &Entry| {
        entry
            .note
            .as_ref()
            .is_some_and(|note| !note.feedback.is_empty())
    };
    missing.sort_by_key(|entry| entry.source != Source::Tool || has_feedback(entry));
    let mut tokens = 0;
    let lines = missing
        .iter()
        .rev()
        .map(|entry| (entry.id, context.wording.index_line(entry)))
        .take_while(|(_, line)| {
            tokens += text_tokens(line) + 1;
            tokens <= INDEX_TOKENS
        });
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    let heading = context
        .wording
        .index_heading(recall, missing.len() - lines.len());
    if let Some(epoch) = ledger.epoch {
        ledger.epochs[epoch].index = Some(Index {
            recall,
            heading,
            lines,
        });
    }
}
