//! Reads Codex's configuration, layer upon layer as Codex does, to find where its requests go.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cam_host::{
    home::env_path,
    route::{Route, Upstream},
    text::t,
};
use serde_json::{Value, json};

use super::Folder;
use crate::{Launch, edits, plugin};

/// The setting that holds the built-in provider's base URL.
pub const BUILT_IN_KEY: &str = "openai_base_url";
/// The table of custom providers.
pub const PROVIDERS: &str = "model_providers";
/// The spellings of the flag that overrides one setting.
pub const OVERRIDE_FLAGS: [&str; 2] = ["-c", "--config"];
/// With these, the requests are made elsewhere or to a provider that takes no base URL.
const ELSEWHERE: [&str; 4] = ["--oss", "--local-provider", "--remote", "--cloud"];
const BUILT_IN_PROVIDER: &str = "openai";

/// Codex's settings, with the layers that were added so far merged into one JSON object.
pub struct CodexConfig(Value);

/// The setting that holds a provider's base URL.
pub struct Endpoint {
    /// The path of the setting, such as `["model_providers", "mine", "base_url"]`.
    pub key: Vec<String>,
    /// Where requests end up, whether or not the setting holds a route.
    pub upstream: Upstream,
    /// Whether the setting holds a route.
    pub is_routed: bool,
}

impl CodexConfig {
    /// Loads only the system-wide file.
    fn of_system() -> Result<Self> {
        let mut config = Self(json!({}));
        config.add_file(&system_dir().join("config.toml"))?;
        Ok(config)
    }

    /// Loads the system-wide file, and the user's over it.
    pub fn of_user(folder: &Folder) -> Result<Self> {
        let mut config = Self::of_system()?;
        config.add_file(&folder.config())?;
        Ok(config)
    }

    /// Does the same as [`Self::of_user`], as if the user's file held `text`.
    pub fn of_text(text: &str) -> Result<Self> {
        let mut config = Self::of_system()?;
        config.add_text(text)?;
        Ok(config)
    }

    /// Loads the settings of a Codex that is started as `launch` describes, with its profile and
    /// its overrides. Fails if a flag sends its requests where no route can lead.
    pub fn of_launch(folder: &Folder, launch: &Launch) -> Result<Self> {
        if let Some(flag) = launch.has(&ELSEWHERE) {
            bail!(t!("flag-unsupported", flag = flag));
        }
        let mut config = match launch.has(&["--ignore-user-config"]) {
            Some(_) => Self::of_system()?,
            None => Self::of_user(folder)?,
        };
        if let Some(profile) = launch.values(&["-p", "--profile"]).pop() {
            config.add_file(&folder.dir().join(format!("{}.config.toml", profile.value)))?;
        }
        config.add_overrides(launch);
        Ok(config)
    }

    fn add_overrides(&mut self, launch: &Launch) {
        for flag in launch.values(&OVERRIDE_FLAGS) {
            self.add_override(&flag.value);
        }
    }

    /// Merges a file over the layers so far. A missing file is empty.
    fn add_file(&mut self, path: &Path) -> Result<()> {
        let text = edits::read(path)?.unwrap_or_default();
        self.add_text(&text)
            .with_context(|| path.display().to_string())
    }

    fn add_text(&mut self, text: &str) -> Result<()> {
        let layer = toml_edit::de::from_str(text).map_err(|error| invalid(text, error.span()))?;
        merge(&mut self.0, layer);
        Ok(())
    }

    /// Adds a `-c a.b=value`, where a value that is not TOML is a string.
    fn add_override(&mut self, setting: &str) {
        let Some((key, raw)) = setting.split_once('=') else {
            return;
        };
        let mut layer = match toml_edit::de::from_str::<Value>(&format!("value = {raw}")) {
            Ok(mut table) => table["value"].take(),
            Err(_) => json!(raw.trim().trim_matches(['"', '\''])),
        };
        for name in key.trim().rsplit('.') {
            layer = json!({name: layer});
        }
        merge(&mut self.0, layer);
    }

    /// Finds the setting that holds the base URL in use. Fails if `cam` cannot or may not change
    /// it.
    pub fn endpoint(&self) -> Result<Endpoint> {
        self.endpoint_of(self.provider())
    }

    /// Returns whether the provider in use has a route.
    pub fn is_routed(&self) -> bool {
        self.endpoint().is_ok_and(|endpoint| endpoint.is_routed)
    }

    /// Finds the base URLs of the other providers that could have a route and have none. A resumed
    /// thread goes on with the provider that it had, whichever is in use by then.
    pub fn spare_endpoints(&self) -> Vec<Endpoint> {
        let mut names = vec![BUILT_IN_PROVIDER];
        if let Some(providers) = self.0[PROVIDERS].as_object() {
            names.extend(providers.keys().map(String::as_str));
        }
        names
            .into_iter()
            .filter(|name| *name != self.provider())
            .filter_map(|name| self.endpoint_of(name).ok())
            .filter(|endpoint| !endpoint.is_routed)
            .collect()
    }

