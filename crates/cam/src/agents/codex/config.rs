//! Reads Codex's configuration, layer upon layer as Codex does, to find where its requests go.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::Folder;
use crate::{
    agents::{edits, plugin},
    route::{Route, Upstream},
    text::t,
};

pub const BUILT_IN_KEY: &str = "openai_base_url";
pub const PROVIDERS: &str = "model_providers";

pub struct Config(Value);

/// The setting that holds the base URL in use.
pub struct Endpoint {
    pub key: Vec<String>,
    pub upstream: Upstream,
    pub is_routed: bool,
}

impl Config {
    pub fn of_system() -> Result<Self> {
        let mut config = Self(json!({}));
        config.add_file(&system_dir().join("config.toml"))?;
        Ok(config)
    }

    pub fn of_user(folder: &Folder) -> Result<Self> {
        let mut config = Self::of_system()?;
        config.add_file(&folder.config())?;
        Ok(config)
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let text = edits::read(path)?.unwrap_or_default();
        let layer = toml_edit::de::from_str(&text).map_err(|error| invalid(&text, error.span()));
        merge(
            &mut self.0,
            layer.with_context(|| path.display().to_string())?,
        );
        Ok(())
    }

    /// `-c a.b=value`, where a value that is not TOML is a string.
    pub fn add_override(&mut self, setting: &str) {
        let Some((key, raw)) = setting.split_once('=') else {
            return;
        };
        let parsed = toml_edit::de::from_str::<Value>(&format!("value = {raw}"))
            .map(|mut table| table["value"].take());
        let value = parsed.unwrap_or_else(|_| json!(raw.trim().trim_matches(['"', '\''])));
        merge(
            &mut self.0,
            key.trim()
                .rsplit('.')
                .fold(value, |value, name| json!({name: value})),
        );
    }

    pub fn endpoint(&self) -> Result<Endpoint> {
        let name = self.0["model_provider"].as_str().unwrap_or("openai");
        let provider = &self.0[PROVIDERS][name];
        let (key, url) = match name {
            "openai" => (vec![BUILT_IN_KEY], &self.0[BUILT_IN_KEY]),
            // AWS signs the host and the body, and Codex's other built-in providers take no base URL from the file.
            _ if provider.is_null()
                || !provider["aws"].is_null()
                || name.starts_with("amazon-bedrock") =>
            {
                bail!(t!(
                    "provider-unsupported",
                    provider = name.escape_debug().to_string()
                ))
            }
            _ => (vec![PROVIDERS, name, "base_url"], &provider["base_url"]),
        };
        let managed_file = system_dir().join("managed_config.toml");
        let mut managed = Self(json!({}));
        managed.add_file(&managed_file)?;
        let fixed = !key
            .iter()
            .fold(&managed.0, |value, name| &value[name])
            .is_null()
            || managed.0["model_provider"]
                .as_str()
                .is_some_and(|provider| provider != name);
        ensure!(
            !fixed,
            t!("agent-managed", file = managed_file.display().to_string())
        );

        let url = url.as_str().filter(|url| !url.trim().is_empty());
        Ok(Endpoint {
            key: key.into_iter().map(str::to_owned).collect(),
            upstream: url.map_or(Ok(Upstream::Codex), Upstream::parse)?,
            is_routed: url.and_then(Route::parse).is_some(),
        })
    }

    pub fn routes(&self) -> Vec<Route> {
        let providers = self.0[PROVIDERS]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(_, provider)| &provider["base_url"]);
        providers
            .chain([&self.0[BUILT_IN_KEY]])
            .filter_map(|url| Route::parse(url.as_str()?))
            .collect()
    }

    pub fn enabled_plugins(&self) -> impl Iterator<Item = &str> {
        let plugins = self.0["plugins"]
            .as_object()
            .filter(|_| self.0["features"]["plugins"] != false);
        plugins
            .into_iter()
            .flatten()
            .filter(|(_, plugin)| plugin["enabled"] != false)
            .map(|(id, _)| id.as_str())
    }

    pub fn has_original_tool(&self) -> bool {
        self.enabled_plugins().any(plugin::is_original_tool)
    }

    pub fn has_server(&self, name: &str) -> bool {
        !self.0["mcp_servers"][name].is_null()
    }
}

/// Names only the line, as the parser's own message would quote it, and it may hold a key.
pub fn invalid(text: &str, span: Option<std::ops::Range<usize>>) -> anyhow::Error {
    anyhow::anyhow!(t!(
        "file-invalid",
        line = crate::config::line_of(text, span)
    ))
}

fn system_dir() -> PathBuf {
    match crate::home::env_path("ProgramData").filter(|_| cfg!(windows)) {
        Some(dir) => dir.join("OpenAI").join("Codex"),
        None => "/etc/codex".into(),
    }
}

fn merge(base: &mut Value, layer: Value) {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            layer
                .into_iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, layer) => *base = layer,
    }
}
