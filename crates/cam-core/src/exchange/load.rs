//! Reads the rows that one request needs, and no others.

use std::collections::HashSet;

use crate::{
    hash::{Digest, FingerprintKey},
    keys::{ConversationKey, FamilyKey},
    observe::{Sighting, Stored},
    state::{Catalog, Conversation, ConversationState, IdSet, KnownFile, OccurrenceRecord},
    storage::{Result, Transaction},
};

/// Reads the conversation's state, and the records at the request's places.
pub fn load_stored(rows: &dyn Transaction, sighting: Sighting<'_>) -> Result<Stored> {
    let Some((source, state)) = nearest_state(rows, sighting.conversation)? else {
        return Ok(Stored {
            is_inherited: true,
            ..Stored::default()
        });
    };
    let mut records = rows.present_records(source)?;
    let present_keys: HashSet<_> = records.iter().map(|record| record.key).collect();
    let present_places: HashSet<_> = records.iter().map(|record| record.key.place).collect();
    // A place that the latest request lacked can still be known, from before a rewind or from
    // another terminal.
    for (&place, key) in sighting.keys.places.iter().zip(sighting.record_keys) {
        let is_loaded = match key {
            Some(key) => present_keys.contains(key),
            None => present_places.contains(&place),
        };
        if !is_loaded {
            records.extend(rows.absent_records_at(source, place)?);
        }
    }

    let summary = sighting.history.turns.summary.map(|summary| summary.key);
    let mut compaction = None;
    let mut other_compaction = None;
    if let Some(summary) = summary {
        compaction = rows.compaction(source, summary)?;
        if state.progress.summary != Some(summary) {
            records.extend(rows.absent_records_at(source, summary.into())?);
            if let Some(latest) = state.progress.summary {
                other_compaction = rows.compaction(source, latest)?;
            }
        }
    }
    Ok(Stored {
        state,
        is_inherited: source != sighting.conversation.key,
        records,
        compaction,
        other_compaction,
    })
}

/// Returns the conversation's own state, or else that of its nearest ancestor that has one.
fn nearest_state(
    rows: &dyn Transaction,
    conversation: &Conversation,
) -> Result<Option<(ConversationKey, ConversationState)>> {
    if let Some(state) = rows.state(conversation.key)? {
        return Ok(Some((conversation.key, state)));
    }
    let mut ancestor = conversation.parent.clone();
    while let Some(parent) = ancestor {
        if let Some(state) = rows.state(parent.key)? {
            return Ok(Some((parent.key, state)));
        }
        ancestor = rows.conversation(parent.key)?.parent;
    }
    Ok(None)
}

/// Adds what is known of the request's files and of its records' files.
pub fn load_files(
    rows: &dyn Transaction,
    sighting: Sighting<'_>,
    records: &[OccurrenceRecord],
    catalog: &mut Catalog,
) -> Result<()> {
    // Most files are known from their records, and reading them by number takes a single query.
    let with_files = records.iter().filter(|record| record.digest.is_some());
    let numbers: IdSet = with_files.filter_map(|record| record.id).collect();
    for attachment in rows.attachments_numbered(sighting.conversation.family, &numbers)? {
        catalog.add_attachment(attachment);
    }
    let in_request = sighting
        .history
        .occurrences
        .iter()
        .filter_map(|occurrence| occurrence.digest());
    let in_records = records.iter().filter_map(|record| record.digest);
    for digest in in_request.chain(in_records) {
        load_file(
            rows,
            sighting.conversation.family,
            sighting.fingerprints,
            digest,
            catalog,
        )?;
    }
    catalog.forget(&sighting.conversation.selection.forgotten);
    Ok(())
}

/// Adds what is known of one file, and of the attachment that it shows.
pub fn load_file(
    rows: &dyn Transaction,
    family: FamilyKey,
    fingerprints: FingerprintKey,
    digest: Digest,
    catalog: &mut Catalog,
) -> Result<()> {
    if catalog.file_info(digest).is_some() {
        return Ok(());
    }
    if let Some(attachment) = rows.attachment_with_digest(family, digest)? {
        catalog.add_attachment(attachment);
    } else if let Some(fetched) = rows.fetched_file(family, digest)? {
        if let KnownFile::Fetched { of: Some(id), .. } = fetched {
            load_attachments(rows, family, [id.number], catalog)?;
        }
        catalog.add_file(digest, fetched);
    } else if let Some(forgotten) = rows.forgotten_file(family, fingerprints.of(digest))? {
        catalog.add_file(digest, forgotten);
    }
    Ok(())
}

/// Adds the attachments with these numbers.
pub fn load_attachments(
    rows: &dyn Transaction,
    family: FamilyKey,
    numbers: impl IntoIterator<Item = u32>,
    catalog: &mut Catalog,
) -> Result<()> {
    for number in numbers {
        if catalog.attachment_numbered(number).is_none()
            && let Some(attachment) = rows.attachment(family, number)?
        {
            catalog.add_attachment(attachment);
        }
    }
    Ok(())
}
