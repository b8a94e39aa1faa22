//! Refuses web pages and unknown secrets, and then hands each request to the part that answers it.

use std::sync::Arc;

use cam_engine::response::refusal;
use cam_host::{
    route::{self, Audience, Route},
    secrets::Token,
    text::t,
};
use cam_net::Body;
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode, header};
use hyper::body::Incoming;

use super::{control, peer::Peer};
use crate::{daemon::Daemon, mcp, panel};

/// The schemes under which a browser shows what a site or a file supplies.
const BROWSER_SCHEMES: [&str; 14] = [
    "http",
    "https",
    "ws",
    "wss",
    "ftp",
    "file",
    "filesystem",
    "blob",
    "data",
    "about",
    "ipfs",
    "ipns",
    "isolated-app",
    "chrome-untrusted",
];

/// Answers any request that reaches the engine's ports.
pub async fn handle(
    daemon: &Arc<Daemon>,
    peer: &Peer,
    request: Request<Incoming>,
) -> Response<Body> {
    if !is_local(&request, peer.ours.port()) {
        return refusal(StatusCode::FORBIDDEN, t!("refused-foreign"));
    }
    let _busy = daemon.busy();
    let path = request.uri().path().to_owned();
    let segments: Vec<&str> = path.splitn(4, '/').skip(1).collect();
    let bears = |token: Token| bearer(request.headers()).is_some_and(|offered| token.is(offered));
    match segments[..] {
        ["r", ..] => proxy(daemon, peer, request).await,
        ["hello", challenge] => control::hello(daemon, challenge, peer.ours.port()),
        ["open", ticket] if control::redeem_ticket(daemon, ticket) => {
            control::redirect_to_panel(daemon)
        }
        ["control", command] if bears(daemon.secrets.control()) => {
            control::run_command(daemon, command, request.into_body()).await
        }
        ["mcp"] if bears(daemon.secrets.mcp()) => mcp::handle(daemon, request).await,
        ["panel", token, rest] if daemon.secrets.panel().is(token) => {
            panel::handle(daemon, rest, request).await
        }
        _ => refusal(StatusCode::FORBIDDEN, t!("refused-secret")),
    }
}

async fn proxy(daemon: &Arc<Daemon>, peer: &Peer, request: Request<Incoming>) -> Response<Body> {
    let (route, target) = match route::resolve(peer.ours.port(), request.uri(), request.headers()) {
        Some((route, target)) if may_use(daemon, peer, &route) => (route, target),
        // Not 401 or 403, which an agent takes for a lapsed sign-in.
        _ => return refusal(StatusCode::NOT_FOUND, t!("refused-route")),
    };
    if let Some(port) = route::loopback_port(&target)
        && daemon.ports.lock().contains(&port)
    {
        return refusal(StatusCode::BAD_REQUEST, t!("route-loop"));
    }
    let busy = Arc::new(daemon.busy());
    daemon.engine.proxy(route, target, request, busy).await
}

fn may_use(daemon: &Daemon, peer: &Peer, route: &Route) -> bool {
    match route.audience(&daemon.secrets) {
        Some(Audience::AnyoneWithUrl) => true,
        Some(Audience::SameUser) => peer.is_same_user(),
        None => daemon.adopted_routes.lock().contains(&route.identity()),
    }
}

/// Returns whether the request cannot have come from another site's web page. Such a page can forge
/// neither `Host`, which defeats DNS rebinding, nor `Origin`.
///
/// An agent may live in a desktop app's web view. That is let through to the routes, each of which
/// still demands its secret.
fn is_local(request: &Request<Incoming>, port: u16) -> bool {
    let headers = request.headers();
    let Some(host) = headers
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
    else {
        return false;
    };
    let named = ["127.0.0.1", "localhost"]
        .iter()
        .any(|name| host.eq_ignore_ascii_case(&format!("{name}:{port}")));
    let is_for_route = request.uri().path().starts_with("/r/");
    let is_allowed = |origin: &HeaderValue| {
        *origin == format!("http://{host}") || is_for_route && is_desktop_app(origin)
    };
    named && headers.get_all(header::ORIGIN).iter().all(is_allowed)
}

/// Returns whether an origin has a scheme that an app has made up, as in `vscode-file://vscode-app`.
fn is_desktop_app(origin: &HeaderValue) -> bool {
    let origin = origin.to_str().unwrap_or_default().to_ascii_lowercase();
    let Some((scheme, _)) = origin.split_once("://") else {
        return false;
    };
    let is_scheme = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
    // Each browser has its own scheme for extensions, such as `moz-extension`.
    let is_browsers = BROWSER_SCHEMES.contains(&scheme) || scheme.contains("extension");
    !scheme.is_empty() && scheme.bytes().all(is_scheme) && !is_browsers
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    headers
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?
        .strip_prefix("Bearer ")
}
