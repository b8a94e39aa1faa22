//! What requests have shown of one model at one upstream.

use std::collections::{BTreeMap, BTreeSet};

use cam_api::Kind;
use serde::{Deserialize, Serialize};

use super::{FileInfo, Workarounds};
use crate::{
    keys::{ConversationKey, HistoryKey, SummaryKey},
    profiles::{Limit, PLAIN_SHORT_EDGE},
    units::Timestamp,
};

/// The most conversations whose guesses are kept. The oldest gives way.
const MAX_GUESSES: usize = 32;

/// What is stored of one model at one upstream, beside its confirmed limits. It holds no content.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EndpointRecord {
    /// The program that its latest reply gave away, or else that reply's `server` header.
    pub server: String,
    /// The most that it has accepted.
    pub accepted: Accepted,
    /// What single conversations have concluded from their refusals, oldest first.
    pub guesses: Vec<Guess>,
    /// The latest requests that nothing could cure.
    pub incurable: Vec<Incurable>,
    /// The workarounds that were confirmed, and that new conversations begin with.
    pub workarounds: Workarounds,
    /// When those are tested again.
    pub workarounds_expire: Timestamp,
}

/// The most that an endpoint has accepted of each thing. What stays within it explains no refusal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Accepted {
    /// The largest amounts, by the limit that counts them.
    pub amounts: BTreeMap<Limit, u64>,
    /// The media types.
    pub media_types: BTreeSet<String>,
    /// The shortest edge of an image, in pixels.
    pub shortest_edge: Option<u32>,
    /// Whether it has accepted a file inside a tool's result.
    pub files_in_tool_results: bool,
    /// Whether it has accepted a user message of ours after a tool's result.
    pub user_message_after_tool: bool,
    /// Whether it has accepted cache breakpoints of ours.
    pub breakpoints: bool,
    /// Whether it has accepted a privileged message of ours.
    pub system_messages: bool,
    /// Whether it has accepted thinking that an edit had voided.
    pub voided_thinking: bool,
}

/// What one conversation has concluded from its refusals. No other conversation acts on it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Guess {
    /// The row of the conversation.
    pub conversation: i64,
    /// When `limits` and `hides_only` lapse, so that they are tested again.
    pub expires: Timestamp,
    /// The limits under which a refused request was accepted.
    pub limits: BTreeMap<Limit, u64>,
    /// Whether the endpoint took a request only as it came, less what is hidden.
    pub hides_only: bool,
    /// The smallest number of images that may have been refused for being too many.
    pub too_many_images: Option<u64>,
    /// Whether another cause would explain that refusal as well.
    pub is_count_in_doubt: bool,
    /// The kinds of cause that would.
    pub count_rivals: BTreeSet<Rival>,
    /// The history that was too long, if the limit on the number only made room in the context.
    pub full_context: Option<FullContext>,
    /// Whether the limit on pages only made older PDFs leave, and says nothing of a longer one.
    pub are_pages_in_doubt: bool,
    /// Whether images had to be set aside at an endpoint that has never accepted one.
    pub may_lack_vision: bool,
    /// The same for PDFs.
    pub may_lack_pdfs: bool,
    /// Whether an image had to be set aside that was larger than all that were accepted.
    pub may_need_small_images: bool,
    /// The attempts at a request that the agent was then asked to send again.
    pub spent_attempts: Option<SpentAttempts>,
    /// The limits that cured a refusal with nothing else changed. A second such cure confirms one.
    pub isolated_limits: BTreeMap<Limit, u64>,
    /// The workarounds of which the same is true.
    pub isolated_workarounds: Workarounds,
}

/// A history that has filled the model's context. The next compaction ends it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FullContext {
    /// The summary that it begins with.
    pub summary: Option<SummaryKey>,
}

/// A kind of cause that could be mistaken for too many images.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rival {
    /// The files that were left out were bad.
    Files,
    /// A format, a place or an edit of ours was refused.
    Form,
    /// An image or the request was too large.
    Size,
}

/// The attempts that were made at a request before the agent sent it again.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SpentAttempts {
    /// The number of the request in its conversation.
    pub request: u64,
    /// How many there were.
    pub count: usize,
}

/// A refusal that was diagnosed in vain. The agent's retries of the request are not diagnosed again.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Incurable {
    /// The history of the request.
    pub history: HistoryKey,
    /// The status of its first refusal.
    pub status: u16,
    /// When it may be diagnosed again.
    pub until: Timestamp,
}

impl EndpointRecord {
    /// Returns a conversation's guess, without the parts that have lapsed.
    pub fn guess(&self, conversation: ConversationKey, now: Timestamp) -> Guess {
        let mut guesses = self.guesses.iter();
        let stored = guesses.find(|guess| guess.conversation == conversation.0);
        let mut guess = stored.cloned().unwrap_or_default();
        guess.conversation = conversation.0;
        if guess.expires <= now {
            guess.limits.clear();
            guess.hides_only = false;
        }
        guess
    }

    /// Puts a guess in place of its conversation's earlier one.
    pub fn set_guess(&mut self, guess: Guess) {
        self.guesses
            .retain(|other| other.conversation != guess.conversation);
        if self.guesses.len() == MAX_GUESSES {
            self.guesses.remove(0);
        }
        self.guesses.push(guess);
    }
}

impl Accepted {
    /// Returns the largest amount that was accepted of what a limit counts.
    pub fn amount(&self, limit: Limit) -> u64 {
        self.amounts.get(&limit).copied().unwrap_or(0)
    }

    /// Returns whether any file of this kind was accepted.
    pub fn has_kind(&self, kind: Kind) -> bool {
        let limit = match kind {
            Kind::Image => Limit::Images,
            Kind::Pdf => Limit::PdfPages,
        };
        self.amount(limit) > 0
    }

    /// Returns whether an image's format and each of its sizes were accepted.
    pub fn has_like_of(&self, image: &FileInfo) -> bool {
        let shortest = self.shortest_edge.unwrap_or(u32::MAX).min(PLAIN_SHORT_EDGE);
        self.media_types.contains(&image.media_type)
            && image.edge() <= self.amount(Limit::ImageEdge)
            && image.encoded_size().0 <= self.amount(Limit::ImageBytes)
            && image.short_edge().is_some_and(|edge| edge >= shortest)
    }

    /// Notes an amount that was accepted.
    pub fn add_amount(&mut self, limit: Limit, amount: u64) {
        if amount > self.amount(limit) {
            self.amounts.insert(limit, amount);
        }
    }

    /// Notes the type and the shape of a file that was accepted.
    pub fn add_file(&mut self, file: &FileInfo) {
        self.media_types.insert(file.media_type.clone());
        if let Some(edge) = file.short_edge() {
            self.shortest_edge = Some(self.shortest_edge.map_or(edge, |known| known.min(edge)));
        }
    }
}
