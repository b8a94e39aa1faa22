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
    schedule::{Odds, Steps},
    sizes::{LOW_LEVEL, USUAL_LEVELS, exceeds_low_level, has_large_image, shrink},
};
use crate::{
    profiles::{Limit, PLAIN_IMAGE_TYPES, PLAIN_SHORT_EDGE},
    state::VoidedThinking,
};

/// A refused attempt, and what is known about it.
pub struct Diagnosis<'a> {
    pub attempt: &'a Attempt,
    pub blame: Option<&'a Blame>,
    /// The cures that the attempt was made with. Every experiment keeps them.
    pub cures: &'a Cures,
    /// Whether the error says that the model takes no images.
    pub is_said_to_lack_vision: bool,
    /// Whether the errors so far could also be an outage.
    pub may_be_outage: bool,
    /// How many attempts are left.
    pub budget: usize,
}

impl Diagnosis<'_> {
    /// Returns the experiments for an error that says nothing, in the order in which to make them.
    pub fn experiments(&self) -> Vec<Cures> {
        let attempt = self.attempt;
        let guess = &attempt.evidence.guess;
        let is_large = has_large_image(attempt);
        let is_size_likely = is_large && exceeds_low_level(attempt);
        let odds = Odds {
            is_said_to_lack_vision: self.is_said_to_lack_vision,
            may_be_outage: self.may_be_outage,
            is_large,
            is_size_likely,
            was_size_suspected: is_size_likely && guess.may_need_small_images,
            was_count_suspected: self.suspected_count().is_some(),
        };
        let suspects = attempt.suspects(self.blame);
        let steps = self.all_steps(&suspects, odds);
        let base = steps.harmless.last().unwrap_or(self.cures).clone();
        let leave_out_groups = |room| self.leave_each_out(&base, &suspects, room);
        steps.schedule(self.budget, odds, leave_out_groups)
    }

    /// If a request is accepted without one of its new images, that image was either bad or one too
    /// many. Returns two steps that tell which: another image fills its place, and then none does.
    fn tell_count_from_file(&self, base: &Cures, suspects: &[&SentFile]) -> Option<[Cures; 2]> {
        let attempt = self.attempt;
        let count = attempt.wanted_images();
        let is_untested = count > attempt.evidence.accepted.amount(Limit::Images).max(1);
        // The budget leaves out the first image first.
        let first = attempt.images().find(|sent| sent.is_wanted)?;
        let is_suspect = suspects.iter().any(|sent| sent.digest == first.digest);
        if !is_untested || !is_suspect || self.blame.is_some() {
            return None;
        }
        let mut filled = base.without_files(attempt, &[first]);
        filled.filler_for = Some(first.digest);
        Some([filled, base.with_limit(Limit::Images, count - 1)])
    }

    fn all_steps(&self, suspects: &[&SentFile], odds: Odds) -> Steps {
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
        let mut shed = (kept < count).then(|| gentle.with_limit(Limit::Images, kept));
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
        let mut setting_aside = self.set_all_aside(&base, suspects).into_iter();
        let all_aside = match setting_aside.next() {
            None => Vec::new(),
            Some(step) if thinking.is_empty() => self.question_kinds(step),
            Some(step) => self.question_kinds(step.without_voided_thinking()),
        };
        let mut tiny_copies = Vec::new();
        if odds.is_large || suspects.len() > 1 {
            tiny_copies.extend(shrink(&base, attempt, LOW_LEVEL));
        }
        Steps {
            known_count: self.known_count(),
            harmless,
            sheds,
            higher_counts: with_counts(kept + 1..count),
            thinking,
            unlikely,
            links: self.drop_links(&base),
            tiny_copies,
            count_or_file: self.tell_count_from_file(&base, suspects),
            each_aside: Vec::new(),
            one_fewer: with_counts(one_fewer.max(least_of_answered)..kept),
            lower_counts: with_counts(accepted.max(1)..one_fewer),
            all_aside,
            everything_aside: setting_aside.collect(),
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

    /// Returns the step below a number of images that may have been too many before, if older
    /// images have made the request reach that number again.
    fn known_count(&self) -> Vec<Cures> {
        match self.suspected_count() {
            Some(too_many) if self.attempt.wanted_images() < too_many => {
                vec![self.cures.with_limit(Limit::Images, too_many - 1)]
            }
            _ => Vec::new(),
        }
    }

    /// Returns a number of images that may have been too many before, and that this request reaches.
    fn suspected_count(&self) -> Option<u64> {
        let evidence = &self.attempt.evidence;
        let untested =
            evidence.accepted.amount(Limit::Images) + 1..=self.attempt.amount(Limit::Images);
        let too_many = evidence.guess.too_many_images?;
        untested.contains(&too_many).then_some(too_many)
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
        // An endpoint that has taken a GIF may still refuse one that moves.
        let is_animated_gif = media_type == "image/gif" && sent.file.animated;
        !has_usual_type || is_animated_gif || short_edge < shortest.min(PLAIN_SHORT_EDGE)
    };
    if attempt.workarounds.plain_images || !attempt.images().any(is_unusual) {
        return None;
    }
    let mut next = cures.clone();
    next.workarounds.plain_images = true;
    Some(next)
}
