//! Refuses web pages and unknown secrets, and then hands each request to the part that answers it.

use std::sync::Arc;

use cam_engine::response::refusal;
use cam_host::{
    route::{self, Audience, Route},
    secrets::Token,
    text::t,
};
use cam_net::Body;
use http::{HeaderMap, Request, Response, StatusCode, header};
use hyper::body::Incoming;

use super::{control, peer::Peer};
use crate::{daemon::Daemon, mcp, panel};

/// Answers any request that reaches the engine's ports.
pub async fn handle(
    daemon: &Arc<Daemon>,
    peer: &Peer,
    request: Request<Incoming>,
) -> Response<Body> {
    if !is_local(request.headers(), peer.ours.port()) {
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
    let target = match route::resolve(peer.ours.port(), request.uri(), request.headers()) {
        Some((route, target)) if may_use(daemon, peer, &route) => target,
        // Not 401 or 403, which an agent takes for a lapsed sign-in.
        _ => return refusal(StatusCode::NOT_FOUND, t!("refused-route")),
    };
    if let Some(port) = route::loopback_port(&target)
        && daemon.ports.lock().contains(&port)
    {
        return refusal(StatusCode::BAD_REQUEST, t!("route-loop"));
    }
    let busy = Arc::new(daemon.busy());
    daemon.engine.proxy(target, request, busy).await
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
fn is_local(headers: &HeaderMap, port: u16) -> bool {
    let Some(host) = headers
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
    else {
        return false;
    };
    let named = ["127.0.0.1", "localhost"]
        .iter()
        .any(|name| host.eq_ignore_ascii_case(&format!("{name}:{port}")));
    named
        && headers
            .get_all(header::ORIGIN)
            .iter()
            .all(|origin| *origin == format!("http://{host}"))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    headers
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?
        .strip_prefix("Bearer ")
}
