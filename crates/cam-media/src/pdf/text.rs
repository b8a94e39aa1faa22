//! Turns letters back into words and lines, by the gaps between them.

use unicode_normalization::UnicodeNormalization;

use super::{
    letters::{EM, Letter},
    right_to_left,
};

/// This is wider than kerning, and narrower than the space of a tight line.
pub const WORD_GAP: f64 = 0.15 * EM;
/// This is more than a superscript is raised.
const LINE_GAP: f64 = 0.6 * EM;

/// Returns the text of some letters. Lines keep the order in which they are drawn.
pub fn compose(letters: &[Letter]) -> String {
    let mut text = String::new();
    for line in letters.chunk_by(is_on_same_line) {
        let words = if right_to_left::occurs_in(line) {
            right_to_left::in_reading_order(line)
        } else {
            in_drawing_order(line)
        };
        push_plainly(&mut text, words.trim_end());
        text.push('\n');
    }
    text.trim().to_owned()
}

/// Gaps are measured in a glyph's own space, so that neither its size nor its rotation matters.
fn is_on_same_line(letter: &Letter, next: &Letter) -> bool {
    let pen = next.to_page.inverse() * letter.end();
    // A mark, such as an Arabic vowel, may stand far above or below its line.
    let has_mark = letter.advance == 0.0 || next.advance == 0.0;
    let is_apart = pen.y.abs() > if has_mark { EM } else { LINE_GAP };
    !is_apart
}

fn in_drawing_order(line: &[Letter]) -> String {
    let mut text = String::new();
    let mut previous: Option<&Letter> = None;
    for letter in line {
        let pen = previous.map(|previous| (letter.to_page.inverse() * previous.end()).x);
        let is_apart = pen.is_some_and(|pen| !(-WORD_GAP..=EM).contains(&pen));
        if is_apart && !letter.text.is_empty() {
            text.push(' ');
        }
        text.push_str(&letter.text);
        previous = Some(letter);
    }
    text
}

/// Appends a line with single spaces, and with ordinary letters in the place of ligatures and of
/// Arabic letters' joined shapes.
fn push_plainly(text: &mut String, line: &str) {
    for character in line.chars() {
        match character {
            ' ' if text.ends_with(' ') => {}
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => text.extend(character.nfkc()),
            _ => text.push(character),
        }
    }
}
