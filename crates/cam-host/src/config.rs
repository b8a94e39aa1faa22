//! `config.toml` in the data folder. Every key is optional, and so is the file.

use std::{collections::BTreeMap, fmt, io, ops::Range, path::Path};

use anyhow::{Result, anyhow};
use cam_core::{
    limits::{Limit, Limits},
    strings::Language,
    view::Format,
    wording::Wording,
};
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor},
};

use crate::text::{self, t};

pub const FILE: &str = "config.toml";

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Of the text for the model. Unset, it is the user's.
    pub language: Option<Language>,
    /// Whether new conversations start with Auto-select on.
    pub auto: bool,
    /// Whether the model is asked for notes. Unset, it is wherever the client hides them.
    pub notes: Option<bool>,
    pub websocket: bool,
    /// `CAM_PORT` wins over it.
    pub port: u16,
    /// Zero keeps the engine running.
    pub idle_minutes: f64,
    /// Whether `cam install` gives Codex a standby and its login item.
    pub standby: bool,
    pub keep: Keep,
    pub network: cam_net::Settings,
    limits: LimitTable,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            language: None,
            auto: true,
            notes: None,
            websocket: true,
            port: 17893,
            // Long, because a client on `cam route` cannot start the engine again.
            idle_minutes: 12.0 * 60.0,
            standby: true,
            keep: Keep::default(),
            network: cam_net::Settings::default(),
            limits: LimitTable::default(),
        }
    }
}

/// When idle families expire. Zero turns a limit off.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keep {
    pub days: u32,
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
    /// The error names the file, the line and, for a mistyped key, the nearest real one.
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
        toml_edit::de::from_str(text).map_err(|error| {
            let line = line_of(text, error.span());
            (
                line,
                suggestion(error.message()).unwrap_or_else(|| error.message().to_owned()),
            )
        })
    }

    pub fn wording(&self) -> &'static Wording {
        Wording::of(self.language.unwrap_or_else(text::language))
    }

    /// `upstream` is a host, with its port if the URL names one.
    pub fn limits(&self, format: Format, upstream: &str) -> Limits {
        let host = upstream.rsplit_once(':').map_or(upstream, |(host, _)| host);
        let mut limits = Limits::of(format, host);
        let tables = [
            Some(&self.limits),
            self.limits.hosts.get(host),
            self.limits.hosts.get(upstream),
        ];
        for &(limit, value) in tables.into_iter().flatten().flat_map(|table| &table.values) {
            *limits.get_mut(limit) = value;
        }
        limits
    }
}

/// The line on which a TOML error begins, counting from 1.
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

/// `[limits]`, whose sub-tables are hosts.
#[derive(Debug, Clone, Default)]
struct LimitTable {
    values: Vec<(Limit, u64)>,
    hosts: BTreeMap<String, LimitTable>,
}

#[derive(Deserialize)]
#[serde(try_from = "u64")]
struct ByteCount(u64);

impl TryFrom<u64> for ByteCount {
    type Error = String;

    /// A number that was meant as megabytes would leave every image out.
    fn try_from(bytes: u64) -> Result<Self, String> {
        if bytes < 1000 {
            Err(t!("config-bytes"))
        } else {
            Ok(Self(bytes))
        }
    }
}

enum LimitKey {
    Limit(Limit),
    Host(String),
}

impl<'de> Deserialize<'de> for LimitKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = String::deserialize(deserializer)?;
        match Limit::named(&key) {
            Some(limit) => Ok(Self::Limit(limit)),
            None if key.contains('/') => Err(de::Error::custom(t!("config-host"))),
            None if key.contains(['.', ':']) || key == "localhost" => {
                Ok(Self::Host(key.to_ascii_lowercase()))
            }
            None => Err(de::Error::unknown_field(&key, &Limit::NAMES)),
        }
    }
}

impl<'de> Deserialize<'de> for LimitTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for LimitTable {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table of limits")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key()? {
            match key {
                LimitKey::Limit(limit @ (Limit::RequestBytes | Limit::ImageBytes)) => {
                    self.values.push((limit, map.next_value::<ByteCount>()?.0))
                }
                LimitKey::Limit(limit) => self.values.push((limit, map.next_value()?)),
                LimitKey::Host(host) => drop(self.hosts.insert(host, map.next_value()?)),
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_file_as_people_save_it() {
        let text = "\u{feff}# mine\r\nauto = false # 手动\r\nlanguage = 'zh-CN'\r\n[limits]\r\nimages = 9\r\n[limits.\"API.example.com\"]\r\nimages = 4";
        let config = Config::parse(text).unwrap();
        assert!(!config.auto);
        assert_eq!(
            config.limits(Format::Chat, "api.example.com:8443").images,
            4
        );
        assert_eq!(config.limits(Format::Chat, "other.example.com").images, 9);
    }

    #[test]
    fn a_typo_gets_its_line_and_a_suggestion() {
        for (text, line, nearest) in [
            ("auto = true\nWebsokcet = false", 2, "websocket"),
            ("[keep]\n\ndyas = 3", 3, "days"),
            ("[limits]\nimage_egde = 3", 2, "image_edge"),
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
