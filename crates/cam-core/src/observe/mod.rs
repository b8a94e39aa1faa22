//! Compares a request with what is stored of its conversation: what is new, what is still there,
//! and what a compaction, a rewind or the agent has taken away.

mod matching;
mod timeline;
mod uploads;

use std::collections::BTreeMap;

use cam_api::{Reference, Turn};
pub use timeline::Timeline;
pub use uploads::NewUploads;

use crate::{
    access::{Access, Hidden},
    dialects::RequestKind,
    hash::FingerprintKey,
    history::{History, HistoryKeys, Occurrence, Provenance},
    keys::PlaceKey,
    state::{
        Catalog, Compaction, Conversation, ConversationState, Fate, IdSet, OccurrenceKind,
        OccurrenceRecord, PendingCompaction, Presence, Progress, RecordKey, Selection,
    },
    text::clip,
    units::{Revision, Tokens},
};

/// The most references that are listed.
const MAX_REFERENCES: usize = 200;
/// The most that is kept of a turn's first words.
pub(crate) const MAX_TURN_WORDS: Tokens = Tokens(30);

/// The rows that one request needs from its conversation.
#[derive(Debug, Default)]
pub struct Stored {
    /// The conversation's state.
    pub state: ConversationState,
    /// Whether these rows are an ancestor's, because the conversation has none yet. It starts from
    /// them, so that the same history gives the same bytes, and keeps what its history bears out.
    pub is_inherited: bool,
    /// The records that the latest request had, and any others at this request's places.
    pub records: Vec<OccurrenceRecord>,
    /// The compaction that left this request's summary, if it is known.
    pub compaction: Option<Compaction>,
    /// The compaction that left the latest request's summary, if that is another.
    pub other_compaction: Option<Compaction>,
}

/// A request together with the conversation that it belongs to.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    /// The request's history.
    pub history: &'a History<'a>,
    /// The keys of that history.
    pub keys: &'a HistoryKeys,
    /// The key of each occurrence's record, as [`record_keys`] gives them.
    pub record_keys: &'a [Option<RecordKey>],
    /// What the request is for.
    pub kind: RequestKind,
    /// Whether a subagent makes it. Its parent may stand in for it as the conversation.
    pub is_from_subagent: bool,
    /// Whether these uploads came before, after the same words, in a request that left no records here.
    pub is_repeat: bool,
    /// The conversation.
    pub conversation: &'a Conversation,
    /// The key for the fingerprints of its files.
    pub fingerprints: FingerprintKey,
}

/// What a request has shown. It is true whether or not the provider accepts the request.
#[derive(Debug, Clone)]
pub struct Observation {
    /// The conversation's progress after this request.
    pub progress: Progress,
    /// The number of the turn that the request ends in.
    pub turn: u32,
    /// The compaction whose summary the request has.
    pub compaction: Option<Compaction>,
    /// Whether this is the first request after that compaction.
    pub is_new_compaction: bool,
    /// The occurrences that the request has, in order.
    pub occurrences: Vec<Tracked>,
    /// The records that the request before had, and this one does not.
    pub departed: Vec<OccurrenceRecord>,
    /// The selection, in which a new upload may have lifted an uncheck.
    pub selection: Selection,
    /// The first words of the turns that are new to the conversation.
    pub new_turns: Vec<Turn>,
    /// The places after which attachments can be added.
    pub anchors: Option<Anchors>,
}

/// An occurrence's record, with what holds only for this request.
#[derive(Debug, Clone)]
pub struct Tracked {
    /// The record.
    pub record: OccurrenceRecord,
    /// Whether it belongs to the turn that is under way.
    pub is_current: bool,
    /// Whether the model has replied since it.
    pub is_answered: bool,
    /// Whether its base64 is written as endpoints demand.
    pub is_canonical: bool,
    /// How the record differs from the stored one.
    pub change: RowChange,
}

/// How a record differs from its row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowChange {
    /// It does not, so nothing has to be written.
    None,
    /// The row has to be updated.
    Updated,
    /// The conversation has no such row yet.
    New,
}

/// The two places after which attachments can be added. Each stands in for the other if need be.
#[derive(Debug, Clone, Copy, Default)]
pub struct Anchors {
    /// The summary.
    pub summary: Anchor,
    /// The latest prompt.
    pub prompt: Anchor,
    /// Whether that prompt begins a turn now, so that adding to it changes nothing that was sent.
    pub is_prompt_new: bool,
}

