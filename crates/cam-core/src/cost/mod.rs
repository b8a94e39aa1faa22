//! What a request costs. The planner, the statistics and the panel's estimate all count with this.
//!
//! A cost is measured in plain input tokens: one token that is not cached costs 1.

mod outlook;

use std::time::Duration;

pub use outlook::{Edit, Outlook};

use crate::{profiles::Profile, reply::Usage, request::Caching, state::FileInfo, units::Tokens};

/// From this lifetime on, providers charge their higher price for writing to the cache.
const LONG_LIFETIME: Duration = Duration::from_secs(3600);

/// The prices of the prompt cache, as multiples of the price of a plain input token.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CachePrice {
    /// The price of writing a token.
    pub write: f64,
    /// The price of reading a token.
    pub read: f64,
}

impl CachePrice {
    /// Returns what an endpoint charges for a cache of this lifetime.
    pub fn of(profile: &Profile, lifetime: Duration) -> Self {
        let write = if lifetime >= LONG_LIFETIME {
            profile.cache_write_long
        } else {
            profile.cache_write
        };
        Self {
            write,
            read: profile.cache_read,
        }
    }

    /// Returns the cost of a request with this usage.
    pub fn of_usage(self, usage: Usage) -> f64 {
        usage.uncached().0 as f64 + self.of_reading(usage.read) + self.of_writing(usage.written)
    }

    /// Returns the cost of reading tokens from the cache.
    pub fn of_reading(self, tokens: Tokens) -> f64 {
        tokens.0 as f64 * self.read
    }

    /// Returns the cost of writing tokens to the cache.
    pub fn of_writing(self, tokens: Tokens) -> f64 {
        tokens.0 as f64 * self.write
    }

    /// Returns how much more it costs to write cached tokens again than to read them.
    pub fn of_rewriting(self, tokens: Tokens) -> f64 {
        tokens.0 as f64 * (self.write - self.read)
    }
}

/// Returns for how long an endpoint will cache a request. It is zero if it will not.
pub fn cache_lifetime(profile: &Profile, caching: Caching) -> Duration {
    match caching {
        Caching::Off => Duration::ZERO,
        Caching::Default => Duration::from_secs(profile.cache_seconds),
        Caching::For(lifetime) => lifetime,
    }
}

/// Returns the tokens that an image or a PDF counts as.
pub fn file_tokens(profile: &Profile, file: &FileInfo) -> Tokens {
    if let Some(pages) = file.pages {
        return profile.page_tokens * u64::from(pages);
    }
    let scale = (f64::from(profile.patch_edge) / file.edge().max(1) as f64).min(1.0);
    let patches_along = |pixels: u32| {
        let patches = f64::from(pixels) * scale / f64::from(profile.patch_pixels.max(1));
        patches.ceil() as u64
    };
    let patches = patches_along(file.width) * patches_along(file.height);
    let tokens = patches.min(profile.max_patches) as f64 * profile.patch_tokens;
    Tokens(tokens.ceil() as u64)
}

/// How a request differed from the one that the agent would have sent without `cam`.
#[derive(Debug, Clone, Copy)]
pub struct Difference {
    /// The tokens of the files that were left out, less those of the text that was added.
    pub saved_tokens: i64,
    /// The same for the request before.
    pub earlier_saved_tokens: i64,
    /// The input of the request before, as it would have been without `cam`.
    pub earlier_direct_tokens: Tokens,
    /// Whether the provider still had the request before in its cache.
    pub was_cached: bool,
    /// Whether the provider has read from its cache earlier in the conversation.
    pub has_reported_cache: bool,
    /// Whether an edit changed a part of that cached request.
    pub edited_cache: bool,
    /// Whether the request only delivers a fetch, and so would not have been made at all.
    pub is_extra_request: bool,
}

impl Difference {
    /// Takes thinking that this request has lost out of the comparison. It is missing from the
    /// provider's count, and losing it is no saving.
    pub fn discount_dropped_thinking(&mut self, tokens: Tokens) {
        self.earlier_direct_tokens = self.earlier_direct_tokens.saturating_sub(tokens);
    }
}

/// Estimates what a request would have cost without `cam`.
pub fn direct_cost(usage: Usage, difference: Difference, price: CachePrice) -> f64 {
    if difference.is_extra_request {
        return 0.0;
    }
    price.of_usage(direct_usage(usage, difference))
}

/// Estimates the usage that a request would have had without `cam`. A cache miss counts against
/// `cam` only where it edited what was cached.
pub fn direct_usage(usage: Usage, difference: Difference) -> Usage {
    if usage.input == Tokens::ZERO {
        return usage;
    }
    let input = Tokens(usage.input.0.saturating_add_signed(difference.saved_tokens));
    let reports_cache =
        difference.has_reported_cache || usage.read > Tokens::ZERO || usage.written > Tokens::ZERO;
    let read = if !difference.was_cached || !reports_cache {
        usage.read
    } else if difference.edited_cache {
        usage.read.max(difference.earlier_direct_tokens)
    } else if usage.read > Tokens::ZERO {
        Tokens(
            usage
                .read
                .0
                .saturating_add_signed(difference.earlier_saved_tokens),
        )
    } else {
        Tokens::ZERO
    };
    let written = if usage.written > Tokens::ZERO {
        input.saturating_sub(read).saturating_sub(usage.uncached())
    } else {
        Tokens::ZERO
    };
    Usage {
        input,
        read: read.min(input),
        written,
    }
}