    fn provider(&self) -> &str {
        self.0["model_provider"]
            .as_str()
            .unwrap_or(BUILT_IN_PROVIDER)
    }

    fn endpoint_of(&self, name: &str) -> Result<Endpoint> {
        let key = if name == BUILT_IN_PROVIDER {
            vec![BUILT_IN_KEY]
        } else {
            // AWS signs the host and the body, and Codex's other built-in providers take no base
            // URL from the file.
            let provider = &self.0[PROVIDERS][name];
            let is_aws = !provider["aws"].is_null() || name.starts_with("amazon-bedrock");
            if provider.is_null() || is_aws {
                bail!(t!(
                    "provider-unsupported",
                    provider = name.escape_debug().to_string()
                ));
            }
            vec![PROVIDERS, name, "base_url"]
        };
        ensure_not_managed(name, &key)?;

        let url = self.get(&key).as_str().unwrap_or_default();
        let upstream = if url.trim().is_empty() {
            Upstream::Codex
        } else {
            Upstream::parse(url)?
        };
        Ok(Endpoint {
            key: key.into_iter().map(str::to_owned).collect(),
            upstream,
            is_routed: Route::parse(url).is_some(),
        })
    }

    fn get(&self, key: &[&str]) -> &Value {
        key.iter().fold(&self.0, |value, name| &value[name])
    }

    /// Returns the route of every provider that has one, with the built-in provider's last.
    pub fn routes(&self) -> Vec<Route> {
        let mut urls = Vec::new();
        if let Some(providers) = self.0[PROVIDERS].as_object() {
            urls.extend(providers.values().map(|provider| &provider["base_url"]));
        }
        urls.push(&self.0[BUILT_IN_KEY]);
        urls.into_iter()
            .filter_map(|url| Route::parse(url.as_str()?))
            .collect()
    }

    /// Returns the ids of the plugins that are on.
    pub fn enabled_plugins(&self) -> Vec<&str> {
        if self.0["features"]["plugins"] == false {
            return Vec::new();
        }
        let Some(plugins) = self.0["plugins"].as_object() else {
            return Vec::new();
        };
        plugins
            .iter()
            .filter(|(_, plugin)| plugin["enabled"] != false)
            .map(|(id, _)| id.as_str())
            .collect()
    }

    /// Returns whether the original TypeScript tool's plugin is on.
    pub fn has_original_tool(&self) -> bool {
        self.enabled_plugins()
            .into_iter()
            .any(plugin::is_original_tool)
    }

    /// Returns whether Codex may keep its credentials in the system's keyring.
    pub fn may_use_keyring(&self) -> bool {
        let store = &self.0["cli_auth_credentials_store"];
        store == "keyring" || store == "auto"
    }

    /// Returns whether the settings define an MCP server with this name.
    pub fn has_server(&self, name: &str) -> bool {
        !self.0["mcp_servers"][name].is_null()
    }
}

/// Returns what the user's own overrides say about the custom providers, as a table of tables.
pub fn overridden_providers(launch: &Launch) -> Value {
    let mut config = CodexConfig(json!({}));
    config.add_overrides(launch);
    let mut providers = config.0[PROVIDERS].as_object().cloned().unwrap_or_default();
    providers.retain(|_, provider| provider.is_object());
    Value::Object(providers)
}

/// Makes the error for invalid TOML. It names only the line, because the parser's own message would
/// quote it, and it may hold a key.
pub fn invalid(text: &str, span: Option<std::ops::Range<usize>>) -> anyhow::Error {
    anyhow::anyhow!(t!(
        "file-invalid",
        line = cam_host::config::line_of(text, span)
    ))
}

/// Fails if an administrator has fixed the base URL at `key`, or another provider than `provider`.
fn ensure_not_managed(provider: &str, key: &[&str]) -> Result<()> {
    let file = system_dir().join("managed_config.toml");
    let mut managed = CodexConfig(json!({}));
    managed.add_file(&file)?;
    let fixes_url = !managed.get(key).is_null();
    let fixes_provider = managed.0["model_provider"]
        .as_str()
        .is_some_and(|fixed| fixed != provider);
    if fixes_url || fixes_provider {
        bail!(t!("agent-managed", file = file.display().to_string()));
    }
    Ok(())
}

fn system_dir() -> PathBuf {
    if cfg!(windows)
        && let Some(dir) = env_path("ProgramData")
    {
        return dir.join("OpenAI").join("Codex");
    }
    "/etc/codex".into()
}

fn merge(base: &mut Value, layer: Value) {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            for (key, value) in layer {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, layer) => *base = layer,
    }
}
