//! Replaces byte ranges of a skeleton. Invariant: bytes outside a splice never change.

use std::ops::Range;

use crate::{
    json::{Value, quote},
    lift::Skeleton,
};

#[derive(Debug, Default)]
pub struct Splices(Vec<Splice>);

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
    /// `open`, the items with commas between them, and `close`.
    pub fn list(open: &str, items: impl IntoIterator<Item = Self>, close: &str) -> Self {
        let mut list = Self::from(open.to_owned());
        for (index, item) in items.into_iter().enumerate() {
            list.push(if index == 0 { b"" } else { b"," });
            list.push_from(&item, 0..item.text.len());
        }
        list.push(close.as_bytes());
        list
    }
}

impl Splices {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Ranges may not overlap. Insertions at one offset keep the order in which they were made.
    pub fn replace(&mut self, range: Range<usize>, with: impl Into<Skeleton>) {
        self.0.push(Splice {
            range,
            with: with.into(),
        });
    }

    pub fn insert(&mut self, at: usize, text: impl Into<Skeleton>) {
        self.replace(at..at, text);
    }

    /// Puts items beside one of an array.
    pub fn before(&mut self, item: Value<'_>, items: impl IntoIterator<Item = Skeleton>) {
        self.insert(item.span().start, Skeleton::list("", items, ","));
    }

    pub fn after(&mut self, item: Value<'_>, items: impl IntoIterator<Item = Skeleton>) {
        self.insert(item.span().end, Skeleton::list(",", items, ""));
    }

    /// Adds items at the end of an array, or members at the end of an object.
    pub fn append(&mut self, container: Value<'_>, items: impl IntoIterator<Item = Skeleton>) {
        let empty = container.items().next().is_none() && container.members().next().is_none();
        self.insert(
            container.span().end - 1,
            Skeleton::list(if empty { "" } else { "," }, items, ""),
        );
    }

    /// Sets an object's member, whether or not it is there.
    pub fn set(&mut self, object: Value<'_>, key: &str, value: String) {
        match object.get(key).span() {
            missing if missing.is_empty() => {
                self.append(object, [format!("{}:{value}", quote(key)).into()])
            }
            span => self.replace(span, value),
        }
    }

    /// Adds a paragraph to a string.
    pub fn extend_string(&mut self, string: Value<'_>, paragraph: &str) {
        let quoted = quote(paragraph);
        self.insert(
            string.span().end - 1,
            format!("\\n\\n{}", &quoted[1..quoted.len() - 1]),
        );
    }

    /// Removes some of a container's entries, given all of them in order, each with one comma.
    pub fn remove(&mut self, entries: impl IntoIterator<Item = (Range<usize>, bool)>) {
        let mut entries = entries.into_iter().peekable();
        let (mut previous_end, mut any_kept) = (0, false);
        while let Some((span, removed)) = entries.next() {
            if removed && any_kept {
                self.replace(previous_end..span.end, Skeleton::default());
            } else if removed {
                self.replace(
                    span.start..entries.peek().map_or(span.end, |(next, _)| next.start),
                    Skeleton::default(),
                );
            }
            any_kept |= !removed;
            previous_end = span.end;
        }
    }

    pub fn remove_member(&mut self, object: Value<'_>, key: &str) {
        self.remove(
            object
                .members()
                .map(|(name, value)| (name.span().start..value.span().end, name.word() == key)),
        );
    }

    /// Cuts a range out, with whatever was to be spliced into it.
    pub fn cut(&mut self, range: Range<usize>) {
        self.0.retain(|splice| !range.contains(&splice.range.start));
        self.replace(range, Skeleton::default());
    }

    /// Puts them in order, and tells whether they can be applied.
    pub fn arrange(&mut self) -> bool {
        self.0
            .sort_by_key(|splice| (splice.range.start, splice.range.end));
        self.0.is_sorted_by(|a, b| a.range.end <= b.range.start)
    }

    pub fn apply(mut self, source: &Skeleton) -> Spliced {
        assert!(self.arrange(), "splices overlap");
        let mut spliced = Spliced::default();
        let mut at = 0;
        for Splice { range, with } in self.0 {
            spliced.skeleton.push_from(source, at..range.start);
            let start = spliced.skeleton.text.len();
            spliced.skeleton.push_from(&with, 0..with.text.len());
            at = range.end;
            spliced
                .map
                .push((start..spliced.skeleton.text.len(), range));
        }
        spliced.skeleton.push_from(source, at..source.text.len());
        spliced
    }
}

#[derive(Debug, Default)]
pub struct Spliced {
    pub skeleton: Skeleton,
    /// Each splice's range in the result and in the source.
    map: Vec<(Range<usize>, Range<usize>)>,
}

impl AsRef<Skeleton> for Spliced {
    fn as_ref(&self) -> &Skeleton {
        &self.skeleton
    }
}

impl Spliced {
    /// Where a byte of the result stood in the source. What we put in stood where the splice begins.
    pub fn source_of(&self, at: usize) -> usize {
        match self.map[..self.map.partition_point(|(result, _)| result.start <= at)].last() {
            None => at,
            Some((result, source)) if at < result.end => source.start,
            Some((result, source)) => source.end + (at - result.end),
        }
    }
}
