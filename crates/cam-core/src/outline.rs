//! The shape of a history: its turns, its summary, and where each attachment occurs.

use std::{cell::LazyCell, collections::HashMap};

use cam_api::AttachmentId;

use crate::{
    callers::Purpose,
    hash::fold,
    lift::Blob,
    markers,
    results::Calls,
    turns::Turns,
    view::{Media, Message, Part, Position, Role, View},
};

pub struct Outline {
    pub turns: Turns,
    pub occurrences: Vec<Occurrence>,
    /// Images that are only pointed to.
    pub references: Vec<Position>,
    /// For each message, a key that later requests will give it too.
    pub keys: Vec<u64>,
    /// For each message and for the end, roughly how many tokens of text come before.
    pub offsets: Vec<u64>,
    /// A key for the whole history as it stood before each reply, and last as it stands now.
    pub heads: Vec<Head>,
}

#[derive(Debug, Clone, Copy)]
pub struct Head {
    /// Where the reply begins.
    pub message: usize,
    pub key: u64,
}

#[derive(Debug)]
pub struct Occurrence {
    pub message: usize,
    pub block: usize,
    /// Known by the call or the message that holds it, so that it is known still when the agent prunes it.
    pub place: u64,
    /// `None` where the agent has put a marker in its place.
    pub content: Option<Held>,
    pub from: Provenance,
    /// The tool call that it answers.
    pub call: Option<(usize, usize)>,
    /// The agent repeats it from earlier in the conversation.
    pub echo: bool,
    /// It must stay as it is.
    pub fixed: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Held {
    pub blob: Blob,
    /// Whether it was written as endpoints demand: padded, and on one line.
    pub canonical: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    User,
    Tool,
    /// Our own tool's view of an attachment, or of many.
    Fetched(Option<AttachmentId>),
}

impl Outline {
    /// `hold` finds or stores a media block's content. What it cannot store is no occurrence, and so is left alone.
    pub fn of(
        view: &View<'_>,
        purpose: Purpose,
        mut hold: impl FnMut(Media<'_>) -> Option<Held>,
    ) -> Self {
        let turns = Turns::of(view, purpose);
        let mut outline = Self {
            turns,
            occurrences: Vec::new(),
            references: Vec::new(),
            keys: Vec::new(),
            offsets: vec![0],
            heads: Vec::new(),
        };
        let mut calls = Calls::default();
        // Of tools' images only the latest counts, because agents drop old ones without a trace.
        let (mut story, mut uploads, mut latest) = (0, 0, 0);
        for (index, message) in view.messages.iter().enumerate() {
            let replied = |at: usize| view.messages[at].role == Role::Assistant;
            if replied(index) && index > 0 && !replied(index - 1) {
                outline.heads.push(Head {
                    message: index,
                    key: story ^ uploads ^ latest,
                });
            }
            let before = story;
            story = fold_story(story, message, usize::MAX);
            let key = |story| {
                if message.id.is_empty() {
                    story
                } else {
                    fold(0, message.id)
                }
            };
            outline.keys.push(key(story));
            outline
                .offsets
                .push(outline.offsets[index] + text_bytes(message) / 4);
            calls.note(view, index);
            let first = outline.occurrences.len();
            // Claude Code adds the next prompt to a message that had no reply, which must not make its images new.
            let opening_key = || key(fold_story(before, message, 1));
            outline.find_occurrences(view, index, opening_key, &mut calls, &mut hold);
            for occurrence in &outline.occurrences[first..] {
                match (occurrence.content, occurrence.from) {
                    (Some(held), Provenance::User) => uploads = fold(uploads, held.blob.digest.0),
                    (Some(held), _) => latest = fold(1, held.blob.digest.0),
                    (None, _) => {}
                }
            }
        }
        outline.heads.push(Head {
            message: view.messages.len(),
            key: story ^ uploads ^ latest,
        });
        outline
    }

    pub fn head(&self) -> u64 {
        self.heads.last().map_or(0, |head| head.key)
    }

    /// A key for the first prompt together with the first reply, which every later request repeats.
    pub fn root(&self) -> Option<u64> {
        let first = self.heads.first()?;
        Some(fold(first.key, self.keys.get(first.message)?.to_le_bytes()))
    }

    pub fn tokens(&self) -> u64 {
        self.offsets.last().copied().unwrap_or(0)
    }

    /// Whether the occurrence there was written as endpoints demand.
    pub fn is_canonical(&self, at: Position) -> bool {
        let found = self
            .occurrences
            .binary_search_by_key(&at.order(), |found| (found.message, found.block));
        found.is_ok_and(|found| {
            self.occurrences[found]
                .content
                .is_some_and(|held| held.canonical)
        })
    }

    /// Keys that only this history and its forks can have: what the provider issued in each reply, newest first.
    pub fn marks<'o>(&'o self, view: &'o View<'_>) -> impl Iterator<Item = u64> + 'o {
        self.heads.iter().rev().flat_map(|head| {
            let reply = view.messages[head.message..]
                .iter()
                .take_while(|message| message.role == Role::Assistant);
            reply
                .flat_map(|message| &message.blocks)
                .filter_map(|block| match block.part {
                    Part::Call { id, name, .. } if id != name => mark(head.key, id),
                    Part::Thinking { signature } => mark(head.key, signature),
                    _ => None,
                })
        })
    }

