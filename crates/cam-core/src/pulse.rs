//! What the provider last accepted from a conversation, which is what its cache and its signed thinking are bound to.

use serde::{Deserialize, Serialize};

use crate::{
    catalog::Selection,
    changes::{BlockChange, Changes},
    ledger::{Fate, Ledger, Presence, Record},
    outline::Outline,
    plan::Cache,
    price::Price,
    view::{Part, Position, Role, View},
};

/// Stored as JSON, like the ledger.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pulse {
    /// When it was planned, in Unix microseconds.
    pub at: u64,
    /// When its cache entries expire.
    pub warm_until: u64,
    pub model: String,
    pub requests: u64,
    pub messages: usize,
    /// The key of its summary.
    pub summary: Option<u64>,
    /// Of the history's text, estimated.
    pub tokens: u64,
    pub text_bytes: u64,
    /// By the provider's count, and as it would have been without our edits.
    pub direct_tokens: u64,
    pub saved_tokens: i64,
    /// Whether it had thinking that an edit would void.
    pub binds_thinking: bool,
    /// Of the blocks that it had, how many were dropped.
    pub thinking_dropped: u64,
    /// From each number of messages on, the key of the changes with which requests went out.
    stamps: Vec<(usize, u64)>,
    /// Where the provider takes no marks: the opening instructions, then the ends of requests that no edit has touched.
    entries: Vec<CacheEntry>,
}

/// A prefix of the history that the provider has cached.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CacheEntry {
    pub messages: usize,
    /// Of text.
    pub tokens: u64,
}

/// How many earlier requests' ends a provider looks for.
const LOOK_BACK: usize = 20;

impl Pulse {
    /// What the provider still has cached of this request.
    pub fn cache(
        &self,
        view: &View<'_>,
        outline: &Outline,
        price: Price,
        now: u64,
    ) -> Option<Cache<'_>> {
        let cache = self
            .cache_at(now, price)
            .filter(|_| self.model == view.model && self.continues(outline))?;
        Some(Cache {
            tokens: cache.tokens.min(outline.tokens()),
            ..cache
        })
    }

    /// What the provider has cached of the last request.
    pub fn cache_at(&self, now: u64, price: Price) -> Option<Cache<'_>> {
        (now < self.warm_until).then_some(Cache {
            price,
            tokens: self.tokens,
            requests: self.requests,
            entries: &self.entries,
        })
    }

    /// Follows a provider that caches only where a request ends. It had the first `intact` messages of this one cached.
    pub fn note_entry(&mut self, view: &View<'_>, outline: &Outline, intact: usize) {
        let entry = |messages: usize| CacheEntry {
            messages,
            tokens: outline.offsets[messages],
        };
        let opening = view
            .messages
            .iter()
            .take_while(|message| message.role == Role::System)
            .count();
        let earlier = self
            .entries
            .iter()
            .filter(|entry| (opening + 1..=intact).contains(&entry.messages));
        let earlier = earlier
            .clone()
            .skip(earlier.count().saturating_sub(LOOK_BACK))
            .copied();
        self.entries = [entry(opening)]
            .into_iter()
            .chain(earlier)
            .chain([entry(view.messages.len())])
            .collect();
    }

    /// Whether no compaction lies between.
    pub fn continues(&self, outline: &Outline) -> bool {
        self.summary == outline.turns.summary.map(|summary| summary.key)
    }

    pub fn stamp(&mut self, messages: usize, key: u64) {
        self.stamps.retain(|&(from, _)| from < messages);
        if self.stamp_at(messages) != key {
            self.stamps.push((messages, key));
        }
    }

    fn stamp_at(&self, message: usize) -> u64 {
        self.stamps[..self.stamps.partition_point(|&(from, _)| from <= message)]
            .last()
            .map_or(0, |&(_, key)| key)
    }

    pub fn has_edited(&self) -> bool {
        !self.stamps.is_empty()
    }

    /// Removes each thinking block that followed other changes than these, or all of them. Returns how many.
    pub fn remove_voided_thinking(&self, view: &View<'_>, changes: &mut Changes, all: bool) -> u64 {
        let (mut key, mut removed) = (changes.key_before(0), 0);
        for (index, message) in view.messages.iter().enumerate() {
            if all || key != self.stamp_at(index) {
                for (at, _) in message
                    .blocks
                    .iter()
                    .enumerate()
                    .filter(|(_, block)| matches!(block.part, Part::Thinking { .. }))
                {
                    changes
                        .message(index)
                        .blocks
                        .insert(at, BlockChange::Remove);
                    removed += 1;
                }
            }
            key = changes
                .messages
                .get(&index)
                .map_or(key, |change| change.fold_into(key, index));
        }
        removed
    }

    /// The first occurrence that the provider has seen otherwise.
    pub fn first_edit(&self, ledger: &Ledger) -> Option<Position> {
        ledger
            .live()
            .find(|record| record.since > self.at && record.at.message < self.messages)
            .map(|record| record.at)
    }

    /// One mark finds the prefix that an edit leaves unchanged. The others keep that prefix cached for the next edits.
    pub fn cache_marks(&self, ledger: &Ledger, selection: &Selection) -> Vec<Position> {
        let will_leave = |record: &&Record| {
            record.is_sent()
                && record.presence != Presence::Fixed
                && !record.outlasts_turn(selection)
        };
        let due = |fate| {
            ledger
                .live()
                .filter(will_leave)
                .find(|record| record.fate == Some(fate))
                .map(|record| record.at)
        };
        [self.first_edit(ledger), due(Fate::Sent), due(Fate::Waiting)]
            .into_iter()
            .flatten()
            .collect()
    }
}
