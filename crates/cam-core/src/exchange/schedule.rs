//! Decides which experiments get an attempt, and in which order they are made.
//!
//! There can be more possible causes than attempts. Those steps come first without which the
//! conversation could end, then those that save a picture from being withheld, and then those that
//! only spare a later request its attempts.

use super::cures::Cures;

/// Up to this many suspects are each tried alone, before anything else gets an attempt to spare.
const FEW_SUSPECTS: usize = 3;
/// This many of the lower counts rank among the steps that save a picture.
const SAVING_COUNTS: usize = 2;
/// The request goes unchanged up to this many more times, if its errors could be an outage.
const MAX_REPEATS: usize = 2;

/// The steps that a diagnosis could take, by kind.
pub struct Steps {
    /// Fewer images than a number that may have been too many before.
    pub known_count: Vec<Cures>,
    /// The steps after which the model still sees all of this turn's pictures.
    pub harmless: Vec<Cures>,
    /// Whether older files leave in the last of those.
    pub sheds: bool,
    /// Fewer of the older images leave. The first that is accepted shows the exact limit.
    pub higher_counts: Vec<Cures>,
    pub thinking: Vec<Cures>,
    /// The steps against what the endpoint has accepted before.
    pub unlikely: Vec<Cures>,
    pub links: Vec<Cures>,
    /// Images shrink further than most endpoints demand.
    pub tiny_copies: Vec<Cures>,
    /// An image leaves that was accepted before, which tells one too many from a bad one.
    pub one_fewer: Vec<Cures>,
    /// Where all images are new, these two tell the same. They stand for the first suspect's step.
    pub count_or_file: Option<[Cures; 2]>,
    /// Each suspect leaves in turn, or each group of them. The schedule fills this in.
    pub each_aside: Vec<Cures>,
    /// At least two of this turn's images leave.
    pub lower_counts: Vec<Cures>,
    /// All suspects are set aside.
    pub all_aside: Vec<Cures>,
    /// So are the files that are not suspected.
    pub everything_aside: Vec<Cures>,
    pub as_it_came: Vec<Cures>,
}

/// What makes some causes likelier than others.
#[derive(Clone, Copy)]
pub struct Odds {
    pub is_said_to_lack_vision: bool,
    pub may_be_outage: bool,
    /// Whether a picture is so large that it may shrink before any is left out.
    pub is_large: bool,
    /// Whether, beyond that, the endpoint has accepted nothing near the usual sizes.
    pub is_size_likely: bool,
    /// Whether an earlier refusal has pointed to a low limit on sizes too.
    pub was_size_suspected: bool,
    /// Whether an earlier refusal has pointed to this number of images.
    pub was_count_suspected: bool,
}

/// How many attempts each kind of step has got, where a kind can do with fewer than it has steps.
#[derive(Default)]
struct Shares {
    repeats: usize,
    harmless: usize,
    higher_counts: usize,
    tiny_copies: usize,
    lower_counts: usize,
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

    /// Raises a share towards `wanted`, as far as attempts are left.
    fn raise(&mut self, share: &mut usize, wanted: usize) {
        *share += self.take(wanted.saturating_sub(*share));
    }

    /// Takes attempts for some steps, and drops the steps that get none.
    fn fit(&mut self, steps: &mut Vec<Cures>) {
        steps.truncate(self.take(steps.len()));
    }
}

impl Steps {
    /// Returns at most `budget` experiments, in order. `leave_out_groups` returns the steps that
    /// leave out the suspects in at most so many groups.
    ///
    /// The attempts are handed out in the order of the calls below, so an earlier call has priority.
    /// The order in which they are made is another, and comes from `in_order`.
    pub fn schedule(
        mut self,
        budget: usize,
        odds: Odds,
        leave_out_groups: impl Fn(usize) -> Vec<Cures>,
    ) -> Vec<Cures> {
        let mut room = Room(budget);
        let mut shares = Shares::default();
        self.keep_conversation_going(&mut room, &mut shares, odds);
        self.follow_earlier_suspicions(&mut room, &mut shares, odds);

        let for_counts = self.lower_counts.len().min(SAVING_COUNTS) - shares.lower_counts;
        let groups = room.0.saturating_sub(for_counts).max(FEW_SUSPECTS);
        self.each_aside = leave_out_groups(groups.min(room.0));
        room.take(self.each_aside.len());

        self.save_pictures(&mut room, &mut shares, odds);
        self.spare_later_attempts(&mut room, &mut shares, odds);
        let mut experiments = self.in_order(&shares, odds);
        // The last steps are the likeliest to be accepted.
        experiments.split_off(experiments.len().saturating_sub(budget))
    }

