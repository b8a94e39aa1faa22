//! Routes: base URLs on the engine, each signed for one upstream. Nothing is stored, so they
//! survive restarts.
//!
//! `/r/<signature>/<scheme>/<host>/<path>` forwards to that host.
//! `/r/<signature>/codex/backend-api/codex` forwards to whichever of OpenAI's two hosts the sign-in
//! calls for. The host is written out because some agents choose their dialect by searching the
//! base URL for it.

use std::{fmt, net::IpAddr};

use anyhow::{Result, anyhow, ensure};
use http::{HeaderMap, Uri};

use crate::{
    secrets::{Secrets, Token},
    text::t,
};

/// Some of Codex's features only work when its base URL ends like this.
const CODEX_PATH: &str = "/backend-api/codex";

/// Nothing can listen on this port. A route on it sends nothing anywhere, and still names its
/// upstream.
pub const DEAD_END_PORT: u16 = 0;

/// The provider's base URL that a route forwards to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Upstream {
    /// Codex's built-in provider, whose host depends on how the user signed in.
    Codex,
    /// A fixed base URL.
    Url {
        /// Either `http` or `https`.
        scheme: String,
        /// The host, with its port if the URL names one.
        host: String,
        /// The path and the query.
        rest: String,
    },
}

impl Upstream {
    /// Parses a base URL. A route, of this engine or another, stands for its own upstream, so that
    /// a nested agent never passes through twice.
    pub fn parse(url: &str) -> Result<Self> {
        if let Some(route) = Route::parse(url) {
            return Ok(route.upstream);
        }
        let invalid = || anyhow!(t!("route-invalid"));
        let uri: Uri = url.trim().parse().map_err(|_| invalid())?;
        let scheme = uri.scheme_str().ok_or_else(invalid)?;
        ensure!(matches!(scheme, "http" | "https"), invalid());
        let authority = uri.authority().ok_or_else(invalid)?;
        ensure!(!authority.host().is_empty(), invalid());
        ensure!(!authority.as_str().contains('@'), t!("route-credentials"));
        let has_bad_port = authority.port().is_none() && authority.as_str() != authority.host();
        ensure!(!has_bad_port, invalid());

        let mut rest = uri.path().trim_end_matches('/').to_owned();
        if let Some(query) = uri.query() {
            rest.push('?');
            rest.push_str(query);
        }
        Ok(Self::Url {
            scheme: scheme.to_owned(),
            host: authority.as_str().to_ascii_lowercase(),
            rest,
        })
    }

    /// Returns the URL that the agent would use without `cam`, or `None` if that depends on the
    /// sign-in.
    pub fn url(&self) -> Option<String> {
        match self {
            Self::Codex => None,
            Self::Url { scheme, host, rest } => Some(format!("{scheme}://{host}{rest}")),
        }
    }

    /// Returns every base URL that requests may be forwarded to.
    pub fn urls(&self) -> Vec<String> {
        match self.url() {
            Some(url) => vec![url],
            None => vec![codex_url(true), codex_url(false)],
        }
    }

    /// Returns the upstream's port, if the upstream is on this machine.
    pub fn local_port(&self) -> Option<u16> {
        loopback_port(&self.url()?.parse().ok()?)
    }

    /// Returns the part of a route that its signature covers.
    fn scope(&self) -> String {
        match self {
            Self::Codex => "codex".to_owned(),
            Self::Url { scheme, host, .. } => format!("{scheme}/{host}"),
        }
    }
}

/// Who may use a route.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Any process that knows the URL may use it.
    AnyoneWithUrl,
    /// Only this user's processes may use it. This is for a URL on a command line or in a file,
    /// which other users can read.
    SameUser,
}

impl Audience {
    fn sign(self, secrets: &Secrets, upstream: &Upstream) -> Token {
        let purpose = if self == Self::AnyoneWithUrl {
            "route"
        } else {
            "same-user route"
        };
        secrets.sign(purpose, &upstream.scope())
    }
}

