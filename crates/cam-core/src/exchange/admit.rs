//! Takes what is new in a request into the store: attachments get their IDs, and notes are applied.

use std::collections::{HashMap, HashSet};

use cam_api::{Action, AttachmentId, NoticeKind};

use super::{
    Environment, load,
    new_files::{self, NewFile},
    numbering,
};
use crate::{
    access::{Arrival, Hidden, Hiding},
    hash::Digest,
    history::Provenance,
    keys::{ConversationKey, FamilyKey},
    notes::{NoteLine, note_lines},
    observe::{Sighting, Stored, Timeline},
    phrase,
    request::{Message, Role},
    state::{Catalog, KnownFile},
    storage::{self, CopyKind, NewAttachment, NewCopy, Result, Transaction},
};

/// How many new files go into one transaction, for which every other conversation waits.
const BATCH: usize = 200;

/// The turns that have forgotten files, each with the names of those files.
type ForgottenNames = HashMap<u32, Vec<String>>;

/// Whether the conversation is still as it was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admitted {
    Done,
    /// What is hidden in it has changed, so it must be read again.
    ChoicesChanged,
}

/// What becomes of a new file that comes with an uncheck.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UncheckedFiles {
    /// It is stored and unchecked, which turns Auto-select off.
    Store,
    /// It is not stored, and the conversation's choices stay as they are.
    Skip,
}

/// Stores the new files and adds them to the catalog. A file that cannot be stored stays out of the
/// catalog, and so goes out as it came, unless it is hidden.
pub fn admit(
    sighting: Sighting<'_>,
    stored: &Stored,
    timeline: &Timeline<'_>,
    catalog: &mut Catalog,
    environment: &Environment<'_>,
) -> Result<Admitted> {
    admit_with(
        UncheckedFiles::Store,
        sighting,
        stored,
        timeline,
        catalog,
        environment,
    )
}

/// Does what [`admit`] does, with a choice about unchecked files.
pub fn admit_with(
    unchecked: UncheckedFiles,
    sighting: Sighting<'_>,
    stored: &Stored,
    timeline: &Timeline<'_>,
    catalog: &mut Catalog,
    environment: &Environment<'_>,
) -> Result<Admitted> {
    let database = environment.database;
    let conversation = sighting.conversation;
    let mut new_files = new_files::find(sighting, stored, catalog, environment)?;
    let notes = unread_notes(sighting, stored);
    let is_first_summary = stored.is_inherited && sighting.history.turns.summary.is_some();
    let is_unknown_history =
        is_first_summary || new_files.iter().any(|new| new.arrival == Arrival::Copied);

    let mut written = Ok(());
    if is_unknown_history {
        let numbered = new_files.iter().filter(|new| !new.is_fetched());
        let messages: Vec<_> = numbered.map(|new| new.occurrence.at.message).collect();
        written = storage::write(database, |rows| {
            numbering::retire_misleading_ids(rows, sighting, &messages)
        });
    }
    let forgotten = forgotten_names(sighting, stored, timeline, catalog, &new_files);
    for batch in new_files.chunks_mut(BATCH) {
        written = written.and_then(|()| {
            storage::write(database, |rows| {
                add_files(rows, sighting, timeline, batch, unchecked, &forgotten)
            })
        });
    }
    let failure = match written {
        Err(_) if !new_files.is_empty() => Some(phrase!("store-unwritable")),
        _ => environment.files.failure().map(Into::into),
    };
    if let Some(cause) = failure {
        _ = storage::write(database, |rows| {
            rows.add_notice(
                conversation.key,
                NoticeKind::NotStored,
                &cause,
                environment.now,
            )
        });
    }
    if !notes.is_empty() && written.is_ok() {
        _ = storage::write(database, |rows| {
            apply_notes(rows, conversation.family, &notes)
        });
    }

    if new_files.is_empty() && notes.is_empty() && !is_unknown_history {
        return Ok(Admitted::Done);
    }
    *catalog = Catalog::default();
    let now = storage::read(database, |rows| {
        load::load_files(rows, sighting, &stored.records, catalog)?;
        rows.conversation(conversation.key)
    })?;
    if !now.has_same_choices(conversation) {
        return Ok(Admitted::ChoicesChanged);
    }
    for hidden in new_files.iter().filter(|new| new.verdict.is_err()) {
        catalog.withhold(hidden.digest);
    }
    Ok(Admitted::Done)
}

