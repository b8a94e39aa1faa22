//! Carries requests between agents and upstreams. Those for a model go through an exchange, and the
//! rest pass through as they are, less what is hidden.

mod challenge;
mod coding;
mod driver;
mod headers;
mod http;
mod logbook;
mod outgoing;
mod passing;
mod redirects;
mod relayed;
mod request_body;
mod screened;
mod socket;
mod tunnel;
mod unsent;
mod waiting;

use std::sync::Arc;

use ::http::{Method, Request, Response, StatusCode, Uri};
use cam_api::Bypass;
use cam_core::formats::Format;
use cam_core::phrase;
use cam_host::{
    route::Route,
    text::{t, translate},
};
use cam_net::Body;
use coding::Encoding;
use headers::Upgrade;
use hyper::body::{Body as _, Incoming};
use logbook::bypassed;
use redirects::Arrival;
use tunnel::Protocol;

use crate::{Busy, Engine, response::refusal};

impl Engine {
    /// Takes an agent's request on `route` to `target`, and returns the response for the agent.
    pub async fn proxy(
        self: &Arc<Self>,
        route: Route,
        target: Uri,
        mut request: Request<Incoming>,
        busy: Busy,
    ) -> Response<Body> {
        if request.headers().contains_key(unsent::HEADER) {
            return self.take_unsent(request).await;
        }
        *request.uri_mut() = target;
        let format = Format::of_path(request.uri().path());
        let is_anything_hidden = self.is_anything_hidden();
        let needs_screen = is_anything_hidden && screened::may_hold_files(&request);
        let upgrade = Upgrade::of(&request);
        request.extensions_mut().insert(Arrival {
            route,
            offers_upgrade: !matches!(upgrade, Upgrade::None),
        });
        match (upgrade, format) {
            (Upgrade::WebSocket, Some(Format::Responses)) => {
                return self.open_socket(request, busy).await;
            }
            (Upgrade::WebSocket, None) if !needs_screen => {
                return self.tunnel(request, Protocol::WebSocket, busy).await;
            }
            (Upgrade::Other, None) if !is_anything_hidden => {
                return self.tunnel(request, Protocol::Unknown, busy).await;
            }
            // An upgrade is only an offer. Taking it would carry bytes past the engine.
            _ => headers::decline_upgrade(request.headers_mut()),
        }
        let mut report = bypassed(Bypass::OtherPath, request.body().size_hint().lower());
        if let (&Method::POST, Some(format)) = (request.method(), format) {
            let cause = match (Encoding::of(request.headers()), self.store.get()) {
                (Some(encoding), Ok(store)) => {
                    return self
                        .exchange_over_http(request, format, encoding, store, busy)
                        .await;
                }
                (None, _) => phrase!("body-unknown-encoding"),
                (_, Err(error)) => error.phrase(),
            };
            tracing::warn!(%cause, "a request goes out unread");
            report.bypass = Some(Bypass::Failed);
            report.bypass_cause = Some(cause);
        }
        if needs_screen {
            return self.forward_screened(request, report, busy).await;
        }
        self.forward(request, report, busy).await
    }
}

/// Agents retry after a 502, and show its message.
fn unreachable_upstream(error: &cam_net::Error) -> Response<Body> {
    tracing::warn!(%error, "the upstream cannot be reached");
    refusal(
        StatusCode::BAD_GATEWAY,
        t!("upstream-unreachable", cause = translate(&error.phrase())),
    )
}
