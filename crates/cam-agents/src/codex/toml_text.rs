//! Edits TOML as text. The parser only finds and verifies, so that every other byte stays as it was.

use std::ops::Range;

use anyhow::{Result, ensure};
use cam_host::text::t;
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

/// Removes each of `ranges` from the text.
pub fn without_ranges(text: &str, ranges: Vec<Range<usize>>) -> String {
    let removals = ranges.into_iter().map(|range| (range, String::new()));
    splice(text, removals.collect())
}

/// Removes the table at `key`. A text that does not have its name is not even parsed.
pub fn without_table(text: &str, key: [&str; 2]) -> Result<String> {
    if !text.contains(key[1]) {
        return Ok(text.to_owned());
    }
    with_final_newline(text, |text, _| {
        let lines = lines_of(text, &parse(text)?, key)?;
        Ok(without_ranges(text, lines))
    })
}

/// Returns the lines that hold the table at `key`. Fails if it shares them with other tables.
pub fn lines_of(
    text: &str,
    document: &Document<&str>,
    key: [&str; 2],
) -> Result<Vec<Range<usize>>> {
    let mut spans = Vec::new();
    if let Some(item) = lookup(document, &key) {
        ensure!(
            document[key[0]].is_table(),
            t!("file-unusual", key = key[0])
        );
        spans_within(item, &mut spans);
    }
    Ok(spans
        .into_iter()
        .map(|span| whole_lines(text, span))
        .collect())
}

/// Collects the place of each header and value in `item`.
fn spans_within(item: &Item, spans: &mut Vec<Range<usize>>) {
    let Some(table) = item.as_table() else {
        spans.extend(item.span());
        return;
    };
    if !table.is_implicit()
        && let Some(header) = table.span()
    {
        spans.push(header.start..header.start);
    }
    for (_, item) in table {
        spans_within(item, spans);
    }
}
