//! Opens connections over one hop: TCP, then the proxy's handshake, then TLS.

use std::{
    net::IpAddr,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::{Duration, Instant},
};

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

/// For TCP alone, shared among a name's addresses, so that a dead proxy leaves time for the next.
const TCP_TIMEOUT: Duration = Duration::from_secs(15);
/// For all the steps together. The answer is not timed: the agent knows how long it wants to wait.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A ping may queue behind megabytes of upload on a slow line.
const PING_TIMEOUT: Duration = Duration::from_secs(60);
/// Long enough to span the user's reading and typing between turns.
const IDLE_TIMEOUT: Duration = Duration::from_secs(240);
pub const MAX_IDLE_PER_HOST: usize = 8;

#[derive(Clone)]
pub struct Connector {
    pub hop: Hop,
    /// Upgrades exist only in HTTP/1.1, and pass a proxy only in a tunnel.
    pub upgrade: bool,
    pub trust: Arc<Trust>,
}

impl Connector {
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

    /// The proxy that is handed requests for `target` in the clear, since most refuse a tunnel to a plain HTTP port.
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
        let (mut io, from) = match &self.hop {
            Hop::Direct => tcp(&authority).await.map_err(|error| {
                Error::because(
                    Cause::Unreachable,
                    format_args!("cannot reach {authority}"),
                    &*error,
                )
            })?,
            Hop::Through(proxy) => {
                let (io, from) = self.reach(proxy).await?;
                (
                    if forwarded {
                        io
                    } else {
                        tunnel(io, proxy, &authority).await?
                    },
                    from,
                )
            }
        };
        let mut http2 = false;
        if is_https(target) {
            let trust = self.trust.loaded().await?;
            (io, http2) = tls(
                io,
                &authority,
                if self.upgrade {
                    &trust.http1_only
                } else {
                    &trust.any_version
                },
            )
            .await?;
        }
        Ok(Stream {
            io,
            http2,
            forwarded,
            opened: Opened {
                at: Instant::now(),
                from,
            },
            stall: Default::default(),
        })
    }

    async fn reach(&self, proxy: &Proxy) -> Result<(Io, Option<IpAddr>), Error> {
        let (mut io, from) = tcp(&proxy.authority).await.map_err(|error| {
            Error::because(
                Cause::Proxy,
                format_args!("cannot reach the proxy {proxy}"),
                &*error,
            )
        })?;
        if proxy.protocol == Protocol::Https {
            (io, _) = tls(io, &proxy.authority, &self.trust.loaded().await?.http1_only).await?;
        }
        Ok((io, from))
    }

    fn timed_out(&self, target: &Uri) -> Error {
        let silence = format!(
            "no answer from {} in {} s",
            authority(target),
            CONNECT_TIMEOUT.as_secs()
        );
        match &self.hop {
            Hop::Direct => Error::new(Cause::Unreachable, silence),
            Hop::Through(proxy) => {
                Error::new(Cause::Proxy, format!("{silence} through the proxy {proxy}"))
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
            let opening = tokio::time::timeout(CONNECT_TIMEOUT, connector.open(&target));
            opening
                .await
                .unwrap_or_else(|_| Err(connector.timed_out(&target)))
        })
    }
}

fn is_https(target: &Uri) -> bool {
    target.scheme_str() == Some("https")
}

/// `host:port`, with the port spelled out and no user name.
pub fn authority(target: &Uri) -> String {
    let port = target
        .port_u16()
        .unwrap_or(if is_https(target) { 443 } else { 80 });
    format!("{}:{port}", target.host().unwrap_or_default())
}

async fn tcp(authority: &str) -> Result<(Io, Option<IpAddr>), BoxError> {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(TCP_TIMEOUT));
    connector.set_keepalive(Some(KEEP_ALIVE));
    connector.set_keepalive_interval(Some(KEEP_ALIVE));
    let stream = connector
        .call(format!("http://{authority}").parse()?)
        .await?;
    let from = stream.inner().local_addr().ok().map(|address| address.ip());
    Ok((Box::new(stream), from))
}

/// Also returns whether the peer chose HTTP/2.
async fn tls(io: Io, authority: &str, config: &Arc<ClientConfig>) -> Result<(Io, bool), Error> {
    let failed = |error: &(dyn std::error::Error + 'static)| {
        if chain(error).any(|error| {
            matches!(
                error.downcast_ref(),
                Some(rustls::Error::InvalidCertificate(_))
            )
        }) {
            Error::because(
                Cause::Certificate,
                format_args!("the certificate of {authority} is not trusted"),
                error,
            )
        } else {
            Error::because(
                Cause::Tls,
                format_args!("the TLS handshake with {authority} failed"),
                error,
            )
        }
    };
    let host = authority
        .rsplit_once(':')
        .map_or(authority, |(host, _)| host)
        .trim_matches(['[', ']']);
    let name = ServerName::try_from(host.to_owned()).map_err(|error| failed(&error))?;
    let connecting = TlsConnector::from(config.clone()).connect(name, TokioIo::new(io));
    let stream = connecting.await.map_err(|error| failed(&error))?;
    let http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
    Ok((Box::new(TokioIo::new(stream)), http2))
}
