//! Keeps a request within the endpoint's limits. Within them, bytes are never encoded again.

use std::{
    cmp::Reverse,
    ops::{Add, Sub},
};

use cam_api::{Kind, Reason};

use super::{Contents, Context, Draft, Suspicion};
use crate::ledger::{Fate, Presence, Use};

/// Bytes allowed for the briefing, and for each label or placeholder.
const BRIEFING: u64 = 2000;
const PER_OCCURRENCE: u64 = 300;
/// A smaller copy than this is no longer worth looking at.
const SMALLEST_COPY: u64 = 120_000;

/// What the limits count.
#[derive(Clone, Copy, Default)]
struct Load {
    bytes: u64,
    images: u64,
    pages: u64,
}

impl Load {
    fn of(draft: &Draft<'_>) -> Self {
        let facts = draft.outgoing();
        let images = u64::from(facts.kind() == Kind::Image);
        Self {
            bytes: facts.length(),
            images,
            pages: facts.pages.unwrap_or(0).into(),
        }
    }

    /// As it would be at its smallest.
    fn least(draft: &Draft<'_>) -> Self {
        let load = Self::of(draft);
        Self {
            bytes: if load.images > 0 {
                load.bytes.min(SMALLEST_COPY)
            } else {
                load.bytes
            },
            ..load
        }
    }

    fn total(drafts: &[Draft<'_>], load: fn(&Draft<'_>) -> Self) -> Self {
        let loads = drafts.iter().filter(|draft| draft.is_movable()).map(load);
        loads.fold(Self::default(), |total, load| total.combine(load, u64::add))
    }

    fn combine(self, other: Self, each: fn(u64, u64) -> u64) -> Self {
        Self {
            bytes: each(self.bytes, other.bytes),
            images: each(self.images, other.images),
            pages: each(self.pages, other.pages),
        }
    }

    fn exceeds(self, room: Self) -> bool {
        self.burdens(self, room)
    }

    /// Whether this adds to some part of `total` that is over `room`.
    fn burdens(self, total: Self, room: Self) -> bool {
        self.bytes > 0 && total.bytes > room.bytes
            || self.images > 0 && total.images > room.images
            || self.pages > 0 && total.pages > room.pages
    }
}

pub(super) fn enforce(
    drafts: &mut [Draft<'_>],
    context: &Context<'_>,
    index_bytes: u64,
    contents: &mut dyn Contents,
) {
    let limits = context.setting.limits;
    let fixed = drafts
        .iter()
        .filter(|draft| draft.record.presence == Presence::Fixed)
        .map(|draft| draft.facts.length());
    let taken = context.text_bytes
        + index_bytes
        + BRIEFING
        + PER_OCCURRENCE * drafts.len() as u64
        + fixed.sum::<u64>();
    // Where the rest alone is too much, blinding the model would not help.
    let bytes = limits
        .request_bytes
        .checked_sub(taken)
        .unwrap_or(limits.request_bytes / 4);
    let room = Load {
        bytes,
        images: limits.images,
        pages: limits.pdf_pages,
    };

    for draft in drafts.iter_mut().filter(|draft| draft.is_movable()) {
        repair(draft, context, contents);
        // What could not go even alone must not push the others out.
        if Load::least(draft).exceeds(room) {
            draft.fate = Fate::LeftOut(Reason::Budget);
        }
    }
    if !Load::total(drafts, Load::of).exceeds(room) {
        return;
    }
    drafts
        .iter_mut()
        .filter(|draft| draft.fate == Fate::Waiting)
        .for_each(|draft| draft.fate = Fate::LeftOut(Reason::EarlierTurn));
    // Well below the limit, or the next image would cost another edit.
    let low =
        Load::total(drafts, Load::of).combine(
            room,
            |total, room| if total > room { room * 2 / 3 } else { room },
        );
    leave_out(drafts, low, Load::of, |draft| {
        draft.is_answered_tool_image().then_some(0)
    });
    let rank = |draft: &Draft<'_>| {
        Some(
            if draft.record.current && draft.record.role == Use::Upload {
                2
            } else {
                u8::from(draft.pinned)
            },
        )
    };
    leave_out(drafts, room, Load::least, rank);
    shrink(drafts, context, bytes, contents);
    leave_out(drafts, room, Load::of, rank);
}

/// Gives a copy to a sound image that the endpoint would refuse as it is, the first time that it is sent.
fn repair(draft: &mut Draft<'_>, context: &Context<'_>, contents: &mut dyn Contents) {
    let limits = context.setting.limits;
    draft
        .copy
        .take_if(|copy| !contents.has(copy.digest, &copy.facts));
    let facts = draft.outgoing();
    let suspected = draft.copy.is_none()
        && context.suspects.get(&draft.record.digest) == Some(&Suspicion::Encode);
    let unfit = facts.flawed
        || !context
            .setting
            .format
            .takes(&facts.media_type, facts.animated);
    if facts.kind() == Kind::Image
        && (suspected
            || unfit
            || facts.edge() > limits.image_edge
            || facts.length() > limits.image_bytes)
    {
        // With no copy to be had, it goes as it came.
        draft.copy = contents.fit(
            draft.record,
            draft.facts,
            limits.image_edge,
            limits.image_bytes,
        );
    }
}

/// Leaves out those that have a rank, lowest and then oldest first, until the rest fit.
fn leave_out(
    drafts: &mut [Draft<'_>],
    room: Load,
    load: fn(&Draft<'_>) -> Load,
    rank: impl Fn(&Draft<'_>) -> Option<u8>,
) {
    let mut total = Load::total(drafts, load);
    let mut ranked: Vec<_> = drafts
        .iter_mut()
        .filter(|draft| draft.is_movable() && rank(draft).is_some())
        .collect();
    ranked.sort_by_key(|draft| rank(draft));
    for draft in ranked {
        let own = load(draft);
        if own.burdens(total, room) {
            draft.fate = Fate::LeftOut(Reason::Budget);
            total = total.combine(own, u64::sub);
        }
    }
}

/// Sends the largest images as fitted copies until the rest fit, starting with those that the provider has not seen.
fn shrink(drafts: &mut [Draft<'_>], context: &Context<'_>, room: u64, contents: &mut dyn Contents) {
    let mut total = Load::total(drafts, Load::of).bytes;
    if total <= room {
        return;
    }
    // The text grows until the turn ends.
    let aim = room / 10 * 9;
    let mut images: Vec<_> = drafts
        .iter_mut()
        .filter(|draft| draft.is_movable() && draft.facts.kind() == Kind::Image)
        .collect();
    let lengths: Vec<_> = images
        .iter()
        .map(|draft| draft.outgoing().length())
        .collect();
    let cap = fair_share(
        aim.saturating_sub(total - lengths.iter().sum::<u64>()),
        lengths,
    )
    .max(SMALLEST_COPY);
    images.sort_by_key(|draft| (draft.was_sent(), Reverse(draft.outgoing().length())));
    for draft in images {
        let length = draft.outgoing().length();
        if total > aim
            && length > cap
            && let Some(copy) = contents.fit(
                draft.record,
                draft.facts,
                context.setting.limits.image_edge,
                cap,
            )
        {
            total = total - length + copy.facts.length();
            draft.copy = Some(copy);
        }
    }
}

/// The greatest length that each may keep, if all are to fit.
fn fair_share(mut room: u64, mut lengths: Vec<u64>) -> u64 {
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index) as u64;
        if *length > share {
            return share;
        }
        room -= length;
    }
    u64::MAX
}