/// A base URL on the engine that is signed for one upstream. It displays as that URL.
#[derive(Clone, PartialEq, Eq)]
pub struct Route {
    /// The engine's port.
    pub port: u16,
    /// Where the engine forwards the requests.
    pub upstream: Upstream,
    signature: String,
}

impl Route {
    /// Signs a route to `upstream` through the engine on `port`.
    pub fn new(secrets: &Secrets, port: u16, upstream: Upstream, audience: Audience) -> Self {
        Self {
            port,
            signature: audience.sign(secrets, &upstream).to_string(),
            upstream,
        }
    }

    /// Recognises a route by its shape, without checking its signature.
    pub fn parse(url: &str) -> Option<Self> {
        let uri: Uri = url.trim().parse().ok()?;
        let port = loopback_port(&uri)?;
        Self::from_path(port, uri.path_and_query()?.as_str()).map(|(route, _)| route)
    }

    /// Parses a route's path, and also returns all that follows the signed part.
    fn from_path(port: u16, path: &str) -> Option<(Self, &str)> {
        let (signature, scope) = path.strip_prefix("/r/")?.split_once('/')?;
        if signature.len() != Token::LENGTH {
            return None;
        }
        let (kind, after_kind) = scope.split_at(scope.find('/')?);
        let (upstream, rest) = match kind {
            "codex" => (Upstream::Codex, after_kind),
            "http" | "https" => {
                let address = &after_kind[1..];
                let host_end = address.find(['/', '?']).unwrap_or(address.len());
                let (host, rest) = address.split_at(host_end);
                let upstream = Upstream::Url {
                    scheme: kind.to_owned(),
                    host: host.to_owned(),
                    rest: rest.to_owned(),
                };
                (upstream, rest)
            }
            _ => return None,
        };
        let route = Self {
            port,
            upstream,
            signature: signature.to_owned(),
        };
        Some((route, rest))
    }

    /// Returns whether the route is on [`DEAD_END_PORT`].
    pub fn is_dead_end(&self) -> bool {
        self.port == DEAD_END_PORT
    }

    /// Returns who may use the route, or `None` if `secrets` did not sign it.
    pub fn audience(&self, secrets: &Secrets) -> Option<Audience> {
        let signed =
            |audience: &Audience| audience.sign(secrets, &self.upstream).is(&self.signature);
        [Audience::AnyoneWithUrl, Audience::SameUser]
            .into_iter()
            .find(signed)
    }

    /// Returns a hash that is the same for a route and for every request made on it.
    pub fn identity(&self) -> blake3::Hash {
        blake3::hash(format!("{}/{}", self.signature, self.upstream.scope()).as_bytes())
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = match &self.upstream {
            Upstream::Codex => CODEX_PATH,
            Upstream::Url { rest, .. } => rest,
        };
        write!(
            f,
            "http://127.0.0.1:{}/r/{}/{}{rest}",
            self.port,
            self.signature,
            self.upstream.scope()
        )
    }
}

/// Returns the route that a request claims to be on, and the URL to forward it to. The caller must
/// check the signature.
pub fn resolve(port: u16, uri: &Uri, headers: &HeaderMap) -> Option<(Route, Uri)> {
    let (route, rest) = Route::from_path(port, uri.path_and_query()?.as_str())?;
    let target = match route.upstream.url() {
        Some(url) => url,
        None => {
            let rest = rest
                .strip_prefix(CODEX_PATH)
                .filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))?;
            codex_url(headers.contains_key("chatgpt-account-id")) + rest
        }
    };
    Some((route, target.parse().ok()?))
}

