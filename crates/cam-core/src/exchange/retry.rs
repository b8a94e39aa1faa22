//! Chooses what to try after a refusal.

use std::{
    collections::{BTreeMap, VecDeque},
    mem::discriminant,
    time::Duration,
};

use super::{
    Blame, Refusal,
    attempt::{Attempt, SentFile},
    cures::Cures,
    experiments::{Diagnosis, drop_additions},
    failure::{Failure, is_server_fault, may_pass},
    shortcuts::{Shortcut, shed_answered, withhold_additions},
    sizes::within_accepted_sizes,
};
use crate::{
    hash::Digest,
    keys::ConversationKey,
    plan::{SentForm, Suspicion},
    profiles::Limit,
};

/// The most attempts for one request of the agent's, the first included.
pub const MAX_ATTEMPTS: usize = 8;

/// The pause before a request is first repeated after a server's fault. It doubles each time.
pub const FIRST_PAUSE: Duration = Duration::from_millis(500);

/// What the refusals of one request have led to so far.
#[derive(Default)]
pub struct RetryState {
    /// The conversation of the first attempt. By its history alone, a retry would look like another
    /// conversation that begins alike.
    pub conversation: Option<ConversationKey>,
    /// What the next attempt does otherwise than the first.
    pub cures: Cures,
    /// The attempts that were refused, in order.
    pub refused: Vec<Refused>,
    /// The experiments that are still to be made. It is `None` until an error needs them.
    experiments: Option<VecDeque<Cures>>,
}

/// An attempt that was refused.
pub struct Refused {
    pub attempt: Attempt,
    /// The cures that it was made with.
    pub cures: Cures,
    pub status: u16,
    pub failure: Failure,
    /// Whether its words chose the next attempt.
    pub took_shortcut: bool,
}

impl Refused {
    fn may_be_outage(&self) -> bool {
        self.failure == Failure::Unexplained && is_server_fault(self.status)
    }
}

impl RetryState {
    pub fn is_first_attempt(&self) -> bool {
        self.refused.is_empty()
    }

    pub fn is_experimenting(&self) -> bool {
        self.experiments.is_some()
    }

    /// Returns whether every refusal so far could also be an outage.
    pub fn may_be_outage(&self) -> bool {
        self.refused.iter().all(Refused::may_be_outage)
    }

    /// Returns whether a content filter has objected to any attempt.
    pub fn was_filtered(&self) -> bool {
        self.has_met(Failure::Filtered)
    }

    /// Returns whether any attempt was refused in this way.
    pub fn has_met(&self, failure: Failure) -> bool {
        let mut refused = self.refused.iter();
        refused.any(|refused| refused.failure == failure)
    }

    /// Returns how long to wait before the next attempt.
    ///
    /// Whatever is being tried when an outage ends looks like the cure. So the time passes while the
    /// same request is repeated, and the experiments then follow each other at once.
    pub fn pause(&self) -> Duration {
        let mut refused = self.refused.iter();
        let has_only_repeated = self.is_repeat() && refused.all(|one| one.cures == self.cures);
        if !has_only_repeated || !self.may_be_outage() {
            return Duration::ZERO;
        }
        FIRST_PAUSE * (1 << (self.refused.len() - 1))
    }

    /// Returns whether the current cures leave the request as it first went.
    fn is_repeat(&self) -> bool {
        self.cures == Cures::default()
    }

    /// Counts the attempts at the request up to this one, with those from before it was sent again.
    pub fn attempts_made(&self, attempt: &Attempt) -> usize {
        let earlier = match attempt.evidence.guess.spent_attempts {
            Some(spent) if spent.request == attempt.last_accepted.requests => spent.count,
            _ => 0,
        };
        earlier + self.refused.len() + 1
    }

    /// Returns the files that may have caused a refusal which nothing has cured, likeliest first.
    pub fn suspects(&self) -> Vec<&SentFile> {
        let [first, .., last] = &self.refused[..] else {
            return Vec::new();
        };
        if first.failure == Failure::ContextLength || last.failure == Failure::Unrelated {
            return Vec::new();
        }
        first.attempt.suspects(None)
    }

    /// Returns the most images that the next attempt may have. With other limits, older images could
    /// return in an experiment, and make it fail for a reason of its own.
    pub fn image_cap(&self) -> Option<u64> {
        let first = self.refused.first().filter(|_| self.is_experimenting());
        let first_count = first.map(|first| first.attempt.amount(Limit::Images));
        self.cures
            .image_cap
            .or(first_count.filter(|&count| count > 0))
    }

