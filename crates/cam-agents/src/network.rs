//! The variables that steer an agent's outbound traffic. The engine must follow them, and loopback
//! must escape them.

use cam_host::{
    control::Lease,
    route::{Route, Upstream},
};
use cam_net::Environment;

use crate::Agent;

/// The two spellings of the variable that lists hosts to reach without a proxy. Programs differ on
/// which they read first.
pub const NO_PROXY: [&str; 2] = ["NO_PROXY", "no_proxy"];
/// The variables that name a proxy.
pub const PROXIES: [&str; 6] = [
    "HTTP_PROXY",
    "http_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "ALL_PROXY",
    "all_proxy",
];
const CERTIFICATES: [&str; 6] = [
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "CODEX_CA_CERTIFICATE",
    "CLAUDE_CODE_CLIENT_CERT",
    "CLAUDE_CODE_CLIENT_KEY",
];

/// Returns the name of every variable about proxies or certificates.
pub fn variables() -> impl Iterator<Item = &'static str> {
    PROXIES.into_iter().chain(NO_PROXY).chain(CERTIFICATES)
}

/// Returns the network variables that the agent's own settings define.
pub fn settings_of(agent: &dyn Agent) -> Vec<(String, String)> {
    among(agent.environment())
}

/// Builds the lease for an agent that has this process's environment.
pub fn lease(agent: Option<&dyn Agent>, routes: &[Route], upstreams: &[Upstream]) -> Lease {
    let mut environment = Environment::of_process();
    environment.extend(agent.map(settings_of).unwrap_or_default());
    let upstreams = upstreams.iter().flat_map(Upstream::urls).collect();
    Lease {
        routes: routes.iter().map(Route::to_string).collect(),
        upstreams,
        environment,
        agent: agent.map(|agent| agent.name().to_owned()),
    }
}

/// Keeps only the network variables of `all`.
pub fn among(all: Vec<(String, String)>) -> Vec<(String, String)> {
    all.into_iter()
        .filter(|(name, _)| variables().any(|known| known == name))
        .collect()
}

/// Returns a variable's value as it may be stored. The user name goes too, since some proxies take
/// a key there.
pub fn without_password(name: &str, value: &str) -> String {
    if !PROXIES.contains(&name) {
        return value.to_owned();
    }
    let Some((before, host)) = value.rsplit_once('@') else {
        return value.to_owned();
    };
    match before.split_once("://") {
        Some((scheme, _)) if scheme.chars().all(|letter| letter.is_ascii_alphanumeric()) => {
            format!("{scheme}://{host}")
        }
        _ => host.to_owned(),
    }
}

/// Returns the variables that stand for an agent's single proxy setting.
pub fn proxy_for_all(url: Option<&str>) -> Vec<(String, String)> {
    match url {
        None | Some("") => Vec::new(),
        Some(url) => vec![
            ("HTTP_PROXY".to_owned(), url.to_owned()),
            ("HTTPS_PROXY".to_owned(), url.to_owned()),
        ],
    }
}

/// Returns a value for `NO_PROXY` that has the hosts of both its spellings, and the engine's
/// address.
pub fn no_proxy(variable: impl Fn(&str) -> Option<String>) -> String {
    let given = NO_PROXY
        .into_iter()
        .filter_map(variable)
        .collect::<Vec<_>>()
        .join(",");
    let mut hosts = Vec::new();
    for host in given.split(',').map(str::trim).chain(["127.0.0.1"]) {
        if !host.is_empty() && !hosts.contains(&host) {
            hosts.push(host);
        }
    }
    // Some programs know the wildcard only when it stands alone.
    if hosts.contains(&"*") {
        "*".to_owned()
    } else {
        hosts.join(",")
    }
}

/// Returns whether this value of `NO_PROXY` covers the engine's address.
pub fn exempts_engine(no_proxy: &str) -> bool {
    no_proxy
        .split(',')
        .any(|host| matches!(host.trim(), "*" | "127.0.0.1" | "127.0.0.0/8"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_proxy_has_no_credentials() {
        for (value, stored) in [
            (
                "socks5h://me:p@ss/w://rd@proxy:1080",
                "socks5h://proxy:1080",
            ),
            ("me:pass://word@proxy:8080", "proxy:8080"),
            ("http://proxy", "http://proxy"),
        ] {
            assert_eq!(without_password("https_proxy", value), stored);
        }
        assert_eq!(
            without_password("SSL_CERT_FILE", "/me@work/ca.pem"),
            "/me@work/ca.pem"
        );
    }
}
