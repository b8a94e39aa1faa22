//! The user's language, and `t!` for the strings shown to them.

use std::sync::OnceLock;

#[doc(hidden)]
pub use cam_core::say;
use cam_core::strings::{Language, Strings};

/// `t!("key", name = value)`: a string of `locales/` in the user's language.
#[macro_export]
macro_rules! t {
    ($($arguments:tt)*) => { $crate::text::say!($crate::text::strings(), $($arguments)*) };
}
pub use t;

/// `CAM_LANG`, else the system's language.
pub fn language() -> Language {
    let locale = std::env::var("CAM_LANG")
        .ok()
        .filter(|locale| !locale.is_empty())
        .or_else(sys_locale::get_locale);
    Language::from_locale(&locale.unwrap_or_default())
}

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
