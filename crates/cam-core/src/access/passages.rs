//! Finds the text of an attachment that our fetch tool has returned: a PDF's pages, or what was
//! recognised in a picture. It says as much as the attachment, and so is hidden with it.

use std::ops::Range;

use cam_api::AttachmentId;
use memchr::{memchr2, memmem};

use crate::pattern::pattern;

/// The most bytes that an ID and the rest of its heading take.
const LONGEST_HEADING: usize = 48;
const ENGLISH_OPENING: &[u8] = b"Text of ";

/// An attachment's text within some JSON.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passage {
    /// The attachment.
    pub id: AttachmentId,
    /// The bytes from its heading to the end of the string. Some agents join all that a tool
    /// returns, and the text itself could fake any mark of its end.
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
    let mut passages: Vec<Passage> = Vec::new();
    for at in starts {
        let is_covered = passages.last().is_some_and(|last| at < last.range.end);
        if !is_covered
            && let Some((id, start)) = heading_at(json, at)
            && is_hidden(id)
        {
            let range = start..end_of_string(json, at);
            passages.push(Passage { id, range });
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

fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(next) = json.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        at += next;
        if json[at] == b'"' {
            return at;
        }
        at += 2;
    }
    json.len()
}
