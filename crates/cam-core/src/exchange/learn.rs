//! Decides what is remembered of a diagnosis, and for whom.
//!
//! A cure is a guess, and holds for an hour in its own conversation. It spreads to the others only
//! if the error stated it, or if it has twice been the one change that got a request accepted.
//!
//! Say that a request is refused, then refused with its images shrunk to 2,000 pixels in 4 MB, and
//! accepted at 1,000 pixels in the same 4 MB. The edge was lowered last, so it is the likely cause.
//! It is kept, and the limit on the whole request is not.

use std::{collections::BTreeMap, time::Duration};

use cam_api::{Kind, NoticeKind};

use super::{
    Refusal,
    attempt::{Attempt, SentFile},
    cures::list_ids,
    failure::{Failure, may_pass},
    retry::{Refused, RetryState},
    sizes::{is_clearly_larger, limit_to_keep},
};
use crate::{
    profiles::{Limit, Limits},
    state::{
        Accepted, EndpointRecord, FullContext, Guess, Incurable, Planned, SpentAttempts,
        Workarounds,
    },
    storage::{Result, Transaction},
    units::Timestamp,
};

const GUESS_LIFETIME: Duration = Duration::from_secs(3600);
/// What experiments have confirmed may still be lower than the real limit.
const CONFIRMED_LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// A stated limit may have been raised since, and finding out costs one refused request.
const STATED_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
/// Agents give up retrying within this time.
const INCURABLE_LIFETIME: Duration = Duration::from_secs(600);

/// What was known of the endpoint when an attempt was planned.
#[derive(Clone)]
pub struct Evidence {
    /// The program that answered last.
    pub server: String,
    pub accepted: Accepted,
    /// The guess of the attempt's conversation.
    pub guess: Guess,
    /// The requests that nothing could cure a short while ago.
    pub incurable: Vec<Incurable>,
    /// The limits that were in force before any cure.
    pub limits: Limits,
}

/// An accepted attempt, and the refusals that led to it.
pub struct Lesson<'a> {
    pub attempt: &'a Attempt,
    pub retry: &'a RetryState,
    pub now: Timestamp,
}

