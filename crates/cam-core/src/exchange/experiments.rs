//! Lists what to try when an error does not say what is wrong.
//!
//! The first attempt that is accepted is the one that the model answers. So the experiments run
//! from the least loss to the most: our own additions go, files change their place, format or size,
//! older images leave, suspects are set aside, and at last the request goes as it came. Only what
//! the endpoint has never accepted before is suspected, which keeps the list short.

use std::ops::Range;

use super::{
    Blame,
    attempt::{Attempt, SentFile},
    cures::Cures,
    sizes::{LOW_LEVEL, USUAL_LEVELS, has_large_image, shrink},
};
use crate::{
    profiles::{Limit, PLAIN_IMAGE_TYPES, PLAIN_SHORT_EDGE},
    state::VoidedThinking,
};

/// Up to this many suspects are each tried alone, before anything else gets an attempt to spare.
const FEW_SUSPECTS: usize = 3;

/// The steps that a diagnosis could take, by kind.
struct Steps {
    /// Fewer images than a number that may have been too many before.
    known_count: Vec<Cures>,
    /// The steps after which the model still sees all of this turn's pictures.
    harmless: Vec<Cures>,
    /// Whether older files leave in the last of those.
    sheds: bool,
    /// Fewer of the older images leave. The first that is accepted shows the exact limit.
    higher_counts: Vec<Cures>,
    thinking: Vec<Cures>,
    /// The steps against what the endpoint has accepted before.
    unlikely: Vec<Cures>,
    links: Vec<Cures>,
    /// Images shrink further than most endpoints demand.
    tiny_copies: Vec<Cures>,
    /// An image leaves that was accepted before, which tells one too many from a bad one.
    one_fewer: Vec<Cures>,
    /// At least two of this turn's images leave.
    lower_counts: Vec<Cures>,
    /// All suspects are set aside.
    all_aside: Vec<Cures>,
    /// So are the files that are not suspected.
    everything_aside: Vec<Cures>,
    as_it_came: Vec<Cures>,
}

/// The attempts that are not yet given to a step.
struct Room(usize);

impl Room {
    /// Takes as many of the wanted attempts as are left, and returns their number.
    fn take(&mut self, wanted: usize) -> usize {
        let taken = wanted.min(self.0);
        self.0 -= taken;
        taken
    }

    /// Takes attempts for some steps, and drops the steps that get none.
    fn fit(&mut self, steps: &mut Vec<Cures>) {
        steps.truncate(self.take(steps.len()));
    }
}

/// A refused attempt, and what is known about it.
pub struct Diagnosis<'a> {
    pub attempt: &'a Attempt,
    pub blame: Option<&'a Blame>,
    /// The cures that the attempt was made with. Every experiment keeps them.
    pub cures: &'a Cures,
    /// Whether the error says that the model takes no images.
    pub is_said_to_lack_vision: bool,
    /// How many attempts are left.
    pub budget: usize,
}

