//! Looks up the Fluent strings under `locales/`, which the panel shares.

pub use fluent_bundle::FluentArgs;
use fluent_bundle::{FluentResource, concurrent::FluentBundle};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    #[serde(alias = "EN", alias = "en-US", alias = "en_US")]
    En,
    #[serde(alias = "ZH", alias = "zh-CN", alias = "zh_CN")]
    Zh,
}

impl Language {
    /// From a locale such as `zh_CN.UTF-8` or `en-GB`. Languages that we lack get English.
    pub fn from_locale(locale: &str) -> Self {
        if locale.trim().to_ascii_lowercase().starts_with("zh") {
            Self::Zh
        } else {
            Self::En
        }
    }

    pub fn code(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Zh => "zh",
        }
    }
}

pub struct Strings(FluentBundle<FluentResource>);

impl Strings {
    /// Panics on a syntax error or a repeated key: the sources are compiled in, and tests load them all.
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

/// `say!(strings, "key", name = value)`. Values are strings or numbers.
#[macro_export]
macro_rules! say {
    ($strings:expr, $key:expr $(, $name:ident = $value:expr)* $(,)?) => {{
        #[allow(unused_mut)]
        let mut args = $crate::strings::FluentArgs::new();
        $(args.set(stringify!($name), $value);)*
        $strings.get($key, &args)
    }};
}
