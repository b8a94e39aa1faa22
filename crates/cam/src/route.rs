//! Routes: base URLs on the engine, each signed for one upstream. Nothing is stored, so they survive restarts.
//!
//! `/r/<signature>/<scheme>/<host>/<path>` forwards to that host. `/r/<signature>/codex/backend-api/codex` forwards to
//! whichever of OpenAI's two hosts the sign-in calls for. The host is spelt out because some agents choose their
//! dialect by searching the base URL for it.

use std::{fmt, net::IpAddr};

use anyhow::{Result, anyhow, ensure};
use http::{HeaderMap, Uri};

use crate::{
    home::{Secrets, Token},
    text::t,
};

/// Some of Codex's features only work when its base URL ends like this.
const CODEX_PATH: &str = "/backend-api/codex";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Upstream {
    /// Codex's built-in provider.
    Codex,
    /// `rest` is the path and the query.
    Url {
        scheme: String,
        host: String,
        rest: String,
    },
}

impl Upstream {
    /// A route, this engine's or another's, stands for its own upstream: a nested agent never passes through twice.
    pub fn parse(url: &str) -> Result<Self> {
        if let Some(route) = Route::parse(url) {
            return Ok(route.upstream);
        }
        let invalid = || anyhow!(t!("route-invalid"));
        let uri: Uri = url.trim().parse().map_err(|_| invalid())?;
        let scheme = uri
            .scheme_str()
            .filter(|scheme| matches!(*scheme, "http" | "https"))
            .ok_or_else(invalid)?;
        let host = uri
            .authority()
            .filter(|authority| !authority.host().is_empty())
            .ok_or_else(invalid)?;
        ensure!(!host.as_str().contains('@'), t!("route-credentials"));
        ensure!(
            host.port().is_some() || host.as_str() == host.host(),
            invalid()
        );
        let query = uri
            .query()
            .map_or(String::new(), |query| format!("?{query}"));
        let rest = format!("{}{query}", uri.path().trim_end_matches('/'));
        Ok(Self::Url {
            scheme: scheme.to_owned(),
            host: host.as_str().to_ascii_lowercase(),
            rest,
        })
    }

    /// Where the agent would go by itself. `None` when that depends on the sign-in.
    pub fn url(&self) -> Option<String> {
        match self {
            Self::Codex => None,
            Self::Url { scheme, host, rest } => Some(format!("{scheme}://{host}{rest}")),
        }
    }

    /// Everywhere it may go.
    pub fn urls(&self) -> Vec<String> {
        self.url()
            .map_or_else(|| [true, false].map(codex_url).into(), |url| vec![url])
    }

    /// The port, if it is on this machine.
    pub fn local_port(&self) -> Option<u16> {
        loopback_port(&self.url()?.parse().ok()?)
    }

    /// What a signature covers.
    fn scope(&self) -> String {
        match self {
            Self::Codex => "codex".to_owned(),
            Self::Url { scheme, host, .. } => format!("{scheme}/{host}"),
        }
    }
}

/// Who may use a route.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Whoever knows it.
    Secret,
    /// Only this user's processes: it has to stand on a command line, which other users can read.
    SameUser,
}

impl Access {
    fn sign(self, secrets: &Secrets, upstream: &Upstream) -> Token {
        let purpose = if self == Self::Secret {
            "route"
        } else {
            "same-user route"
        };
        secrets.sign(purpose, &upstream.scope())
    }
}

/// Displays as its URL.
#[derive(Clone, PartialEq, Eq)]
pub struct Route {
    pub port: u16,
    pub upstream: Upstream,
    signature: String,
}

impl Route {
    pub fn new(secrets: &Secrets, port: u16, upstream: Upstream, access: Access) -> Self {
        Self {
            port,
            signature: access.sign(secrets, &upstream).to_string(),
            upstream,
        }
    }

    /// Recognises a route by its shape alone.
    pub fn parse(url: &str) -> Option<Self> {
        let uri: Uri = url.trim().parse().ok()?;
        let port = loopback_port(&uri)?;
        Self::from_path(port, uri.path_and_query()?.as_str()).map(|(route, _)| route)
    }

    /// Also gives all that follows the signed part.
    fn from_path(port: u16, path: &str) -> Option<(Self, &str)> {
        let (signature, scope) = path.strip_prefix("/r/")?.split_once('/')?;
        let (kind, rest) = scope.split_at(scope.find('/')?);
        let (upstream, rest) = match kind {
            "codex" => (Upstream::Codex, rest),
            "http" | "https" => {
                let (host, rest) =
                    rest[1..].split_at(rest[1..].find(['/', '?']).unwrap_or(rest.len() - 1));
                (
                    Upstream::Url {
                        scheme: kind.to_owned(),
                        host: host.to_owned(),
                        rest: rest.to_owned(),
                    },
                    rest,
                )
            }
            _ => return None,
        };
        (signature.len() == Token::LENGTH).then(|| {
            (
                Self {
                    port,
                    upstream,
                    signature: signature.to_owned(),
                },
                rest,
            )
        })
    }

    /// `None` if `secrets` did not sign it.
    pub fn access(&self, secrets: &Secrets) -> Option<Access> {
        let signed = |access: &Access| access.sign(secrets, &self.upstream).is(&self.signature);
        [Access::Secret, Access::SameUser].into_iter().find(signed)
    }

    /// Equal for a route and for every request made on it.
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

/// The route that a request claims to be on, and the URL that it stands for. The caller checks the signature.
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

/// The base URL of Codex's built-in provider.
pub fn codex_url(chatgpt_sign_in: bool) -> String {
    let (variable, default) = match chatgpt_sign_in {
        true => (
            "CAM_CODEX_CHATGPT_URL",
            "https://chatgpt.com/backend-api/codex",
        ),
        false => ("CAM_CODEX_API_URL", "https://api.openai.com/v1"),
    };
    std::env::var(variable).map_or(default.to_owned(), |url| {
        url.trim_end_matches('/').to_owned()
    })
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

/// The port, if `uri` names this machine.
pub fn loopback_port(uri: &Uri) -> Option<u16> {
    let host = uri.host()?.trim_matches(['[', ']']);
    let local = host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    uri.port_u16().filter(|_| local)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(secrets: &Secrets, url: &str) -> String {
        Route::new(secrets, 9, Upstream::parse(url).unwrap(), Access::Secret).to_string()
    }

    fn target(secrets: &Secrets, url: &str, headers: &HeaderMap) -> Option<String> {
        let (route, target) = resolve(9, &url.parse().unwrap(), headers)?;
        route.access(secrets).map(|_| target.to_string())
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
            Route::new(&secrets, 9, Upstream::Codex, Access::SameUser)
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
