//! Plays a generated conversation through `cam`, and adds up the provider's bill.

use std::time::Duration;

use cam_api::{AttachmentId, Kind};
use cam_core::{plan::Prefer, profiles::Rule};

use super::scripts::Turn;
use crate::{
    agent::Agent,
    chat::Chat,
    machine::Config,
    picture::Picture,
    provider::{Provider, VoidedThinking},
};

/// About what the real agents' instructions and tools come to.
pub const SYSTEM_TOKENS: usize = 10_000;
/// About what the definitions of `cam`'s two tools come to.
pub const TOOL_TOKENS: usize = 200;
/// The thinking before each of the model's answers.
pub const THINKING_TOKENS: usize = 150;
/// The time that each request takes.
pub const REQUEST_TIME: Duration = Duration::from_secs(8);

/// A provider's prices and habits.
#[derive(Debug, Clone, Copy)]
pub struct Account {
    /// Its name in a report.
    pub name: &'static str,
    /// The agent that uses it.
    pub agent: Agent,
    /// The price of writing a token to the cache.
    pub write: f64,
    /// The price of reading one.
    pub read: f64,
    /// Whether an edit voids the thinking after it.
    pub binds_thinking: bool,
    /// Whether the agent asks for a cache of one hour.
    pub has_long_cache: bool,
}

/// What one conversation came to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bill {
    /// The cost of its input, in plain input tokens.
    pub cost: f64,
    /// How many requests it made.
    pub requests: usize,
    /// Of the earlier thinking in all its requests, the share that reached the model.
    pub thinking_kept: f64,
}

impl Account {
    /// Returns its provider, with an empty cache.
    pub fn provider(self) -> Provider {
        let mut provider = Provider::new(self.agent.format());
        if self.binds_thinking {
            provider.voided_thinking = VoidedThinking::Drops;
        }
        if self.has_long_cache {
            provider.cache.lifetime = Duration::from_secs(3600);
        }
        provider
    }

    /// Adds up a provider's receipts. Thinking that was dropped is charged as if it had been read,
    /// since losing it is no saving.
    pub fn bill(self, provider: &Provider) -> Bill {
        let mut cost = 0.0;
        let mut dropped = 0;
        for receipt in &provider.receipts {
            let usage = receipt.usage;
            let read = usage.read.0 as usize + receipt.thinking_dropped * THINKING_TOKENS;
            cost += usage.uncached().0 as f64;
            cost += usage.written.0 as f64 * self.write + read as f64 * self.read;
            dropped += receipt.thinking_dropped;
        }
        // Each request has the thinking of every reply before it.
        let requests = provider.receipts.len();
        let thinking = requests * (requests - 1) / 2;
        Bill {
            cost,
            requests,
            thinking_kept: 1.0 - dropped as f64 / thinking.max(1) as f64,
        }
    }

    /// Returns a new conversation on this account.
    pub fn chat(self, prefer: Prefer) -> Chat {
        let prices = Rule {
            cache_write: Some(self.write),
            cache_write_long: Some(self.write),
            cache_read: Some(self.read),
            binds_thinking: Some(self.binds_thinking),
            ..Rule::default()
        };
        let config = Config {
            prefer,
            endpoint_rules: vec![prices],
            ..Config::default()
        };
        let mut chat = Chat::with(self.agent, config);
        chat.provider.replace(self.provider());
        chat.session.instructions = filler(SYSTEM_TOKENS);
        chat.session.tool_description = filler(TOOL_TOKENS);
        chat.thinking = filler(THINKING_TOKENS);
        if self.has_long_cache {
            chat.session.cache_ttl = "1h";
        }
        chat
    }
}

/// Returns a text of this many tokens.
pub fn filler(tokens: usize) -> String {
    "word".repeat(tokens)
}

/// Returns the words of a turn's final reply.
pub fn reply_text(turn: &Turn) -> String {
    let ending = if turn.asks { " OK?" } else { " OK." };
    filler(turn.reply) + ending
}

/// Plays a conversation through `cam`. Returns its bill, and the ratio that `cam stats` reports.
pub fn through_cam(account: Account, prefer: Prefer, turns: &[Turn]) -> (Bill, f64) {
    through_cam_with(account, prefer, turns, &|_, _| {})
}

/// Does the same, and calls `on_stored` with each picture once its first request is answered.
pub fn through_cam_with(
    account: Account,
    prefer: Prefer,
    turns: &[Turn],
    on_stored: &dyn Fn(&Chat, Picture),
) -> (Bill, f64) {
    let mut chat = account.chat(prefer);
    for turn in turns {
        chat.machine.wait(turn.pause + REQUEST_TIME);
        let mut seen = chat.say(&filler(turn.prompt), &turn.uploads);
        for &upload in &turn.uploads {
            on_stored(&chat, upload);
        }
        for needed in &turn.needs {
            if !seen.subjects().contains(&needed.subject) {
                let id = AttachmentId {
                    number: needed.subject,
                    kind: Kind::Image,
                };
                assert_eq!(chat.call_fetch_tool(id), Ok(*needed));
                chat.machine.wait(REQUEST_TIME);
                seen = chat.send();
            }
        }
        for step in &turn.steps {
            chat.machine.wait(REQUEST_TIME);
            chat.tool(&filler(step.text), step.image.as_slice());
            if let Some(image) = step.image {
                on_stored(&chat, image);
            }
        }
        chat.reply(&reply_text(turn));
    }
    let stats = chat.stats();
    let bill = account.bill(&chat.provider.borrow());
    (bill, stats.cost / stats.estimated_direct_cost)
}
