//! The rules of search: what a word is, what matches it, how much a match counts, and what a hit
//! shows. The store keeps the index, and applies these rules to it.

mod clue;
mod excerpts;
mod misreadings;
mod query;
mod words;

use std::ops::Range;

use cam_api::SearchField;
pub(crate) use clue::Clue;
pub use excerpts::excerpts;
pub use query::{Fit, Query, Term};
pub use words::is_word_character;

/// One of the texts by which an attachment can be found.
#[derive(Debug, Clone)]
pub struct Text {
    /// Which of them it is.
    pub field: SearchField,
    /// The text. It may have several lines.
    pub content: String,
    /// Whether it belongs to an attachment that the user uploaded.
    pub is_of_upload: bool,
}

/// Where a word stands, as far as the index tells places apart. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// In the note or the feedback.
    Note = 0,
    /// In the file name.
    Name = 1,
    /// In the middle of a word of the file name, as "mockup" is in `loginmockup.png`.
    InsideName = 2,
    /// In the text that was recognised in the file.
    RecognizedText = 3,
    /// In what was said around the attachment.
    Conversation = 4,
    /// In the prompt that it was uploaded with. That says more about it than about the images that
    /// tools return in the same turn.
    Caption = 5,
}

impl Place {
    /// Every place, in the order of their numbers.
    pub const ALL: [Self; 6] = [
        Self::Note,
        Self::Name,
        Self::InsideName,
        Self::RecognizedText,
        Self::Conversation,
        Self::Caption,
    ];

    /// Returns the place of a text's words.
    pub fn of(text: &Text) -> Self {
        use SearchField::*;
        match text.field {
            Note | Feedback => Self::Note,
            Id | Name => Self::Name,
            RecognizedText => Self::RecognizedText,
            Prompt if text.is_of_upload => Self::Caption,
            Address | Prompt | ToolCall | Reply => Self::Conversation,
        }
    }

    /// Returns whether its words go with an attachment that another conversation may see.
    pub fn is_shared(self) -> bool {
        !matches!(self, Self::Conversation | Self::Caption)
    }

    /// Returns how much a match here counts.
    pub fn weight(self, fit: Fit) -> f32 {
        let of_whole_word = match self {
            Self::Note => 4.0,
            Self::Name => 3.0,
            Self::RecognizedText => 1.2,
            Self::Caption => 1.1,
            Self::Conversation => 1.0,
            Self::InsideName => 0.8,
        };
        match fit {
            Fit::Whole => of_whole_word,
            Fit::Start => of_whole_word / 2.0,
        }
    }
}

impl Text {
    /// Calls `visit` with each word that finds this text, its place, and its bytes in `content`.
    pub fn for_each_word(&self, visit: impl FnMut(&str, Place, Range<usize>)) {
        self.for_each_word_in(0..self.content.len(), visit);
    }

    fn for_each_word_in(
        &self,
        stretch: Range<usize>,
        mut visit: impl FnMut(&str, Place, Range<usize>),
    ) {
        let offset = stretch.start;
        let mut visit = |word: &str, place, span: Range<usize>| {
            visit(word, place, offset + span.start..offset + span.end);
        };
        let content = &self.content[stretch];
        let place = Place::of(self);
        words::for_each_word(content, |word, span| {
            if place == Place::RecognizedText
                && let Some(meant) = misreadings::with_first_letter(word)
            {
                visit(&meant, place, span.clone());
            }
            visit(word, place, span);
        });
        if self.field == SearchField::Name {
            words::for_each_ending(content, |ending, span| {
                visit(ending, Place::InsideName, span)
            });
        }
    }
}
