//! The hook by which an installed Qwen Code asks before it sends a prompt or a tool's result.
//!
//! Some of its models have no route, and a conversation can switch to one at any time. The hook
//! stops such a request while Qwen Code has hidden pictures. It also stops one that would go to a
//! route whose port is not ours, since Qwen Code carries on when its MCP server fails.

use std::env;

use anyhow::{Result, ensure};
use cam_host::{client::EngineClient, home::Home, text::t};
use cam_store::HiddenFile;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::{Qwen, readable_settings, settings};
use crate::{Agent, Link, bypass, jsonc};

/// The JSON pointer of the list that our hook is in.
pub const LIST: &str = "/hooks/UserPromptSubmit";
/// `cam run` sets this variable, since its script reroutes every model.
pub const IS_REROUTED: &str = "CAM_QWEN_REROUTED";
/// The hidden command that the hook runs.
pub const COMMAND: &str = "check-qwen-prompt";
/// Qwen Code tells a hook its model as `NAME@HASH`, where the hash covers the protocol and the base
/// URL.
const MODEL_IDENTITY: &str = "QWEN_CODE_MODEL_IDENTITY";
const HASH_BYTES: usize = 4;
const PROTOCOLS: [&str; 5] = [
    "openai",
    "openai-responses",
    "anthropic",
    "gemini",
    "vertex-ai",
];

/// Returns the hook's answer, which is nothing if the request may go.
pub fn check_prompt(home: &Home) -> Option<Value> {
    if env::var_os(IS_REROUTED).is_some() {
        return None;
    }
    let refusal = ensure_may_send(home).err()?;
    Some(json!({"decision": "block", "reason": format!("{refusal:#}")}))
}

fn ensure_may_send(home: &Home) -> Result<()> {
    let settings = readable_settings();
    let identity = env::var(MODEL_IDENTITY).unwrap_or_default();
    if settings::is_connected(&settings) {
        ensure_no_leak(home, &settings, &identity)?;
        if identity.is_empty() || is_on_route(&settings, &identity) {
            EngineClient::ensure(home)?;
        }
        return Ok(());
    }
    // The routes have left the settings, but a process that was open by then still has them.
    if let Ok(Some(engine)) = EngineClient::running(home)
        && engine.is_used_by(Qwen.name())
    {
        let installed = as_installed(home, &engine, &settings).unwrap_or(settings);
        return ensure_no_leak(home, &installed, &identity);
    }
    // We take the hook out with the routes. If it is still there, the user removed them by hand.
    ensure!(position(&settings).is_some(), t!("qwen-disconnected"));
    ensure_no_leak(home, &settings, &identity)
}

fn ensure_no_leak(home: &Home, settings: &Value, identity: &str) -> Result<()> {
    let is_safe = stays_on_routes(settings, identity) || !bypass::agent_may_leak(home, Qwen.name());
    ensure!(is_safe, t!("qwen-prompt-refused"));
    Ok(())
}

/// Returns the settings with the routes that an install gave them. One engine always makes the same
/// route for the same URL.
fn as_installed(home: &Home, engine: &EngineClient, settings: &Value) -> Result<Value> {
    let link = Link::to(home, engine)?;
    let text = settings::connect(&settings.to_string(), &link, &Value::Null)?;
    jsonc::parse(&text)
}

/// Returns whether every model that may get this conversation has a route.
fn stays_on_routes(settings: &Value, identity: &str) -> bool {
    if settings::has_direct_side_model(settings) {
        return false;
    }
    // A version that does not name its model may be using any of those in the settings.
    if identity.is_empty() {
        return settings::unrouted(settings).is_empty();
    }
    is_on_route(settings, identity)
}

fn is_on_route(settings: &Value, identity: &str) -> bool {
    let is_in_use = |url: &String| {
        PROTOCOLS
            .iter()
            .any(|protocol| identity.ends_with(&identity_suffix(protocol, url)))
    };
    settings::route_urls(settings).iter().any(is_in_use)
}

fn identity_suffix(protocol: &str, base_url: &str) -> String {
    let hash = digest(&SHA256, format!("{protocol}\0{base_url}").as_bytes());
    let mut suffix = "@".to_owned();
    for byte in &hash.as_ref()[..HASH_BYTES] {
        suffix.push_str(&format!("{byte:02x}"));
    }
    suffix
}

