//! Finds the places where the base64 of a file may stand in a text, whatever the file's format.
//!
//! A line break does not end base64, so a run can hold more than a file. In `Output\nQk02…\nDone`,
//! it takes in the words before and after. A file is either one line or lines of equal width, which
//! tells where in the run it may begin and end.

use std::ops::Range;

use crate::lenient_base64::{self, may_be_in_run};

/// No image or PDF has less base64 than this.
const MIN_LENGTH: usize = 40;
/// No program wraps its lines at a greater width.
const MAX_WRAP_WIDTH: usize = 1000;

/// One line of a run.
struct Line {
    range: Range<usize>,
    /// The number of its characters, with each escape counted as one.
    width: usize,
}

/// Returns the ranges that may be files. Where several overlap, the longer ones come first.
pub fn possible_files(text: &[u8]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut from = 0;
    while let Some(stretch) = next_long_stretch(text, from) {
        from = stretch.start;
        while from < stretch.end {
            let gap = lenient_base64::gap_at(&text[from..]);
            if gap > 0 {
                from += gap;
                continue;
            }
            let lines = read_lines(text, from);
            from = lines.last().map_or(from + 1, |line| line.range.end);
            ranges.extend(files_among(&lines));
        }
    }
    ranges
}

/// Finds the next [`MIN_LENGTH`] bytes that could all belong to a run.
///
/// Every request is searched, so this skips ahead. It reads each window from its end, and in
/// ordinary text it meets a space or a bracket within a few bytes.
fn next_long_stretch(text: &[u8], mut start: usize) -> Option<Range<usize>> {
    loop {
        let window = text.get(start..start + MIN_LENGTH)?;
        match window.iter().rposition(|&byte| !may_be_in_run(byte)) {
            Some(other) => start += other + 1,
            None => return Some(start..start + MIN_LENGTH),
        }
    }
}

/// Returns the lines of the run that begins at `start`.
fn read_lines(text: &[u8], mut start: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    loop {
        let line = lenient_base64::measure_line(&text[start..]);
        if line.width == 0 {
            return lines;
        }
        let end = start + line.length;
        lines.push(Line {
            range: start..end,
            width: line.width,
        });
        let line_breaks = lenient_base64::line_breaks_at(&text[end..]);
        if line_breaks == 0 || line.is_padded {
            return lines;
        }
        start = end + line_breaks;
    }
}

/// Returns the whole run, and each block of equally wide lines. A file's first and last lines may
/// be shorter, so each block is also taken with the line before it and the line after it.
fn files_among(lines: &[Line]) -> Vec<Range<usize>> {
    let Some(last) = lines.len().checked_sub(1) else {
        return Vec::new();
    };
    let span = |from: usize, to: usize| lines[from].range.start..lines[to].range.end;
    let is_same_block =
        |one: &Line, next: &Line| one.width == next.width && one.width <= MAX_WRAP_WIDTH;
    let mut ranges = vec![span(0, last)];
    let mut start = 0;
    for block in lines.chunk_by(is_same_block) {
        let end = start + block.len() - 1;
        let before = start.saturating_sub(1);
        let after = last.min(end + 1);
        ranges.extend([span(before, after), span(start, after)]);
        ranges.extend([span(before, end), span(start, end)]);
        start = end + 1;
    }
    ranges.retain(|range| range.len() >= MIN_LENGTH);
    ranges.sort_unstable_by_key(|range| (std::cmp::Reverse(range.len()), range.start));
    ranges.dedup();
    ranges
}

#[cfg(test)]
mod tests {
    use base64::{Engine as _, engine::general_purpose::STANDARD};

    use super::*;

    #[test]
    fn a_file_is_found_whatever_stands_around_it() {
        let mut random = fastrand::Rng::with_seed(14);
        let neighbours = [
            " ",
            r#"\""#,
            r"\t",
            r"\u001b",
            r"\\",
            r"\nOutput\n",
            r"\r\nsome/long/path/that/looks/just/like/base64/itself\r\n",
            r" data=\n",
        ];
        for _ in 0..2000 {
            let bytes: Vec<u8> = (0..random.usize(40..3000)).map(|_| random.u8(..)).collect();
            let base64 = STANDARD.encode(bytes);
            let width = random.choice([20, 60, 64, 76, usize::MAX]).unwrap();
            let lines = base64.as_bytes().chunks(width).map(String::from_utf8_lossy);
            let mut file = Vec::from_iter(lines).join(random.choice([r"\n", r"\r\n"]).unwrap());
            if random.bool() {
                file = file.replace('/', r"\/");
            }
            let before = random.choice(neighbours).unwrap();
            let after = random.choice(neighbours).unwrap();
            let text = format!("It printed{before}{file}{after} and ended.");

            let found = possible_files(text.as_bytes());
            assert!(found.into_iter().any(|range| text[range] == file), "{text}");
        }
    }

    #[test]
    fn ordinary_text_has_none() {
        let text = r"fn main() {\n    let total = items.iter().sum();\n}\n".repeat(50);
        assert_eq!(possible_files(text.as_bytes()), []);
    }
}