impl Lesson<'_> {
    /// Returns whether the endpoint's record would change.
    pub fn is_new(&self) -> bool {
        let mut accepted = self.attempt.evidence.accepted.clone();
        add_accepted(&mut accepted, self.attempt);
        !self.retry.is_first_attempt() || accepted != self.attempt.evidence.accepted
    }

    /// Saves what was learned of the endpoint.
    pub fn save(&self, rows: &dyn Transaction) -> Result<()> {
        let attempt = self.attempt;
        let model = &attempt.last_accepted.model;
        let mut record = rows.endpoint_record(&attempt.upstream, model)?;
        add_accepted(&mut record.accepted, attempt);
        if self.retry.cures.tests_vision {
            record.accepted.add_amount(Limit::Images, 1);
        }
        if let Some(last) = self.retry.refused.last() {
            let mut guess = record.guess(attempt.conversation.key, self.now);
            self.update_guess(&mut guess, &record.accepted);
            for (limit, lifetime) in self.confirm(&mut record, &mut guess, last) {
                let expires = self.now.plus(lifetime);
                rows.learn_limit(&attempt.upstream, model, limit, expires)?;
            }
            record.set_guess(guess);
        }
        rows.save_endpoint_record(&attempt.upstream, model, &record)
    }

    /// Adds what was learned of the conversation's own files and links to its plan.
    pub fn amend(&self, planned: &mut Planned) {
        let Some(last) = self.retry.refused.last() else {
            return;
        };
        planned.dead_links.extend(&self.retry.cures.dead_links);
        let set_aside = self.set_aside();
        let has_other_cause = may_pass(last.status) || self.may_be_count() || self.was_too_long();
        let is_proven = set_aside.len() == 1 && !has_other_cause;
        if is_proven || self.retry.was_filtered() {
            // A refused page or region says nothing against the whole.
            let originals = set_aside.iter().filter(|file| !file.is_fetched);
            for id in originals.filter_map(|file| file.id) {
                planned.refused.insert(id);
                if last.failure == Failure::Unexplained && !self.retry.was_filtered() {
                    planned.refused_without_reason.insert(id);
                } else {
                    planned.refused_without_reason.remove(id);
                }
            }
        }
        // What the budget left out stays out only while the next plan finds the same limits.
        if let Some(settings) = &mut planned.settings {
            let mut limits = self.attempt.evidence.limits;
            for (limit, value) in self.kept_limits() {
                limits.lower(limit, value);
            }
            settings.limits = limits;
        }
    }

    /// Returns the files that the accepted attempt has set aside.
    pub fn set_aside(&self) -> Vec<&SentFile> {
        let first = self.retry.refused.first();
        first.map_or(Vec::new(), |first| {
            self.retry.cures.set_aside(&first.attempt.sent)
        })
    }

    /// Returns the new files of the first attempt that the accepted one lacks.
    pub fn left_out(&self) -> Vec<&SentFile> {
        let first = self.retry.refused.first();
        let files = first.into_iter().flat_map(|first| &first.attempt.sent);
        let new = files.filter(|file| file.is_new);
        new.filter(|file| !self.attempt.has_file(file)).collect()
    }

    /// Returns whether the context was full, which says nothing against a file or their number.
    pub fn was_too_long(&self) -> bool {
        self.retry.has_met(Failure::ContextLength)
    }

    /// Returns the least that any refused attempt had of what a limit counts.
    pub fn least_refused(&self, limit: Limit) -> u64 {
        let refused = self.retry.refused.iter();
        let amounts = refused.map(|refused| refused.attempt.amount(limit));
        amounts.min().unwrap_or(0)
    }

    /// Returns the limits that were lowered after the last refusal that a limit could explain.
    fn last_lowered(&self) -> BTreeMap<Limit, u64> {
        let may_be_about_limit = |refused: &&Refused| match refused.failure {
            Failure::Worded(refusal) => {
                matches!(refusal, Refusal::OverLimit(..) | Refusal::UnreadableFile)
            }
            _ => true,
        };
        let mut limits = self.retry.cures.limits.clone();
        // Where files had to be set aside, fewer files alone were no cure.
        if !self.set_aside().is_empty() {
            limits.retain(|limit, value| !limit.is_count() || *value == 0);
        }
        if let Some(last) = self.retry.refused.iter().rfind(may_be_about_limit) {
            limits.retain(|limit, value| last.cures.limits.get(limit) != Some(value));
        }
        limits
    }

    /// Returns the limits that stay in force. One on a whole request could withhold files later, so
    /// it is not kept merely for having been tried on the way.
    fn kept_limits(&self) -> BTreeMap<Limit, u64> {
        let last_lowered = self.last_lowered();
        let is_named = |limit| {
            self.retry.refused.iter().any(|refused| {
                matches!(refused.failure, Failure::Worded(Refusal::OverLimit(named, _)) if named == limit)
            })
        };
        let mut limits = self.retry.cures.limits.clone();
        limits.retain(|&limit, _| {
            let is_on_whole_request = limit == Limit::RequestBytes || limit.is_count();
            !is_on_whole_request || last_lowered.contains_key(&limit) || is_named(limit)
        });
        let has_shrunk = last_lowered.keys().any(|limit| !limit.is_count());
        if self.retry.is_experimenting() && has_shrunk {
            self.narrow_sizes(&mut limits);
        }
        limits
    }

    /// Lowers the limit on each size that has fallen, towards what was really accepted.
    fn narrow_sizes(&self, limits: &mut BTreeMap<Limit, u64>) {
        for limit in Limit::ALL {
            let earlier = self.attempt.evidence.accepted.amount(limit);
            let accepted = self.attempt.amount(limit).max(earlier);
            let tried = limits.get(&limit).copied();
            if let Some(value) = limit_to_keep(limit, tried, accepted, self.least_refused(limit)) {
                limits.insert(limit, value);
            }
        }
    }

    fn update_guess(&self, guess: &mut Guess, accepted: &Accepted) {
        let cures = &self.retry.cures;
        guess.limits.extend(self.kept_limits());
        guess.hides_only = cures.hides_only.unwrap_or(guess.hides_only);
        if !cures.limits.is_empty() || cures.hides_only.is_some() {
            guess.expires = self.now.plus(GUESS_LIFETIME);
        }
        if cures.limits.contains_key(&Limit::PdfPages) {
            guess.are_pages_in_doubt = self.retry.is_experimenting();
        }
        if self.guess_count(guess, accepted) {
            guess.expires = self.now.plus(GUESS_LIFETIME);
        }
        if cures.limits.contains_key(&Limit::Images) || self.may_be_count() {
            let summary = self.attempt.last_accepted.summary;
            guess.full_context = self.was_too_long().then_some(FullContext { summary });
        }
        if self.retry.was_filtered() || self.was_too_long() {
            return;
        }
        let set_aside = self.set_aside();
        let is_oversized = |sent: &&SentFile| {
            let file = &sent.original;
            let is_larger = file.edge() > accepted.amount(Limit::ImageEdge)
                || file.encoded_size().0 > accepted.amount(Limit::ImageBytes);
            file.kind() == Kind::Image && is_larger
        };
        if self.left_out().iter().any(is_oversized) {
            guess.may_need_small_images = true;
        }
        for file in set_aside {
            let kind = file.file.kind();
            match kind {
                _ if accepted.has_kind(kind) => {}
                Kind::Image => guess.may_lack_vision = true,
                Kind::Pdf => guess.may_lack_pdfs = true,
            }
        }
    }

    /// Spreads the workaround that is now confirmed, and returns the limits that are.
    fn confirm(
        &self,
        record: &mut EndpointRecord,
        guess: &mut Guess,
        last: &Refused,
    ) -> Vec<((Limit, u64), Duration)> {
        let cures = &self.retry.cures;
        let mut confirmed = Vec::new();
        for refused in &self.retry.refused {
            if let Failure::Worded(Refusal::OverLimit(limit, Some(stated))) = refused.failure
                && stated > 0
                && cures.limits.get(&limit) == Some(&stated)
            {
                confirmed.push(((limit, stated), STATED_LIFETIME));
            }
        }
        // A long context is the conversation's own, and so is a count that was never narrowed down.
        let is_rough_count = cures
            .limits
            .get(&Limit::Images)
            .is_some_and(|&count| count > 0 && count + 1 < self.least_refused(Limit::Images));
        let is_rough = is_rough_count
            || guess.are_pages_in_doubt && cures.limits.get(&Limit::PdfPages) > Some(&0);
        // Two outages that end at the same step would confirm each other.
        let is_unsure = is_rough || self.retry.may_be_outage();
        if !confirmed.is_empty() || last.failure == Failure::ContextLength || is_unsure {
            return confirmed;
        }

        let lowered = Vec::from_iter(self.last_lowered());
        let added = cures.workarounds.without(last.cures.workarounds);
        match lowered[..] {
            [] if cures.suspects == last.cures.suspects => {
                let mut earlier = record.guesses.iter();
                if added != Workarounds::default()
                    && earlier.any(|other| other.isolated_workarounds.includes(added))
                {
                    record.workarounds = record.workarounds.with(added.of_endpoint());
                    record.workarounds_expire = self.now.plus(CONFIRMED_LIFETIME);
                }
                guess.isolated_workarounds = guess.isolated_workarounds.with(added);
            }
            [(limit, value)] if added == Workarounds::default() => {
                let mut earlier = record.guesses.iter();
                if let Some(&other) = earlier.find_map(|other| other.isolated_limits.get(&limit)) {
                    confirmed.push(((limit, value.max(other)), CONFIRMED_LIFETIME));
                }
                guess.isolated_limits.insert(limit, value);
            }
            _ => {}
        }
        confirmed
    }
}

