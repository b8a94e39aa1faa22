//! Passes on a request that gets no exchange, such as a token count or a list of models.

use std::sync::Arc;

use cam_core::log::AttemptReport;
use cam_net::Body;
use http::{Request, Response, request::Parts};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};

use super::{
    headers::upstream_request, logbook::Logbook, relayed::RelayedResponse, unreachable_upstream,
};
use crate::{Busy, Engine};

impl Engine {
    /// Sends the request as it arrives. One without a body can hold no attachment, and is not logged.
    pub(super) async fn forward(
        self: &Arc<Self>,
        request: Request<Incoming>,
        report: AttemptReport,
        busy: Busy,
    ) -> Response<Body> {
        let (head, body) = request.into_parts();
        let mut logbook = None;
        if !body.is_end_stream() {
            let logbook = logbook.insert(Logbook::without_exchange(self, &head));
            logbook.add_attempt(report);
        }
        let request = upstream_request(&head, streamed(body));
        let answer = self.client(&head.uri).send(request).await;
        self.relay_answer(&head, false, answer, logbook, busy).await
    }

    /// Logs the upstream's answer, and returns it for the agent. `holds_hidden` tells whether
    /// something hidden was kept out of the request's body.
    pub(super) async fn relay_answer(
        &self,
        request: &Parts,
        holds_hidden: bool,
        answer: Result<Response<Incoming>, cam_net::Error>,
        logbook: Option<Logbook>,
        busy: Busy,
    ) -> Response<Body> {
        let mut response = match answer {
            Ok(response) => response,
            Err(error) => {
                if let Some(logbook) = logbook {
                    logbook.fail_to_send(&error);
                }
                return unreachable_upstream(&error);
            }
        };
        if let Err(detour) = self.steer_redirect(request, holds_hidden, &mut response) {
            return detour.refuse(logbook.as_ref());
        }
        let mut response = RelayedResponse::new(response, busy);
        if let Some(logbook) = logbook {
            let status = response.status();
            let mut error = String::new();
            if status.is_client_error() || status.is_server_error() {
                error = response.peek_error().await;
            }
            logbook.end(status.as_u16(), &error);
        }
        response.into_response()
    }
}

pub fn streamed(body: Incoming) -> Body {
    body.map_err(Into::into).boxed_unsync()
}
