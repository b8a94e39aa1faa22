//! Finds the parts of a multipart body by its own lines, without the header that names its boundary.
//!
//! It errs towards finding too much, since a range that is no part only costs a hash.

use std::{collections::HashMap, ops::Range};

use memchr::{memchr, memmem};

/// Each byte is hashed once for each part that it is in, so this keeps the work linear.
const MAX_OPEN_PARTS: usize = 16;

/// A part whose end has not been found yet.
struct OpenPart {
    /// Where its headers begin.
    start: usize,
    /// The line break that ended its delimiter, and that therefore comes before the next one.
    line_break: &'static [u8],
}

/// Returns the contents of all parts, nested ones included. Any text may come before the first.
pub fn contents(body: &[u8]) -> Vec<Range<usize>> {
    let mut contents = Vec::new();
    let mut open_parts: HashMap<&[u8], OpenPart> = HashMap::new();
    for line in lines_with_dashes(body) {
        let text = &body[line.clone()];
        let delimiter = text.trim_ascii_end();
        let ended = open_parts.remove(delimiter);
        if let Some(part) = &ended {
            contents.extend(part.content_before(line.start, body));
        } else if let Some(opening) = delimiter.strip_suffix(b"--")
            && let Some(last_part) = open_parts.remove(opening)
        {
            contents.extend(last_part.content_before(line.start, body));
            continue;
        }
        // Inside a part, most lines that begin with dashes belong to an uploaded text.
        let may_open_another = || {
            open_parts.len() < MAX_OPEN_PARTS
                && is_valid_delimiter(delimiter)
                && has_content_header(&body[line.end..])
        };
        if ended.is_some() || open_parts.is_empty() || may_open_another() {
            let line_break: &[u8] = if text.ends_with(b"\r\n") {
                b"\r\n"
            } else {
                b"\n"
            };
            let start = line.end;
            open_parts.insert(delimiter, OpenPart { start, line_break });
        }
    }
    // A body that lacks its closing delimiter still carries its last part to the server.
    for part in open_parts.values() {
        contents.extend(part.content_before(body.len(), body));
    }
    contents
}

impl OpenPart {
    /// Returns what stands between its headers and the delimiter that begins at `end`.
    fn content_before(&self, end: usize, body: &[u8]) -> Option<Range<usize>> {
        let part = &body[self.start..end];
        let part = part.strip_suffix(self.line_break).unwrap_or(part);
        let mut start = self.start;
        for line in lines(part) {
            start += line.len();
            if line.trim_ascii().is_empty() {
                return Some(start..self.start + part.len());
            }
        }
        None
    }
}

/// Returns each line that begins with two dashes, with its line break.
fn lines_with_dashes(body: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let first = body.starts_with(b"--").then_some(0);
    let later = memmem::find_iter(body, b"\n--").map(|line_break| line_break + 1);
    first.into_iter().chain(later).map(|start| {
        let end = memchr(b'\n', &body[start..]).map_or(body.len(), |at| start + at + 1);
        start..end
    })
}

/// Returns whether a line has only the characters that RFC 2046 allows in a boundary.
fn is_valid_delimiter(line: &[u8]) -> bool {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"'()+_,-./:=? ".contains(byte);
    line.iter().all(is_allowed)
}

/// Returns whether a text begins with headers, of which one is such as `Content-Disposition`.
fn has_content_header(text: &[u8]) -> bool {
    const PREFIX: &[u8] = b"content-";
    lines(text)
        .take_while(|line| line.contains(&b':') && !line.starts_with(b"--"))
        .filter_map(|header| header.get(..PREFIX.len()))
        .any(|start| start.eq_ignore_ascii_case(PREFIX))
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_found_however_the_form_is_laid_out() {
        let file = "\u{89}PNG\r\n\n-- no delimiter\r\n\r\npixels\r";
        for layout in [
            "--b\r\nContent-Type: x\r\n\r\nFILE\r\n--b--\r\n",
            "\r\n--b\r\nContent-Type: x\r\n\r\nFILE\r\n--b--",
            "A preamble.\r\n-- with dashes\r\n--b\r\nX: y\r\ncontent-type: x\r\n\r\nFILE\r\n--b--",
            "--b \t\r\nContent-Type: x\r\n\r\nFILE\r\n--b-- \r\nAn epilogue.",
            "--b\nContent-Type: x\n\nFILE\n--b--\n",
            "--b--\r\n\r\ntext\r\n--b--\r\n\r\nFILE\r\n--b----",
            "--a\r\nContent-Type: x\r\n\r\n--b\r\nContent-Type: y\r\n\r\nFILE\r\n--b--\r\n--a--",
            "--b\r\nContent-Type: x\r\n\r\nFILE",
        ] {
            let body = layout.replace("FILE", file);
            let found = contents(body.as_bytes());
            assert!(found.into_iter().any(|at| body[at] == *file), "{layout:?}");
        }
    }

    #[test]
    fn an_uploaded_text_full_of_delimiters_is_searched_only_a_few_times() {
        let log: String = (0..1000)
            .map(|request| format!("-- POST /{request}\nContent-Type: x\n\nbody\n"))
            .collect();
        let body = format!("--b\nContent-Type: x\n\n{log}\n--b\nContent-Type: y\n\nFILE\n--b--");
        let found = contents(body.as_bytes());
        assert!(found.iter().any(|at| &body[at.clone()] == "FILE"));
        let searched: usize = found.iter().map(Range::len).sum();
        assert!(searched <= MAX_OPEN_PARTS * body.len());
    }
}
