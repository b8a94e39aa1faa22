//! Finds the base64 of files inside a longer text, whatever their format.
//!
//! The text is cut into words, which are runs of base64 characters. A file is either one word, or
//! lines of equal width with a shorter one before or after them. Whatever stands between the lines
//! is skipped, so they may be indented or numbered.

mod words;

use std::ops::{Range, RangeInclusive};

use memchr::memmem;
use words::{Word, may_be_in_word, read_word};

/// No image or PDF has less base64 than this.
const MIN_LENGTH: usize = 40;
/// The widths at which programs wrap base64.
const LINE_WIDTHS: RangeInclusive<usize> = 16..=1000;
/// The next line is at most this many words on. Those between may be a file name and a line number.
const MAX_STRIDE: usize = 5;
/// A file's short first line begins within this many bytes of its first long one.
const LOOK_BEHIND: usize = 100;
/// How the base64 of a PNG, a GIF, a WebP and a PDF begins, and that of a JPEG in three spellings.
const FILE_OPENINGS: [&str; 7] = [
    "iVBORw0K", "R0lGOD", "UklGR", "JVBERi", "/9j/", "\\/9j\\/", "_9j_",
];
/// A file is looked for this far into a word, which may begin with a path.
const MAX_PREFIX: usize = 200;

/// Some lines of a text that may together be one file.
pub struct Candidate {
    lines: Vec<Range<usize>>,
}

impl Candidate {
    fn line(range: Range<usize>) -> Self {
        Self { lines: vec![range] }
    }

    /// Returns the range from its first character to its last.
    pub fn span(&self) -> Range<usize> {
        self.lines[0].start..self.lines[self.lines.len() - 1].end
    }

    /// Returns the file that it stands for.
    pub fn decode(&self, text: &[u8]) -> Option<Vec<u8>> {
        let mut characters = Vec::with_capacity(self.span().len());
        for line in &self.lines {
            words::append_characters(&text[line.clone()], &mut characters);
        }
        // One character too many is no byte. It can only be from a word that follows the file.
        if characters.len() % 4 == 1 {
            characters.pop();
        }
        crate::lenient_base64::decode_run(&characters)
    }
}

/// Calls `visit` with each candidate. Of those that overlap, the longer ones come first.
pub fn for_each_candidate(text: &[u8], mut visit: impl FnMut(Candidate)) {
    let mut from = 0;
    while let Some(stretch) = next_long_stretch(text, from) {
        let start = from.max(stretch.start.saturating_sub(LOOK_BEHIND));
        let (words, end) = read_words(text, start, stretch.end);
        for block in (0..words.len()).filter_map(|index| block_at(&words, index)) {
            for candidate in files_in_block(text, &words, block) {
                visit(candidate);
            }
        }
        for word in words.iter().filter(|word| word.width >= MIN_LENGTH) {
            for candidate in files_in_word(text, word) {
                visit(candidate);
            }
        }
        from = end;
    }
}

/// Finds the next [`MIN_LENGTH`] bytes that could all be base64 and its line breaks.
///
/// Every request is searched, so this skips ahead. It reads each window from its end, and in
/// ordinary text it meets a space or a bracket within a few bytes.
fn next_long_stretch(text: &[u8], mut start: usize) -> Option<Range<usize>> {
    loop {
        let window = text.get(start..start + MIN_LENGTH)?;
        match window.iter().rposition(|&byte| !may_be_in_word(byte)) {
            Some(other) => start += other + 1,
            None => return Some(start..start + MIN_LENGTH),
        }
    }
}

/// Reads words up to `until`, and on for as long as long ones follow. It never reads past the end
/// of a JSON string. Returns them with the offset at which it stopped.
fn read_words(text: &[u8], mut at: usize, until: usize) -> (Vec<Word>, usize) {
    let mut words = Vec::new();
    let mut short_words = 0;
    while at < until || short_words < MAX_STRIDE {
        let (word, end) = read_word(text, at);
        at = end;
        let Some(word) = word else { break };
        if word.width >= *LINE_WIDTHS.start() {
            short_words = 0;
        } else {
            short_words += 1;
        }
        words.push(word);
    }
    (words, at)
}

/// Lines of equal width, as indices of words.
struct Block {
    first: usize,
    last: usize,
    /// The number of words from one line to the next.
    stride: usize,
}

/// Returns the block that begins with the word at `first`, if one does.
fn block_at(words: &[Word], first: usize) -> Option<Block> {
    let width = words[first].width;
    let is_full_line = |index: usize| {
        let word = words.get(index);
        word.is_some_and(|word| word.width == width && !word.is_padded)
    };
    if !LINE_WIDTHS.contains(&width) || !is_full_line(first) {
        return None;
    }
    let continues_a_block = (first.saturating_sub(MAX_STRIDE)..first).any(is_full_line);
    if continues_a_block {
        return None;
    }
    let next_line = (1..=MAX_STRIDE).find(|stride| is_full_line(first + stride));
    let stride = next_line.unwrap_or(1);
    let mut last = first;
    while is_full_line(last + stride) {
        last += stride;
    }
    Some(Block {
        first,
        last,
        stride,
    })
}

