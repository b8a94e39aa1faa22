//! Opens connections over one hop: TCP, then the proxy's handshake, then TLS.

use std::{
    net::IpAddr,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use cam_strings::phrase;
use http::Uri;
use hyper_util::{
    client::legacy::{Client as Pool, connect::HttpConnector},
    rt::{TokioExecutor, TokioIo, TokioTimer},
};
use rustls::{ClientConfig, pki_types::ServerName};
use tokio_rustls::TlsConnector;
use tower_service::Service;

use crate::{
    BoxError, Cause, Error, KEEP_ALIVE,
    error::chain,
    hop::{Hop, Protocol, Proxy},
    stream::{Io, Opened, Stream},
    trust::Trust,
    tunnel::tunnel,
};

/// The time allowed for TCP alone. It is shared among a name's addresses, so that a dead proxy leaves time for the
/// next.
const TCP_TIMEOUT: Duration = Duration::from_secs(15);
/// The time allowed for all the steps together. The answer is not timed: the agent knows how long it wants to wait.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A ping may queue behind megabytes of upload on a slow line.
const PING_TIMEOUT: Duration = Duration::from_secs(60);
/// An idle connection is kept long enough to span the user's reading and typing between turns.
const IDLE_TIMEOUT: Duration = Duration::from_secs(240);
/// The most idle connections that a pool keeps to one host.
pub const MAX_IDLE_PER_HOST: usize = 8;

/// Opens the connections of one pool.
#[derive(Clone)]
pub struct Connector {
    /// The proxy that the connections go through, if any.
    pub hop: Hop,
    /// Whether the connections are for upgrades, which exist only in HTTP/1.1 and pass a proxy only in a tunnel.
    pub upgrade: bool,
    /// The TLS configuration, for upstreams and for HTTPS proxies.
    pub trust: Arc<Trust>,
}

impl Connector {
    /// Creates a connection pool that opens its connections with this connector.
    pub fn into_pool<B: hyper::body::Body<Data: Send> + Send>(self) -> Pool<Self, B> {
        Pool::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .pool_max_idle_per_host(MAX_IDLE_PER_HOST)
            .http2_keep_alive_interval(KEEP_ALIVE)
            .http2_keep_alive_timeout(PING_TIMEOUT)
            .http2_keep_alive_while_idle(true)
            .build(self)
    }

    /// Returns the proxy that is handed requests for `target` in the clear, without a tunnel. Plain HTTP goes that way
    /// because most proxies refuse a tunnel to a plain HTTP port.
    pub fn forwarder(&self, target: &Uri) -> Option<&Proxy> {
        match &self.hop {
            Hop::Through(proxy) if proxy.speaks_http() && !self.upgrade && !is_https(target) => {
                Some(proxy)
            }
            _ => None,
        }
    }

    async fn open(&self, target: &Uri) -> Result<Stream, Error> {
        let authority = authority(target);
        let forwarded = self.forwarder(target).is_some();
        let (mut io, local_address) = match &self.hop {
            Hop::Direct => connect_directly(&authority).await?,
            Hop::Through(proxy) => self.connect_to_proxy(proxy).await?,
        };
        if let Hop::Through(proxy) = &self.hop
            && !forwarded
        {
            io = tunnel(io, proxy, &authority).await?;
        }
        let mut http2 = false;
        if is_https(target) {
            let trust = self.trust.loaded().await?;
            let config = if self.upgrade {
                &trust.http1_only
            } else {
                &trust.any_version
            };
            (io, http2) = tls(io, &authority, config).await?;
        }
        Ok(Stream {
            io,
            http2,
            forwarded,
            opened: Opened {
                at: Instant::now(),
                local_address,
            },
            stall: Default::default(),
        })
    }

    async fn connect_to_proxy(&self, proxy: &Proxy) -> Result<(Io, Option<IpAddr>), Error> {
        let (mut io, local_address) = tcp(&proxy.authority).await.map_err(|error| {
            let context = phrase!("net-proxy-unreachable", proxy = proxy.to_string());
            Error::because(Cause::Proxy, context, &*error)
        })?;
        if proxy.protocol == Protocol::Https {
            let trust = self.trust.loaded().await?;
            (io, _) = tls(io, &proxy.authority, &trust.http1_only).await?;
        }
        Ok((io, local_address))
    }

    fn timed_out(&self, target: &Uri) -> Error {
        let host = authority(target);
        let seconds = CONNECT_TIMEOUT.as_secs().to_string();
        match &self.hop {
            Hop::Direct => {
                let silence = phrase!("net-silent", host = host, seconds = seconds);
                Error::new(Cause::Unreachable, silence)
            }
            Hop::Through(proxy) => {
                let silence = phrase!(
                    "net-silent-through-proxy",
                    host = host,
                    seconds = seconds,
                    proxy = proxy.to_string()
                );
                Error::new(Cause::Proxy, silence)
            }
        }
    }
}

impl Service<Uri> for Connector {
    type Response = Stream;
    type Error = Error;
    type Future = Pin<Box<dyn Future<Output = Result<Stream, Error>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Uri) -> Self::Future {
        let connector = self.clone();
        Box::pin(async move {
            match tokio::time::timeout(CONNECT_TIMEOUT, connector.open(&target)).await {
                Ok(outcome) => outcome,
                Err(_) => Err(connector.timed_out(&target)),
            }
        })
    }
}

