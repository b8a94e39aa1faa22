//! The time by which conversations expire.
//!
//! A clock that is a year ahead for a moment must not delete anything. So after a long gap, whether
//! it is a holiday or a mistake, the new time counts only once the clock has gone on from it for a day.

use std::time::Duration;

use crate::units::Timestamp;

const GRACE: Duration = Duration::from_secs(24 * 3600);
/// It is longer than the grace period, so that a clock which has passed that is trusted again.
const LONGEST_USUAL_GAP: Duration = Duration::from_secs(3 * 24 * 3600);

/// What is remembered of the clock between two rounds of expiry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TrustedClock {
    /// The latest time that is believed.
    pub trusted: Timestamp,
    /// The first reading after a long gap, while it is in doubt.
    pub doubted: Option<Timestamp>,
}

impl TrustedClock {
    /// Returns how things stand after one more reading of the clock.
    pub fn after_reading(self, now: Timestamp) -> Self {
        if now <= self.trusted.plus(LONGEST_USUAL_GAP) {
            return Self {
                trusted: now,
                doubted: None,
            };
        }
        match self.doubted {
            Some(doubted) if doubted.plus(GRACE) <= now => Self {
                trusted: doubted,
                doubted: None,
            }
            .after_reading(now),
            Some(doubted) if doubted <= now => self,
            _ => Self {
                doubted: Some(now),
                ..self
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: u64 = 3_600_000;
    const YEAR: u64 = 365 * 24;

    /// Returns the trusted hour after each reading.
    fn trusted_hours<const N: usize>(readings: [u64; N]) -> [u64; N] {
        let mut clock = TrustedClock {
            trusted: Timestamp(0),
            doubted: None,
        };
        readings.map(|hour| {
            clock = clock.after_reading(Timestamp(hour * HOUR));
            clock.trusted.0 / HOUR
        })
    }

    #[test]
    fn a_clock_that_jumps_ahead_and_back_is_never_believed() {
        assert_eq!(
            trusted_hours([1, YEAR, YEAR + 2, 5, YEAR + 48]),
            [1, 1, 1, 5, 5]
        );
    }

    #[test]
    fn the_time_after_a_long_absence_is_believed_a_day_later() {
        assert_eq!(
            trusted_hours([YEAR, YEAR + 23, YEAR + 24]),
            [0, 0, YEAR + 24]
        );
    }

    #[test]
    fn with_weekly_use_the_trusted_time_is_one_week_behind() {
        assert_eq!(trusted_hours([168, 336, 504]), [0, 168, 336]);
    }
}
