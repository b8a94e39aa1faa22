//! Of the occurrences with the same bytes or the same pixels, one is sent and the others point to it.

use std::collections::{HashMap, HashSet};

use cam_api::Reason;

use super::draft::Draft;
use crate::{
    hash::Digest,
    state::{Fate, OccurrenceKind},
};

/// The occurrences that may point to one another. This turn's uploads and the earlier turns are
/// kept apart, since a pointer from one to the other would have to change in the next turn.
#[derive(PartialEq, Eq, Hash)]
struct Group {
    is_current: bool,
    picture: Digest,
}

impl Group {
    fn of(draft: &Draft<'_>) -> Option<Self> {
        let is_current = draft.tracked.is_current;
        match draft.record().kind {
            OccurrenceKind::Upload => {}
            // A tool's new image is always sent: that the screen did not change is something to see.
            OccurrenceKind::ToolOutput | OccurrenceKind::Restored if !is_current => {}
            _ => return None,
        }
        let picture = draft.file.pixels.or(draft.record().digest)?;
        Some(Self {
            is_current,
            picture,
        })
    }
}

pub fn point_to_one_copy(drafts: &mut [Draft<'_>]) {
    let mut keepers = HashMap::<Group, usize>::new();
    for (index, draft) in drafts.iter().enumerate() {
        if draft.is_movable()
            && let Some(group) = Group::of(draft)
        {
            let keeper = keepers.entry(group).or_insert(index);
            // The copy that the provider already has is the one that stays.
            if draft.was_sent() && !drafts[*keeper].was_sent() {
                *keeper = index;
            }
        }
    }
    if keepers.is_empty() {
        return;
    }
    for index in 0..drafts.len() {
        let draft = &drafts[index];
        let has_left = matches!(
            draft.fate,
            Fate::LeftOut(Reason::EarlierTurn | Reason::Shed)
        );
        if (draft.is_movable() || has_left)
            && let Some(group) = Group::of(draft)
            && let Some(&keeper) = keepers.get(&group)
            && keeper != index
            && let Some(id) = drafts[keeper].record().id
        {
            drafts[index].fate = Fate::SameAs(id);
        }
    }
}

/// The budget may have taken out the copy that others point to.
pub fn drop_dangling_pointers(drafts: &mut [Draft<'_>]) {
    let sent: HashSet<_> = drafts
        .iter()
        .filter(|draft| draft.fate.is_sent())
        .filter_map(|draft| draft.record().own_id())
        .collect();
    for draft in drafts {
        if let Fate::SameAs(id) = draft.fate
            && !sent.contains(&id)
        {
            draft.fate = Fate::LeftOut(Reason::Budget);
        }
    }
}
