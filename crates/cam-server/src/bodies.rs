//! Reads the requests of the panel and the MCP endpoint, and builds their responses.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use cam_net::Body;
use http::{Response, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use serde::Serialize;

/// Requests hold IDs and a few words; this is room for 100,000 IDs.
pub const MAX_BODY: usize = 2 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// Reads a whole body, within [`MAX_BODY`] and a time limit.
pub async fn read_body(body: Incoming) -> Result<Bytes> {
    let read = tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, MAX_BODY).collect());
    Ok(read
        .await
        .context("the body did not arrive")?
        .map_err(|cause| anyhow!(cause))?
        .to_bytes())
}

/// Builds a response with `value` as its body.
pub fn json(status: StatusCode, value: &impl Serialize) -> Response<Body> {
    respond(
        status,
        "application/json",
        cam_net::full(serde_json::to_vec(value).expect("plain data")),
    )
}

/// Builds a response with no body.
pub fn empty(status: StatusCode) -> Response<Body> {
    respond(status, "text/plain", cam_net::full(Bytes::new()))
}

/// Builds a response that may not be cached, sniffed or embedded, and that does not pass on the
/// secret in its address.
pub fn respond(status: StatusCode, media_type: &'static str, body: Body) -> Response<Body> {
    Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, media_type)
        .header(header::CACHE_CONTROL, "no-store")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(header::REFERRER_POLICY, "same-origin")
        .header("cross-origin-resource-policy", "same-origin")
        .body(body)
        .expect("fixed headers")
}
