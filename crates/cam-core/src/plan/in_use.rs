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
    tokens: Tokens(15_000),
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
            WaitReason::Unfinished if uses.misses.is_empty() => LIGHT,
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
            drafts[index].is_use_doubtful = uses.is_doubtful(&drafts[index]);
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

/// Returns whether it is an original that is sent in place of its fetched copy. It stays as that
/// copy would have.
fn has_returned(draft: &Draft<'_>) -> bool {
    let record = draft.record();
    let decision = record.decision.as_ref();
    record.own_id().is_some()
        && decision.is_some_and(|made| made.wait_reason == Some(WaitReason::Fetched))
}

/// A picture that left too soon, since the model fetched it. Others of its kind then stay for as
/// long as this one should have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    /// It was the newest of its kind.
    Newest,
    /// It was fetched in the turn that brought the next one, as a reference is when the user shows
    /// an attempt. Further attempts then do not mean that its use is over.
    Compared,
}

impl Miss {
    /// Returns how many later turns had brought pictures of its kind when it was needed.
    fn newer_turns(self) -> usize {
        match self {
            Self::Newest => 0,
            Self::Compared => 1,
        }
    }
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
    /// The furthest-reaching miss of each kind of picture.
    misses: HashMap<Source, Miss>,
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
            misses: HashMap::new(),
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
                && let Some(miss) = uses.miss(number)
            {
                let furthest = uses.misses.entry(kind).or_insert(miss);
                *furthest = miss.max(*furthest);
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

    /// Returns the wrong guess that the model's fetch of a picture has shown. There is none if the
    /// fetch is long past, or if newer pictures had already taken its place.
    fn miss(&self, number: u32) -> Option<Miss> {
        let arrival = *self.arrivals.get(&number)?.last()?;
        let fetch = *self.fetches.get(&number)?.range(arrival + 1..).next()?;
        let turns_of_its_kind = self.arrival_turns.get(&self.kind(number)?)?;
        let was_newest = turns_of_its_kind.range(arrival + 1..fetch).next().is_none();
        let is_recent = self.input.situation.turn <= fetch + TURNS_PER_FETCH;
        if !was_newest || !is_recent {
            None
        } else if turns_of_its_kind.contains(&fetch) {
            Some(Miss::Compared)
        } else {
            Some(Miss::Newest)
        }
    }

    /// Counts the turns in which the model has fetched a draft's attachment.
    fn fetch_count(&self, draft: &Draft<'_>) -> usize {
        let fetches = draft
            .record()
            .id
            .and_then(|id| self.fetches.get(&id.number));
        fetches.map_or(0, BTreeSet::len)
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
        let turn = self.last_use(draft);
        let newer_turns = self.newer_turns(kind, turn);
        let is_reference = self.fetch_count(draft) > 1 || self.miss(number) == Some(Miss::Compared);
        if self.sent.contains(&number) || newer_turns == NEWER_TURNS && !is_reference {
            return None;
        }
        let age = situation.turn.saturating_sub(turn);
        if self.is_fetched(draft) || has_returned(draft) {
            let fetches = self.fetch_count(draft).max(1) as u32;
            return (age <= TURNS_PER_FETCH * fetches).then_some(WaitReason::Fetched);
        }
        let is_unfinished = (1..=situation.unfinished_turns).contains(&age);
        if record.kind != OccurrenceKind::ToolOutput && is_unfinished {
            return Some(WaitReason::Unfinished);
        }
        let miss = self.misses.get(&kind)?;
        let is_likely_needed = newer_turns <= miss.newer_turns() && age <= TURNS_PER_FETCH;
        is_likely_needed.then_some(WaitReason::LikeFetched)
    }

    /// Returns whether a picture that stays is taken for a reference after only one fetch.
    fn is_doubtful(&self, draft: &Draft<'_>) -> bool {
        let kind = draft.record().id.and_then(|id| self.kind(id.number));
        let newer_turns = kind.map(|kind| self.newer_turns(kind, self.last_use(draft)));
        newer_turns == Some(NEWER_TURNS) && self.fetch_count(draft) == 1
    }

    /// Returns the turn in which an occurrence was last seen to be needed.
    fn last_use(&self, draft: &Draft<'_>) -> u32 {
        let record = draft.record();
        let fetches = record.id.and_then(|id| self.fetches.get(&id.number));
        match fetches.and_then(BTreeSet::last) {
            Some(&latest_fetch) if has_returned(draft) => latest_fetch,
            _ => record.turn,
        }
    }

    /// Counts the later turns that have brought pictures of a kind, up to [`NEWER_TURNS`].
    fn newer_turns(&self, kind: Source, turn: u32) -> usize {
        let latest = self.arrival_turns.get(&kind).into_iter().flatten().rev();
        let newer = latest.take(NEWER_TURNS).filter(|&&other| other > turn);
        newer.count()
    }
}
