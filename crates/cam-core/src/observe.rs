//! Brings the ledger up to date with a request: what is new, what is still there, and what a compaction or a rewind took.

use std::collections::{HashMap, HashSet};

use cam_api::{AttachmentId, Reference, Turn};

use crate::{
    catalog::Catalog,
    hash::Digest,
    ledger::{Anchor, Anchors, Epoch, Ledger, Presence, Record, Use},
    origin::{prompt_words, reference_name},
    outline::{Occurrence, Outline, Provenance},
    price::clip,
    view::{Position, View},
};

/// A rewind to before an older compaction than these gets a new index.
const MAX_EPOCHS: usize = 4;
const MAX_REFERENCES: usize = 200;

/// The one whose summary a history has.
enum Compaction {
    None,
    /// An index of `Ledger::epochs`.
    Known(usize),
    New {
        key: u64,
        base: i64,
    },
}

impl Ledger {
    /// The occurrences whose content the catalog must take in before `observe`.
    pub fn unknown<'o>(&self, outline: &'o Outline, catalog: &Catalog) -> Vec<&'o Occurrence> {
        let places: HashSet<_> = self
            .records
            .iter()
            .map(|record| (record.place, record.digest))
            .collect();
        let digests: HashSet<_> = self.records.iter().map(|record| record.digest).collect();
        let unknown = |occurrence: &&Occurrence| {
            let Some(digest) = occurrence.content.map(|held| held.blob.digest) else {
                return false;
            };
            let known = if occurrence.from == Provenance::User {
                catalog.entry_of(&digest).is_some()
            } else {
                catalog.ids.contains_key(&digest)
            };
            // What was forgotten comes back only if it is sent anew.
            let forgotten = || {
                places.contains(&(occurrence.place, digest))
                    || is_old(outline, occurrence) && digests.contains(&digest)
            };
            !known && !forgotten()
        };
        outline.occurrences.iter().filter(unknown).collect()
    }

    /// The number of the turn that a message belongs to.
    pub fn turn_of(&self, outline: &Outline, message: usize) -> u32 {
        let base = match self.compaction(outline) {
            Compaction::None => 0,
            Compaction::Known(epoch) => self.epochs[epoch].base,
            Compaction::New { base, .. } => base,
        };
        (base + outline.turns.index_of(message) as i64).max(1) as u32
    }

    fn compaction(&self, outline: &Outline) -> Compaction {
        let Some(summary) = outline.turns.summary else {
            return Compaction::None;
        };
        // Two summaries can be alike, but a compacted history is shorter.
        let compacted = self
            .compacting
            .is_some_and(|messages| outline.keys.len() < messages);
        if !compacted
            && let Some(epoch) = self
                .epochs
                .iter()
                .rposition(|epoch| epoch.key == summary.key)
        {
            return Compaction::Known(epoch);
        }
        let prompts = outline.turns.prompts.len() as i64;
        let turn = i64::from(self.turn) + i64::from(outline.turns.fresh);
        // A conversation that we first meet after a compaction counts from the prompts that it shows.
        let turn = if self.turn == 0 {
            turn.max(prompts)
        } else {
            turn
        };
        Compaction::New {
            key: summary.key,
            base: turn - prompts,
        }
    }

    pub fn observe(&mut self, view: &View<'_>, outline: &Outline, catalog: &Catalog, now: u64) {
        self.epoch = match self.compaction(outline) {
            Compaction::None => None,
            Compaction::Known(epoch) => Some(epoch),
            Compaction::New { key, base } => Some(self.begin_epoch(key, base)),
        };
        let latest = self.turn;
        self.turn = self.turn_of(outline, usize::MAX);
        let anchor = |message: usize, key| Anchor {
            key,
            message,
            offset: outline.offsets[message + 1],
        };
        let prompt = outline
            .turns
            .prompts
            .last()
            .map(|&prompt| anchor(prompt, outline.keys[prompt]));
        let summary = outline
            .turns
            .summary
            .map(|summary| anchor(summary.message, summary.key));
        self.anchors = Anchors {
            summary: summary.or(prompt).unwrap_or_default(),
            prompt: prompt.or(summary).unwrap_or_default(),
        };

        let mut earlier: Vec<_> = std::mem::take(&mut self.records)
            .into_iter()
            .map(Some)
            .collect();
        let mut live = self.match_occurrences(outline, catalog, &mut earlier, now);
        let messages: HashMap<_, _> = outline
            .keys
            .iter()
            .enumerate()
            .rev()
            .map(|(message, &key)| (key, message))
            .collect();
        for mut record in earlier.into_iter().flatten() {
            let at_summary = summary
                .filter(|summary| summary.key == record.place)
                .map(|summary| summary.message);
            match at_summary
                .or(messages.get(&record.place).copied())
                .filter(|_| record.role == Use::Restored)
            {
                Some(message) => {
                    record.presence = Presence::Marked;
                    record.at = Position {
                        message,
                        block: None,
                    };
                    record.current = record.turn == self.turn;
                    record.answered = message < outline.turns.answered;
                    live.push(record);
                }
                None => self.keep_missing(record, outline),
            }
        }
        // A summary may be asked for without the latest turn. That does not make the one before it current again.
        if outline.turns.aside && self.turn < latest {
            live.iter_mut()
                .chain(&mut self.records)
                .for_each(|record| record.current = false);
        }
        live.sort_by_key(|record| record.at.order());
        self.note_words(view, outline, &live);
        self.records.append(&mut live);
    }

    /// Returns its index.
    fn begin_epoch(&mut self, key: u64, base: i64) -> usize {
        // What we added went with the history, and the cache is lost anyway, so placeholders may take in later notes.
        self.records.retain(|record| record.role != Use::Restored);
        self.records
            .iter_mut()
            .for_each(|record| record.placeholder = None);
        let carried = self.standing().filter_map(Record::own_id).collect();
        self.compacting = None;
        self.epochs
            .drain(..self.epochs.len().saturating_sub(MAX_EPOCHS - 1));
        self.epochs.push(Epoch {
            key,
            base,
            carried,
            index: None,
        });
        self.epochs.len() - 1
    }

    fn match_occurrences(
        &self,
        outline: &Outline,
        catalog: &Catalog,
        earlier: &mut [Option<Record>],
        now: u64,
    ) -> Vec<Record> {
        let mut by_place = HashMap::<u64, Vec<usize>>::new();
        let mut by_digest = HashMap::<Digest, _>::new();
        for (index, record) in earlier
            .iter()
            .flatten()
            .enumerate()
            .filter(|(_, record)| record.role != Use::Restored)
        {
            by_place.entry(record.place).or_default().push(index);
            by_digest.insert(record.digest, record.id);
        }
        let last_turns: HashMap<_, _> = earlier
            .iter()
            .flatten()
            .map(|record| (record.digest, record.turn))
            .collect();
        let last_prompt = outline.turns.prompts.last().copied().unwrap_or(0);
        let record_of = |occurrence: &Occurrence| {
            let digest = occurrence.content.map(|held| held.blob.digest);
            // After a rewind a place can have had several contents. A marker stands for the latest.
            let fits = |record: &Record| digest.is_none_or(|digest| digest == record.digest);
            let known = by_place.get(&occurrence.place).and_then(|all| {
                all.iter()
                    .rev()
                    .find(|&&index| earlier[index].as_ref().is_some_and(fits))
            });
            let mut record = match known {
                Some(&index) => earlier[index].take()?,
                None => {
                    let digest = digest?;
                    let old = is_old(outline, occurrence);
                    let id_before = by_digest.get(&digest).filter(|_| old);
                    let (id, role) = identify(digest, occurrence.from, catalog, id_before)?;
                    // What the agent repeats beside a new prompt still belongs to the turn that it came from.
                    let echoed = last_turns.get(&digest).copied().filter(|_| occurrence.echo);
                    let turn = echoed.unwrap_or_else(|| self.turn_of(outline, occurrence.message));
                    Record {
                        seen: if old { 0 } else { now },
                        ..Record::new(occurrence.place, digest, id, role, turn)
                    }
                }
            };
            record.presence = match (digest, occurrence.fixed) {
                (None, _) => Presence::Marked,
                (_, true) => Presence::Fixed,
                _ => Presence::Here,
            };
            record.at = Position {
                message: occurrence.message,
                block: Some(occurrence.block),
            };
            record.offset = outline.offsets[occurrence.message];
            record.current = if occurrence.echo {
                record.turn == self.turn
            } else {
                occurrence.message >= last_prompt
            };
            record.answered = occurrence.message < outline.turns.answered;
            Some(record)
        };
        outline.occurrences.iter().filter_map(record_of).collect()
    }

    fn keep_missing(&mut self, mut record: Record, outline: &Outline) {
        let carried = self.current_epoch().is_some_and(|epoch| {
            record
                .own_id()
                .is_some_and(|id| epoch.carried.contains(&id))
        });
        // A title's request or a prewarm has not lost the history. It never had it, and nothing is to be put back.
        let elsewhere = outline.turns.aside && outline.turns.summary.is_none();
        let later = record.turn + u32::from(outline.turns.fresh) > self.turn;
        let rewound = record.presence == Presence::Abandoned || later || elsewhere;
        record.presence = if record.role != Use::Restored && (carried || !rewound) {
            Presence::Gone
        } else {
            Presence::Abandoned
        };
        record.current = record.turn == self.turn;
        if record.role != Use::View || record.presence == Presence::Abandoned {
            self.records.push(record);
        }
    }

    fn note_words(&mut self, view: &View<'_>, outline: &Outline, live: &[Record]) {
        for turn in live
            .chunk_by(|a, b| a.turn == b.turn)
            .filter(|turn| turn.iter().all(|record| record.fate.is_none()))
        {
            let (number, words) = (
                turn[0].turn,
                clip(&prompt_words(view, outline, turn[0].at.message), 30),
            );
            match self.turns.binary_search_by_key(&number, |turn| turn.number) {
                Ok(known) => self.turns[known].words = words,
                Err(new) => self.turns.insert(new, Turn { number, words }),
            }
        }
        let reference = |&at: &Position| {
            Some(Reference {
                turn: self.turn_of(outline, at.message),
                name: reference_name(view, at)?,
            })
        };
        self.references = outline
            .references
            .iter()
            .take(MAX_REFERENCES)
            .filter_map(reference)
            .collect();
    }

    /// A child starts from a copy of its parent's ledger, and keeps what its own history bears out.
    pub fn shed_inheritance(&mut self) {
        self.records
            .retain(|record| record.presence != Presence::Abandoned);
        self.turns.retain(|turn| turn.number <= self.turn);
    }

    /// A request for a summary advances nothing, but may be the only one to show the turn's last images.
    pub fn expecting_compaction(&self, observed: &Self, outline: &Outline) -> Self {
        let known: HashSet<_> = self
            .records
            .iter()
            .map(|record| (record.place, record.digest))
            .collect();
        let new = observed.live().filter(|record| {
            record.role != Use::Restored && !known.contains(&(record.place, record.digest))
        });
        let records = self.records.iter().chain(new).cloned().collect();
        let (turn, compacting) = (self.turn.max(observed.turn), Some(outline.keys.len()));
        Self {
            records,
            turn,
            compacting,
            learned: observed.learned,
            ..self.clone()
        }
    }
}

fn is_old(outline: &Outline, occurrence: &Occurrence) -> bool {
    occurrence.echo || occurrence.message < outline.turns.answered
}

/// The attachment that a new occurrence shows, and in which role. `None` for what could not be stored.
/// `id_before` is what the ledger knows the content as, which outlives forgetting.
fn identify(
    digest: Digest,
    from: Provenance,
    catalog: &Catalog,
    id_before: Option<&Option<AttachmentId>>,
) -> Option<(Option<AttachmentId>, Use)> {
    let id = match (catalog.ids.get(&digest).or(id_before), from) {
        (Some(&id), _) => id,
        // A view is not stored once its attachment is forgotten, and must not be sent for ever either.
        (None, Provenance::Fetched(Some(id))) if !catalog.entries.contains_key(&id) => Some(id),
        (None, _) => return None,
    };
    let is_view = catalog.ids.contains_key(&digest) && catalog.entry_of(&digest).is_none();
    let role = match from {
        // It is stored as a view, but could not be as an upload.
        Provenance::User if is_view => return None,
        Provenance::User => Use::Upload,
        Provenance::Tool if !is_view => Use::Tool,
        Provenance::Tool | Provenance::Fetched(_) => Use::View,
    };
    Some((id, role))
}
