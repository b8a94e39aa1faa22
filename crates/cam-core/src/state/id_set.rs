//! A compact set of attachment IDs.

use std::ops::RangeInclusive;

use cam_api::AttachmentId;
use rangemap::RangeInclusiveSet;
use serde::{Deserialize, Serialize};

/// A set of one family's attachments, by the numbers of their IDs. It is kept as ranges, and IDs
/// are handed out in order, so thousands of them usually take a few bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdSet(RangeInclusiveSet<u32>);

impl IdSet {
    /// Returns whether the set has this attachment.
    pub fn contains(&self, id: AttachmentId) -> bool {
        self.contains_number(id.number)
    }

    /// Returns whether the set has the attachment with this number.
    pub fn contains_number(&self, number: u32) -> bool {
        self.0.contains(&number)
    }

    /// Adds an attachment.
    pub fn insert(&mut self, id: AttachmentId) {
        self.insert_number(id.number);
    }

    /// Adds the attachment with this number.
    pub fn insert_number(&mut self, number: u32) {
        if !self.contains_number(number) {
            self.0.insert(number..=number);
        }
    }

    /// Takes an attachment out.
    pub fn remove(&mut self, id: AttachmentId) {
        if self.contains(id) {
            self.0.remove(id.number..=id.number);
        }
    }

    /// Adds all the attachments of another set.
    pub fn add_all(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    /// Returns the attachments that are in this set and not in another.
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        for range in other.0.iter() {
            rest.0.remove(range.clone());
        }
        rest
    }

    /// Returns the numbers in order.
    pub fn numbers(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.0.iter().cloned().flatten()
    }

    /// Returns the runs of consecutive numbers, in order.
    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<u32>> {
        self.0.iter().cloned()
    }

    /// Returns how many attachments the set has.
    pub fn len(&self) -> u32 {
        self.0
            .iter()
            .map(|range| range.end() - range.start() + 1)
            .sum()
    }

    /// Returns whether the set has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<AttachmentId> for IdSet {
    fn from_iter<Ids: IntoIterator<Item = AttachmentId>>(ids: Ids) -> Self {
        let mut set = Self::default();
        set.extend(ids);
        set
    }
}

impl Extend<AttachmentId> for IdSet {
    fn extend<Ids: IntoIterator<Item = AttachmentId>>(&mut self, ids: Ids) {
        for id in ids {
            self.insert(id);
        }
    }
}
