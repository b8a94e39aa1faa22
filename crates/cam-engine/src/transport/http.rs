//! Drives the exchange of one model request over HTTP.

use std::{io, sync::Arc, time::Duration};

use cam_core::{
    exchange::{AfterRefusal, Exchange, Outgoing, opening_error},
    formats::{Format, THINKING_BETA},
    lift::Skeleton,
};
use cam_host::t;
use cam_net::Body;
use cam_store::Store;
use http::{Request, Response, StatusCode, header, request::Parts};
use http_body_util::BodyExt;
use hyper::body::Incoming;

use super::{
    coding::Encoding,
    driver::Driver,
    headers::{add_beta, request_head, upstream_request},
    outgoing,
    relayed::RelayedResponse,
    request_body::{BodyError, Compressed, RequestBody},
    unreachable_upstream,
};
use crate::{Busy, Engine, response::refusal};

/// The rest of a refused body is read for this long. Otherwise a client that is still sending would
/// get a reset and no answer.
const LINGER: Duration = Duration::from_secs(10);

impl Engine {
    pub(super) async fn exchange_over_http(
        self: &Arc<Self>,
        request: Request<Incoming>,
        format: Format,
        encoding: Encoding,
        store: Arc<Store>,
        busy: Busy,
    ) -> Response<Body> {
        let (head, mut incoming) = request.into_parts();
        let RequestBody {
            skeleton,
            mut intake,
            compressed,
        } = match RequestBody::read(&mut incoming, encoding, &store).await {
            Ok(body) => body,
            Err(error) => {
                discard_rest(incoming);
                return refuse_body(&error);
            }
        };
        let driver = Driver {
            engine: self.clone(),
            store: store.clone(),
            head: Arc::new(request_head(format, &head)),
        };
        let mut original = Original {
            head,
            encoding,
            skeleton: Arc::new(skeleton),
            compressed,
            store,
        };
        let mut exchange = Exchange::over_http(driver.head.clone(), original.skeleton.clone());

        loop {
            let outgoing = driver.next_attempt(&mut exchange, &mut intake);
            let request = match original.build_request(outgoing) {
                Ok(request) => request,
                Err(error) => return refuse_body(&error.into()),
            };
            let mut response = match self.client(request.uri()).send(request).await {
                Ok(response) => RelayedResponse::new(response, busy.clone()),
                Err(error) => return unreachable_upstream(&error),
            };
            let Some(error) = read_refusal(&mut response, &exchange).await else {
                if let Some(recording) = driver.handle_acceptance(exchange) {
                    response.record(recording, format);
                }
                // A server may answer before it has read all of the request.
                response.keep_files(intake);
                return response.into_response();
            };
            match driver.handle_refusal(&mut exchange, response.status().as_u16(), &error) {
                AfterRefusal::Retry => {}
                AfterRefusal::Relay { translated } => {
                    if let Some(text) = translated {
                        response.replace_body(text);
                    }
                    response.keep_files(intake);
                    return response.into_response();
                }
            }
        }
    }
}

pub fn discard_rest(body: Incoming) {
    tokio::spawn(tokio::time::timeout(LINGER, discard(body)));
}

async fn discard(mut body: Incoming) {
    while let Some(Ok(_)) = body.frame().await {}
}

/// Returns the text of the provider's error, or `None` if it has accepted the request. An error
/// that cannot be about anything that we did is not read, and its text is empty.
async fn read_refusal(response: &mut RelayedResponse, exchange: &Exchange) -> Option<String> {
    if !response.status().is_success() {
        if !exchange.may_be_at_fault() {
            return Some(String::new());
        }
        return Some(response.peek_error().await);
    }
    if !exchange.has_new_files() {
        return None;
    }
    // Some gateways refuse with a 200, and an error as the first event.
    let opening = response.peek_opening().await;
    opening_error(&opening).map(str::to_owned)
}

/// The request as the agent sent it.
struct Original {
    head: Parts,
    encoding: Encoding,
    skeleton: Arc<Skeleton>,
    compressed: Option<Compressed>,
    store: Arc<Store>,
}

impl Original {
    fn build_request(&mut self, outgoing: Outgoing) -> io::Result<Request<Body>> {
        let Some(edited) = outgoing.body else {
            return Ok(self.unchanged());
        };
        let length = edited.skeleton.length();
        let pieces = outgoing::pieces(edited, self.store.clone());
        let mut request = if self.encoding == Encoding::Identity {
            self.with_body(length, outgoing::body(pieces))
        } else {
            // It is compressed whole, since some gateways demand its length. The budget bounds it.
            let encoded = self.encoding.encode(pieces)?;
            self.with_body(encoded.len() as u64, cam_net::full(encoded))
        };
        if outgoing.needs_thinking_beta {
            add_beta(request.headers_mut(), THINKING_BETA);
        }
        Ok(request)
    }

    fn unchanged(&mut self) -> Request<Body> {
        if let Some(compressed) = self.compressed.take() {
            return self.with_body(
                compressed.length,
                outgoing::body(outgoing::file_pieces(compressed.file)),
            );
        }
        let pieces = outgoing::pieces(self.skeleton.clone(), self.store.clone());
        let mut request = self.with_body(self.skeleton.length(), outgoing::body(pieces));
        if self.encoding != Encoding::Identity {
            request.headers_mut().remove(header::CONTENT_ENCODING);
        }
        request
    }

    fn with_body(&self, length: u64, body: Body) -> Request<Body> {
        let mut request = upstream_request(&self.head, body);
        request
            .headers_mut()
            .insert(header::CONTENT_LENGTH, length.into());
        request
    }
}

pub fn refuse_body(error: &BodyError) -> Response<Body> {
    tracing::warn!(%error, "a request was refused");
    let cause = error.to_string();
    match error {
        BodyError::TooLarge(_) => refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            t!("request-too-large", cause = cause),
        ),
        BodyError::Unscreenable => refusal(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            t!("request-unscreenable"),
        ),
        // Agents try again after this one.
        BodyError::Unreadable(_) => refusal(
            StatusCode::BAD_GATEWAY,
            t!("request-unreadable", cause = cause),
        ),
    }
}
