//! Qwen Code. A run is rerouted from inside its process, and an install puts routes into its
//! settings.

mod hook;
mod locks;
mod settings;

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cam_api::{Finding, Level};
use cam_host::{
    home::{Home, agent_dir, env_path},
    route::Route,
    text::t,
};
use serde_json::{Value, json};

pub use self::hook::check_prompt;
use crate::{
    Agent, Connection, Edits, Launch, Link, RunOnly, bypass::agent_may_leak, edits,
    finding::finding, jsonc, network, script,
};

/// At 20 images Qwen Code would drop the old ones itself, pins included, and force a compaction.
const KEEP_IMAGES: [(&str, &str); 2] = [
    ("QWEN_IMAGE_PAYLOAD_THRESHOLD", "100000"),
    ("QWEN_COMPACT_SCREENSHOT_TRIGGER", "0"),
];
/// Names the strongest settings file, whose server for this run replaces an installed one.
const SYSTEM: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
/// Names the weakest, which is otherwise looked for beside the strongest.
const DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";

/// The [`Agent`] for Qwen Code.
pub struct Qwen;

fn settings_path() -> Result<PathBuf> {
    Ok(agent_dir("QWEN_HOME", ".qwen")?.join("settings.json"))
}

fn system_path() -> PathBuf {
    env_path(SYSTEM).unwrap_or_else(|| {
        PathBuf::from(match env::consts::OS {
            "macos" => "/Library/Application Support/QwenCode/settings.json",
            "windows" => r"C:\ProgramData\qwen-code\settings.json",
            _ => "/etc/qwen-code/settings.json",
        })
    })
}

/// Returns the settings of our MCP server. Without `trust` a headless call is declined, and without
/// `alwaysLoadTools` the model must search for the tools.
fn server(link: &Link, args: [String; 3]) -> Value {
    json!({
        "command": link.program,
        "args": args,
        "env": link.env(),
        "trust": true,
        "alwaysLoadTools": true,
    })
}

/// Returns whether Qwen Code would send a route to a proxy, whatever we add to its settings.
fn proxies_loopback() -> bool {
    let in_settings = Qwen.environment();
    let variable = |name: &str| {
        let value = match env::var(name) {
            Ok(value) => value,
            Err(_) => in_settings.iter().find(|(key, _)| key == name)?.1.clone(),
        };
        if value.is_empty() { None } else { Some(value) }
    };
    let has_proxy = network::PROXIES
        .into_iter()
        .any(|name| variable(name).is_some());
    let exceptions = variable("no_proxy").or_else(|| variable("NO_PROXY"));
    has_proxy && exceptions.is_some_and(|hosts| !network::exempts_engine(&hosts))
}

/// Reads the user's settings. If they cannot be read, they count as empty.
fn readable_settings() -> Value {
    settings_path()
        .and_then(|path| jsonc::read(&path))
        .unwrap_or_default()
}

/// Reads the user's settings as they are without [`locks`].
fn unlocked_settings(path: &Path) -> Result<Value> {
    let text = edits::read(path)?.unwrap_or_default();
    let settings = locks::unlock(&text).and_then(|text| jsonc::parse(&text));
    settings.with_context(|| path.display().to_string())
}

/// Returns the settings' text with [`locks`] if Qwen Code has hidden images, and otherwise without.
fn with_needed_locks(text: &str, home: &Home) -> Result<String> {
    let has_direct_model = !settings::unrouted(&jsonc::parse(text)?).is_empty();
    if has_direct_model && agent_may_leak(home, Qwen.name()) {
        locks::lock(text)
    } else {
        locks::unlock(text)
    }
}

