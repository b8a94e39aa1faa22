//! Chooses the words that tell the most about an attachment without a note.

use cam_api::Source;

use super::words::runs;
use crate::{state::StoredAttachment, surroundings::ERASED};

/// A text with this many telling words is good enough.
const ENOUGH_WORDS: usize = 2;
/// Only the opening of a text is quoted, so only this many of its words are judged.
const JUDGED_WORDS: usize = 12;
/// These fill prompts such as "go on" and replies such as "Let me take a look".
const FILLERS: &str = "a again ahead all also an and another any are at be can carry check continue \
    do does done first for go going good got great have here how i image in is it its just keep let \
    ll look looks m me more my next no now of ok okay on once one picture please proceed right s \
    screenshot see seen so step sure t take taking thank thanks that the then there these this to \
    try what will with yeah yes you";
/// The same for Chinese, by the character.
const FILLER_CHARACTERS: &str =
    "继续好的了吧吗呢啊嗯请再来一下个张图片看这那是我你们行可以谢对完成已步试截先让接着";

/// Words about an attachment, and whose they are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clue<'a> {
    /// The user's prompt.
    Prompt(&'a str),
    /// The tool call that gave it.
    ToolCall(&'a str),
    /// What the model said next.
    Reply(&'a str),
}

impl<'a> Clue<'a> {
    /// Returns the best clue to an attachment, if anything was said around it.
    pub fn to(attachment: &'a StoredAttachment) -> Option<Self> {
        let origin = &attachment.origin;
        let prompt = Self::Prompt(origin.prompt());
        let call = Self::ToolCall(origin.tool_call());
        let reply = Self::Reply(&origin.reply);
        // One prompt leads to many of a tool's pictures, so it does not tell them apart.
        let mut likeliest_first = match origin.source {
            Source::Generated => vec![call, prompt, reply],
            Source::Tool => vec![reply, prompt, call],
            Source::Viewed => vec![reply, prompt],
            Source::Upload | Source::WebScreenshot | Source::PdfPage => vec![prompt, reply],
            Source::Library | Source::Attached => vec![reply],
        };
        likeliest_first.retain(|clue| !matches!(clue.words(), "" | ERASED));
        let lacking = |clue: &Self| {
            let lacking = ENOUGH_WORDS.saturating_sub(telling_words(clue.words()));
            // The arguments of a screenshot tell no more than one word of a person's.
            if origin.source == Source::Tool && *clue == call {
                return lacking.max(ENOUGH_WORDS - 1);
            }
            lacking
        };
        likeliest_first.into_iter().min_by_key(lacking)
    }

    /// Returns its words.
    pub fn words(self) -> &'a str {
        match self {
            Self::Prompt(words) | Self::ToolCall(words) | Self::Reply(words) => words,
        }
    }
}

fn telling_words(text: &str) -> usize {
    let mut count = 0;
    for run in runs(text).take(JUDGED_WORDS) {
        if run.is_unspaced {
            let telling = run
                .text
                .chars()
                .filter(|&one| !FILLER_CHARACTERS.contains(one));
            count += telling.count().div_ceil(2);
        } else if !FILLERS
            .split(' ')
            .any(|filler| filler.eq_ignore_ascii_case(run.text))
        {
            count += 1;
        }
    }
    count
}
