//! Sends requests upstream. Invariant: the upstream gets the caller's request with no header added but `Host`, and
//! the caller gets the upstream's response; nothing is followed, decoded or timed.

use std::{
    collections::HashMap,
    io::ErrorKind,
    sync::Arc,
    time::{Duration, Instant},
};

use cam_strings::{Phrase, phrase};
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
    stall::AbandonGuard,
    stream::Opened,
    trust::Trust,
    tunnel::refused_credentials,
};

/// A pooled connection that breaks this soon was dead before we used it. Later, the upstream may be at work already.
const STALE_WITHIN: Duration = Duration::from_secs(2);
/// Each attempt uses up one dead connection, and the pool keeps no more than this many.
const MAX_STALE_ATTEMPTS: usize = crate::connect::MAX_IDLE_PER_HOST;

/// An HTTP/1.1 and HTTP/2 client that honours the user's proxy and certificate settings.
///
/// It keeps idle connections for reuse. Clones are cheap, and share those connections.
#[derive(Clone)]
pub struct Client {
    proxies: Arc<Proxies>,
    trust: Arc<Trust>,
    pools: Arc<Mutex<Pools>>,
}

/// The connection pools, by hop and by whether their connections carry upgrades.
type Pools = HashMap<(Hop, bool), Pool<Connector, Replay>>;

/// A report of how an upstream would be reached, made by [`Client::describe`]. It holds no credentials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    /// This is `direct` or a proxy's URL. Several are joined by commas if they are tried in turn.
    pub via: String,
    /// The setting or rule that led to `via`.
    pub source: DecidedBy,
    /// Problems that do not stop requests, such as a variable that names an unreadable CA file.
    pub warnings: Vec<Phrase>,
}

impl Client {
    /// Creates a client that uses this process's environment variables. It reads no file and asks the system nothing
    /// until a request needs it.
    pub fn new(settings: Settings) -> Self {
        Self::with_environment(settings, Environment::of_process())
    }

    /// Creates a client that uses `environment` in place of this process's variables.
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
        let choice = self.proxies.choose_cached(&origin).await?;
        for hop in choice.hops {
            match self.send_over(&hop, &head, &body).await {
                Err(error) if error.never_arrived() => {
                    first_failure.get_or_insert(error);
                }
                outcome => {
                    self.proxies.prefer(&origin, &hop);
                    return outcome;
                }
            }
        }
        self.proxies.forget(&origin);
        match first_failure {
            Some(error) => Err(error),
            None => Err(Error::new(Cause::Settings, phrase!("net-pac-no-proxy"))),
        }
    }

    /// Says how `target` would be reached, without connecting to it.
    pub async fn describe(&self, target: &Uri) -> Result<Description, Error> {
        let choice = self.proxies.choose(&origin(target)?).await?;
        let trust = self.trust.loaded().await?;
        let hops: Vec<String> = choice.hops.iter().map(Hop::to_string).collect();
        Ok(Description {
            via: hops.join(", "),
            source: choice.source,
            warnings: trust.warnings.clone(),
        })
    }

    /// Sends a request over one hop, and sends it again if the pooled connection that it got was already dead.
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
        let pool = self.pool_for(&connector);
        let forwarder = connector.forwarder(&head.uri);

        let mut failure = Error::new(Cause::Interrupted, broken_connection(&head.uri));
        for _ in 0..=MAX_STALE_ATTEMPTS {
            let Some(replay) = body.replay() else {
                break;
            };
            let mut request = Request::from_parts(head.clone(), replay);
            if let Some(authorization) = forwarder.and_then(|proxy| proxy.authorization()) {
                request
                    .headers_mut()
                    .insert(header::PROXY_AUTHORIZATION, authorization);
            }
            let started = Instant::now();
            let guard = AbandonGuard::new(&mut request);
            let outcome = pool.request(request).await;
            guard.disarm();
            let error = match outcome {
                Ok(response) => {
                    if let Some(proxy) = forwarder
                        && response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED
                    {
                        return Err(refused_credentials(proxy, response.headers()));
                    }
                    return Ok(response);
                }
                Err(error) => error,
            };
            failure = match chain(&error).find_map(|error| error.downcast_ref::<Error>()) {
                Some(connecting) if error.is_connect() => connecting.clone(),
                _ => Error::because(Cause::Interrupted, broken_connection(&head.uri), &error),
            };
            if !was_stale(&error, started) {
                break;
            }
        }
        Err(failure)
    }

    fn pool_for(&self, connector: &Connector) -> Pool<Connector, Replay> {
        let key = (connector.hop.clone(), connector.upgrade);
        let mut pools = self.pools.lock();
        let pool = pools
            .entry(key)
            .or_insert_with(|| connector.clone().into_pool());
        pool.clone()
    }
}

fn broken_connection(target: &Uri) -> Phrase {
    phrase!("net-broken", host = authority(target))
}

/// Returns the scheme, host and port of `target`, which is all that a PAC script gets to see.
fn origin(target: &Uri) -> Result<Url, Error> {
    let invalid = || Error::new(Cause::Settings, phrase!("net-bad-upstream"));
    let Some(scheme @ ("http" | "https")) = target.scheme_str() else {
        return Err(invalid());
    };
    Url::parse(&format!("{scheme}://{}", authority(target))).map_err(|_| invalid())
}

/// Returns whether the request went to a pooled connection that the other end had already closed.
fn was_stale(error: &PoolError, started: Instant) -> bool {
    let mut extras = Extensions::new();
    if let Some(connected) = error.connect_info() {
        connected.get_extras(&mut extras);
    }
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