impl Diagnosis<'_> {
    /// Returns the experiments for an error that says nothing, in the order in which to make them.
    pub fn experiments(&self) -> Vec<Cures> {
        let mut steps = self.all_steps();
        let suspects = self.attempt.suspects(self.blame);
        let base = steps.harmless.last().unwrap_or(self.cures).clone();
        let is_large = has_large_image(self.attempt);

        // There are more steps than attempts. These are the ones without which the conversation
        // could end.
        let mut room = Room(self.budget);
        room.take(steps.known_count.len() + steps.thinking.len() + steps.links.len());
        room.take(steps.all_aside.len() + steps.as_it_came.len());
        if self.is_said_to_lack_vision {
            room.take(steps.everything_aside.len());
        }
        let mut harmless = room.take(steps.harmless.len().min(1));

        // Next come those that save a picture from being withheld.
        let is_small_limit_likely = self.attempt.evidence.guess.may_need_small_images;
        if is_small_limit_likely {
            room.fit(&mut steps.tiny_copies);
        }
        let for_counts = steps.lower_counts.len().min(2);
        let groups = room
            .0
            .saturating_sub(for_counts)
            .max(FEW_SUSPECTS)
            .min(room.0);
        let each_aside = self.leave_each_out(&base, &suspects, groups);
        room.take(each_aside.len());
        let mut lower_counts = room.take(for_counts);
        if !is_large && suspects.len() < 2 {
            steps.tiny_copies.clear();
        } else if !is_small_limit_likely {
            room.fit(&mut steps.tiny_copies);
        }
        if !self.is_said_to_lack_vision {
            room.fit(&mut steps.everything_aside);
        }

        // The rest only make the cure more exact.
        harmless += room.take((steps.harmless.len() - harmless).min(1));
        room.fit(&mut steps.one_fewer);
        lower_counts += room.take(steps.lower_counts.len() - lower_counts);
        let higher_counts = room.take(steps.higher_counts.len());
        harmless += room.take(steps.harmless.len() - harmless);
        room.fit(&mut steps.unlikely);

        // Each harmless step includes those before it, so the first ones are the ones to skip.
        let mut experiments = steps.known_count;
        experiments.extend(steps.harmless.drain(steps.harmless.len() - harmless..));
        let shed = experiments.pop_if(|_| steps.sheds && harmless > 0);
        experiments.extend(spread(&steps.higher_counts, higher_counts));
        experiments.extend(shed);
        experiments.extend(steps.thinking);
        experiments.extend(steps.unlikely);
        experiments.extend(steps.links);
        if is_large {
            experiments.append(&mut steps.tiny_copies);
        }
        experiments.extend(steps.one_fewer);
        experiments.extend(each_aside);
        experiments.extend(spread(&steps.lower_counts, lower_counts));
        experiments.extend(steps.tiny_copies);
        experiments.extend(steps.all_aside);
        experiments.extend(steps.everything_aside);
        experiments.extend(steps.as_it_came);
        // The last steps are the likeliest to be accepted.
        experiments.split_off(experiments.len().saturating_sub(self.budget))
    }

    fn all_steps(&self) -> Steps {
        let attempt = self.attempt;
        let count = attempt.amount(Limit::Images);
        let accepted = attempt.evidence.accepted.amount(Limit::Images);
        let wanted = attempt.wanted_images();
        let mut harmless = self.gentle_steps();
        let gentle = harmless.last().unwrap_or(self.cures).clone();
        let with_counts = |counts: Range<u64>| -> Vec<Cures> {
            let steps = counts
                .rev()
                .map(|count| gentle.with_limit(Limit::Images, count));
            steps.collect()
        };

        // Older images leave, down to a number that has passed or that this turn needs.
        let kept = accepted.max(wanted).max(1).min(count);
        let mut shed = with_counts(kept..(kept + 1).min(count)).pop();
        if let Some(pages) = self.fewer_pages() {
            shed = Some(
                shed.as_ref()
                    .unwrap_or(&gentle)
                    .with_limit(Limit::PdfPages, pages),
            );
        }
        let sheds = shed.is_some();
        harmless.extend(shed);
        let base = harmless.last().unwrap_or(self.cures).clone();
        let one_fewer = kept.saturating_sub(1);
        let least_of_answered = accepted.max(attempt.new_images()).max(1);

        let (thinking, unlikely) = self.side_steps(&base);
        let suspects = attempt.suspects(self.blame);
        let mut all_aside = self.set_all_aside(&base, &suspects);
        let everything_aside = all_aside.split_off(all_aside.len().min(1));
        if let Some(mut last) = all_aside.pop() {
            if !thinking.is_empty() {
                last = last.without_voided_thinking();
            }
            all_aside = self.question_kinds(last);
        }
        Steps {
            known_count: self.known_count(),
            harmless,
            sheds,
            higher_counts: with_counts(kept + 1..count),
            thinking,
            unlikely,
            links: self.drop_links(&base),
            tiny_copies: Vec::from_iter(shrink(&base, attempt, LOW_LEVEL)),
            one_fewer: with_counts(one_fewer.max(least_of_answered)..kept),
            lower_counts: with_counts(accepted.max(1)..one_fewer),
            all_aside,
            everything_aside,
            as_it_came: self.as_it_came(),
        }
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
            |cures, attempt| shrink(cures, attempt, USUAL_LEVELS[0]),
            |cures, attempt| shrink(cures, attempt, USUAL_LEVELS[1]),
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

    /// Returns the step below a number of images that may have been too many before, if the request
    /// has reached that number again.
    fn known_count(&self) -> Vec<Cures> {
        let evidence = &self.attempt.evidence;
        let untested =
            evidence.accepted.amount(Limit::Images) + 1..=self.attempt.amount(Limit::Images);
        let wanted = self.attempt.wanted_images();
        match evidence.guess.too_many_images {
            Some(too_many) if untested.contains(&too_many) && wanted <= too_many => {
                vec![self.cures.with_limit(Limit::Images, too_many - 1)]
            }
            _ => Vec::new(),
        }
    }

    /// Returns a number of pages at which older PDFs leave. That cures a limit on their number too.
    fn fewer_pages(&self) -> Option<u64> {
        let attempt = self.attempt;
        let wanted = attempt.sent.iter().filter(|sent| sent.is_wanted);
        let wanted: u32 = wanted.filter_map(|sent| sent.file.pages).sum();
        let accepted = attempt.evidence.accepted.amount(Limit::PdfPages);
        let pages = accepted.max(wanted.into());
        (0 < pages && pages < attempt.amount(Limit::PdfPages)).then_some(pages)
    }

    /// One refused file may be a bad file. If a later one has to go too, and the endpoint has still
    /// accepted none of their kind, it may read none. For images, a blank one settles that.
    fn question_kinds(&self, mut set_aside: Cures) -> Vec<Cures> {
        let evidence = &self.attempt.evidence;
        let is_untaken =
            |limit| self.attempt.amount(limit) > 0 && evidence.accepted.amount(limit) == 0;
        if evidence.guess.may_lack_pdfs && is_untaken(Limit::PdfPages) {
            set_aside.limits.insert(Limit::PdfPages, 0);
        }
        if !evidence.guess.may_lack_vision || !is_untaken(Limit::Images) {
            return vec![set_aside];
        }
        let without_images = set_aside.with_limit(Limit::Images, 0);
        set_aside.tests_vision = true;
        vec![set_aside, without_images]
    }

    /// Sets the suspects aside, and then every file.
    fn set_all_aside(&self, base: &Cures, suspects: &[&SentFile]) -> Vec<Cures> {
        let attempt = self.attempt;
        let mut steps = Vec::new();
        if !suspects.is_empty() {
            steps.push(base.without_files(attempt, suspects));
        }
        let all: Vec<_> = attempt.sent.iter().collect();
        let mut everything = base.without_files(attempt, &all);
        let is_new_step = self.is_said_to_lack_vision || !steps.contains(&everything);
        if !all.is_empty() && is_new_step {
            everything.sets_all_aside = true;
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
fn spread(values: &[Cures], room: usize) -> Vec<Cures> {
    let count = values.len().min(room);
    (1..=count)
        .map(|pick| values[pick * values.len() / count - 1].clone())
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
