//! Makes the keys by which a history, and each place in it, is recognised in later requests.
//!
//! Invariant: these keys are stored, so the same history must give the same keys in every release.
//! They therefore depend on no dialect. They take in what the user and the model said, and nothing
//! that agents rewrite later, such as reminders, tool results and old images.

use std::collections::HashMap;

use super::{History, Occurrence, Provenance, format_1_keys};
use crate::{
    hash::fold,
    json::Value,
    keys::{HistoryKey, JoinKey, PlaceKey},
    request::{Block, Message, ParsedRequest, Part, Role},
};

/// The bytes that stand for the two roles in a key.
const USER_TAG: u8 = 1;
const ASSISTANT_TAG: u8 = 3;

/// The rule for which of the texts in the user's role count towards a key. A conversation keeps
/// the scheme that it began with, and passes it on to its forks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyScheme {
    /// All texts count, except those that are wholly enclosed in tags or square brackets.
    Current,
    /// The rule of conversations that began in a store of format 1.
    Format1,
}

impl KeyScheme {
    fn counts(self, text: Value<'_>) -> bool {
        match self {
            Self::Current => {
                let text = trim_space(text.raw());
                !matches!(text, [] | [b'<', .., b'>'] | [b'[', .., b']'])
            }
            Self::Format1 => format_1_keys::counts(text),
        }
    }
}

/// Trims spaces, and line breaks as JSON spells them.
pub(super) fn trim_space(raw: &[u8]) -> &[u8] {
    let mut raw = crate::json::skip_space(raw);
    while let [rest @ .., b' '] | [rest @ .., b'\\', b'n' | b'r'] = raw {
        raw = rest;
    }
    raw
}

/// The keys of one history.
pub struct HistoryKeys {
    /// The scheme that they were made by.
    pub scheme: KeyScheme,
    /// The key of each message.
    pub messages: Vec<PlaceKey>,
    /// The key of each occurrence's place. It does not depend on the file, so that the place is
    /// still recognised after the agent has pruned the file.
    pub places: Vec<PlaceKey>,
    /// For each of the model's replies, the index of its first message and the key of the history
    /// before it. That is the key that the request for this reply had.
    pub replies: Vec<(usize, HistoryKey)>,
    /// The key of the whole history.
    pub whole: HistoryKey,
}

/// The three hashes that make up a [`HistoryKey`].
#[derive(Default)]
struct Hashes {
    words: u64,
    uploads: u64,
    /// Of tools' images only the latest counts, because agents drop old ones without a trace.
    latest_tool_image: u64,
}

impl Hashes {
    fn key(&self) -> HistoryKey {
        HistoryKey(self.words ^ self.uploads ^ self.latest_tool_image)
    }

    fn add_file(&mut self, occurrence: &Occurrence) {
        let Some(digest) = occurrence.digest() else {
            return;
        };
        if occurrence.provenance == Provenance::User {
            self.uploads = fold(self.uploads, digest.0);
        } else {
            self.latest_tool_image = fold(1, digest.0);
        }
    }
}

impl HistoryKeys {
    /// Makes the keys of a history.
    pub fn of(history: &History<'_>, scheme: KeyScheme) -> Self {
        let mut keys = Self {
            scheme,
            messages: Vec::with_capacity(history.request.messages.len()),
            places: Vec::with_capacity(history.occurrences.len()),
            replies: Vec::new(),
            whole: HistoryKey::default(),
        };
        let mut hashes = Hashes::default();
        let mut occurrences = history.occurrences.iter().peekable();
        let mut follows_reply = true;
        for (index, message) in history.request.messages.iter().enumerate() {
            let is_reply = message.role == Role::Assistant;
            if is_reply && !follows_reply {
                keys.replies.push((index, hashes.key()));
            }
            follows_reply = is_reply;

            let (opening, whole) = hash_words(hashes.words, message, scheme);
            hashes.words = whole;
            keys.messages.push(message_key(message, whole));
            while let Some(occurrence) = occurrences.next_if(|next| next.at.message == index) {
                // Claude Code adds the next prompt to a message that had no reply. Only the opening
                // counts for a place, so that this does not make the message's images new.
                let holder = occurrence.result.unwrap_or(message_key(message, opening));
                keys.places
                    .push(PlaceKey(fold(holder.0, occurrence.ordinal.to_le_bytes())));
                hashes.add_file(occurrence);
            }
        }
        keys.whole = hashes.key();
        make_unique(&mut keys.places);
        keys
    }

    /// Returns a key for the first prompt and the first reply, which every later request repeats.
    pub fn beginning(&self) -> Option<HistoryKey> {
        let &(message, before) = self.replies.first()?;
        Some(HistoryKey(fold(
            before.0,
            self.messages[message].0.to_le_bytes(),
        )))
    }

    /// Returns the keys of all that the provider issued in this history, newest first.
    pub fn join_keys(&self, request: &ParsedRequest<'_>) -> Vec<JoinKey> {
        let mut keys = Vec::new();
        for &(start, before) in self.replies.iter().rev() {
            let reply = request.messages[start..]
                .iter()
                .take_while(|message| message.role == Role::Assistant);
            for block in reply.flat_map(|message| &message.blocks) {
                match block.part {
                    Part::ToolCall { id, name, .. } if id != name => {
                        keys.extend(join_key(before, id))
                    }
                    Part::Thinking { signature, .. } => keys.extend(join_key(before, signature)),
                    _ => {}
                }
            }
        }
        keys
    }
}

/// Returns the key of a call id or a signature that the provider issued in reply to a history.
/// Some servers only count their calls, and such ids prove nothing.
pub fn join_key(history: HistoryKey, issued: &str) -> Option<JoinKey> {
    let is_unique = issued.len() >= 8 && !issued.starts_with("functions.");
    is_unique.then(|| JoinKey(fold(history.0, issued)))
}

/// Two places can get the same key, as when a client repeats an id. Each repeat gets another.
fn make_unique(places: &mut [PlaceKey]) {
    let mut counts = HashMap::<PlaceKey, u64>::with_capacity(places.len());
    for place in places {
        let count = counts.entry(*place).or_default();
        if *count > 0 {
            *place = PlaceKey(fold(place.0, count.to_le_bytes()));
        }
        *count += 1;
    }
}

fn message_key(message: &Message<'_>, words: u64) -> PlaceKey {
    match message.id {
        "" => PlaceKey(words),
        id => PlaceKey(fold(0, id)),
    }
}

/// Extends a hash by a message's words. Returns it after the first part that counts, and after all.
fn hash_words(before: u64, message: &Message<'_>, scheme: KeyScheme) -> (u64, u64) {
    let tag = match message.role {
        Role::User => USER_TAG,
        Role::Assistant => ASSISTANT_TAG,
        _ => return (before, before),
    };
    let mut hash = fold(before, [tag]);
    let mut opening = None;
    for block in message.own_blocks() {
        if let Some(words) = words_of(block, message.role, scheme) {
            hash = fold(hash, words);
            opening.get_or_insert(hash);
        }
    }
    (opening.unwrap_or(hash), hash)
}

fn words_of<'a>(block: &Block<'a>, role: Role, scheme: KeyScheme) -> Option<&'a [u8]> {
    match block.part {
        Part::Text(text) if role == Role::Assistant || scheme.counts(text) => Some(text.raw()),
        Part::ToolCall { name, .. } => Some(name.as_bytes()),
        _ => None,
    }
}
