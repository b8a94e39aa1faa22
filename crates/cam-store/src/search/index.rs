//! The index of words: the tables `search_words` and `outdated_search_blocks`.
//!
//! Entries are indexed in blocks of 64, so that one integer says which of them have a word. A
//! block's words are spread over short rows by their first two characters, and the rows with the same
//! characters in all blocks are one shard. To find a prefix is therefore to read one shard. That holds
//! for a single letter too, since "s " is stored as a word of each entry that has a longer word with s.
//!
//! A block is never edited. A change only marks it as outdated, which is all that a request pays.
//! It is built again from its texts later, and until then each search does that in memory.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    iter,
};

use cam_core::{
    search::{Fit, Place, Term},
    storage::Result,
};
use rusqlite::params;

use super::texts::Entry;
use crate::{database::Sqlite, rows::Rows};

const BLOCK_SIZE: Entry = 64;
/// The words with one initial are spread over this many shards by their second character.
const SHARDS_BY_SECOND: Shard = 8;
const ASCII_CHARACTERS: usize = 128;

/// The number of a block.
pub(super) type Block = i64;
/// Some of a block's entries, with one bit for each.
pub(super) type EntrySet = u64;
/// The number of a shard.
type Shard = i64;

/// Returns an entry's block, and the set there that has only this entry.
pub(super) fn locate(entry: Entry) -> (Block, EntrySet) {
    (entry / BLOCK_SIZE, 1 << (entry % BLOCK_SIZE))
}

/// Returns the entries in a set, each with the set that has only this entry.
pub(super) fn entries_in(
    block: Block,
    mut set: EntrySet,
) -> impl Iterator<Item = (Entry, EntrySet)> {
    iter::from_fn(move || {
        if set == 0 {
            return None;
        }
        let position = set.trailing_zeros();
        set &= set - 1;
        Some((block * BLOCK_SIZE + Entry::from(position), 1 << position))
    })
}

/// The entries of one block that match one term, for each place.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Matches {
    whole: [EntrySet; Place::ALL.len()],
    start: [EntrySet; Place::ALL.len()],
}

impl Matches {
    pub fn at(&self, place: Place, fit: Fit) -> EntrySet {
        match fit {
            Fit::Whole => self.whole[place as usize],
            Fit::Start => self.start[place as usize],
        }
    }

    /// Keeps, for each place, only the entries that `allowed` gives.
    pub fn restrict(&mut self, allowed: impl Fn(Place) -> EntrySet) {
        for place in Place::ALL {
            self.whole[place as usize] &= allowed(place);
            self.start[place as usize] &= allowed(place);
        }
    }

    /// Adds the entries that match a term in a row of words.
    fn add_from(&mut self, mut row: &[u8], term: &Term) {
        while let Some((word, place, entries)) = read_word(&mut row) {
            match term.fit(word, place) {
                Some(Fit::Whole) => self.whole[place as usize] |= entries,
                Some(Fit::Start) => self.start[place as usize] |= entries,
                None => {}
            }
        }
    }
}

/// A word is stored as its length, its place, its bytes and its entries.
fn write_word(row: &mut Vec<u8>, word: &str, place: Place, entries: EntrySet) {
    let length = u8::try_from(word.len()).expect("words are cut to a few dozen characters");
    row.extend([length, place as u8]);
    row.extend(word.as_bytes());
    row.extend(entries.to_le_bytes());
}

fn read_word<'a>(row: &mut &'a [u8]) -> Option<(&'a [u8], Place, EntrySet)> {
    let (&[length, place], rest) = row.split_first_chunk()?;
    let (word, rest) = rest.split_at_checked(length.into())?;
    let (entries, rest) = rest.split_first_chunk()?;
    *row = rest;
    let place = *Place::ALL.get(usize::from(place))?;
    Some((word, place, EntrySet::from_le_bytes(*entries)))
}

/// Returns the shard that has a word at a place.
fn shard_of(word: &str, place: Place) -> Shard {
    // Each ASCII character is an initial of its own, and all the others share 128 more.
    let initial = match word.chars().next().map_or(0, u32::from) {
        ascii @ ..128 => ascii,
        other => 128 + other % 128,
    };
    let within_initial = match *word.as_bytes() {
        // Its second character may have been misread.
        _ if place == Place::RecognizedText => SHARDS_BY_SECOND,
        [first, second, ..] if first.is_ascii() => Shard::from(second) % SHARDS_BY_SECOND,
        _ => Shard::from(b' ') % SHARDS_BY_SECOND,
    };
    Shard::from(initial) * (SHARDS_BY_SECOND + 1) + within_initial
}

/// Returns each shard that may have a match, with the indexes of the terms that it may match.
fn shards_for(terms: &[Term]) -> BTreeMap<Shard, Vec<usize>> {
    let mut shards = BTreeMap::<Shard, Vec<usize>>::new();
    for (index, term) in terms.iter().enumerate() {
        for place in [Place::Conversation, Place::RecognizedText] {
            let shard = shard_of(&term.word, place);
            shards.entry(shard).or_default().push(index);
        }
    }
    shards
}

/// The rows of one shard are neighbours, in the order in which a search reads them.
fn row_key(shard: Shard, block: Block) -> i64 {
    shard << 32 | block
}

