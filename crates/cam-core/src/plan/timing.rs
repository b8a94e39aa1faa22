//! Decides when attachments leave.
//!
//! An edit makes the provider write its cache again from that point on, and may void the thinking
//! after it. So attachments leave in batches, and light ones wait for a moment when that is cheap.

use std::ops::RangeInclusive;

use cam_api::Reason;

use super::{PlanInput, draft::Draft};
use crate::{
    cost::{CachePrice, file_tokens},
    state::{CacheEntry, Fate},
    units::{ByteSize, Tokens},
};

/// A turn sheds its answered tool images once it has more than this.
const MAX_TOOL_IMAGES: usize = 20;
/// The same, where an edit voids thinking.
const MAX_TOOL_IMAGES_WITH_THINKING: usize = 40;
/// How many of the newest it keeps.
const KEPT_TOOL_IMAGES: usize = 5;

/// So many bytes are worth an edit, whatever the cache costs.
const HEAVY: ByteSize = ByteSize(1_000_000);
/// The same for an edit that has been put off, since it has only grown dearer.
const HEAVY_AFTER_WAITING: ByteSize = ByteSize(4_000_000);
/// So little cache is not worth waiting for.
const LITTLE_CACHE: Tokens = Tokens(4000);
/// An edit is taken to pay off over as many requests as there have been, within this range.
/// Beyond it, a break or a compaction is likely to bring a free moment first.
const PAYBACK_REQUESTS: RangeInclusive<u64> = 20..=40;
/// With no cache to lose, each token that an edit saves is worth the thinking in this many tokens.
const THINKING_PER_SAVED_TOKEN: u64 = 10;

/// What the provider still has cached of a request.
#[derive(Debug, Clone, Copy)]
pub struct WarmCache<'a> {
    /// What the cache costs.
    pub price: CachePrice,
    /// Roughly how much of the history's text is cached.
    pub tokens: Tokens,
    /// How many requests the conversation has made.
    pub requests: u64,
    /// The only prefixes that can be read again, if the provider takes no breakpoints of ours.
    /// Otherwise it is empty, since a breakpoint can be put anywhere.
    pub entries: &'a [CacheEntry],
}

