//! Keeps what looks like a key or a password out of the text that the model gets unasked.
//!
//! Recognition may put a space into the middle of a key, so the whole rest of its line goes too.

use crate::pattern::pattern;

/// What stands in the place of a secret.
pub(super) const MASK: &str = "(secret hidden)";

/// A shorter run of letters and digits can look random by chance.
const SHORTEST_KEY: usize = 16;
/// A piece of this length with a digit in it is no word, however tidy it looks.
const LONGEST_WORD: usize = 24;
/// A key changes between digits, capitals and small letters at least once in this many characters.
const CHARACTERS_PER_CHANGE: usize = 4;
const SHORTEST_PASSWORD: usize = 8;

/// The words that announce a secret, as a piece of a pattern.
macro_rules! labels {
    () => {
        r"(?:passw(?:or)?d|passphrase|passcode|pwd|[_ -]pass|\bpin|secret|token|credential|authorization|cookie|(?:api|access|private|licen[cs]e|product|recovery)[ _-]?key|[_-]key|密码|口令|密钥|秘钥|令牌|验证码)s?"
    };
}

/// Returns the text with each line cut at its first secret. It has as many lines as before.
pub fn without_secrets(text: &str) -> String {
    let mut lines = Vec::new();
    let mut follows_label = false;
    for line in text.lines() {
        let words = line.trim();
        // In a form, the value stands below its label.
        let is_value = follows_label && !words.is_empty() && !words.contains(' ');
        let start = if is_value {
            Some(0)
        } else {
            first_secret(line)
        };
        lines.push(match start {
            Some(start) => format!("{}{MASK}", &line[..start]),
            None => line.to_owned(),
        });
        if !words.is_empty() {
            follows_label = pattern!(concat!("(?i)", labels!(), r" ?[:：=*]?$")).is_match(words);
        }
    }
    lines.join("\n")
}

fn first_secret(line: &str) -> Option<usize> {
    let starts = [announced_secret(line), random_string(line), password(line)];
    starts.into_iter().flatten().min()
}

/// Finds a value that its label, its flag, its place in an address or its first letters give away.
fn announced_secret(line: &str) -> Option<usize> {
    let patterns = [
        pattern!(concat!(
            "(?i)",
            labels!(),
            r#"["']?(?:\s*(?::|：|=>?|是|为)\s*| is |\s\s+)([^\s=]\S{3})"#
        )),
        pattern!(concat!(r"(?i)\s--[a-z-]*", labels!(), r" (\S)")),
        pattern!(r"(?i)(?:password|passphrase|密码) ?([a-z]*[0-9!@#$%^&*])"),
        pattern!(r"(?:\bBearer |\bBasic )(\S{12})"),
        pattern!(r"(?:mysql.* -p|sshpass -p ?|curl.* -u ?[^\s:]+:)(\S)"),
        pattern!(r"://[^\s/:@]*:([^\s@]+)@"),
        pattern!(
            r"\b((?:[spr]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|hf_|AKIA|ASIA|AIza|eyJ)[\w-]{8})"
        ),
    ];
    let values = patterns
        .iter()
        .filter_map(|pattern| pattern.captures(line)?.get(1));
    values.map(|value| value.start()).min()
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
