//! The variables that point one Claude Code process at the engine, for `cam run` and for the mod alike.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::settings::Settings;
use crate::{
    agents::{Link, health, network},
    daemon::Client,
    home::Home,
    route::Route,
    text::t,
};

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
/// They tell us a turn from a side request.
const HINTS: (&str, &str) = ("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1");
/// On for the official host, and liable to go off behind any other.
const OFFICIAL_DEFAULTS: [(&str, &str); 2] = [
    ("ENABLE_TOOL_SEARCH", "true"),
    ("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING", "1"),
];

pub fn is_on(value: Option<String>) -> bool {
    value.is_some_and(|value| {
        matches!(
            value.trim().to_ascii_lowercase().as_str(),
            "1" | "true" | "yes" | "on"
        )
    })
}

/// Where Claude Code would send its requests, given its environment.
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

/// `register.js` must name each of these variables too.
pub fn variables(
    link: &Link,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<BTreeMap<&'static str, String>> {
    let upstream = base_url(&variable)?;
    let official = upstream.trim().trim_end_matches('/') == OFFICIAL;
    let defaults = OFFICIAL_DEFAULTS
        .into_iter()
        .filter(|_| official)
        .chain([HINTS]);
    let unset = defaults
        .filter(|(name, _)| variable(name).is_none())
        .map(|(name, value)| (name, value.to_owned()));
    let exceptions = network::NO_PROXY.map(|name| (name, network::no_proxy(&variable)));
    Ok(unset
        .chain(exceptions)
        .chain([(BASE_URL, link.route(&upstream)?)])
        .collect())
}

/// `cam hook`, which the mod runs with Claude Code's own environment. `set` has the variables to change, `undo` their
/// present values, and `notice` the reason if the process must go direct.
pub fn hook(home: &Home) -> Value {
    let variable = |name: &str| std::env::var(name).ok();
    let redirect = || {
        base_url(variable)?;
        // Once is enough, and this runs before every request.
        if variable(BASE_URL)
            .and_then(|url| Route::parse(&url))
            .is_none()
        {
            Settings::of_user().map_or(Ok(()), |settings| settings.ensure_ours_to_change())?;
        }
        let set = variables(&Link::to(home, &Client::ensure(home)?)?, variable)?;
        health::note_seen(home, &super::Claude);
        anyhow::Ok(set)
    };
    let (mut set, notice) = match redirect() {
        Ok(set) => (set, None),
        Err(error) => {
            let direct = variable(BASE_URL).and_then(|url| Route::parse(&url)?.upstream.url());
            let notice = t!(
                "run-direct",
                agent = "Claude Code",
                cause = format!("{error:#}")
            );
            (
                direct.map(|url| (BASE_URL, url)).into_iter().collect(),
                Some(notice),
            )
        }
    };
    set.retain(|name, value| variable(name).as_ref() != Some(value));
    let undo: BTreeMap<_, _> = set
        .keys()
        .filter(|_| notice.is_none())
        .map(|name| (name, variable(name)))
        .collect();
    json!({"set": set, "undo": undo, "notice": notice, "command": t!("claude-command"), "link": t!("claude-link")})
}
