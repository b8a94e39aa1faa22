//! The engine's front door: refuses web pages and unknown secrets, then hands each request to its part.

use std::sync::Arc;

use cam_net::Body;
use http::{HeaderMap, Request, Response, StatusCode, header};
use hyper::body::Incoming;

use super::{Daemon, control, peer::Peer};
use crate::{
    home::Token,
    mcp, panel,
    response::refusal,
    route::{self, Access},
    text::t,
};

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
        ["open", ticket] if control::redeem(daemon, ticket) => control::to_panel(daemon),
        ["control", order] if bears(daemon.secrets.control()) => {
            control::obey(daemon, order, request).await
        }
        ["mcp"] if bears(daemon.secrets.mcp()) => mcp::handle(daemon, request).await,
        ["panel", token, rest] if daemon.secrets.panel().is(token) => {
            panel::handle(daemon, rest, request).await
        }
        _ => refusal(StatusCode::FORBIDDEN, t!("refused-secret")),
    }
}

async fn proxy(daemon: &Arc<Daemon>, peer: &Peer, request: Request<Incoming>) -> Response<Body> {
    let routed = route::resolve(peer.ours.port(), request.uri(), request.headers());
    let allowed = routed.filter(|(route, _)| match route.access(&daemon.secrets) {
        Some(Access::Secret) => true,
        Some(Access::SameUser) => peer.is_same_user(),
        None => daemon.adopted.lock().contains(&route.identity()),
    });
    match allowed {
        // Not 401 or 403, which an agent takes for a lapsed sign-in.
        None => refusal(StatusCode::NOT_FOUND, t!("refused-route")),
        Some((_, target))
            if route::loopback_port(&target)
                .is_some_and(|port| daemon.ports.lock().contains(&port)) =>
        {
            refusal(StatusCode::BAD_REQUEST, t!("route-loop"))
        }
        Some((_, target)) => {
            daemon
                .engine
                .proxy(target, request, Arc::new(daemon.busy()))
                .await
        }
    }
}

/// A web page cannot forge `Host` (which defeats DNS rebinding) or `Origin`.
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
