//! Keeps the pictures that are still under discussion, although their turn is over.
//!
//! For example, the user pastes a mock-up with "build this", the model asks "Tailwind?", and the
//! user answers "yes". The answer starts a turn, and it is in this turn that the mock-up is needed.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use cam_api::{Reason, Source, WaitReason};

use super::{PlanInput, draft::Draft};
use crate::{
    cost::file_tokens,
    state::{Fate, OccurrenceKind},
    units::{ByteSize, Tokens},
};

/// The most that the pictures which stay in this way may weigh together.
pub const LIGHT_BYTES: ByteSize = ByteSize(3_000_000);
/// The most tokens that they may count as together.
const LIGHT_TOKENS: Tokens = Tokens(10_000);
/// For how many turns each fetch of a picture keeps it in.
const TURNS_PER_FETCH: u32 = 10;
/// Once this many later turns have brought pictures of its kind, the conversation has moved on.
const NEWER_TURNS: usize = 2;

/// Keeps sending those of the pictures that are due to leave which are light and still in use.
pub fn keep(drafts: &mut [Draft<'_>], input: PlanInput<'_>) {
    if !drafts.iter().any(|draft| may_stay(draft, input)) {
        return;
    }
    let uses = Uses::of(drafts, input);
    // The pictures of one turn stay together or not at all. The newest turn comes first.
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, draft) in drafts.iter().enumerate() {
        if may_stay(draft, input)
            && let Some(reason) = uses.reason_to_stay(draft)
        {
            let group = (Reverse(draft.record().turn), reason);
            groups.entry(group).or_default().push(index);
        }
    }

    let mut kept_bytes = ByteSize::ZERO;
    let mut kept_tokens = Tokens::ZERO;
    for ((_, reason), group) in groups {
        let files = group.iter().map(|&index| drafts[index].outgoing());
        let bytes: ByteSize = files.clone().map(|file| file.encoded_size()).sum();
        let tokens: Tokens = files.map(|file| file_tokens(input.profile, file)).sum();
        if !is_light(kept_bytes + bytes, kept_tokens + tokens) {
            continue;
        }
        kept_bytes += bytes;
        kept_tokens += tokens;
        for index in group {
            drafts[index].wait(reason);
        }
    }
}

/// Returns whether pictures of this size may stay for being in use.
pub fn is_light(bytes: ByteSize, tokens: Tokens) -> bool {
    bytes <= LIGHT_BYTES && tokens <= LIGHT_TOKENS
}

fn may_stay(draft: &Draft<'_>, input: PlanInput<'_>) -> bool {
    draft.fate == Fate::LeftOut(Reason::EarlierTurn) && draft.may_wait(input)
}

/// What a history shows of the use of its pictures. Attachments are known by their numbers.
struct Uses<'a> {
    input: PlanInput<'a>,
    /// The turns that brought each attachment.
    arrivals: BTreeMap<u32, BTreeSet<u32>>,
    /// The turns in which the model fetched each attachment.
    fetches: BTreeMap<u32, BTreeSet<u32>>,
    /// The attachments that are sent in any case.
    sent: BTreeSet<u32>,
    /// The kinds of picture that the model has lately had to fetch while they were the newest.
    missed_kinds: Vec<Source>,
    /// The turns in which any picture of each kind arrived.
    arrival_turns: HashMap<Source, BTreeSet<u32>>,
}

