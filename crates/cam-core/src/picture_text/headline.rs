//! Chooses the line that says most about a picture, for its placeholder and its line in the index.

use std::collections::HashSet;

use cam_api::PageText;

use super::secrets::{MASK, without_secrets};
use crate::{
    pattern::pattern,
    text::{clip, count_tokens},
    units::Tokens,
};

const MAX_LENGTH: Tokens = Tokens(20);
/// Only the top of a very long page is looked at.
const MAX_LINES: usize = 300;
/// With fewer bytes of letters it is a clock, a counter or an icon.
const FEWEST_LETTERS: usize = 4;
/// A phrase gets one point at this length, and no more for being longer.
const FULL_LENGTH: Tokens = Tokens(10);
const ERROR_POINTS: f32 = 3.0;
/// The points for being at least twice as tall as most lines.
const HEADING_POINTS: f32 = 3.0;
/// Lines in one font differ in height by up to this factor.
const PLAIN_HEIGHT: f32 = 1.2;
/// The points that a phrase loses if all the other pictures have it too.
const SHARED_POINTS: f32 = 5.0;
/// The points that the items of a menu bar lose.
const MENU_POINTS: f32 = 1.5;
const MASK_POINTS: f32 = 1.0;
/// If more bytes than this come before an error, such as a time and a path, they are left out.
const LONGEST_LEAD: usize = 30;

/// Returns the most telling line of a picture, without secrets and in about 20 tokens. `others` are
/// the pictures around it in its conversation.
pub fn headline(own: &PageText, others: &[&PageText]) -> Option<String> {
    let shared: Vec<HashSet<String>> = others.iter().map(|other| phrase_keys(other)).collect();
    let usual_height = usual_height(own);
    let top: Vec<_> = own.text.lines().take(MAX_LINES).collect();
    let masked = without_secrets(&top.join("\n"));

    let mut best: Option<(f32, &str)> = None;
    for (index, line) in masked.lines().enumerate() {
        let height = own
            .regions
            .get(index)
            .map_or(0.0, |region| region[3] as f32);
        let mut line_points = heading_points(height / usual_height);
        if is_menu(line) {
            line_points -= MENU_POINTS;
        }
        for phrase in phrases(line).filter(|phrase| has_words(phrase)) {
            let points = line_points + phrase_points(phrase) - shared_points(phrase, &shared);
            if best.is_none_or(|(most, _)| points > most) {
                best = Some((points, phrase));
            }
        }
    }
    best.map(|(_, phrase)| clip(from_error(phrase), MAX_LENGTH))
}

/// Splits a line at its wide gaps, which part the cells of a table and the items of a menu.
fn phrases(line: &str) -> impl Iterator<Item = &str> {
    line.split("  ")
        .map(str::trim)
        .filter(|phrase| !phrase.is_empty())
}

/// Returns what stays the same when a phrase is read twice, and only its numbers have moved on.
fn key(phrase: &str) -> String {
    let letters = phrase.chars().filter(|letter| letter.is_alphabetic());
    letters.flat_map(char::to_lowercase).collect()
}

fn phrase_keys(page: &PageText) -> HashSet<String> {
    page.text
        .lines()
        .take(MAX_LINES)
        .flat_map(phrases)
        .map(key)
        .collect()
}

fn has_words(phrase: &str) -> bool {
    let letters = key(phrase.trim_end_matches(MASK));
    letters.len() >= FEWEST_LETTERS
}

fn usual_height(page: &PageText) -> f32 {
    let mut heights: Vec<u32> = page.regions.iter().map(|region| region[3]).collect();
    heights.retain(|&height| height > 0);
    heights.sort_unstable();
    let median = heights.get(heights.len().saturating_sub(1) / 2);
    median.map_or(1.0, |&height| height as f32)
}

fn heading_points(relative_height: f32) -> f32 {
    let excess = (relative_height - PLAIN_HEIGHT) / (2.0 - PLAIN_HEIGHT);
    HEADING_POINTS * excess.clamp(0.0, 1.0).sqrt()
}

fn is_menu(line: &str) -> bool {
    let is_short = |phrase: &&str| count_tokens(phrase) < FULL_LENGTH;
    phrases(line).filter(is_short).count() >= 3
        || pattern!(r"File +Edit|文件.{0,5}编辑").is_match(line)
}

fn phrase_points(phrase: &str) -> f32 {
    let length = count_tokens(phrase).min(FULL_LENGTH).0 as f32 / FULL_LENGTH.0 as f32;
    let mut points = length;
    if error_start(phrase).is_some() {
        // A tab that is called "Errors" says less than a message.
        points += ERROR_POINTS * length;
    }
    if phrase.ends_with(MASK) {
        points -= MASK_POINTS;
    }
    points
}

fn shared_points(phrase: &str, others: &[HashSet<String>]) -> f32 {
    let key = key(phrase);
    let holders = others.iter().filter(|other| other.contains(&key)).count();
    let share = holders as f32 / others.len().max(1) as f32;
    SHARED_POINTS * share.sqrt()
}

fn error_start(phrase: &str) -> Option<usize> {
    if pattern!(r"(?i)\b(0|no|without) (error|fail|warning)").is_match(phrase) {
        return None;
    }
    let error = pattern!(
        r"(?i)\w*(error|exception)(?:[:\[ ]|$)|\b(fail(ed|ure|s)?|fatal|panic(ked)?|warning|denied|refused|invalid|unable to|cannot|could not|not found|timed out)\b|错误|失败|异常|无法|警告|拒绝|超时|未找到"
    );
    error.find(phrase).map(|found| found.start())
}

/// Returns the part of a phrase that must survive when it is cut.
fn from_error(phrase: &str) -> &str {
    match error_start(phrase) {
        Some(start) if start > LONGEST_LEAD && count_tokens(phrase) > MAX_LENGTH => {
            &phrase[start..]
        }
        _ => phrase,
    }
}
