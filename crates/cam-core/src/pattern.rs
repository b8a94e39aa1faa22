//! Regular expressions.

use regex_lite::{Captures, Regex};

/// Returns a `&'static Regex` that is compiled when it is first used.
macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($pattern).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Returns, for each match, the first group that took part in it.
pub fn captures(pattern: &Regex, text: &str) -> Vec<String> {
    let first_group = |found: Captures<'_>| {
        let group = found.iter().skip(1).flatten().next()?;
        Some(group.as_str().to_owned())
    };
    pattern
        .captures_iter(text)
        .filter_map(first_group)
        .collect()
}

/// Returns the pattern of an attachment's ID. A camera's file name, such as IMG-2045.jpg, is none.
pub fn id_in_text() -> &'static Regex {
    pattern!(r"\b(?<kind>IMG|PDF)-(?<number>\d{3,6})(?<after>$|[^\w.]|\.(?:$|\W))")
}