fn is_https(target: &Uri) -> bool {
    target.scheme_str() == Some("https")
}

/// Returns the `host:port` of `target`, with the port spelled out and no user name.
pub fn authority(target: &Uri) -> String {
    let default_port = if is_https(target) { 443 } else { 80 };
    let port = target.port_u16().unwrap_or(default_port);
    format!("{}:{port}", target.host().unwrap_or_default())
}

async fn connect_directly(authority: &str) -> Result<(Io, Option<IpAddr>), Error> {
    tcp(authority).await.map_err(|error| {
        let context = phrase!("net-unreachable", host = authority);
        Error::because(Cause::Unreachable, context, &*error)
    })
}

/// Opens a TCP connection, and also returns the address of our end of it.
async fn tcp(authority: &str) -> Result<(Io, Option<IpAddr>), BoxError> {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(TCP_TIMEOUT));
    connector.set_keepalive(Some(KEEP_ALIVE));
    connector.set_keepalive_interval(Some(KEEP_ALIVE));
    let uri = format!("http://{authority}").parse()?;
    let stream = connector.call(uri).await?;
    let local_address = stream.inner().local_addr().ok().map(|address| address.ip());
    Ok((Box::new(stream), local_address))
}

/// Runs the TLS handshake over `io`, and also returns whether the peer chose HTTP/2.
async fn tls(io: Io, authority: &str, config: &Arc<ClientConfig>) -> Result<(Io, bool), Error> {
    let host = match authority.rsplit_once(':') {
        Some((host, _port)) => host,
        None => authority,
    };
    // A URL has brackets around an IPv6 address, and a certificate does not.
    let host = host.trim_matches(['[', ']']);
    let name =
        ServerName::try_from(host.to_owned()).map_err(|error| tls_error(authority, &error))?;
    let connecting = TlsConnector::from(config.clone()).connect(name, TokioIo::new(io));
    let stream = connecting
        .await
        .map_err(|error| tls_error(authority, &error))?;
    let (_, session) = stream.get_ref();
    let http2 = session.alpn_protocol() == Some(b"h2");
    Ok((Box::new(TokioIo::new(stream)), http2))
}

fn tls_error(authority: &str, error: &(dyn std::error::Error + 'static)) -> Error {
    let is_untrusted = chain(error).any(|error| {
        matches!(
            error.downcast_ref(),
            Some(rustls::Error::InvalidCertificate(_))
        )
    });
    if is_untrusted {
        let context = phrase!("net-untrusted", host = authority);
        Error::because(Cause::Certificate, context, error)
    } else {
        let context = phrase!("net-handshake", host = authority);
        Error::because(Cause::Tls, context, error)
    }
}
