//! What the model writes for us in its replies: notes, and `need IMG-004`. Both are untrusted text.

use cam_api::{AttachmentId, Note};
use serde::{Deserialize, Serialize};

use crate::{hash::fold, pattern::pattern, text::clip, units::Tokens};

const KINDS: [&str; 5] = ["character", "place", "screen", "document", "other"];
const MAX_NAME: Tokens = Tokens(12);
const MAX_TEXT: Tokens = Tokens(40);
const MAX_FEEDBACK_TEXT: Tokens = Tokens(24);
const MAX_USERS_TEXT: Tokens = Tokens(200);
/// How many of the latest lines of feedback an attachment keeps.
const MAX_FEEDBACK_LINES: usize = 6;
/// How many IDs one line may cover.
const MAX_RANGE: usize = 500;
/// How many different lines an attachment takes in.
const MAX_APPLIED_LINES: usize = 64;

/// One note in a reply, such as `[//]: # (cam IMG-001 character: Mira | red coat)`. That is a
/// Markdown link definition, which renderers hide.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NoteLine {
    /// The attachments that it is about.
    pub ids: Vec<AttachmentId>,
    /// In lower case: a kind, `feedback`, or `corrected` and a kind.
    label: String,
    text: String,
}

/// Returns whether a line of a reply is a Markdown comment, and so is not shown to the user.
pub fn is_note(line: &str) -> bool {
    line.trim_start().starts_with("[//]:")
}

/// Returns the notes in a reply.
pub fn note_lines(reply: &str) -> Vec<NoteLine> {
    reply
        .lines()
        .filter(|line| is_note(line))
        .filter_map(read_line)
        .collect()
}

fn read_line(line: &str) -> Option<NoteLine> {
    let pattern = pattern!(concat!(
        r#"(?i)^\s*\[//\]:\s*#\s*[("]cam\s+"#,
        r"(?<first>(?:IMG|PDF)-\d+)(?:\s*(?:~|\.\.|–)\s*(?<last>(?:IMG|PDF)-\d+))?\s*",
        r#"(?:(?<label>[a-z ]{0,24})[:：])?(?<text>.*)[)"]\s*$"#,
    ));
    let found = pattern.captures(line)?;
    let group = |name| found.name(name).map_or("", |group| group.as_str().trim());
    let first: AttachmentId = group("first").parse().ok()?;
    let last = group("last").parse().unwrap_or(first);
    if group("text").is_empty() {
        return None;
    }
    Some(NoteLine {
        ids: first.through(last).take(MAX_RANGE).collect(),
        label: group("label").to_ascii_lowercase(),
        text: group("text").to_owned(),
    })
}

/// An attachment's note, with what it takes to apply each line once although histories repeat it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredNote {
    /// The note as it stands.
    pub note: Option<Note>,
    /// The hashes of the lines that have been applied.
    #[serde(rename = "heard")]
    applied: Vec<u64>,
    /// Whether the user wrote the text, so that the model may no longer change it.
    edited: bool,
}

impl StoredNote {
    /// Takes in a line of the model's. Its first description wins unless it corrects that, and
    /// feedback adds up.
    pub fn apply(&mut self, line: &NoteLine) {
        let hash = fold(fold(0, &line.label), &line.text);
        if self.applied.contains(&hash) || self.applied.len() == MAX_APPLIED_LINES {
            return;
        }
        self.applied.push(hash);
        let is_described = self.note.as_ref().is_some_and(|note| note.kind.is_some());
        if line.label == "feedback" || line.label == "rated" {
            self.add_feedback(line);
        } else if !self.edited && (!is_described || line.label.starts_with("corrected")) {
            self.describe(line);
        }
    }

    fn add_feedback(&mut self, line: &NoteLine) {
        let feedback = &mut self.note.get_or_insert_default().feedback;
        feedback.push(clip(&line.text, MAX_FEEDBACK_TEXT));
        if feedback.len() > MAX_FEEDBACK_LINES {
            feedback.remove(0);
        }
    }

    fn describe(&mut self, line: &NoteLine) {
        let note = self.note.get_or_insert_default();
        let stated_kind = KINDS.into_iter().find(|kind| line.label.ends_with(kind));
        let kind = stated_kind.or(note.kind.as_deref()).unwrap_or("other");
        note.kind = Some(kind.to_owned());
        let (name, text) = line
            .text
            .split_once(['|', '｜'])
            .unwrap_or(("", &line.text));
        let name = clip(name, MAX_NAME);
        if !name.is_empty() {
            note.name = Some(name);
        }
        note.text = clip(text, MAX_TEXT);
    }

    /// Replaces the text by the user's own. An empty text removes the note.
    pub fn edit(&mut self, text: &str) {
        let text = clip(text, MAX_USERS_TEXT);
        self.edited = true;
        if text.is_empty() {
            self.note = None;
        } else {
            self.note.get_or_insert_default().text = text;
        }
    }
}

/// Returns the IDs that a reply asks for. Models paraphrase `need IMG-004`, so every sentence
/// counts that asks for something and does not deny it.
pub fn needed_ids(reply: &str) -> Vec<AttachmentId> {
    if !may_mention_id(reply) {
        return Vec::new();
    }
    let mut ids = Vec::new();
    let mut is_asking = false;
    for line in reply
        .lines()
        .filter(|line| !is_note(line) && !line.trim().is_empty())
    {
        // A list may follow the sentence that asks.
        let is_asked_item = is_asking && pattern!(r"^\s*([-*•]|\d+[.)])\s").is_match(line);
        is_asking = is_asked_item;
        let may_open_list = line.trim_end().trim_end_matches('*').ends_with([':', '：']);
        if !may_mention_id(line) && !may_open_list {
            continue;
        }
        for sentence in pattern!(r"[.!?;]\s|[。！？；]").split(line) {
            is_asking = is_asked_item || asks_for_something(sentence);
            if is_asking {
                let mentions = pattern!(r"(?i)\b(?:IMG|PDF)[-_ ‐‑–]?\d+\b").find_iter(sentence);
                ids.extend(mentions.filter_map(|id| id.as_str().parse::<AttachmentId>().ok()));
            }
        }
    }
    ids.sort();
    ids.dedup();
    ids
}

/// This quick test spares most replies the regular expressions.
fn may_mention_id(text: &str) -> bool {
    ["IMG", "PDF", "img", "Img"]
        .iter()
        .any(|prefix| text.contains(prefix))
}

fn asks_for_something(sentence: &str) -> bool {
    let asks = pattern!(concat!(
        r"(?i)\b(need|require|(is|are) (needed|required)|restore|bring\b.*\bback",
        r"|re-?(attach|send|upload|share|include|enable|add|check|select|tick)",
        r"|(please|could you|can you|would you)\b.*",
        r"\b(attach|send|share|show|provide|include|enable|check|tick|select|pin)",
        r"|(have|like|want) to see)\b",
        r"|需要|请.*(发|传|附|勾选|提供|恢复)|重新(发|传|上传|附|勾选|提供)",
    ));
    let denies = pattern!(
        r"(?i)(\bno|\bnot|n['’]t|\bnever|\bno longer|\byou) (need|require)|不再?需要|无需"
    );
    asks.is_match(sentence) && !denies.is_match(sentence)
}
