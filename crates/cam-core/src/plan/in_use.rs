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
    state::{Fate, FileInfo, OccurrenceKind},
    units::{ByteSize, Tokens},
};

/// The room for pictures that stay only because the model may need them.
pub const LIGHT: Room = Room {
    bytes: ByteSize(3_000_000),
    tokens: Tokens(10_000),
};
/// The room once a fetch has shown that it does. Dropping them again would cost a fetch each turn.
pub const AFTER_FETCH: Room = Room {
    bytes: ByteSize(3 * LARGEST.0),
    tokens: Tokens(20_000),
};
/// A larger picture than this slows every request so much that it takes two fetches to stay.
const LARGEST: ByteSize = ByteSize(4_000_000);
/// For how many turns each fetch of a picture keeps it in.
const TURNS_PER_FETCH: u32 = 10;
/// Once this many later turns have brought pictures of its kind, the conversation has moved on.
const NEWER_TURNS: usize = 2;

/// The most that the pictures which stay in this way may weigh together.
#[derive(Clone, Copy)]
pub struct Room {
    pub bytes: ByteSize,
    tokens: Tokens,
}

impl Room {
    pub fn holds(self, bytes: ByteSize, tokens: Tokens) -> bool {
        bytes <= self.bytes && tokens <= self.tokens
    }
}

/// Keeps sending those of the pictures that are due to leave which are still in use, and have room.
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
        let mut files = group.iter().map(|&index| drafts[index].outgoing());
        let bytes: ByteSize = files.clone().map(|file| file.encoded_size()).sum();
        let tokens: Tokens = files
            .clone()
            .map(|file| file_tokens(input.profile, file))
            .sum();
        let room = match reason {
            WaitReason::Unfinished if uses.missed_kinds.is_empty() => LIGHT,
            _ => AFTER_FETCH,
        };
        let has_room =
            room.holds(kept_bytes + bytes, kept_tokens + tokens) && !files.any(is_too_large);
        // Only the budget keeps out what the model has had to fetch again.
        let is_needed = |&index: &usize| uses.fetch_count(&drafts[index]) > 1;
        if !has_room && !group.iter().all(is_needed) {
            continue;
        }
        kept_bytes += bytes;
        kept_tokens += tokens;
        for index in group {
            drafts[index].wait(reason);
        }
    }
}

/// Returns whether a picture is too large to stay after one fetch.
pub fn is_too_large(file: &FileInfo) -> bool {
    file.encoded_size() > LARGEST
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
    /// Those of them that it fetched to compare with a newer one.
    compared_kinds: Vec<Source>,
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
            compared_kinds: Vec::new(),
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
        for &number in uses.fetches.keys() {
            if let Some(kind) = uses.kind(number)
                && uses.was_missed(number)
            {
                uses.missed_kinds.push(kind);
                if uses.is_compared(number, kind) {
                    uses.compared_kinds.push(kind);
                }
            }
        }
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

    /// Counts the turns in which the model has fetched a draft's attachment.
    fn fetch_count(&self, draft: &Draft<'_>) -> usize {
        let fetches = draft
            .record()
            .id
            .and_then(|id| self.fetches.get(&id.number));
        fetches.map_or(0, BTreeSet::len)
    }

    /// Returns whether a picture was fetched in the turn that brought the next one of its kind, as a
    /// reference is when the user shows an attempt. Further ones then do not mean that its use is over.
    fn is_compared(&self, number: u32, kind: Source) -> bool {
        let arrivals = self.arrival_turns.get(&kind);
        let mut fetches = self.fetches.get(&number).into_iter().flatten();
        fetches.any(|turn| arrivals.is_some_and(|arrivals| arrivals.contains(turn)))
            && self.was_missed(number)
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
        let is_reference = self.fetch_count(draft) > 1 || self.is_compared(number, kind);
        if self.sent.contains(&number) || newer_turns == NEWER_TURNS && !is_reference {
            return None;
        }
        let age = situation.turn.saturating_sub(turn);
        if self.is_fetched(draft) || has_returned {
            let fetches = self.fetch_count(draft).max(1) as u32;
            return (age <= TURNS_PER_FETCH * fetches).then_some(WaitReason::Fetched);
        }
        let is_unfinished = (1..=situation.unfinished_turns).contains(&age);
        if record.kind != OccurrenceKind::ToolOutput && is_unfinished {
            return Some(WaitReason::Unfinished);
        }
        let is_newest = newer_turns == 0 || newer_turns == 1 && self.compared_kinds.contains(&kind);
        let is_likely_needed =
            self.missed_kinds.contains(&kind) && is_newest && age <= TURNS_PER_FETCH;
        is_likely_needed.then_some(WaitReason::LikeFetched)
    }

    /// Counts the later turns that have brought pictures of a kind, up to [`NEWER_TURNS`].
    fn newer_turns(&self, kind: Source, turn: u32) -> usize {
        let latest = self.arrival_turns.get(&kind).into_iter().flatten().rev();
        let newer = latest.take(NEWER_TURNS).filter(|&&other| other > turn);
        newer.count()
    }
}
