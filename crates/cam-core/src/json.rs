//! Indexes JSON as byte ranges in one pass, so that it can be read and spliced without being rebuilt.
//!
//! The inside of a string is not checked: it is decoded only on demand, and the upstream judges it.

use std::{borrow::Cow, fmt, iter, ops::Range};

use serde::{
    Deserializer as _,
    de::{IgnoredAny, Visitor},
};

use crate::{Phrase, phrase};

/// The deepest nesting that is indexed. It is far above any tool schema, and far below what the stack holds.
pub const MAX_DEPTH: usize = 256;
/// The most values, keys included, that are indexed. It keeps the index under 48 MB.
pub const MAX_VALUES: usize = 4_000_000;

/// The reason why a text could not be indexed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.phrase())]
pub enum JsonError {
    /// The text is not one JSON value.
    Invalid,
    /// Arrays and objects are nested deeper than [`MAX_DEPTH`].
    TooDeep,
    /// The text has more than [`MAX_VALUES`] values, or is too long for 32-bit offsets.
    TooMany,
}

impl JsonError {
    /// Says it for the user.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Invalid => phrase!("body-invalid-json"),
            Self::TooDeep => phrase!("body-too-deep", most = MAX_DEPTH.to_string()),
            Self::TooMany => phrase!("body-too-many-values", most = MAX_VALUES.to_string()),
        }
    }
}

/// A JSON text with the byte range of each value in it. Reading starts at [`Json::root`].
pub struct Json<'a> {
    text: &'a [u8],
    nodes: Vec<Node>,
}

/// The byte range of one value or key. Nodes lie in document order, an object's keys and values in turn.
#[derive(Clone, Copy, Default)]
struct Node {
    start: u32,
    end: u32,
    /// The number of nodes that the value takes up: its own, and those of all that it contains.
    count: u32,
}

impl<'a> Json<'a> {
    /// Indexes `text`, which must be one JSON value with nothing but white space around it.
    pub fn parse(text: &'a [u8]) -> Result<Self, JsonError> {
        if u32::try_from(text.len()).is_err() {
            return Err(JsonError::TooMany);
        }
        let mut json = Self {
            text,
            nodes: Vec::new(),
        };
        let end = json.parse_value(0, 0)?;
        if json.skip_space(end) == text.len() {
            Ok(json)
        } else {
            Err(JsonError::Invalid)
        }
    }

    /// Returns the outermost value.
    pub fn root(&self) -> Value<'_> {
        Value {
            text: self.text,
            nodes: &self.nodes,
        }
    }

    /// Indexes the next value. Returns the offset just after it, as the other `parse_` methods do.
    fn parse_value(&mut self, from: usize, depth: usize) -> Result<usize, JsonError> {
        let start = self.skip_space(from);
        let index = self.nodes.len();
        if index == MAX_VALUES {
            return Err(JsonError::TooMany);
        }
        // The node must come before those of its children, but its end is known only after them.
        self.nodes.push(Node::default());
        let end = match self.text.get(start) {
            Some(b'"') => self.parse_string(start)?,
            Some(b'[' | b'{') if depth == MAX_DEPTH => return Err(JsonError::TooDeep),
            Some(b'[') => self.parse_container(start, b']', depth + 1)?,
            Some(b'{') => self.parse_container(start, b'}', depth + 1)?,
            _ => self.parse_scalar(start)?,
        };
        self.nodes[index] = Node {
            start: start as u32,
            end: end as u32,
            count: (self.nodes.len() - index) as u32,
        };
        Ok(end)
    }

    fn parse_container(
        &mut self,
        start: usize,
        close: u8,
        depth: usize,
    ) -> Result<usize, JsonError> {
        let mut at = self.skip_space(start + 1);
        if self.text.get(at) == Some(&close) {
            return Ok(at + 1);
        }
        loop {
            if close == b'}' {
                self.expect(at, b'"')?;
                at = self.parse_value(at, depth)?;
                at = self.expect(at, b':')?;
            }
            at = self.parse_value(at, depth)?;
            match self.expect(at, b',') {
                Ok(next) => at = next,
                Err(_) => return self.expect(at, close),
            }
        }
    }

    fn parse_string(&self, start: usize) -> Result<usize, JsonError> {
        let inside_start = start + 1;
        let inside = &self.text[inside_start..];
        for quote in memchr::memchr_iter(b'"', inside) {
            let before = inside[..quote].iter().rev();
            let backslashes = before.take_while(|&&byte| byte == b'\\').count();
            // Backslashes in pairs escape each other, and not the quote.
            if backslashes % 2 == 0 {
                return Ok(inside_start + quote + 1);
            }
        }
        Err(JsonError::Invalid)
    }

    /// Reads a number, `true`, `false` or `null`.
    fn parse_scalar(&self, start: usize) -> Result<usize, JsonError> {
        let rest = &self.text[start..];
        let length = rest
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            .count();
        match serde_json::from_slice::<IgnoredAny>(&rest[..length]) {
            Ok(_) => Ok(start + length),
            Err(_) => Err(JsonError::Invalid),
        }
    }

    /// Returns the offset just after `byte`, which must be the next byte that is not white space.
    fn expect(&self, from: usize, byte: u8) -> Result<usize, JsonError> {
        let at = self.skip_space(from);
        if self.text.get(at) == Some(&byte) {
            Ok(at + 1)
        } else {
            Err(JsonError::Invalid)
        }
    }

    fn skip_space(&self, from: usize) -> usize {
        let spaces = self.text[from..]
            .iter()
            .take_while(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t'))
            .count();
        from + spaces
    }
}

