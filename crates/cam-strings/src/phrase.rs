//! Says why something happened, before it is known in which language that will be read.
//!
//! A cause arises in a request or in a background thread, may be stored, and is read later in a
//! panel or a terminal. So it travels as the key of a string in `locales/*/causes.ftl`.

use std::{collections::BTreeMap, error::Error, fmt, io, sync::LazyLock};

use serde::{Deserialize, Serialize};

use crate::{FluentArgs, Language, Strings};

/// Some words for the user. [`phrase!`](crate::phrase!) makes one. It displays in English.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Phrase {
    /// Words that stay as they are: a name, a number, or what another program has said.
    Verbatim(String),
    /// A string that has translations.
    Translatable {
        /// The key of the string. Keys are stored, so they never change.
        key: String,
        /// The values of its variables.
        values: BTreeMap<String, Phrase>,
    },
}

/// Makes a [`Phrase`], as in `phrase!("key", name = value)`. Values are strings or other phrases.
#[macro_export]
macro_rules! phrase {
    ($key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::Phrase::Translatable {
            key: $key.to_owned(),
            values: [$((stringify!($name).to_owned(), $crate::Phrase::from($value))),*].into(),
        }
    };
}

impl Phrase {
    /// Returns an error's own phrase if it is one, and otherwise its words as they are.
    pub fn of_error(error: &(dyn Error + 'static)) -> Self {
        if let Some(inner) = error.downcast_ref().and_then(io::Error::get_ref) {
            return Self::of_error(inner);
        }
        match error.downcast_ref::<Self>() {
            Some(phrase) => phrase.clone(),
            None => Self::Verbatim(error.to_string()),
        }
    }

    /// Joins phrases into a list. Returns `None` if there are none.
    pub fn list(phrases: Vec<Self>) -> Option<Self> {
        let join = |first, next| phrase!("list", first = first, next = next);
        phrases.into_iter().reduce(join)
    }

    /// Returns it with `change` applied to all the words that would otherwise stay as they are.
    pub fn map_verbatim(&self, change: &dyn Fn(&str) -> String) -> Self {
        match self {
            Self::Verbatim(words) => Self::Verbatim(change(words)),
            Self::Translatable { key, values } => {
                let mut changed = BTreeMap::new();
                for (name, value) in values {
                    changed.insert(name.clone(), value.map_verbatim(change));
                }
                Self::Translatable {
                    key: key.clone(),
                    values: changed,
                }
            }
        }
    }

    /// Returns its words in a language.
    pub fn in_language(&self, language: Language) -> String {
        match self {
            Self::Verbatim(words) => words.clone(),
            Self::Translatable { key, values } => {
                let mut args = FluentArgs::new();
                for (name, value) in values {
                    args.set(name, value.in_language(language));
                }
                strings(language).get(key, &args)
            }
        }
    }
}

fn strings(language: Language) -> &'static Strings {
    const ENGLISH_SOURCES: &[&str] = &[
        include_str!("../../../locales/en/causes.ftl"),
        include_str!("../../../locales/en/files.ftl"),
    ];
    const CHINESE_SOURCES: &[&str] = &[
        include_str!("../../../locales/zh/causes.ftl"),
        include_str!("../../../locales/zh/files.ftl"),
    ];
    static ENGLISH: LazyLock<Strings> =
        LazyLock::new(|| Strings::new(Language::En, ENGLISH_SOURCES));
    static CHINESE: LazyLock<Strings> =
        LazyLock::new(|| Strings::new(Language::Zh, CHINESE_SOURCES));
    match language {
        Language::En => &ENGLISH,
        Language::Zh => &CHINESE,
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.in_language(Language::En))
    }
}

impl Error for Phrase {}

impl From<String> for Phrase {
    fn from(words: String) -> Self {
        Self::Verbatim(words)
    }
}

impl From<&str> for Phrase {
    fn from(words: &str) -> Self {
        Self::Verbatim(words.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_phrase_is_translated_apart_from_the_words_of_others() {
        let unreachable = phrase!("net-unreachable", host = "example.com:443");
        let made = phrase!("because", what = unreachable, cause = "{ $refused }");
        let stored = serde_json::to_string(&made).unwrap();
        let read: Phrase = serde_json::from_str(&stored).unwrap();
        assert_eq!(
            read.to_string(),
            "cannot reach example.com:443: { $refused }"
        );
        assert_eq!(
            read.in_language(Language::Zh),
            "无法连接 example.com:443：{ $refused }"
        );
        assert_eq!(Phrase::of_error(&io::Error::other(read)), made);
    }
}
