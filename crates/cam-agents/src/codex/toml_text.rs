//! Edits TOML as text. The parser only finds and verifies, so that every other byte stays as it was.

use std::ops::Range;

use anyhow::Result;
use toml_edit::{Document, Item};

use super::config::invalid;
use crate::edits::line_ending;

/// Runs `edit` on the text with its last line ended, and takes that ending away again if it was not
/// there. `edit` also gets the file's line ending.
pub fn with_final_newline(
    text: &str,
    edit: impl FnOnce(&str, &str) -> Result<String>,
) -> Result<String> {
    let eol = line_ending(text);
    if text.is_empty() || text.ends_with('\n') {
        return edit(text, eol);
    }
    let edited = edit(&format!("{text}{eol}"), eol)?;
    Ok(edited.strip_suffix(eol).unwrap_or(&edited).to_owned())
}

/// Parses the text, and keeps the place of each item.
pub fn parse(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|error| invalid(text, error.span()))
}

/// Returns the item at a path of keys.
pub fn lookup<'a>(document: &'a Document<&str>, key: &[impl AsRef<str>]) -> Option<&'a Item> {
    key.iter()
        .try_fold(document.as_item(), |item, name| item.get(name.as_ref()))
}

/// Widens `span` to whole lines, with the last line's ending.
pub fn whole_lines(text: &str, span: Range<usize>) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[span.end..]
        .find('\n')
        .map_or(text.len(), |at| span.end + at + 1);
    start..end
}

/// Replaces each range of `text`. The ranges are equal or apart.
pub fn splice(text: &str, mut splices: Vec<(Range<usize>, String)>) -> String {
    splices.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    splices.dedup();
    let mut text = text.to_owned();
    for (range, with) in splices {
        text.replace_range(range, &with);
    }
    text
}

/// Removes the lines that start with one of `markers`, however they are indented.
pub fn without_lines(text: &str, markers: &[&str]) -> String {
    text.split_inclusive('\n')
        .filter(|line| {
            !markers
                .iter()
                .any(|marker| line.trim_start().starts_with(marker))
        })
        .collect()
}