/// Returns the base URL of Codex's built-in provider, for a ChatGPT sign-in or for an API key.
pub fn codex_url(chatgpt_sign_in: bool) -> String {
    let (variable, default) = if chatgpt_sign_in {
        (
            "CAM_CODEX_CHATGPT_URL",
            "https://chatgpt.com/backend-api/codex",
        )
    } else {
        ("CAM_CODEX_API_URL", "https://api.openai.com/v1")
    };
    match std::env::var(variable) {
        Ok(url) => url.trim_end_matches('/').to_owned(),
        Err(_) => default.to_owned(),
    }
}

/// Hides the signature of any route in `text`.
pub fn redact(text: &str) -> String {
    let signed = |part: &str| {
        part.get(..Token::LENGTH)
            .is_some_and(|head| head.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    let hide = |part: &str| {
        if signed(part) {
            format!("…{}", &part[Token::LENGTH..])
        } else {
            part.to_owned()
        }
    };
    text.split("/r/").map(hide).collect::<Vec<_>>().join("/r/")
}

/// Returns the port of `uri`, if it names this machine.
pub fn loopback_port(uri: &Uri) -> Option<u16> {
    let host = uri.host()?.trim_matches(['[', ']']);
    let local = host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    if local { uri.port_u16() } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(secrets: &Secrets, url: &str) -> String {
        Route::new(
            secrets,
            9,
            Upstream::parse(url).unwrap(),
            Audience::AnyoneWithUrl,
        )
        .to_string()
    }

    fn target(secrets: &Secrets, url: &str, headers: &HeaderMap) -> Option<String> {
        let (route, target) = resolve(9, &url.parse().unwrap(), headers)?;
        route.audience(secrets).map(|_| target.to_string())
    }

    #[test]
    fn a_route_forwards_to_its_upstream_and_stands_for_it() {
        let secrets = Secrets::random();
        for (url, suffix, expected) in [
            (
                "https://API.example.com",
                "/v1/messages?beta=true",
                "https://api.example.com/v1/messages?beta=true",
            ),
            (
                " http://[::1]:8080/a%20b/v1/ ",
                "/models/m:count",
                "http://[::1]:8080/a%20b/v1/models/m:count",
            ),
            (
                "https://example.com/openai?api-version=1",
                "",
                "https://example.com/openai?api-version=1",
            ),
        ] {
            let made = route(&secrets, url);
            assert_eq!(
                target(&secrets, &format!("{made}{suffix}"), &HeaderMap::new()).unwrap(),
                expected
            );
            assert_eq!(route(&secrets, &made), made);
        }
    }

    #[test]
    fn a_signature_covers_one_host() {
        let secrets = Secrets::random();
        let made = route(&secrets, "https://example.com");
        for url in [
            made.replace("https/", "http/"),
            format!("{made}.example.net/"),
            format!("{made}@example.net/"),
            format!("{made}:8443/"),
            route(&Secrets::random(), "https://example.com"),
        ] {
            assert_eq!(target(&secrets, &url, &HeaderMap::new()), None, "{url}");
        }
    }

    #[test]
    fn codex_goes_where_its_sign_in_belongs() {
        let secrets = Secrets::random();
        let url = format!(
            "{}/responses",
            Route::new(&secrets, 9, Upstream::Codex, Audience::SameUser)
        );
        let mut headers = HeaderMap::new();
        assert_eq!(
            target(&secrets, &url, &headers).unwrap(),
            codex_url(false) + "/responses"
        );
        assert_eq!(
            target(
                &secrets,
                &url.replace("/responses", "@example.net"),
                &headers
            ),
            None
        );
        headers.insert("chatgpt-account-id", "a".parse().unwrap());
        assert_eq!(
            target(&secrets, &url, &headers).unwrap(),
            codex_url(true) + "/responses"
        );
    }

    #[test]
    fn refuses_what_is_no_base_url() {
        for url in [
            "",
            "example.com",
            "ftp://example.com",
            "https://",
            "http://a:99999",
            "https://me:pw@example.com",
        ] {
            assert!(Upstream::parse(url).is_err(), "{url}");
        }
    }
}
