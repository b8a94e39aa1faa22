//! The variables that point one Claude Code process at the engine, for `cam run` and for the mod
//! alike.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use cam_host::{client::EngineClient, home::Home, route::Route, text::t};
use serde_json::{Value, json};

use super::settings::Settings;
use crate::{Link, bypass, network, seen};

/// The variable that says where Claude Code sends its requests.
pub const BASE_URL: &str = "ANTHROPIC_BASE_URL";
const OFFICIAL: &str = "https://api.anthropic.com";
/// These have their own addresses, wire formats or signatures.
const CLOUDS: [(&str, &str); 5] = [
    ("CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock"),
    ("CLAUDE_CODE_USE_MANTLE", "Amazon Bedrock"),
    ("CLAUDE_CODE_USE_ANTHROPIC_AWS", "AWS"),
    ("CLAUDE_CODE_USE_VERTEX", "Google Vertex AI"),
    ("CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry"),
];
/// This turns on the headers that tell a turn from a side request.
const HINTS: (&str, &str) = ("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1");
/// On for the official host, and liable to go off behind any other.
const OFFICIAL_DEFAULTS: [(&str, &str); 2] = [
    ("ENABLE_TOOL_SEARCH", "true"),
    ("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING", "1"),
];

type Variables = BTreeMap<&'static str, String>;

/// Returns whether Claude Code takes this value of a variable for true.
pub fn is_on(value: Option<String>) -> bool {
    value.is_some_and(|value| {
        matches!(
            value.trim().to_ascii_lowercase().as_str(),
            "1" | "true" | "yes" | "on"
        )
    })
}

/// Returns where Claude Code would send its requests, given its environment.
pub fn base_url(variable: impl Fn(&str) -> Option<String>) -> Result<String> {
    if let Some((_, cloud)) = CLOUDS.iter().find(|(name, _)| is_on(variable(name))) {
        bail!(t!("provider-unsupported", provider = *cloud));
    }
    let url = variable(BASE_URL)
        .filter(|url| !url.trim().is_empty())
        .unwrap_or(OFFICIAL.to_owned());
    Ok(Route::parse(&url)
        .and_then(|route| route.upstream.url())
        .unwrap_or(url))
}

/// Returns the variables that point Claude Code at the engine. `register.js` must name each of them
/// too.
pub fn variables(link: &Link, variable: impl Fn(&str) -> Option<String>) -> Result<Variables> {
    let upstream = base_url(&variable)?;
    let mut defaults = vec![HINTS];
    if upstream.trim().trim_end_matches('/') == OFFICIAL {
        defaults.extend(OFFICIAL_DEFAULTS);
    }
    let mut variables = Variables::new();
    for (name, value) in defaults {
        if variable(name).is_none() {
            variables.insert(name, value.to_owned());
        }
    }
    for name in network::NO_PROXY {
        variables.insert(name, network::no_proxy(&variable));
    }
    variables.insert(BASE_URL, link.route(&upstream)?);
    Ok(variables)
}

/// Answers `cam hook`, which the mod runs with Claude Code's own environment. In the answer, `set`
/// has the variables to change, `undo` their present values, and `notice` the reason if the process
/// must bypass `cam`. If a bypass could send what the user has hidden, `stop` is true instead, and
/// the variables lead nowhere.
pub fn hook(home: &Home, session: Option<&str>, is_resumed: bool) -> Value {
    let mut stop = false;
    let may_leak = || session.is_some_and(|id| bypass::session_may_leak(home, id, is_resumed));
    let (mut set, notice) = match redirect(home, may_leak) {
        Ok(set) => (set, None),
        Err(error) if may_leak() => {
            stop = true;
            let notice = t!("claude-stopped", cause = format!("{error:#}"));
            // A cloud provider has no base URL to change, and then only the stop holds it back.
            (dead_end_variables(home).unwrap_or_default(), Some(notice))
        }
        Err(error) => {
            let notice = t!(
                "run-direct",
                agent = "Claude Code",
                cause = format!("{error:#}")
            );
            (direct_variables(), Some(notice))
        }
    };
    set.retain(|name, value| own_variable(name).as_ref() != Some(value));
    let mut undo = BTreeMap::new();
    if notice.is_none() || stop {
        undo.extend(set.keys().map(|name| (name, own_variable(name))));
    }
    json!({
        "set": set,
        "undo": undo,
        "notice": notice,
        "stop": stop,
        "texts": mod_texts(),
    })
}

/// Returns the words that the mod shows to the user.
pub fn mod_texts() -> Value {
    json!({
        "command": t!("claude-command"),
        "argumentHint": t!("claude-argument-hint"),
        "link": t!("claude-link"),
        "needsTerminal": t!("claude-needs-terminal"),
    })
}

fn redirect(home: &Home, may_leak: impl FnOnce() -> bool) -> Result<Variables> {
    // An unsupported provider is reported before an engine is started for nothing.
    base_url(own_variable)?;
    // The hook runs before every request, so the settings are checked only until it has a route.
    if current_route().is_none()
        && let Ok(settings) = Settings::of_user()
    {
        settings.ensure_ours_to_change()?;
    }
    let link = Link::to(home, &EngineClient::ensure(home)?)?;
    let variables = variables(&link, own_variable)?;
    bypass::ensure_not_challenged(home, &link.routes(), may_leak)?;
    seen::note(home, &super::Claude);
    Ok(variables)
}

fn dead_end_variables(home: &Home) -> Result<Variables> {
    variables(&Link::dead_end(home)?, own_variable)
}

/// Returns the variables that take the process off its route, if it has one.
fn direct_variables() -> Variables {
    match current_route().and_then(|route| route.upstream.url()) {
        Some(url) => Variables::from([(BASE_URL, url)]),
        None => Variables::new(),
    }
}

fn current_route() -> Option<Route> {
    Route::parse(&own_variable(BASE_URL)?)
}

fn own_variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}
