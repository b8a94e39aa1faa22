//! Puts a line with Arabic or Hebrew into reading order.
//!
//! A PDF says only where each glyph stands, and writers draw them in any order. So the glyphs are
//! sorted from left to right, and Unicode's bidirectional algorithm, which is its own inverse for
//! ordinary text, turns that into the order in which they were typed.

use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};

use super::{letters::Letter, text::WORD_GAP};

const OPENING_BRACKETS: [char; 4] = ['(', '[', '{', '«'];
const CLOSING_BRACKETS: [char; 4] = [')', ']', '}', '»'];

/// A glyph with its marks. Its characters are in reading order already.
struct Cluster {
    text: String,
    left: f64,
    right: f64,
}

/// Returns whether a line has any letter that is read from right to left.
pub fn occurs_in(line: &[Letter]) -> bool {
    let mut characters = line.iter().flat_map(|letter| letter.text.chars());
    characters.any(is_right_to_left)
}

/// Returns a line's text in the order in which it is read.
pub fn in_reading_order(line: &[Letter]) -> String {
    let pieces = from_left_to_right(line);
    let first_characters: String = pieces
        .iter()
        .filter_map(|piece| piece.chars().next())
        .collect();
    let info = ParagraphBidiInfo::new(&first_characters, Some(direction_of(&first_characters)));
    let levels = info.reordered_levels_per_char(0..first_characters.len());
    let order = ParagraphBidiInfo::reorder_visual(&levels);

    // Some writers name a bracket by its shape, which is the mirror image of what was typed.
    let brackets = [OPENING_BRACKETS, CLOSING_BRACKETS].concat();
    let first_bracket = order
        .iter()
        .find(|&&index| levels[index].is_rtl() && pieces[index].starts_with(brackets.as_slice()));
    let is_mirrored =
        first_bracket.is_some_and(|&index| pieces[index].starts_with(CLOSING_BRACKETS));

    let mut text = String::new();
    for index in order {
        if is_mirrored && levels[index].is_rtl() {
            text.extend(pieces[index].chars().map(mirror));
        } else {
            text.push_str(&pieces[index]);
        }
    }
    text.trim_start().to_owned()
}

/// Returns the text of each cluster, and a space for each gap. None of them is empty.
fn from_left_to_right(line: &[Letter]) -> Vec<String> {
    let to_line = line[0].to_page.inverse();
    let mut clusters = Vec::new();
    let mut marks = Vec::new();
    for letter in line {
        let start = (to_line * letter.start()).x;
        let end = (to_line * letter.end()).x;
        let cluster = Cluster {
            text: letter.text.clone(),
            left: start.min(end),
            right: start.max(end),
        };
        if !cluster.text.is_empty() && cluster.text.chars().all(is_mark) {
            marks.push(cluster);
        } else {
            clusters.push(cluster);
        }
    }
    clusters.sort_by(|one, other| one.left.total_cmp(&other.left));
    for mark in marks {
        // A mark is drawn from about the left edge of its letter.
        let after = clusters.partition_point(|cluster| cluster.left <= mark.left + WORD_GAP);
        match clusters.get_mut(after.saturating_sub(1)) {
            Some(base) => base.text.push_str(&mark.text),
            None => clusters.push(mark),
        }
    }

    let mut pieces = Vec::new();
    let mut right = f64::INFINITY;
    for (index, cluster) in clusters.into_iter().enumerate() {
        if cluster.left - right > WORD_GAP {
            pieces.push(" ".to_owned());
        }
        right = if index == 0 {
            cluster.right
        } else {
            right.max(cluster.right)
        };
        if !cluster.text.is_empty() {
            pieces.push(cluster.text);
        }
    }
    pieces
}

/// A line is read in the direction of most of its letters.
fn direction_of(text: &str) -> Level {
    let right_to_left = text.chars().filter(|&letter| is_right_to_left(letter));
    let left_to_right = text
        .chars()
        .filter(|&letter| bidi_class(letter) == BidiClass::L);
    if right_to_left.count() >= left_to_right.count() {
        Level::rtl()
    } else {
        Level::ltr()
    }
}

fn is_right_to_left(character: char) -> bool {
    matches!(bidi_class(character), BidiClass::R | BidiClass::AL)
}

fn is_mark(character: char) -> bool {
    bidi_class(character) == BidiClass::NSM
}

fn mirror(character: char) -> char {
    for (opening, closing) in OPENING_BRACKETS.into_iter().zip(CLOSING_BRACKETS) {
        if character == opening {
            return closing;
        }
        if character == closing {
            return opening;
        }
    }
    character
}
