//! Lists what to try when an error does not say what is wrong.
//!
//! The first attempt that is accepted is the one that the model answers. So the experiments run
//! from the least loss to the most: our own additions go, files change their place, format or size,
//! older images leave, suspects are set aside, and at last the request goes as it came. Only what
//! the endpoint has never accepted before is suspected, which keeps the list short.

use cam_api::Kind;

use super::{
    Blame,
    attempt::{Attempt, SentFile},
    cures::Cures,
};
use crate::{
    profiles::{Limit, PLAIN_IMAGE_TYPES, PLAIN_SHORT_EDGE},
    state::VoidedThinking,
};

/// The edges to try, in pixels. No endpoint is known to demand less than the last, so the size of
/// a smaller image explains nothing, and no copy of it is made.
const EDGES: [u64; 2] = [2000, 1000];
/// The same for the base64 of one image.
const IMAGE_BYTES: [u64; 2] = [3_500_000, 500_000];
/// The same for a whole request. 1 MiB is the default limit of a common reverse proxy.
const REQUEST_BYTES: [u64; 2] = [4_000_000, 1_000_000];
/// The room that a request must keep for each new image, so that a limit on its size withholds none.
const ROOM_PER_IMAGE: u64 = 150_000;

/// A refused attempt, and what is known about it.
pub struct Diagnosis<'a> {
    pub attempt: &'a Attempt,
    pub blame: Option<&'a Blame>,
    /// The cures that the attempt was made with. Every experiment keeps them.
    pub cures: &'a Cures,
    /// How many attempts are left.
    pub budget: usize,
}

