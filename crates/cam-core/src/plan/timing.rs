//! When attachments leave. An edit makes the provider write its cache again from that point, and may void the thinking
//! after it, so they leave in batches and light ones wait. The numbers were tuned on the cost benchmark.

use std::ops::RangeInclusive;

use cam_api::Reason;

use super::{Cache, Context, Draft};
use crate::ledger::Fate;

/// A turn sheds answered tool images once it has more than this, down to `KEPT`.
const MANY: usize = 20;
const MANY_WITH_THINKING: usize = 40;
const KEPT: usize = 5;

/// Bytes that are worth an edit whatever the cache costs.
const HEAVY: u64 = 1_000_000;
/// The same for an edit that has been put off, since it has only grown dearer.
const HEAVY_AFTER_WAITING: u64 = 4_000_000;
/// Tokens that are not worth waiting for.
const LITTLE_CACHE: u64 = 4000;
/// An edit is taken to pay off over as many requests as there have been, within this range: beyond it, a break or a
/// compaction is likely to bring a free moment first.
const HORIZON: RangeInclusive<u64> = 20..=40;
/// With no cache to lose, an edit is worth the thinking in this many tokens for each token that it saves.
const THINKING_PER_TOKEN: u64 = 10;

pub(super) fn shed_long_turn(drafts: &mut [Draft<'_>], context: &Context<'_>) {
    let shed = |draft: &&mut Draft<'_>| {
        draft.record.current && draft.is_movable() && draft.is_answered_tool_image()
    };
    let answered: Vec<_> = drafts.iter_mut().filter(shed).collect();
    let many = if context.binds_thinking {
        MANY_WITH_THINKING
    } else {
        MANY
    };
    if context.selection.auto && answered.len() > many {
        answered
            .into_iter()
            .rev()
            .skip(KEPT)
            .for_each(|draft| draft.fate = Fate::LeftOut(Reason::Shed));
    }
}

/// Moves the first edit back through what is due to leave for as long as each step is worth it. The rest waits.
/// `earlier_tokens` is the text up to this turn's prompt.
pub(super) fn wait_for_free_moment(
    drafts: &mut [Draft<'_>],
    context: &Context<'_>,
    earlier_tokens: u64,
) {
    let end = match context.cache {
        Some(cache) => cache.tokens,
        None if context.binds_thinking => earlier_tokens,
        None => return,
    };
    let intact = |draft: &Draft<'_>| {
        context
            .cache
            .map_or(draft.record.offset, |cache| cache.reusable(draft))
            .min(end)
    };
    let is_due = |draft: &Draft<'_>| {
        draft.was_sent()
            && !draft.record.held
            && matches!(
                draft.fate,
                Fate::LeftOut(Reason::EarlierTurn) | Fate::SameAs(_)
            )
    };
    let is_forced = |draft: &Draft<'_>| {
        draft.record.fate.is_some() && draft.changes() && !is_due(draft) && !follows_its_copy(draft)
    };
    let mut cut = drafts.iter().position(is_forced).unwrap_or(drafts.len());
    let mut cut_offset = drafts.get(cut).map_or(end, intact);
    // Between the candidate and the cut: the bytes and tokens that would leave, and the images that would stay.
    let (mut bytes, mut leaving, mut staying) = (0, 0, 0);
    for index in (0..cut).rev() {
        let draft = &drafts[index];
        let tokens = context.setting.tokens(draft.outgoing());
        if !is_due(draft) {
            staying += if draft.was_sent() { tokens } else { 0 };
            continue;
        }
        (bytes, leaving) = (bytes + draft.outgoing().length(), leaving + tokens);
        let offset = intact(draft);
        let lost = cut_offset.saturating_sub(offset) + staying;
        let pays = context
            .cache
            .map_or(leaving * THINKING_PER_TOKEN >= lost, |cache| {
                cache.pays(leaving, lost)
            });
        let heavy = if draft.record.fate == Some(Fate::Waiting) {
            HEAVY_AFTER_WAITING
        } else {
            HEAVY
        };
        if bytes >= heavy || end - offset + staying <= LITTLE_CACHE || pays {
            (cut, cut_offset, bytes, leaving, staying) = (index, offset, 0, 0, 0);
        }
    }
    for draft in &mut drafts[..cut] {
        if is_due(draft) {
            draft.fate = Fate::Waiting;
        } else if follows_its_copy(draft) {
            draft.fate = draft.record.fate.unwrap_or(draft.fate);
        }
    }
}

impl Cache<'_> {
    /// The tokens of text that the provider could still read from it, were this one edited.
    fn reusable(&self, draft: &Draft<'_>) -> u64 {
        let before = self
            .entries
            .iter()
            .rfind(|entry| entry.messages <= draft.record.at.message);
        before.map_or(draft.record.offset, |entry| entry.tokens)
    }

    /// Whether no longer reading `leaving` tokens makes up for writing `rewritten` ones again.
    fn pays(&self, leaving: u64, rewritten: u64) -> bool {
        let horizon = self.requests.clamp(*HORIZON.start(), *HORIZON.end());
        (leaving * horizon) as f64 * self.price.read
            >= rewritten as f64 * (self.price.write - self.price.read)
    }
}

/// A pointer whose copy is due to leave changes when that does.
fn follows_its_copy(draft: &Draft<'_>) -> bool {
    matches!(
        (draft.record.fate, draft.fate),
        (Some(Fate::SameAs(_)), Fate::LeftOut(Reason::EarlierTurn))
    )
}
