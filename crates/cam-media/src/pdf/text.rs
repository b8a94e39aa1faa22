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
/// A shadow or a simulated bold lies closer than this to its letter.
const OVERPRINT_OFFSET: f64 = 0.2 * EM;
/// A line is drawn again within this many letters.
const OVERPRINT_REACH: usize = 400;
/// Radicals that fonts draw with the glyph of a common character, and that Unicode does not normalise.
const RADICALS: &str = "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳";
/// The character for each of [`RADICALS`].
const RADICALS_AS_CHARACTERS: &str = "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟";

/// Returns the text of some letters. Lines keep the order in which they are drawn.
pub fn compose(letters: &[Letter]) -> String {
    let mut text = String::new();
    for line in without_overprints(letters).chunk_by(is_on_same_line) {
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

/// Keeps one of the letters that are drawn on top of each other.
fn without_overprints(letters: &[Letter]) -> Vec<Letter> {
    let mut kept: Vec<Letter> = Vec::new();
    for letter in letters {
        let to_glyph = letter.to_page.inverse();
        // The second letter of "ll" is a whole advance away, which may be less than the usual offset.
        let max_shift = (0.7 * letter.advance).clamp(OVERPRINT_OFFSET / 2.0, OVERPRINT_OFFSET);
        let mut recent = kept.iter().rev().take(OVERPRINT_REACH);
        let is_overprint = recent.any(|earlier| {
            if earlier.text != letter.text {
                return false;
            }
            let offset = to_glyph * earlier.start();
            offset.x.abs() < max_shift && offset.y.abs() < OVERPRINT_OFFSET
        });
        if !is_overprint {
            kept.push(letter.clone());
        }
    }
    kept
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

/// Appends a line with single spaces, and with ordinary letters in the place of ligatures, of
/// Arabic letters' joined shapes and of Chinese radicals.
fn push_plainly(text: &mut String, line: &str) {
    for character in line.chars() {
        match character {
            ' ' if text.ends_with(' ') => {}
            '\u{2e80}'..='\u{2eff}' => {
                let mut pairs = RADICALS.chars().zip(RADICALS_AS_CHARACTERS.chars());
                let pair = pairs.find(|&(radical, _)| radical == character);
                text.push(pair.map_or(character, |(_, plain)| plain));
            }
            '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
                text.extend(character.nfkc())
            }
            _ => text.push(character),
        }
    }
}
