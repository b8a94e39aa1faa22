//! Pairs the occurrences in a request with their stored records, and makes records for new ones.

use std::collections::HashMap;

use cam_api::AttachmentId;

use super::{NewUploads, RowChange, Sighting, Timeline, Tracked};
use crate::{
    hash::Fingerprint,
    history::{Occurrence, Provenance},
    keys::PlaceKey,
    request::Position,
    state::{
        Catalog, KnownFile, OccurrenceKind, OccurrenceRecord, Presence, Progress, RecordKey,
        Selection,
    },
    units::Revision,
};

pub struct Matched {
    /// The occurrences that the request has, in order.
    pub occurrences: Vec<Tracked>,
    /// The records that the request before had, and this one does not.
    pub departed: Vec<OccurrenceRecord>,
    pub selection: Selection,
}

struct Matcher<'a> {
    sighting: Sighting<'a>,
    uploads: &'a NewUploads<'a>,
    progress: &'a Progress,
    timeline: &'a Timeline<'a>,
    catalog: &'a Catalog,
    /// The stored records that no occurrence has claimed yet, oldest first at each place.
    unclaimed: HashMap<PlaceKey, Vec<OccurrenceRecord>>,
    /// The latest turn in which each file occurred.
    latest_turns: HashMap<Fingerprint, u32>,
    selection: Selection,
}

pub fn match_records(
    sighting: Sighting<'_>,
    uploads: &NewUploads<'_>,
    records: Vec<OccurrenceRecord>,
    progress: &Progress,
    timeline: &Timeline<'_>,
    catalog: &Catalog,
) -> Matched {
    let has_echo = sighting
        .history
        .occurrences
        .iter()
        .any(|occurrence| occurrence.is_echo);
    let mut matcher = Matcher {
        sighting,
        uploads,
        progress,
        timeline,
        catalog,
        unclaimed: HashMap::with_capacity(records.len()),
        latest_turns: HashMap::new(),
        selection: sighting.conversation.selection.clone(),
    };
    let mut restored = Vec::new();
    for record in records {
        if has_echo {
            matcher
                .latest_turns
                .insert(record.key.fingerprint, record.turn);
        }
        if record.kind == OccurrenceKind::Restored {
            restored.push(record);
        } else {
            matcher
                .unclaimed
                .entry(record.key.place)
                .or_default()
                .push(record);
        }
    }

    let mut occurrences = Vec::with_capacity(sighting.history.occurrences.len());
    let keyed = sighting.keys.places.iter().zip(sighting.record_keys);
    for (occurrence, (&place, &key)) in sighting.history.occurrences.iter().zip(keyed) {
        occurrences.extend(matcher.track(occurrence, place, key));
    }
    let mut departed = Vec::new();
    for record in restored {
        match matcher.find_anchor(&record) {
            Some(message) => occurrences.push(matcher.track_restored(record, message)),
            None => departed.push(record),
        }
    }
    occurrences.sort_by_key(|tracked| tracked.record.position.order());
    departed.extend(matcher.unclaimed.into_values().flatten());
    departed.retain(OccurrenceRecord::is_present);
    Matched {
        occurrences,
        departed,
        selection: matcher.selection,
    }
}

