//! What attachments count as in tokens, and what cached tokens cost, by the providers' published rules.

use serde::{Deserialize, Serialize};

use crate::{reply::Usage, view::Format};

/// Multiples of the price of an uncached input token.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub write: f64,
    pub read: f64,
}

impl Price {
    pub fn of(format: Format, model: &str, cache_lifetime: Option<u64>) -> Self {
        let write = match format {
            Format::Messages if cache_lifetime.is_some_and(|seconds| seconds >= 3600) => 2.0,
            Format::Messages => 1.25,
            _ if has_breakpoints(model) => 1.25,
            _ => 1.0,
        };
        let named = |names: &[&str]| names.iter().any(|name| model.contains(name));
        let read = match version(model) {
            version if named(&["fable", "mythos"]) && version >= (5, 1) => 0.025,
            version if named(&["opus", "sonnet"]) && version >= (5, 5) => 0.05,
            version if named(&["-sol", "-terra"]) && version >= (6, 1) => 0.05,
            _ => 0.1,
        };
        Self { write, read }
    }

    /// In uncached input tokens.
    pub fn cost(self, usage: Usage) -> f64 {
        let uncached = usage
            .input
            .saturating_sub(usage.read)
            .saturating_sub(usage.written);
        uncached as f64 + usage.read as f64 * self.read + usage.written as f64 * self.write
    }
}

/// `claude-opus-5-6` and `gpt-5.6-sol` are both (5, 6). A date is no part of it: `gpt-5-2025-08-07` is (5, 0).
fn version(model: &str) -> (u32, u32) {
    let is_small = |digits: &&str| (1..=2).contains(&digits.len());
    let mut runs = model
        .split(|c: char| !c.is_ascii_digit())
        .skip_while(|digits| !is_small(digits));
    let mut next = || {
        runs.next()
            .filter(is_small)
            .and_then(|digits| digits.parse().ok())
            .unwrap_or(0)
    };
    (next(), next())
}

/// From GPT-5.6 on, OpenAI's cache has entries, breakpoints and a price for writing.
pub fn has_breakpoints(model: &str) -> bool {
    model.contains("gpt-") && !model.contains("oss") && version(model) >= (5, 6)
}

/// Whether the provider may bind the model's thinking to all that came before it.
pub fn binds_thinking(model: &str) -> bool {
    version(model)
        >= if model.contains("fable") || model.contains("mythos") {
            (5, 1)
        } else {
            (5, 5)
        }
}

/// Whether a Claude model takes a system message in the middle of the history.
pub fn takes_system_entries(model: &str) -> bool {
    let since = [
        ("opus", (4, 8)),
        ("fable", (5, 0)),
        ("mythos", (5, 0)),
        ("sonnet", (5, 5)),
        ("haiku", (5, 5)),
    ];
    since
        .iter()
        .any(|&(family, since)| model.contains(family) && version(model) >= since)
}

pub fn image_tokens(format: Format, model: &str, width: u32, height: u32) -> u64 {
    let patches = |side: u32, max_edge: u32, max_patches: u64| {
        let scale = (f64::from(max_edge) / f64::from(width.max(height).max(1))).min(1.0);
        let across = |pixels: u32| (f64::from(pixels) * scale / f64::from(side)).ceil() as u64;
        (across(width) * across(height)).min(max_patches)
    };
    match format {
        Format::Messages if version(model) >= (4, 7) => patches(28, 2576, 4784),
        Format::Messages => patches(28, 1568, 1568),
        Format::Responses | Format::Chat => (patches(32, 6000, 10_000) * 6).div_ceil(5),
        Format::Gemini if version(model) >= (3, 0) => 1120,
        Format::Gemini => 258 * patches(768, u32::MAX, u64::MAX),
    }
}

/// A page's text and its picture.
pub fn page_tokens(format: Format) -> u64 {
    if format == Format::Gemini { 560 } else { 2500 }
}

/// Roughly, and on the high side for English.
pub fn text_tokens(text: &str) -> u64 {
    (text.chars().map(tenths).sum::<u64>()).div_ceil(10)
}

/// Cuts text to about so many tokens, on one line. Counting characters would leave English far less room than Chinese.
pub fn clip(text: &str, tokens: u64) -> String {
    let (mut clipped, mut used) = (String::new(), 0);
    for c in text.chars().map(|c| {
        if c.is_whitespace() || c.is_control() {
            ' '
        } else {
            c
        }
    }) {
        if c == ' ' && (clipped.is_empty() || clipped.ends_with(' ')) {
            continue;
        }
        used += tenths(c);
        if used > tokens * 10 {
            return format!("{}…", clipped.trim_end());
        }
        clipped.push(c);
    }
    clipped.trim_end().to_owned()
}

fn tenths(c: char) -> u64 {
    if c.is_ascii() { 3 } else { 10 }
}
