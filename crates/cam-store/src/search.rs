//! Ranked search over notes, feedback, names and the words around each attachment.
//!
//! SQLite's tokenizers miss short Chinese words, so each such character is indexed as a word of its
//! own and is looked up within a phrase.

use cam_api::AttachmentId;
use cam_core::{keys::FamilyKey, notes::StoredNote, state::StoredAttachment, storage::Result};
use rusqlite::params;

use crate::{
    attachments::{row_key, row_keys},
    rows::{Rows, from_json},
};

const MAX_TERMS: usize = 16;
const MAX_TERM_LENGTH: usize = 64;
/// Only this many of a query's newest matches are ranked, which bounds what a common word costs.
const MAX_RANKED: u32 = 1000;
/// These match nearly everything, and so tell nothing.
const STOP_WORDS: [&str; 16] = [
    "a", "an", "and", "for", "in", "is", "it", "of", "on", "one", "that", "the", "to", "was",
    "which", "with",
];

impl Rows<'_> {
    /// Brings the search index up to date with an attachment's row.
    pub(crate) fn index_for_search(&self, key: i64) -> Result<()> {
        let sql = "SELECT note, coalesce(name, ''), words || ' ' || reply || ' ' || source FROM attachments WHERE key = ?";
        let found = self.first(sql, [key], |row| {
            let note = from_json::<StoredNote>(row, 0)?.note.unwrap_or_default();
            let mut note_parts = Vec::from_iter(note.kind);
            note_parts.extend(note.name);
            note_parts.push(note.text);
            note_parts.extend(note.feedback);
            Ok([note_parts.join(" "), row.get(1)?, row.get(2)?])
        })?;
        let Some(columns) = found else {
            return Ok(());
        };
        let [note, name, words] = columns.map(|text| space_out(&text));
        let sql = "INSERT OR REPLACE INTO search (rowid, note, name, words) VALUES (?, ?, ?, ?)";
        self.execute(sql, params![key, note, name, words])?;
        Ok(())
    }

    /// Searches one family or all. Any text is a valid query.
    ///
    /// Matches of all the words in a note or a name come first, then those of all the words
    /// anywhere, and then those of any word.
    pub fn search(
        &self,
        query: &str,
        family: Option<FamilyKey>,
        limit: usize,
    ) -> Result<Vec<StoredAttachment>> {
        let mut keys = Vec::new();
        // A bare number is more likely a word of the user's than an ID.
        if let Some(family) = family
            && query.contains(char::is_alphabetic)
            && let Ok(id) = query.parse::<AttachmentId>()
        {
            keys.push(row_key(family, id.number));
        }
        let scope = family.map_or(0..=i64::MAX, row_keys);
        for expression in expressions(query) {
            if keys.len() >= limit {
                break;
            }
            let sql = "SELECT key FROM (
                    SELECT rowid AS key, bm25(search, 4, 3, 1) AS score FROM search
                    WHERE search MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?
                ) ORDER BY score, key DESC LIMIT ?";
            let values = params![
                expression,
                scope.start(),
                scope.end(),
                MAX_RANKED,
                limit as u32
            ];
            for key in self.all(sql, values, |row| row.get(0))? {
                if !keys.contains(&key) {
                    keys.push(key);
                }
            }
        }
        let mut found = Vec::new();
        for key in keys.into_iter().take(limit) {
            found.extend(self.attachment_at(key)?);
        }
        Ok(found)
    }
}

/// Returns whether a character is of a script that puts no spaces between words.
fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{323af}')
}

fn space_out(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unspaced(character) {
            spaced.extend([' ', character, ' ']);
        } else {
            spaced.push(character);
        }
    }
    spaced
}

/// Splits a query into runs of letters and digits, each in one kind of script.
fn terms(query: &str) -> Vec<Vec<char>> {
    let characters: Vec<char> = query
        .chars()
        .take(MAX_TERMS * MAX_TERM_LENGTH)
        .flat_map(char::to_lowercase)
        .collect();
    let mut terms: Vec<Vec<char>> = characters
        .split(|character| !character.is_alphanumeric())
        .flat_map(|word| word.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)))
        .map(|term| term.iter().copied().take(MAX_TERM_LENGTH).collect())
        .collect();
    let is_telling = |term: &Vec<char>| !STOP_WORDS.contains(&String::from_iter(term).as_str());
    if terms.iter().any(is_telling) {
        terms.retain(is_telling);
    }
    terms.truncate(MAX_TERMS);
    terms
}

/// Returns the full-text queries to try, from the strictest. Only quoted terms reach them.
fn expressions(query: &str) -> Vec<String> {
    let terms = terms(query);
    let Some(last) = terms.last() else {
        return Vec::new();
    };
    let phrase = |term: &[char]| format!("\"{}\"", space_out(&String::from_iter(term)).trim());
    let phrases: Vec<_> = terms.iter().map(|term| phrase(term)).collect();
    let mut all_words = phrases.join(" AND ");
    // The last word may be half typed.
    if last.len() >= 2 && last.iter().all(char::is_ascii_alphabetic) {
        all_words.push('*');
    }
    let mut expressions = vec![format!("{{note name}} : ({all_words})"), all_words];

    // A run of Chinese is several words, most of which have two characters.
    let word_length = |term: &[char]| {
        if is_unspaced(term[0]) {
            term.len().min(2)
        } else {
            term.len()
        }
    };
    let words = terms
        .iter()
        .flat_map(|term| term.windows(word_length(term)));
    let any_word: Vec<_> = words.take(MAX_TERMS * 2).map(phrase).collect();
    if any_word.len() > 1 {
        expressions.push(any_word.join(" OR "));
    }
    expressions
}
