//! The ways in which a retry can differ from the request that was refused.

use std::collections::{BTreeMap, BTreeSet};

use cam_api::AttachmentId;

use super::attempt::{Attempt, SentFile};
use crate::{
    Phrase,
    hash::Digest,
    keys::LinkKey,
    phrase,
    plan::Suspicion,
    profiles::Limit,
    state::{VoidedThinking, Workarounds},
};

/// What an attempt does otherwise than the first. It is saved only if the provider accepts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cures {
    /// The limits that are lowered.
    pub limits: BTreeMap<Limit, u64>,
    /// The files that are encoded again or set aside, by their originals.
    pub suspects: BTreeMap<Digest, Suspicion>,
    /// The most images in this attempt alone. Without it, older ones would fill the places of those
    /// that are set aside.
    pub image_cap: Option<u64>,
    /// Whether every attachment is set aside, also those that would only now find room.
    pub sets_all_aside: bool,
    /// The links that a line stands in for.
    pub dead_links: BTreeSet<LinkKey>,
    /// The workarounds that are added to the conversation's own.
    pub workarounds: Workarounds,
    /// Whether even the thinking that looks valid is removed.
    pub removes_all_thinking: bool,
    /// Whether a blank picture is added. If that is accepted, the model has vision.
    pub tests_vision: bool,
    /// The suspect in whose place another of the images goes a second time, so that their number
    /// stays the same. If that is accepted, the suspect was at fault and the number was not.
    pub filler_for: Option<Digest>,
    /// Whether the request goes as it came, less what is hidden. `None` leaves that to the guess.
    pub hides_only: Option<bool>,
}

impl Cures {
    /// Returns these cures with one limit lowered.
    pub fn with_limit(&self, limit: Limit, value: u64) -> Self {
        let mut cures = self.clone();
        cures.limits.insert(limit, value);
        cures
    }

    /// Returns these cures with some of an attempt's files set aside.
    pub fn without_files(&self, attempt: &Attempt, files: &[&SentFile]) -> Self {
        let mut cures = self.clone();
        for file in files {
            cures.suspects.insert(file.digest, Suspicion::SetAside);
        }
        let leaves = |image: &&SentFile| files.iter().any(|file| file.digest == image.digest);
        let leaving = attempt.images().filter(leaves).count() as u64;
        let limit = self.limits.get(&Limit::Images).copied().unwrap_or(u64::MAX);
        let before = attempt
            .amount(Limit::Images)
            .min(limit.max(attempt.wanted_images()));
        // A limit of none would tell the model that it has no vision.
        cures.image_cap = Some(before.saturating_sub(leaving).max(1));
        cures
    }

    /// Returns the files of an attempt that these cures set aside, each once.
    pub fn set_aside<'a>(&self, files: &'a [SentFile]) -> Vec<&'a SentFile> {
        let mut seen = BTreeSet::new();
        files
            .iter()
            .filter(|file| self.suspects.get(&file.digest) == Some(&Suspicion::SetAside))
            .filter(|file| seen.insert(file.digest))
            .collect()
    }

    /// Says for the user what was changed about the attachments of `first`.
    pub fn summary(&self, first: &Attempt) -> Option<Phrase> {
        if self.hides_only == Some(true) {
            return Some(phrase!("cure-as-it-came"));
        }
        let mut parts = Vec::new();
        for (limit, value) in &self.limits {
            parts.push(phrase!(
                "cure-limit",
                limit = limit.name(),
                value = value.to_string()
            ));
        }
        let set_aside = self.set_aside(&first.sent);
        if !set_aside.is_empty() {
            parts.push(phrase!("cure-set-aside", ids = list_ids(&set_aside)));
        }
        let mut suspicions = self.suspects.values();
        let changes = [
            (
                suspicions.any(|&suspicion| suspicion == Suspicion::Reencode),
                "cure-clean-copy",
            ),
            (!self.dead_links.is_empty(), "cure-no-links"),
            (self.workarounds.plain_images, "cure-plain-images"),
            (
                self.workarounds.no_files_in_tool_results
                    || self.workarounds.no_user_message_after_tool,
                "cure-moved-files",
            ),
        ];
        for (is_made, change) in changes {
            if is_made {
                parts.push(phrase!(change));
            }
        }
        Phrase::list(parts)
    }

    /// Returns these cures with the thinking removed that edits have voided.
    pub fn without_voided_thinking(&self) -> Self {
        let mut cures = self.clone();
        cures.workarounds.voided_thinking = VoidedThinking::Removed;
        cures
    }
}

/// Lists the IDs of the first few files, for a notice.
pub fn list_ids(files: &[&SentFile]) -> String {
    const MOST_LISTED: usize = 6;
    let ids: BTreeSet<AttachmentId> = files.iter().filter_map(|file| file.id).collect();
    let mut names: Vec<_> = ids.iter().map(AttachmentId::to_string).collect();
    if names.len() > MOST_LISTED {
        names.truncate(MOST_LISTED);
        names.push("…".to_owned());
    }
    if names.is_empty() {
        return "an overview".to_owned();
    }
    names.join(", ")
}
