//! Turns the words of a known error into a cure. That spares the experiments, which still follow
//! if the cure fails.

use cam_api::Kind;

use super::{
    Blame, Refusal,
    attempt::Attempt,
    cures::Cures,
    experiments::{move_files, plain_images},
};
use crate::{plan::Suspicion, profiles::Limit, state::VoidedThinking};

/// How often the same limit is lowered on the strength of an error's words.
const MAX_STEPS: usize = 3;

// A limit that the error does not state is sought in ever larger steps, as there are only three.
/// The share of a refused request's size that each retry may have, in per cent.
const SIZE_STEPS: [u64; MAX_STEPS] = [70, 35, 14];
/// The number by which each retry divides a refused count, or the size of one image.
const DIVISORS: [u64; MAX_STEPS] = [2, 4, 8];
/// The longest edge that each retry may have, in pixels.
const EDGE_STEPS: [u64; MAX_STEPS] = [8000, 2000, 512];
const SMALLEST_EDGE: u64 = 512;

/// An error whose words are known, and the attempt that it answers.
pub struct Shortcut<'a> {
    pub refusal: Refusal,
    pub attempt: &'a Attempt,
    pub blame: Option<&'a Blame>,
    /// The cures that the attempt was made with.
    pub cures: &'a Cures,
    /// How many shortcuts were taken for the same refusal before.
    pub step: usize,
}

impl Shortcut<'_> {
    /// Returns the cures to try next, or `None` if the words suggest nothing new.
    pub fn next_cures(&self) -> Option<Cures> {
        if self.step == MAX_STEPS {
            return None;
        }
        let attempt = self.attempt;
        match self.refusal {
            Refusal::OverLimit(limit, Some(0)) => self.refuse_kind(limit),
            Refusal::OverLimit(limit, stated) => self.lower_limit(limit, stated),
            Refusal::UnreadableFile => {
                plain_images(self.cures, attempt).or_else(|| self.clean_copies())
            }
            Refusal::FilesInToolResults => {
                let mut cures = self.cures.clone();
                cures.workarounds.no_files_in_tool_results = true;
                attempt.has_files_in_tool_results().then_some(cures)
            }
            Refusal::SystemMessages => {
                let mut cures = self.cures.clone();
                cures.workarounds.no_system_messages = true;
                attempt.has_system_messages.then_some(cures)
            }
            Refusal::Breakpoints => {
                let mut cures = self.cures.clone();
                cures.workarounds.no_breakpoints = true;
                attempt.has_breakpoints.then_some(cures)
            }
            Refusal::VoidedThinking | Refusal::ThinkingControl => self.handle_thinking(),
        }
    }

    /// "No images" is often said of one format or one place, and is never true of a model that has
    /// accepted an image.
    fn refuse_kind(&self, limit: Limit) -> Option<Cures> {
        let attempt = self.attempt;
        if attempt.amount(limit) == 0 {
            return None;
        }
        let gentler = move_files(self.cures, attempt).or_else(|| plain_images(self.cures, attempt));
        if gentler.is_some() || attempt.evidence.accepted.amount(limit) > 0 {
            return gentler;
        }
        Some(self.cures.with_limit(limit, 0))
    }

    fn lower_limit(&self, limit: Limit, stated: Option<u64>) -> Option<Cures> {
        let attempt = self.attempt;
        let used = attempt.amount(limit);
        let in_force = attempt.limits.get(limit);
        // The limit is not the trouble if a file could not be fitted into it.
        if used == 0 || used > in_force && limit != Limit::RequestBytes {
            return None;
        }
        let stated = stated.filter(|&value| limit != Limit::ImageEdge || !self.is_own_side(value));
        let value = match stated {
            Some(stated) if stated < used => stated,
            Some(stated) if limit == Limit::Images => return self.share_with_pages(stated),
            _ => self.guess(limit, used.min(in_force)),
        };
        (0 < value && value < used).then(|| self.cures.with_limit(limit, value))
    }

    /// Returns whether a number in the error may be an image's width or height, and no limit.
    fn is_own_side(&self, pixels: u64) -> bool {
        let mut short_edges = self
            .attempt
            .images()
            .flat_map(|sent| sent.file.short_edge());
        short_edges.any(|edge| u64::from(edge) == pixels)
    }

    fn guess(&self, limit: Limit, used: u64) -> u64 {
        let guess = match limit {
            Limit::RequestBytes => used * SIZE_STEPS[self.step] / 100,
            Limit::ImageEdge => (used * 2 / 3).clamp(SMALLEST_EDGE, EDGE_STEPS[self.step]),
            Limit::Images | Limit::ImageBytes | Limit::PdfPages => used / DIVISORS[self.step],
        };
        let accepted = self.attempt.evidence.accepted.amount(limit);
        if self.step == 0 && accepted < used {
            return guess.max(accepted);
        }
        guess
    }

    /// Some endpoints count the pages of PDFs as images. Pages give way, since the model can fetch
    /// the ones that it needs.
    fn share_with_pages(&self, stated: u64) -> Option<Cures> {
        let room = stated - self.attempt.amount(Limit::Images);
        let is_over = self.attempt.amount(Limit::PdfPages) > room;
        is_over.then(|| self.cures.with_limit(Limit::PdfPages, room.max(1)))
    }

    /// The error says that a file cannot be decoded, which a freshly encoded copy may cure.
    fn clean_copies(&self) -> Option<Cures> {
        let mut suspects = self.attempt.suspects(self.blame);
        if let Some(blame) = self.blame
            && suspects.iter().any(|file| blame.overlaps(&file.span))
        {
            suspects.retain(|file| blame.overlaps(&file.span));
        }
        let mut cures = self.cures.clone();
        for file in suspects {
            if file.file.kind() == Kind::Image {
                let suspicion = cures.suspects.entry(file.digest);
                suspicion.or_insert(Suspicion::Reencode);
            }
        }
        (cures != *self.cures).then_some(cures)
    }

    fn handle_thinking(&self) -> Option<Cures> {
        let mut cures = self.cures.clone();
        match (self.refusal, self.attempt.workarounds.voided_thinking) {
            // The thinking was void without any edit of ours, which is the agent's to deal with.
            (_, VoidedThinking::Sent) if !self.attempt.last_accepted.was_ever_edited => {
                return None;
            }
            (Refusal::VoidedThinking, VoidedThinking::Sent) => {
                cures.workarounds.voided_thinking = VoidedThinking::ProviderDrops;
            }
            // Removing the blocks that looked void was not enough.
            (Refusal::VoidedThinking, VoidedThinking::Removed) => cures.removes_all_thinking = true,
            (_, VoidedThinking::Removed) => return None,
            _ => cures.workarounds.voided_thinking = VoidedThinking::Removed,
        }
        (cures != *self.cures).then_some(cures)
    }
}

/// Some gateways count a tool's images as text. Returns the cure that leaves out the images that
/// the model has answered, if there are any.
pub fn shed_answered(cures: &Cures, attempt: &Attempt) -> Option<Cures> {
    let kept = attempt.wanted_images().max(1);
    (kept < attempt.amount(Limit::Images)).then(|| cures.with_limit(Limit::Images, kept))
}

/// Leaves out the files that `cam` itself has just put in. The agent cannot get rid of those.
pub fn withhold_additions(cures: &Cures, attempt: &Attempt) -> Option<Cures> {
    let files = attempt.sent.iter();
    let added: Vec<_> = files
        .filter(|sent| sent.is_new && sent.span.is_empty())
        .collect();
    (!added.is_empty()).then(|| cures.without_files(attempt, &added))
}
