//! Reads and shows times in the user's time zone.

use cam_host::text::t;
use jiff::{Span, Timestamp, ZonedDateTime, civil::DateTime, tz::TimeZone};

pub const SINCE_HELP: &str = "Include only requests since this time: a duration such as 10m, 2h or 7d, `today`, `yesterday`, a date, or a date and a time";

/// Reads the value of `--since`, as Unix milliseconds.
pub fn read_since(text: &str) -> Result<u64, String> {
    let moment = read_moment(text.trim(), &ZonedDateTime::now());
    let moment = moment.ok_or_else(|| t!("cli-bad-time"))?;
    Ok(moment.as_millisecond().max(0) as u64)
}

fn read_moment(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let zoned = match text.to_lowercase().as_str() {
        "today" => now.start_of_day(),
        "yesterday" => now.yesterday().ok()?.start_of_day(),
        _ => {
            if let Ok(moment) = text.parse() {
                return Some(moment);
            }
            match text.parse::<DateTime>() {
                Ok(local) => local.to_zoned_datetime(now.time_zone().clone()),
                Err(_) => now.checked_sub(text.parse::<Span>().ok()?.abs()),
            }
        }
    };
    Some(zoned.ok()?.timestamp())
}

/// Formats a time in Unix milliseconds.
pub fn local_time(at: u64) -> String {
    let moment = Timestamp::from_millisecond(at as i64).unwrap_or_default();
    let zoned = moment.to_zoned_datetime(TimeZone::system());
    zoned.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

#[cfg(test)]
mod tests {
    use jiff::tz::offset;

    use super::*;

    #[test]
    fn a_time_is_a_span_a_day_or_a_moment() {
        let now: Timestamp = "2026-03-14T10:30:00Z".parse().unwrap();
        let now = now.to_zoned_datetime(TimeZone::fixed(offset(8)));
        for (text, expected) in [
            ("10m", "2026-03-14T10:20:00Z"),
            ("2 hours ago", "2026-03-14T08:30:00Z"),
            ("7d", "2026-03-07T10:30:00Z"),
            ("Today", "2026-03-13T16:00:00Z"),
            ("yesterday", "2026-03-12T16:00:00Z"),
            ("2026-03-01", "2026-02-28T16:00:00Z"),
            ("2026-03-14 09:00", "2026-03-14T01:00:00Z"),
            ("2026-03-14T09:00:00Z", "2026-03-14T09:00:00Z"),
        ] {
            assert_eq!(read_moment(text, &now), expected.parse().ok(), "{text}");
        }
        assert_eq!(read_moment("soon", &now), None);
    }
}
