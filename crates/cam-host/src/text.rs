//! The user's language, and `t!` for the strings shown to them.

use std::{cell::Cell, sync::LazyLock};

#[doc(hidden)]
pub use cam_core::say;
use cam_core::strings::{Language, Phrase, Strings};

/// Formats a string of `locales/` in the user's language, as in `t!("key", name = value)`.
#[macro_export]
macro_rules! t {
    ($($arguments:tt)*) => { $crate::text::say!($crate::text::strings(), $($arguments)*) };
}
pub use t;

thread_local! {
    /// The language of the panel whose request this thread is answering.
    static PANEL_LANGUAGE: Cell<Option<Language>> = const { Cell::new(None) };
}

/// Returns the user's language: that of `CAM_LANG`, or else the system's.
pub fn language() -> Language {
    let of_system = || Language::from_locale(&sys_locale::get_locale().unwrap_or_default());
    chosen_language().unwrap_or_else(of_system)
}

/// Returns the language of `CAM_LANG`, if that is set.
pub fn chosen_language() -> Option<Language> {
    let locale = std::env::var("CAM_LANG").ok()?;
    (!locale.is_empty()).then(|| Language::from_locale(&locale))
}

/// Runs `work` with `t!` in the language of a locale, or without one in the user's.
pub fn in_language<T>(locale: Option<&str>, work: impl FnOnce() -> T) -> T {
    let before = PANEL_LANGUAGE.replace(locale.map(Language::from_locale));
    let result = work();
    PANEL_LANGUAGE.set(before);
    result
}

/// Returns a phrase in the user's language.
pub fn translate(phrase: &Phrase) -> String {
    phrase.in_language(current_language())
}

fn current_language() -> Language {
    static USERS: LazyLock<Language> = LazyLock::new(language);
    PANEL_LANGUAGE.get().unwrap_or(*USERS)
}

/// Returns the strings in the user's language.
pub fn strings() -> &'static Strings {
    static ENGLISH: LazyLock<Strings> = LazyLock::new(|| load(Language::En));
    static CHINESE: LazyLock<Strings> = LazyLock::new(|| load(Language::Zh));
    match current_language() {
        Language::En => &ENGLISH,
        Language::Zh => &CHINESE,
    }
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
