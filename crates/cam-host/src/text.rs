//! The user's language, and `t!` for the strings shown to them.

use std::sync::OnceLock;

#[doc(hidden)]
pub use cam_core::say;
use cam_core::strings::{Language, Strings};

/// Formats a string of `locales/` in the user's language, as in `t!("key", name = value)`.
#[macro_export]
macro_rules! t {
    ($($arguments:tt)*) => { $crate::text::say!($crate::text::strings(), $($arguments)*) };
}
pub use t;

/// Returns the user's language: that of `CAM_LANG`, or else the system's.
pub fn language() -> Language {
    let locale = std::env::var("CAM_LANG")
        .ok()
        .filter(|locale| !locale.is_empty())
        .or_else(sys_locale::get_locale);
    Language::from_locale(&locale.unwrap_or_default())
}

/// Returns the strings in the user's language.
pub fn strings() -> &'static Strings {
    static STRINGS: OnceLock<Strings> = OnceLock::new();
    STRINGS.get_or_init(|| load(language()))
}

fn load(language: Language) -> Strings {
    macro_rules! sources {
        ($code:literal) => {
            &[
                include_str!(concat!("../../../locales/", $code, "/agents.ftl")),
                include_str!(concat!("../../../locales/", $code, "/cli.ftl")),
                include_str!(concat!("../../../locales/", $code, "/demo.ftl")),
                include_str!(concat!("../../../locales/", $code, "/engine.ftl")),
                include_str!(concat!("../../../locales/", $code, "/files.ftl")),
                include_str!(concat!("../../../locales/", $code, "/import.ftl")),
                include_str!(concat!("../../../locales/", $code, "/library.ftl")),
                include_str!(concat!("../../../locales/", $code, "/log.ftl")),
                include_str!(concat!("../../../locales/", $code, "/ocr.ftl")),
                include_str!(concat!("../../../locales/", $code, "/panel.ftl")),
                include_str!(concat!("../../../locales/", $code, "/setup.ftl")),
            ]
        };
    }
    match language {
        Language::En => Strings::new(language, sources!("en")),
        Language::Zh => Strings::new(language, sources!("zh")),
    }
}