    /// Returns whether a cache breakpoint in the next experiment would be the endpoint's first from
    /// us. It could then be a second cause of refusal.
    pub fn would_breakpoints_be_new(&self) -> bool {
        let first = self.refused.first().filter(|_| self.is_experimenting());
        first.is_some_and(|first| {
            !first.attempt.has_breakpoints && !first.attempt.evidence.accepted.breakpoints
        })
    }

    /// Returns the new pictures that the next attempt must not alter, each with the form that it
    /// went in. A content filter may have objected to them.
    pub fn unalterable(&self) -> BTreeMap<Digest, SentForm> {
        let refusals = self.refusals_for_latest_cause();
        let is_filtered = |refused: &&Refused| refused.failure == Failure::Filtered;
        let mut files = Vec::new();
        if let Some(filtered) = refusals.iter().find(is_filtered) {
            files.extend(filtered.attempt.images().filter(|sent| sent.is_new));
        } else if let Some(first) = refusals.first() {
            files = within_accepted_sizes(&first.attempt);
        }
        // An error has said that these cannot be decoded.
        files.retain(|sent| self.cures.suspects.get(&sent.digest) != Some(&Suspicion::Reencode));
        let forms = files.iter().map(|sent| (sent.digest, sent.form.clone()));
        forms.collect()
    }

    /// Returns the refusals since an error last named a limit, or a filter last fell silent.
    fn refusals_for_latest_cause(&self) -> &[Refused] {
        let mut start = 0;
        let mut was_filtered = false;
        for (index, refused) in self.refused.iter().enumerate() {
            let is_filtered = refused.failure == Failure::Filtered;
            if let Failure::Worded(Refusal::OverLimit(..)) = refused.failure {
                start = index + 1;
            } else if was_filtered && !is_filtered && !may_pass(refused.status) {
                start = index;
            }
            was_filtered = is_filtered;
        }
        &self.refused[start..]
    }

    /// Notes a refusal, and changes the cures for the next attempt. Returns false when there is
    /// nothing left to try.
    pub fn adapt(
        &mut self,
        attempt: Attempt,
        status: u16,
        failure: Failure,
        blame: Option<&Blame>,
    ) -> bool {
        let mut refused = Refused {
            attempt,
            cures: self.cures.clone(),
            status,
            failure,
            took_shortcut: false,
        };
        let next = self.next_cures(&mut refused, blame);
        self.refused.push(refused);
        let Some(cures) = next else {
            return false;
        };
        self.cures = cures;
        true
    }

    fn next_cures(&mut self, refused: &mut Refused, blame: Option<&Blame>) -> Option<Cures> {
        let budget = MAX_ATTEMPTS.saturating_sub(self.attempts_made(&refused.attempt));
        if budget == 0 || !self.may_be_curable(refused) {
            return None;
        }
        if self.is_first_attempt() && may_have_passed(refused) {
            return Some(Cures::default());
        }
        if refused.cures.hides_only == Some(true) {
            return self.after_last_resort(refused);
        }
        if let Some(cures) = self.shortcut(refused, blame) {
            refused.took_shortcut = true;
            self.experiments = None;
            return Some(cures);
        }
        if refused.failure == Failure::ContextLength {
            // The agent cures this itself, by compacting.
            return None;
        }
        self.next_experiment(refused, blame, budget)
    }

    /// As it came, a request can fail for a reason of its own, such as its size. The agent would act
    /// on that error, so the first attempt is made once more to end with the true one.
    fn after_last_resort(&self, refused: &Refused) -> Option<Cures> {
        let first = self.refused.first()?;
        let has_other_error = (first.status, first.failure) != (refused.status, refused.failure);
        has_other_error.then(Cures::default)
    }

    fn may_be_curable(&self, refused: &Refused) -> bool {
        if refused.failure == Failure::Unrelated {
            return false;
        }
        if let Some(earlier) = self.refused.last() {
            return earlier.cures.hides_only != Some(true);
        }
        let attempt = &refused.attempt;
        attempt.may_be_at_fault() && !attempt.is_known_incurable(refused.status)
    }

    fn next_experiment(
        &mut self,
        refused: &Refused,
        blame: Option<&Blame>,
        budget: usize,
    ) -> Option<Cures> {
        if !self.is_experimenting() || self.has_cause_changed(refused) {
            self.experiments = Some(self.plan_experiments(refused, blame, budget));
        } else if refused.failure == Failure::Unexplained && !self.is_repeat() {
            self.avoid_side_effects(&refused.attempt, budget);
        }
        self.experiments.as_mut()?.pop_front()
    }

