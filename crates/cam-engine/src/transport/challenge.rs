//! Answers an agent whose provider has challenged the engine's connection.

use cam_host::{challenges::Challenges, t};
use cam_net::Body;
use http::{HeaderValue, Response, StatusCode, Uri};

use crate::{Engine, response::refusal};

impl Engine {
    /// Records the challenge, which makes agents connect directly, and returns the error for the
    /// user. The challenge's own page is of no use outside a browser.
    pub(super) fn report_challenge(&self, target: &Uri, status: StatusCode) -> Response<Body> {
        tracing::warn!("the upstream's CDN has challenged the request");
        if let Err(error) = Challenges::record(&self.dir, target) {
            tracing::warn!(%error, "the challenge could not be recorded");
        }
        let key = if self.hidden.is_surely_empty() {
            "challenge-direct"
        } else {
            "challenge-hidden"
        };
        let message = t!(key, host = target.host().unwrap_or_default());
        let status = if status.is_success() {
            StatusCode::FORBIDDEN
        } else {
            status
        };
        let mut response = refusal(status, message);
        // The scripts inside some agents go by this header.
        let challenge = HeaderValue::from_static("challenge");
        response.headers_mut().insert("cf-mitigated", challenge);
        response
    }
}