/// Finds the forgotten files that share a turn with a new one.
fn forgotten_names(
    sighting: Sighting<'_>,
    stored: &Stored,
    timeline: &Timeline<'_>,
    catalog: &Catalog,
    new_files: &[NewFile<'_>],
) -> ForgottenNames {
    let mut names = ForgottenNames::new();
    let is_refused = |new: &NewFile<'_>| new.verdict == Err(Hidden::Forgotten);
    let has_forgotten = !sighting.conversation.forgotten.is_empty();
    if new_files.is_empty() || !(has_forgotten || new_files.iter().any(is_refused)) {
        return names;
    }
    let turns: HashSet<u32> = new_files
        .iter()
        .map(|new| timeline.turn_of(new.occurrence.at.message))
        .collect();
    let verdicts: HashMap<Digest, bool> = new_files
        .iter()
        .map(|new| (new.digest, is_refused(new)))
        .collect();
    let is_forgotten = |digest| match verdicts.get(&digest) {
        Some(&is_refused) => is_refused,
        None => matches!(catalog.known_file(digest), Some(KnownFile::Forgotten(_))),
    };
    // The user may have uploaded a file again since, and its earlier places stay forgotten.
    let erased_records = stored.records.iter().filter(|one| one.digest.is_none());
    let forgotten_places: HashSet<_> = erased_records.map(|record| record.key).collect();
    let occurrences = sighting.history.occurrences.iter();
    for (occurrence, key) in occurrences.zip(sighting.record_keys) {
        let is_at_forgotten_place = key.is_some_and(|key| forgotten_places.contains(&key));
        if !is_at_forgotten_place && !occurrence.digest().is_some_and(is_forgotten) {
            continue;
        }
        let turn = timeline.turn_of(occurrence.at.message);
        if turns.contains(&turn) {
            let (origin, _) = sighting.history.origin(occurrence);
            names.entry(turn).or_default().extend(origin.name);
        }
    }
    names
}

/// The user may have forgotten a file, or the whole conversation, while it was being decoded.
fn add_files(
    rows: &dyn Transaction,
    sighting: Sighting<'_>,
    timeline: &Timeline<'_>,
    files: &mut [NewFile<'_>],
    unchecked: UncheckedFiles,
    forgotten: &ForgottenNames,
) -> Result<()> {
    let conversation = rows.conversation(sighting.conversation.key)?;
    let is_forgotten = !conversation.is_listed && conversation.is_title_erased;
    for new in files {
        if is_forgotten {
            new.verdict = Err(Hidden::Forgotten);
        } else if new.verdict.is_ok() {
            new.judge(rows, &conversation)?;
        }
        if unchecked == UncheckedFiles::Skip && new.verdict == Err(Hidden::Unchecked) {
            continue;
        }
        add_file(rows, sighting, timeline, new, forgotten)?;
    }
    Ok(())
}

fn add_file(
    rows: &dyn Transaction,
    sighting: Sighting<'_>,
    timeline: &Timeline<'_>,
    new: &NewFile<'_>,
    forgotten: &ForgottenNames,
) -> Result<()> {
    let conversation = sighting.conversation;
    let occurrence = new.occurrence;
    let is_hidden_fetch = new.is_fetched() && new.verdict.is_err();
    if new.verdict == Err(Hidden::Forgotten) || is_hidden_fetch {
        return add_forgotten(rows, conversation.family, new);
    }
    let Some(file) = &new.file else {
        return Ok(());
    };
    if let Provenance::Fetched(of) = occurrence.provenance {
        let copy = NewCopy {
            of,
            kind: CopyKind::Fetched,
            digest: new.digest,
            file,
        };
        return rows.add_copy(conversation.family, copy).map(drop);
    }

    let turn = timeline.turn_of(occurrence.at.message);
    let (mut origin, mut surroundings) = sighting.history.origin(occurrence);
    if let Some(names) = forgotten.get(&turn) {
        surroundings.erase_words_about_forgotten(origin.source, names);
        origin.take_words_from(&surroundings);
    }
    let attachment = NewAttachment {
        digest: new.digest,
        file: file.clone(),
        turn,
        origin,
        surroundings,
        is_copied: new.arrival == Arrival::Copied,
    };
    let id = rows.add_attachment(conversation, &attachment)?;
    if new.arrival == Arrival::Upload {
        for &fingerprint in &new.fingerprints {
            rows.lift_forgetting(conversation.family, fingerprint)?;
        }
    }
    if new.verdict == Err(Hidden::Unchecked) {
        uncheck(rows, conversation.owner, id)?;
    } else if conversation.selection.forgotten.contains(id) {
        rows.change_selection(conversation.key, &mut |selection| {
            selection.lift_forgetting(id)
        })?;
    }
    // The file is no longer new to the relatives either, so their unchecks must take its ID now.
    for &hiding in &new.hidings {
        if let Hiding::Unchecked(owner, family) = hiding
            && family == conversation.family
            && owner != conversation.owner
        {
            uncheck(rows, owner, id)?;
        }
    }
    Ok(())
}

fn uncheck(rows: &dyn Transaction, owner: ConversationKey, id: AttachmentId) -> Result<()> {
    rows.change_selection(owner, &mut |selection| {
        // An uncheck holds only while Auto-select is off, as it was where the uncheck comes from.
        selection.set_auto(false);
        selection.apply(Action::Uncheck, id);
    })
}

/// Makes a file forgotten in this family too. It gets an ID for its placeholder, and nothing else.
fn add_forgotten(rows: &dyn Transaction, family: FamilyKey, new: &NewFile<'_>) -> Result<()> {
    let mut id = None;
    for &fingerprint in &new.fingerprints {
        if let Some(KnownFile::Forgotten(known)) = rows.forgotten_file(family, fingerprint)? {
            id = id.or(known);
        }
    }
    if let Provenance::Fetched(of) = new.occurrence.provenance {
        id = of;
    } else if id.is_none() {
        let number = rows.last_number(family)? + 1;
        rows.retire_numbers(family, number)?;
        let kind = new.file.clone().unwrap_or_default().kind();
        id = Some(AttachmentId { number, kind });
    }
    for &fingerprint in &new.fingerprints {
        rows.add_forgotten_file(family, fingerprint, id)?;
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