impl Matcher<'_> {
    /// Returns `None` for an occurrence that has no record and can get none, which is left alone.
    fn track(
        &mut self,
        occurrence: &Occurrence,
        place: PlaceKey,
        key: Option<RecordKey>,
    ) -> Option<Tracked> {
        let history = self.sighting.history;
        let (mut record, mut change) = match self.claim(place, key) {
            Some(record) => (record, RowChange::None),
            None => (self.new_record(occurrence, key?)?, RowChange::New),
        };
        let presence = match occurrence.file {
            None => Presence::PlaceOnly,
            Some(_) if occurrence.is_fixed => Presence::Fixed,
            Some(_) => Presence::Inline,
        };
        let position = occurrence.at.into();
        let tokens_before = history.tokens_before(occurrence.at.message);
        let has_moved = record.position != position || record.tokens_before != tokens_before;
        if change == RowChange::None
            && (has_moved || record.presence != presence || self.timeline.is_new_compaction)
        {
            change = RowChange::Updated;
        }
        record.presence = presence;
        record.position = position;
        record.tokens_before = tokens_before;
        // A compaction loses the cache anyway, so placeholders may take in later notes.
        if self.timeline.is_new_compaction
            && let Some(decision) = &mut record.decision
        {
            decision.placeholder = None;
        }

        let is_current = if occurrence.is_echo {
            record.turn == self.timeline.turn_of(usize::MAX)
        } else {
            occurrence.is_standing || occurrence.at.message >= history.turns.last_prompt()
        };
        Some(Tracked {
            record,
            is_current,
            is_answered: !occurrence.is_standing
                && history.turns.is_answered(occurrence.at.message),
            is_canonical: occurrence.file.is_some_and(|file| file.is_canonical),
            change,
        })
    }

    fn claim(&mut self, place: PlaceKey, key: Option<RecordKey>) -> Option<OccurrenceRecord> {
        let records = self.unclaimed.get_mut(&place)?;
        let index = match key {
            Some(key) => records.iter().position(|record| record.key == key)?,
            // After a rewind a place can have held several files. A marker stands for the latest.
            None => {
                let present = records.iter().position(OccurrenceRecord::is_present);
                present.or(records.len().checked_sub(1))?
            }
        };
        Some(records.remove(index))
    }

    fn new_record(&mut self, occurrence: &Occurrence, key: RecordKey) -> Option<OccurrenceRecord> {
        let mut digest = occurrence.digest();
        let (id, kind) = match self.catalog.known_file(digest?) {
            Some(&KnownFile::Attachment(id)) => {
                (Some(id), kind_of(&occurrence.provenance, Some(id)))
            }
            // An upload is always an attachment, so this one could not be stored.
            Some(KnownFile::Fetched { .. }) if occurrence.provenance == Provenance::User => {
                return None;
            }
            Some(&KnownFile::Fetched { of, .. }) => (of, OccurrenceKind::Fetched),
            Some(KnownFile::Forgotten(_)) if self.uploads.contains(occurrence) => return None,
            Some(&(KnownFile::Forgotten(id) | KnownFile::Withheld(id))) => {
                digest = None;
                (id, kind_of(&occurrence.provenance, id))
            }
            None => {
                digest = None;
                (self.hidden_fetch(occurrence)?, OccurrenceKind::Fetched)
            }
        };
        if let Some(id) = id
            && self.uploads.contains(occurrence)
        {
            self.selection.lift_uncheck(id);
        }
        let seen = if id.is_none() {
            self.sighting.overview_revision(occurrence, self.progress)
        } else if self.sighting.history.is_old(occurrence) {
            Revision::default()
        } else {
            self.selection.revision
        };
        Some(OccurrenceRecord {
            key,
            digest,
            id,
            kind,
            turn: self.turn_of(occurrence, key, id),
            seen,
            presence: Presence::Absent,
            position: Position::default(),
            tokens_before: Default::default(),
            decision: None,
        })
    }

    /// A fetched picture of something hidden is not stored, and must not be sent either. For such
    /// a picture this returns what it shows.
    fn hidden_fetch(&self, occurrence: &Occurrence) -> Option<Option<AttachmentId>> {
        let Provenance::Fetched(shown) = occurrence.provenance else {
            return None;
        };
        let verdict = self.sighting.access_to_fetched(occurrence, self.progress);
        verdict.is_err().then_some(shown)
    }

    /// What the agent repeats beside a new prompt still belongs to the turn that it came from.
    fn turn_of(&self, occurrence: &Occurrence, key: RecordKey, id: Option<AttachmentId>) -> u32 {
        let own_turn = self.timeline.turn_of(occurrence.at.message);
        if !occurrence.is_echo {
            return own_turn;
        }
        let latest_turn = self.latest_turns.get(&key.fingerprint).copied();
        let attachment = id.and_then(|id| self.catalog.attachment(id));
        latest_turn
            .or(attachment.map(|attachment| attachment.turn))
            .unwrap_or(own_turn)
    }

    /// Returns the index of the message that a restored attachment follows, if the history has it.
    fn find_anchor(&self, record: &OccurrenceRecord) -> Option<usize> {
        // What was put back went with the history that has just been compacted.
        if self.timeline.is_new_compaction {
            return None;
        }
        // A request for a title may begin with the same prompt, and needs no pictures.
        if self.sighting.lacks_history() && !self.sighting.history.turns.has_reply() {
            return None;
        }
        match self.sighting.history.turns.summary {
            Some(summary) if record.key.place == summary.key.into() => Some(summary.message),
            _ => self
                .sighting
                .keys
                .messages
                .iter()
                .position(|&key| key == record.key.place),
        }
    }

    fn track_restored(&self, mut record: OccurrenceRecord, message: usize) -> Tracked {
        let position = Position::end_of(message);
        let is_unchanged = record.is_present() && record.position == position;
        record.presence = Presence::PlaceOnly;
        record.position = position;
        Tracked {
            is_current: record.turn == self.timeline.turn_of(usize::MAX),
            is_answered: self.sighting.history.turns.is_answered(message),
            is_canonical: true,
            change: if is_unchanged {
                RowChange::None
            } else {
                RowChange::Updated
            },
            record,
        }
    }
}

fn kind_of(provenance: &Provenance, id: Option<AttachmentId>) -> OccurrenceKind {
    match (provenance, id) {
        (_, None) | (Provenance::Fetched(_), _) => OccurrenceKind::Fetched,
        (Provenance::Script(fetched), Some(id)) if fetched.contains(&id) => OccurrenceKind::Fetched,
        (Provenance::User, _) => OccurrenceKind::Upload,
        (Provenance::Tool | Provenance::Script(_), _) => OccurrenceKind::ToolOutput,
    }
}
