//! Looks up the Fluent strings under `locales/`, which the panel shares.

#![warn(missing_docs)]

mod phrase;

pub use fluent_bundle::FluentArgs;
use fluent_bundle::{FluentResource, concurrent::FluentBundle};
pub use phrase::Phrase;
use serde::{Deserialize, Serialize};

/// A language that the strings are translated into.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// English.
    #[default]
    #[serde(alias = "EN", alias = "en-US", alias = "en_US")]
    En,
    /// Simplified Chinese.
    #[serde(alias = "ZH", alias = "zh-CN", alias = "zh_CN")]
    Zh,
}

impl Language {
    /// Reads a locale such as `zh_CN.UTF-8` or `en-GB`. Any other language gets English.
    pub fn from_locale(locale: &str) -> Self {
        if locale.trim().to_ascii_lowercase().starts_with("zh") {
            Self::Zh
        } else {
            Self::En
        }
    }

    /// Returns the language's tag, which is also its folder under `locales/`.
    pub fn code(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Zh => "zh",
        }
    }
}

/// A set of translated strings in one language.
pub struct Strings(FluentBundle<FluentResource>);

impl Strings {
    /// Parses Fluent sources. It panics on a syntax error or a repeated key, since the sources are
    /// compiled in and the tests load them all.
    pub fn new(language: Language, sources: &[&str]) -> Self {
        let mut bundle =
            FluentBundle::new_concurrent(vec![language.code().parse().expect("a language code")]);
        // Otherwise invisible direction marks wrap every ID and path.
        bundle.set_use_isolating(false);
        for source in sources {
            let resource =
                FluentResource::try_new((*source).to_owned()).map_err(|(_, errors)| errors);
            bundle
                .add_resource(resource.expect("valid Fluent"))
                .expect("unique keys");
        }
        Self(bundle)
    }

    /// Formats one string. [`say!`](crate::say) is the convenient way to call this.
    pub fn get(&self, key: &str, args: &FluentArgs<'_>) -> String {
        let pattern = self.0.get_message(key).and_then(|message| message.value());
        debug_assert!(pattern.is_some(), "no string is named {key}");
        let mut errors = Vec::new();
        let text = pattern.map_or(key.into(), |pattern| {
            self.0.format_pattern(pattern, Some(args), &mut errors)
        });
        debug_assert!(errors.is_empty(), "{key}: {errors:?}");
        text.into_owned()
    }
}

/// Formats a string, as in `say!(strings, "key", name = value)`. Values are strings or numbers.
#[macro_export]
macro_rules! say {
    ($strings:expr, $key:expr $(, $name:ident = $value:expr)* $(,)?) => {{
        #[allow(unused_mut)]
        let mut args = $crate::FluentArgs::new();
        $(args.set(stringify!($name), $value);)*
        $strings.get($key, &args)
    }};
}
