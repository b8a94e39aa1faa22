//! Reads a query. Any text is a valid one.

use cam_api::AttachmentId;

use super::{
    Place,
    misreadings::{is_one_letter_off, look_alike},
    words::{MIN_ENDING_LENGTH, fold, pairs, runs},
};

const MAX_TERMS: usize = 16;
const MAX_QUERY_BYTES: usize = 1024;
/// These match nearly everything, and so tell nothing.
const STOP_WORDS: [&str; 16] = [
    "a", "an", "and", "for", "in", "is", "it", "of", "on", "one", "that", "the", "to", "was",
    "which", "with",
];

/// What somebody is looking for.
#[derive(Debug, Clone)]
pub struct Query {
    /// What was typed, without the quotes and spaces around it.
    text: String,
    /// Its words in order.
    pub terms: Vec<Term>,
}

/// One word of a query.
#[derive(Debug, Clone)]
pub struct Term {
    /// The folded word. It is not empty.
    pub word: String,
    /// Whether it also finds the words that start with it.
    pub is_prefix: bool,
    /// Terms with the same group were typed as one, as in `harbour_sunset.png`. Even a partial match
    /// has all of them or none.
    pub group: usize,
    /// Its other English forms, such as "coats" for "coat". Each has the same first two letters.
    forms: Vec<String>,
    /// What the word and all its forms start with.
    stem: Stem,
    /// Whether it also finds a recognised word with one wrong letter.
    forgives_errors: bool,
}

/// The first bytes that some words share, up to four. They are packed into a number, so that one
/// comparison rules out nearly every other word.
#[derive(Debug, Clone, Copy)]
struct Stem {
    bytes: u32,
    mask: u32,
}

/// How well a word matches a term.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// It is the term, or a form of it.
    Whole,
    /// It starts with the term.
    Start,
}

impl Query {
    /// Reads what was typed.
    pub fn new(typed: &str) -> Self {
        let typed = &typed[..typed.floor_char_boundary(MAX_QUERY_BYTES)];
        let text = typed.trim().trim_matches(['"', '\'', '`', '“', '”']);
        let mut terms = Vec::new();
        let mut group = 0;
        // A comma parts words as a space does.
        for chunk in text.split(|next: char| next.is_whitespace() || ",;，；、".contains(next)) {
            for run in runs(chunk) {
                if !run.is_unspaced {
                    terms.push(Term::new(fold(run.text).into_owned(), group));
                    continue;
                }
                // The last character is part of the pair before it, if there is one.
                let count = run.text.chars().count().max(2) - 1;
                for (_, pair) in pairs(run.text).take(count) {
                    let mut term = Term::new(pair.to_owned(), group + 1);
                    term.is_prefix = true;
                    terms.push(term);
                    group += 1;
                }
                group += 1;
            }
            group += 1;
        }
        terms.retain(|term| !term.word.is_empty());
        // The last word may be half typed.
        if let Some(last) = terms.last_mut() {
            last.is_prefix = true;
        }
        let is_telling = |term: &Term| !STOP_WORDS.contains(&term.word.as_str());
        if terms.iter().any(is_telling) {
            terms.retain(is_telling);
        }
        terms.truncate(MAX_TERMS);
        Self {
            text: text.to_owned(),
            terms,
        }
    }

    /// Returns the ID that the query could be. A bare number is more likely a word of the user's.
    pub fn id(&self) -> Option<AttachmentId> {
        if !self.text.contains(char::is_alphabetic) {
            return None;
        }
        self.text.parse().ok()
    }

    /// Returns whether the query is an ID as `cam` writes them. `IMG_2` may also start a file name.
    pub fn is_only_an_id(&self) -> bool {
        self.id()
            .is_some_and(|id| id.to_string().eq_ignore_ascii_case(&self.text))
    }

    /// Returns the file name that the query could be, without its folder.
    pub fn file_name(&self) -> Option<&str> {
        let name = self.text.rsplit(['/', '\\']).next()?;
        name.contains('.').then_some(name)
    }

    /// Returns the query in lower case, if it has several words that could stand together in a text.
    pub fn phrase(&self) -> Option<String> {
        (self.terms.len() > 1).then(|| self.text.to_lowercase())
    }

    /// Lets every term find the words that start with it, and those that were slightly misread.
    pub fn loosen(&mut self) {
        for term in &mut self.terms {
            term.is_prefix = true;
            term.forgives_errors = true;
        }
    }
}

impl Term {
    fn new(word: String, group: usize) -> Self {
        let forms = english_forms(&word);
        Self {
            // People remember the start of a number, such as the year of a date.
            is_prefix: word.starts_with(char::is_numeric),
            group,
            stem: Stem::of(&word, &forms),
            forms,
            forgives_errors: false,
            word,
        }
    }

    /// Compares a folded word at a place with this term, whether or not the term is a prefix.
    #[inline]
    pub fn fit(&self, word: &[u8], place: Place) -> Option<Fit> {
        let may_be_misread = place == Place::RecognizedText;
        if !may_be_misread && self.stem.rules_out(word) {
            return None;
        }
        self.compare(word, place)
    }

