//! Chooses what to try after a refusal.

use std::{collections::VecDeque, mem::discriminant};

use super::{
    Blame, Refusal,
    attempt::{Attempt, SentFile},
    cures::Cures,
    experiments::{Diagnosis, drop_additions},
    failure::{Failure, may_pass},
    shortcuts::{Shortcut, shed_answered, withhold_additions},
};
use crate::{keys::ConversationKey, profiles::Limit};

/// The most attempts for one request of the agent's, the first included.
pub const MAX_ATTEMPTS: usize = 8;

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
    /// The server that gave itself away by its reply to an attempt, which was then discarded.
    pub revealed_server: Option<&'static str>,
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

impl RetryState {
    pub fn is_first_attempt(&self) -> bool {
        self.refused.is_empty()
    }

    pub fn is_experimenting(&self) -> bool {
        self.experiments.is_some()
    }

    /// Counts the attempts at the request up to this one, with those from before it was sent again.
    pub fn attempts_made(&self, attempt: &Attempt) -> usize {
        let earlier = match attempt.evidence.guess.spent_attempts {
            Some(spent) if spent.request == attempt.last_accepted.requests => spent.count,
            _ => 0,
        };
        let discarded = usize::from(self.revealed_server.is_some());
        earlier + discarded + self.refused.len() + 1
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
        let attempt = &refused.attempt;
        let budget = MAX_ATTEMPTS.saturating_sub(self.attempts_made(attempt));
        if budget == 0 || refused.failure == Failure::Unrelated {
            return None;
        }
        if self.is_first_attempt() {
            if !attempt.may_be_at_fault() || attempt.is_known_incurable(refused.status) {
                return None;
            }
            if may_have_passed(refused) {
                return Some(Cures::default());
            }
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

        // Once a filter has fallen silent, what it objected to is out, and another cause is left.
        let is_filtered = refused.failure == Failure::Filtered;
        let was_filtered = self
            .refused
            .last()
            .is_some_and(|last| last.failure == Failure::Filtered);
        if is_filtered != was_filtered && (is_filtered || !may_pass(refused.status)) {
            self.experiments = None;
        }
        let diagnosis = Diagnosis {
            attempt: &refused.attempt,
            blame,
            cures: &self.cures,
            is_said_to_lack_vision: refused.failure
                == Failure::Worded(Refusal::OverLimit(Limit::Images, Some(0))),
            budget,
        };
        if self.experiments.is_none() && is_filtered {
            self.experiments = Some(diagnosis.experiments_for_filter().into());
        } else if self.experiments.is_none() {
            let mut experiments = VecDeque::from(diagnosis.experiments());
            // Nothing is withheld on the strength of one error, if an attempt can be spared.
            let begins_with_loss = experiments.front().is_some_and(withholds);
            if self.is_first_attempt() && begins_with_loss && experiments.len() < budget {
                experiments.push_front(Cures::default());
            }
            self.experiments = Some(experiments);
        } else if refused.failure == Failure::Unexplained {
            self.avoid_side_effects(&refused.attempt, budget);
        }
        self.experiments.as_mut()?.pop_front()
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
        let mut earlier = self.refused.iter();
        let was_filtered = earlier.any(|earlier| earlier.failure == Failure::Filtered);
        if was_filtered && refused.failure == Failure::Worded(Refusal::UnreadableFile) {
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
        Failure::Unexplained => may_pass(refused.status),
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
