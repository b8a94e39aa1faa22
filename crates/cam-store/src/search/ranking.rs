//! Decides which entries are hits, and in what order.

use std::cmp::Reverse;

use cam_core::search::{Fit, Place, Query, Term};

use super::{
    index::{Block, EntrySet, Matches, entries_in},
    texts::Entry,
};

/// What one block has of a query.
pub(super) struct BlockMatches {
    pub block: Block,
    /// The matches of each term, in the query's order.
    pub by_term: Vec<Matches>,
}

/// An entry that is a hit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ranked {
    pub entry: Entry,
    pub score: f32,
}

/// How much of a query a hit must have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Required {
    AllWords,
    AnyWord,
}

/// Returns the hits, best first.
pub(super) fn rank(query: &Query, blocks: &[BlockMatches], required: Required) -> Vec<Ranked> {
    let rarities = rarities(query, blocks);
    let mut ranked = Vec::new();
    for matches in blocks {
        let hits = matches.hits(query, required);
        if hits == 0 {
            continue;
        }
        let mut scores = [0.0; EntrySet::BITS as usize];
        for (index, term) in query.terms.iter().enumerate() {
            // Each hit counts a term once, where it counts the most.
            let mut unscored = hits;
            for (weight, set) in weighted_sets(term, &matches.by_term[index], hits) {
                for (_, alone) in entries_in(matches.block, set & unscored) {
                    scores[alone.trailing_zeros() as usize] += weight * rarities[index];
                }
                unscored &= !set;
            }
        }
        ranked.extend(
            entries_in(matches.block, hits).map(|(entry, alone)| Ranked {
                entry,
                score: scores[alone.trailing_zeros() as usize],
            }),
        );
    }
    sort(&mut ranked);
    ranked
}

/// Puts the best first, and of equals the latest.
pub(super) fn sort(ranked: &mut [Ranked]) {
    // The bits of positive numbers are in the same order as the numbers, and quicker to compare.
    ranked.sort_unstable_by_key(|hit| Reverse((hit.score.to_bits(), hit.entry)));
}

impl BlockMatches {
    fn hits(&self, query: &Query, required: Required) -> EntrySet {
        let mut with_all = EntrySet::MAX;
        let mut with_any = 0;
        let mut by_term = self.by_term.iter();
        for group in query.terms.chunk_by(|a, b| a.group == b.group) {
            let mut with_group = EntrySet::MAX;
            for (term, matches) in group.iter().zip(&mut by_term) {
                with_group &= holders(term, matches);
            }
            with_all &= with_group;
            with_any |= with_group;
        }
        match required {
            Required::AllWords => with_all & with_any,
            Required::AnyWord => with_any,
        }
    }
}

/// Returns the ways in which a term can match.
fn ways(term: &Term) -> impl Iterator<Item = (Place, Fit)> {
    let fits = [Fit::Whole, Fit::Start].into_iter();
    fits.filter(|&fit| term.accepts(fit))
        .flat_map(|fit| Place::ALL.map(|place| (place, fit)))
}

/// Returns the entries that have a term anywhere.
fn holders(term: &Term, matches: &Matches) -> EntrySet {
    ways(term).fold(0, |set, (place, fit)| set | matches.at(place, fit))
}

/// Returns the hits that match in each way, with what that counts, the highest first.
fn weighted_sets(term: &Term, matches: &Matches, hits: EntrySet) -> Vec<(f32, EntrySet)> {
    let mut sets: Vec<_> = ways(term)
        .map(|(place, fit)| (place.weight(fit), matches.at(place, fit) & hits))
        .filter(|&(_, set)| set != 0)
        .collect();
    sets.sort_by(|a, b| b.0.total_cmp(&a.0));
    sets
}

/// Returns how much each term counts, which is more for a rare one.
fn rarities(query: &Query, blocks: &[BlockMatches]) -> Vec<f32> {
    let searched = blocks.len() as f32 * EntrySet::BITS as f32;
    let rarity = |(index, term)| {
        let sets = blocks
            .iter()
            .map(|block| holders(term, &block.by_term[index]));
        let count: u32 = sets.map(EntrySet::count_ones).sum();
        (1.0 + searched / (1 + count) as f32).ln()
    };
    query.terms.iter().enumerate().map(rarity).collect()
}
