//! Decides what a diagnosis has shown about the number of images that an endpoint takes.
//!
//! Nearly every cure lowers that number, so the number is held at fault only if no other single cause
//! explains all the refusals. Until then it is in doubt, and its limit keeps out only older images.

use std::collections::BTreeSet;

use super::{
    Refusal,
    attempt::SentFile,
    failure::Failure,
    learn::Lesson,
    retry::Refused,
    sizes::{LOW_LEVEL, is_clearly_larger},
};
use crate::{
    profiles::Limit,
    state::{Accepted, Guess, Rival},
};

impl Lesson<'_> {
    /// Returns whether the cure may have worked by lowering the number of images. That is so if no
    /// refused attempt had as few, and the endpoint has never accepted as many as they had.
    pub fn may_be_count(&self) -> bool {
        let fewest = self.least_refused(Limit::Images);
        let accepted = self.attempt.evidence.accepted.amount(Limit::Images);
        let is_about_a_file = self.retry.refused.iter().any(|refused| {
            matches!(
                refused.failure,
                Failure::Filtered | Failure::Worded(Refusal::UnreadableFile)
            )
        });
        let most_taken = self.attempt.amount(Limit::Images).max(accepted).max(1);
        most_taken < fewest && !is_about_a_file && !self.was_too_long()
    }

    /// Updates the guess about the number, and returns whether it has set a limit on it.
    /// `accepted` includes the attempt that has just been accepted.
    pub fn guess_count(&self, guess: &mut Guess, accepted: &Accepted) -> bool {
        if !self.may_be_count() {
            return false;
        }
        let mut rivals = self.rivals(accepted);
        // To stay a rival, a cause must also explain the earlier diagnosis.
        if guess.too_many_images > Some(accepted.amount(Limit::Images)) {
            rivals.retain(|rival| guess.count_rivals.contains(rival));
        }
        guess.too_many_images = Some(self.least_refused(Limit::Images));
        guess.is_count_in_doubt = !rivals.is_empty();
        guess.count_rivals = rivals;

        let count = self.attempt.amount(Limit::Images);
        if count == 0 {
            return false;
        }
        guess.limits.entry(Limit::Images).or_insert(count);
        true
    }

    /// Returns the other kinds of cause that would explain every refusal.
    fn rivals(&self, accepted: &Accepted) -> BTreeSet<Rival> {
        if self.is_count_named() {
            return BTreeSet::new();
        }
        let candidates = [
            (Rival::Files, self.may_be_files()),
            (Rival::Form, self.may_be_form()),
            (Rival::Size, self.may_be_size(accepted)),
        ];
        let possible = candidates.into_iter().filter(|&(_, explains)| explains);
        possible.map(|(rival, _)| rival).collect()
    }

    fn is_count_named(&self) -> bool {
        let last = self.retry.refused.last();
        matches!(
            last.map(|last| last.failure),
            Some(Failure::Worded(Refusal::OverLimit(Limit::Images, _)))
        )
    }

    /// Returns whether files were set aside, or one that has given way was in every refused attempt.
    fn may_be_files(&self) -> bool {
        let was_always_there = |file: &&SentFile| {
            let mut refused = self.retry.refused.iter();
            refused.all(|refused| refused.attempt.has_file(file))
        };
        !self.set_aside().is_empty() || self.left_out().iter().any(was_always_there)
    }

    /// Returns whether the accepted attempt has a change of form that no refused one had.
    fn may_be_form(&self) -> bool {
        let cures = &self.retry.cures;
        let had_same_changes = |refused: &Refused| {
            refused.cures.workarounds.includes(cures.workarounds)
                && refused.cures.dead_links.is_superset(&cures.dead_links)
        };
        !self.retry.refused.iter().any(had_same_changes)
    }

    /// Returns whether every refused attempt was larger in some way than all that was accepted.
    fn may_be_size(&self, accepted: &Accepted) -> bool {
        Limit::ALL.into_iter().any(|limit| {
            let refused = self.least_refused(limit);
            let accepted = accepted.amount(limit);
            let is_above_low_level = refused > LOW_LEVEL.size(limit);
            match limit {
                Limit::Images => false,
                Limit::PdfPages => refused > accepted,
                Limit::RequestBytes => is_above_low_level && is_clearly_larger(refused, accepted),
                Limit::ImageEdge | Limit::ImageBytes => is_above_low_level && refused > accepted,
            }
        })
    }
}
