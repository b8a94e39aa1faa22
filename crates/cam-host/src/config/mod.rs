//! `config.toml` in the data folder. Every key is optional, and so is the file.

mod limits;

use std::{io, ops::Range, path::Path};

use anyhow::{Result, anyhow};
use cam_core::{
    exchange::Settings, plan::Prefer, profiles::Rule, strings::Language, wording::Wording,
};
use serde::Deserialize;

use self::limits::LimitTable;
use crate::text::{self, t};

/// The name of the file.
pub const FILE: &str = "config.toml";

/// The user's settings.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The language of the text for the model. If it is unset, that is the user's language.
    pub language: Option<Language>,
    /// Whether new conversations start with Auto-select on.
    pub auto: bool,
    /// Whether the model is asked for notes. If it is unset, that depends on the client.
    pub notes: Option<bool>,
    /// What the user would rather keep small: the bill, or the requests.
    pub prefer: Prefer,
    /// Whether Codex may use its WebSocket.
    pub websocket: bool,
    /// The engine's port. `CAM_PORT` overrides it.
    pub port: u16,
    /// For how long the engine stays with no agent open. Zero keeps it running.
    pub idle_minutes: f64,
    /// Whether `cam install` gives Codex a standby and its login item.
    pub standby: bool,
    /// When idle families expire.
    pub keep: Keep,
    /// The proxies and certificates for reaching providers.
    pub network: cam_net::Settings,
    limits: LimitTable,
    /// Once the file has been read, this begins with the rules that `limits` stands for.
    endpoints: Vec<Rule>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            language: None,
            auto: true,
            notes: None,
            prefer: Prefer::Cost,
            websocket: true,
            port: 17893,
            // Long, because a client on `cam route` cannot start the engine again.
            idle_minutes: 12.0 * 60.0,
            standby: true,
            keep: Keep::default(),
            network: cam_net::Settings::default(),
            limits: LimitTable::default(),
            endpoints: Vec::new(),
        }
    }
}

/// When idle families expire. Zero turns a limit off.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keep {
    /// For how many days an idle family is kept.
    pub days: u32,
    /// How much the stored files may take in all.
    pub gigabytes: f64,
}

impl Default for Keep {
    fn default() -> Self {
        Self {
            days: 90,
            gigabytes: 10.0,
        }
    }
}

impl Config {
    /// Reads the settings in a data folder. An error names the file, the line and, for a mistyped
    /// key, the nearest real one.
    pub fn load(dir: &Path) -> Result<Self> {
        let path = dir.join(FILE);
        let file = || path.display().to_string();
        match std::fs::read_to_string(&path) {
            Ok(text) => Self::parse(&text).map_err(|(line, cause)| {
                anyhow!(t!(
                    "config-invalid",
                    file = file(),
                    line = line,
                    cause = cause
                ))
            }),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(Self::default())
            }
            Err(error) => Err(anyhow!(t!(
                "config-unreadable",
                file = file(),
                cause = error.to_string()
            ))),
        }
    }

    fn parse(text: &str) -> Result<Self, (usize, String)> {
        let mut config: Self = toml_edit::de::from_str(text).map_err(|error| {
            let cause = suggestion(error.message()).unwrap_or_else(|| error.message().to_owned());
            (line_of(text, error.span()), cause)
        })?;
        config.endpoints.splice(..0, config.limits.rules());
        Ok(config)
    }

    /// Returns the settings that a request depends on.
    pub fn for_requests(&self) -> Settings<'_> {
        Settings {
            auto: self.auto,
            notes: self.notes,
            prefer: self.prefer,
            wording: Wording::of(self.language.unwrap_or_else(text::language)),
            endpoint_rules: &self.endpoints,
        }
    }
}

/// Returns the line on which a TOML error begins, counting from 1.
pub fn line_of(text: &str, span: Option<Range<usize>>) -> usize {
    text.bytes()
        .take(span.map_or(0, |span| span.start))
        .filter(|&byte| byte == b'\n')
        .count()
        + 1
}

/// Serde words it "unknown field `a`, expected one of `b`, `c`".
fn suggestion(message: &str) -> Option<String> {
    let names: Vec<_> = message
        .strip_prefix("unknown ")?
        .split('`')
        .skip(1)
        .step_by(2)
        .collect();
    let (&typed, known) = names.split_first()?;
    let distance = |name: &&&str| strsim::damerau_levenshtein(&typed.to_lowercase(), name);
    let is_top_level = |key| {
        let probe = toml_edit::de::from_str::<Config>(&format!("{key} = []"));
        probe.is_err_and(|error| error.message().starts_with("invalid type"))
    };
    Some(
        match known
            .iter()
            .min_by_key(distance)
            .filter(|name| distance(name) <= name.len().div_ceil(3))
        {
            Some(&nearest) => t!("config-typo", typed = typed, nearest = nearest),
            // A line that is added at the end of the file lands in its last table.
            None if is_top_level(typed) => t!("config-misplaced", typed = typed),
            None => t!("config-unknown", typed = typed, known = known.join(", ")),
        },
    )
}

#[cfg(test)]
mod tests {
    use cam_core::{
        formats::Format,
        profiles::{Endpoint, Profile},
    };

    use super::*;

    fn profile(config: &Config, upstream: &str, model: &str) -> Profile {
        let endpoint = Endpoint::new(Format::Chat, upstream, model);
        Profile::of(endpoint, config.for_requests().endpoint_rules)
    }

    #[test]
    fn a_rule_describes_a_new_model_and_overrides_the_limits() {
        let text = "[limits]\nimages = 9\n[[endpoints]]\nmodel = ['Nova']\nsince = '2.5'\nimages = 3\ncache_read = 0.02";
        let config = Config::parse(text).unwrap();
        let new = profile(&config, "example.com", "nova-3-mini");
        assert_eq!((new.images, new.cache_read), (3, 0.02));
        let old = profile(&config, "example.com", "nova-2");
        assert_eq!((old.images, old.cache_read), (9, 0.1));
    }

    #[test]
    fn reads_a_file_as_people_save_it() {
        let text = "\u{feff}# mine\r\nauto = false # 手动\r\nlanguage = 'zh-CN'\r\n[limits]\r\nimages = 9\r\n[limits.\"API.example.com\"]\r\nimages = 4";
        let config = Config::parse(text).unwrap();
        assert!(!config.auto);
        assert_eq!(profile(&config, "api.example.com:8443", "m").images, 4);
        assert_eq!(profile(&config, "other.example.com", "m").images, 9);
    }

    #[test]
    fn a_typo_gets_its_line_and_a_suggestion() {
        for (text, line, nearest) in [
            ("auto = true\nWebsokcet = false", 2, "websocket"),
            ("[keep]\n\ndyas = 3", 3, "days"),
            ("[limits]\nimage_egde = 3", 2, "image_edge"),
            ("[[endpoints]]\ncache_raed = 0.1", 2, "cache_read"),
            ("[[endpoints]]\nsince = 'new'", 2, "not a version"),
            ("[keep]\ndays = 3\nport = 1", 3, "[...]"),
            ("[keep]\ncolour = 3", 2, "days, gigabytes"),
            ("[limits]\n\nrequest_bytes = 16", 3, "16_000_000"),
            (
                "\n[limits.\"https://example.com/v1\"]\nimages = 1",
                2,
                "api.example.com",
            ),
        ] {
            let (at, cause) = Config::parse(text).unwrap_err();
            assert_eq!(at, line, "{text}");
            assert!(
                cause.contains(nearest) && !cause.contains("expected"),
                "{cause}"
            );
        }
    }
}
