//! Decides what the agent gets of an upstream's redirect.
//!
//! A redirect passes through as it came, with two exceptions. An agent that follows one sends its
//! own body again, so it must stay on the route if that body holds something hidden. And a location
//! such as `/v2/responses` would lead a model request to the engine's root, without the route's secret.

use cam_core::{formats::Format, phrase};
use cam_host::{
    route::{Route, Upstream},
    t,
};
use cam_net::Body;
use http::{HeaderValue, Method, Response, StatusCode, Uri, header, request::Parts};
use hyper::ext::ReasonPhrase;
use url::{Position, Url};

use super::logbook::Logbook;
use crate::{Engine, response::refusal};

/// How a request reached the engine. It is kept among the request's extensions.
#[derive(Clone)]
pub struct Arrival {
    pub route: Route,
    /// Whether the agent offered to switch protocols, even if the offer was not passed on.
    pub offers_upgrade: bool,
}

/// A redirect that the agent must not get, since it would carry something hidden past the engine.
pub struct Detour {
    /// The origin that it leads to. The rest of its URL may hold a credential.
    origin: String,
}

impl Engine {
    /// Adjusts a response if it is a redirect. `holds_hidden` tells whether something hidden was kept
    /// out of the request's body.
    pub(super) fn steer_redirect<B>(
        &self,
        request: &Parts,
        holds_hidden: bool,
        response: &mut Response<B>,
    ) -> Result<(), Detour> {
        let status = response.status();
        if !status.is_redirection() {
            return Ok(());
        }
        let Some(location) = response.headers().get(header::LOCATION) else {
            return Ok(());
        };
        let location = String::from_utf8_lossy(location.as_bytes());
        let arrival: &Arrival = request.extensions.get().expect("`proxy` has added it");

        // After a 303, every client asks without a body.
        let may_resend_hidden = holds_hidden && status != StatusCode::SEE_OTHER;
        // A handshake has no body, but any message on the socket that it opens could hold a file.
        let may_open_socket = arrival.offers_upgrade && self.is_anything_hidden();
        let must_stay = may_resend_hidden || may_open_socket;
        let loses_secret = is_model_request(request) && is_root_relative(&location);
        if !must_stay && !loses_secret {
            return Ok(());
        }

        let Some(target) = resolve(&request.uri, &location) else {
            let origin = "?".to_owned();
            return if must_stay {
                Err(Detour { origin })
            } else {
                Ok(())
            };
        };
        if let Some(path) = path_on_route(&arrival.route, &request.uri, &target) {
            set_location(response, &path);
        } else if !must_stay {
            set_location(response, target.as_str());
        } else if request.method == Method::POST && matches!(status.as_u16(), 301 | 302) {
            // Most clients follow these with a GET, but they may post again. A 303 leaves no choice.
            *response.status_mut() = StatusCode::SEE_OTHER;
            response.extensions_mut().remove::<ReasonPhrase>();
        } else {
            let origin = target.origin().ascii_serialization();
            return Err(Detour { origin });
        }
        Ok(())
    }
}

impl Detour {
    /// Logs the refusal, and returns the error for the agent. Its status invites no retry.
    pub fn refuse(self, logbook: Option<&Logbook>) -> Response<Body> {
        let status = StatusCode::BAD_REQUEST;
        let origin = self.origin;
        tracing::warn!(origin, "a redirect was refused, since something is hidden");
        let message = t!("redirect-refused", origin = origin.as_str());
        if let Some(logbook) = logbook {
            logbook.fail(status.as_u16(), phrase!("own-redirect", origin = origin));
        }
        refusal(status, message)
    }
}

fn is_model_request(request: &Parts) -> bool {
    request.method == Method::POST && Format::of_path(request.uri.path()).is_some()
}

fn is_root_relative(location: &str) -> bool {
    location.starts_with('/') && !location.starts_with("//")
}

/// Returns the URL that a location means to the upstream. A WebSocket's is given as that of its handshake.
fn resolve(request: &Uri, location: &str) -> Option<Url> {
    let mut target = Url::parse(&request.to_string()).ok()?.join(location).ok()?;
    match target.scheme() {
        "ws" => target.set_scheme("http").ok()?,
        "wss" => target.set_scheme("https").ok()?,
        _ => {}
    }
    Some(target)
}

/// Returns the path on the engine at which the request's route forwards to `target`, if it has one.
/// It never leads to another origin, which would be given the agent's credentials.
fn path_on_route(route: &Route, request: &Uri, target: &Url) -> Option<String> {
    let mut root = route.clone();
    if let Upstream::Url { rest, .. } = &mut root.upstream {
        rest.clear();
    }
    // Codex's route has two upstreams, and reaches only what lies under their base URLs.
    let request = request.to_string();
    let mut bases = root.upstream.urls().into_iter();
    let base = Url::parse(&bases.find(|base| request.starts_with(base))?).ok()?;
    if base.origin() != target.origin() {
        return None;
    }
    let rest = &target[Position::BeforePath..Position::AfterQuery];
    let rest = rest.strip_prefix(base.path().trim_end_matches('/'))?;
    if !rest.starts_with('/') {
        return None;
    }
    // Without a host, it suits the agent under whichever name that knows the engine.
    let root: Uri = root.to_string().parse().ok()?;
    Some(format!("{}{rest}", root.path()))
}

fn set_location<B>(response: &mut Response<B>, location: &str) {
    let location = HeaderValue::from_str(location).expect("a URL has no control characters");
    response.headers_mut().insert(header::LOCATION, location);
}
