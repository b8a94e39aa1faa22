//! Decides when attachments leave.
//!
//! An edit makes the provider write its cache again from that point on, and may void the thinking
//! after it. This module finds the edits that could be made, and the [cost model](crate::cost) says
//! which are worth it. What is due to leave and stands before those goes on being sent.

use cam_api::{Reason, WaitReason};

use super::{PlanInput, draft::Draft};
use crate::{
    cost::{Edit, file_tokens},
    state::{CacheEntry, Fate, UneditedCache},
    units::{ByteSize, Tokens},
};

/// What the provider still has cached of a request.
#[derive(Debug, Clone, Copy)]
pub struct WarmCache<'a> {
    /// Roughly how much of the history's text is cached.
    pub tokens: Tokens,
    /// The only prefixes that can be read again, if the provider takes no breakpoints of ours.
    /// Otherwise it is empty, since a breakpoint can be put anywhere.
    pub entries: &'a [CacheEntry],
    /// What it also has of the history as that was before the latest edit.
    pub unedited: Option<UneditedCache>,
}

/// Keeps sending the attachments that are due to leave but stand before the first worthwhile edit.
pub fn wait_for_cheap_moment(drafts: &mut [Draft<'_>], input: PlanInput<'_>) {
    if input.cache.is_none() && !input.outlook.binds_thinking {
        return;
    }
    let reason = match input.cache {
        Some(_) => WaitReason::Cache,
        None => WaitReason::Thinking,
    };
    let first_edit = first_worthwhile_edit(drafts, input);
    for draft in &mut drafts[..first_edit] {
        if is_due(draft, input) {
            draft.wait(reason);
        } else if follows_its_copy(draft)
            && let Some(pointer) = draft.earlier_fate()
        {
            draft.fate = pointer;
        }
    }
}

/// Returns the index of the first draft from which on edits are made.
///
/// Everything after an edit that cannot wait is rewritten anyway, so the search begins there. It
/// moves back through what is due to leave, and takes each step that is worth what it adds.
fn first_worthwhile_edit(drafts: &[Draft<'_>], input: PlanInput<'_>) -> usize {
    let outlook = input.outlook;
    let at_stake = text_at_stake(input);
    let first_waiting = drafts.iter().position(was_waiting);
    // Of those that wait, only the first has a breakpoint that keeps its prefix cached.
    let has_one_breakpoint = input.cache.is_some() && input.profile.cache_needs_breakpoints;
    let rewritten_from = |index: usize| match first_waiting {
        Some(first) if has_one_breakpoint && was_waiting(&drafts[index]) => first,
        _ => index,
    };
    let intact_before =
        |index| reusable_tokens(&drafts[rewritten_from(index)], input).min(at_stake);
    let staying_tokens = running_total_of_staying(drafts, input);

    let forced = drafts.iter().position(|draft| cannot_wait(draft, input));
    let mut first_edit = forced.unwrap_or(drafts.len());
    let mut intact = forced.map_or(at_stake, intact_before);
    let thinking_after = |draft: &Draft<'_>| draft.thinking_after(input);
    let voided_anyway = drafts.get(first_edit).map_or(Tokens::ZERO, thinking_after);
    let mut voided = voided_anyway;
    // `whole` is all that the search has passed, and `step` the part of it that is not decided.
    let mut whole = Edit::default();
    let mut step = Edit::default();
    if forced.is_none() {
        step.uploaded_bytes = input.text_bytes + staying_bytes(drafts);
        whole.uploaded_bytes = step.uploaded_bytes;
    }
    for index in (0..first_edit).rev() {
        let draft = &drafts[index];
        if !draft.was_sent() {
            continue;
        }
        if !is_due(draft, input) {
            let tokens = file_tokens(input.profile, draft.outgoing());
            step.rewritten_files += tokens;
            whole.rewritten_files += tokens;
            continue;
        }
        add_leaving(&mut step, draft, input);
        add_leaving(&mut whole, draft, input);
        let would_stay_intact = intact_before(index).min(intact);
        let added_text = (intact - would_stay_intact).saturating_sub(step.rewritten_text);
        step.rewritten_text += added_text;
        whole.rewritten_text += added_text;
        step.voided_thinking = thinking_after(draft).saturating_sub(voided);
        whole.voided_thinking = thinking_after(draft).saturating_sub(voided_anyway);

        let is_free =
            step.rewritten_text + step.rewritten_files + step.voided_thinking == Tokens::ZERO;
        let mut staying_before = Tokens::ZERO;
        if would_stay_intact < intact {
            staying_before = staying_tokens[index] - staying_tokens[rewritten_from(index)];
        }
        let with_those = |edit: Edit| Edit {
            rewritten_files: edit.rewritten_files + staying_before,
            ..edit
        };
        let is_worthwhile =
            outlook.pays_off(with_those(step)) && outlook.can_afford(with_those(whole));
        if is_free || is_worthwhile || outlook.is_slight(with_those(whole)) {
            first_edit = index;
            intact = would_stay_intact;
            voided = thinking_after(draft);
            step = Edit::default();
        }
    }
    first_edit
}

/// Returns, for each draft, the tokens of the files before it that the provider has and that stay.
fn running_total_of_staying(drafts: &[Draft<'_>], input: PlanInput<'_>) -> Vec<Tokens> {
    let mut total = Tokens::ZERO;
    let mut totals = Vec::new();
    for draft in drafts {
        totals.push(total);
        if draft.was_sent() && !is_due(draft, input) {
            total += file_tokens(input.profile, draft.outgoing());
        }
    }
    totals
}

/// Adds a draft to what an edit takes out.
pub fn add_leaving(edit: &mut Edit, draft: &Draft<'_>, input: PlanInput<'_>) {
    let tokens = file_tokens(input.profile, draft.outgoing());
    edit.leaving_tokens += tokens;
    edit.leaving_bytes += draft.outgoing().encoded_size();
    edit.largest_leaving = edit.largest_leaving.max(tokens);
}

/// Returns the size of the files that the provider has and that go on being sent.
pub fn staying_bytes(drafts: &[Draft<'_>]) -> ByteSize {
    let staying = drafts
        .iter()
        .filter(|draft| draft.was_sent() && draft.fate.is_sent());
    staying.map(|draft| draft.outgoing().encoded_size()).sum()
}

/// Returns how much text an edit at the very start would affect.
pub fn text_at_stake(input: PlanInput<'_>) -> Tokens {
    match (input.cache, input.situation.anchors) {
        (Some(cache), _) => cache.tokens,
        (None, Some(anchors)) => anchors.prompt.tokens_before,
        (None, None) => Tokens::ZERO,
    }
}

/// Returns how much text the provider could still read from its cache if this draft were edited.
pub fn reusable_tokens(draft: &Draft<'_>, input: PlanInput<'_>) -> Tokens {
    let record = draft.record();
    let entries = input.cache.map(|cache| cache.entries).unwrap_or_default();
    let last_entry = entries
        .iter()
        .rfind(|entry| entry.messages <= record.position.message);
    last_entry.map_or(record.tokens_before, |entry| entry.tokens)
}

fn was_waiting(draft: &Draft<'_>) -> bool {
    draft.earlier_fate() == Some(Fate::Waiting)
}

/// Returns whether a draft is leaving only because its turn is over, so that it could wait.
fn is_due(draft: &Draft<'_>, input: PlanInput<'_>) -> bool {
    let is_leaving = matches!(
        draft.fate,
        Fate::LeftOut(Reason::EarlierTurn) | Fate::SameAs(_)
    );
    is_leaving && draft.may_wait(input)
}

/// Returns whether a draft points to a copy that is due to leave. It changes when that copy does.
fn follows_its_copy(draft: &Draft<'_>) -> bool {
    matches!(draft.earlier_fate(), Some(Fate::SameAs(_)))
        && draft.fate == Fate::LeftOut(Reason::EarlierTurn)
}

/// Returns whether a draft changes something that the provider has seen, and must do so now.
fn cannot_wait(draft: &Draft<'_>, input: PlanInput<'_>) -> bool {
    draft.earlier_fate().is_some()
        && draft.is_change()
        && !is_due(draft, input)
        && !follows_its_copy(draft)
}
