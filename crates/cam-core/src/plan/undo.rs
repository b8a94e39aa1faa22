//! Takes back the edit that left a picture out, if the model fetches that picture soon after.
//!
//! The provider still has the history with the picture in its cache. So the picture returns to its
//! own place, where it is read and not written again, and the fetched copy points to it.

use cam_api::{Reason, WaitReason};

use super::{PlanInput, draft::Draft, in_use::is_light, timing::staying_bytes};
use crate::{
    cost::{Edit, file_tokens},
    state::{Fate, OccurrenceKind},
};

/// A provider looks only so far back for a prefix that it has cached.
const MOST_REQUESTS_SINCE: u64 = 4;

/// Swaps a newly fetched picture for its original, where that saves enough. The request keeps its
/// size and its number of images, so this can follow the budget.
pub fn undo_wrong_guess(drafts: &mut [Draft<'_>], input: PlanInput<'_>) {
    let Some(cache) = input.cache else { return };
    let Some(unedited) = cache.unedited else {
        return;
    };
    // It would void the thinking that led to the fetch.
    if input.outlook.binds_thinking || !input.situation.is_unchanged() {
        return;
    }
    if input.request_number > unedited.request + MOST_REQUESTS_SINCE {
        return;
    }
    let Some((original, fetched)) = find_pair(drafts, unedited.request, input) else {
        return;
    };
    let file = drafts[original].file;
    let sent_since = drafts
        .iter()
        .filter(|draft| draft.tracked.is_current && draft.was_sent() && draft.fate.is_sent());
    let swap = Edit {
        leaving_tokens: file_tokens(input.profile, file),
        rewritten_text: cache.tokens.saturating_sub(unedited.tokens),
        rewritten_files: sent_since
            .map(|draft| file_tokens(input.profile, draft.outgoing()))
            .sum(),
        uploaded_bytes: input.text_bytes + staying_bytes(drafts),
        ..Edit::default()
    };
    if is_light(file.encoded_size(), swap.leaving_tokens)
        && input.outlook.is_worth_undoing(swap)
        && let Some(id) = drafts[original].record().id
    {
        drafts[original].wait(WaitReason::Fetched);
        drafts[fetched].fate = Fate::SameAs(id);
    }
}

/// Returns the indexes of the one picture that has left since a request, and of its new copy.
/// The old prefix comes back only if nothing else has changed in it.
fn find_pair(drafts: &[Draft<'_>], request: u64, input: PlanInput<'_>) -> Option<(usize, usize)> {
    let has_changed = |draft: &Draft<'_>| {
        let decision = draft.record().decision.as_ref();
        let is_recent = decision.is_some_and(|made| made.since > request);
        !draft.tracked.is_current && (is_recent || draft.is_change())
    };
    let original = drafts.iter().position(has_changed)?;
    let left_out = &drafts[original];
    let has_just_left = !left_out.is_change()
        && left_out.fate == Fate::LeftOut(Reason::EarlierTurn)
        && left_out.record().own_id().is_some()
        && left_out.copy.is_none()
        && !input
            .situation
            .conversation
            .selection
            .has_dropped(left_out.record());
    if !has_just_left || drafts[original + 1..].iter().any(has_changed) {
        return None;
    }
    let fetched = drafts.iter().position(|draft| {
        draft.record().kind == OccurrenceKind::Fetched
            && draft.record().digest == left_out.record().digest
            && draft.earlier_fate().is_none()
            && draft.fate == Fate::Sent
            && draft.copy.is_none()
    })?;
    Some((original, fetched))
}

/// Keeps each fetched copy that was swapped pointing to its original, for as long as that stays.
pub fn keep_pointers(drafts: &mut [Draft<'_>]) {
    for index in 0..drafts.len() {
        let draft = &drafts[index];
        let may_point = matches!(draft.fate, Fate::Sent | Fate::LeftOut(Reason::EarlierTurn));
        if draft.record().kind == OccurrenceKind::Fetched
            && may_point
            && let Some(pointer @ Fate::SameAs(id)) = draft.earlier_fate()
            && drafts[..index]
                .iter()
                .any(|other| other.fate.is_sent() && other.record().own_id() == Some(id))
        {
            drafts[index].fate = pointer;
        }
    }
}
