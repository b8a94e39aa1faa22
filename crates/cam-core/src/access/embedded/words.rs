//! Cuts JSON text into words of base64 characters.
//!
//! A tool's output is often JSON itself, and is escaped again in the request. So an escape may
//! begin with any number of backslashes.

use std::ops::Range;

use crate::lenient_base64::standard_prefix;

/// A run of base64 characters, with any padding that ends it.
pub struct Word {
    pub range: Range<usize>,
    /// The number of its characters, with each escape counted as one.
    pub width: usize,
    pub is_padded: bool,
}

/// What one byte or one escape stands for.
#[derive(Clone, Copy, PartialEq)]
enum Symbol {
    /// A character of the standard alphabet.
    Character(u8),
    Padding,
    /// A quote that is not escaped, or the end of the text.
    EndOfString,
    Other,
}

/// Returns whether a byte can stand in a word or in a line break, by itself or in an escape.
pub fn may_be_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=-_\\\n\r".contains(&byte)
}

/// Reads the next word from `at` on, unless the string ends first. Also returns where it stopped.
pub fn read_word(text: &[u8], mut at: usize) -> (Option<Word>, usize) {
    loop {
        match read_symbol(&text[at..]) {
            (Symbol::Character(_), _) => break,
            (Symbol::EndOfString, length) => return (None, at + length),
            (Symbol::Padding | Symbol::Other, length) => at += length,
        }
    }
    let start = at;
    let mut width = 0;
    while let (Symbol::Character(_), length) = read_symbol(&text[at..]) {
        let plain = standard_prefix(&text[at + length..]).len();
        at += length + plain;
        width += 1 + plain;
    }
    let mut is_padded = false;
    while let (Symbol::Padding, length) = read_symbol(&text[at..]) {
        at += length;
        width += 1;
        is_padded = true;
    }
    let word = Word {
        range: start..at,
        width,
        is_padded,
    };
    (Some(word), at)
}

/// Appends the characters of a word in the standard alphabet, without its padding.
pub fn append_characters(mut word: &[u8], characters: &mut Vec<u8>) {
    while let (Symbol::Character(character), length) = read_symbol(word) {
        let plain = standard_prefix(&word[length..]);
        characters.push(character);
        characters.extend_from_slice(plain);
        word = &word[length + plain.len()..];
    }
}

/// Returns the symbol that a text begins with, and its length.
fn read_symbol(text: &[u8]) -> (Symbol, usize) {
    match text.first() {
        None => (Symbol::EndOfString, 0),
        Some(b'"') => (Symbol::EndOfString, 1),
        Some(b'\\') => read_escape(text),
        Some(&byte) => (symbol_of(byte), 1),
    }
}

fn read_escape(text: &[u8]) -> (Symbol, usize) {
    let backslashes = text.iter().take_while(|&&byte| byte == b'\\').count();
    match &text[backslashes..] {
        [b'/', ..] => (Symbol::Character(b'/'), backslashes + 1),
        [b'n' | b'r' | b't', ..] => (Symbol::Other, backslashes + 1),
        [b'u', digits @ ..] if let Some(code) = code_of(digits) => {
            let symbol = u8::try_from(code).map_or(Symbol::Other, symbol_of);
            (symbol, backslashes + "u0000".len())
        }
        [_, ..] if backslashes % 2 == 1 => (Symbol::Other, backslashes + 1),
        _ => (Symbol::Other, backslashes),
    }
}

fn code_of(digits: &[u8]) -> Option<u16> {
    let digits = str::from_utf8(digits.get(..4)?).ok()?;
    u16::from_str_radix(digits, 16).ok()
}

fn symbol_of(byte: u8) -> Symbol {
    match byte {
        b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' => Symbol::Character(byte),
        b'-' => Symbol::Character(b'+'),
        b'_' => Symbol::Character(b'/'),
        b'=' => Symbol::Padding,
        _ => Symbol::Other,
    }
}
