//! The quantities that the rules count in. Each has its own type, so that they cannot be mixed up.

use std::time::Duration;

use derive_more::{Add, AddAssign, Display, Div, Mul, Sub, SubAssign, Sum};
use serde::{Deserialize, Serialize};

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, Display, Add, AddAssign, Sub, SubAssign, Sum, Mul, Div)]
        pub struct $name(pub u64);

        impl $name {
            /// None at all.
            pub const ZERO: Self = Self(0);

            /// Subtracts, and stops at zero.
            pub fn saturating_sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }
    };
}

quantity! {
    /// A number of a model's input tokens.
    Tokens
}

quantity! {
    /// A number of bytes.
    ByteSize
}

impl Tokens {
    /// Returns roughly how many tokens a text of this length has.
    pub fn of_bytes(bytes: usize) -> Self {
        const BYTES_PER_TOKEN: usize = 4;
        Self((bytes / BYTES_PER_TOKEN) as u64)
    }
}

impl ByteSize {
    /// Returns the size of a text or a buffer.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(bytes.as_ref().len() as u64)
    }

    /// Returns the size that this many bytes have in base64.
    pub fn encoded(self) -> Self {
        Self(self.0.div_ceil(3) * 4)
    }

    /// Returns the most bytes that this much base64 can hold.
    pub fn decoded(self) -> Self {
        Self(self.0 / 4 * 3)
    }
}

/// A moment, in milliseconds since the Unix epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub u64);

impl Timestamp {
    /// Returns the moment that is `duration` later.
    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)))
    }

    /// Returns the moment that is `duration` earlier, or the epoch.
    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

/// Counts the changes to a selection. It orders an upload and an uncheck without asking the clock,
/// which can be set back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision(pub u64);

impl Revision {
    /// Returns the revision after this one.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}