/// A file's first and last lines may be shorter than the others. So a block is tried with and
/// without the line before it, and with and without the line after it.
fn files_in_block(text: &[u8], words: &[Word], block: Block) -> Vec<Candidate> {
    let width = words[block.first].width;
    let is_short_line = |&index: &usize| words.get(index).is_some_and(|word| word.width <= width);
    let before = block.first.checked_sub(block.stride).filter(is_short_line);
    let after = Some(block.last + block.stride).filter(is_short_line);

    let mut candidates = Vec::new();
    for start in before.into_iter().chain([block.first]) {
        for end in after.into_iter().chain([block.last]) {
            // Each word is tried by itself in any case.
            if end == start {
                continue;
            }
            let lines = words[start..=end].iter().step_by(block.stride);
            let lines: Vec<_> = lines.map(|word| word.range.clone()).collect();
            candidates.extend(without_diff_marks(text, &lines));
            candidates.push(Candidate { lines });
        }
    }
    candidates.retain(|candidate| candidate.span().len() >= MIN_LENGTH);
    candidates
}

fn files_in_word(text: &[u8], word: &Word) -> Vec<Candidate> {
    let Range { start, end } = word.range;
    let mut candidates = vec![Candidate::line(start..end)];
    candidates.extend(without_diff_marks(text, std::slice::from_ref(&word.range)));
    let prefix = &text[start + 1..end.min(start + MAX_PREFIX)];
    for opening in FILE_OPENINGS {
        if let Some(offset) = memmem::find(prefix, opening.as_bytes()) {
            candidates.push(Candidate::line(start + 1 + offset..end));
        }
    }
    candidates
}

/// A diff puts `+` or `-` before each line, and both are base64 characters too.
fn without_diff_marks(text: &[u8], lines: &[Range<usize>]) -> Option<Candidate> {
    let is_marked = |line: &Range<usize>| matches!(text[line.start], b'+' | b'-');
    if !lines.iter().all(is_marked) {
        return None;
    }
    let lines = lines.iter().map(|line| line.start + 1..line.end).collect();
    Some(Candidate { lines })
}

#[cfg(test)]
mod tests {
    use base64::{Engine as _, engine::general_purpose::STANDARD};

    use super::*;
    use crate::json::quote;

    fn files_in(json: &str) -> Vec<Vec<u8>> {
        let mut files = Vec::new();
        for_each_candidate(json.as_bytes(), |candidate| {
            files.extend(candidate.decode(json.as_bytes()));
        });
        files
    }

    #[test]
    fn a_file_is_found_whatever_stands_around_it_and_between_its_lines() {
        let neighbours = [
            " ",
            "\"",
            "\t",
            "\u{1b}",
            "\\ ",
            "\nOutput\n",
            "\r\nsome/long/path/that/looks/just/like/base64/itself\r\n",
            " data=\n",
        ];
        let line_starts: [fn(usize) -> String; 8] = [
            |_| "\n".to_owned(),
            |_| "\r\n".to_owned(),
            |_| "\n\t    ".to_owned(),
            |_| "&#10;".to_owned(),
            |_| "\n+".to_owned(),
            |_| "\n-  ".to_owned(),
            |number| format!("\n{number:6}→"),
            |number| format!("\nassets/the-company-logo.b64:{number}:"),
        ];
        let mut random = fastrand::Rng::with_seed(14);
        for _ in 0..1000 {
            let file: Vec<u8> = (0..random.usize(200..2000))
                .map(|_| random.u8(..))
                .collect();
            let base64 = STANDARD.encode(&file);
            let width = random.choice([60, 64, 76, usize::MAX]).unwrap();
            let line_start = random.choice(line_starts).unwrap();
            let mut text = format!("It printed{}", random.choice(neighbours).unwrap());
            for (number, line) in base64.as_bytes().chunks(width).enumerate() {
                text += &line_start(number);
                text += str::from_utf8(line).unwrap();
            }
            text += random.choice(neighbours).unwrap();
            for _ in 0..random.usize(1..=2) {
                text = quote(&text);
                if random.bool() {
                    text = text.replace('/', r"\/");
                }
            }
            assert!(files_in(&text).contains(&file), "{text}");
        }
    }

    #[test]
    fn a_common_format_is_found_at_the_end_of_a_path() {
        let file = [b"\x89PNG\r\n\x1a\n".as_slice(), &[7; 100]].concat();
        let text = format!("see /render/{}", STANDARD.encode(&file));
        assert!(files_in(&text).contains(&file));
    }

    #[test]
    fn no_candidate_reaches_into_another_string() {
        let line = "A".repeat(76);
        let json = format!(r#"["{line}\\","{line}"]"#);
        for_each_candidate(json.as_bytes(), |candidate| {
            assert_eq!(json[candidate.span()], line);
        });
        assert_eq!(files_in(&json).len(), 2);
    }

    #[test]
    fn ordinary_text_has_none() {
        let text = r"fn main() {\n    let total = items.iter().sum();\n}\n".repeat(50);
        assert!(files_in(&text).is_empty());
    }
}
