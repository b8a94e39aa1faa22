//! Passes on a request that gets no exchange, such as a token count or a list of models.

use std::sync::Arc;

use cam_core::log::AttemptReport;
use cam_net::Body;
use http::{Request, Response};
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
        relay_answer(answer, logbook, busy).await
    }
}

pub fn streamed(body: Incoming) -> Body {
    body.map_err(Into::into).boxed_unsync()
}

/// Logs the upstream's answer, and returns it for the agent.
pub async fn relay_answer(
    answer: Result<Response<Incoming>, cam_net::Error>,
    logbook: Option<Logbook>,
    busy: Busy,
) -> Response<Body> {
    let mut response = match answer {
        Ok(response) => RelayedResponse::new(response, busy),
        Err(error) => {
            if let Some(logbook) = logbook {
                logbook.fail_to_send(&error);
            }
            return unreachable_upstream(&error);
        }
    };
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
