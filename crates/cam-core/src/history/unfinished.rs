//! Finds the turns that ended before their work did: in a question, or in an interrupt.

use std::ops::Range;

use super::History;
use crate::{dialects::TextKind, notes::is_note, request::Role};

/// How much of a reply's end is searched for a question. A list of options may follow one.
const CLOSING_BYTES: usize = 600;

impl History<'_> {
    /// Returns how many turns in a row, back from the one before the latest, were left unfinished.
    pub fn unfinished_turns(&self) -> u32 {
        let turns = self.turns.prompts.windows(2).rev();
        let unfinished = turns.take_while(|prompts| self.is_unfinished(prompts[0]..prompts[1]));
        unfinished.count() as u32
    }

    fn is_unfinished(&self, turn: Range<usize>) -> bool {
        // The mark of an interrupt can share its message with the next prompt.
        for message in self.request.messages[turn.start + 1..=turn.end]
            .iter()
            .rev()
        {
            if message.role == Role::Assistant {
                let last_words = message.texts().last();
                return last_words.is_some_and(|words| ends_with_question(&words.text()));
            }
            if self.dialect.has_text(message, TextKind::Interrupt) {
                return true;
            }
        }
        false
    }
}

/// Returns whether a reply asks the user something towards its end.
pub fn ends_with_question(reply: &str) -> bool {
    let start = reply.floor_char_boundary(reply.len().saturating_sub(CLOSING_BYTES));
    let mut lines = reply[start..].lines().filter(|line| !is_note(line));
    lines.any(|line| line.contains('？') || line.split_whitespace().any(ends_question))
}

/// A question mark in code or in a URL follows no word, or has more than Markdown after it.
fn ends_question(word: &str) -> bool {
    let word = word.trim_end_matches(['*', '_', '"', ')']);
    word.len() > 1 && word.ends_with('?')
}
