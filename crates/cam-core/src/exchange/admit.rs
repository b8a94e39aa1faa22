//! Takes what is new in a request into the store: attachments get their IDs, and notes are applied.

use std::collections::HashSet;

use cam_api::NoticeKind;

use super::{Environment, load};
use crate::{
    access::Hidden,
    hash::Digest,
    history::{Occurrence, Provenance},
    keys::FamilyKey,
    notes::{NoteLine, note_lines},
    observe::{Sighting, Stored, Timeline},
    request::{Message, Role},
    state::{Catalog, FileInfo, KnownFile},
    storage::{self, CopyKind, NewAttachment, NewCopy, Result, Transaction},
};

/// How many new files go into one transaction, for which every other conversation waits.
const BATCH: usize = 200;

/// Stores the new files and adds them to the catalog. A file that cannot be stored stays out of the
/// catalog, and so goes out as it came.
pub fn admit(
    sighting: Sighting<'_>,
    stored: &Stored,
    timeline: &Timeline<'_>,
    catalog: &mut Catalog,
    environment: &Environment<'_>,
) -> Result<()> {
    let conversation = sighting.conversation;
    let history = sighting.history;
    let mut new_files = Vec::new();
    for (occurrence, digest) in new_occurrences(sighting, stored, catalog) {
        // Decoding takes long, so it is done before the database is locked.
        let Some(file) = file_info(digest, environment)? else {
            continue;
        };
        let new = NewAttachment {
            digest,
            file,
            turn: timeline.turn_of(occurrence.at.message),
            origin: history.origin(occurrence),
            reply: history.next_reply_words(occurrence.at.message),
        };
        new_files.push((&occurrence.provenance, new));
    }

    let mut failure = environment.files.failure();
    for batch in new_files.chunks(BATCH) {
        let written = storage::write(environment.database, |rows| {
            add_files(rows, sighting, batch)
        });
        if written.is_err() {
            failure = Some("the database cannot be written".to_owned());
            break;
        }
    }
    if let Some(cause) = failure {
        _ = storage::write(environment.database, |rows| {
            rows.add_notice(
                conversation.key,
                NoticeKind::NotStored,
                &cause,
                environment.now,
            )
        });
    }
    let notes = unread_notes(sighting, stored);
    if !notes.is_empty() {
        _ = storage::write(environment.database, |rows| {
            apply_notes(rows, conversation.family, &notes)
        });
    }

    if new_files.is_empty() && notes.is_empty() {
        return Ok(());
    }
    *catalog = Catalog::default();
    storage::read(environment.database, |rows| {
        load::load_files(rows, sighting, &stored.records, catalog)
    })
}

/// Returns the first occurrence of each file that has to be stored.
fn new_occurrences<'a>(
    sighting: Sighting<'a>,
    stored: &Stored,
    catalog: &Catalog,
) -> Vec<(&'a Occurrence, Digest)> {
    let forgotten_places: HashSet<_> = stored
        .records
        .iter()
        .filter(|record| record.digest.is_none())
        .map(|record| record.key)
        .collect();
    let mut new = Vec::new();
    let mut digests = HashSet::new();
    for (occurrence, key) in sighting
        .history
        .occurrences
        .iter()
        .zip(sighting.record_keys)
    {
        let (Some(digest), Some(key)) = (occurrence.digest(), key) else {
            continue;
        };
        let is_wanted = match catalog.known_file(digest) {
            Some(KnownFile::Attachment(_)) => false,
            // What the user uploads is an attachment, even if our own tool once made it.
            Some(KnownFile::Fetched { .. }) => occurrence.provenance == Provenance::User,
            Some(KnownFile::Forgotten(_)) => sighting.is_users_act(occurrence),
            None => !shows_forgotten(sighting, stored, occurrence),
        };
        if is_wanted && !forgotten_places.contains(key) && digests.insert(digest) {
            new.push((occurrence, digest));
        }
    }
    new
}

/// Returns whether an occurrence is a fetched picture of something that has been forgotten since.
fn shows_forgotten(sighting: Sighting<'_>, stored: &Stored, occurrence: &Occurrence) -> bool {
    sighting.access_to_fetched(occurrence, &stored.state.progress) == Err(Hidden::Forgotten)
}

/// A file is decoded only once for all families.
fn file_info(digest: Digest, environment: &Environment<'_>) -> Result<Option<FileInfo>> {
    let known = storage::read(environment.database, |rows| rows.file_info(digest))?;
    let file = known.or_else(|| environment.files.inspect(digest));
    Ok(file.filter(|file| environment.files.has(digest, file)))
}

fn add_files(
    rows: &dyn Transaction,
    sighting: Sighting<'_>,
    files: &[(&Provenance, NewAttachment)],
) -> Result<()> {
    for (provenance, new) in files {
        if let Provenance::Fetched(of) = provenance {
            let copy = NewCopy {
                of: *of,
                kind: CopyKind::Fetched,
                digest: new.digest,
                file: &new.file,
            };
            rows.add_copy(sighting.conversation.family, copy)?;
        } else {
            rows.add_attachment(sighting.conversation, new)?;
        }
    }
    Ok(())
}

/// A reply that passed through the engine has had its notes applied, but not every reply did.
fn unread_notes(sighting: Sighting<'_>, stored: &Stored) -> Vec<NoteLine> {
    let last = &stored.state.last_accepted;
    let summary = sighting.history.turns.summary.map(|summary| summary.key);
    let read_messages = if last.summary == summary {
        last.messages
    } else {
        0
    };
    let unread = sighting.history.request.messages.iter().skip(read_messages);
    unread
        .filter(|message| message.role == Role::Assistant)
        .flat_map(Message::texts)
        .filter(|text| text.contains("cam "))
        .flat_map(|text| note_lines(&text.text()))
        .collect()
}

pub fn apply_notes(rows: &dyn Transaction, family: FamilyKey, lines: &[NoteLine]) -> Result<()> {
    for line in lines {
        for &id in &line.ids {
            rows.change_note(family, id, &|note| note.apply(line))?;
        }
    }
    Ok(())
}
