//! Splits text into the words that find it.
//!
//! Chinese and some other scripts put no spaces between words. Each pair of their characters counts
//! as a word, so a single character is found as the start of one.

use std::{borrow::Cow, iter, ops::Range};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Only this many characters of a word count, in a text and in a query.
const MAX_WORD_LENGTH: usize = 40;
/// A word with more parts than this is a hash or a key, whose parts nobody remembers.
const MAX_PARTS: usize = 8;
/// A shorter query would be found in the middle of too many words.
pub const MIN_ENDING_LENGTH: usize = 4;

/// A stretch of letters and digits in one kind of script.
pub struct Run<'a> {
    /// The byte at which it starts in the whole text.
    pub start: usize,
    pub text: &'a str,
    pub is_unspaced: bool,
    /// Whether it has only the letters a to z. Nearly every run does, and needs no more work.
    is_plain: bool,
}

/// Returns whether a character is of a script that puts no spaces between words.
pub fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0e00}'..='\u{0eff}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{323af}')
}

/// Returns whether a character is a letter, a digit, or a mark that belongs to the one before it.
pub fn is_word_character(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric();
    }
    // Looking a character up is slow, and the first test spares that for nearly all Chinese.
    let is_common_ideograph = ('\u{4e00}'..='\u{9fff}').contains(&character);
    is_common_ideograph || character.is_alphanumeric() || is_combining_mark(character)
}

pub fn runs(text: &str) -> impl Iterator<Item = Run<'_>> {
    let mut searched = 0;
    iter::from_fn(move || {
        let start = searched + text[searched..].find(is_word_character)?;
        let rest = &text[start..];
        let is_run_unspaced = rest.starts_with(is_unspaced);
        let ends_run = |next| !is_word_character(next) || is_unspaced(next) != is_run_unspaced;
        let plain_length = rest.bytes().take_while(u8::is_ascii_lowercase).count();
        let after_plain = &rest[plain_length..];
        let length = plain_length + after_plain.find(ends_run).unwrap_or(after_plain.len());
        searched = start + length;
        Some(Run {
            start,
            text: &rest[..length],
            is_unspaced: is_run_unspaced,
            is_plain: length == plain_length,
        })
    })
}

/// Returns a word of a spaced script as it is compared: in lower case, and without accents.
pub fn fold(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        let word = &word[..word.len().min(MAX_WORD_LENGTH)];
        if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return Cow::Owned(word.to_ascii_lowercase());
        }
        return Cow::Borrowed(word);
    }
    let is_accent = |character: &char| ('\u{300}'..='\u{36f}').contains(character);
    let letters = word.nfkd().filter(|character| !is_accent(character));
    let lower_case = letters.flat_map(char::to_lowercase);
    lower_case.take(MAX_WORD_LENGTH).collect()
}

/// Returns each character of an unspaced run together with the next, and where it starts.
pub fn pairs(run: &str) -> impl Iterator<Item = (usize, &str)> {
    run.char_indices().map(|(start, _)| {
        let length: usize = run[start..].chars().take(2).map(char::len_utf8).sum();
        (start, &run[start..start + length])
    })
}

/// Calls `visit` with each folded word of a text, and its bytes there.
///
/// `LoginPage2` gives its parts "login", "page" and "2", and also "loginpage2" and "page2".
pub fn for_each_word(text: &str, mut visit: impl FnMut(&str, Range<usize>)) {
    for run in runs(text) {
        let mut visit_part = |part: Range<usize>, word: &str| {
            if !word.is_empty() {
                visit(word, run.start + part.start..run.start + part.end);
            }
        };
        if run.is_plain && run.text.len() <= MAX_WORD_LENGTH {
            visit_part(0..run.text.len(), run.text);
            continue;
        }
        if run.is_unspaced {
            for (start, pair) in pairs(run.text) {
                visit_part(start..start + pair.len(), pair);
            }
            continue;
        }
        let mut start = 0;
        for end in part_boundaries(run.text) {
            visit_part(start..end, &fold(&run.text[start..end]));
            visit_part(start..run.text.len(), &fold(&run.text[start..]));
            start = end;
        }
        visit_part(start..run.text.len(), &fold(&run.text[start..]));
    }
}

/// Calls `visit` with what is left of each word as its first letters are taken away one by one.
pub fn for_each_ending(text: &str, mut visit: impl FnMut(&str, Range<usize>)) {
    for run in runs(text).filter(|run| !run.is_unspaced) {
        for (start, _) in run.text.char_indices().take(MAX_WORD_LENGTH).skip(1) {
            let ending = fold(&run.text[start..]);
            if ending.chars().count() >= MIN_ENDING_LENGTH {
                visit(&ending, run.start + start..run.start + run.text.len());
            }
        }
    }
}

/// Returns where the second and later parts of a word start, as in `Login|Page|2` or `PDF|Viewer`.
fn part_boundaries(word: &str) -> Vec<usize> {
    let mut boundaries = Vec::new();
    for ((start, character), previous) in word.char_indices().skip(1).zip(word.chars()) {
        let after = &word[start + character.len_utf8()..];
        let ends_capitals = previous.is_uppercase() && after.starts_with(char::is_lowercase);
        let starts_capital = character.is_uppercase() && (previous.is_lowercase() || ends_capitals);
        if starts_capital || character.is_numeric() != previous.is_numeric() {
            boundaries.push(start);
        }
        if boundaries.len() >= MAX_PARTS {
            return Vec::new();
        }
    }
    boundaries
}
