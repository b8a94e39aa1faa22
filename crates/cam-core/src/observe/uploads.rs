//! Finds the uploads that the user has just made. Only those lift an uncheck or a forgetting.
//!
//! An upload that has had no reply is not always new. Say that the user pastes a picture, interrupts
//! the model, forgets the picture and types "Never mind". Claude Code joins the two prompts into one
//! message, which can give the picture another place.
//!
//! Invariant: where an upload may be an earlier one that has come again, it counts as that.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Sighting, Stored};
use crate::{
    access::Arrival,
    dialects::RequestKind,
    hash::Fingerprint,
    history::{Occurrence, Provenance},
    request::BlockIndex,
    state::OccurrenceKind,
};

/// The occurrences of one request that the user has just supplied.
pub struct NewUploads<'a> {
    sighting: Sighting<'a>,
    blocks: BTreeSet<BlockIndex>,
    /// The files in the user's role that may be a tool's.
    beside_results: BTreeSet<BlockIndex>,
}

impl<'a> NewUploads<'a> {
    /// Finds them by comparing the request with the one before.
    pub fn of(sighting: Sighting<'a>, stored: &Stored) -> Self {
        let mut blocks = sighting.history.apparent_uploads();
        if !blocks.is_empty() && may_have_any(sighting, stored) {
            blocks = &blocks - &moved_blocks(sighting, stored);
        } else {
            blocks.clear();
        }
        Self {
            sighting,
            blocks,
            beside_results: sighting.history.files_beside_results(),
        }
    }

    /// Returns whether the user has just supplied an occurrence.
    pub fn contains(&self, occurrence: &Occurrence) -> bool {
        self.blocks.contains(&occurrence.at)
    }

    /// Returns how an occurrence has come, given that its family does not have its file.
    pub fn arrival(&self, occurrence: &Occurrence) -> Arrival {
        let history = self.sighting.history;
        let is_users = occurrence.provenance == Provenance::User
            && !self.beside_results.contains(&occurrence.at);
        if self.contains(occurrence) {
            Arrival::Upload
        } else if self.sighting.is_repeat && is_users && !history.is_old(occurrence) {
            Arrival::Repeated
        } else if history.is_old(occurrence) || is_users {
            Arrival::Copied
        } else {
            Arrival::ToolOutput
        }
    }
}

fn may_have_any(sighting: Sighting<'_>, stored: &Stored) -> bool {
    // What a subagent is given comes from the model.
    if sighting.kind == RequestKind::Side || sighting.is_from_subagent || sighting.is_repeat {
        return false;
    }
    let history = sighting.history;
    // Without the records of the request before, nothing shows which prompt an upload came with.
    let has_unknown_past =
        stored.is_inherited && (sighting.conversation.was_forgotten || history.turns.has_reply());
    !(has_unknown_past && history.has_several_open_prompts())
}

/// Returns the occurrences that stand at a new place, while their file has left its old one.
fn moved_blocks(sighting: Sighting<'_>, stored: &Stored) -> BTreeSet<BlockIndex> {
    let mut moved = BTreeSet::new();
    if is_prompt_replaced(sighting, stored) {
        return moved;
    }
    let keys_now: HashSet<_> = sighting.record_keys.iter().flatten().collect();
    let mut keys_before = HashSet::new();
    let mut departures = HashMap::<Fingerprint, usize>::new();
    let first_turn = first_movable_turn(sighting, stored);
    for record in &stored.records {
        if record.is_present() && record.kind != OccurrenceKind::Restored {
            keys_before.insert(record.key);
            if record.turn >= first_turn && !keys_now.contains(&record.key) {
                *departures.entry(record.key.fingerprint).or_default() += 1;
            }
        }
    }
    let occurrences = sighting.history.occurrences.iter();
    for (occurrence, key) in occurrences.zip(sighting.record_keys) {
        if let Some(key) = key
            && !keys_before.contains(key)
            && let Some(count) = departures.get_mut(&key.fingerprint)
            && *count > 0
        {
            *count -= 1;
            moved.insert(occurrence.at);
        }
    }
    moved
}

/// Returns the earliest turn whose files the agent can have moved into an open prompt. A compaction
/// takes every turn's files from their places, but repeats only the latest prompt after its summary.
fn first_movable_turn(sighting: Sighting<'_>, stored: &Stored) -> u32 {
    let progress = &stored.state.progress;
    let summary = sighting.history.turns.summary.map(|summary| summary.key);
    let is_just_compacted = summary.is_some() && summary != progress.summary;
    if is_just_compacted { progress.turn } else { 0 }
}

/// Returns whether one new prompt has taken the place of the latest, as it does after a rewind.
/// A prompt that an agent has only moved keeps its words.
fn is_prompt_replaced(sighting: Sighting<'_>, stored: &Stored) -> bool {
    let history = sighting.history;
    let Some(earlier) = stored.state.progress.prompt else {
        return false;
    };
    !history.has_several_open_prompts() && !history.has_prompt(earlier)
}