/// A value in a [`Json`] text, or a missing one, which is the default.
///
/// No accessor fails. Asking a missing value, or one of another type, gives an empty answer, so look-ups chain:
/// `root.get("choices").at(0).get("delta")`.
#[derive(Clone, Copy, Default)]
pub struct Value<'a> {
    text: &'a [u8],
    /// The value's own node and then those of its contents. A missing value has none.
    nodes: &'a [Node],
}

impl<'a> Value<'a> {
    /// Returns the value's byte range in the text, which is `0..0` if it is missing.
    pub fn span(self) -> Range<usize> {
        match self.nodes.first() {
            Some(node) => node.start as usize..node.end as usize,
            None => 0..0,
        }
    }

    /// Returns the value as it is written, with its quotes or brackets.
    pub fn source(self) -> &'a [u8] {
        &self.text[self.span()]
    }

    /// Returns whether the value is neither missing nor `null`.
    pub fn exists(self) -> bool {
        !matches!(self.source(), b"" | b"null")
    }

    /// Returns this value, or `other` if this one is missing or `null`.
    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    /// Returns whether the value is a string.
    pub fn is_string(self) -> bool {
        self.source().starts_with(b"\"")
    }

    /// Returns whether the value is an array.
    pub fn is_array(self) -> bool {
        self.source().starts_with(b"[")
    }

    /// Returns whether the value is an object.
    pub fn is_object(self) -> bool {
        self.source().starts_with(b"{")
    }

    /// Iterates over the values that `nodes` holds side by side, stepping over the contents of each.
    fn siblings(self, mut nodes: &'a [Node]) -> impl Iterator<Item = Self> + Clone {
        iter::from_fn(move || {
            let count = nodes.first()?.count as usize;
            let (own, rest) = nodes.split_at(count);
            nodes = rest;
            Some(Self {
                text: self.text,
                nodes: own,
            })
        })
    }

    /// Iterates over the items of an array. Any other value has none.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        let contents = if self.is_array() {
            &self.nodes[1..]
        } else {
            &[]
        };
        self.siblings(contents)
    }

    /// Iterates over the keys and values of an object, in the order of the text. Any other value has none.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let contents = if self.is_object() {
            &self.nodes[1..]
        } else {
            &[]
        };
        let mut children = self.siblings(contents);
        iter::from_fn(move || {
            let key = children.next()?;
            let value = children.next()?;
            Some((key, value))
        })
    }

    /// Returns whether the arrays in this value, at any depth, have more than `most` items between them.
    pub fn has_more_items(self, most: usize) -> bool {
        // Each item has a node, so most bodies need no counting.
        if self.nodes.len() <= most {
            return false;
        }
        let mut items = 0;
        for (index, node) in self.nodes.iter().enumerate() {
            let value = Self {
                text: self.text,
                nodes: &self.nodes[index..index + node.count as usize],
            };
            items += value.items().count();
        }
        items > most
    }

    /// Returns the value of an object's first member named `key`. Keys are compared as written, without decoding their
    /// escapes.
    pub fn get(self, key: &str) -> Self {
        for (name, value) in self.members() {
            if name.raw() == key.as_bytes() {
                return value;
            }
        }
        Self::default()
    }

    /// Returns the item of an array at `index`, which takes time in proportion to `index`.
    pub fn at(self, index: usize) -> Self {
        self.items().nth(index).unwrap_or_default()
    }

    /// Returns the value as an unsigned integer, or 0 if it is anything else.
    pub fn number(self) -> u64 {
        serde_json::from_slice(self.source()).unwrap_or(0)
    }

    /// Returns the bytes between a string's quotes, with escapes left as they are.
    pub fn raw(self) -> &'a [u8] {
        match self.source() {
            [b'"', inside @ .., _] => inside,
            _ => b"",
        }
    }

    /// Returns [`raw`](Self::raw) as text, or `""` if it is not UTF-8. It suits names and IDs, which have no escapes.
    pub fn word(self) -> &'a str {
        str::from_utf8(self.raw()).unwrap_or("")
    }

    /// Returns whether `needle` occurs anywhere in the value as it is written, keys included.
    pub fn contains(self, needle: &str) -> bool {
        memchr::memmem::find(self.source(), needle.as_bytes()).is_some()
    }

    /// Returns a string's decoded text, or `""` if it has an invalid escape. Half a surrogate pair, which agents leave
    /// when they cut text short, becomes U+FFFD.
    pub fn text(self) -> Cow<'a, str> {
        if memchr::memchr(b'\\', self.raw()).is_none() {
            return String::from_utf8_lossy(self.raw());
        }
        let mut deserializer = serde_json::Deserializer::from_slice(self.source());
        let decoded = deserializer.deserialize_bytes(LossyString);
        Cow::Owned(decoded.unwrap_or_default())
    }
}

/// Reads a string as bytes, because only then does `serde_json` accept half a surrogate pair.
struct LossyString;

impl Visitor<'_> for LossyString {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// Skips the spaces and line breaks that a piece of a JSON string begins with.
pub(crate) fn skip_space(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] | [b'\\', b'n' | b'r', rest @ ..] = text {
        text = rest;
    }
    text
}

/// Returns `text` as a JSON string literal, with its quotes.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
