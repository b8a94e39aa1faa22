//! A provider's prompt cache, and its count of tokens.

use std::{collections::HashMap, time::Duration};

use cam_core::{
    formats::Format,
    hash::fold,
    reply::Usage,
    units::{Timestamp, Tokens},
};

use super::{Block, Content};
use crate::picture::Picture;

/// How many blocks before a breakpoint Anthropic looks for a cached prefix.
const LOOK_BACK: usize = 20;

/// The prefixes that a provider has cached.
#[derive(Clone)]
pub struct Cache {
    /// For how long a prefix stays after its last use.
    pub lifetime: Duration,
    expiries: HashMap<u64, Timestamp>,
}

impl Cache {
    /// Returns an empty cache with the lifetime that is usual for a format.
    pub fn new(format: Format) -> Self {
        let seconds = match format {
            Format::Responses => 1800,
            Format::Chat => 600,
            Format::Messages | Format::Gemini => 300,
        };
        Self {
            lifetime: Duration::from_secs(seconds),
            expiries: HashMap::new(),
        }
    }

    /// Reads the longest prefix that is cached, and caches the rest.
    ///
    /// With Anthropic a prefix ends at a breakpoint. With OpenAI's Responses it also ends with the
    /// instructions and with the request. The others cache every prefix, and charge nothing for it.
    pub fn serve(&mut self, format: Format, blocks: &[&Block], now: Timestamp) -> Usage {
        let caches_every_prefix = matches!(format, Format::Chat | Format::Gemini);
        let ends_entry = |index: usize| {
            let is_last = index + 1 == blocks.len();
            let ends_preamble = blocks[index].role == "system" && blocks[index].message.is_none();
            caches_every_prefix
                || blocks[index].has_breakpoint
                || format == Format::Responses && (is_last || ends_preamble)
        };
        let is_searched = |index: usize| {
            let end = blocks.len().min(index + LOOK_BACK + 1);
            format != Format::Messages || (index..end).any(ends_entry)
        };
        let mut key = 0;
        let mut input = Tokens::ZERO;
        let mut hit = None;
        let mut entries = Vec::new();
        for (index, block) in blocks.iter().enumerate() {
            key = extend_key(key, block);
            input += tokens(format, &block.content);
            let is_cached = self.expiries.get(&key).is_some_and(|&expiry| now < expiry);
            if is_cached && is_searched(index) {
                hit = Some((key, input));
            }
            if ends_entry(index) {
                entries.push((key, input));
            }
        }
        for (key, _) in entries.iter().chain(&hit) {
            self.expiries.insert(*key, now.plus(self.lifetime));
        }
        let read = hit.map_or(Tokens::ZERO, |(_, tokens)| tokens);
        let written = match entries.last() {
            Some((_, cached)) if !caches_every_prefix => cached.saturating_sub(read),
            _ => Tokens::ZERO,
        };
        Usage {
            input,
            read,
            written,
        }
    }
}

/// Returns the key of a prefix that is one block longer.
pub fn extend_key(key: u64, block: &Block) -> u64 {
    let key = fold(key, &block.role);
    match &block.content {
        Content::Text(text) | Content::Call(text) => fold(key, text),
        Content::File(file) => fold(key, format!("{file:?}")),
        Content::Thinking { signature, .. } => fold(key, signature),
    }
}

/// Returns the tokens that a block counts as.
pub fn tokens(format: Format, content: &Content) -> Tokens {
    Tokens(match content {
        Content::Text(text) => text.len().div_ceil(4) as u64,
        Content::Thinking { length, .. } => length.div_ceil(4) as u64,
        Content::Call(_) => 20,
        Content::File(file) => file_tokens(format, *file),
    })
}

fn file_tokens(format: Format, file: Picture) -> u64 {
    if let Some(pages) = file.pages() {
        return 2500 * u64::from(pages);
    }
    let squares = |side: u32| u64::from(file.width.div_ceil(side) * file.height.div_ceil(side));
    match format {
        Format::Messages => squares(28).min(4784),
        Format::Responses | Format::Chat => squares(32).min(10_000) * 6 / 5,
        Format::Gemini => 1120,
    }
}