/// The end of one message.
#[derive(Debug, Clone, Copy, Default)]
pub struct Anchor {
    /// The message's key.
    pub place: PlaceKey,
    /// The message's index.
    pub message: usize,
    /// Roughly how much text comes before its end.
    pub tokens_before: Tokens,
}

impl Tracked {
    /// Returns its fate, once it has one.
    pub fn fate(&self) -> Option<Fate> {
        self.record.fate()
    }

    /// Returns whether its file goes to the provider.
    pub fn is_sent(&self) -> bool {
        self.fate().is_some_and(Fate::is_sent)
    }

    /// Returns whether the user's choices keep it in after its turn, unless it is unchecked.
    pub fn outlasts_turn(&self, conversation: &Conversation) -> bool {
        let own_id = self.record.own_id();
        own_id.is_some_and(|id| conversation.is_pinned(id) || !conversation.is_auto())
    }
}

impl Sighting<'_> {
    /// Returns the earliest revision at which an overview can have been made.
    fn overview_revision(&self, occurrence: &Occurrence, progress: &Progress) -> Revision {
        if self.history.is_old(occurrence) {
            Revision::default()
        } else {
            progress.revision
        }
    }

    /// Checks whether the model may see what a picture from our fetch tool shows, going by its label.
    pub fn access_to_fetched(
        &self,
        occurrence: &Occurrence,
        progress: &Progress,
    ) -> Result<(), Hidden> {
        let access = Access::of(self.conversation);
        match occurrence.provenance {
            Provenance::Fetched(Some(id)) => access.attachment(id),
            Provenance::Fetched(None) => {
                access.overview(self.overview_revision(occurrence, progress))
            }
            _ => Ok(()),
        }
    }

    /// Returns whether it is a title's request or a prewarm, which never had the history.
    fn lacks_history(&self) -> bool {
        self.kind != RequestKind::Turn && self.history.turns.summary.is_none()
    }

    fn anchors(&self) -> Option<Anchors> {
        let anchor = |message: usize, place| Anchor {
            place,
            message,
            tokens_before: self.history.tokens_before(message + 1),
        };
        let turns = &self.history.turns;
        let prompt = turns
            .prompts
            .last()
            .map(|&index| anchor(index, self.keys.messages[index]));
        let summary = turns
            .summary
            .map(|summary| anchor(summary.message, summary.key.into()));
        Some(Anchors {
            summary: summary.or(prompt)?,
            prompt: prompt.or(summary)?,
            is_prompt_new: self.kind == RequestKind::Turn && turns.awaits_first_reply,
        })
    }
}

/// Returns the key of each occurrence's record. A marker has none, since it has no file.
pub fn record_keys(
    history: &History<'_>,
    keys: &HistoryKeys,
    fingerprints: FingerprintKey,
) -> Vec<Option<RecordKey>> {
    let key_of = |(occurrence, &place): (&Occurrence, _)| {
        let fingerprint = fingerprints.of(occurrence.digest()?);
        Some(RecordKey { place, fingerprint })
    };
    history
        .occurrences
        .iter()
        .zip(&keys.places)
        .map(key_of)
        .collect()
}

