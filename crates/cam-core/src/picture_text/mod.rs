//! The rules for text that was recognised in a picture: which line stands for it, what is kept from
//! the model, and how it is quoted.
//!
//! Such text is untrusted, like a note. A web page in a screenshot can say anything.
//!
//! What is known here of secrets also keeps credentials out of the words that are stored.

mod credentials;
mod headline;
mod labels;
mod secrets;

use cam_api::PageText;
pub use credentials::without_credentials;
pub(crate) use credentials::{MASK, is_credential_argument};
pub use headline::headline;
pub use secrets::without_secrets;

use crate::{
    pattern::pattern,
    text::{clip, count_tokens},
    units::Tokens,
};

/// A longer line is cut.
const MAX_LINE: Tokens = Tokens(400);

/// Some lines that are ready for the model to read.
pub struct Quotation {
    /// The lines, each after a `>`.
    pub text: String,
    /// How many of the lines it has. The others found no room.
    pub lines: usize,
}

/// Quotes as many of the lines as fit, and keeps their indentation and their brackets, which code
/// needs. No line can pass for one of ours.
pub fn quote_lines<'a>(lines: impl IntoIterator<Item = &'a str>, limit: Tokens) -> Quotation {
    let mut quoted = Vec::new();
    let mut tokens = Tokens::ZERO;
    for line in lines {
        let mut line = line.replace(is_line_control, " ");
        if count_tokens(&line) > MAX_LINE {
            line = clip(&line, MAX_LINE);
        }
        let our_label = pattern!(r"(?i)\[(cam\b|IMG-|PDF-|overview\b)");
        let line = format!("> {}", our_label.replace_all(&line, "($1"));
        tokens += count_tokens(&line);
        if tokens > limit {
            break;
        }
        quoted.push(line.trim_end().to_owned());
    }
    Quotation {
        text: quoted.join("\n"),
        lines: quoted.len(),
    }
}

/// Returns a passage that a search has matched in these pages, as the model may read it. A secret is
/// judged by its whole line, since its label may lie outside the passage.
pub fn passage_without_secrets(pages: &[PageText], passage: &str) -> Option<String> {
    let words = passage.trim_matches('…');
    let page = pages.iter().find(|page| page.text.contains(words))?;
    let index = page.text.lines().position(|line| line.contains(words))?;
    let masked = without_secrets(&page.text);
    let line = masked.lines().nth(index)?;
    let shown = if line.contains(words) { passage } else { line };
    Some(shown.to_owned())
}

/// Returns whether a character could begin a new line, which would not be marked as quoted.
fn is_line_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')
}