    fn find_occurrences(
        &mut self,
        view: &View<'_>,
        index: usize,
        message_key: impl FnOnce() -> u64,
        calls: &mut Calls<'_>,
        hold: &mut impl FnMut(Media<'_>) -> Option<Held>,
    ) {
        let message = &view.messages[index];
        let echo = message.texts().any(markers::is_echo);
        let mut carried = calls.share_out(view, index).into_iter();
        let message_key = LazyCell::new(message_key);
        let mut ordinals = HashMap::<u64, u64>::new();
        for (at, block) in message.blocks.iter().enumerate() {
            let media = match block.part {
                Part::Media(media) => Some(media),
                Part::Text(text) if message.role != Role::Assistant && markers::is_pruned(text) => {
                    None
                }
                Part::Reference(_) => {
                    self.references.push(Position {
                        message: index,
                        block: Some(at),
                    });
                    continue;
                }
                _ => continue,
            };
            let result = match block.within {
                Some(within) => calls
                    .results
                    .binary_search_by_key(&(index, within), |result| result.at)
                    .ok(),
                None => carried.next(),
            };
            let result = result.map(|result| &mut calls.results[result]);
            let holder = result
                .as_ref()
                .map_or_else(|| *message_key, |result| result.key);
            let ordinal = ordinals.entry(holder).or_default();
            *ordinal += 1;
            let (call, from) = match result {
                Some(result) => (result.call, result.next_provenance(view)),
                None if echo || message.role != Role::User => (None, Provenance::Tool),
                None => (None, Provenance::User),
            };
            let content = match media.map(&mut *hold) {
                Some(None) => continue,
                content => content.flatten(),
            };
            let fixed = media.is_some_and(|media| media.fixed)
                || matches!(message.role, Role::Assistant | Role::System);
            let place = fold(holder, ordinal.to_le_bytes());
            self.occurrences.push(Occurrence {
                message: index,
                block: at,
                place,
                content,
                from,
                call,
                echo,
                fixed,
            });
        }
    }
}

/// Some servers only count their calls, so an id must be long, and must follow the same history.
pub fn mark(head: u64, issued: &str) -> Option<u64> {
    (issued.len() >= 8 && !issued.starts_with("functions.")).then(|| fold(head, issued))
}

/// Takes in what the user and the model said, and nothing that agents rewrite later: reminders, results and images.
/// Only the first `parts` of that count.
fn fold_story(key: u64, message: &Message<'_>, parts: usize) -> u64 {
    let said = message
        .blocks
        .iter()
        .filter(|block| block.within.is_none())
        .filter_map(|block| match block.part {
            Part::Text(text) if message.role == Role::Assistant => Some(text.raw()),
            Part::Text(text)
                if message.role == Role::User
                    && (markers::is_users(text) || markers::is_summary(text)) =>
            {
                Some(text.raw())
            }
            Part::Call { name, .. } => Some(name.as_bytes()),
            _ => None,
        });
    match message.role {
        Role::User | Role::Assistant => {
            said.take(parts).fold(fold(key, [message.role as u8]), fold)
        }
        _ => key,
    }
}

fn text_bytes(message: &Message<'_>) -> u64 {
    // Gemini's results are objects, with no text parts.
    let bare_results = message
        .blocks
        .iter()
        .all(|block| matches!(block.part, Part::Result { .. }));
    let sizes = message.blocks.iter().map(|block| match block.part {
        Part::Text(text)
        | Part::Call {
            arguments: text, ..
        } => text.source().len(),
        Part::Thinking { .. } => block.node.source().len(),
        Part::Result { .. } if bare_results => block.node.source().len(),
        _ => 0,
    });
    sizes.sum::<usize>() as u64
}
