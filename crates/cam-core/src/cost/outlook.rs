//! Weighs an edit: what it costs now, against what it saves over the rest of the conversation.
//!
//! An edit is made if it is slight. Any other edit has to pay off, and the conversation has to be
//! able to afford it. Nobody knows how long a conversation will last, so the second test is what
//! bounds the loss when it ends soon after an edit.

use std::ops::RangeInclusive;

use super::CachePrice;
use crate::{
    state::LastAccepted,
    units::{ByteSize, Tokens},
};

/// An edit that affects no more tokens than this always costs little cache.
const SLIGHT: Tokens = Tokens(1500);
/// Usually it may also affect what comes with a prompt, up to this much. Agents put their own
/// context there, Claude Code about 2,600 tokens, and that alone must not keep a picture in.
const SLIGHT_PROMPT: Tokens = Tokens(3000);
/// That ends once a conversation is this far over its allowance, which takes two such edits.
const MAX_OVERDRAFT: f64 = 8000.0;
/// A conversation is taken to go on for as many requests as it has had, within this range.
/// Beyond it, a break or a compaction is likely to bring a free moment first.
const REMAINING_REQUESTS: RangeInclusive<u64> = 20..=40;
/// An edit may count on this many more requests, which is about one turn of work.
const NEXT_REQUESTS: u64 = 5;
/// The share of the bill so far that edits may spend, beyond what `cam` has saved.
const MARGIN: f64 = 0.04;
/// The chance that the model fetches one of the pictures that an edit takes out.
const FETCH_CHANCE: f64 = 0.2;
/// So many pictures are about as many as a model compares with each other.
const LIKELY_SET: u64 = 3;
/// A slight edit may void this much thinking, which is a few sentences.
const SLIGHT_THINKING: Tokens = Tokens(100);
/// Any other must take out this many tokens of pictures for each token of thinking that it voids.
/// That is about what a token of output costs.
const THINKING_WORTH: u64 = 5;
/// Undoing an edit changes what the model has read, which a smaller saving does not justify.
const LEAST_SAVING: f64 = 500.0;
/// Only sparing a write as dear as this justifies sending pictures that nobody has asked for.
const LARGE_WRITE: f64 = 2500.0;
/// Uploading this many bytes counts as one token. A megabyte, or half a second on a slow link, is
/// then worth 500.
const BYTES_PER_TOKEN: f64 = 2000.0;
/// So many bytes slow every request down, so sparing them counts towards what an edit may cost.
const HEAVY: ByteSize = ByteSize(8_000_000);

/// What an edit is weighed against.
#[derive(Debug, Clone, Copy)]
pub struct Outlook {
    /// What the cache costs.
    pub price: CachePrice,
    /// Whether the provider still has the last accepted request in its cache.
    pub is_cached: bool,
    /// Whether an edit would cost the model the thinking that follows it.
    pub binds_thinking: bool,
    /// Whether the server holds the history, so that only an edit makes it travel again.
    pub is_on_socket: bool,
    /// How many more requests the conversation is likely to make.
    pub remaining_requests: u64,
    /// The size of a request.
    pub context: Tokens,
    /// The most text that comes with a prompt.
    pub prompt: Tokens,
    /// What edits may spend. It is unknown where the provider reports no usage.
    pub allowance: Option<f64>,
}

/// An edit that takes attachments out of what the provider has seen.
#[derive(Debug, Clone, Copy, Default)]
pub struct Edit {
    /// The tokens of the attachments that leave.
    pub leaving_tokens: Tokens,
    /// Their size.
    pub leaving_bytes: ByteSize,
    /// The tokens of the largest of them.
    pub largest_leaving: Tokens,
    /// The text after the edit, which has to be written to the cache again.
    pub rewritten_text: Tokens,
    /// The attachments after the edit that stay, likewise.
    pub rewritten_files: Tokens,
    /// The thinking after the edit, which the model loses.
    pub voided_thinking: Tokens,
    /// What a WebSocket has to upload again.
    pub uploaded_bytes: ByteSize,
}

impl Outlook {
    /// Returns the outlook of an HTTP request that follows `last` while that is still cached.
    pub fn after(last: &LastAccepted, price: CachePrice) -> Self {
        let mut allowance = None;
        if last.direct_cost > 0.0 {
            allowance = Some(last.direct_cost * (1.0 + MARGIN) - last.cost);
        }
        Self {
            price,
            is_cached: true,
            binds_thinking: last.binds_thinking,
            is_on_socket: false,
            remaining_requests: last
                .requests
                .clamp(*REMAINING_REQUESTS.start(), *REMAINING_REQUESTS.end()),
            context: last.context(),
            prompt: last.prompt_tokens,
            allowance,
        }
    }

    /// Returns whether an edit costs next to nothing.
    pub fn is_slight(self, edit: Edit) -> bool {
        self.rewrites_little(edit) && edit.voided_thinking <= SLIGHT_THINKING
    }

