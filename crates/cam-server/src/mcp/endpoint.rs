//! MCP's streamable HTTP transport, in its simplest form: one POST, one JSON reply.

use http::{Method, Request, Response, StatusCode, request::Parts};
use hyper::body::Incoming;

use super::{
    client::{McpClient, SESSION_HEADER},
    headers,
    protocol::{self, Responder},
};
use crate::{
    bodies::{empty, json, read_body},
    daemon::Daemon,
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

    // `cam mcp` passes on what came over stdio, where there are neither headers nor statuses.
    let is_from_stdio = query_parameter(&head, "session").is_some();
    if !is_from_stdio && let Err(reply) = headers::check(&head.headers, &message) {
        return json(StatusCode::BAD_REQUEST, &reply);
    }

    let client = McpClient::introduced_by(&message)
        .or_else(|| client_of_session(&head))
        .unwrap_or_default();
    let responder = Responder {
        daemon: Ok(daemon),
        client: &client,
        run: query_parameter(&head, "run"),
    };

    let Some(reply) = responder.answer(&message) else {
        return empty(StatusCode::ACCEPTED);
    };
    let status = if is_from_stdio {
        StatusCode::OK
    } else {
        headers::status(&message, &reply)
    };
    let mut response = json(status, &reply);
    if message["method"] == "initialize" {
        let session = client.session().try_into().expect("base64");
        response.headers_mut().insert(SESSION_HEADER, session);
    }
    response
}

fn client_of_session(head: &Parts) -> Option<McpClient> {
    if let Some(header) = head.headers.get(SESSION_HEADER)
        && let Ok(session) = header.to_str()
    {
        return McpClient::from_session(session);
    }
    McpClient::from_session(&query_parameter(head, "session")?)
}

fn query_parameter(head: &Parts, name: &str) -> Option<String> {
    let mut pairs = form_urlencoded::parse(head.uri.query()?.as_bytes());
    let (_, value) = pairs.find(|(key, _)| key == name)?;
    Some(value.into_owned())
}