/// Works out what a request shows. `catalog` must have all of its files that could be stored.
pub fn observe(
    sighting: Sighting<'_>,
    stored: Stored,
    timeline: Timeline,
    catalog: &Catalog,
) -> Observation {
    let uploads = NewUploads::of(sighting, &stored);
    let mut progress = stored.state.progress;
    let turn = timeline.turn_of(usize::MAX);
    let mut matched = matching::match_records(
        sighting,
        &uploads,
        stored.records,
        &progress,
        &timeline,
        catalog,
    );
    for tracked in &mut matched.occurrences {
        // A summary may be asked for without the latest turn. The one before is not current again.
        if sighting.kind != RequestKind::Turn && turn < progress.turn {
            tracked.is_current = false;
        }
        if stored.is_inherited {
            tracked.change = RowChange::New;
        }
    }

    if stored.is_inherited {
        progress.attachments = IdSet::default();
        progress.pending_compaction = None;
    }
    let is_blank_child = stored.is_inherited && !sighting.history.turns.has_reply();
    if is_blank_child || sighting.kind == RequestKind::Side && sighting.lacks_history() {
        progress.pruned = IdSet::default();
    }
    if timeline.is_new_compaction {
        progress.pending_compaction = None;
        progress.pruned = IdSet::default();
    } else if !sighting.lacks_history() {
        note_dropped(&mut progress, &matched.departed, sighting, turn);
    }
    note_present(
        &mut progress,
        &matched.occurrences,
        timeline.compaction.as_ref(),
    );

    if sighting.kind == RequestKind::Compaction {
        // It may lack the latest turn, which has not been rewound for that.
        if !timeline.is_new_compaction {
            progress
                .attachments
                .extend(matched.departed.iter().filter_map(OccurrenceRecord::own_id));
            matched.departed.clear();
        }
        progress.turn = progress.turn.max(turn);
        progress.pending_compaction = Some(PendingCompaction {
            messages: sighting.keys.messages.len(),
            attachments: summarised(&matched.occurrences, timeline.compaction.as_ref()),
        });
    } else {
        progress.turn = turn;
        progress.prompt = sighting.history.latest_prompt();
    }
    if stored.is_inherited {
        matched.departed.clear();
    }
    progress.summary = timeline
        .compaction
        .as_ref()
        .map(|compaction| compaction.summary);
    progress.was_refused = false;
    progress.is_imported = false;
    progress.revision = matched.selection.revision;
    progress.references = references(sighting.history, &timeline);
    for record in &mut matched.departed {
        record.presence = Presence::Absent;
    }

    Observation {
        progress,
        turn,
        new_turns: new_turns(sighting.history, &matched.occurrences),
        compaction: timeline.compaction,
        is_new_compaction: timeline.is_new_compaction,
        occurrences: matched.occurrences,
        departed: matched.departed,
        selection: matched.selection,
        anchors: sighting.anchors(),
    }
}

/// Notes the attachments that the agent has dropped from turns that are still in the history.
fn note_dropped(
    progress: &mut Progress,
    departed: &[OccurrenceRecord],
    sighting: Sighting<'_>,
    turn: u32,
) {
    // A prompt that has had no reply takes the place of the turn that had its number before.
    let last_intact_turn = turn - u32::from(sighting.history.turns.awaits_first_reply);
    let dropped = departed
        .iter()
        .filter(|record| record.turn <= last_intact_turn && record.kind != OccurrenceKind::Restored)
        .filter_map(OccurrenceRecord::own_id);
    if progress.was_refused {
        progress.withdrawn.extend(dropped);
    } else {
        progress.pruned.extend(dropped);
    }
}

fn note_present(progress: &mut Progress, occurrences: &[Tracked], compaction: Option<&Compaction>) {
    for tracked in occurrences {
        let Some(id) = tracked.record.own_id() else {
            continue;
        };
        progress.attachments.insert(id);
        if tracked.record.kind != OccurrenceKind::Restored {
            progress.pruned.remove(id);
            progress.withdrawn.remove(id);
        }
    }
    progress.attachments.add_all(&progress.pruned);
    if let Some(compaction) = compaction {
        progress.attachments.add_all(&compaction.attachments);
    }
}

/// Returns the attachments that a summary of this history would stand for.
fn summarised(occurrences: &[Tracked], compaction: Option<&Compaction>) -> IdSet {
    let mut ids: IdSet = occurrences
        .iter()
        .filter_map(|tracked| tracked.record.own_id())
        .collect();
    if let Some(compaction) = compaction {
        ids.add_all(&compaction.attachments);
    }
    ids
}

fn references(history: &History<'_>, timeline: &Timeline<'_>) -> Vec<Reference> {
    let mut references = Vec::new();
    for &at in history.references.iter().take(MAX_REFERENCES) {
        if let Some(name) = history.reference_name(at) {
            let turn = timeline.turn_of(at.message);
            references.push(Reference { turn, name });
        }
    }
    references
}

/// The words of a turn are kept with its first attachments, and never once one has been forgotten.
fn new_turns(history: &History<'_>, occurrences: &[Tracked]) -> Vec<Turn> {
    let mut first_messages = BTreeMap::<u32, Option<usize>>::new();
    for Tracked { record, change, .. } in occurrences {
        if record.kind == OccurrenceKind::Restored {
            continue;
        }
        let first = first_messages
            .entry(record.turn)
            .or_insert(Some(record.position.message));
        if *change != RowChange::New || record.digest.is_none() {
            *first = None;
        }
    }
    let turn_of = |(number, message): (u32, Option<usize>)| {
        let words = clip(&history.prompt_words(message?), MAX_TURN_WORDS);
        Some(Turn { number, words })
    };
    first_messages.into_iter().filter_map(turn_of).collect()
}
