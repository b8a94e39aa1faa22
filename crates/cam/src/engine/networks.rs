//! Chooses the client for an upstream. An open agent's proxy and certificate variables apply to its requests, whichever
//! program started the engine.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use cam_net::{Client, Environment, Settings};
use http::Uri;

/// An agent's variables, which apply for as long as this lives.
pub struct Claim {
    /// Those of its upstreams. Empty for an agent that may turn to any.
    hosts: Vec<String>,
    has_proxy: bool,
    /// With the engine's own filled in.
    environment: Environment,
}

pub struct Networks {
    own: Environment,
    /// Oldest first.
    claims: Vec<Weak<Claim>>,
    settings: Settings,
    /// Agents with the same variables share their connections.
    clients: HashMap<Environment, Client>,
}

impl Networks {
    pub fn new(own: Environment) -> Self {
        Self { own, claims: Vec::new(), settings: Settings::default(), clients: HashMap::new() }
    }

    pub fn claim(&mut self, upstreams: &[Uri], environment: &Environment) -> Arc<Claim> {
        let (hosts, has_proxy) = (upstreams.iter().map(host).map(str::to_owned).collect(), environment.has_proxy());
        let claim = Arc::new(Claim { hosts, has_proxy, environment: environment.over(&self.own) });
        let open: Vec<_> = self.claims.iter().filter_map(Weak::upgrade).chain([claim.clone()]).collect();
        self.clients.retain(|used, _| *used == self.own || open.iter().any(|claim| claim.environment == *used));
        self.claims = open.iter().map(Arc::downgrade).collect();
        claim
    }

    pub fn client(&mut self, target: &Uri, settings: &Settings) -> Client {
        if self.settings != *settings {
            (self.settings, self.clients) = (settings.clone(), HashMap::new());
        }
        let environment = self.environment(target);
        let new = |environment: &Environment| Client::with_environment(settings.clone(), environment.clone());
        self.clients.entry(environment).or_insert_with_key(new).clone()
    }

    /// Requests do not say which of two agents with one upstream they come from. A proxy then wins, since going round
    /// it is the worse mistake.
    fn environment(&self, target: &Uri) -> Environment {
        let open = self.claims.iter().filter_map(Weak::upgrade);
        let fitting = open.filter(|claim| claim.hosts.is_empty() || claim.hosts.iter().any(|own| own == host(target)));
        let best = fitting.max_by_key(|claim| (claim.has_proxy, !claim.hosts.is_empty()));
        best.map_or_else(|| self.own.clone(), |claim| claim.environment.clone())
    }
}

fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(url: &str) -> Environment {
        [("HTTPS_PROXY", url)].into_iter().collect()
    }

    #[test]
    fn an_upstream_follows_the_open_agent_that_uses_it() {
        let [a, b] = ["https://a.test/v1", "https://b.test"].map(Uri::from_static);
        let mut networks = Networks::new(proxy("own"));
        let terminal = networks.claim(std::slice::from_ref(&a), &proxy("terminal"));
        let _desktop = networks.claim(std::slice::from_ref(&a), &Environment::default());
        assert!(networks.environment(&a) == proxy("terminal") && networks.environment(&b) == proxy("own"));

        let any = networks.claim(&[], &proxy("any"));
        assert!(networks.environment(&a) == proxy("terminal") && networks.environment(&b) == proxy("any"));
        drop((terminal, any));
        assert!(networks.environment(&a) == proxy("own"));
    }
}
