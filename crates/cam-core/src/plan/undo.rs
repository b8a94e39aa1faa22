//! Takes back the edit that left a picture out, if the model fetches that picture soon after.
//!
//! The provider still has the history with the picture in its cache. So the picture returns to its
//! own place, where it is read and not written again, and the fetched copy points to it. The
//! pictures that left with it return too, because they are part of what is cached.

use cam_api::{Reason, WaitReason};

use super::{
    PlanInput,
    budget::Load,
    draft::Draft,
    in_use::{AFTER_FETCH, is_too_large},
    timing::staying_bytes,
};
use crate::{
    cost::{Edit, file_tokens},
    state::{Fate, FileInfo, OccurrenceKind},
    units::{ByteSize, Tokens},
};

/// A provider looks only so far back for a prefix that it has cached.
const MOST_REQUESTS_SINCE: u64 = 4;

/// Brings back the pictures that have just left, if that is cheaper than sending the copies that
/// the model has fetched. [`point_to_originals`] then takes those copies out.
pub fn undo_wrong_guess(drafts: &mut [Draft<'_>], input: PlanInput<'_>, room: Load) {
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
    if !drafts.iter().any(is_newly_fetched) {
        return;
    }
    let Some(returning) = find_returning(drafts, unedited.request, input) else {
        return;
    };
    let all: Vec<_> = returning.iter().map(|&index| &drafts[index]).collect();
    if !AFTER_FETCH.holds(bytes_of(&all), tokens_of(&all, input)) {
        return;
    }
    let (fetched, unasked): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|draft| find_fetched_copy(drafts, draft).is_some());
    if !room.also_holds(drafts, &unasked) {
        return;
    }

    let sent_since: Vec<_> = drafts
        .iter()
        .filter(|draft| draft.tracked.is_current && draft.was_sent() && draft.fate.is_sent())
        .collect();
    let swap = Edit {
        leaving_tokens: tokens_of(&fetched, input),
        rewritten_text: cache.tokens.saturating_sub(unedited.tokens),
        rewritten_files: tokens_of(&sent_since, input),
        uploaded_bytes: input.text_bytes + staying_bytes(drafts) + bytes_of(&unasked),
        ..Edit::default()
    };
    let unasked_tokens = tokens_of(&unasked, input);
    if !input.outlook.is_worth_undoing(swap, unasked_tokens) {
        return;
    }
    for index in returning {
        drafts[index].wait(WaitReason::LikeFetched);
    }
}

fn bytes_of(drafts: &[&Draft<'_>]) -> ByteSize {
    let files = drafts.iter().map(|draft| draft.outgoing());
    files.map(FileInfo::encoded_size).sum()
}

fn tokens_of(drafts: &[&Draft<'_>], input: PlanInput<'_>) -> Tokens {
    let files = drafts.iter().map(|draft| draft.outgoing());
    files.map(|file| file_tokens(input.profile, file)).sum()
}

/// Points each newly fetched copy to its original, if that is sent because a fetch was expected.
/// A model that fetches it once more gets a real copy.
pub fn point_to_originals(drafts: &mut [Draft<'_>]) {
    for original in 0..drafts.len() {
        let draft = &drafts[original];
        if draft.waits_for(WaitReason::LikeFetched)
            && draft.copy.is_none()
            && let Some(id) = draft.record().own_id()
            && let Some(fetched) = find_fetched_copy(drafts, draft)
        {
            drafts[original].wait(WaitReason::Fetched);
            drafts[fetched].fate = Fate::SameAs(id);
        }
    }
}

/// Returns the indices of the pictures that have left since a request. The old prefix comes back
/// only if all of them can return, and nothing else has changed in it.
fn find_returning(drafts: &[Draft<'_>], request: u64, input: PlanInput<'_>) -> Option<Vec<usize>> {
    let mut returning = Vec::new();
    for (index, draft) in drafts.iter().enumerate() {
        let decision = draft.record().decision.as_ref();
        let is_recent = decision.is_some_and(|made| made.since > request);
        if draft.tracked.is_current || !is_recent && !draft.is_change() {
            continue;
        }
        if !may_return(draft, input) {
            return None;
        }
        returning.push(index);
    }
    Some(returning)
}

fn may_return(draft: &Draft<'_>, input: PlanInput<'_>) -> bool {
    let selection = &input.situation.conversation.selection;
    !draft.is_change()
        && draft.fate == Fate::LeftOut(Reason::EarlierTurn)
        && draft.record().own_id().is_some()
        && draft.copy.is_none()
        && draft.suspicion(input).is_none()
        && !is_too_large(draft.file)
        && !selection.has_dropped(draft.record())
}

fn find_fetched_copy(drafts: &[Draft<'_>], original: &Draft<'_>) -> Option<usize> {
    let digest = original.record().digest;
    let is_its_copy =
        |draft: &Draft<'_>| is_newly_fetched(draft) && draft.record().digest == digest;
    drafts.iter().position(is_its_copy)
}

fn is_newly_fetched(draft: &Draft<'_>) -> bool {
    draft.record().kind == OccurrenceKind::Fetched
        && draft.earlier_fate().is_none()
        && draft.fate == Fate::Sent
        && draft.copy.is_none()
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