    /// These steps are kept even if they are more than the attempts.
    fn keep_conversation_going(&self, room: &mut Room, shares: &mut Shares, odds: Odds) {
        room.take(self.known_count.len() + self.thinking.len() + self.links.len());
        room.take(self.all_aside.len() + self.as_it_came.len());
        if odds.is_said_to_lack_vision {
            room.take(self.everything_aside.len());
        }
        room.raise(&mut shares.harmless, self.harmless.len().min(1));
    }

    fn follow_earlier_suspicions(&self, room: &mut Room, shares: &mut Shares, odds: Odds) {
        if odds.was_size_suspected {
            room.raise(&mut shares.tiny_copies, self.tiny_copies.len());
        }
        if odds.was_count_suspected {
            room.raise(&mut shares.lower_counts, self.lower_counts.len().min(1));
        }
    }

    fn save_pictures(&self, room: &mut Room, shares: &mut Shares, odds: Odds) {
        // The lowest count gets some pictures through under each of several limits.
        if self.lower_counts.len() > 1 {
            room.raise(&mut shares.lower_counts, 1);
        }
        if odds.is_size_likely {
            room.raise(&mut shares.tiny_copies, self.tiny_copies.len());
        }
        let saving_counts = self.lower_counts.len().min(SAVING_COUNTS);
        room.raise(&mut shares.lower_counts, saving_counts);
    }

    fn spare_later_attempts(&mut self, room: &mut Room, shares: &mut Shares, odds: Odds) {
        room.fit(&mut self.one_fewer);
        if self.one_fewer.is_empty() {
            self.fill_place_of_first_suspect(room);
        }
        let repeats = if odds.may_be_outage { MAX_REPEATS } else { 0 };
        room.raise(&mut shares.repeats, repeats.min(1));
        if !odds.is_said_to_lack_vision {
            room.fit(&mut self.everything_aside);
        }
        room.raise(&mut shares.tiny_copies, self.tiny_copies.len());
        room.raise(&mut shares.harmless, self.harmless.len().min(2));
        room.raise(&mut shares.repeats, repeats);
        room.raise(&mut shares.lower_counts, self.lower_counts.len());
        room.raise(&mut shares.higher_counts, self.higher_counts.len());
        room.raise(&mut shares.harmless, self.harmless.len());
        room.fit(&mut self.unlikely);
    }

    fn fill_place_of_first_suspect(&mut self, room: &mut Room) {
        let Some([filled, fewer]) = self.count_or_file.take() else {
            return;
        };
        let is_same = |cures: &Cures| cures.suspects == filled.suspects;
        if let Some(index) = self.each_aside.iter().position(is_same)
            && room.take(1) == 1
        {
            self.each_aside.remove(index);
            self.one_fewer = vec![filled, fewer];
        }
    }

    /// Lists the steps that have got an attempt, from the least loss to the most.
    fn in_order(mut self, shares: &Shares, odds: Odds) -> Vec<Cures> {
        self.tiny_copies.truncate(shares.tiny_copies);
        let mut experiments = vec![Cures::default(); shares.repeats];
        experiments.extend(self.known_count);
        // Each harmless step includes those before it, so the first ones are the ones to skip.
        let skipped = self.harmless.len() - shares.harmless;
        experiments.extend(self.harmless.drain(skipped..));
        let shed = experiments.pop_if(|_| self.sheds && shares.harmless > 0);
        experiments.extend(spread(&self.higher_counts, shares.higher_counts));
        experiments.extend(shed);
        experiments.extend(self.thinking);
        experiments.extend(self.unlikely);
        experiments.extend(self.links);
        if odds.is_large {
            experiments.append(&mut self.tiny_copies);
        }
        experiments.extend(self.one_fewer);
        experiments.extend(self.each_aside);
        experiments.extend(spread(&self.lower_counts, shares.lower_counts));
        experiments.extend(self.tiny_copies);
        experiments.extend(self.all_aside);
        experiments.extend(self.everything_aside);
        experiments.extend(self.as_it_came);
        experiments
    }
}

/// Picks at most `room` evenly spaced values, the last among them.
fn spread(values: &[Cures], room: usize) -> Vec<Cures> {
    let count = values.len().min(room);
    (1..=count)
        .map(|pick| values[pick * values.len() / count - 1].clone())
        .collect()
}
