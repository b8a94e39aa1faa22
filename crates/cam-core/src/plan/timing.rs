//! Decides when attachments leave.
//!
//! An edit makes the provider write its cache again from that point on, and may void the thinking
//! after it. This module finds the edits that could be made, and the [cost model](crate::cost) says
//! which are worth it. What is due to leave and stands before those goes on being sent.

use cam_api::{Reason, WaitReason};

use super::{PlanInput, Prefer, draft::Draft, in_use::LIGHT_BYTES};
use crate::{
    cost::{Edit, file_tokens},
    state::{CacheEntry, Fate},
    units::{ByteSize, Tokens},
};

/// A turn keeps this many answered tool images, whatever shedding them would save.
const MAX_TOOL_IMAGES: usize = 20;
/// The same, where an edit voids thinking.
const MAX_TOOL_IMAGES_WITH_THINKING: usize = 40;
/// How many of the newest it keeps when it sheds.
const KEPT_TOOL_IMAGES: usize = 5;
/// On a WebSocket, each heavy byte that shedding uploads again must take this many out.
const SHED_BYTES_PER_UPLOADED: u64 = 10;

/// What the provider still has cached of a request.
#[derive(Debug, Clone, Copy)]
pub struct WarmCache<'a> {
    /// Roughly how much of the history's text is cached.
    pub tokens: Tokens,
    /// The only prefixes that can be read again, if the provider takes no breakpoints of ours.
    /// Otherwise it is empty, since a breakpoint can be put anywhere.
    pub entries: &'a [CacheEntry],
}

/// Leaves out all but the newest tool images of a turn that has gathered too many.
pub fn shed_long_turn(drafts: &mut [Draft<'_>], input: PlanInput<'_>) {
    let limit = if input.outlook.binds_thinking {
        MAX_TOOL_IMAGES_WITH_THINKING
    } else {
        MAX_TOOL_IMAGES
    };
    let is_answered = |&index: &usize| {
        let draft = &drafts[index];
        draft.tracked.is_current && draft.is_movable() && draft.is_answered_tool_image()
    };
    let mut shed: Vec<_> = (0..drafts.len()).filter(is_answered).collect();
    if !input.situation.conversation.is_auto() || shed.len() <= limit {
        return;
    }
    shed.truncate(shed.len() - KEPT_TOOL_IMAGES);
    if input.prefer == Prefer::Size || is_worth_shedding(drafts, &shed, input) {
        for index in shed {
            drafts[index].fate = Fate::LeftOut(Reason::Shed);
        }
    }
}

fn is_worth_shedding(drafts: &[Draft<'_>], shed: &[usize], input: PlanInput<'_>) -> bool {
    let was_seen = |&index: &usize| drafts[index].was_sent();
    if !shed.iter().any(was_seen) {
        return true;
    }
    let mut edit = Edit {
        uploaded_bytes: input.text_bytes,
        ..Edit::default()
    };
    for (index, draft) in drafts.iter().enumerate() {
        if shed.binary_search(&index).is_ok() {
            add_leaving(&mut edit, draft, input);
        } else if draft.was_sent() && draft.fate.is_sent() {
            edit.uploaded_bytes += draft.outgoing().encoded_size();
            if index > shed[0] {
                edit.rewritten_files += file_tokens(input.profile, draft.outgoing());
            }
        }
    }
    let intact = reusable_tokens(&drafts[shed[0]], input);
    edit.rewritten_text = text_at_stake(input).saturating_sub(intact);

    let affordable_upload = LIGHT_BYTES.max(edit.leaving_bytes / SHED_BYTES_PER_UPLOADED);
    if input.outlook.is_on_socket && edit.uploaded_bytes > affordable_upload {
        return false;
    }
    input.outlook.is_slight(edit) || input.outlook.pays_off(edit)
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
    let first_waiting = drafts.iter().find(|draft| was_waiting(draft));
    let intact_before = |draft: &Draft<'_>| {
        // Of those that wait, only the first has a breakpoint that keeps its prefix cached.
        let lacks_breakpoint =
            input.cache.is_some() && input.profile.cache_needs_breakpoints && was_waiting(draft);
        let cached_before = match first_waiting {
            Some(first) if lacks_breakpoint => first,
            _ => draft,
        };
        reusable_tokens(cached_before, input).min(at_stake)
    };

    let forced = drafts.iter().position(|draft| cannot_wait(draft, input));
    let mut first_edit = forced.unwrap_or(drafts.len());
    let mut intact = drafts.get(first_edit).map_or(at_stake, intact_before);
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
        let would_stay_intact = intact_before(draft).min(intact);
        let added_text = (intact - would_stay_intact).saturating_sub(step.rewritten_text);
        step.rewritten_text += added_text;
        whole.rewritten_text += added_text;

        let is_free = step.rewritten_text + step.rewritten_files == Tokens::ZERO;
        let is_worthwhile = outlook.pays_off(step) && outlook.can_afford(whole);
        if is_free || is_worthwhile || outlook.is_slight(whole) {
            first_edit = index;
            intact = would_stay_intact;
            step = Edit::default();
        }
    }
    first_edit
}

fn add_leaving(edit: &mut Edit, draft: &Draft<'_>, input: PlanInput<'_>) {
    let tokens = file_tokens(input.profile, draft.outgoing());
    edit.leaving_tokens += tokens;
    edit.leaving_bytes += draft.outgoing().encoded_size();
    edit.largest_leaving = edit.largest_leaving.max(tokens);
}

/// Returns the size of the files that the provider has and that go on being sent.
fn staying_bytes(drafts: &[Draft<'_>]) -> ByteSize {
    let staying = drafts
        .iter()
        .filter(|draft| draft.was_sent() && draft.fate.is_sent());
    staying.map(|draft| draft.outgoing().encoded_size()).sum()
}

/// Returns how much text an edit at the very start would affect.
fn text_at_stake(input: PlanInput<'_>) -> Tokens {
    match (input.cache, input.situation.anchors) {
        (Some(cache), _) => cache.tokens,
        (None, Some(anchors)) => anchors.prompt.tokens_before,
        (None, None) => Tokens::ZERO,
    }
}

/// Returns how much text the provider could still read from its cache if this draft were edited.
fn reusable_tokens(draft: &Draft<'_>, input: PlanInput<'_>) -> Tokens {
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
