//! Reads base64 as clients really write it: with JSON escapes, with line breaks, in the URL-safe
//! alphabet, or without padding.
//!
//! The lifter, the store and the search for hidden files all read it here, so that they agree on
//! which file a text stands for.

use base64::{
    Engine as _, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};

/// The ways in which JSON writers spell the characters of base64, and the line breaks in it.
const ESCAPES: [(&str, Option<u8>); 8] = [
    ("\\/", Some(b'/')),
    ("\\n", None),
    ("\\r", None),
    ("\\u002f", Some(b'/')),
    ("\\u002b", Some(b'+')),
    ("\\u003d", Some(b'=')),
    ("\n", None),
    ("\r", None),
];

/// Whether each byte is in the standard alphabet.
static IS_STANDARD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/');
        byte += 1;
    }
    table
};

static DECODER: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// Decodes a text that is all base64, with any white space in it or around it.
pub fn decode(text: &str) -> Option<Vec<u8>> {
    let mut characters = Vec::with_capacity(text.len());
    for word in text.split_ascii_whitespace() {
        if read_run(word.as_bytes(), &mut characters) < word.len() {
            return None;
        }
    }
    decode_run(&characters)
}

/// Decodes the characters that [`read_run`] gave.
pub fn decode_run(characters: &[u8]) -> Option<Vec<u8>> {
    DECODER.decode(characters).ok()
}

/// Appends the run of base64 that a text begins with to `characters`, in the standard alphabet and
/// without line breaks. Returns the offset just after its last character.
pub fn read_run(text: &[u8], characters: &mut Vec<u8>) -> usize {
    let mut at = 0;
    let mut end = 0;
    while at < text.len() {
        let is_padded = characters.last() == Some(&b'=');
        let plain = standard_prefix(&text[at..]);
        if !plain.is_empty() && !is_padded {
            characters.extend_from_slice(plain);
            at += plain.len();
            end = at;
            continue;
        }
        let (length, character) = match text[at] {
            b'=' => (1, Some(b'=')),
            b'-' => (1, Some(b'+')),
            b'_' => (1, Some(b'/')),
            _ => match escape_at(&text[at..]) {
                Some(escape) => escape,
                None => break,
            },
        };
        at += length;
        let Some(character) = character else {
            continue;
        };
        if is_padded && character != b'=' {
            break;
        }
        characters.push(character);
        end = at;
    }
    end
}

/// Returns the characters of the standard alphabet that a text begins with.
pub fn standard_prefix(text: &[u8]) -> &[u8] {
    let mut length = 0;
    while length < text.len() && IS_STANDARD[text[length] as usize] {
        length += 1;
    }
    &text[..length]
}

/// Returns the length of the escape that a text begins with, and its character. A line break has none.
fn escape_at(text: &[u8]) -> Option<(usize, Option<u8>)> {
    if !matches!(text.first(), Some(b'\\' | b'\n' | b'\r')) {
        return None;
    }
    let (escape, character) = ESCAPES.into_iter().find(|(escape, _)| {
        let start = text.get(..escape.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(escape.as_bytes()))
    })?;
    Some((escape.len(), character))
}
