//! The responses that are our own, and not an upstream's.

use cam_net::Body;
use http::{Response, StatusCode, header};
use serde_json::{Value, json};

/// Returns an error in the shape whose message every provider's client shows.
pub fn refusal(status: StatusCode, message: String) -> Response<Body> {
    reply(
        status,
        json!({"type": "error", "error": {"type": "cam_error", "message": message}}),
    )
}

/// Returns a response with a body of JSON.
pub fn reply(status: StatusCode, body: Value) -> Response<Body> {
    let response = Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, "application/json");
    response
        .body(cam_net::full(body.to_string()))
        .expect("a valid response")
}