impl<'a> Uses<'a> {
    fn of(drafts: &[Draft<'_>], input: PlanInput<'a>) -> Self {
        let mut uses = Self {
            input,
            arrivals: BTreeMap::new(),
            fetches: BTreeMap::new(),
            sent: BTreeSet::new(),
            missed_kinds: Vec::new(),
            arrival_turns: HashMap::new(),
        };
        for draft in drafts {
            let record = draft.record();
            let Some(id) = record.id else { continue };
            let turns = if uses.is_fetched(draft) {
                &mut uses.fetches
            } else {
                &mut uses.arrivals
            };
            turns.entry(id.number).or_default().insert(record.turn);
            if draft.fate.is_sent() && record.own_id().is_some() {
                uses.sent.insert(id.number);
            }
        }
        for (&number, turns) in &uses.arrivals {
            if let Some(kind) = uses.kind(number) {
                uses.arrival_turns.entry(kind).or_default().extend(turns);
            }
        }
        let missed = uses
            .fetches
            .keys()
            .filter(|&&number| uses.was_missed(number));
        uses.missed_kinds = missed.filter_map(|&number| uses.kind(number)).collect();
        uses
    }

    /// Where the model has no fetch tool, what it asks for is put back after the original.
    fn is_fetched(&self, draft: &Draft<'_>) -> bool {
        let record = draft.record();
        let arrivals = record.id.and_then(|id| self.arrivals.get(&id.number));
        let arrival = arrivals.and_then(BTreeSet::first);
        match record.kind {
            OccurrenceKind::Fetched => true,
            OccurrenceKind::Restored => arrival.is_some_and(|&turn| turn < record.turn),
            OccurrenceKind::Upload | OccurrenceKind::ToolOutput => false,
        }
    }

    fn was_missed(&self, number: u32) -> bool {
        let arrival = self.arrivals.get(&number).and_then(BTreeSet::last);
        let (Some(&arrival), Some(kind)) = (arrival, self.kind(number)) else {
            return false;
        };
        let Some(&fetch) = self.fetches[&number].range(arrival + 1..).next() else {
            return false;
        };
        let mut newer = self.arrivals.range(number + 1..);
        let was_newest = !newer.any(|(&other, turns)| {
            self.kind(other) == Some(kind) && turns.range(arrival + 1..fetch).next().is_some()
        });
        self.input.situation.turn <= fetch + TURNS_PER_FETCH && was_newest
    }

    fn kind(&self, number: u32) -> Option<Source> {
        let attachment = self.input.catalog.attachment_numbered(number)?;
        Some(attachment.origin.source)
    }

    fn reason_to_stay(&self, draft: &Draft<'_>) -> Option<WaitReason> {
        let situation = self.input.situation;
        let record = draft.record();
        let number = record.id?.number;
        let kind = self.kind(number)?;
        let fetches = self.fetches.get(&number);
        // An original that has returned in place of its fetched copy stays as that would have.
        let decision = record.decision.as_ref();
        let has_returned = record.own_id().is_some()
            && decision.is_some_and(|made| made.wait_reason == Some(WaitReason::Fetched));
        let turn = match fetches.and_then(BTreeSet::last) {
            Some(&latest_fetch) if has_returned => latest_fetch,
            _ => record.turn,
        };
        let newer_turns = self.newer_turns(kind, turn);
        if self.sent.contains(&number) || newer_turns == NEWER_TURNS {
            return None;
        }
        let age = situation.turn.saturating_sub(turn);
        if self.is_fetched(draft) || has_returned {
            let fetches = fetches.map_or(1, BTreeSet::len) as u32;
            return (age <= TURNS_PER_FETCH * fetches).then_some(WaitReason::Fetched);
        }
        let is_unfinished = (1..=situation.unfinished_turns).contains(&age);
        if record.kind != OccurrenceKind::ToolOutput && is_unfinished {
            return Some(WaitReason::Unfinished);
        }
        let is_likely_needed =
            self.missed_kinds.contains(&kind) && newer_turns == 0 && age <= TURNS_PER_FETCH;
        is_likely_needed.then_some(WaitReason::LikeFetched)
    }

    /// Counts the later turns that have brought pictures of a kind, up to [`NEWER_TURNS`].
    fn newer_turns(&self, kind: Source, turn: u32) -> usize {
        let latest = self.arrival_turns.get(&kind).into_iter().flatten().rev();
        let newer = latest.take(NEWER_TURNS).filter(|&&other| other > turn);
        newer.count()
    }
}
