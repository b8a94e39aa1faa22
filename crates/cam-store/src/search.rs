//! Ranked search over notes, feedback, names and the words around each attachment.
//!
//! SQLite's tokenizers miss short Chinese words, so each such character is indexed as a word and looked up in a phrase.

use cam_api::AttachmentId;
use cam_core::notes::Noted;
use rusqlite::params;

use crate::{
    Db, Found, Result,
    attachments::{key_of, keys_of},
    from_json,
};

const MAX_TERMS: usize = 16;
const MAX_TERM: usize = 64;
/// Of the matches for one query, only so many of the newest are ranked, which bounds what a common word costs.
const RANKED: u32 = 1000;
/// They match nearly everything, and so tell nothing.
const STOP_WORDS: [&str; 16] = [
    "a", "an", "and", "for", "in", "is", "it", "of", "on", "one", "that", "the", "to", "was",
    "which", "with",
];

impl Db<'_> {
    pub(crate) fn index(&self, key: i64) -> Result<()> {
        let sql = "SELECT note, coalesce(name, ''), words || ' ' || reply || ' ' || source FROM attachments WHERE key = ?";
        let texts = self.one(sql, [key], |row| {
            Ok((
                from_json::<Noted>(row, 0)?,
                row.get::<_, String>(1)?,
                row.get::<_, String>(2)?,
            ))
        })?;
        let Some((noted, name, words)) = texts else {
            return Ok(());
        };
        let note = noted.note.unwrap_or_default();
        let note = note
            .kind
            .into_iter()
            .chain(note.name)
            .chain([note.text])
            .chain(note.feedback)
            .collect::<Vec<_>>()
            .join(" ");
        let sql = "INSERT OR REPLACE INTO search (rowid, note, name, words) VALUES (?, ?, ?, ?)";
        self.run(
            sql,
            params![key, spaced(&note), spaced(&name), spaced(&words)],
        )
        .map(drop)
    }

    /// Best first: all words in the note or the name, then all words anywhere, then any. Any text is a valid query.
    pub fn search(&self, query: &str, family: Option<i64>, limit: usize) -> Result<Vec<Found>> {
        let named = family.zip(
            query
                .parse::<AttachmentId>()
                .ok()
                .filter(|_| query.contains(char::is_alphabetic)),
        );
        let mut keys: Vec<_> = named
            .map(|(family, id)| key_of(family, id.number))
            .into_iter()
            .collect();
        let scope = family.map_or(0..=i64::MAX, keys_of);
        for expression in expressions(query) {
            if keys.len() >= limit {
                break;
            }
            let sql = "SELECT key FROM (SELECT rowid AS key, bm25(search, 4, 3, 1) AS score FROM search
                WHERE search MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?) ORDER BY score, key DESC LIMIT ?";
            let found: Vec<i64> = self.all(
                sql,
                params![expression, scope.start(), scope.end(), RANKED, limit as u32],
                |row| row.get(0),
            )?;
            let new: Vec<_> = found
                .into_iter()
                .filter(|key| !keys.contains(key))
                .collect();
            keys.extend(new);
        }
        let found = keys
            .into_iter()
            .take(limit)
            .map(|key| self.found(key..=key));
        Ok(found.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// Scripts that put no spaces between words.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

fn spaced(text: &str) -> String {
    text.chars()
        .flat_map(|c| {
            if is_unspaced(c) {
                [Some(' '), Some(c), Some(' ')]
            } else {
                [Some(c), None, None]
            }
        })
        .flatten()
        .collect()
}

/// Only letters and digits reach the query, each term in quotes.
fn expressions(query: &str) -> Vec<String> {
    let chars: Vec<char> = query
        .chars()
        .take(MAX_TERMS * MAX_TERM)
        .flat_map(char::to_lowercase)
        .collect();
    let runs = chars
        .split(|c| !c.is_alphanumeric())
        .flat_map(|word| word.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)));
    let mut terms: Vec<&[char]> = runs.map(|term| &term[..term.len().min(MAX_TERM)]).collect();
    let telling = |term: &&[char]| !STOP_WORDS.contains(&&*String::from_iter(*term));
    if terms.iter().any(telling) {
        terms.retain(telling);
    }
    terms.truncate(MAX_TERMS);
    let phrase = |term: &[char]| format!("\"{}\"", spaced(&String::from_iter(term)).trim());
    let Some(last) = terms.last() else {
        return Vec::new();
    };
    // The last word may be half typed.
    let unfinished = if last.len() >= 2 && last.iter().all(char::is_ascii_alphabetic) {
        "*"
    } else {
        ""
    };
    let all = terms
        .iter()
        .map(|term| phrase(term))
        .collect::<Vec<_>>()
        .join(" AND ")
        + unfinished;
    let pieces = terms.iter().flat_map(|term| {
        term.windows(if is_unspaced(term[0]) {
            term.len().min(2)
        } else {
            term.len()
        })
    });
    let any: Vec<_> = pieces.take(MAX_TERMS * 2).map(phrase).collect();
    [format!("{{note name}} : ({all})"), all]
        .into_iter()
        .chain((any.len() > 1).then(|| any.join(" OR ")))
        .collect()
}
