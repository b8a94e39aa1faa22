//! Finds the text of an attachment that our tools have returned: a PDF's pages, what was recognised
//! in a picture, or its line among the hits of a search. That text is hidden with the attachment.

use std::ops::Range;

use cam_api::AttachmentId;
use memchr::{memchr2, memmem};

use crate::{pattern::pattern, wording::FETCH_TOOL};

/// The most bytes that an ID and the rest of its heading take.
const LONGEST_HEADING: usize = 48;
const ENGLISH_OPENING: &[u8] = b"Text of ";

/// An attachment's text within some JSON.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passage {
    /// The attachment.
    pub id: AttachmentId,
    /// The bytes from its heading to the end of the string. Some agents join all that a tool
    /// returns, and the text itself could fake any mark of its end. A search's hit is only one line.
    pub range: Range<usize>,
}

impl Passage {
    /// Returns what stands in its place. It needs no escaping, and is the same in every language.
    pub fn replacement(&self) -> String {
        format!("[{} left out, with its text]", self.id)
    }
}

/// Returns the passages of hidden attachments in some JSON, in order.
pub fn hidden_passages(json: &[u8], is_hidden: impl Fn(AttachmentId) -> bool) -> Vec<Passage> {
    let find = |prefix| memmem::find_iter(json, prefix);
    let mut starts: Vec<_> = find("IMG-").chain(find("PDF-")).collect();
    starts.sort_unstable();
    // The search tool names the fetch tool before it lists its hits.
    let first_mention_of_tool = find(FETCH_TOOL).next();
    let mut passages: Vec<Passage> = Vec::new();
    for at in starts {
        let is_covered = passages.last().is_some_and(|last| at < last.range.end);
        if is_covered {
            continue;
        }
        if let Some((id, start)) = heading_at(json, at) {
            if is_hidden(id) {
                let range = start..end_of_string(json, at);
                passages.push(Passage { id, range });
            }
        } else if first_mention_of_tool.is_some_and(|mention| mention < at) {
            passages.extend(search_hit_at(json, at).filter(|hit| is_hidden(hit.id)));
        }
    }
    passages
}

/// Reads the heading that has an ID at `at`, and returns where it starts. The headings are those of
/// `model.ftl`, and old histories keep them, so a new one may only be added here.
fn heading_at(json: &[u8], at: usize) -> Option<(AttachmentId, usize)> {
    let rest = String::from_utf8_lossy(&json[at..json.len().min(at + LONGEST_HEADING)]);
    if json[..at].ends_with(ENGLISH_OPENING) {
        let found = pattern!(r"^(\w+-\d+), (?:page \d|by OCR)").captures(&rest)?;
        return Some((found[1].parse().ok()?, at - ENGLISH_OPENING.len()));
    }
    let chinese =
        pattern!(r"^(\w+-\d+) (?:(?:第 \d+ 页 ?)?的文字|(?i:\\u7b2c \d+ \\u9875|\\u7684\\u6587))");
    Some((chinese.captures(&rest)?[1].parse().ok()?, at))
}

/// Reads a line that begins with an ID and quotes something, such as a name or a note.
fn search_hit_at(json: &[u8], at: usize) -> Option<Passage> {
    if !json[..at].ends_with(b"\\n") {
        return None;
    }
    let end = end_of(json, at, |escape| escape == b'n');
    let line = String::from_utf8_lossy(&json[at..end]);
    let (id, rest) = line.split_once(' ')?;
    let id = id.parse().ok().filter(|_| rest.contains('"'))?;
    Some(Passage { id, range: at..end })
}

fn end_of_string(json: &[u8], at: usize) -> usize {
    end_of(json, at, |_| false)
}

/// Returns where the string around `at` ends, or else its first escape whose letter `is_end` picks.
fn end_of(json: &[u8], mut at: usize, is_end: impl Fn(u8) -> bool) -> usize {
    while let Some(next) = json.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        at += next;
        if json[at] == b'"' || json.get(at + 1).is_some_and(|&letter| is_end(letter)) {
            return at;
        }
        at += 2;
    }
    json.len()
}
