//! Chooses the hops to an upstream. The first of these that applies decides: loopback, the bypass lists, the settings,
//! the environment, the system. Invariant: a setting that cannot be read is an error, never a direct connection.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use cam_strings::phrase;
use parking_lot::Mutex;
use proxy_watch::{
    Host, ProxyConfig, ProxyConfigSource, ProxyEndpoint, ProxyEnv, ProxyMode, Url, parse,
};
use serde::{Deserialize, Serialize};

use crate::{Cause, Environment, Error, Settings, hop::Hop, pac, system, trust::Trust};

/// After this long a choice is made again in the background, so that the engine follows a laptop between networks.
const FRESH_FOR: Duration = Duration::from_secs(30);
/// The port of a proxy written with neither scheme nor port.
const DEFAULT_PORT: u16 = 80;

/// The setting or rule that decided how an upstream is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecidedBy {
    /// The upstream is on this machine, so no proxy is used.
    Loopback,
    /// The upstream is listed in the `NO_PROXY` variable or the `no_proxy` setting.
    NoProxy,
    /// The `proxy` or `pac` setting decided.
    Settings,
    /// A variable such as `HTTPS_PROXY` decided.
    Environment,
    /// The operating system's settings decided, if only by naming no proxy.
    System,
}

/// The ways to reach one origin.
#[derive(Clone)]
pub struct Choice {
    /// The hops, in the order in which to try them.
    pub hops: Vec<Hop>,
    /// The setting or rule that gave the hops.
    pub source: DecidedBy,
}

/// Chooses the hops for each origin, and caches its choices.
pub struct Proxies {
    settings: Settings,
    environment: Environment,
    trust: Arc<Trust>,
    /// Each origin's choice and when it was made. There are only as many as the user has upstreams.
    chosen: Mutex<HashMap<Url, (Choice, Instant)>>,
}

impl Proxies {
    /// Creates a chooser with an empty cache. It needs `trust` to download a PAC script over HTTPS.
    pub fn new(settings: Settings, environment: Environment, trust: Arc<Trust>) -> Self {
        Self {
            settings,
            environment,
            trust,
            chosen: Mutex::default(),
        }
    }

    /// Returns the last choice for `origin`, and refreshes an old one in the background. Only the first request waits
    /// for a choice, because asking the system can take seconds.
    pub async fn choose_cached(self: &Arc<Self>, origin: &Url) -> Result<Choice, Error> {
        if let Some((choice, made)) = self.chosen.lock().get_mut(origin) {
            if made.elapsed() > FRESH_FOR {
                *made = Instant::now();
                let proxies = self.clone();
                let origin = origin.clone();
                tokio::spawn(async move { proxies.choose(&origin).await.map(drop) });
            }
            return Ok(choice.clone());
        }
        self.choose(origin).await
    }

    /// Puts a hop that worked first, so that a dead one before it does not delay every request.
    pub fn prefer(&self, origin: &Url, hop: &Hop) {
        if let Some((choice, _)) = self.chosen.lock().get_mut(origin) {
            choice.hops.sort_by_key(|other| other != hop);
        }
    }

    /// Makes the next request choose afresh.
    pub fn forget(&self, origin: &Url) {
        self.chosen.lock().remove(origin);
    }

    /// Chooses afresh for `origin`, and caches the choice.
    pub async fn choose(&self, origin: &Url) -> Result<Choice, Error> {
        let (hops, source) = self.decide(origin).await?;
        let credentials = self.settings.proxy_credentials.as_deref();
        let hops = hops
            .into_iter()
            .map(|hop| hop.or_credentials(credentials))
            .collect();
        let choice = Choice { hops, source };
        self.chosen
            .lock()
            .insert(origin.clone(), (choice.clone(), Instant::now()));
        Ok(choice)
    }

    async fn decide(&self, origin: &Url) -> Result<(Vec<Hop>, DecidedBy), Error> {
        if is_loopback(origin) {
            return Ok((vec![Hop::Direct], DecidedBy::Loopback));
        }
        let variables = ProxyEnv::from_vars(self.environment.proxy_variables());
        let variables = variables.map_err(|error| {
            Error::because(Cause::Settings, phrase!("net-variables-unreadable"), &error)
        })?;
        let no_proxy = parse::no_proxy(&self.settings.no_proxy.join(","));
        if variables.bypass().matches_url(origin) || no_proxy.matches_url(origin) {
            return Ok((vec![Hop::Direct], DecidedBy::NoProxy));
        }
        if let Some(proxy) = &self.settings.proxy {
            return Ok((vec![configured(proxy)?], DecidedBy::Settings));
        }
        if let Some(script) = &self.settings.pac {
            let mode = ProxyMode::pac(pac::locate(script)?);
            let config = ProxyConfig::from_source(ProxyConfigSource::Env, mode);
            let hops = pac::resolve(config, origin, &self.trust).await?;
            return Ok((hops, DecidedBy::Settings));
        }
        if let Some(hops) = from_variables(&variables, origin)? {
            return Ok((hops, DecidedBy::Environment));
        }
        let hops = system::hops(origin, &self.trust).await?;
        Ok((hops, DecidedBy::System))
    }
}

fn is_loopback(origin: &Url) -> bool {
    match origin.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => {
            address.to_canonical().is_loopback() || address.is_unspecified()
        }
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        None => false,
    }
}

/// Reads the `proxy` setting.
fn configured(proxy: &str) -> Result<Hop, Error> {
    if proxy.trim().eq_ignore_ascii_case("direct") {
        return Ok(Hop::Direct);
    }
    // The parser's own message may quote the value.
    let invalid = phrase!("net-bad-proxy-setting");
    ProxyEndpoint::parse(proxy, DEFAULT_PORT)
        .map(|endpoint| Hop::through(&endpoint))
        .map_err(|_| Error::new(Cause::Settings, invalid))
}

/// Returns the hops that the proxy variables give for `origin`, or `None` if no variable applies.
fn from_variables(variables: &ProxyEnv, origin: &Url) -> Result<Option<Vec<Hop>>, Error> {
    use proxy_watch::Scheme::{Http, Https};
    let scheme = if origin.scheme() == "https" {
        Https
    } else {
        Http
    };
    let mode = variables.to_mode();
    let Some(entry) = mode.entry_for(scheme) else {
        // With only HTTP_PROXY set, some agents use it for HTTPS as well and others do not. Both must keep working.
        let Some(endpoint) = variables.endpoint_for(Http) else {
            return Ok(None);
        };
        return Ok(Some(vec![Hop::through(endpoint), Hop::Direct]));
    };
    if entry.rejected().is_some() {
        let name = scheme.as_str().to_ascii_uppercase();
        let invalid = phrase!("net-bad-proxy-variable", scheme = name);
        return Err(Error::new(Cause::Settings, invalid));
    }
    let hop = entry.endpoint().map_or(Hop::Direct, Hop::through);
    Ok(Some(vec![hop]))
}
