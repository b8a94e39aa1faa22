//! Carries requests between agents and upstreams. Those for a model go through an exchange, and the
//! rest pass through as they are, less what is hidden.

mod challenge;
mod coding;
mod driver;
mod headers;
mod http;
mod outgoing;
mod relayed;
mod request_body;
mod screened;
mod socket;
mod waiting;

use std::sync::Arc;

use ::http::{Method, Request, Response, StatusCode, Uri};
use cam_core::formats::Format;
use cam_host::t;
use cam_net::Body;
use coding::Encoding;
use headers::{Upgrade, upstream_request};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use relayed::RelayedResponse;

use crate::{Busy, Engine, response::refusal};

impl Engine {
    /// Takes an agent's request to `target`, and returns the response for the agent.
    pub async fn proxy(
        self: &Arc<Self>,
        target: Uri,
        mut request: Request<Incoming>,
        busy: Busy,
    ) -> Response<Body> {
        *request.uri_mut() = target;
        let format = Format::of_path(request.uri().path());
        let needs_screen = screened::may_hold_files(&request) && !self.hidden.list().is_empty();
        match (Upgrade::of(&request), format) {
            (Upgrade::WebSocket, Some(Format::Responses)) => {
                return self.open_socket(request, busy).await;
            }
            (Upgrade::WebSocket | Upgrade::Other, None) if !needs_screen => {
                return self.tunnel(request, busy).await;
            }
            // An upgrade is only an offer. Taking it would carry a body past the engine.
            _ => headers::decline_upgrade(request.headers_mut()),
        }
        if request.method() == Method::POST
            && let Some(format) = format
            && let Some(encoding) = Encoding::of(request.headers())
            && let Ok(store) = self.store.get()
        {
            return self
                .exchange_over_http(request, format, encoding, store, busy)
                .await;
        }
        if format.is_some() && request.method() == Method::POST {
            tracing::warn!("a request goes out unread: the store or its encoding cannot be used");
        }
        if needs_screen {
            return self.forward_screened(request, busy).await;
        }
        match self.forward(request).await {
            Ok(response) => RelayedResponse::new(response, busy).into_response(),
            Err(error) => unreachable_upstream(&error),
        }
    }

    async fn forward(
        &self,
        request: Request<Incoming>,
    ) -> Result<Response<Incoming>, cam_net::Error> {
        let (head, body) = request.into_parts();
        let request = upstream_request(&head, body.map_err(Into::into).boxed_unsync());
        self.client(&head.uri).send(request).await
    }

    /// Joins the agent to the upstream once that has switched protocols.
    async fn tunnel(&self, mut request: Request<Incoming>, busy: Busy) -> Response<Body> {
        let agent = hyper::upgrade::on(&mut request);
        let mut response = match self.forward(request).await {
            Ok(response) if response.status() == StatusCode::SWITCHING_PROTOCOLS => response,
            Ok(response) => return RelayedResponse::new(response, busy).into_response(),
            Err(error) => return unreachable_upstream(&error),
        };
        let upstream = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            let _busy = busy;
            if let Ok((agent, upstream)) = tokio::try_join!(agent, upstream) {
                _ = tokio::io::copy_bidirectional(
                    &mut TokioIo::new(agent),
                    &mut TokioIo::new(upstream),
                )
                .await;
            }
        });
        response.map(|_| cam_net::full(""))
    }
}

/// Agents retry after a 502, and show its message.
fn unreachable_upstream(error: &cam_net::Error) -> Response<Body> {
    tracing::warn!(%error, "the upstream cannot be reached");
    refusal(
        StatusCode::BAD_GATEWAY,
        t!("upstream-unreachable", cause = error.to_string()),
    )
}
