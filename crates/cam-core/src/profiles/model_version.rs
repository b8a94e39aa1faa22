//! The version in a model's name.

use serde::Deserialize;

/// A model's major and minor version. `claude-opus-5-6` and `gpt-5.6-sol` both have 5.6.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ModelVersion {
    major: u32,
    minor: u32,
}

impl ModelVersion {
    /// Finds the version in a name. A date is no part of it, so `gpt-5-2025-08-07` has 5.0.
    pub fn in_name(name: &str) -> Self {
        let mut numbers = name
            .split(|character: char| !character.is_ascii_digit())
            .map(short_number)
            .skip_while(Option::is_none);
        let major = numbers.next().flatten().unwrap_or(0);
        let minor = numbers.next().flatten().unwrap_or(0);
        Self { major, minor }
    }
}

fn short_number(digits: &str) -> Option<u32> {
    if digits.len() > 2 {
        return None;
    }
    digits.parse().ok()
}

impl TryFrom<String> for ModelVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (major, minor) = text.split_once('.').unwrap_or((&text, "0"));
        match (short_number(major), short_number(minor)) {
            (Some(major), Some(minor)) => Ok(Self { major, minor }),
            _ => Err(format!("{text:?} is not a version such as \"5.5\"")),
        }
    }
}
