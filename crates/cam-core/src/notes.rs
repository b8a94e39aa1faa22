//! What the model writes for us in its replies: notes, and `need IMG-004`. Both are untrusted text.

use cam_api::{AttachmentId, Note};
use serde::{Deserialize, Serialize};

use crate::{hash::fold, pattern::pattern, text::clip, units::Tokens};

const KINDS: [&str; 5] = ["character", "place", "screen", "document", "other"];
const MAX_NAME: Tokens = Tokens(12);
const MAX_TEXT: Tokens = Tokens(40);
const MAX_FEEDBACK_TEXT: Tokens = Tokens(24);
/// The most characters in each part of a note that the user writes.
const MAX_USERS_CHARACTERS: usize = 2000;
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

/// The user's change to a note. It is known to be within the limits.
#[derive(Debug, Clone)]
pub struct NoteEdit {
    text: String,
    name: Option<String>,
    feedback: Option<Vec<String>>,
}

/// A note has more than may be stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoteTooLong {
    /// One of its parts has more than this many characters.
    Characters(usize),
    /// It has more than this many lines of feedback.
    FeedbackLines(usize),
}

impl NoteEdit {
    /// Checks a new text, and a new name and new feedback if there are any. Each is put on one line.
    pub fn new(
        text: &str,
        name: Option<&str>,
        feedback: Option<&[String]>,
    ) -> Result<Self, NoteTooLong> {
        Ok(Self {
            text: users_line(text)?,
            name: name.map(users_line).transpose()?,
            feedback: feedback.map(users_feedback).transpose()?,
        })
    }
}

fn users_line(text: &str) -> Result<String, NoteTooLong> {
    if text.chars().count() > MAX_USERS_CHARACTERS {
        return Err(NoteTooLong::Characters(MAX_USERS_CHARACTERS));
    }
    // No character counts as more than one token, so this cuts nothing.
    Ok(clip(text, Tokens(MAX_USERS_CHARACTERS as u64)))
}

fn users_feedback(lines: &[String]) -> Result<Vec<String>, NoteTooLong> {
    let written = lines.iter().filter(|line| !line.trim().is_empty());
    if written.clone().count() > MAX_FEEDBACK_LINES {
        return Err(NoteTooLong::FeedbackLines(MAX_FEEDBACK_LINES));
    }
    written.map(|line| users_line(line)).collect()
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

    /// Returns whether the user wrote its text.
    pub fn is_edited(&self) -> bool {
        self.edited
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

    /// Takes in the user's change. An empty text takes the name with it, unless a name is given.
    pub fn edit(&mut self, edit: &NoteEdit) {
        let before = self.note.take().unwrap_or_default();
        let mut note = before.clone();
        note.text.clone_from(&edit.text);
        match edit.name.as_deref() {
            Some("") => note.name = None,
            Some(name) => note.name = Some(name.to_owned()),
            None if note.text.is_empty() => note.name = None,
            None => {}
        }
        if note.text.is_empty() && note.name.is_none() {
            note.kind = None;
        }
        if let Some(feedback) = &edit.feedback {
            note.feedback.clone_from(feedback);
        }
        self.edited |= note.text != before.text || note.name != before.name;
        self.note = (note != Note::default()).then_some(note);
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
        r"(?i)\b(need|require|restore|bring\b.*\bback",
        r"|re-?(attach|send|upload|share|include|enable|add|check|select|tick)",
        r"|(please|could you|can you|would you)\b.*?",
        r"\b(attach|send|share|show|provide|include|enable|check|tick|select|pin)",
        r"|(have|like|want) to see)\b",
        r"|需要|请.*?(发|传|附|勾选|提供|恢复)|重新(发|传|上传|附|勾选|提供)",
    ));
    let denies = pattern!(
        r"(?i)(\bno|\bnot|n['’]t|\bnever|\bno longer|\byou) (need|require)|不再?需要|无需"
    );
    if denies.is_match(sentence) {
        return false;
    }
    let is_passive = pattern!(r"(?i)\d\W* (is|are) (needed|required)\b").is_match(sentence);
    let mut verbs = asks.find_iter(sentence);
    is_passive || verbs.any(|verb| is_about_picture(verb.as_str(), &sentence[verb.end()..]))
}

/// Returns whether what follows a verb of asking is a picture, and not some work that a picture
/// bears on, as in "I need to fix the padding that IMG-001 shows".
fn is_about_picture(verb: &str, rest: &str) -> bool {
    let mention = pattern!(r"(?i)(IMG|PDF)[-_ ‐‑–]?\d").find(rest);
    let object = &rest[..mention.map_or(rest.len(), |id| id.start())];
    let is_to_look = pattern!(concat!(
        r"(?i)^\W*to (\w+ly )?(see|look|view|check|inspect|examine|compare|review|open|fetch",
        r"|re-?(view|check|examine|open|visit)|(have|take|get) \w+ (\w+ )?look)\b",
    ));
    if pattern!(r"(?i)^\W*to\b").is_match(object) && !is_to_look.is_match(object) {
        return false;
    }
    if verb == "需要" {
        let is_picture = pattern!(r"^[\s*`:：]*$|看|参考|对比|检查|以下|这些|图片|原图|截图|你");
        return is_picture.is_match(object);
    }
    let only_refers = pattern!(r"(?i)\w \b(that|which|than|like|as|match\w*)\W*$");
    !only_refers.is_match(object)
}
