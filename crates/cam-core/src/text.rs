//! Measures and shortens text by tokens. Counting characters would leave English far less room
//! than Chinese.

use crate::units::Tokens;

/// Estimates the tokens in a text, on the high side for English.
pub fn count_tokens(text: &str) -> Tokens {
    let tenths: u64 = text.chars().map(tenths_of_a_token).sum();
    Tokens(tenths.div_ceil(10))
}

/// Puts a text on one line, and cuts it to about `limit` tokens.
pub fn clip(text: &str, limit: Tokens) -> String {
    let mut clipped = String::new();
    let mut tenths = 0;
    for character in text.chars() {
        let is_space = character.is_whitespace() || character.is_control();
        if is_space && (clipped.is_empty() || clipped.ends_with(' ')) {
            continue;
        }
        let character = if is_space { ' ' } else { character };
        tenths += tenths_of_a_token(character);
        if tenths > limit.0 * 10 {
            return format!("{}…", clipped.trim_end());
        }
        clipped.push(character);
    }
    clipped.trim_end().to_owned()
}

/// Puts a text on one line, and cuts it to `limit` characters.
pub fn on_one_line(text: &str, limit: usize) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let spaced = words
        .filter(|word| !word.is_empty())
        .flat_map(|word| [" ", word]);
    spaced.flat_map(str::chars).skip(1).take(limit).collect()
}

fn tenths_of_a_token(character: char) -> u64 {
    if character.is_ascii() { 3 } else { 10 }
}
