//! Shows why an attachment was found.

use std::{iter, ops::Range};

use cam_api::{Excerpt, Piece};
use memchr::{memchr2, memmem, memrchr2};

use super::{Fit, Place, Query, Text, words::is_unspaced};

const MAX_EXCERPTS: usize = 4;
/// The matches in one excerpt lie within this many bytes.
const MAX_SPREAD: usize = 90;
/// About this many bytes are shown before the first match, and twice as many after the last.
const CONTEXT: usize = 30;

/// Some of a query's terms, with one bit for each.
type TermSet = u32;

/// A word of a text that matches a term.
struct Mark {
    span: Range<usize>,
    term: TermSet,
    fit: Fit,
}

/// Returns passages that show each term which the texts have, in the order of the texts.
///
/// A match in a note or in feedback is always shown, since "not approved" may stand beside
/// "approved". The other texts give only what has not been shown yet.
pub fn excerpts(query: &Query, texts: &[Text]) -> Vec<Excerpt> {
    let all_terms: TermSet = (1 << query.terms.len()) - 1;
    let mut unshown = all_terms;
    let mut excerpts = Vec::new();
    for text in texts {
        let is_note = Place::of(text) == Place::Note;
        let mut wanted = if is_note { all_terms } else { unshown };
        if wanted == 0 {
            continue;
        }
        let marks = marks_in(text, query);
        while excerpts.len() < MAX_EXCERPTS
            && let Some(passage) = best_passage(&text.content, &marks, wanted)
        {
            excerpts.push(Excerpt {
                field: text.field,
                pieces: pieces(&text.content, passage),
            });
            wanted &= !terms_of(passage);
            unshown &= !terms_of(passage);
        }
    }
    excerpts
}

/// Returns the matches in a text, in order.
fn marks_in(text: &Text, query: &Query) -> Vec<Mark> {
    let mut marks = Vec::new();
    let mut add_marks = |word: &str, place, mut span: Range<usize>| {
        for (index, term) in query.terms.iter().enumerate() {
            let fit = term.fit(word.as_bytes(), place);
            let Some(fit) = fit.filter(|&fit| term.accepts(fit)) else {
                continue;
            };
            // The second character of a pair may belong to the next word.
            if fit == Fit::Start && text.content[span.clone()].starts_with(is_unspaced) {
                span.end = span.start + term.word.len();
            }
            marks.push(Mark {
                span: span.clone(),
                term: 1 << index,
                fit,
            });
        }
    };
    for stretch in stretches_to_read(text, query) {
        text.for_each_word_in(stretch, &mut add_marks);
    }
    // Of a part and the longer word that starts with it, the part is marked.
    marks.sort_by_key(|mark| (mark.span.start, mark.term, mark.span.end));
    marks.dedup_by_key(|mark| (mark.span.start, mark.term));
    marks
}

/// Returns the stretches between spaces in which a term may match, in order. Searching for the start
/// of each term is many times quicker than splitting all of a long text into words.
fn stretches_to_read(text: &Text, query: &Query) -> Vec<Range<usize>> {
    let content = &text.content;
    if Place::of(text) == Place::RecognizedText {
        // A word may be misread from its first letter on.
        return Vec::from_iter(iter::once(0..content.len()));
    }
    let bytes = content.as_bytes().to_ascii_lowercase();
    let mut positions = Vec::new();
    for term in &query.terms {
        positions.extend(memmem::find_iter(&bytes, term.stem()));
    }
    // Other letters change when they are folded, as é does.
    if !content.is_ascii() {
        let follows_ascii = |position: usize| position == 0 || bytes[position - 1].is_ascii();
        let others = (0..bytes.len()).filter(|&position| !bytes[position].is_ascii());
        positions.extend(others.filter(|&position| follows_ascii(position)));
    }
    positions.sort_unstable();

    let mut stretches: Vec<Range<usize>> = Vec::new();
    for position in positions {
        if stretches.last().is_some_and(|last| position < last.end) {
            continue;
        }
        let space_before = memrchr2(b' ', b'\n', &bytes[..position]);
        let length = memchr2(b' ', b'\n', &bytes[position..]);
        let start = space_before.map_or(0, |space| space + 1);
        stretches.push(start..length.map_or(bytes.len(), |length| position + length));
    }
    stretches
}

fn terms_of(marks: &[Mark]) -> TermSet {
    marks.iter().fold(0, |terms, mark| terms | mark.term)
}

/// Returns the marks on one line and close together that have the most of the wanted terms.
fn best_passage<'a>(content: &str, marks: &'a [Mark], wanted: TermSet) -> Option<&'a [Mark]> {
    let mut best = None;
    let mut best_merit = (0, false);
    for (index, first) in marks.iter().enumerate() {
        if first.term & wanted == 0 {
            continue;
        }
        let limit = line_end(content, first.span.start, MAX_SPREAD);
        let count = marks[index..].partition_point(|mark| mark.span.start < limit);
        let passage = &marks[index..index + count];
        let terms = terms_of(passage) & wanted;
        let merit = (terms.count_ones(), first.fit == Fit::Whole);
        if merit > best_merit {
            best = Some(passage);
            best_merit = merit;
        }
    }
    best
}

/// Returns the end of the line at `from`, but goes at most `reach` bytes.
fn line_end(content: &str, from: usize, reach: usize) -> usize {
    let limit = content.floor_char_boundary(from + reach);
    let line_break = content[from..limit].find('\n');
    line_break.map_or(limit, |offset| from + offset)
}

fn pieces(content: &str, passage: &[Mark]) -> Vec<Piece> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for mark in passage {
        match spans.last_mut() {
            Some(last) if mark.span.start <= last.end => last.end = last.end.max(mark.span.end),
            _ => spans.push(mark.span.clone()),
        }
    }
    let mut pieces = Vec::new();
    let mut add = |text: String, matched| {
        if !text.is_empty() {
            pieces.push(Piece { text, matched });
        }
    };
    let mut shown_until = spans[0].start;
    add(words_before(content, shown_until), false);
    for span in spans {
        add(content[shown_until..span.start].to_owned(), false);
        shown_until = span.end;
        add(content[span].to_owned(), true);
    }
    add(words_after(content, shown_until), false);
    pieces
}

fn words_before(content: &str, end: usize) -> String {
    let start = content.ceil_char_boundary(end.saturating_sub(CONTEXT));
    let before = &content[start..end];
    if let Some((_, line)) = before.rsplit_once('\n') {
        return line.to_owned();
    }
    if start == 0 {
        return before.to_owned();
    }
    let whole_words = before.split_once(' ').map_or(before, |(_, rest)| rest);
    format!("…{whole_words}")
}

fn words_after(content: &str, start: usize) -> String {
    let end = line_end(content, start, 2 * CONTEXT);
    let after = &content[start..end];
    if end == content.len() || content[end..].starts_with('\n') {
        return after.to_owned();
    }
    let whole_words = after.rsplit_once(' ').map_or(after, |(front, _)| front);
    format!("{whole_words}…")
}