impl Rows<'_> {
    /// Notes that one of an attachment's texts has changed.
    pub(crate) fn mark_for_indexing(&self, key: i64) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO outdated_search_blocks
            SELECT entry / ?, random() FROM search_texts WHERE attachment = ?";
        self.execute(sql, [BLOCK_SIZE, key])?;
        Ok(())
    }

    /// Deletes an attachment's texts, and at once the block that has its words.
    pub(crate) fn delete_from_search(&self, key: i64) -> Result<()> {
        self.delete_indexed_words(key)?;
        self.execute("DELETE FROM search_texts WHERE attachment = ?", [key])?;
        Ok(())
    }

    /// Deletes the block that has an attachment's words, and marks it to be built again.
    pub(super) fn delete_indexed_words(&self, key: i64) -> Result<()> {
        self.mark_for_indexing(key)?;
        let sql = "DELETE FROM search_words
            WHERE block = (SELECT entry / ? FROM search_texts WHERE attachment = ?)";
        self.execute(sql, [BLOCK_SIZE, key])?;
        Ok(())
    }

    fn outdated_blocks(&self) -> Result<HashSet<Block>> {
        let sql = "SELECT block FROM outdated_search_blocks";
        let blocks = self.all(sql, [], |row| row.get(0))?;
        Ok(blocks.into_iter().collect())
    }

    /// Returns, for each of these blocks, the matches of each term. The blocks must be in order.
    pub(super) fn find_in_blocks(
        &self,
        blocks: &[Block],
        terms: &[Term],
    ) -> Result<Vec<Vec<Matches>>> {
        let (Some(&first), Some(&last)) = (blocks.first(), blocks.last()) else {
            return Ok(Vec::new());
        };
        let shards = shards_for(terms);
        let outdated = self.outdated_blocks()?;
        let mut found = vec![vec![Matches::default(); terms.len()]; blocks.len()];
        let mut search_row = |position: usize, shard: Shard, row: &[u8]| {
            for &index in &shards[&shard] {
                found[position][index].add_from(row, &terms[index]);
            }
        };
        for &shard in shards.keys() {
            let sql = "SELECT block, words FROM search_words WHERE key BETWEEN ? AND ?";
            self.all(sql, [row_key(shard, first), row_key(shard, last)], |row| {
                let block = row.get(0)?;
                if let Ok(position) = blocks.binary_search(&block)
                    && !outdated.contains(&block)
                {
                    search_row(position, shard, row.get_ref(1)?.as_blob()?);
                }
                Ok(())
            })?;
        }
        for block in outdated {
            if let Ok(position) = blocks.binary_search(&block) {
                for (shard, row) in self.build_block(block, |shard| shards.contains_key(&shard))? {
                    search_row(position, shard, &row);
                }
            }
        }
        Ok(found)
    }

    /// Makes the wanted rows of a block from its texts.
    fn build_block(
        &self,
        block: Block,
        is_wanted: impl Fn(Shard) -> bool,
    ) -> Result<BTreeMap<Shard, Vec<u8>>> {
        let mut words: [HashMap<String, EntrySet>; Place::ALL.len()] = Default::default();
        let mut initials = [[0; ASCII_CHARACTERS]; Place::ALL.len()];
        for (entry, alone) in entries_in(block, EntrySet::MAX) {
            for text in self.texts_of(entry)? {
                text.for_each_word(|word, place, _| {
                    if let &[initial, _, ..] = word.as_bytes()
                        && initial.is_ascii()
                    {
                        initials[place as usize][usize::from(initial)] |= alone;
                    }
                    if !is_wanted(shard_of(word, place)) {
                        return;
                    }
                    match words[place as usize].get_mut(word) {
                        Some(entries) => *entries |= alone,
                        None => _ = words[place as usize].insert(word.to_owned(), alone),
                    }
                });
            }
        }
        let mut rows = BTreeMap::new();
        for place in Place::ALL {
            let words = &mut words[place as usize];
            for (initial, entries) in ('\0'..).zip(initials[place as usize]) {
                if entries != 0 {
                    words.insert(format!("{initial} "), entries);
                }
            }
            for (word, &mut entries) in words {
                let shard = shard_of(word, place);
                if is_wanted(shard) {
                    write_word(rows.entry(shard).or_default(), word, place, entries);
                }
            }
        }
        Ok(rows)
    }
}

impl Sqlite {
    /// Builds the outdated blocks of the search index. Search is right without this, but slower.
    pub fn update_search_index(&self) -> Result<()> {
        for block in self.read(|rows| rows.outdated_blocks())? {
            // Requests wait for a write, so the block is built before that begins.
            let (change, built) = self.read(|rows| {
                let sql = "SELECT change FROM outdated_search_blocks WHERE block = ?";
                let change: Option<i64> = rows.first(sql, [block], |row| row.get(0))?;
                Ok((change, rows.build_block(block, |_| true)?))
            })?;
            self.write(|rows| {
                let sql = "DELETE FROM outdated_search_blocks WHERE block = ? AND change = ?";
                // It has changed again, and what was built may hold words that are now forgotten.
                if rows.execute(sql, params![block, change])? == 0 {
                    return Ok(());
                }
                rows.execute("DELETE FROM search_words WHERE block = ?", [block])?;
                for (&shard, words) in &built {
                    let row = params![row_key(shard, block), block, words];
                    rows.execute("INSERT INTO search_words VALUES (?, ?, ?)", row)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
