//! Keeps what looks like a key or a password out of the text that the model gets unasked.
//!
//! Recognition may put a space into the middle of a key, so the whole rest of its line goes too.

use super::labels;
use crate::pattern::pattern;

/// What stands in the place of a secret.
pub(super) const MASK: &str = "(secret hidden)";

/// A shorter run of letters and digits can look random by chance.
pub(super) const SHORTEST_KEY: usize = 16;
/// A piece of this length with a digit in it is no word, however tidy it looks.
const LONGEST_WORD: usize = 24;
/// A key changes between digits, capitals and small letters at least once in this many characters.
const CHARACTERS_PER_CHANGE: usize = 4;
const SHORTEST_PASSWORD: usize = 8;

/// Returns the text with each line cut at its first secret. It has as many lines as before.
pub fn without_secrets(text: &str) -> String {
    let mut lines = Vec::new();
    let mut line_above = "";
    for line in text.lines() {
        let words = line.trim();
        let start = if labels::is_value_below(line_above, words) {
            Some(0)
        } else {
            first_secret(line)
        };
        lines.push(match start {
            Some(start) => format!("{}{MASK}", &line[..start]),
            None => line.to_owned(),
        });
        if !words.is_empty() {
            line_above = words;
        }
    }
    lines.join("\n")
}

fn first_secret(line: &str) -> Option<usize> {
    let starts = [
        labels::labelled_value(line),
        announced_secret(line),
        prefixed_key(line),
        random_string(line),
        password(line),
    ];
    starts.into_iter().flatten().min()
}

/// Finds a value that the word before it, its command or its place in an address gives away.
fn announced_secret(line: &str) -> Option<usize> {
    let patterns = [
        pattern!(r"(?i)(?:password|passphrase|密码) ?([a-z]*[0-9!@#$%^&*])"),
        pattern!(r"(?:\bBearer |\bBasic )(\S{12})"),
        pattern!(r"(?:mysql.* -p|sshpass -p ?|curl.* -u ?[^\s:]+:)(\S)"),
        pattern!(r"://[^\s/:@]*:([^\s@]+)@"),
    ];
    let values = patterns
        .iter()
        .filter_map(|pattern| pattern.captures(line)?.get(1));
    values.map(|value| value.start()).min()
}

/// Finds a key by its first letters. A name such as `sk_learn_tools` begins like one.
fn prefixed_key(line: &str) -> Option<usize> {
    let key = pattern!(
        r"\b(?:[spr]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|hf_|AKIA|ASIA|AIza|eyJ)[\w-]{8,}"
    );
    let plain_name = pattern!(r"^(?:[spr]k|hf)(?:[-_][a-z]{1,12})+$");
    key.find_iter(line)
        .find(|word| !plain_name.is_match(word.as_str()) || states_kind_of_key(word.as_str()))
        .map(|word| word.start())
}

fn states_kind_of_key(word: &str) -> bool {
    pattern!(r"^[spr]k[-_](?:live|test|proj|ant|or|svcacct|admin)[-_]").is_match(word)
}

/// Returns whether a whole run of ASCII is a key. A name such as `hf_model_v2_final` is none.
pub(super) fn is_api_key(run: &str) -> bool {
    let has_long_piece = run
        .split(['_', '-'])
        .any(|piece| piece.len() >= SHORTEST_KEY);
    let opening = &run[..run.len().min(LONGEST_WORD)];
    (has_long_piece || changes_often(run) || states_kind_of_key(run))
        && (prefixed_key(opening) == Some(0) || states_kind_of_key(opening))
}

fn random_string(line: &str) -> Option<usize> {
    let mut runs = pattern!(r"[A-Za-z0-9+/_-]{16,}").find_iter(line);
    runs.find(|run| looks_random(run.as_str()))
        .map(|run| run.start())
}

fn looks_random(run: &str) -> bool {
    let has_digit = |piece: &str| piece.contains(|letter: char| letter.is_ascii_digit());
    let mut pieces = run.split(['/', '_', '-']);
    let is_long_piece = |piece: &str| piece.len() >= SHORTEST_KEY && changes_often(piece);
    changes_often(run)
        || pieces
            .any(|piece| is_long_piece(piece) || (piece.len() >= LONGEST_WORD && has_digit(piece)))
}

/// A capital that begins a word is no change.
fn changes_often(run: &str) -> bool {
    let is_change = |pair: &&[u8]| {
        let is_one_word = pair.iter().all(u8::is_ascii_alphanumeric);
        let meets_digit = pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
        is_one_word
            && (meets_digit || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()))
    };
    let changes = run.as_bytes().windows(2).filter(is_change).count();
    changes * CHARACTERS_PER_CHANGE >= run.len()
}

/// Finds a word of the kind that password rules ask for.
fn password(line: &str) -> Option<usize> {
    let kinds: [fn(char) -> bool; 4] = [
        |letter| letter.is_ascii_lowercase(),
        |letter| letter.is_ascii_uppercase(),
        |letter| letter.is_ascii_digit(),
        |letter| "!@#$%^&*".contains(letter),
    ];
    let mut words = pattern!(r"[\w!@#$%^&*]+").find_iter(line);
    let found = words.find(|word| {
        word.len() >= SHORTEST_PASSWORD && kinds.iter().all(|&kind| word.as_str().contains(kind))
    });
    found.map(|word| word.start())
}
