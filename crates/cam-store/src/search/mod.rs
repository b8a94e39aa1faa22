//! Ranked search over IDs, names, notes, feedback and the words around each attachment.
//!
//! The core's `search` says what matches. [`texts`] has the texts, [`index`] finds a word in all of
//! them, and [`ranking`] puts the hits in order.

mod index;
mod ranking;
mod scope;
mod texts;

use std::collections::{HashMap, HashSet};

use cam_api::{AttachmentId, Excerpt, Kind, Piece, SearchField};
use cam_core::{
    keys::FamilyKey,
    request::PDF,
    search::{Place, Query, Text, excerpts},
    state::StoredAttachment,
    storage::Result,
};
use memchr::memmem::Finder;
use ranking::{BlockMatches, Ranked, Required, rank};
use rusqlite::params;
use scope::Covered;
pub use scope::Scope;
use texts::Entry;

use crate::rows::Rows;

/// This many of the best hits are read to see whether the words stand together in them.
const CHECKED_FOR_PHRASE: usize = 200;
/// How much more a hit counts if they do.
const PHRASE_FACTOR: f32 = 1.5;

/// What to search for, and which of the hits to return.
#[derive(Debug, Clone, Copy)]
pub struct Search<'a> {
    /// What was typed. Any text is valid.
    pub query: &'a str,
    /// Where to look.
    pub scope: Scope<'a>,
    /// How many of the best hits to pass over.
    pub offset: usize,
    /// The most hits to return.
    pub limit: usize,
}

/// One page of a search's hits.
#[derive(Debug, Clone)]
pub struct SearchPage {
    /// The hits, best first.
    pub hits: Vec<SearchHit>,
    /// How many hits there are on all pages.
    pub total: usize,
    /// Whether nothing has all the words, so that the hits have only some of them.
    pub is_partial: bool,
}

/// An attachment that a search has found.
#[derive(Debug, Clone)]
pub struct SearchHit {
    /// Its family.
    pub family: FamilyKey,
    /// The attachment. If it is only shared with the scope, it has no words of its conversation.
    pub attachment: StoredAttachment,
    /// The words that matched.
    pub matches: Vec<Excerpt>,
}

