//! Takes back the edit that left a picture out, if the model fetches that picture soon after.
//!
//! The provider still has the history with the picture in its cache. So the picture returns to its
//! own place, where it is read and not written again, and the fetched copy points to it.

use cam_api::{Reason, WaitReason};

use super::{
    PlanInput,
    draft::Draft,
    in_use::{AFTER_FETCH, is_too_large},
    timing::staying_bytes,
};
use crate::{
    cost::{Edit, file_tokens},
    state::{Fate, FileInfo, OccurrenceKind},
};

/// A provider looks only so far back for a prefix that it has cached.
const MOST_REQUESTS_SINCE: u64 = 4;

/// Swaps newly fetched pictures for their originals, where that saves enough. The request keeps its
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
    let Some(pairs) = find_pairs(drafts, unedited.request, input) else {
        return;
    };
    let files = pairs.iter().map(|&(original, _)| drafts[original].file);
    let bytes = files.clone().map(FileInfo::encoded_size).sum();
    let sent_since = drafts
        .iter()
        .filter(|draft| draft.tracked.is_current && draft.was_sent() && draft.fate.is_sent());
    let swap = Edit {
        leaving_tokens: files.map(|file| file_tokens(input.profile, file)).sum(),
        rewritten_text: cache.tokens.saturating_sub(unedited.tokens),
        rewritten_files: sent_since
            .map(|draft| file_tokens(input.profile, draft.outgoing()))
            .sum(),
        uploaded_bytes: input.text_bytes + staying_bytes(drafts),
        ..Edit::default()
    };
    if !AFTER_FETCH.holds(bytes, swap.leaving_tokens) || !input.outlook.is_worth_undoing(swap) {
        return;
    }
    for (original, fetched) in pairs {
        if let Some(id) = drafts[original].record().id {
            drafts[original].wait(WaitReason::Fetched);
            drafts[fetched].fate = Fate::SameAs(id);
        }
    }
}

/// Returns the index of each picture that has left since a request, with that of its new copy.
/// The old prefix comes back only if all were fetched, and nothing else has changed in it.
fn find_pairs(
    drafts: &[Draft<'_>],
    request: u64,
    input: PlanInput<'_>,
) -> Option<Vec<(usize, usize)>> {
    let mut pairs = Vec::new();
    for (index, draft) in drafts.iter().enumerate() {
        let decision = draft.record().decision.as_ref();
        let is_recent = decision.is_some_and(|made| made.since > request);
        if !draft.tracked.is_current && (is_recent || draft.is_change()) {
            pairs.push((index, find_fetched_copy(drafts, draft, input)?));
        }
    }
    Some(pairs)
}

fn find_fetched_copy(
    drafts: &[Draft<'_>],
    left_out: &Draft<'_>,
    input: PlanInput<'_>,
) -> Option<usize> {
    let selection = &input.situation.conversation.selection;
    let has_just_left = !left_out.is_change()
        && left_out.fate == Fate::LeftOut(Reason::EarlierTurn)
        && left_out.record().own_id().is_some()
        && left_out.copy.is_none()
        && !is_too_large(left_out.file)
        && !selection.has_dropped(left_out.record());
    if !has_just_left {
        return None;
    }
    drafts.iter().position(|draft| {
        draft.record().kind == OccurrenceKind::Fetched
            && draft.record().digest == left_out.record().digest
            && draft.earlier_fate().is_none()
            && draft.fate == Fate::Sent
            && draft.copy.is_none()
    })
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
