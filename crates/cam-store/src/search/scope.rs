//! Says which attachments a search covers, and which of their texts.

use std::collections::BTreeMap;

use cam_core::{keys::FamilyKey, search::Place, storage::Result};
use rusqlite::params;

use super::{
    index::{Block, EntrySet, locate},
    texts::Entry,
};
use crate::{
    attachments::{row_key, row_keys},
    rows::{Rows, to_json},
};

/// The attachments that a search covers.
#[derive(Debug, Clone, Copy)]
pub enum Scope<'a> {
    /// All of them.
    Everything,
    /// Those of one family, and some more.
    Family {
        /// The family.
        family: FamilyKey,
        /// The numbers of those of its attachments that are left out.
        hidden: &'a [u32],
        /// Attachments of other families, each by the number of its ID there. They are found by
        /// the words around them, but those are not shown. Their IDs do not match.
        shared: &'a [(FamilyKey, u32)],
    },
}

impl Scope<'_> {
    /// Returns the scope of one family alone.
    pub fn family(family: FamilyKey) -> Self {
        Self::Family {
            family,
            hidden: &[],
            shared: &[],
        }
    }
}

/// A scope in terms of the index.
pub(super) struct Covered(pub BTreeMap<Block, CoveredEntries>);

/// The entries of one block that a scope covers.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct CoveredEntries {
    own: EntrySet,
    shared: EntrySet,
}

impl CoveredEntries {
    /// Returns them all. Any of their words may match.
    pub fn all(self) -> EntrySet {
        self.own | self.shared
    }

    /// Returns the entries whose words at a place may be shown.
    pub fn at(self, place: Place) -> EntrySet {
        if place.is_shared() {
            self.own | self.shared
        } else {
            self.own
        }
    }
}

impl Covered {
    /// Returns whether an entry's words at a place may be shown.
    pub fn allows(&self, entry: Entry, place: Place) -> bool {
        let (block, alone) = locate(entry);
        let covered = self.0.get(&block);
        covered.is_some_and(|covered| covered.at(place) & alone != 0)
    }
}

impl Rows<'_> {
    pub(super) fn covered_by(&self, scope: Scope<'_>) -> Result<Covered> {
        let mut blocks = BTreeMap::<Block, CoveredEntries>::new();
        let Scope::Family {
            family,
            hidden,
            shared,
        } = scope
        else {
            let sql = "SELECT coalesce(max(entry), 0) FROM search_texts";
            let last_entry = self.first(sql, [], |row| row.get(0))?.unwrap_or(0);
            let (last_block, _) = locate(last_entry);
            for block in 0..=last_block {
                blocks.entry(block).or_default().own = EntrySet::MAX;
            }
            return Ok(Covered(blocks));
        };
        let sql = "SELECT entry FROM search_texts WHERE attachment BETWEEN ? AND ?
            AND attachment & 0xffffffff NOT IN (SELECT value FROM json_each(?))";
        let keys = row_keys(family);
        let values = params![keys.start(), keys.end(), to_json(&hidden)];
        for entry in self.all(sql, values, |row| row.get(0))? {
            let (block, alone) = locate(entry);
            blocks.entry(block).or_default().own |= alone;
        }
        for &(other, number) in shared {
            let sql = "SELECT entry FROM search_texts WHERE attachment = ?";
            if let Some(entry) = self.first(sql, [row_key(other, number)], |row| row.get(0))? {
                let (block, alone) = locate(entry);
                blocks.entry(block).or_default().shared |= alone;
            }
        }
        Ok(Covered(blocks))
    }
}
