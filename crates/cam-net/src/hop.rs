//! One way to an upstream: directly, or through one proxy.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::HeaderValue;
use proxy_watch::{ProxyEndpoint, ProxyScheme, ProxyStep};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Hop {
    Direct,
    Through(Proxy),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Proxy {
    pub protocol: Protocol,
    /// `host:port`
    pub authority: String,
    pub credentials: Option<(String, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Protocol {
    Http,
    Https,
    Socks4,
    Socks4a,
    Socks5,
}

impl Hop {
    pub fn through(endpoint: &ProxyEndpoint) -> Self {
        let protocol = match endpoint.scheme_hint {
            Some(ProxyScheme::Https) => Protocol::Https,
            Some(ProxyScheme::Socks4) => Protocol::Socks4,
            Some(ProxyScheme::Socks4a) => Protocol::Socks4a,
            Some(ProxyScheme::Socks5 | ProxyScheme::Socks5h) => Protocol::Socks5,
            _ => Protocol::Http,
        };
        let credentials = endpoint.auth.as_ref().map(|auth| {
            (
                auth.username().into(),
                auth.password().unwrap_or_default().into(),
            )
        });
        Self::Through(Proxy {
            protocol,
            authority: endpoint.authority(),
            credentials,
        })
    }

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
        if let (Self::Through(proxy), Some(credentials)) = (&mut self, credentials)
            && proxy
                .credentials
                .as_ref()
                .is_none_or(|(_, password)| password.is_empty())
        {
            let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
            proxy.credentials = Some((user.into(), password.into()));
        }
        self
    }
}

impl Proxy {
    pub fn speaks_http(&self) -> bool {
        matches!(self.protocol, Protocol::Http | Protocol::Https)
    }

    /// The value for `Proxy-Authorization`.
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

/// Without the credentials.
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
