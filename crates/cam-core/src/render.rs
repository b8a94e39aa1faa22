//! Turns a planned ledger into the changes to one request.

use std::collections::HashMap;

use cam_api::Reason;

use crate::{
    catalog::Catalog,
    changes::{BlockChange, Changes, File, NewPart},
    ledger::{Fate, Ledger, Presence, Record},
    markers,
    outline::Outline,
    view::{Block, Format, PDF, Role, View},
};

pub fn render(view: &View<'_>, outline: &Outline, ledger: &Ledger, catalog: &Catalog) -> Changes {
    let mut changes = Changes::default();
    let index = ledger.index_text();
    if !index.is_empty() {
        changes
            .message(ledger.anchors.summary.message)
            .appended
            .push(NewPart::Text(index));
    }
    for record in ledger
        .live()
        .filter(|record| record.presence != Presence::Fixed)
    {
        render_record(view, outline, record, catalog, &mut changes);
    }
    if let (Some(briefing), Some(&first)) = (&ledger.briefing, changes.messages.keys().next()) {
        let beside = view.takes_system && !ledger.learned.no_system_entries;
        if beside {
            changes
                .message(last_before_reply(view, first))
                .system
                .push(briefing.text.clone());
        } else if briefing.on_top && view.format != Format::Responses {
            changes.system = Some(briefing.text.clone());
        } else {
            let text = format!("<system-reminder>\n{}\n</system-reminder>", briefing.text);
            changes
                .message(last_before_reply(view, first))
                .appended
                .push(NewPart::Text(text));
        }
        if beside && view.format == Format::Messages {
            remind(view, ledger, &briefing.reminder, &mut changes);
        }
    }
    changes
}

fn render_record(
    view: &View<'_>,
    outline: &Outline,
    record: &Record,
    catalog: &Catalog,
    changes: &mut Changes,
) {
    let blocks = &view.messages[record.at.message].blocks;
    let file = record.outgoing(catalog).map(|(digest, facts)| File {
        blob: facts.blob(digest),
        media_type: facts.media_type.clone(),
    });
    if record.is_sent()
        && let Some(block) = record.at.block
        && let Some(declared) = blocks[block].media().map(|media| media.declared())
        // What was declared as one kind and is the other needs another kind of part.
        && file.as_ref().is_none_or(|file| file.is_pdf() == (declared == PDF))
    {
        let as_it_came = record.copy.is_none() && outline.is_canonical(record.at);
        let instead = file.filter(|file| !as_it_came || file.media_type != declared);
        let label = record.label.clone();
        if label.is_some() || instead.is_some() {
            changes
                .message(record.at.message)
                .blocks
                .insert(block, BlockChange::Send { label, instead });
        }
        return;
    }
    let parts = if record.is_sent() {
        record
            .label
            .clone()
            .map(NewPart::Text)
            .into_iter()
            .chain(file.map(NewPart::File))
            .collect()
    } else {
        let placeholder = record
            .placeholder
            .as_ref()
            .map(|placeholder| placeholder.text.clone());
        vec![NewPart::Text(placeholder.unwrap_or_default())]
    };
    let change = changes.message(record.at.message);
    let Some(block) = record.at.block else {
        return change.appended.extend(parts);
    };
    change.blocks.insert(block, BlockChange::Replace(parts));
    // The tags hold a path, which would invite the model to open what the user left out.
    let text = |at: Option<usize>| blocks.get(at?).and_then(Block::text);
    let wrapped = text(block.checked_sub(1))
        .zip(text(Some(block + 1)))
        .is_some_and(|(before, after)| markers::wraps_image(before, after));
    if wrapped && view.format == Format::Responses && !record.is_sent() {
        change.blocks.extend([
            (block - 1, BlockChange::Remove),
            (block + 1, BlockChange::Remove),
        ]);
    }
}

/// Nothing of ours may part a call from its results, and a system entry may not precede a user's message.
fn last_before_reply(view: &View<'_>, message: usize) -> usize {
    let continues =
        |role: Role| role == Role::Tool || role == Role::User && view.format == Format::Messages;
    message
        + view.messages[message + 1..]
            .iter()
            .take_while(|next| continues(next.role))
            .count()
}

/// Claude does not connect a placeholder with a distant briefing, so a reminder follows each turn's batch of them.
fn remind(view: &View<'_>, ledger: &Ledger, reminder: &str, changes: &mut Changes) {
    let left = ledger.live().filter(|record| {
        record.own_id().is_some()
            && matches!(
                record.fate,
                Some(Fate::LeftOut(Reason::EarlierTurn | Reason::Shed))
            )
    });
    let ends: HashMap<_, _> = left
        .map(|record| ((record.turn, record.since), record.at.message))
        .collect();
    for message in ends.into_values() {
        let system = &mut changes.message(last_before_reply(view, message)).system;
        if system.is_empty() {
            system.push(reminder.to_owned());
        }
    }
}
