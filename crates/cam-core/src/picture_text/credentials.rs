//! Keeps credentials out of the words of a conversation that are stored.
//!
//! These words are typed, not recognised, and people search them. So only the credential itself goes,
//! and only if its form or its label gives it away: a random string alone may be a hash.
//!
//! A request waits for this. Patterns therefore run only where a plain search has found a sign.

use std::ops::Range;

use memchr::memmem;

use super::{labels, secrets};
use crate::pattern::pattern;

/// What stands in the place of a credential. It has no word that a search could find.
pub const MASK: &str = "***";

/// Each label of a credential has one of these in it.
const SIGNS_OF_LABELS: [&str; 13] = [
    "pass",
    "pwd",
    "token",
    "secret",
    "key",
    "credential",
    "authorization",
    "cookie",
    "密码",
    "口令",
    "密钥",
    "秘钥",
    "令牌",
];
/// How many bytes before its sign a label may begin, as in "recovery key".
const LABEL_BEFORE_SIGN: usize = 12;
/// How many bytes `-----END ENCRYPTED ` and its like can have.
const LONGEST_KEY_KIND: usize = 20;
/// A shorter mix of letters and digits is more likely a name.
const SHORTEST_TOKEN: usize = 8;
/// A longer run is no word, even without a digit.
const LONGEST_WORD: usize = 19;

/// Returns a line of text with a mask in the place of each credential.
pub fn without_credentials(text: &str) -> String {
    let lower_case = text.to_ascii_lowercase();
    let places = |sign: &'static str| memmem::find_iter(lower_case.as_bytes(), sign);
    let mut found = api_keys(text);
    for at in places("://") {
        found.extend(in_address(text, at));
    }
    for at in SIGNS_OF_LABELS.into_iter().flat_map(places) {
        found.extend(labelled_value(text, at));
    }
    let openings = ["bearer ", "curl ", "mysql", "sshpass ", "private key--"];
    for at in openings.into_iter().flat_map(places) {
        found.extend(announced_value(text, at));
    }
    found.sort_by_key(|range| range.start);

    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for range in found {
        if range.start >= done {
            masked += &text[done..range.start];
            masked += MASK;
        }
        done = done.max(range.end);
    }
    masked + &text[done..]
}

/// Returns whether the string that a tool was given under this name is a credential.
pub fn is_credential_argument(name: &str, value: &str) -> bool {
    let lower_case = name.to_ascii_lowercase();
    let has_sign = SIGNS_OF_LABELS.iter().any(|sign| lower_case.contains(sign));
    has_sign
        && labels::ends_with_label(name)
        && !is_path_or_variable(value)
        && (labels::is_of_password(name) || is_token(value))
}

/// Finds the keys that their first letters give away.
fn api_keys(text: &str) -> Vec<Range<usize>> {
    let is_of_key = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let mut keys = Vec::new();
    let mut start = 0;
    for run in text.as_bytes().split(|byte| !is_of_key(byte)) {
        if run.len() >= secrets::SHORTEST_KEY && secrets::is_api_key(&text[start..][..run.len()]) {
            // A JSON web token goes on after its dots.
            let key = pattern!(r"^[\w-]+(?:\.[\w-]{8,})*").find(&text[start..]);
            keys.extend(key.map(|key| start..start + key.end()));
        }
        start += run.len() + 1;
    }
    keys
}

/// Finds the user of the address whose `://` is at `at`, and the values in its query that may be tokens.
fn in_address(text: &str, at: usize) -> Vec<Range<usize>> {
    let start = at + "://".len();
    let is_end = |letter: char| !letter.is_ascii_graphic() || "\"'`<>".contains(letter);
    let address = text[start..].split(is_end).next().unwrap_or_default();
    let mut found = Vec::new();
    // A password may have any character, but a user's name ends at a query or a fragment.
    let user = pattern!(r"^(?:[^/?#:]*:[^/]*|[^/?#]*)@").find(address);
    if let Some(user) = user
        && !is_port_and_query(user.as_str())
    {
        found.push(start..start + user.len() - "@".len());
    }

    let Some(query) = address.find(['?', '#']) else {
        return found;
    };
    let mut end = start + query;
    for parameter in address[query + 1..].split(['&', '#', '?']) {
        end += 1 + parameter.len();
        let Some((name, value)) = parameter.split_once('=') else {
            continue;
        };
        if !value.is_empty() && is_credential_parameter(name, value) {
            found.push(end - value.len()..end);
        }
    }
    found
}

/// Returns whether what looks like a user and a password is such as `localhost:5173?email=bob@`.
fn is_port_and_query(text: &str) -> bool {
    pattern!(r"^[^:@]*:\d{1,5}[?#]\w+=").is_match(text)
}

/// Returns whether a parameter of a query is a credential, by its name or else by its look.
fn is_credential_parameter(name: &str, value: &str) -> bool {
    if labels::ends_with_label(name) && !is_ordinary_key(name) {
        return true;
    }
    // A query may also hold words that were searched for, with escapes between them.
    let pieces = pattern!(r"%[0-9A-Fa-f]{2}|\+").split(value);
    let mut tokens = pieces.filter(|piece| is_token(piece) && !is_identifier(piece));
    if has_sign_of_credential(name) {
        return tokens.next().is_some();
    }
    let names_content = pattern!(r"(?i)(?:sha\d*|hash|commit|ref|rev|id)$").is_match(name);
    !names_content && tokens.any(|token| token.len() > LONGEST_WORD)
}

