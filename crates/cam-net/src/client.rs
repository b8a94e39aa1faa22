//! Sends requests upstream. Invariant: the upstream gets the caller's request with no header added but `Host`, and
//! the caller gets the upstream's response; nothing is followed, decoded or timed.

use std::{
    collections::HashMap,
    io::ErrorKind,
    sync::Arc,
    time::{Duration, Instant},
};

use http::{Extensions, Request, Response, StatusCode, Uri, Version, header, request::Parts};
use hyper::body::Incoming;
use hyper_util::client::legacy::{Client as Pool, Error as PoolError};
use parking_lot::Mutex;
use proxy_watch::Url;
use serde::{Deserialize, Serialize};

use crate::{
    Body, Cause, DecidedBy, Environment, Error, Settings,
    connect::{Connector, authority},
    error::chain,
    hop::Hop,
    proxies::Proxies,
    replay::{Recording, Replay},
    stall::Wanted,
    stream::Opened,
    trust::Trust,
    tunnel::refused_credentials,
};

/// A pooled connection that breaks this soon was dead before we used it. Later, the upstream may be at work already.
const STALE_WITHIN: Duration = Duration::from_secs(2);
/// Each attempt uses up one dead connection, and the pool keeps no more than this many.
const MAX_STALE_ATTEMPTS: usize = crate::connect::MAX_IDLE_PER_HOST;

/// Clones share their connections.
#[derive(Clone)]
pub struct Client {
    proxies: Arc<Proxies>,
    trust: Arc<Trust>,
    pools: Arc<Mutex<Pools>>,
}

/// By hop, and whether they carry upgrades.
type Pools = HashMap<(Hop, bool), Pool<Connector, Replay>>;

/// How an upstream would be reached. Holds no credentials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    /// `direct` or a proxy's URL; several, joined by commas, if they are tried in turn.
    pub via: String,
    pub source: DecidedBy,
    pub warnings: Vec<String>,
}

impl Client {
    /// Reads no file and asks the system nothing until a request needs it.
    pub fn new(settings: Settings) -> Self {
        Self::with_environment(settings, Environment::of_process())
    }

    pub fn with_environment(settings: Settings, environment: Environment) -> Self {
        let trust = Arc::new(Trust::new(settings.clone(), environment.clone()));
        Self {
            proxies: Arc::new(Proxies::new(settings, environment, trust.clone())),
            trust,
            pools: Arc::default(),
        }
    }

    /// Sends a request with an absolute URI. After a 101, `hyper::upgrade::on` gives the connection.
    pub async fn send(&self, request: Request<Body>) -> Result<Response<Incoming>, Error> {
        let (mut head, body) = request.into_parts();
        head.headers.remove(header::HOST);
        // To the pool this means whichever version the upstream offers.
        head.version = Version::HTTP_11;
        let origin = origin(&head.uri)?;
        let body = Recording::new(body);

        let mut first_failure = None;
        for hop in self.proxies.recall(&origin).await?.hops {
            match self.send_over(&hop, &head, &body).await {
                Err(error) if error.never_arrived() => {
                    first_failure = first_failure.or(Some(error))
                }
                outcome => {
                    self.proxies.prefer(&origin, &hop);
                    return outcome;
                }
            }
        }
        self.proxies.forget(&origin);
        Err(first_failure
            .unwrap_or_else(|| Error::new(Cause::Settings, "the PAC script names no usable proxy")))
    }

    /// Says how `target` would be reached, without connecting to it.
    pub async fn describe(&self, target: &Uri) -> Result<Description, Error> {
        let choice = self.proxies.choose(&origin(target)?).await?;
        let trust = self.trust.loaded().await?;
        Ok(Description {
            via: choice
                .hops
                .iter()
                .map(Hop::to_string)
                .collect::<Vec<_>>()
                .join(", "),
            source: choice.source,
            warnings: trust.warnings.clone(),
        })
    }

    async fn send_over(
        &self,
        hop: &Hop,
        head: &Parts,
        body: &Recording,
    ) -> Result<Response<Incoming>, Error> {
        let upgrade = head.headers.contains_key(header::UPGRADE);
        let connector = Connector {
            hop: hop.clone(),
            upgrade,
            trust: self.trust.clone(),
        };
        let pool = self
            .pools
            .lock()
            .entry((hop.clone(), upgrade))
            .or_insert_with(|| connector.clone().into_pool())
            .clone();
        let forwarder = connector.forwarder(&head.uri);
        let broke = || {
            format!(
                "the connection to {} broke before it answered",
                authority(&head.uri)
            )
        };

        let mut failure = Error::new(Cause::Interrupted, broke());
        for replay in std::iter::from_fn(|| body.replay()).take(1 + MAX_STALE_ATTEMPTS) {
            let mut request = Request::from_parts(head.clone(), replay);
            if let Some(authorization) = forwarder.and_then(|proxy| proxy.authorization()) {
                request
                    .headers_mut()
                    .insert(header::PROXY_AUTHORIZATION, authorization);
            }
            let started = Instant::now();
            let wanted = Wanted::new(&mut request);
            let outcome = pool.request(request).await;
            wanted.end();
            let error = match (outcome, forwarder) {
                (Ok(response), Some(proxy))
                    if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED =>
                {
                    return Err(refused_credentials(proxy, response.headers()));
                }
                (Ok(response), _) => return Ok(response),
                (Err(error), _) => error,
            };
            failure = match chain(&error).find_map(|error| error.downcast_ref::<Error>()) {
                Some(connecting) if error.is_connect() => connecting.clone(),
                _ => Error::because(Cause::Interrupted, broke(), &error),
            };
            if !was_stale(&error, started) {
                break;
            }
        }
        Err(failure)
    }
}

/// Scheme, host and port: all that a PAC script gets to see.
fn origin(target: &Uri) -> Result<Url, Error> {
    let scheme = target
        .scheme_str()
        .filter(|scheme| matches!(*scheme, "http" | "https"));
    scheme
        .and_then(|scheme| Url::parse(&format!("{scheme}://{}", authority(target))).ok())
        .ok_or_else(|| Error::new(Cause::Settings, "the upstream is not an http or https URL"))
}

/// Whether the request went to a pooled connection that the other end had already given up.
fn was_stale(error: &PoolError, started: Instant) -> bool {
    let mut extras = Extensions::new();
    error
        .connect_info()
        .inspect(|connected| connected.get_extras(&mut extras));
    let reused = extras
        .get::<Opened>()
        .is_some_and(|opened| opened.at < started);
    reused && started.elapsed() < STALE_WITHIN && chain(error).any(is_hang_up)
}

fn is_hang_up(error: &(dyn std::error::Error + 'static)) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    if let Some(error) = error.downcast_ref::<hyper::Error>() {
        return error.is_incomplete_message() || error.is_canceled() || error.is_closed();
    }
    if let Some(error) = error.downcast_ref::<h2::Error>() {
        return error.is_io()
            || error.is_go_away()
            || error.reason() == Some(h2::Reason::REFUSED_STREAM);
    }
    let kind = error.downcast_ref().map(std::io::Error::kind);
    matches!(
        kind,
        Some(BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
    )
}

/// Runs slow system calls off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
