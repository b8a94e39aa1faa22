//! Replaces byte ranges of a skeleton. Invariant: bytes outside a splice never change.

use std::ops::Range;

use crate::{
    json::{Value, quote},
    lift::Skeleton,
};

/// A list of edits to one skeleton.
///
/// Every offset refers to the unedited skeleton, so edits may be added in any order. Nothing changes until
/// [`apply`](Self::apply). New content is a [`Skeleton`] too, so it can hold attachments.
#[derive(Debug, Default)]
pub struct Splices(Vec<Splice>);

/// One edit. An empty range inserts, and empty content deletes.
#[derive(Debug)]
struct Splice {
    range: Range<usize>,
    with: Skeleton,
}

impl From<String> for Skeleton {
    fn from(text: String) -> Self {
        Self {
            text: text.into_bytes(),
            holes: Vec::new(),
        }
    }
}

impl Skeleton {
    /// Builds `open`, then the items with commas between them, then `close`.
    pub fn list(open: &str, items: impl IntoIterator<Item = Self>, close: &str) -> Self {
        let mut list = Self::from(open.to_owned());
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                list.push(b",");
            }
            list.push_from(&item, 0..item.text.len());
        }
        list.push(close.as_bytes());
        list
    }
}

impl Splices {
    /// Returns whether no edit has been added.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether an edit replaces any byte of a range, or inserts between two of them.
    pub fn replaces_any_of(&self, range: &Range<usize>) -> bool {
        let mut edits = self.0.iter();
        edits.any(|edit| edit.range.start < range.end && range.start < edit.range.end)
    }

    /// Replaces a range, and drops the holes in it. Ranges may not overlap.
    pub fn replace(&mut self, range: Range<usize>, with: impl Into<Skeleton>) {
        self.0.push(Splice {
            range,
            with: with.into(),
        });
    }

    /// Inserts `text` before the byte at `at`. Insertions at one offset keep the order in which they were made.
    pub fn insert(&mut self, at: usize, text: impl Into<Skeleton>) {
        self.replace(at..at, text);
    }

    /// Inserts `items`, of which there must be at least one, before an item of an array.
    pub fn before(&mut self, item: Value<'_>, items: impl IntoIterator<Item = Skeleton>) {
        self.insert(item.span().start, Skeleton::list("", items, ","));
    }

    /// Inserts `items`, of which there must be at least one, after an item of an array.
    pub fn after(&mut self, item: Value<'_>, items: impl IntoIterator<Item = Skeleton>) {
        self.insert(item.span().end, Skeleton::list(",", items, ""));
    }

    /// Adds items at the end of an array, or members at the end of an object.
    pub fn append(&mut self, container: Value<'_>, items: impl IntoIterator<Item = Skeleton>) {
        let is_empty = container.items().next().is_none() && container.members().next().is_none();
        let separator = if is_empty { "" } else { "," };
        let closing_bracket = container.span().end - 1;
        self.insert(closing_bracket, Skeleton::list(separator, items, ""));
    }

    /// Sets an object's member to `value`, which is JSON text. The member is added if it is missing.
    pub fn set(&mut self, object: Value<'_>, key: &str, value: String) {
        let existing = object.get(key).span();
        if existing.is_empty() {
            let member = format!("{}:{value}", quote(key));
            self.append(object, [member.into()]);
        } else {
            self.replace(existing, value);
        }
    }

    /// Adds a blank line and `paragraph`, which is plain text, at the end of a string.
    pub fn extend_string(&mut self, string: Value<'_>, paragraph: &str) {
        let quoted = quote(paragraph);
        let escaped = &quoted[1..quoted.len() - 1];
        let closing_quote = string.span().end - 1;
        self.insert(closing_quote, format!("\\n\\n{escaped}"));
    }

    /// Removes some entries of an array or an object, along with the commas that would be left over.
    ///
    /// `entries` lists all of the container's entries in order, each with its range and whether to remove it.
    pub fn remove(&mut self, entries: impl IntoIterator<Item = (Range<usize>, bool)>) {
        let mut entries = entries.into_iter().peekable();
        let mut previous_end = 0;
        let mut any_kept = false;
        while let Some((span, is_removed)) = entries.next() {
            if !is_removed {
                any_kept = true;
            } else if any_kept {
                self.replace(previous_end..span.end, Skeleton::default());
            } else {
                // No comma is left before this entry, so the one after it has to go.
                let end = match entries.peek() {
                    Some((next, _)) => next.start,
                    None => span.end,
                };
                self.replace(span.start..end, Skeleton::default());
            }
            previous_end = span.end;
        }
    }

    /// Removes every member of `object` that is named `key`.
    pub fn remove_member(&mut self, object: Value<'_>, key: &str) {
        let entries = object.members().map(|(name, value)| {
            let span = name.span().start..value.span().end;
            (span, name.word() == key)
        });
        self.remove(entries);
    }

    /// Deletes a range, and discards the edits added so far that start inside it.
    pub fn cut(&mut self, range: Range<usize>) {
        self.0.retain(|splice| !range.contains(&splice.range.start));
        self.replace(range, Skeleton::default());
    }

    /// Sorts the edits by position, and returns whether they can be applied, which they can if none overlap.
    pub fn arrange(&mut self) -> bool {
        self.0
            .sort_by_key(|splice| (splice.range.start, splice.range.end));
        self.0.is_sorted_by(|a, b| a.range.end <= b.range.start)
    }

    /// Returns a copy of `source` with the edits made.
    ///
    /// # Panics
    ///
    /// Panics if edits overlap. [`arrange`](Self::arrange) tells that in advance.
    pub fn apply(mut self, source: &Skeleton) -> Spliced {
        assert!(self.arrange(), "splices overlap");
        let mut skeleton = Skeleton::default();
        let mut applied = Vec::new();
        let mut copied = 0;
        for Splice { range, with } in self.0 {
            skeleton.push_from(source, copied..range.start);
            let start = skeleton.text.len();
            skeleton.push_from(&with, 0..with.text.len());
            copied = range.end;
            applied.push(AppliedSplice {
                in_result: start..skeleton.text.len(),
                in_source: range,
            });
        }
        skeleton.push_from(source, copied..source.text.len());
        Spliced { skeleton, applied }
    }
}

/// An edited skeleton, which can map its offsets back to those of the original.
#[derive(Debug, Default)]
pub struct Spliced {
    /// The skeleton with the edits made.
    pub skeleton: Skeleton,
    /// The edits, in ascending order.
    applied: Vec<AppliedSplice>,
}

#[derive(Debug)]
struct AppliedSplice {
    in_result: Range<usize>,
    in_source: Range<usize>,
}

impl AsRef<Skeleton> for Spliced {
    fn as_ref(&self) -> &Skeleton {
        &self.skeleton
    }
}

impl Spliced {
    /// Returns the offset that a byte of the result had in the original. A byte that an edit put in maps to the start
    /// of that edit.
    pub fn source_of(&self, at: usize) -> usize {
        let begun = self
            .applied
            .partition_point(|splice| splice.in_result.start <= at);
        let Some(latest) = self.applied[..begun].last() else {
            return at;
        };
        if at < latest.in_result.end {
            latest.in_source.start
        } else {
            latest.in_source.end + (at - latest.in_result.end)
        }
    }
}
