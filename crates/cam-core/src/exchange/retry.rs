//! Chooses what to try after a refusal.

use std::collections::BTreeMap;

use cam_api::Kind;

use super::{
    Blame, Refusal,
    attempt::{Attempt, SentFile},
};
use crate::{
    hash::Digest,
    keys::ConversationKey,
    plan::Suspicion,
    profiles::Limit,
    state::{FileInfo, VoidedThinking, Workarounds},
};

const MAX_RETRIES: usize = 3;

// A limit that the error does not state is sought in ever larger steps, as there are only three.
/// The share of a refused request's size that each retry may have, in per cent.
const SIZE_STEPS: [u64; MAX_RETRIES] = [70, 35, 14];
/// The number by which each retry divides a refused count, or the size of one image.
const DIVISORS: [u64; MAX_RETRIES] = [2, 4, 8];
/// The longest edge that each retry may have, in pixels.
const EDGE_STEPS: [u64; MAX_RETRIES] = [8000, 2000, 512];
const SMALLEST_EDGE: u64 = 512;

/// The guesses that the refusals of one request have led to. They are saved only if a retry succeeds.
#[derive(Default)]
pub struct RetryState {
    /// The conversation of the first attempt. By its history alone, a retry would look like another
    /// conversation that begins alike.
    pub conversation: Option<ConversationKey>,
    pub limits: BTreeMap<Limit, u64>,
    pub suspects: BTreeMap<Digest, Suspicion>,
    /// The workarounds to use in place of the stored ones.
    pub workarounds: Option<Workarounds>,
    pub removes_all_thinking: bool,
    retries: usize,
}

impl RetryState {
    pub fn is_first_attempt(&self) -> bool {
        self.retries == 0
    }

    /// Changes the guesses for the next attempt. Returns false when there is nothing left to try.
    pub fn adapt(&mut self, refusal: Refusal, attempt: &Attempt, blame: Option<&Blame>) -> bool {
        if self.retries == MAX_RETRIES {
            return false;
        }
        let has_new_guess = match refusal {
            Refusal::OverLimit(limit, stated) => self.lower_limit(limit, stated, attempt),
            Refusal::UnreadableFile => self.suspect_files(attempt, blame),
            Refusal::VoidedThinking
                if attempt.workarounds.voided_thinking == VoidedThinking::Removed =>
            {
                // Removing the blocks that looked void was not enough.
                !std::mem::replace(&mut self.removes_all_thinking, true)
            }
            _ => self.work_around(refusal, attempt),
        };
        self.retries += usize::from(has_new_guess);
        has_new_guess
    }

    /// Avoids an edit of ours that the endpoint has refused.
    fn work_around(&mut self, refusal: Refusal, attempt: &Attempt) -> bool {
        let was_edited = attempt.last_accepted.was_ever_edited;
        let earlier = attempt.workarounds;
        let mut next = earlier;
        match (refusal, earlier.voided_thinking) {
            (Refusal::SystemMessages, _) => next.no_system_messages |= was_edited,
            (Refusal::Breakpoints, _) => next.no_breakpoints |= attempt.has_breakpoints,
            // The thinking was void without any edit of ours, which is the agent's to deal with.
            (_, VoidedThinking::Sent) if !was_edited => {}
            (Refusal::VoidedThinking, VoidedThinking::Sent) => {
                next.voided_thinking = VoidedThinking::ProviderDrops
            }
            _ => next.voided_thinking = VoidedThinking::Removed,
        }
        self.workarounds = Some(next);
        next != earlier
    }

    fn lower_limit(&mut self, limit: Limit, stated: Option<u64>, attempt: &Attempt) -> bool {
        let used = amount_used(limit, attempt);
        if used == 0 {
            return false;
        }
        let guess = match limit {
            Limit::RequestBytes => {
                used.min(attempt.limits.request_bytes.0) * SIZE_STEPS[self.retries] / 100
            }
            Limit::ImageEdge => (used * 2 / 3).clamp(SMALLEST_EDGE, EDGE_STEPS[self.retries]),
            Limit::Images | Limit::ImageBytes | Limit::PdfPages => used / DIVISORS[self.retries],
        };
        let value = match stated {
            Some(stated) if stated < used => stated,
            _ => guess,
        };
        self.limits.insert(limit, value);
        value < used
    }

    /// Tries a clean copy of each suspected image before it sets the image aside.
    fn suspect_files(&mut self, attempt: &Attempt, blame: Option<&Blame>) -> bool {
        let suspects = likeliest_suspects(&attempt.sent, blame);
        let is_last_retry = self.retries + 1 == MAX_RETRIES;
        let tried_before = self.suspects.clone();
        for sent in &suspects {
            let may_reencode = sent.file.kind() == Kind::Image
                && !tried_before.contains_key(&sent.digest)
                && !is_last_retry;
            let suspicion = if may_reencode {
                Suspicion::Reencode
            } else {
                Suspicion::SetAside
            };
            self.suspects.insert(sent.digest, suspicion);
        }
        !suspects.is_empty()
    }

    /// Says for the user, in English, what was changed about the attachments.
    pub fn summary(&self) -> Option<String> {
        let mut parts = Vec::new();
        for (limit, value) in &self.limits {
            parts.push(format!("{} is now {value}", limit.name()));
        }
        for (suspicion, action) in [
            (Suspicion::Reencode, "encoded again"),
            (Suspicion::SetAside, "set aside"),
        ] {
            let count = self
                .suspects
                .values()
                .filter(|&&other| other == suspicion)
                .count();
            if count > 0 {
                parts.push(format!("{count} {action}"));
            }
        }
        if parts.is_empty() {
            None
        } else {
            Some(parts.join(", "))
        }
    }
}

/// Returns how much the attempt used of what a limit counts. It is zero if `cam` could not use less.
fn amount_used(limit: Limit, attempt: &Attempt) -> u64 {
    let files = attempt.sent.iter().map(|sent| &sent.file);
    let images = files.clone().filter(|file| file.kind() == Kind::Image);
    match limit {
        Limit::RequestBytes if attempt.sent.is_empty() => 0,
        Limit::RequestBytes => attempt.size.bytes_out,
        Limit::Images => images.count() as u64,
        Limit::ImageBytes => images.map(|file| file.encoded_size().0).max().unwrap_or(0),
        Limit::ImageEdge => images.map(FileInfo::edge).max().unwrap_or(0),
        Limit::PdfPages => files.filter_map(|file| file.pages).map(u64::from).sum(),
    }
}

/// Returns the files that the error points to, or else those that the provider has not accepted
/// before, or else all.
fn likeliest_suspects<'a>(sent: &'a [SentFile], blame: Option<&Blame>) -> Vec<&'a SentFile> {
    let is_blamed = |file: &&SentFile| blame.is_some_and(|blame| blame.overlaps(&file.span));
    let blamed: Vec<_> = sent.iter().filter(is_blamed).collect();
    if !blamed.is_empty() {
        return blamed;
    }
    let new: Vec<_> = sent.iter().filter(|file| !file.is_answered).collect();
    if !new.is_empty() {
        return new;
    }
    sent.iter().collect()
}
