//! The small errors that recognised text has, and that search forgives.

/// In a shorter word, one wrong letter makes another word too often.
const SHORTEST_FORGIVEN: usize = 5;

/// Returns whether two folded words differ only in characters that most fonts draw alike.
pub fn look_alike(first: &[u8], second: &[u8]) -> bool {
    let shape = |byte: &u8| match byte {
        b'0' => b'o',
        b'1' | b'i' => b'l',
        _ => *byte,
    };
    first.iter().map(shape).eq(second.iter().map(shape))
}

/// Returns whether `read` is `typed` with one letter wrong, missing or added. A number must be exact.
pub fn is_one_letter_off(typed: &[u8], read: &[u8]) -> bool {
    if typed.len() < SHORTEST_FORGIVEN || !typed.iter().all(u8::is_ascii_alphabetic) {
        return false;
    }
    let same = typed.iter().zip(read).take_while(|(a, b)| a == b).count();
    let typed = &typed[same..];
    let read = &read[same..];
    typed.get(1..) == read.get(1..) || typed.get(1..) == Some(read) || Some(typed) == read.get(1..)
}

/// The index goes by a word's first character. So this returns the word that was meant, if a digit
/// may stand for its first letter.
pub fn with_first_letter(word: &str) -> Option<String> {
    let (first, rest) = word.split_at_checked(1)?;
    let letter = match first {
        "0" => 'o',
        "1" => 'l',
        _ => return None,
    };
    let is_word = !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_word.then(|| format!("{letter}{rest}"))
}
