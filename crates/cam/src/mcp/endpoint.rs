//! MCP's streamable HTTP transport, in its simplest form: one POST, one JSON reply.

use http::{Method, Request, Response, StatusCode};
use hyper::body::Incoming;

use super::{
    caller::{Caller, SESSION_HEADER},
    protocol::{self, Server},
};
use crate::{
    daemon::Daemon,
    panel::exchange::{empty, json, read_body},
};

/// Serves `/mcp`. The query may hold `run`, and `session` for a client that cannot send the header.
pub async fn handle(daemon: &Daemon, request: Request<Incoming>) -> Response<cam_net::Body> {
    if request.method() != Method::POST {
        return empty(StatusCode::METHOD_NOT_ALLOWED);
    }
    let (head, body) = request.into_parts();
    let message = match read_body(body).await {
        Ok(bytes) => protocol::parse(&bytes),
        Err(cause) => Err(protocol::unreadable(&cause.to_string())),
    };
    let message = match message {
        Ok(message) => message,
        Err(reply) => return json(StatusCode::BAD_REQUEST, &reply),
    };

    let parameter = |name: &str| {
        let mut pairs = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value)
    };
    let session = head
        .headers
        .get(SESSION_HEADER)
        .and_then(|value| value.to_str().ok().map(Into::into));
    let caller = Caller::introduced_by(&message)
        .or_else(|| Caller::from_session(&session.or_else(|| parameter("session"))?))
        .unwrap_or_default();

    let server = Server {
        daemon: Ok(daemon),
        caller: &caller,
        run: parameter("run").map(Into::into),
    };
    let Some(reply) = server.answer(&message) else {
        return empty(StatusCode::ACCEPTED);
    };
    let mut response = json(StatusCode::OK, &reply);
    if message["method"] == "initialize" {
        response
            .headers_mut()
            .insert(SESSION_HEADER, caller.session().try_into().expect("base64"));
    }
    response
}