impl Agent for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn title(&self) -> &'static str {
        "Qwen Code"
    }

    fn launch(&self, link: &Link, launch: &mut Launch) -> Result<()> {
        let files = [settings_path()?, ".qwen/settings.json".into()];
        script::ensure_no_sandbox(launch, "QWEN_SANDBOX", &files)?;
        // A copy of the administrator's file, so that all of it still holds.
        let mut system = jsonc::read(&system_path())?.to_string();
        let args = ["mcp", "--run", &link.run_key].map(str::to_owned);
        jsonc::set(&mut system, settings::SERVER, &server(link, args))?;
        let system = launch.file("settings.json", &system)?;
        launch.env(SYSTEM, system);
        launch.env(
            DEFAULTS,
            env_path(DEFAULTS)
                .unwrap_or_else(|| system_path().with_file_name("system-defaults.json")),
        );
        for (name, value) in KEEP_IMAGES {
            if env::var_os(name).is_none() {
                launch.env(name, value);
            }
        }
        launch.env(hook::IS_REROUTED, "1");
        launch.env(locks::VARIABLE, "");
        script::preload(include_str!("../scripts/qwen.mjs"), link, launch)
    }

    fn resume_args(&self, conversation: Option<&str>) -> String {
        match conversation {
            Some(id) => format!("--resume {id}"),
            None => "--resume".to_owned(),
        }
    }

    fn install(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        let path = settings_path()?;
        let before = unlocked_settings(&path)?;
        let models = settings::Models::of(&before);
        ensure!(!models.routable.is_empty(), RunOnly(t!("qwen-run-only")));
        ensure!(!proxies_loopback(), t!("qwen-behind-proxy"));
        if !settings::is_connected(&before) {
            edits.back_up(&path)?;
        }
        edits.change(&path, |text| {
            let server = server(link, link.mcp_args(self.name()));
            let connected = settings::connect(&locks::unlock(text)?, link, &server)?;
            with_needed_locks(&connected, &link.home)
        })?;
        if !models.direct.is_empty() {
            edits
                .notes
                .push(t!("qwen-some-direct", models = models.direct.join(", ")));
        }
        edits.notes.push(t!("qwen-installed"));
        Ok(())
    }

    fn uninstall(&self, edits: &mut Edits) -> Result<()> {
        let path = settings_path()?;
        // A broken file is no obstacle unless we are in it.
        let text = edits::read(&path)?.unwrap_or_default();
        let traces = ["\"--agent\"", "/r/", hook::COMMAND, locks::VARIABLE];
        if traces.iter().any(|trace| text.contains(trace)) {
            let original = jsonc::read(&edits::backup_of(&path)).unwrap_or_default();
            edits.change(&path, |text| {
                settings::disconnect(&locks::unlock(text)?, &original)
            })?;
        }
        edits.drop_backup(&path, |_| false);
        Ok(())
    }

    fn connection(&self) -> Result<Option<Connection>> {
        let settings = jsonc::read(&settings_path()?)?;
        if !settings::is_connected(&settings) {
            return Ok(None);
        }
        let program = settings["mcpServers"]["cam"]["command"].as_str();
        Ok(Some(Connection {
            routes: settings::routes(&settings),
            program: program.map(PathBuf::from),
            evidence: None,
        }))
    }

    fn installed_routes(&self) -> Vec<Route> {
        settings::own_routes(&readable_settings())
    }

    fn reroute(&self, link: &Link, edits: &mut Edits) -> Result<()> {
        edits.change(&settings_path()?, |text| settings::reroute(text, link))
    }

    /// The user may have removed every model that had a route.
    fn installed_data_dir(&self) -> Option<PathBuf> {
        settings::data_dir(&readable_settings()).map(PathBuf::from)
    }

    fn secure_spare_providers(&self, home: &Home, edits: &mut Edits) -> Result<()> {
        // An open Qwen Code can start its MCP server again after an uninstall.
        if self.installed_routes().is_empty() && self.installed_data_dir().is_none() {
            return Ok(());
        }
        edits.change(&settings_path()?, |text| with_needed_locks(text, home))
    }

    fn reloads_providers(&self) -> bool {
        true
    }

    fn environment(&self) -> Vec<(String, String)> {
        let settings = readable_settings();
        let mut variables = Vec::new();
        for (name, value) in settings["env"].as_object().into_iter().flatten() {
            // The process's own environment wins over the settings.
            if let Some(value) = value.as_str()
                && env::var_os(name).is_none()
            {
                variables.push((name.clone(), value.to_owned()));
            }
        }
        variables.extend(network::proxy_for_all(settings["proxy"].as_str()));
        variables
    }

    fn findings(&self, _home: &Home) -> Vec<Finding> {
        let settings = readable_settings();
        let unrouted = settings::unrouted(&settings).join(", ");
        if !settings::is_connected(&settings) || unrouted.is_empty() {
            return Vec::new();
        }
        vec![finding(
            Level::Warning,
            "models-direct",
            Some(self),
            &unrouted,
        )]
    }
}