/// Leaves out all but the newest tool images of a turn that has gathered too many.
pub fn shed_long_turn(drafts: &mut [Draft<'_>], input: PlanInput<'_>) {
    if !input.situation.conversation.is_auto() {
        return;
    }
    let limit = if input.binds_thinking {
        MAX_TOOL_IMAGES_WITH_THINKING
    } else {
        MAX_TOOL_IMAGES
    };
    let answered: Vec<_> = drafts
        .iter_mut()
        .filter(|draft| {
            draft.tracked.is_current && draft.is_movable() && draft.is_answered_tool_image()
        })
        .collect();
    if answered.len() > limit {
        for draft in answered.into_iter().rev().skip(KEPT_TOOL_IMAGES) {
            draft.fate = Fate::LeftOut(Reason::Shed);
        }
    }
}

/// Keeps sending the attachments that are due to leave but stand before the first worthwhile edit.
pub fn wait_for_cheap_moment(drafts: &mut [Draft<'_>], input: PlanInput<'_>) {
    // This is how much text an edit at the very start would invalidate.
    let at_stake = match (input.cache, input.situation.anchors) {
        (Some(cache), _) => cache.tokens,
        (None, Some(anchors)) if input.binds_thinking => anchors.prompt.tokens_before,
        (None, _) => return,
    };
    let first_edit = first_worthwhile_edit(drafts, input, at_stake);
    for draft in &mut drafts[..first_edit] {
        if is_due(draft) {
            draft.fate = Fate::Waiting;
        } else if follows_its_copy(draft)
            && let Some(pointer) = draft.earlier_fate()
        {
            draft.fate = pointer;
        }
    }
}

/// The attachments between a possible edit and the next edit that is already decided.
#[derive(Default)]
struct Stretch {
    /// The size of those that are due to leave.
    leaving_bytes: ByteSize,
    /// Their tokens.
    leaving_tokens: Tokens,
    /// The tokens of those that stay, which would have to be written to the cache again.
    staying_tokens: Tokens,
}

/// Returns the index of the first draft from which on edits are made.
///
/// Everything after an edit that cannot wait is rewritten anyway, so the search begins there. It
/// moves back through what is due to leave, for as long as each step is worth what it invalidates.
fn first_worthwhile_edit(drafts: &[Draft<'_>], input: PlanInput<'_>, at_stake: Tokens) -> usize {
    let intact_before = |draft: &Draft<'_>| reusable_tokens(draft, input.cache).min(at_stake);
    let mut first_edit = drafts.iter().position(cannot_wait).unwrap_or(drafts.len());
    let mut intact = drafts.get(first_edit).map_or(at_stake, intact_before);
    let mut stretch = Stretch::default();
    for index in (0..first_edit).rev() {
        let draft = &drafts[index];
        if !draft.was_sent() {
            continue;
        }
        let tokens = file_tokens(input.profile, draft.outgoing());
        if !is_due(draft) {
            stretch.staying_tokens += tokens;
            continue;
        }
        stretch.leaving_bytes += draft.outgoing().encoded_size();
        stretch.leaving_tokens += tokens;

        let would_stay_intact = intact_before(draft);
        let invalidated = intact.saturating_sub(would_stay_intact) + stretch.staying_tokens;
        let invalidated_in_all = at_stake - would_stay_intact + stretch.staying_tokens;
        let heavy = match draft.earlier_fate() {
            Some(Fate::Waiting) => HEAVY_AFTER_WAITING,
            _ => HEAVY,
        };
        let is_worthwhile = stretch.leaving_bytes >= heavy
            || invalidated_in_all <= LITTLE_CACHE
            || pays_off(stretch.leaving_tokens, invalidated, input.cache);
        if is_worthwhile {
            first_edit = index;
            intact = would_stay_intact;
            stretch = Stretch::default();
        }
    }
    first_edit
}

/// Returns how much text the provider could still read from its cache if this draft were edited.
fn reusable_tokens(draft: &Draft<'_>, cache: Option<WarmCache<'_>>) -> Tokens {
    let record = draft.record();
    let entries = cache.map(|cache| cache.entries).unwrap_or_default();
    let last_entry = entries
        .iter()
        .rfind(|entry| entry.messages <= record.position.message);
    last_entry.map_or(record.tokens_before, |entry| entry.tokens)
}

/// Returns whether no longer sending `saved` makes up for what an edit invalidates.
fn pays_off(saved: Tokens, invalidated: Tokens, cache: Option<WarmCache<'_>>) -> bool {
    let Some(cache) = cache else {
        return saved * THINKING_PER_SAVED_TOKEN >= invalidated;
    };
    let requests = cache
        .requests
        .clamp(*PAYBACK_REQUESTS.start(), *PAYBACK_REQUESTS.end());
    cache.price.of_reading(saved * requests) >= cache.price.of_rewriting(invalidated)
}

/// Returns whether a draft is leaving only because its turn is over, so that it could wait.
fn is_due(draft: &Draft<'_>) -> bool {
    let was_kept = draft
        .record()
        .decision
        .as_ref()
        .is_some_and(|decision| decision.is_kept);
    let is_leaving = matches!(
        draft.fate,
        Fate::LeftOut(Reason::EarlierTurn) | Fate::SameAs(_)
    );
    draft.was_sent() && is_leaving && !was_kept
}

/// Returns whether a draft points to a copy that is due to leave. It changes when that copy does.
fn follows_its_copy(draft: &Draft<'_>) -> bool {
    matches!(draft.earlier_fate(), Some(Fate::SameAs(_)))
        && draft.fate == Fate::LeftOut(Reason::EarlierTurn)
}

/// Returns whether a draft changes something that the provider has seen, and must do so now.
fn cannot_wait(draft: &Draft<'_>) -> bool {
    draft.earlier_fate().is_some()
        && draft.is_change()
        && !is_due(draft)
        && !follows_its_copy(draft)
}