impl Diagnosis<'_> {
    /// Returns the experiments for an error that says nothing, in the order in which to make them.
    pub fn experiments(&self) -> Vec<Cures> {
        let mut gentle = self.gentle_steps();
        let base = gentle.last().unwrap_or(self.cures).clone();
        let (thinking, mut unlikely) = self.side_steps(&base);
        let as_it_came = self.as_it_came();
        let reserved = usize::from(!gentle.is_empty()) + thinking.len() + as_it_came.len();
        let mut withholding = self.withholding_steps(&base, self.budget.saturating_sub(reserved));
        if let (Some(last), Some(_)) = (withholding.last_mut(), thinking.first()) {
            *last = last.without_voided_thinking();
        }

        // Each gentle step includes those before it, so skipping one only makes the cure less exact.
        let others = thinking.len() + withholding.len() + as_it_came.len();
        let room = self.budget.saturating_sub(others);
        while gentle.len() > room.max(1) {
            gentle.remove(0);
        }
        unlikely.truncate(room.saturating_sub(gentle.len()));
        let mut experiments = [gentle, thinking, unlikely, withholding, as_it_came].concat();
        experiments.truncate(self.budget);
        experiments
    }

    /// Returns the experiments for a content filter's objection. None of them alters a picture.
    pub fn experiments_for_filter(&self) -> Vec<Cures> {
        let suspects = self.attempt.suspects(self.blame);
        let mut last_steps = self.set_all_aside(self.cures, &suspects);
        last_steps.extend(self.drop_links(self.cures));
        let room = self.budget.saturating_sub(last_steps.len());
        let mut experiments = self.leave_each_out(self.cures, &suspects, room);
        experiments.extend(last_steps);
        experiments.truncate(self.budget);
        experiments
    }

    /// Returns the steps after which the model still sees every picture.
    fn gentle_steps(&self) -> Vec<Cures> {
        let changes: [fn(&Cures, &Attempt) -> Option<Cures>; 6] = [
            edit_again,
            drop_additions,
            move_files,
            plain_images,
            |cures, attempt| shrink(cures, attempt, 0),
            |cures, attempt| shrink(cures, attempt, 1),
        ];
        let mut steps: Vec<Cures> = Vec::new();
        for change in changes {
            let so_far = steps.last().unwrap_or(self.cures);
            steps.extend(change(so_far, self.attempt));
        }
        steps
    }

    /// Returns the steps that cost reasoning or cache, and that later steps therefore do not include.
    /// The second list is about what the endpoint has accepted before, and gets only spare attempts.
    fn side_steps(&self, base: &Cures) -> (Vec<Cures>, Vec<Cures>) {
        let attempt = self.attempt;
        let mut likely = Vec::new();
        let mut unlikely = Vec::new();
        let mut plain = base.clone();
        plain.workarounds.no_breakpoints |= attempt.has_breakpoints;
        plain.workarounds.no_system_messages |= attempt.has_system_messages;
        if plain != *base {
            unlikely.push(plain);
        }
        if attempt.has_voided_thinking {
            let is_dealt_with = attempt.evidence.accepted.voided_thinking
                || attempt.workarounds.voided_thinking == VoidedThinking::ProviderDrops;
            let steps = if is_dealt_with {
                &mut unlikely
            } else {
                &mut likely
            };
            steps.push(base.without_voided_thinking());
        }
        (likely, unlikely)
    }

    fn as_it_came(&self) -> Vec<Cures> {
        if !self.attempt.is_edited || self.attempt.hides_only {
            return Vec::new();
        }
        vec![Cures {
            hides_only: Some(true),
            ..Cures::default()
        }]
    }

    /// Returns at most `room` steps that take something from the model.
    fn withholding_steps(&self, base: &Cures, room: usize) -> Vec<Cures> {
        let suspects = self.attempt.suspects(self.blame);
        let mut first_steps = self.drop_links(base);
        let shed = self.shed_older(base);
        first_steps.extend(shed.clone());
        let base = shed.as_ref().unwrap_or(base);
        let mut last_steps = self.set_all_aside(base, &suspects);
        let everything = last_steps.split_off(last_steps.len().min(1));
        if let Some(last) = last_steps.last_mut() {
            self.suppose_unreadable_kinds(last);
        }

        let mut left = room.saturating_sub(first_steps.len() + last_steps.len());
        let counts = self.smaller_counts();
        // Up to two attempts go to the count, as long as two remain to look for a bad file.
        let for_counts = counts.len().min(2).min(left.saturating_sub(2));
        let each = self.leave_each_out(base, &suspects, left - for_counts);
        left -= each.len();
        let counts = spread(&counts, left);
        left -= counts.len();

        let mut steps = first_steps;
        steps.extend(each);
        for count in counts {
            steps.push(base.with_limit(Limit::Images, count));
        }
        steps.extend(last_steps);
        steps.extend(everything.into_iter().take(left));
        // The last steps are the likeliest to be accepted.
        steps.split_off(steps.len().saturating_sub(room))
    }

    /// A link may have expired, which is likelier for one that the model has already answered.
    fn drop_links(&self, base: &Cures) -> Vec<Cures> {
        let mut steps = Vec::new();
        let mut cures = base.clone();
        for is_answered in [true, false] {
            let known = cures.dead_links.len();
            let links = self.attempt.links.iter();
            let links = links.filter(|link| link.is_answered == is_answered);
            cures.dead_links.extend(links.map(|link| link.key));
            if cures.dead_links.len() > known {
                steps.push(cures.clone());
            }
        }
        steps
    }

    /// Goes back to a number of images that should pass, at the cost of older ones where possible.
    fn shed_older(&self, base: &Cures) -> Option<Cures> {
        let attempt = self.attempt;
        let count = attempt.amount(Limit::Images);
        let accepted = attempt.evidence.accepted.amount(Limit::Images);
        let mut kept = accepted.max(attempt.wanted_images());
        if let Some(too_many) = attempt.evidence.guess.too_many_images
            && accepted < too_many
        {
            kept = kept.min(too_many - 1);
        }
        (0 < kept && kept < count).then(|| base.with_limit(Limit::Images, kept))
    }

    /// Returns the numbers of images that could be the limit, from the largest down. One fewer than
    /// now is missing, since leaving out any one suspect tests that.
    fn smaller_counts(&self) -> Vec<u64> {
        let accepted = self.attempt.evidence.accepted.amount(Limit::Images);
        let one_fewer = self.attempt.amount(Limit::Images).saturating_sub(1);
        let untested = self.attempt.wanted_images().min(one_fewer);
        (accepted.max(1)..untested).rev().collect()
    }

    /// One refused file may be a bad file. If a later one has to go too, and the endpoint has still
    /// accepted none of their kind, it is taken to read none.
    fn suppose_unreadable_kinds(&self, cures: &mut Cures) {
        let evidence = &self.attempt.evidence;
        for (limit, was_refused) in [
            (Limit::Images, evidence.guess.may_lack_vision),
            (Limit::PdfPages, evidence.guess.may_lack_pdfs),
        ] {
            let is_sent = self.attempt.amount(limit) > 0;
            if was_refused && is_sent && evidence.accepted.amount(limit) == 0 {
                cures.limits.insert(limit, 0);
            }
        }
    }

    /// Sets the suspects aside, and then every file.
    fn set_all_aside(&self, base: &Cures, suspects: &[&SentFile]) -> Vec<Cures> {
        let attempt = self.attempt;
        let mut steps = Vec::new();
        if !suspects.is_empty() {
            steps.push(base.without_files(attempt, suspects));
        }
        let all: Vec<_> = attempt.sent.iter().collect();
        let everything = base.without_files(attempt, &all);
        if !all.is_empty() && !steps.contains(&everything) {
            steps.push(everything);
        }
        steps
    }

    /// Leaves out each suspect in turn, or in groups where there are more than `room`.
    fn leave_each_out(&self, base: &Cures, suspects: &[&SentFile], room: usize) -> Vec<Cures> {
        let groups = suspects.len().min(room);
        if groups < 2 {
            return Vec::new();
        }
        // The likeliest suspects come first, and so do the smaller groups.
        let start = |group: usize| group * suspects.len() / groups;
        (0..groups)
            .map(|group| &suspects[start(group)..start(group + 1)])
            .map(|group| base.without_files(self.attempt, group))
            .collect()
    }
}

