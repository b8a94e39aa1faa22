//! Indexes JSON as byte ranges in one pass, so that it can be read and spliced without being rebuilt.
//!
//! The inside of a string is not checked: it is decoded only on demand, and the upstream judges it.

use std::{borrow::Cow, fmt, iter, ops::Range};

use serde::{
    Deserializer as _,
    de::{IgnoredAny, Visitor},
};

/// Far above any tool schema, and far below what the stack holds.
pub const MAX_DEPTH: usize = 256;
/// Keeps the index under 48 MB.
pub const MAX_VALUES: usize = 4_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum JsonError {
    #[error("the body is not valid JSON")]
    Invalid,
    #[error("the JSON is nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("the JSON has more than {MAX_VALUES} values")]
    TooMany,
}

pub struct Json<'a> {
    text: &'a [u8],
    nodes: Vec<Node>,
}

/// Nodes lie in document order, an object's keys and values in turn.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// Itself and all that it contains.
    count: u32,
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, JsonError> {
        u32::try_from(text.len()).map_err(|_| JsonError::TooMany)?;
        let mut json = Self {
            text,
            nodes: Vec::new(),
        };
        let end = json.value(0, 0)?;
        if json.skip_space(end) == text.len() {
            Ok(json)
        } else {
            Err(JsonError::Invalid)
        }
    }

    pub fn root(&self) -> Value<'_> {
        Value {
            text: self.text,
            nodes: &self.nodes,
        }
    }

    fn value(&mut self, from: usize, depth: usize) -> Result<usize, JsonError> {
        let (start, index) = (self.skip_space(from), self.nodes.len());
        if index == MAX_VALUES {
            return Err(JsonError::TooMany);
        }
        self.nodes.push(Node {
            start: 0,
            end: 0,
            count: 0,
        });
        let end = match self.text.get(start) {
            Some(b'"') => self.string(start),
            Some(b'[' | b'{') if depth == MAX_DEPTH => Err(JsonError::TooDeep),
            Some(b'[') => self.container(start, b']', depth + 1),
            Some(b'{') => self.container(start, b'}', depth + 1),
            _ => self.scalar(start),
        }?;
        self.nodes[index] = Node {
            start: start as u32,
            end: end as u32,
            count: (self.nodes.len() - index) as u32,
        };
        Ok(end)
    }

    fn container(&mut self, start: usize, close: u8, depth: usize) -> Result<usize, JsonError> {
        let mut at = self.skip_space(start + 1);
        if self.text.get(at) == Some(&close) {
            return Ok(at + 1);
        }
        loop {
            if close == b'}' {
                self.expect(at, b'"')?;
                at = self.value(at, depth)?;
                at = self.expect(at, b':')?;
            }
            at = self.value(at, depth)?;
            match self.expect(at, b',') {
                Ok(next) => at = next,
                Err(_) => return self.expect(at, close),
            }
        }
    }

    fn string(&self, start: usize) -> Result<usize, JsonError> {
        let inside = &self.text[start + 1..];
        let escaped = |at: usize| {
            inside[..at]
                .iter()
                .rev()
                .take_while(|&&byte| byte == b'\\')
                .count()
                % 2
                == 1
        };
        memchr::memchr_iter(b'"', inside)
            .find(|&at| !escaped(at))
            .map(|at| start + at + 2)
            .ok_or(JsonError::Invalid)
    }

    fn scalar(&self, start: usize) -> Result<usize, JsonError> {
        let rest = &self.text[start..];
        let length = rest
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            .count();
        serde_json::from_slice::<IgnoredAny>(&rest[..length])
            .map(|_| start + length)
            .map_err(|_| JsonError::Invalid)
    }

    fn expect(&self, from: usize, byte: u8) -> Result<usize, JsonError> {
        let at = self.skip_space(from);
        if self.text.get(at) == Some(&byte) {
            Ok(at + 1)
        } else {
            Err(JsonError::Invalid)
        }
    }

    fn skip_space(&self, from: usize) -> usize {
        from + self.text[from..]
            .iter()
            .take_while(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t'))
            .count()
    }
}

/// A value, or the lack of one: looking into what is missing finds nothing, so that look-ups chain.
#[derive(Clone, Copy, Default)]
pub struct Value<'a> {
    text: &'a [u8],
    nodes: &'a [Node],
}

impl<'a> Value<'a> {
    pub fn span(self) -> Range<usize> {
        self.nodes
            .first()
            .map_or(0..0, |node| node.start as usize..node.end as usize)
    }

    /// As it is written, quotes and all.
    pub fn source(self) -> &'a [u8] {
        &self.text[self.span()]
    }

    /// Neither missing nor null.
    pub fn exists(self) -> bool {
        !matches!(self.source(), b"" | b"null")
    }

    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    pub fn is_string(self) -> bool {
        self.source().starts_with(b"\"")
    }

    pub fn is_array(self) -> bool {
        self.source().starts_with(b"[")
    }

    pub fn is_object(self) -> bool {
        self.source().starts_with(b"{")
    }

    fn children(self, wanted: bool) -> impl Iterator<Item = Self> + Clone {
        let mut rest = if wanted { &self.nodes[1..] } else { &[] };
        iter::from_fn(move || {
            let (nodes, after) = rest.split_at(rest.first()?.count as usize);
            rest = after;
            Some(Self {
                text: self.text,
                nodes,
            })
        })
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.children(self.is_array())
    }

    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(self.is_object());
        iter::from_fn(move || children.next().zip(children.next()))
    }

    /// Whether the arrays in it, at any depth, have more items than this between them.
    pub fn has_more_items(self, most: usize) -> bool {
        let items = |at: usize| {
            Self {
                nodes: &self.nodes[at..][..self.nodes[at].count as usize],
                ..self
            }
            .items()
            .count()
        };
        self.nodes.len() > most && (0..self.nodes.len()).map(items).sum::<usize>() > most
    }

    pub fn get(self, key: &str) -> Self {
        self.members()
            .find(|(name, _)| name.raw() == key.as_bytes())
            .map(|(_, value)| value)
            .unwrap_or_default()
    }

    pub fn at(self, index: usize) -> Self {
        self.items().nth(index).unwrap_or_default()
    }

    pub fn number(self) -> u64 {
        serde_json::from_slice(self.source()).unwrap_or(0)
    }

    /// The inside of a string, escapes and all.
    pub fn raw(self) -> &'a [u8] {
        match self.source() {
            [b'"', inside @ .., _] => inside,
            _ => b"",
        }
    }

    /// For names and ids, which have no escapes.
    pub fn word(self) -> &'a str {
        str::from_utf8(self.raw()).unwrap_or("")
    }

    pub fn contains(self, needle: &str) -> bool {
        memchr::memmem::find(self.source(), needle.as_bytes()).is_some()
    }

    /// A string's text. Half a surrogate pair, which agents leave when they cut text short, becomes U+FFFD.
    pub fn text(self) -> Cow<'a, str> {
        if memchr::memchr(b'\\', self.raw()).is_none() {
            return String::from_utf8_lossy(self.raw());
        }
        serde_json::Deserializer::from_slice(self.source())
            .deserialize_bytes(Lossy)
            .unwrap_or_default()
            .into()
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// A JSON string literal.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
