//! Keeps a request within the endpoint's limits. Within them, no file is ever encoded again.

use std::cmp::Reverse;

use cam_api::{AttachmentId, FitCause, FitReason, Kind, Reason};
use derive_more::{Add, Sub, Sum};

use super::{CopyRequest, PlanInput, Suspicion, draft::Draft};
use crate::{
    cost::file_tokens,
    state::{Fate, FileInfo, FittedCopy, OccurrenceKind, Presence},
    units::ByteSize,
};

/// The room that is kept for the briefing.
const BRIEFING_SIZE: ByteSize = ByteSize(2000);
/// The room that is kept for each label or placeholder.
const TEXT_PER_OCCURRENCE: ByteSize = ByteSize(300);
/// A smaller copy than this is no longer worth looking at.
const SMALLEST_COPY: ByteSize = ByteSize(120_000);
/// Unless the endpoint's limit is very low. A thumbnail is still better than no picture.
const SMALLEST_COPY_IN_LITTLE_ROOM: ByteSize = ByteSize(20_000);

/// The three things that the limits count.
#[derive(Clone, Copy, Default, Add, Sub, Sum)]
pub struct Load {
    bytes: ByteSize,
    images: u64,
    pages: u64,
}

impl Load {
    fn as_planned(draft: &Draft<'_>) -> Self {
        let file = draft.outgoing();
        Self {
            bytes: if draft.is_held {
                ByteSize::ZERO
            } else {
                file.encoded_size()
            },
            images: u64::from(file.kind() == Kind::Image),
            pages: file.pages.unwrap_or(0).into(),
        }
    }

    fn at_smallest(draft: &Draft<'_>, smallest: ByteSize) -> Self {
        let mut load = Self::as_planned(draft);
        if load.images > 0 && draft.is_alterable {
            load.bytes = load.bytes.min(smallest);
        }
        load
    }

    fn total(drafts: &[Draft<'_>], measure: impl Fn(&Draft<'_>) -> Self) -> Self {
        drafts
            .iter()
            .filter(|draft| draft.is_movable())
            .map(measure)
            .sum()
    }

    /// Returns whether this room holds what is sent so far, and some more.
    pub fn also_holds(self, drafts: &[Draft<'_>], more: &[&Draft<'_>]) -> bool {
        let added = more.iter().map(|draft| Self::as_planned(draft)).sum();
        let total = Self::total(drafts, Self::as_planned) + added;
        !total.exceeds(self)
    }

    fn exceeds(self, room: Self) -> bool {
        self.adds_to_excess(self, room)
    }

    /// Returns whether this load adds to a part of `total` that is over `room`.
    fn adds_to_excess(self, total: Self, room: Self) -> bool {
        self.bytes > ByteSize::ZERO && total.bytes > room.bytes
            || self.images > 0 && total.images > room.images
            || self.pages > 0 && total.pages > room.pages
    }

    /// Lowers to two thirds each limit that `total` is over, so that the next image costs no edit.
    fn with_headroom(self, total: Self) -> Self {
        let lower = |room: u64, total: u64| if total > room { room * 2 / 3 } else { room };
        Self {
            bytes: ByteSize(lower(self.bytes.0, total.bytes.0)),
            images: lower(self.images, total.images),
            pages: lower(self.pages, total.pages),
        }
    }
}

/// The order in which attachments give way, from first to last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Other,
    Pinned,
    ThisTurnsUpload,
}

impl Priority {
    fn of(draft: &Draft<'_>) -> Self {
        if draft.tracked.is_current && draft.record().kind == OccurrenceKind::Upload {
            Self::ThisTurnsUpload
        } else if draft.is_pinned {
            Self::Pinned
        } else {
            Self::Other
        }
    }
}