    fn compare(&self, word: &[u8], place: Place) -> Option<Fit> {
        let fit = self.exact_fit(word, place);
        if fit.is_some() || place != Place::RecognizedText {
            return fit;
        }
        let own = self.word.as_bytes();
        // The index can find only the words with the same first character.
        if word.first() != own.first() {
            return None;
        }
        if look_alike(own, word) {
            return Some(Fit::Whole);
        }
        // A guess counts for as little as the start of a word.
        (self.forgives_errors && is_one_letter_off(own, word)).then_some(Fit::Start)
    }

    fn exact_fit(&self, word: &[u8], place: Place) -> Option<Fit> {
        let own = self.word.as_bytes();
        if self.stem.rules_out(word) {
            return None;
        }
        if place == Place::InsideName && self.word.chars().count() < MIN_ENDING_LENGTH {
            return None;
        }
        if word == own || self.forms.iter().any(|form| form.as_bytes() == word) {
            return Some(Fit::Whole);
        }
        word.starts_with(own).then_some(Fit::Start)
    }

    /// Returns the bytes that every match starts with, unless it was misread.
    pub(super) fn stem(&self) -> &[u8] {
        let length = self.stem.mask.count_ones() / u8::BITS;
        &self.word.as_bytes()[..length as usize]
    }

    /// Returns whether such a fit counts as a match.
    pub fn accepts(&self, fit: Fit) -> bool {
        fit == Fit::Whole || self.is_prefix
    }
}

impl Stem {
    fn of(word: &str, forms: &[String]) -> Self {
        let mut shared = &word.as_bytes()[..word.len().min(size_of::<u32>())];
        while !forms.iter().all(|form| form.as_bytes().starts_with(shared)) {
            shared = &shared[..shared.len() - 1];
        }
        Self {
            bytes: first_bytes(shared),
            mask: first_bytes(&vec![u8::MAX; shared.len()]),
        }
    }

    #[inline]
    fn rules_out(self, word: &[u8]) -> bool {
        first_bytes(word) & self.mask != self.bytes
    }
}

/// Returns the first four bytes of a word as a number. Those that it lacks are zero.
#[inline]
fn first_bytes(word: &[u8]) -> u32 {
    let byte_at = |index| word.get(index).copied().unwrap_or(0);
    let padded = || [0, 1, 2, 3].map(byte_at);
    u32::from_le_bytes(word.first_chunk().copied().unwrap_or_else(padded))
}

/// Returns a word with and without the endings -s, -ed and -ing. Some of these forms are no words,
/// which does no harm.
fn english_forms(word: &str) -> Vec<String> {
    const MIN_BASE_LENGTH: usize = 3;
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Vec::new();
    }
    let mut forms = Vec::new();
    for base in bases_of(word) {
        if base.len() < MIN_BASE_LENGTH {
            continue;
        }
        let (front, last) = base.split_at(base.len() - 1);
        match last {
            "e" => forms.extend([format!("{base}d"), format!("{front}ing")]),
            "y" => forms.extend([format!("{front}ies"), format!("{front}ied")]),
            "s" | "x" | "z" | "h" | "o" => forms.push(format!("{base}es")),
            _ => forms.extend([format!("{base}{last}ed"), format!("{base}{last}ing")]),
        }
        if !is_short_syllable(&base) {
            forms.extend([format!("{base}ed"), format!("{base}ing")]);
        }
        forms.push(format!("{base}s"));
        forms.push(base);
    }
    forms
}

/// Returns the words that this one could be a form of, itself included.
fn bases_of(word: &str) -> Vec<String> {
    let mut bases = vec![word.to_owned()];
    if let Some(front) = word.strip_suffix("ies").or(word.strip_suffix("ied")) {
        bases.push(format!("{front}y"));
    }
    if let Some(front) = word.strip_suffix("es")
        && front.ends_with(['s', 'x', 'z', 'h', 'o'])
    {
        bases.push(front.to_owned());
    }
    if let Some(front) = word.strip_suffix('s')
        && !front.ends_with('s')
    {
        bases.push(front.to_owned());
    }
    if let Some(front) = word.strip_suffix("ed").or(word.strip_suffix("ing"))
        && front.contains(is_vowel)
    {
        bases.push(format!("{front}e"));
        if !is_short_syllable(front) {
            bases.push(front.to_owned());
        }
        if matches!(front.as_bytes(), [.., before, last] if before == last) {
            bases.push(front[..front.len() - 1].to_owned());
        }
    }
    bases
}

/// Such a word doubles its last letter before an ending, so "noted" is no form of "not".
fn is_short_syllable(word: &str) -> bool {
    let from_vowel = word.trim_start_matches(|letter| !is_vowel(letter));
    from_vowel.len() == 2 && !word.ends_with(|last| is_vowel(last) || "wx".contains(last))
}

fn is_vowel(letter: char) -> bool {
    "aeiouy".contains(letter)
}