    /// Returns whether a content filter has just begun to object, or has just stopped. In the
    /// second case what it objected to is out, and another cause is left.
    fn has_cause_changed(&self, refused: &Refused) -> bool {
        let earlier = self.refused.last();
        let was_filtered = earlier.is_some_and(|earlier| earlier.failure == Failure::Filtered);
        if refused.failure == Failure::Filtered {
            return !was_filtered;
        }
        was_filtered && !may_pass(refused.status)
    }

    fn plan_experiments(
        &self,
        refused: &Refused,
        blame: Option<&Blame>,
        budget: usize,
    ) -> VecDeque<Cures> {
        let no_images = Failure::Worded(Refusal::OverLimit(Limit::Images, Some(0)));
        let diagnosis = Diagnosis {
            attempt: &refused.attempt,
            blame,
            cures: &self.cures,
            is_said_to_lack_vision: refused.failure == no_images,
            may_be_outage: self.is_repeat() && self.may_be_outage() && refused.may_be_outage(),
            budget,
        };
        if refused.failure == Failure::Filtered {
            return diagnosis.experiments_for_filter().into();
        }
        let mut experiments = VecDeque::from(diagnosis.experiments());
        // Nothing is withheld on the strength of one error, if an attempt can be spared.
        let begins_with_loss = experiments.front().is_some_and(withholds);
        if self.is_first_attempt() && begins_with_loss && experiments.len() < budget {
            experiments.push_front(Cures::default());
        }
        experiments
    }

    /// An experiment is an edit, which can bring a cache breakpoint or void thinking where the first
    /// attempt did neither. That must not be what makes the remaining ones fail.
    fn avoid_side_effects(&mut self, attempt: &Attempt, budget: usize) {
        let was_voided = self
            .refused
            .iter()
            .any(|earlier| earlier.attempt.has_voided_thinking);
        let is_newly_voided = attempt.has_voided_thinking
            && !was_voided
            && !attempt.evidence.accepted.voided_thinking;
        let Some(experiments) = &mut self.experiments else {
            return;
        };
        let is_spoiled = is_newly_voided || drop_additions(&self.cures, attempt).is_some();
        if is_spoiled && experiments.len() < budget {
            experiments.push_front(self.cures.clone());
        }
        for cures in experiments {
            if let Some(plainer) = drop_additions(cures, attempt) {
                *cures = plainer;
            }
            if is_newly_voided {
                *cures = cures.without_voided_thinking();
            }
        }
    }

    fn shortcut(&self, refused: &Refused, blame: Option<&Blame>) -> Option<Cures> {
        if self.was_filtered() && refused.failure == Failure::Worded(Refusal::UnreadableFile) {
            return None;
        }
        let earlier = self.refused.iter();
        let alike: Vec<_> = earlier
            .filter(|earlier| is_alike(earlier.failure, refused.failure))
            .collect();
        // Words that have led nowhere once must not start the experiments afresh.
        if self.experiments.is_some() && !alike.is_empty() {
            return None;
        }
        let step = alike.iter().filter(|earlier| earlier.took_shortcut).count();
        match refused.failure {
            Failure::ContextLength => shed_answered(&self.cures, &refused.attempt)
                .filter(|_| step == 0)
                .or_else(|| withhold_additions(&self.cures, &refused.attempt)),
            Failure::Worded(refusal) => Shortcut {
                refusal,
                attempt: &refused.attempt,
                blame,
                cures: &self.cures,
                step,
            }
            .next_cures(),
            _ => None,
        }
    }
}

/// Returns whether the same request should be sent once more before anything is concluded.
fn may_have_passed(refused: &Refused) -> bool {
    match refused.failure {
        Failure::Unexplained | Failure::Filtered => may_pass(refused.status),
        Failure::Worded(Refusal::OverLimit(Limit::RequestBytes, _)) => refused.status == 413,
        Failure::Worded(_) => refused.status == 404,
        _ => false,
    }
}

fn withholds(cures: &Cures) -> bool {
    !cures.suspects.is_empty()
        || !cures.dead_links.is_empty()
        || cures.limits.contains_key(&Limit::Images)
        || cures.hides_only == Some(true)
}

/// Returns whether two failures are about the same thing, whatever figures they state.
fn is_alike(one: Failure, other: Failure) -> bool {
    match (one, other) {
        (
            Failure::Worded(Refusal::OverLimit(one, _)),
            Failure::Worded(Refusal::OverLimit(other, _)),
        ) => one == other,
        (Failure::Worded(one), Failure::Worded(other)) => one == other,
        _ => discriminant(&one) == discriminant(&other),
    }
}
