//! What the model writes for us in its replies: notes, and `need IMG-004`. Both are untrusted text.

use cam_api::{AttachmentId, Note};
use serde::{Deserialize, Serialize};

use crate::{hash::fold, pattern::pattern, price::clip};

pub const KINDS: [&str; 5] = ["character", "place", "screen", "document", "other"];
/// Clipping lengths, in tokens.
const NAME: u64 = 12;
const TEXT: u64 = 40;
const USERS_TEXT: u64 = 200;
const MAX_FEEDBACK: usize = 6;
/// Of the IDs that one line may cover.
const MAX_RANGE: u32 = 500;
/// Of the lines that one attachment remembers having heard.
const MAX_HEARD: usize = 64;

/// `[//]: # (cam IMG-001 character: Mira | red coat)`: a Markdown link definition, which renderers hide.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub ids: Vec<AttachmentId>,
    /// Lower case: a kind, `feedback`, or `corrected` and a kind.
    label: String,
    text: String,
}

pub fn is_note(line: &str) -> bool {
    line.trim_start().starts_with("[//]:")
}

pub fn lines(reply: &str) -> Vec<Line> {
    let pattern = pattern!(
        r#"(?i)^\s*\[//\]:\s*#\s*[("]cam\s+((?:IMG|PDF)-\d+)(?:\s*(?:~|\.\.|–)\s*((?:IMG|PDF)-\d+))?\s*(?:([a-z ]{0,24})[:：])?(.*)[)"]\s*$"#
    );
    let read = |line| {
        let found = pattern.captures(line)?;
        let first: AttachmentId = found[1].parse().ok()?;
        let last = found
            .get(2)
            .and_then(|last| last.as_str().parse().ok())
            .unwrap_or(first);
        let ids = (first.number..=last.number)
            .take(MAX_RANGE as usize)
            .map(|number| AttachmentId { number, ..first });
        let label = found.get(3).map_or(String::new(), |label| {
            label.as_str().trim().to_ascii_lowercase()
        });
        Some(Line {
            ids: ids.collect(),
            label,
            text: found[4].trim().to_owned(),
        })
    };
    reply
        .lines()
        .filter(|line| is_note(line))
        .filter_map(read)
        .filter(|line| !line.text.is_empty())
        .collect()
}

/// An attachment's note, with what it takes to hear each line once although histories repeat it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Noted {
    pub note: Option<Note>,
    heard: Vec<u64>,
    /// The user wrote the text, so the model may no longer change it.
    edited: bool,
}

impl Noted {
    /// The first description wins, unless it is corrected. Feedback adds up.
    pub fn hear(&mut self, line: &Line) {
        let key = fold(fold(0, &line.label), &line.text);
        if self.heard.contains(&key) || self.heard.len() == MAX_HEARD {
            return;
        }
        self.heard.push(key);
        let described = self.note.as_ref().is_some_and(|note| note.kind.is_some());
        if matches!(&line.label[..], "feedback" | "rated") {
            let feedback = &mut self.note.get_or_insert_default().feedback;
            feedback.push(clip(&line.text, NAME * 2));
            feedback.drain(..feedback.len().saturating_sub(MAX_FEEDBACK));
        } else if !self.edited && (!described || line.label.starts_with("corrected")) {
            let note = self.note.get_or_insert_default();
            let kind = KINDS
                .iter()
                .find(|kind| line.label.ends_with(*kind))
                .map(|kind| (*kind).to_owned());
            note.kind = kind.or(note.kind.take()).or(Some("other".to_owned()));
            let (name, text) = line
                .text
                .split_once(['|', '｜'])
                .unwrap_or(("", &line.text));
            note.name = Some(clip(name, NAME))
                .filter(|name| !name.is_empty())
                .or(note.name.take());
            note.text = clip(text, TEXT);
        }
    }

    /// An empty text removes the note.
    pub fn edit(&mut self, text: &str) {
        let text = clip(text, USERS_TEXT);
        self.edited = true;
        self.note = (!text.is_empty()).then(|| Note {
            text,
            ..self.note.take().unwrap_or_default()
        });
    }
}

/// The IDs that a reply asks for. Models paraphrase `need IMG-004`, so any sentence counts that asks and does not deny.
pub fn needed(reply: &str) -> Vec<AttachmentId> {
    let mentions = |text: &str| {
        ["IMG", "PDF", "img", "Img"]
            .iter()
            .any(|prefix| text.contains(prefix))
    };
    if !mentions(reply) {
        return Vec::new();
    }
    let id = pattern!(r"(?i)\b(?:IMG|PDF)[-_ ‐‑–]?\d+\b");
    let asks = pattern!(
        r"(?i)\b(need|require|(is|are) (needed|required)|re-?(attach|send|upload|share|include|enable|add|check|select|tick)|restore|bring\b.*\bback|(please|could you|can you|would you)\b.*\b(attach|send|share|show|provide|include|enable|check|tick|select|pin)|(have|like|want) to see)\b|需要|请.*(发|传|附|勾选|提供|恢复)|重新(发|传|上传|附|勾选|提供)"
    );
    let denies = pattern!(
        r"(?i)(\bno|\bnot|n['’]t|\bnever|\bno longer|\byou) (need|require)|不再?需要|无需"
    );
    let mut ids = Vec::new();
    let mut asking = false;
    for line in reply
        .lines()
        .filter(|line| !is_note(line) && !line.trim().is_empty())
    {
        // A list may follow the sentence that asks.
        let listed = asking && pattern!(r"^\s*([-*•]|\d+[.)])\s").is_match(line);
        asking = listed;
        if !mentions(line) && !line.trim_end().trim_end_matches('*').ends_with([':', '：']) {
            continue;
        }
        for sentence in pattern!(r"[.!?;]\s|[。！？；]").split(line) {
            asking = listed || asks.is_match(sentence) && !denies.is_match(sentence);
            ids.extend(
                id.find_iter(sentence)
                    .filter(|_| asking)
                    .filter_map(|id| id.as_str().parse::<AttachmentId>().ok()),
            );
        }
    }
    ids.sort();
    ids.dedup();
    ids
}
