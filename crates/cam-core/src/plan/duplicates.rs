//! Of occurrences with the same bytes or the same pixels, one is sent and the others point to it.

use std::collections::{BTreeSet, HashMap};

use cam_api::Reason;

use super::Draft;
use crate::{
    hash::Digest,
    ledger::{Fate, Use},
};

/// Pointers stay within this turn's uploads or within the earlier turns, since one across would have to change next turn.
/// A tool's new image is always sent: that the screen did not change is something to see.
fn group(draft: &Draft<'_>) -> Option<(bool, Digest)> {
    let record = &draft.record;
    let takes_part = if record.current {
        record.role == Use::Upload
    } else {
        record.role != Use::View
    };
    takes_part.then(|| (record.current, draft.facts.pixels.unwrap_or(record.digest)))
}

pub(super) fn point_to_one_copy(drafts: &mut [Draft<'_>]) {
    let mut kept = HashMap::<_, usize>::new();
    for (index, draft) in drafts
        .iter()
        .enumerate()
        .filter(|(_, draft)| draft.is_movable())
    {
        if let Some(group) = group(draft) {
            // The copy that the provider already has stays.
            let first = kept.entry(group).or_insert(index);
            if draft.was_sent() && !drafts[*first].was_sent() {
                *first = index;
            }
        }
    }
    for index in 0..drafts.len() {
        let keeper = group(&drafts[index])
            .and_then(|group| kept.get(&group))
            .filter(|&&keeper| keeper != index);
        let may_point = drafts[index].is_movable()
            || matches!(
                drafts[index].fate,
                Fate::LeftOut(Reason::EarlierTurn | Reason::Shed)
            );
        if let Some(id) = keeper
            .filter(|_| may_point)
            .and_then(|&keeper| drafts[keeper].record.id)
        {
            drafts[index].fate = Fate::SameAs(id);
        }
    }
}

/// The budget may have taken the copy that others point to.
pub(super) fn drop_dangling(drafts: &mut [Draft<'_>]) {
    let sent: BTreeSet<_> = drafts
        .iter()
        .filter(|draft| draft.fate.is_sent())
        .filter_map(|draft| draft.record.own_id())
        .collect();
    for draft in drafts
        .iter_mut()
        .filter(|draft| matches!(draft.fate, Fate::SameAs(id) if !sent.contains(&id)))
    {
        draft.fate = Fate::LeftOut(Reason::Budget);
    }
}