fn add_accepted(accepted: &mut Accepted, attempt: &Attempt) {
    for limit in Limit::ALL {
        let amount = attempt.amount(limit);
        // Nearly every request is larger than the last, which is not worth a write each time.
        let is_slight = limit == Limit::RequestBytes
            && attempt.new_images() == 0
            && !is_clearly_larger(amount, accepted.amount(limit));
        if !is_slight {
            accepted.add_amount(limit, amount);
        }
    }
    for sent in &attempt.sent {
        accepted.add_file(&sent.file);
    }
    accepted.files_in_tool_results |= attempt.has_files_in_tool_results();
    accepted.user_message_after_tool |= attempt.has_user_message_after_tool;
    accepted.breakpoints |= attempt.has_breakpoints;
    accepted.system_messages |= attempt.has_system_messages;
    accepted.voided_thinking |= attempt.has_voided_thinking;
}

/// Notes which program has answered an attempt, if that is another than before.
pub fn save_server(rows: &dyn Transaction, attempt: &Attempt, server: String) -> Result<()> {
    if server == attempt.evidence.server {
        return Ok(());
    }
    let model = &attempt.last_accepted.model;
    let mut record = rows.endpoint_record(&attempt.upstream, model)?;
    record.server = server;
    rows.save_endpoint_record(&attempt.upstream, model, &record)
}

/// Notes how many attempts a request has had, before the agent sends it again.
pub fn save_spent_attempts(
    rows: &dyn Transaction,
    attempt: &Attempt,
    count: usize,
    now: Timestamp,
) -> Result<()> {
    let model = &attempt.last_accepted.model;
    let mut record = rows.endpoint_record(&attempt.upstream, model)?;
    let mut guess = record.guess(attempt.conversation.key, now);
    let request = attempt.last_accepted.requests;
    guess.spent_attempts = Some(SpentAttempts { request, count });
    record.set_guess(guess);
    rows.save_endpoint_record(&attempt.upstream, model, &record)
}

/// Notes that every experiment has failed, and tells the user which files were suspected. Nothing
/// is concluded about the endpoint.
pub fn save_incurable(
    rows: &dyn Transaction,
    first: &Refused,
    suspects: &[&SentFile],
    now: Timestamp,
) -> Result<()> {
    let attempt = &first.attempt;
    let key = attempt.conversation.key;
    let model = &attempt.last_accepted.model;
    let mut record = rows.endpoint_record(&attempt.upstream, model)?;
    record.incurable.retain(|incurable| now < incurable.until);
    for guess in &mut record.guesses {
        guess
            .spent_attempts
            .take_if(|_| guess.conversation == key.0);
    }
    record.incurable.push(Incurable {
        history: attempt.history_key,
        status: first.status,
        until: now.plus(INCURABLE_LIFETIME),
    });
    rows.save_endpoint_record(&attempt.upstream, model, &record)?;

    if attempt.is_saved && !suspects.is_empty() {
        rows.add_notice(key, NoticeKind::Refused, &list_ids(suspects).into(), now)?;
    }
    Ok(())
}
