//! Reads the characters of one line.
//!
//! The network sees the line at a fixed height, and scores every character of its alphabet once for each eight
//! columns. A character that wins several steps in a row counts once, and a blank parts two that are the same.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use crate::{
    Error, Result,
    bitmap::{Bitmap, Strip, brightness},
    cache::Cache,
    layout::Fragment,
    network::Network,
    rect::Rect,
};

/// The height at which the network sees a line.
const LINE_HEIGHT: usize = 48;
/// The columns for which the network scores its alphabet once.
const STEP_WIDTH: usize = 8;
/// Lines are narrowed by this factor, since the time grows with the width.
const NARROWING: f32 = 0.85;
/// A longer line is read in pieces. The scores of this many columns take 15 MB.
const WIDEST_PIECE: usize = 1600;
/// This many blank columns are a space where the network is apt to miss one: at a cut, and beside a Chinese character.
const WORD_GAP: usize = 11;
/// Between two narrow characters it takes more, since a monospaced font leaves gaps around its punctuation.
const GAP_AMONG_NARROW: usize = 22;
/// The same between two Chinese or Japanese characters.
const GAP_AMONG_WIDE: usize = 24;
/// A line whose characters are less sure than this, on average, is taken for an icon or a pattern.
const LOWEST_CONFIDENCE: f32 = 0.5;
/// A column has ink if its contrast is at least this share of the line's highest.
const INK_CONTRAST: f32 = 0.3;
/// The class that stands for no character.
const BLANK: usize = 0;
/// This is some fifty screenshots.
const CACHED_LINES: usize = 4000;

/// The network that reads lines, and its latest results.
pub struct Recognizer {
    network: Network,
    /// The character of each of the network's classes. The first is the blank, and the last is the space.
    alphabet: Vec<char>,
    cache: Cache<String>,
}

/// One character that the network has read.
struct Letter {
    character: char,
    /// How sure the network is of it, from 0 to 1.
    confidence: f32,
    /// Roughly where it is in the line.
    column: usize,
    /// Whether the network could not see the letter before it.
    starts_piece: bool,
}

impl Recognizer {
    /// Loads it from the bytes of its file.
    pub fn new(file: Vec<u8>) -> Result<Self> {
        let network = Network::load(file)?;
        let Some(characters) = network.metadata("character") else {
            return Err(Error::Load("it has no alphabet".into()));
        };
        let listed = characters
            .lines()
            .map(|line| line.chars().next().unwrap_or(' '));
        let classes = [' '].into_iter().chain(listed).chain([' ']);
        Ok(Self {
            alphabet: classes.collect(),
            network,
            cache: Cache::new(CACHED_LINES),
        })
    }

    /// Returns the text in one strip of a band, unless it has none.
    pub fn read(&mut self, band: &Bitmap, strip: Strip) -> Result<Option<Fragment>> {
        let bounds = strip.bounds(band.bounds());
        let source = band.crop(bounds);
        let Some(ink) = source.ink_bounds() else {
            return Ok(None);
        };
        let width = strip.width * NARROWING * LINE_HEIGHT as f32 / strip.height;
        let line = band.sample(strip, width.ceil() as usize, LINE_HEIGHT);
        let has_ink = columns_with_ink(&line);

        // The key leaves out the margins, which vary by a pixel with what else is in the picture.
        let key = source.crop(ink).hash();
        let text = match self.cache.get(key) {
            Some(text) => text,
            None => {
                let text = self.read_in_pieces(&line, &has_ink)?;
                self.cache.insert(key, text.clone());
                text
            }
        };
        if text.is_empty() {
            return Ok(None);
        }

        let in_band =
            |column: usize| (strip.left + column as f32 * strip.width / width).round() as usize;
        let first = has_ink.iter().position(|&ink| ink).unwrap_or(0);
        let last = has_ink.iter().rposition(|&ink| ink).unwrap_or(line.width());
        let rect = Rect {
            left: in_band(first),
            right: in_band(last + 1),
            ..bounds
        };
        Ok(Some(Fragment { text, rect }))
    }