/// Picks at most `room` evenly spaced values, the last among them.
fn spread(values: &[u64], room: usize) -> Vec<u64> {
    let count = values.len().min(room);
    (1..=count)
        .map(|pick| values[pick * values.len() / count - 1])
        .collect()
}

/// A request that went as it came cannot be cured until it is edited again.
fn edit_again(cures: &Cures, attempt: &Attempt) -> Option<Cures> {
    attempt.hides_only.then(|| Cures {
        hides_only: Some(false),
        ..cures.clone()
    })
}

/// Does without the cache breakpoints and the privileged messages that we added, unless the endpoint
/// has taken those before.
pub fn drop_additions(cures: &Cures, attempt: &Attempt) -> Option<Cures> {
    let accepted = &attempt.evidence.accepted;
    let mut next = cures.clone();
    next.workarounds.no_breakpoints |= attempt.has_breakpoints && !accepted.breakpoints;
    next.workarounds.no_system_messages |= attempt.has_system_messages && !accepted.system_messages;
    (next != *cures).then_some(next)
}

/// Moves the files of tools to their next place, unless the endpoint has taken one where they are.
pub fn move_files(cures: &Cures, attempt: &Attempt) -> Option<Cures> {
    let accepted = &attempt.evidence.accepted;
    let mut next = cures.clone();
    next.workarounds.no_files_in_tool_results |=
        attempt.has_files_in_tool_results() && !accepted.files_in_tool_results;
    next.workarounds.no_user_message_after_tool |=
        attempt.has_user_message_after_tool && !accepted.user_message_after_tool;
    (next != *cures).then_some(next)
}

/// Converts and pads images, if one has a format or a shape that the endpoint has never taken.
pub fn plain_images(cures: &Cures, attempt: &Attempt) -> Option<Cures> {
    let accepted = &attempt.evidence.accepted;
    let shortest = accepted.shortest_edge.unwrap_or(u32::MAX);
    let is_unusual = |sent: &SentFile| {
        let media_type = &sent.file.media_type;
        let has_usual_type = PLAIN_IMAGE_TYPES.contains(&media_type.as_str())
            || accepted.media_types.contains(media_type);
        let short_edge = sent.file.short_edge().unwrap_or(u32::MAX);
        !has_usual_type || short_edge < shortest.min(PLAIN_SHORT_EDGE)
    };
    if attempt.workarounds.plain_images || !attempt.images().any(is_unusual) {
        return None;
    }
    let mut next = cures.clone();
    next.workarounds.plain_images = true;
    Some(next)
}

/// Lowers each size that is above both its value at this level and what the endpoint has accepted.
fn shrink(cures: &Cures, attempt: &Attempt, level: usize) -> Option<Cures> {
    let sizes = [
        (Limit::ImageEdge, EDGES[level]),
        (Limit::ImageBytes, IMAGE_BYTES[level]),
        (
            Limit::RequestBytes,
            REQUEST_BYTES[level].max(smallest_request(attempt)),
        ),
    ];
    let mut next = cures.clone();
    for (limit, size) in sizes {
        let value = size.max(attempt.evidence.accepted.amount(limit));
        if value < attempt.amount(limit) {
            next.limits.insert(limit, value);
        }
    }
    (next != *cures).then_some(next)
}

/// Returns the size to which a request can shrink without losing a file of this turn's.
fn smallest_request(attempt: &Attempt) -> u64 {
    let mut size = attempt.size.bytes_out;
    for sent in &attempt.sent {
        size = size.saturating_sub(sent.file.encoded_size().0);
        size += match sent.file.kind() {
            _ if !sent.is_wanted => 0,
            Kind::Image => ROOM_PER_IMAGE,
            Kind::Pdf => sent.file.encoded_size().0,
        };
    }
    size + ROOM_PER_IMAGE
}
