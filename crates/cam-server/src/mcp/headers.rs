//! What MCP asks of HTTP: headers that repeat parts of a request, and statuses for some errors.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use http::{HeaderMap, StatusCode};
use serde_json::Value;

use super::protocol::{
    self, CAPABILITIES_KEY, HEADER_MISMATCH, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND,
    STATELESS, UNSUPPORTED_VERSION,
};

const VERSION_HEADER: &str = "mcp-protocol-version";

/// Checks a request against its headers. The error is the reply to send, with status 400.
pub fn check(headers: &HeaderMap, message: &Value) -> Result<(), Value> {
    let refuse = |error| Err(protocol::reply(&message["id"], Err(error)));
    let in_header = decoded(headers, VERSION_HEADER);
    if let Some(version) = in_header.as_deref()
        && !protocol::versions().contains(&version)
        && message["method"] != "initialize"
    {
        return refuse(protocol::unsupported_version(version));
    }
    let in_body = protocol::version_of(message);
    let is_stateless = in_body.is_some() || in_header.as_deref() == Some(STATELESS);
    // Nothing is asked of a notification, or of the revisions that begin with `initialize`.
    if message.get("id").is_none() || !is_stateless {
        return Ok(());
    }
    let params = &message["params"];
    if in_body.is_none() || !params["_meta"][CAPABILITIES_KEY].is_object() {
        let cause = "The request's _meta lacks its protocol version or the client's capabilities";
        return refuse(protocol::error(INVALID_PARAMS, cause));
    }
    let method = message["method"].as_str();
    let mut repeated = vec![(VERSION_HEADER, in_body), ("mcp-method", method)];
    match method {
        Some("tools/call" | "prompts/get") => repeated.push(("mcp-name", params["name"].as_str())),
        Some("resources/read") => repeated.push(("mcp-name", params["uri"].as_str())),
        _ => {}
    }
    for (name, expected) in repeated {
        if decoded(headers, name).as_deref() != expected {
            let cause = format!("The header {name} is missing, or does not match the body");
            return refuse(protocol::error(HEADER_MISMATCH, &cause));
        }
    }
    Ok(())
}

/// Returns the status of the response that carries `reply`.
pub fn status(message: &Value, reply: &Value) -> StatusCode {
    // In the earlier revisions, a 404 would say that the session has ended.
    let is_stateless = protocol::version_of(message).is_some();
    let code = reply["error"]["code"].as_i64();
    match code.and_then(|code| i32::try_from(code).ok()) {
        Some(METHOD_NOT_FOUND) if is_stateless => StatusCode::NOT_FOUND,
        Some(UNSUPPORTED_VERSION | INVALID_REQUEST) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}

/// A value that a header cannot hold as it is comes as `=?base64?…?=`.
fn decoded(headers: &HeaderMap, name: &str) -> Option<String> {
    let value = headers.get(name)?.to_str().ok()?;
    let Some(encoded) = value.strip_prefix("=?base64?") else {
        return Some(value.to_owned());
    };
    let bytes = STANDARD.decode(encoded.strip_suffix("?=")?).ok()?;
    String::from_utf8(bytes).ok()
}