/// Fits the drafts into the limits, and returns the copies that are still to be made.
pub fn enforce(
    drafts: &mut [Draft<'_>],
    input: PlanInput<'_>,
    room: Load,
) -> Vec<(CopyRequest, Option<AttachmentId>)> {
    let smallest = smallest_copy(drafts, room.bytes);
    let mut repairs = Copier::new(input);
    for draft in drafts.iter_mut().filter(|draft| draft.is_movable()) {
        repair(draft, input, &mut repairs);
        // What could not go even alone must not push the others out.
        if Load::at_smallest(draft, smallest).exceeds(room) {
            draft.fate = Fate::LeftOut(Reason::Budget);
        }
    }
    if !Load::total(drafts, Load::as_planned).exceeds(room) {
        return repairs.wanted;
    }

    let at_smallest = |draft: &Draft<'_>| Load::at_smallest(draft, smallest);
    if input.is_experiment {
        // It shows where a limit lies only if it uses all the room. And if files give way that the
        // endpoint has accepted before, then none of the new ones was at fault.
        leave_out(drafts, room, at_smallest, |draft| draft.tracked.is_answered);
    } else {
        leave_out_finished(drafts, room, input);
    }
    leave_out(drafts, room, at_smallest, |_| true);
    let mut smaller_copies = Copier::new(input);
    shrink(drafts, room.bytes, &mut smaller_copies);
    leave_out(drafts, room, Load::as_planned, |_| true);

    // How much has to shrink depends on the real size of the repairs, so those are made first.
    if repairs.wanted.is_empty() {
        smaller_copies.wanted
    } else {
        repairs.wanted
    }
}

/// Leaves out what the model is done with, and leaves room to spare.
fn leave_out_finished(drafts: &mut [Draft<'_>], room: Load, input: PlanInput<'_>) {
    // What stays is written to the cache again, which a picture of doubtful use may not be worth.
    let is_not_worth_keeping = |draft: &Draft<'_>| {
        let tokens = file_tokens(input.profile, draft.outgoing());
        draft.is_use_doubtful && input.outlook.is_dear_to_rewrite(tokens)
    };
    end_waiting(drafts, input, |draft| {
        !draft.is_in_use() || is_not_worth_keeping(draft)
    });
    if Load::total(drafts, Load::as_planned).exceeds(room) {
        end_waiting(drafts, input, Draft::is_in_use);
    }
    let with_headroom = room.with_headroom(Load::total(drafts, Load::as_planned));
    leave_out(drafts, with_headroom, Load::as_planned, |draft| {
        draft.is_answered_tool_image() && !draft.is_in_use()
    });
}

fn end_waiting<'a>(
    drafts: &mut [Draft<'a>],
    input: PlanInput<'_>,
    picks: impl Fn(&Draft<'a>) -> bool,
) {
    for draft in drafts {
        if draft.fate != Fate::Waiting || !picks(draft) {
            continue;
        }
        // A checked or pinned duplicate needs a reason that still holds in the next request.
        draft.fate = if draft.tracked.outlasts_turn(input.situation.conversation) {
            Fate::LeftOut(Reason::Budget)
        } else {
            Fate::LeftOut(Reason::EarlierTurn)
        };
    }
}

fn smallest_copy(drafts: &[Draft<'_>], room: ByteSize) -> ByteSize {
    const COPIES_THAT_FIT: u64 = 16;
    let unalterable = drafts.iter().filter(|draft| !draft.is_alterable);
    let taken = unalterable
        .map(|draft| draft.outgoing().encoded_size())
        .sum();
    let room = room.saturating_sub(taken);
    (room / COPIES_THAT_FIT).clamp(SMALLEST_COPY_IN_LITTLE_ROOM, SMALLEST_COPY)
}

/// Returns what the limits leave for the files that could be left out.
pub fn room_for_files(drafts: &[Draft<'_>], input: PlanInput<'_>, index_size: ByteSize) -> Load {
    let limits = input.situation.settings.limits;
    let fixed_files: ByteSize = drafts
        .iter()
        .filter(|draft| draft.record().presence == Presence::Fixed && draft.fate.is_sent())
        .filter(|draft| !draft.is_held)
        .map(|draft| draft.file.encoded_size())
        .sum();
    let our_text = index_size + BRIEFING_SIZE + TEXT_PER_OCCURRENCE * drafts.len() as u64;
    let taken = input.text_bytes + our_text + fixed_files;
    let bytes = if taken <= limits.request_bytes {
        limits.request_bytes - taken
    } else {
        // Where the rest alone is too much, blinding the model would not help.
        limits.request_bytes / 4
    };
    Load {
        bytes,
        images: limits.images,
        pages: limits.pdf_pages,
    }
}

/// Gives a copy to a sound image that the endpoint would refuse as it is.
fn repair(draft: &mut Draft<'_>, input: PlanInput<'_>, copier: &mut Copier<'_>) {
    let limits = input.situation.settings.limits;
    draft
        .copy
        .take_if(|copy| input.findings.missing.contains(&copy.digest));
    if draft.outgoing().kind() == Kind::Image
        && draft.is_alterable
        && let Some(reason) = reason_to_repair(draft, input)
    {
        // With no copy to be had, it goes as it came.
        draft.copy = copier.copy(draft, limits.image_bytes);
        draft.fit_cause = Some(fit_cause(reason, input));
    }
}

fn reason_to_repair(draft: &Draft<'_>, input: PlanInput<'_>) -> Option<FitReason> {
    let limits = input.situation.settings.limits;
    let file = draft.outgoing();
    let is_too_small = file
        .short_edge()
        .is_some_and(|edge| edge < input.profile.image_short_edge);
    if file.edge() > limits.image_edge {
        Some(FitReason::ImageEdge)
    } else if file.encoded_size() > limits.image_bytes {
        Some(FitReason::ImageBytes)
    } else if !input.profile.accepts_type_of(file) {
        Some(FitReason::Format)
    } else if file.flawed {
        Some(FitReason::Flawed)
    } else if is_too_small {
        Some(FitReason::ShortEdge)
    } else if draft.copy.is_none() && draft.suspicion(input) == Some(Suspicion::Reencode) {
        Some(FitReason::Refused)
    } else {
        None
    }
}

/// Completes a reason with its limit. Only a refusal takes a limit below that of the profile.
fn fit_cause(reason: FitReason, input: PlanInput<'_>) -> FitCause {
    let limits = input.situation.settings.limits;
    let profile = input.profile;
    let (limit, usual) = match reason {
        FitReason::ImageEdge => (limits.image_edge, profile.image_edge),
        FitReason::ImageBytes => (limits.image_bytes.0, profile.image_bytes.0),
        FitReason::RequestBytes => (limits.request_bytes.0, profile.request_bytes.0),
        FitReason::ShortEdge => (profile.image_short_edge.into(), 0),
        FitReason::Format | FitReason::Flawed | FitReason::Refused => (0, 0),
    };
    FitCause {
        reason,
        limit,
        is_learned: limit < usual,
    }
}

/// Leaves out those that may leave, by priority and then oldest first, until the rest fit.
fn leave_out(
    drafts: &mut [Draft<'_>],
    room: Load,
    measure: impl Fn(&Draft<'_>) -> Load + Copy,
    may_leave: fn(&Draft<'_>) -> bool,
) {
    let mut total = Load::total(drafts, measure);
    let mut candidates: Vec<_> = drafts
        .iter_mut()
        .filter(|draft| draft.is_movable() && may_leave(draft))
        .collect();
    candidates.sort_by_key(|draft| Priority::of(draft));
    for draft in candidates {
        let load = measure(draft);
        if load.adds_to_excess(total, room) {
            draft.fate = Fate::LeftOut(Reason::Budget);
            total = total - load;
        }
    }
}

/// Sends the largest images as smaller copies until all fit. Those that the provider has not seen
/// go first, since changing them costs no cache.
fn shrink(drafts: &mut [Draft<'_>], room: ByteSize, copier: &mut Copier<'_>) {
    let mut total = Load::total(drafts, Load::as_planned).bytes;
    if total <= room {
        return;
    }
    let smallest = smallest_copy(drafts, room);
    // The text grows until the turn ends.
    let target = room / 10 * 9;
    let mut images: Vec<_> = drafts
        .iter_mut()
        .filter(|draft| draft.is_movable() && !draft.is_held && draft.file.kind() == Kind::Image)
        .filter(|draft| draft.is_alterable)
        .collect();
    let sizes: Vec<_> = images
        .iter()
        .map(|draft| draft.outgoing().encoded_size())
        .collect();
    let other_files = total - sizes.iter().copied().sum();
    let max_size = fair_share(target.saturating_sub(other_files), sizes).max(smallest);

    images.sort_by_key(|draft| (draft.was_sent(), Reverse(draft.outgoing().encoded_size())));
    for draft in images {
        let size = draft.outgoing().encoded_size();
        if total > target
            && size > max_size
            && let Some(copy) = copier.copy(draft, max_size)
        {
            total = total - size + copy.file.encoded_size();
            draft.copy = Some(copy);
            draft.fit_cause = Some(fit_cause(FitReason::RequestBytes, copier.input));
        }
    }
}

/// Returns the largest size that each may keep, if all are to fit into `room`.
fn fair_share(mut room: ByteSize, mut sizes: Vec<ByteSize>) -> ByteSize {
    sizes.sort_unstable();
    for (index, &size) in sizes.iter().enumerate() {
        let remaining = (sizes.len() - index) as u64;
        if size > room / remaining {
            return room / remaining;
        }
        room -= size;
    }
    ByteSize(u64::MAX)
}

/// Looks up the copies that have been made, and collects those that have not.
struct Copier<'a> {
    input: PlanInput<'a>,
    wanted: Vec<(CopyRequest, Option<AttachmentId>)>,
}

impl<'a> Copier<'a> {
    fn new(input: PlanInput<'a>) -> Self {
        Self {
            input,
            wanted: Vec::new(),
        }
    }

    fn copy(&mut self, draft: &Draft<'_>, max_size: ByteSize) -> Option<FittedCopy> {
        let request = CopyRequest {
            digest: draft.record().digest?,
            max_edge: self.input.situation.settings.limits.image_edge,
            min_edge: self.input.profile.image_short_edge,
            max_size,
        };
        if let Some(outcome) = self.input.findings.copies.get(&request) {
            return outcome.clone();
        }
        self.wanted.push((request, draft.record().id));
        let supposed = FileInfo {
            bytes: draft.file.bytes.min(max_size.decoded()),
            ..draft.file.clone()
        };
        Some(FittedCopy {
            digest: request.digest,
            file: supposed,
        })
    }
}
