//! Asks a proxy that we are connected to for a tunnel, by HTTP `CONNECT` or SOCKS.

use std::{
    future::{Ready, ready},
    task::{Context, Poll},
};

use bytes::Bytes;
use cam_strings::phrase;
use http::{HeaderMap, Request, StatusCode, Uri, header};
use http_body_util::Empty;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5};
use tower_service::Service;

use crate::{
    BoxError, Cause, Error,
    hop::{Protocol, Proxy},
    stream::Io,
};

/// Turns `io`, a connection to `proxy`, into a tunnel to `authority`, which is the upstream's `host:port`.
pub async fn tunnel(io: Io, proxy: &Proxy, authority: &str) -> Result<Io, Error> {
    let opened = if proxy.speaks_http() {
        connect(io, proxy, authority).await
    } else {
        socks(io, proxy, authority).await
    };
    opened.map_err(|error| match error.downcast::<Error>() {
        Ok(our_error) => *our_error,
        Err(error) => Error::because(
            Cause::Proxy,
            phrase!(
                "net-proxy-declined",
                proxy = proxy.to_string(),
                host = authority
            ),
            &*error,
        ),
    })
}

/// Makes the error for a proxy's 407 response, given that response's headers.
pub fn refused_credentials(proxy: &Proxy, headers: &HeaderMap) -> Error {
    let challenges: Vec<&str> = headers
        .get_all(header::PROXY_AUTHENTICATE)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .collect();
    let offers_basic = challenges
        .iter()
        .any(|challenge| challenge.to_ascii_lowercase().contains("basic"));
    if !challenges.is_empty() && !offers_basic {
        let methods: Vec<_> = challenges
            .iter()
            .filter_map(|challenge| challenge.split(' ').next())
            .collect();
        let methods = methods.join("/");
        let message = phrase!(
            "net-proxy-other-method",
            proxy = proxy.to_string(),
            methods = methods
        );
        return Error::new(Cause::Proxy, message);
    }
    let problem = if proxy.credentials.is_some() {
        "net-proxy-refused-credentials"
    } else {
        "net-proxy-wants-credentials"
    };
    Error::new(
        Cause::ProxyCredentials,
        phrase!(problem, proxy = proxy.to_string()),
    )
}

async fn connect(io: Io, proxy: &Proxy, authority: &str) -> Result<Io, BoxError> {
    let mut request = Request::connect(authority).header(header::HOST, authority);
    if let Some(authorization) = proxy.authorization() {
        request = request.header(header::PROXY_AUTHORIZATION, authorization);
    }
    // Some small proxies match header names by case.
    let (mut sender, connection) = hyper::client::conn::http1::Builder::new()
        .title_case_headers(true)
        .handshake(io)
        .await?;
    tokio::spawn(connection.with_upgrades());
    let request = request.body(Empty::<Bytes>::new())?;
    let response = sender.send_request(request).await?;
    match response.status() {
        status if status.is_success() => Ok(Box::new(hyper::upgrade::on(response).await?)),
        StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
            Err(refused_credentials(proxy, response.headers()).into())
        }
        status => Err(phrase!("net-answered", status = status.to_string()).into()),
    }
}

/// Names are left to the proxy wherever the protocol allows: a network that needs one often cannot resolve them.
async fn socks(io: Io, proxy: &Proxy, authority: &str) -> Result<Io, BoxError> {
    let target: Uri = format!("http://{authority}").parse()?;
    let unused_address = Uri::default();
    let connected = AlreadyOpen(Some(io));
    if proxy.protocol != Protocol::Socks5 {
        let mut socks =
            SocksV4::new(unused_address, connected).local_dns(proxy.protocol == Protocol::Socks4);
        return Ok(socks.call(target).await?);
    }
    let mut socks = SocksV5::new(unused_address, connected);
    if let Some((user, password)) = proxy.credentials.clone() {
        socks = socks.with_auth(user, password);
    }
    Ok(socks.call(target).await?)
}

/// Hands our connection to a handshake that expects to open its own.
struct AlreadyOpen(Option<Io>);

impl Service<Uri> for AlreadyOpen {
    type Response = Io;
    type Error = &'static str;
    type Future = Ready<Result<Io, Self::Error>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        ready(self.0.take().ok_or("the connection is in use"))
    }
}