/// Puts our hook into the settings' text, in place of an earlier one.
pub fn add(text: &mut String, link: &Link) -> Result<()> {
    let entry = entry(link);
    let settings = jsonc::parse(text)?;
    match position(&settings) {
        Some(index) if settings.pointer(&format!("{LIST}/{index}")) == Some(&entry) => Ok(()),
        Some(index) => jsonc::set(text, &format!("{LIST}/{index}"), &entry),
        None => jsonc::prepend(text, LIST, &entry),
    }
}

/// Returns the index of our hook in [`LIST`], if it is there.
pub fn position(settings: &Value) -> Option<usize> {
    let is_ours = |entry: &Value| {
        let command = entry["hooks"][0]["command"].as_str();
        command.is_some_and(|command| command.ends_with(COMMAND))
    };
    settings.pointer(LIST)?.as_array()?.iter().position(is_ours)
}

fn entry(link: &Link) -> Value {
    let (shell, command) = shell_command(link);
    json!({"hooks": [{
        "type": "command",
        "name": "cam",
        "shell": shell,
        "command": command,
        "env": link.env(),
    }]})
}

/// Returns the hook's shell and its command. Qwen Code ignores a hook that cannot be run, so the
/// shell itself stops the prompt, by exit code 2, if the program is gone and anything is hidden.
fn shell_command(link: &Link) -> (&'static str, String) {
    // On Windows the default shell depends on the terminal, and each quotes differently.
    let escaped_quote = if cfg!(windows) { "''" } else { r"'\''" };
    let quote = |text: &str| format!("'{}'", text.replace('\'', escaped_quote));
    let program = quote(&link.program);
    let hidden = quote(&HiddenFile::path_in(link.home.dir()).to_string_lossy());
    let reason = quote(&t!("qwen-cam-gone"));
    if cfg!(windows) {
        let is_unsafe =
            format!("!(Test-Path -LiteralPath {program}) -and (Test-Path -LiteralPath {hidden})");
        let stop = format!("[Console]::Error.WriteLine({reason}); exit 2");
        (
            "powershell",
            format!("if ({is_unsafe}) {{ {stop} }}; & {program} {COMMAND}"),
        )
    } else {
        let is_unsafe = format!("[ ! -x {program} ] && [ -e {hidden} ]");
        let stop = format!("echo {reason} >&2; exit 2");
        (
            "bash",
            format!("if {is_unsafe}; then {stop}; fi; {program} {COMMAND}"),
        )
    }
}

#[cfg(test)]
mod tests {
    use cam_host::{
        route::{Audience, Route, Upstream},
        secrets::Secrets,
    };

    use super::*;

    #[test]
    fn a_conversation_stays_on_routes_only_if_its_side_models_do() {
        let upstream = Upstream::parse("https://gateway.example/v1").unwrap();
        let route = Route::new(&Secrets::random(), 9, upstream, Audience::AnyoneWithUrl);
        let direct = "https://api.deepseek.com";
        let settings = json!({"modelProviders": {"openai": [
            {"id": "routed", "baseUrl": route.to_string()},
            {"id": "direct", "baseUrl": direct},
        ]}});
        let routed = format!("routed{}", identity_suffix("openai", &route.to_string()));
        let same_name = format!("routed{}", identity_suffix("openai", direct));
        assert!(stays_on_routes(&settings, &routed));
        assert!(!stays_on_routes(&settings, &same_name));
        assert!(!stays_on_routes(&settings, ""));

        for (key, selector, stays) in [
            ("fastModel", "", true),
            ("fastModel", "openai:routed", true),
            ("fastModel", "direct", false),
            (
                "visionModel",
                "openai:direct\0https://api.deepseek.com",
                false,
            ),
            ("modelFallbacks", "routed, direct", false),
            ("modelFallbacks", "unlisted", false),
        ] {
            let mut settings = settings.clone();
            settings[key] = json!(selector);
            assert_eq!(stays_on_routes(&settings, &routed), stays, "{selector}");
        }
    }
}
