//! Reads and adjusts the headers that pass between an agent and its upstream.

use cam_core::{formats::Format, request::RequestHead};
use cam_net::Body;
use http::{HeaderMap, HeaderValue, Method, Request, header, request::Parts};

/// The protocol that a request offers to switch to.
pub enum Upgrade {
    /// It offers none, or only another version of HTTP.
    None,
    WebSocket,
    Other,
}

impl Upgrade {
    pub fn of<B>(request: &Request<B>) -> Self {
        let offers = request.headers().get_all(header::UPGRADE).iter();
        let offers: Vec<_> = offers
            .flat_map(tokens)
            .map(<[u8]>::to_ascii_lowercase)
            .collect();
        let is_http = |offer: &Vec<u8>| {
            [&b"h2"[..], b"http/", b"tls/"]
                .iter()
                .any(|name| offer.starts_with(name))
        };
        if offers.is_empty() || offers.iter().any(is_http) {
            Self::None
        } else if offers == [b"websocket"] && request.method() == Method::GET {
            Self::WebSocket
        } else {
            Self::Other
        }
    }
}

/// Returns the items of a header that is a list.
fn tokens(value: &HeaderValue) -> impl Iterator<Item = &[u8]> {
    value
        .as_bytes()
        .split(|&byte| byte == b',')
        .map(<[u8]>::trim_ascii)
}

pub fn decline_upgrade(headers: &mut HeaderMap) {
    headers.remove(header::UPGRADE);
    headers.remove("http2-settings");
}

/// Returns the head of a request as the core reads it.
pub fn request_head(format: Format, head: &Parts) -> RequestHead {
    let text_of = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let headers = head
        .headers
        .iter()
        .map(|(name, value)| (name.as_str().to_owned(), text_of(value)));
    RequestHead {
        format,
        upstream: head
            .uri
            .authority()
            .map(ToString::to_string)
            .unwrap_or_default(),
        path: head.uri.path().to_owned(),
        headers: headers.collect(),
    }
}

/// Returns the agent's request, less our own headers and those that belong to one connection.
pub fn upstream_request(head: &Parts, body: Body) -> Request<Body> {
    let mut request = Request::new(body);
    *request.method_mut() = head.method.clone();
    *request.uri_mut() = head.uri.clone();
    for (name, value) in &head.headers {
        let is_for_us = name.as_str().starts_with("x-cam-")
            || [header::HOST, header::EXPECT, header::PROXY_AUTHORIZATION].contains(name);
        if !is_for_us {
            request.headers_mut().append(name, value.clone());
        }
    }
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

/// Adds a value to `anthropic-beta`, unless it is there.
pub fn add_beta(headers: &mut HeaderMap, beta: &str) {
    const NAME: &str = "anthropic-beta";
    if headers
        .get_all(NAME)
        .iter()
        .flat_map(tokens)
        .any(|known| known == beta.as_bytes())
    {
        return;
    }
    let mut values: Vec<_> = headers
        .get_all(NAME)
        .iter()
        .map(HeaderValue::as_bytes)
        .collect();
    values.push(beta.as_bytes());
    let joined = HeaderValue::from_bytes(&values.join(&b',')).expect("header values, joined");
    headers.insert(NAME, joined);
}

/// GitHub Copilot refuses images without this header. Its clients set it only while their own
/// history has images, and `cam` may have put one back.
pub fn announce_images(headers: &mut HeaderMap) {
    if headers.contains_key("copilot-integration-id") {
        let entry = headers.entry("copilot-vision-request");
        entry.or_insert(HeaderValue::from_static("true"));
    }
}
