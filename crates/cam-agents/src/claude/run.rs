//! `cam run claude`: a settings file and an MCP file for this process. Both hold secrets, so
//! neither is an argument. A temporary copy of the mod adds `/cam`.

use std::{ffi::OsString, io::IsTerminal, path::Path};

use anyhow::{Context, Result, bail, ensure};
use cam_engine::tools;
use cam_host::text::t;
use serde_json::{Map, Value, json};

use super::{
    INSTALLED_ID, MANIFEST, MOD, PROGRAM_FILE, program_script, redirect,
    settings::{self, Settings},
};
use crate::{Launch, Link, plugin};

/// These hold no conversation in this process.
const NO_MODEL: [&str; 14] = [
    "auth",
    "setup-token",
    "mcp",
    "plugin",
    "plugins",
    "install",
    "update",
    "upgrade",
    "doctor",
    "attach",
    "logs",
    "stop",
    "rm",
    "purge",
];
const PRINT: [&str; 2] = ["-p", "--print"];
/// With these, the session outlives this process or needs the official host.
const ELSEWHERE: [&str; 6] = [
    "--bg",
    "--background",
    "--cloud",
    "--desktop",
    "--environment",
    "--remote-control",
];

/// Adds the route, the permissions and our MCP server to `launch`.
pub fn prepare(link: &Link, launch: &mut Launch) -> Result<()> {
    if launch.starts_with(&NO_MODEL) {
        return Ok(());
    }
    if let Some(flag) = launch.has(&ELSEWHERE) {
        bail!(t!("flag-unsupported", flag = flag));
    }
    let sources = setting_sources(launch);
    let never_asks = launch.has(&PRINT).is_some() || !std::io::stdout().is_terminal();
    let mut settings = Settings::load(
        &sources.split(',').map(str::trim).collect::<Vec<_>>(),
        never_asks,
    )?;
    let mut merged = take_own_settings(launch)?;
    settings.add(merged.clone());
    settings.ensure_ours_to_change()?;

    for (name, value) in redirect::variables(link, |name| settings.variable(name))? {
        launch.env(name, &value);
        object(&mut merged, "env")?.insert(name.to_owned(), value.into());
    }
    // An installed plugin would offer the same tools a second time.
    for id in [INSTALLED_ID, plugin::ID] {
        object(&mut merged, "enabledPlugins")?.insert(id.to_owned(), false.into());
    }
    allow_our_tools(&mut merged)?;
    pass(launch, "settings", &merged)?;

    // Where an administrator forbids such flags, Claude Code refuses to start with one.
    if settings.forbids_sideloading() {
        return Ok(());
    }
    if !settings.forbids_mods() && may_get_command(launch) {
        pass_mod(link, launch)?;
    }
    // Where an administrator fixes the list of servers, Claude Code refuses to start with another.
    if !settings::managed_dir().join("managed-mcp.json").exists() {
        let headers = json!({"Authorization": format!("Bearer {}", link.mcp_token())});
        let server =
            json!({"type": "http", "url": link.mcp_url(), "headers": headers, "alwaysLoad": true});
        pass(
            launch,
            "mcp-config",
            &json!({"mcpServers": {"cam": server}}),
        )?;
    }
    Ok(())
}

/// Loading a mod delays Claude Code's start, which is wasted on one prompt that is not `/cam`.
fn may_get_command(launch: &Launch) -> bool {
    let is_one_prompt = launch.has(&PRINT).is_some() && launch.has(&["--input-format"]).is_none();
    let is_command = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"/cam");
    !is_one_prompt || launch.args.iter().any(is_command)
}

/// Adds the plugin without its MCP server, for the sake of its command.
fn pass_mod(link: &Link, launch: &mut Launch) -> Result<()> {
    let mut manifest: Map<String, Value> = serde_json::from_str(MANIFEST.text)?;
    manifest.remove("mcpServers");
    let program = program_script(link, &json!({"texts": redirect::mod_texts()}));
    let mut write = |path: &str, text: &str| launch.file(&format!("{}/{path}", plugin::NAME), text);
    write(MANIFEST.path, &json!(manifest).to_string())?;
    write(PROGRAM_FILE, &program)?;
    for file in MOD {
        write(file.path, file.text)?;
    }
    let dir = launch.scratch()?.join(plugin::NAME);
    launch.args.insert(0, argument("plugin-dir", &dir));
    Ok(())
}

/// Returns the comma-separated kinds of settings file that Claude Code will read.
fn setting_sources(launch: &Launch) -> String {
    if launch.has(&["--restricted"]).is_some() {
        return String::new();
    }
    match launch.values(&["--setting-sources"]).pop() {
        Some(flag) => flag.value,
        None => "user,project,local".to_owned(),
    }
}

/// The user's own `ask` and `deny` rules still win over these.
fn allow_our_tools(settings: &mut Value) -> Result<()> {
    let allowed = object(settings, "permissions")?
        .entry("allow")
        .or_insert(json!([]));
    let allowed = allowed
        .as_array_mut()
        .with_context(|| t!("file-unusual", key = "permissions.allow"))?;
    for tool in tools::definitions() {
        if let Some(name) = tool["name"].as_str() {
            allowed.push(format!("mcp__cam__{name}").into());
        }
    }
    Ok(())
}

/// Reads the user's `--settings`, and points that flag at our file. Only the last `--settings`
/// counts, so theirs and ours must become one.
fn take_own_settings(launch: &mut Launch) -> Result<Value> {
    let flags = launch.values(&["--settings"]);
    let own = match flags.last().map(|flag| flag.value.trim()) {
        None => json!({}),
        Some(text) if text.starts_with('{') => settings::parse(text).context("--settings")?,
        Some(file) => {
            ensure!(Path::new(file).exists(), t!("file-unreadable", file = file));
            settings::read(Path::new(file))?
        }
    };
    // A flag also ends the list that `--add-dir` or `--allowedTools` takes, so one must stay in its
    // place.
    let path = launch.scratch()?.join("settings.json");
    for flag in flags.into_iter().rev() {
        launch
            .args
            .splice(flag.range, [argument("settings", &path)]);
    }
    Ok(own)
}

fn object<'a>(settings: &'a mut Value, key: &str) -> Result<&'a mut Map<String, Value>> {
    let value = &mut settings[key];
    if value.is_null() {
        *value = json!({});
    }
    value
        .as_object_mut()
        .with_context(|| t!("file-unusual", key = key))
}

/// Writes `content` to a temporary file, and passes that file as the value of `--flag`.
fn pass(launch: &mut Launch, flag: &str, content: &Value) -> Result<()> {
    let path = launch.file(&format!("{flag}.json"), &content.to_string())?;
    launch.args.insert(0, argument(flag, &path));
    Ok(())
}

/// Returns `--flag=path`. Without the `=`, `--mcp-config` would swallow the prompt.
fn argument(flag: &str, path: &Path) -> OsString {
    let mut argument = OsString::from(format!("--{flag}="));
    argument.push(path);
    argument
}