    /// Returns whether an edit costs next to no cache.
    pub fn rewrites_little(self, edit: Edit) -> bool {
        if self.allowance.is_some_and(|left| left < -MAX_OVERDRAFT) {
            return edit.rewritten_text + edit.rewritten_files <= SLIGHT;
        }
        edit.rewritten_text <= SLIGHT + self.prompt.min(SLIGHT_PROMPT)
            && edit.rewritten_files <= SLIGHT
    }

    /// Returns whether an edit is likely to save more than it costs.
    pub fn pays_off(self, edit: Edit) -> bool {
        let saved = self.saved_per_request(edit) * self.remaining_requests as f64;
        let fetches = FETCH_CHANCE * self.of_fetch(edit.largest_leaving);
        let cost = self.cost_now(edit) - self.bytes_saved(edit);
        saved >= cost + fetches && is_worth_its_thinking(edit)
    }

    /// Returns whether putting an edit off has cost as much as the files that it rewrites will.
    /// Its text does not count, since that is rewritten once however long the edit waits.
    pub fn is_overdue(self, edit: Edit, read_in_vain: Tokens) -> bool {
        !self.is_cached
            || self.price.of_reading(read_in_vain) >= self.price.of_rewriting(edit.rewritten_files)
    }

    /// Returns whether to read a fetched picture from the cache in its old place. The edit takes
    /// out the fetched copy, which the provider has not seen. `unasked` are the tokens of other
    /// pictures that return with it. They are read again, but need no fetch.
    pub fn is_worth_undoing(self, edit: Edit, unasked: Tokens) -> bool {
        let rewritten = edit.rewritten_text + edit.rewritten_files;
        let reads = self.price.of_reading(unasked * NEXT_REQUESTS);
        let fetches = FETCH_CHANCE * self.price.of_writing(unasked);
        let mut cost = self.price.of_rewriting(rewritten) + (reads - fetches).max(0.0);
        if self.is_on_socket {
            cost += of_upload(edit.uploaded_bytes);
        }
        let spared = self.price.of_rewriting(edit.leaving_tokens);
        spared - cost >= LEAST_SAVING && (unasked == Tokens::ZERO || spared >= LARGE_WRITE)
    }

    /// Returns whether writing a picture to the cache again costs more than the request of a fetch.
    pub fn is_dear_to_rewrite(self, picture: Tokens) -> bool {
        self.price.of_rewriting(picture) > self.price.of_reading(self.context)
    }

    /// Returns whether this edit would be no noticeable loss, even if the model then fetched a
    /// picture and the conversation ended soon.
    pub fn can_afford(self, edit: Edit) -> bool {
        let Some(allowance) = self.allowance else {
            return true;
        };
        let mut soon_saved = self.price.of_reading(edit.leaving_tokens * NEXT_REQUESTS);
        if edit.leaving_bytes >= HEAVY {
            soon_saved += of_upload(edit.leaving_bytes) * NEXT_REQUESTS as f64;
            soon_saved += self.bytes_saved(edit);
        }
        let mut fetched = edit.largest_leaving;
        // An edit that voids thinking cannot be undone, so a whole set may be written again.
        if edit.voided_thinking > Tokens::ZERO {
            fetched = edit.leaving_tokens.min(fetched * LIKELY_SET);
        }
        let cost = self.cost_now(edit) + self.of_fetch(fetched);
        cost - soon_saved <= allowance.max(0.0)
    }

    fn saved_per_request(self, edit: Edit) -> f64 {
        self.price.of_reading(edit.leaving_tokens) + self.bytes_saved(edit)
    }

    /// Returns how much more this request costs with the edit, apart from the bytes that it saves.
    /// It is negative for a saving.
    fn cost_now(self, edit: Edit) -> f64 {
        let mut cost = if self.is_cached {
            let rewritten = edit.rewritten_text + edit.rewritten_files;
            self.price.of_rewriting(rewritten) - self.price.of_reading(edit.leaving_tokens)
        } else {
            -self.price.of_writing(edit.leaving_tokens)
        };
        if self.is_on_socket {
            cost += of_upload(edit.uploaded_bytes);
        }
        cost
    }

    fn bytes_saved(self, edit: Edit) -> f64 {
        if self.is_on_socket {
            return 0.0;
        }
        of_upload(edit.leaving_bytes)
    }

    /// A fetch is a whole extra request, which writes the picture to the cache again.
    fn of_fetch(self, picture: Tokens) -> f64 {
        self.price.of_reading(self.context) + self.price.of_writing(picture)
    }
}

/// Lost thinking is no saving. One picture is never worth it, and bytes are only if they are heavy.
fn is_worth_its_thinking(edit: Edit) -> bool {
    let further_pictures = edit.leaving_tokens - edit.largest_leaving;
    edit.leaving_bytes >= HEAVY || further_pictures >= edit.voided_thinking * THINKING_WORTH
}

fn of_upload(bytes: ByteSize) -> f64 {
    bytes.0 as f64 / BYTES_PER_TOKEN
}
