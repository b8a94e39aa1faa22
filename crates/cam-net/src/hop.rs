//! One way to an upstream: directly, or through one proxy.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::HeaderValue;
use proxy_watch::{ProxyEndpoint, ProxyScheme, ProxyStep};

/// One way to reach an upstream.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Hop {
    /// The connection goes straight to the upstream.
    Direct,
    /// The connection goes through this proxy.
    Through(Proxy),
}

/// A proxy server, and how to log in to it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Proxy {
    /// The protocol that the proxy speaks.
    pub protocol: Protocol,
    /// The proxy's `host:port`.
    pub authority: String,
    /// The user name and the password.
    pub credentials: Option<(String, String)>,
}

/// A protocol for talking to a proxy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Protocol {
    /// The proxy speaks plain HTTP.
    Http,
    /// The proxy speaks HTTP inside TLS.
    Https,
    /// The proxy speaks SOCKS4, so we resolve host names ourselves.
    Socks4,
    /// The proxy speaks SOCKS4a, and resolves host names.
    Socks4a,
    /// The proxy speaks SOCKS5, and resolves host names.
    Socks5,
}

impl Hop {
    /// Makes the hop through `endpoint`, which is taken for an HTTP proxy unless it names another scheme.
    pub fn through(endpoint: &ProxyEndpoint) -> Self {
        let protocol = match endpoint.scheme_hint {
            Some(ProxyScheme::Https) => Protocol::Https,
            Some(ProxyScheme::Socks4) => Protocol::Socks4,
            Some(ProxyScheme::Socks4a) => Protocol::Socks4a,
            Some(ProxyScheme::Socks5 | ProxyScheme::Socks5h) => Protocol::Socks5,
            _ => Protocol::Http,
        };
        let credentials = endpoint.auth.as_ref().map(|auth| {
            let password = auth.password().unwrap_or_default();
            (auth.username().to_owned(), password.to_owned())
        });
        Self::Through(Proxy {
            protocol,
            authority: endpoint.authority(),
            credentials,
        })
    }

    /// Converts one entry of the list that a PAC script or the system's settings give.
    pub fn of_step(step: &ProxyStep) -> Self {
        let Some(endpoint) = step.endpoint().cloned() else {
            return Self::Direct;
        };
        // The step knows the protocol even where the setting it came from named none.
        match step.scheme().and_then(|scheme| scheme.parse().ok()) {
            Some(scheme) => Self::through(&endpoint.with_scheme_hint(scheme)),
            None => Self::through(&endpoint),
        }
    }

    /// Gives `user:password` to a proxy that has no password of its own.
    pub fn or_credentials(mut self, credentials: Option<&str>) -> Self {
        if let Self::Through(proxy) = &mut self
            && !proxy.has_password()
            && let Some(credentials) = credentials
        {
            let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
            proxy.credentials = Some((user.into(), password.into()));
        }
        self
    }
}

impl Proxy {
    fn has_password(&self) -> bool {
        match &self.credentials {
            Some((_, password)) => !password.is_empty(),
            None => false,
        }
    }

    /// Returns whether this is an HTTP or HTTPS proxy, as opposed to a SOCKS one.
    pub fn speaks_http(&self) -> bool {
        matches!(self.protocol, Protocol::Http | Protocol::Https)
    }

    /// Returns the value for `Proxy-Authorization`, if there are credentials.
    pub fn authorization(&self) -> Option<HeaderValue> {
        let (user, password) = self.credentials.as_ref()?;
        let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
        let mut value = HeaderValue::try_from(format!("Basic {encoded}")).ok()?;
        value.set_sensitive(true);
        Some(value)
    }
}

impl fmt::Display for Hop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Direct => f.write_str("direct"),
            Self::Through(proxy) => proxy.fmt(f),
        }
    }
}

/// A proxy displays as its URL without the credentials.
impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = match self.protocol {
            Protocol::Http => "http",
            Protocol::Https => "https",
            Protocol::Socks4 => "socks4",
            Protocol::Socks4a => "socks4a",
            Protocol::Socks5 => "socks5",
        };
        write!(f, "{scheme}://{}", self.authority)
    }
}
