//! Sorts requests into those for a model and the rest, which pass through as they are.

use std::sync::Arc;

use cam_core::view::Format;
use cam_net::Body;
use http::{
    HeaderMap, HeaderName, Method, Request, Response, StatusCode, Uri, header, request::Parts,
};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;

use super::{Busy, Engine, call::Call, coding::Encoding, watched::Watched};
use crate::response::refusal;
use cam_host::t;

impl Engine {
    pub async fn proxy(
        self: &Arc<Self>,
        target: Uri,
        mut request: Request<Incoming>,
        busy: Busy,
    ) -> Response<Body> {
        *request.uri_mut() = target;
        let format = Format::of_path(request.uri().path());
        let upgrade = request
            .headers()
            .get(header::UPGRADE)
            .map(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket"));
        match (format, upgrade, Encoding::of(request.headers())) {
            (Some(Format::Responses), Some(true), _) => self.open_socket(request, busy).await,
            (_, Some(_), _) => self.tunnel(request, busy).await,
            (Some(format), None, Some(encoding))
                if request.method() == Method::POST
                    && let Ok(store) = self.store() =>
            {
                let (head, body) = request.into_parts();
                self.exchange(Call::new(format, head), encoding, body, store, busy)
                    .await
            }
            _ => self.forward(request).await.map_or_else(
                |error| unreachable(&error),
                |response| Watched::relay(response, busy),
            ),
        }
    }

    async fn forward(
        &self,
        request: Request<Incoming>,
    ) -> Result<Response<Incoming>, cam_net::Error> {
        let (head, body) = request.into_parts();
        self.client(&head.uri)
            .send(upstream_request(
                &head,
                body.map_err(Into::into).boxed_unsync(),
            ))
            .await
    }

    async fn tunnel(&self, mut request: Request<Incoming>, busy: Busy) -> Response<Body> {
        let agent = hyper::upgrade::on(&mut request);
        let mut response = match self.forward(request).await {
            Ok(response) if response.status() == StatusCode::SWITCHING_PROTOCOLS => response,
            Ok(response) => return Watched::relay(response, busy),
            Err(error) => return unreachable(&error),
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

/// The agent's request, less our own headers and those that belong to one connection.
pub fn upstream_request(head: &Parts, body: Body) -> Request<Body> {
    let mut request = Request::new(body);
    *request.method_mut() = head.method.clone();
    *request.uri_mut() = head.uri.clone();
    let ours = |name: &HeaderName| {
        name.as_str().starts_with("x-cam-")
            || [header::HOST, header::EXPECT, header::PROXY_AUTHORIZATION].contains(name)
    };
    request.headers_mut().extend(
        head.headers
            .iter()
            .filter(|(name, _)| !ours(name))
            .map(|(name, value)| (name.clone(), value.clone())),
    );
    if !head.headers.contains_key(header::UPGRADE) {
        remove_hop_headers(request.headers_mut());
    }
    request
}

pub fn remove_hop_headers(headers: &mut HeaderMap) {
    for name in [
        "connection",
        "keep-alive",
        "proxy-connection",
        "te",
        "transfer-encoding",
    ] {
        headers.remove(name);
    }
}

/// Agents retry a 502, and show its message.
pub fn unreachable(error: &cam_net::Error) -> Response<Body> {
    tracing::warn!(%error, "the upstream cannot be reached");
    refusal(
        StatusCode::BAD_GATEWAY,
        t!("upstream-unreachable", cause = error.to_string()),
    )
}
