//! Chooses the client for an upstream. An open agent's proxy and certificate variables apply to its requests, whichever
//! program started the engine.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use cam_net::{Client, Environment, Settings};
use http::Uri;

/// Far more than the different sets of variables that are in use at one time.
const MAX_CLIENTS: usize = 16;

/// An agent's variables, which apply for as long as this lives.
pub struct Claim {
    /// The hosts of its upstreams. There are none for an agent that may turn to any.
    hosts: Vec<String>,
    environment: Environment,
}

/// The clients for upstreams, and the open agents' variables by which one is chosen.
#[derive(Default)]
pub struct Networks {
    /// The variables of the engine's own process.
    own: Environment,
    /// The claims, oldest first.
    claims: Vec<Weak<Claim>>,
    /// The variables for requests that come before their agent's claim, by host and path.
    early: HashMap<(String, String), Environment>,
    settings: Settings,
    /// Agents with the same variables share their connections.
    clients: HashMap<Environment, Client>,
}

impl Networks {
    pub(crate) fn new(own: Environment) -> Self {
        Self {
            own,
            ..Self::default()
        }
    }

    /// Reaches `upstreams`, or any if there are none, as `environment` says.
    pub fn claim(&mut self, upstreams: &[Uri], environment: Environment) -> Arc<Claim> {
        let claim = Arc::new(Claim {
            hosts: upstreams.iter().map(|uri| host(uri).to_owned()).collect(),
            environment,
        });
        self.claims.retain(|claim| claim.strong_count() > 0);
        self.claims.push(Arc::downgrade(&claim));
        claim
    }

    /// Reaches these very `urls` as `environment` says. An agent asks for them before it can claim.
    pub fn expect(&mut self, urls: &[Uri], environment: &Environment) {
        self.early
            .extend(urls.iter().map(|url| (place(url), environment.clone())));
    }

    pub(crate) fn client(&mut self, target: &Uri, settings: &Settings) -> Client {
        if self.settings != *settings || self.clients.len() > MAX_CLIENTS {
            self.settings = settings.clone();
            self.clients.clear();
        }
        let environment = self.environment(target);
        let new = |environment: &Environment| {
            Client::with_environment(settings.clone(), environment.clone())
        };
        self.clients
            .entry(environment)
            .or_insert_with_key(new)
            .clone()
    }

    /// Requests do not say which of several agents with one upstream they come from. So each one's certificates count,
    /// and a proxy wins over none, since going round it is the worse mistake.
    pub(crate) fn environment(&self, target: &Uri) -> Environment {
        let open = self.claims.iter().filter_map(Weak::upgrade);
        let mut fitting: Vec<_> = open
            .filter(|claim| {
                claim.hosts.is_empty() || claim.hosts.iter().any(|own| own == host(target))
            })
            .collect();
        let scheme = target.scheme_str().unwrap_or_default();
        fitting.sort_by_key(|claim| {
            (
                claim.environment.has_proxy_for(scheme),
                !claim.hosts.is_empty(),
            )
        });
        let mut environment = self.own.clone();
        for claim in &fitting {
            environment = claim.environment.over(&environment);
        }
        let is_claimed_by_name = fitting.iter().any(|claim| !claim.hosts.is_empty());
        if !is_claimed_by_name && let Some(early) = self.early.get(&place(target)) {
            environment = early.over(&environment);
        }
        environment
    }
}

fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default()
}

fn place(uri: &Uri) -> (String, String) {
    (host(uri).to_owned(), uri.path().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> Environment {
        text.split(' ')
            .filter_map(|pair| pair.split_once('='))
            .collect()
    }

    #[test]
    fn an_upstream_follows_the_open_agents_that_use_it() {
        let (a, b) = (
            &[Uri::from_static("https://a.test/v1")],
            &Uri::from_static("https://b.test"),
        );
        let mut networks = Networks::new(of("HTTPS_PROXY=own"));
        let terminal = networks.claim(a, of("HTTPS_PROXY=terminal SSL_CERT_FILE=ca"));
        let later =
            [of(""), of("HTTP_PROXY=plain")].map(|environment| networks.claim(a, environment));
        assert!(networks.environment(b) == of("HTTPS_PROXY=own"));

        let any = networks.claim(&[], of("HTTPS_PROXY=any"));
        assert!(networks.environment(&a[0]) == of("HTTPS_PROXY=terminal SSL_CERT_FILE=ca"));
        assert!(networks.environment(b) == of("HTTPS_PROXY=any"));
        drop((terminal, later, any));
        assert!(networks.environment(&a[0]) == of("HTTPS_PROXY=own"));
    }

    #[test]
    fn remembered_variables_serve_one_url_until_the_agent_brings_its_own() {
        let [base, models] =
            ["https://a.test/v1", "https://a.test/v1/models"].map(Uri::from_static);
        let mut networks = Networks::default();
        networks.expect(std::slice::from_ref(&models), &of("HTTPS_PROXY=old"));
        assert!(
            networks.environment(&models) == of("HTTPS_PROXY=old")
                && networks.environment(&base) == of("")
        );
        let _open = networks.claim(&[base], of(""));
        assert!(networks.environment(&models) == of(""));
    }
}
