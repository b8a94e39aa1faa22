//! The table `[limits]`, which is a short way to write rules about endpoints.

use std::{collections::BTreeMap, fmt};

use cam_core::profiles::{Limit, Rule};
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor},
};

use crate::text::t;

const LIMIT_NAMES: [&str; 5] = [
    Limit::RequestBytes.name(),
    Limit::Images.name(),
    Limit::ImageBytes.name(),
    Limit::ImageEdge.name(),
    Limit::PdfPages.name(),
];

/// The values of `[limits]` itself, and its sub-tables by host.
#[derive(Debug, Clone, Default)]
pub struct LimitTable {
    values: Vec<(Limit, u64)>,
    hosts: BTreeMap<String, LimitTable>,
}

impl LimitTable {
    /// Returns the rules that the table stands for, from the most general. A host without a port
    /// sorts before the same host with one.
    pub fn rules(&self) -> Vec<Rule> {
        let mut rules = vec![self.rule_for(None)];
        for (host, table) in &self.hosts {
            rules.push(table.rule_for(Some(host.clone())));
        }
        rules
    }

    fn rule_for(&self, host: Option<String>) -> Rule {
        let mut rule = Rule {
            host,
            ..Rule::default()
        };
        for &(limit, value) in &self.values {
            rule.set_limit(limit, value);
        }
        rule
    }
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
            None => Err(de::Error::unknown_field(&key, &LIMIT_NAMES)),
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
                LimitKey::Host(host) => {
                    self.hosts.insert(host, map.next_value()?);
                }
            }
        }
        Ok(self)
    }
}