impl Rows<'_> {
    /// Finds attachments.
    ///
    /// A query that is an ID or a file name finds what has it, and nothing else. Otherwise the hits
    /// are what has all the words. Only if nothing does are they what has any of them.
    pub fn search(&self, search: Search<'_>) -> Result<SearchPage> {
        let mut query = Query::new(search.query);
        let covered = self.covered_by(search.scope)?;
        let with_id = self.entries_with_id(query.id(), &covered)?;
        let with_name = self.entries_named(query.file_name(), &covered)?;
        let is_identified = !with_name.is_empty() || (query.is_only_an_id() && !with_id.is_empty());

        let mut entries = [with_id.as_slice(), &with_name].concat();
        let with_id: HashSet<Entry> = with_id.into_iter().collect();
        let mut is_partial = false;
        let mut texts_read = HashMap::new();
        if !is_identified {
            let (mut ranked, required) = self.rank_by_words(&mut query, &covered)?;
            if required == Required::AllWords
                && let Some(phrase) = query.phrase()
            {
                let checked = ranked.len().min(CHECKED_FOR_PHRASE);
                texts_read = self.favour_phrase(&phrase, &mut ranked[..checked], &covered)?;
            }
            is_partial = required == Required::AnyWord && !ranked.is_empty();
            let by_words = ranked.iter().map(|hit| hit.entry);
            entries.extend(by_words.filter(|entry| !with_id.contains(entry)));
        }

        let mut hits = Vec::new();
        for &entry in entries.iter().skip(search.offset).take(search.limit) {
            let Some(mut hit) = self.hit_at(entry, &covered)? else {
                continue;
            };
            hit.matches = if with_id.contains(&entry) {
                vec![excerpt_of_id(hit.attachment.id)]
            } else if let Some(texts) = texts_read.get(&entry) {
                excerpts(&query, texts)
            } else {
                excerpts(&query, &self.covered_texts(entry, &covered)?)
            };
            hits.push(hit);
        }
        Ok(SearchPage {
            hits,
            total: entries.len(),
            is_partial,
        })
    }

    /// Returns the entries with an ID, latest first.
    fn entries_with_id(&self, id: Option<AttachmentId>, covered: &Covered) -> Result<Vec<Entry>> {
        let Some(id) = id else {
            return Ok(Vec::new());
        };
        let sql = "SELECT entry FROM families f
            CROSS JOIN attachments a ON a.key = (f.key << 32) + ?
            JOIN contents USING (digest) JOIN search_texts ON attachment = a.key
            WHERE (facts ->> 'media_type' IS ?) = ? ORDER BY entry DESC";
        let values = params![id.number, PDF, id.kind == Kind::Pdf];
        let mut entries = self.all(sql, values, |row| row.get(0))?;
        // An ID means something only in its own conversations.
        entries.retain(|&entry| covered.allows(entry, Place::Conversation));
        Ok(entries)
    }

    /// Returns the entries with a file name, latest first.
    fn entries_named(&self, name: Option<&str>, covered: &Covered) -> Result<Vec<Entry>> {
        let Some(name) = name else {
            return Ok(Vec::new());
        };
        let sql = "SELECT entry FROM attachments CROSS JOIN search_texts ON attachment = key
            WHERE name = ? COLLATE NOCASE ORDER BY entry DESC";
        let mut entries = self.all(sql, [name], |row| row.get(0))?;
        entries.retain(|&entry| covered.allows(entry, Place::Name));
        Ok(entries)
    }

    /// Loosens the query until it has hits. Returns them, and how much of the query they have.
    fn rank_by_words(
        &self,
        query: &mut Query,
        covered: &Covered,
    ) -> Result<(Vec<Ranked>, Required)> {
        let mut blocks = self.find_terms(query, covered)?;
        let mut ranked = rank(query, &blocks, Required::AllWords);
        if ranked.is_empty() {
            query.loosen();
            // Loosening finds no other words, except in recognised text.
            if self.exists("SELECT 1 FROM page_texts", [])? {
                blocks = self.find_terms(query, covered)?;
            }
            ranked = rank(query, &blocks, Required::AllWords);
        }
        if ranked.is_empty() && query.id().is_none() {
            return Ok((rank(query, &blocks, Required::AnyWord), Required::AnyWord));
        }
        Ok((ranked, Required::AllWords))
    }

    fn find_terms(&self, query: &Query, covered: &Covered) -> Result<Vec<BlockMatches>> {
        let numbers: Vec<_> = covered.0.keys().copied().collect();
        let found = self.find_in_blocks(&numbers, &query.terms)?;
        // An ID that nothing has can still start a file name, such as IMG-2045.jpg.
        let is_for_names = query.is_only_an_id();
        let mut blocks = Vec::new();
        for ((&block, entries), mut by_term) in covered.0.iter().zip(found) {
            for matches in &mut by_term {
                matches.restrict(|place| match place {
                    Place::Name => entries.at(place),
                    _ if is_for_names => 0,
                    _ => entries.all(),
                });
            }
            blocks.push(BlockMatches { block, by_term });
        }
        Ok(blocks)
    }

    /// The index does not know the order of words, and a long text has many pairs by chance.
    /// Returns the texts that it has read, since the excerpts need them again.
    fn favour_phrase(
        &self,
        phrase: &str,
        ranked: &mut [Ranked],
        covered: &Covered,
    ) -> Result<HashMap<Entry, Vec<Text>>> {
        // Changing the case of other scripts is slow, and Chinese has none.
        let has_other_case = phrase
            .chars()
            .any(|letter| !letter.is_ascii() && letter.is_lowercase());
        let lower_case = if has_other_case {
            str::to_lowercase
        } else {
            str::to_ascii_lowercase
        };
        let finder = Finder::new(phrase);
        let has_phrase = |text: &Text| finder.find(lower_case(&text.content).as_bytes()).is_some();
        let mut texts_read = HashMap::new();
        for hit in ranked.iter_mut() {
            let texts = self.covered_texts(hit.entry, covered)?;
            if texts.iter().any(has_phrase) {
                hit.score *= PHRASE_FACTOR;
            }
            texts_read.insert(hit.entry, texts);
        }
        ranking::sort(ranked);
        Ok(texts_read)
    }

    fn covered_texts(&self, entry: Entry, covered: &Covered) -> Result<Vec<Text>> {
        let mut texts = self.texts_of(entry)?;
        texts.retain(|text| covered.allows(entry, Place::of(text)));
        Ok(texts)
    }

    /// Returns an entry's hit, as yet without its excerpts.
    fn hit_at(&self, entry: Entry, covered: &Covered) -> Result<Option<SearchHit>> {
        let sql = "SELECT attachment FROM search_texts WHERE entry = ?";
        let Some(key) = self.first(sql, [entry], |row| row.get::<_, i64>(0))? else {
            return Ok(None);
        };
        let Some(mut attachment) = self.attachment_at(key)? else {
            return Ok(None);
        };
        if !covered.allows(entry, Place::Conversation) {
            attachment.origin.words.clear();
            attachment.origin.reply.clear();
        }
        Ok(Some(SearchHit {
            family: FamilyKey(key >> 32),
            attachment,
            matches: Vec::new(),
        }))
    }
}

fn excerpt_of_id(id: AttachmentId) -> Excerpt {
    Excerpt {
        field: SearchField::Id,
        pieces: vec![Piece {
            text: id.to_string(),
            matched: true,
        }],
    }
}