    fn read_in_pieces(&self, line: &Bitmap, has_ink: &[bool]) -> Result<String> {
        let mut letters = Vec::new();
        let mut left = 0;
        while left < line.width() {
            let mut right = line.width();
            if right - left > WIDEST_PIECE {
                let latest = (left + WIDEST_PIECE).min(right - WIDEST_PIECE / 4);
                let gap = widest_gap(has_ink, left + WIDEST_PIECE / 2..latest);
                right = gap.start.midpoint(gap.end);
            }
            letters.extend(self.read_piece(line, left..right)?);
            left = right;
        }
        let confidence: f32 = letters.iter().map(|letter| letter.confidence).sum();
        if confidence < LOWEST_CONFIDENCE * letters.len() as f32 {
            return Ok(String::new());
        }
        Ok(spell(&letters, has_ink))
    }

    fn read_piece(&self, line: &Bitmap, columns: Range<usize>) -> Result<Vec<Letter>> {
        let piece = line.crop(Rect::new(columns.start, 0, columns.len(), LINE_HEIGHT));
        let width = piece.width().max(LINE_HEIGHT).next_multiple_of(STEP_WIDTH);
        let scores = self.network.run(&piece, width, LINE_HEIGHT)?;
        let mut letters = Vec::new();
        let mut previous = BLANK;
        for (step, scores) in scores.chunks_exact(self.alphabet.len()).enumerate() {
            let class = best_class(scores);
            if class != previous && class != BLANK {
                let middle = columns.start + step * STEP_WIDTH + STEP_WIDTH / 2;
                letters.push(Letter {
                    character: self.alphabet[class],
                    confidence: scores[class],
                    column: middle.min(columns.end),
                    starts_piece: letters.is_empty(),
                });
            }
            previous = class;
        }
        Ok(letters)
    }
}

/// Joins letters into a text, and adds the spaces that the network has missed.
fn spell(letters: &[Letter], has_ink: &[bool]) -> String {
    let mut text = String::new();
    let mut previous: Option<&Letter> = None;
    for letter in letters {
        if let Some(previous) = previous
            && let Some(needed) = gap_for_space(previous, letter)
            && widest_gap(has_ink, previous.column..letter.column).len() >= needed
        {
            text.push(' ');
        }
        text.push(letter.character);
        previous = Some(letter);
    }
    text.trim().to_owned()
}

/// Returns how many blank columns between two letters stand for a space, if any number does.
fn gap_for_space(first: &Letter, second: &Letter) -> Option<usize> {
    let pair = [first.character, second.character];
    let is_wide = |character: char| character.width() == Some(2);
    // Chinese and Japanese punctuation brings its own gap.
    let is_wide_mark = |character: char| is_wide(character) && !character.is_alphanumeric();
    if pair.contains(&' ') || pair.into_iter().any(is_wide_mark) {
        return None;
    }
    match pair.map(is_wide) {
        [true, true] => Some(GAP_AMONG_WIDE),
        [false, false] if !second.starts_piece => Some(GAP_AMONG_NARROW),
        _ => Some(WORD_GAP),
    }
}

fn best_class(scores: &[f32]) -> usize {
    let mut best = 0;
    let mut best_score = 0.0;
    for (class, &score) in scores.iter().enumerate() {
        if score > best_score {
            best = class;
            best_score = score;
        }
    }
    best
}

/// Says of each column whether a letter crosses it.
fn columns_with_ink(line: &Bitmap) -> Vec<bool> {
    // The outer rows may hold the tips of the next line, or the edge of a button.
    let inner_rows = LINE_HEIGHT / 6..LINE_HEIGHT * 5 / 6;
    let mut darkest = vec![u8::MAX; line.width()];
    let mut lightest = vec![u8::MIN; line.width()];
    for y in inner_rows {
        for (x, &pixel) in line.row(y).iter().enumerate() {
            darkest[x] = darkest[x].min(brightness(pixel));
            lightest[x] = lightest[x].max(brightness(pixel));
        }
    }
    let contrasts = lightest
        .iter()
        .zip(&darkest)
        .map(|(light, dark)| f32::from(light - dark));
    let highest = contrasts.clone().fold(0.0, f32::max);
    contrasts
        .map(|contrast| contrast >= INK_CONTRAST * highest)
        .collect()
}

/// Returns the longest run of blank columns within a range. It is empty, at the range's end, if there is none.
fn widest_gap(has_ink: &[bool], within: Range<usize>) -> Range<usize> {
    let mut widest = within.end..within.end;
    let mut start = within.start;
    for column in within {
        if has_ink[column] {
            start = column + 1;
        } else if column + 1 - start >= widest.len() {
            widest = start..column + 1;
        }
    }
    widest
}
