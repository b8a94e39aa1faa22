//! What a model request says outside its body.

use cam_core::view::Format;
use http::request::Parts;

use super::now_us;

/// A request's head, which on a WebSocket is that of the upgrade.
pub struct Call {
    pub format: Format,
    pub head: Parts,
    /// The history has been made whole, whatever the body says.
    pub whole: bool,
}

impl Call {
    pub fn new(format: Format, head: Parts) -> Self {
        Self {
            format,
            head,
            whole: false,
        }
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.head
            .headers
            .get(name)
            .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
    }

    pub fn upstream(&self) -> &str {
        self.head
            .uri
            .authority()
            .map_or("", |authority| authority.as_str())
    }

    /// The time by which the provider's cache is judged. A simulation may run it ahead.
    pub fn cache_clock(&self) -> u64 {
        let ahead = self
            .header("x-cam-clock-ahead")
            .and_then(|seconds| seconds.parse::<f32>().ok())
            .unwrap_or(0.0);
        now_us().saturating_add((f64::from(ahead) * 1e6) as u64)
    }
}