/// Returns whether a parameter's name hints at a credential. A sign counts anywhere in the name, except
/// inside a common word that is known to mean something else.
fn has_sign_of_credential(name: &str) -> bool {
    let ordinary_words = pattern!(r"(?i)design|assign|keyword|sidebar|authors?(?:$|[_-])");
    let signs = pattern!(r"(?i)sig|auth|key|code|sid|session|ticket|jwt|otp|invite|^t$");
    signs.is_match(&ordinary_words.replace_all(name, " "))
}

/// Returns whether a label is such as `sort_key`, where a key is only what something is looked up by.
fn is_ordinary_key(label: &str) -> bool {
    let secret_kind = pattern!(
        r"(?i)(?:api|access|private|secret|licen[cs]e|product|recovery|auth|master)[ _-]?key$"
    );
    pattern!(r"[_-]key$").is_match(label) && !secret_kind.is_match(label)
}

/// Returns whether a value is words and small numbers with marks between them, as `primary-600` is.
fn is_identifier(value: &str) -> bool {
    pattern!(r"^[A-Za-z]{1,19}\d{0,2}(?:[._-](?:[A-Za-z]{1,19}\d{0,2}|\d{1,4}))+$").is_match(value)
}

/// Finds the value after the label whose sign is at `at`, as in `API_KEY=x` or "the password is x".
fn labelled_value(text: &str, at: usize) -> Option<Range<usize>> {
    let found = pattern!(concat!(
        r#"^(?<name>[\w-]{3,40}|[^ -~]{2})["']?\]?(?<link> ?(?::=|=>|[:：=是为]) ?| is | )"#,
        r#"(?<scheme>["']?(?:Bearer|Basic|[Tt]oken) )?"#,
        r#"(?<value>"[^"]{1,200}"|'[^']{1,200}'|[!#-%(-+\--:<-~]+)"#,
    ))
    .captures(&text[at..])?;
    let name_start = text.floor_char_boundary(at.saturating_sub(LABEL_BEFORE_SIGN));
    let name = &text[name_start..at + found.name("name")?.end()];
    if !labels::ends_with_label(name) {
        return None;
    }

    let written = found.name("value")?;
    let is_quoted = written.as_str().starts_with(['"', '\'']);
    let written_start = at + written.start();
    let written = written.as_str().trim_end_matches(['.', ')', '?']);
    let value = written.trim_matches(['"', '\'', '`']);
    let link = found["link"].trim();
    let is_token_in_sentence = link == "is" && name.ends_with(" token");
    let is_credential = if value.is_empty() || is_path_or_variable(value) {
        false
    } else if labels::is_of_password(name) {
        let is_assigned = link.contains('=') || (is_quoted && link == ":");
        is_assigned || is_password(value, link.is_empty())
    } else if is_identifier(value) && (is_ordinary_key(name) || is_token_in_sentence) {
        false
    } else if link.is_empty() {
        let last_word = name.rsplit(' ').next().unwrap_or_default();
        last_word.starts_with("--") && is_token(value)
    } else {
        is_token(value) || (found.name("scheme").is_some() && name.ends_with("uthorization"))
    };
    is_credential.then_some(written_start..written_start + written.len())
}

/// Finds the credential of the command, the header or the block of a private key that begins at `at`.
fn announced_value(text: &str, at: usize) -> Option<Range<usize>> {
    let found = pattern!(concat!(
        r"^(?:[Bb]earer (?<token>[\w.~+/=-]+)",
        r"|(?:mysql\w*(?: \S+){0,8}? -p|sshpass -p ?|curl(?: \S+){0,12}? (?:-u ?|--user )[^\s:]+:)(\S+)",
        r"|PRIVATE KEY-----([A-Za-z0-9+/=\\ ]{32,}))",
    ))
    .captures(&text[at..])?;
    if let Some(token) = found.name("token")
        && !is_token(token.as_str())
    {
        return None;
    }
    // What follows the last line of a private key is the user's own text.
    let before = &text[text.floor_char_boundary(at.saturating_sub(LONGEST_KEY_KIND))..at];
    if pattern!(r"-END [A-Z ]*$").is_match(before) {
        return None;
    }
    let value = found.iter().skip(1).flatten().next()?;
    Some(at + value.start()..at + value.end())
}

/// Returns whether a value in a sentence is more likely a password than the sentence's next word.
/// What follows the label directly is more likely a count or a name, if it looks like one.
fn is_password(value: &str, follows_directly: bool) -> bool {
    const SHORTEST_PASSWORD: usize = 6;
    let is_unusual = |letter: char| letter.is_ascii_digit() || "!@#$%^&*".contains(letter);
    let has_letter = value.contains(|letter: char| letter.is_ascii_alphabetic());
    value.len() >= SHORTEST_PASSWORD
        && !value.contains(' ')
        && value.trim_end_matches('!').contains(is_unusual)
        && (!follows_directly || (has_letter && !is_identifier(value)))
}

/// Returns whether a value is neither a word, a number, a path nor a piece of code.
fn is_token(value: &str) -> bool {
    let has_digit = value.contains(|letter: char| letter.is_ascii_digit());
    let has_letter = value.contains(|letter: char| letter.is_ascii_alphabetic());
    let mut words = value.split(|letter: char| !letter.is_ascii_alphabetic());
    let is_wordless = has_digit || words.any(|word| word.len() > LONGEST_WORD);
    value.len() >= SHORTEST_TOKEN
        && has_letter
        && is_wordless
        && !value.contains([' ', '('])
        && !is_path_or_variable(value)
}

fn is_path_or_variable(value: &str) -> bool {
    pattern!(
        r"^(?:[~.]*/|[A-Za-z]:\\|\$\{?[A-Z_]+\}?$|\{[\w.]+\}$)|\.(?:png|jpe?g|gif|webp|svg|pdf|txt|json|pem)$"
    )
    .is_match(value)
}
