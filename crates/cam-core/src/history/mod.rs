//! The shape of a request's history: its turns, its summary, and where each attachment occurs.

mod format_1_keys;
mod keys;
mod origin;
mod own_share;
mod project;
mod prompts;
mod sizes;
mod tool_results;
mod turns;
mod unfinished;

use std::collections::HashMap;

use cam_api::AttachmentId;
pub use keys::{HistoryKeys, KeyScheme, join_key};
pub use origin::{Origin, UploadOrigin, reply_words};
pub(crate) use origin::{opening_of, texts_of};
pub use own_share::OwnShare;
pub use project::normalize_folder;
use tool_results::ToolResults;
pub use turns::{Summary, Turns};
pub use unfinished::ends_with_question;

use crate::{
    dialects::{Dialect, RequestKind, TextKind},
    formats::system_prompt,
    hash::Digest,
    keys::PlaceKey,
    lift::Blob,
    request::{Block, BlockIndex, Media, Message, ParsedRequest, Part, Role},
    units::Tokens,
};

/// A request's messages, read in the agent's dialect.
pub struct History<'a> {
    /// The request that was read.
    pub request: &'a ParsedRequest<'a>,
    /// The dialect of the agent that sent it.
    pub dialect: &'static dyn Dialect,
    /// Where its turns begin.
    pub turns: Turns,
    /// Each place where an attachment stands, in order.
    pub occurrences: Vec<Occurrence>,
    /// The images that are only pointed to.
    pub references: Vec<BlockIndex>,
    /// For each message and for the end, roughly how much text comes before.
    tokens_before: Vec<Tokens>,
}

/// One place in a request where an attachment stands.
#[derive(Debug)]
pub struct Occurrence {
    /// Its block.
    pub at: BlockIndex,
    /// Its file, or `None` where the agent has left a marker in the file's place.
    pub file: Option<HeldFile>,
    /// Who put it there.
    pub provenance: Provenance,
    /// The tool call that it answers.
    pub call: Option<BlockIndex>,
    /// Whether the agent repeats it from earlier in the conversation.
    pub is_echo: bool,
    /// Whether the agent adds it to every request, so that the reply after it is not the model's.
    pub is_standing: bool,
    /// Whether no text can stand in its place.
    pub is_fixed: bool,
    /// The key of the tool result that it belongs to. Without one it belongs to its message.
    result: Option<PlaceKey>,
    /// Which of that result's or message's attachments it is, counting from 1.
    ordinal: u64,
}

/// A file from a request that the store is holding.
#[derive(Debug, Clone, Copy)]
pub struct HeldFile {
    /// Its bytes.
    pub blob: Blob,
    /// Whether its base64 was written as endpoints demand: padded, and on one line.
    pub is_canonical: bool,
}

/// Who put an attachment into a history.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Provenance {
    /// The user.
    User,
    /// A tool, the agent or the model.
    Tool,
    /// Our fetch tool. It shows this attachment, or many in an overview.
    Fetched(Option<AttachmentId>),
    /// A script that fetched these attachments, and that may show pictures of its own too.
    Script(Vec<AttachmentId>),
}

impl Occurrence {
    /// Returns the digest of its file.
    pub fn digest(&self) -> Option<Digest> {
        self.file.map(|file| file.blob.digest)
    }
}

impl<'a> History<'a> {
    /// Reads a request. `hold` finds or stores the file of a media block. A file that it cannot
    /// hold is no occurrence, and so is left alone.
    pub fn read(
        request: &'a ParsedRequest<'a>,
        dialect: &'static dyn Dialect,
        kind: RequestKind,
        mut hold: impl FnMut(Media<'_>) -> Option<HeldFile>,
    ) -> Self {
        let mut history = Self {
            request,
            dialect,
            turns: Turns::of(request, dialect, kind),
            occurrences: Vec::new(),
            references: Vec::new(),
            tokens_before: vec![Tokens::ZERO],
        };
        let mut results = ToolResults::new(request);
        for (index, message) in request.messages.iter().enumerate() {
            history
                .tokens_before
                .push(history.tokens() + text_tokens(message));
            results.read_message(index);
            history.find_occurrences(index, &mut results, &mut hold);
        }
        history
    }

    /// Returns roughly how much text the whole history has.
    pub fn tokens(&self) -> Tokens {
        self.tokens_before.last().copied().unwrap_or_default()
    }

    /// Returns roughly how much text comes before a message.
    pub fn tokens_before(&self, message: usize) -> Tokens {
        self.tokens_before[message]
    }

    /// Returns roughly how much text the latest prompt has brought, unless it has been answered.
    pub fn unanswered_prompt_tokens(&self) -> Tokens {
        if !self.turns.awaits_first_reply {
            return Tokens::ZERO;
        }
        self.tokens() - self.tokens_before(self.turns.last_prompt())
    }

    /// Returns whether the request has a system prompt. Without one, the server may use its own.
    pub fn has_system_prompt(&self) -> bool {
        let prompt = system_prompt(self.request);
        let first = self.request.messages.first();
        let has_text = prompt.is_string() && !prompt.raw().is_empty();
        let has_parts = prompt.is_object() || prompt.is_array() && prompt.at(0).exists();
        has_text || has_parts || first.is_some_and(|first| first.role == Role::System)
    }

    /// Returns whether an occurrence belongs to the past, so that nobody has just supplied it.
    pub fn is_old(&self, occurrence: &Occurrence) -> bool {
        occurrence.is_echo || self.turns.is_answered(occurrence.at.message)
    }

    fn find_occurrences(
        &mut self,
        index: usize,
        results: &mut ToolResults<'_>,
        hold: &mut impl FnMut(Media<'_>) -> Option<HeldFile>,
    ) {
        let message = &self.request.messages[index];
        let mut blocks = Vec::new();
        for (block_index, block) in message.blocks.iter().enumerate() {
            let at = BlockIndex {
                message: index,
                block: block_index,
            };
            if matches!(block.part, Part::Reference(_)) {
                self.references.push(at);
            } else if block.media().is_some() || self.is_marker(message, block) {
                blocks.push((at, block));
            }
        }
        if blocks.is_empty() {
            return;
        }

        let is_echo = self.dialect.has_text(message, TextKind::Echo);
        let mut carried = Vec::new().into_iter();
        if turns::carries_tool_images(self.request, self.dialect, index) {
            carried = results.assign_carried_images(message).into_iter();
        }
        let mut counts = HashMap::<Option<PlaceKey>, u64>::new();
        for (at, block) in blocks {
            let result = match block.within {
                Some(within) => results.find(BlockIndex {
                    block: within,
                    ..at
                }),
                None => carried.next(),
            };
            let (result, call, provenance) = match result {
                Some(result) => {
                    let (key, call) = results.identify(result);
                    (Some(key), call, results.next_provenance(result))
                }
                None if is_echo || message.role != Role::User => (None, None, Provenance::Tool),
                None => (None, None, Provenance::User),
            };
            let ordinal = counts.entry(result).or_default();
            *ordinal += 1;

            let file = block.media().and_then(&mut *hold);
            if block.media().is_some() && file.is_none() {
                continue;
            }
            let is_fixed = block.media().is_some_and(|media| media.is_fixed)
                || matches!(message.role, Role::Assistant | Role::System);
            self.occurrences.push(Occurrence {
                at,
                file,
                provenance,
                call,
                is_echo,
                is_standing: self.dialect.is_standing_file(self.request, at),
                is_fixed,
                result,
                ordinal: *ordinal,
            });
        }
    }

    fn is_marker(&self, message: &Message<'_>, block: &Block<'_>) -> bool {
        let is_pruned = |text| self.dialect.classify(text) == TextKind::Pruned;
        message.role != Role::Assistant && block.text().is_some_and(is_pruned)
    }
}

fn text_tokens(message: &Message<'_>) -> Tokens {
    // Gemini's results are objects, with no text parts.
    let has_only_results = message.blocks.iter().all(Block::is_tool_result);
    let size = |block: &Block<'_>| match block.part {
        Part::Text(text)
        | Part::ToolCall {
            arguments: text, ..
        } => text.source().len(),
        Part::Thinking { .. } => block.node.source().len(),
        Part::ToolResult { .. } if has_only_results => block.node.source().len(),
        _ => 0,
    };
    Tokens::of_bytes(message.blocks.iter().map(size).sum())
}
