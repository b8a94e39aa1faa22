//! Drives the exchange of one model request over HTTP.

use std::{
    io, mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use cam_core::{
    exchange::{AfterRefusal, Exchange, NO_STATUS, Opening, Outgoing},
    formats::{Format, THINKING_BETA},
    lift::Skeleton,
    phrase,
};
use cam_host::text::{t, translate};
use cam_net::Body;
use cam_store::{Intake, Store};
use http::{Request, Response, StatusCode, header, request::Parts};
use http_body_util::BodyExt;
use hyper::body::Incoming;

use super::{
    coding::Encoding,
    driver::Driver,
    headers::{add_beta, announce_images, upstream_request},
    logbook::Logbook,
    outgoing,
    relayed::RelayedResponse,
    request_body::{BodyError, Compressed, RequestBody},
    unreachable_upstream,
    waiting::relay_while_waiting,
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
        let driver = Driver::new(self, store.clone(), format, &head);
        let RequestBody {
            skeleton,
            intake,
            compressed,
        } = match RequestBody::read(&mut incoming, encoding, &store).await {
            Ok(body) => body,
            Err(error) => {
                discard_rest(incoming);
                return refuse_body(&error, &driver.logbook);
            }
        };
        let original = Original {
            head,
            encoding,
            skeleton: Arc::new(skeleton),
            compressed,
            store,
            has_unreadable_file: Arc::default(),
        };
        let mut exchange = HttpExchange {
            exchange: Exchange::over_http(driver.head.clone(), original.skeleton.clone()),
            driver,
            original,
            intake,
            busy,
            pause: Duration::ZERO,
        };
        match exchange.send().await {
            Sent::Accepted(response) => exchange.accept(response),
            Sent::Waiting(response) => relay_while_waiting(exchange, response),
            Sent::Refused(response) => exchange.relay(response),
            Sent::Failed(response) => response,
        }
    }
}

/// One request of the agent's, with all that its attempts need.
pub struct HttpExchange {
    exchange: Exchange,
    driver: Driver,
    original: Original,
    intake: Intake,
    busy: Busy,
    /// How long to wait before the next attempt.
    pause: Duration,
}

/// How a run of attempts has ended.
pub enum Sent {
    /// The model is answering.
    Accepted(RelayedResponse),
    /// The status is good, but the body has said nothing yet.
    Waiting(RelayedResponse),
    /// This is the provider's error, and nothing is left to try.
    Refused(RelayedResponse),
    /// No response came, and this is our own error.
    Failed(Response<Body>),
}

impl HttpExchange {
    /// Makes attempts until one is not refused at once, or until nothing is left to try.
    pub async fn send(&mut self) -> Sent {
        loop {
            if !self.pause.is_zero() {
                tokio::time::sleep(mem::take(&mut self.pause)).await;
            }
            let driver = &self.driver;
            let outgoing = driver.next_attempt(&mut self.exchange, &mut self.intake);
            let holds_hidden = outgoing.holds_hidden;
            let request = match self.original.build_request(outgoing) {
                Ok(request) => request,
                Err(error) => return Sent::Failed(refuse_body(&error.into(), &driver.logbook)),
            };
            let mut response = match driver.engine.client(request.uri()).send(request).await {
                Ok(response) => response,
                Err(error) => {
                    // Some servers hang up on a request that they will not take.
                    let is_our_fault = self.original.has_unreadable_file.load(Ordering::Relaxed);
                    let may_be_refusal =
                        !error.never_arrived() && !is_our_fault && self.may_cut_be_refusal();
                    if !may_be_refusal {
                        driver.logbook.fail_to_send(&error);
                    } else if let AfterRefusal::Retry { .. } = self.handle_refusal(NO_STATUS, "") {
                        continue;
                    }
                    return Sent::Failed(unreachable_upstream(&error));
                }
            };
            let head = &self.original.head;
            if let Err(detour) = driver
                .engine
                .steer_redirect(head, holds_hidden, &mut response)
            {
                return Sent::Failed(detour.refuse(Some(&driver.logbook)));
            }
            let mut response = RelayedResponse::new(response, self.busy.clone());
            // Another attempt would be a try at getting round it.
            if response.is_challenge() {
                let target = &self.original.head.uri;
                let status = response.status().as_u16();
                driver.logbook.fail(status, phrase!("own-challenged"));
                return Sent::Failed(driver.engine.report_challenge(target, response.status()));
            }
            let Some((status, error)) = self.read_refusal(&mut response).await else {
                return self.judge_opening(response);
            };
            // The server has said that time will cure it, and the agent knows how to wait.
            if response.asks_to_wait() {
                driver.logbook.end(status, &error);
                return Sent::Refused(response);
            }
            if let AfterRefusal::Relay { translated } = self.handle_refusal(status, &error) {
                if let Some(text) = translated.filter(|_| status != NO_STATUS) {
                    response.replace_body(text);
                }
                return Sent::Refused(response);
            }
        }
    }

    /// Returns the status and the text of the provider's error, if it has come.
    async fn read_refusal(&self, response: &mut RelayedResponse) -> Option<(u16, String)> {
        let status = response.status();
        if !status.is_success() {
            return Some((status.as_u16(), response.peek_error().await));
        }
        if !self.exchange.may_be_at_fault() {
            return None;
        }
        // Some gateways refuse with a 200, and an error as the first event.
        let opening = response.peek_opening().await;
        match Opening::of(opening.as_bytes()) {
            Opening::Error { text, .. } => Some((NO_STATUS, String::from_utf8_lossy(text).into())),
            _ => None,
        }
    }

    fn judge_opening(&self, mut response: RelayedResponse) -> Sent {
        let may_be_refused = self.exchange.may_be_at_fault()
            && response.can_be_continued()
            && matches!(
                Opening::of(response.peeked_text().as_bytes()),
                Opening::Waiting { .. }
            );
        if may_be_refused && response.remove_encoding() {
            Sent::Waiting(response)
        } else {
            Sent::Accepted(response)
        }
    }

    pub fn may_cut_be_refusal(&self) -> bool {
        self.exchange.may_cut_be_refusal(crate::now())
    }

    pub fn handle_refusal(&mut self, status: u16, error: &str) -> AfterRefusal {
        let next = self
            .driver
            .handle_refusal(&mut self.exchange, status, error);
        if let AfterRefusal::Retry { pause } = next {
            self.pause = pause;
        }
        next
    }

    /// Saves the plan, and returns the reply for the agent.
    pub fn accept(self, mut response: RelayedResponse) -> Response<Body> {
        let mut recording = self.driver.handle_acceptance(self.exchange);
        recording.recognise_server(response.server());
        response.record(recording, self.driver.head.format);
        // A server may answer before it has read all of the request.
        response.keep_files(self.intake);
        response.into_response()
    }

    /// Returns the provider's error for the agent.
    pub fn relay(self, mut response: RelayedResponse) -> Response<Body> {
        response.keep_files(self.intake);
        response.into_response()
    }
}

pub fn discard_rest(body: Incoming) {
    tokio::spawn(tokio::time::timeout(LINGER, discard(body)));
}

async fn discard(mut body: Incoming) {
    while let Some(Ok(_)) = body.frame().await {}
}

/// The request as the agent sent it.
struct Original {
    head: Parts,
    encoding: Encoding,
    skeleton: Arc<Skeleton>,
    compressed: Option<Compressed>,
    store: Arc<Store>,
    /// Whether a stored file could not be read while a body went out.
    has_unreadable_file: Arc<AtomicBool>,
}

impl Original {
    fn stream(&self, pieces: outgoing::Pieces) -> Body {
        let has_unreadable_file = self.has_unreadable_file.clone();
        outgoing::body(pieces.inspect(move |piece| {
            has_unreadable_file.fetch_or(piece.is_err(), Ordering::Relaxed);
        }))
    }

    fn build_request(&mut self, outgoing: Outgoing) -> io::Result<Request<Body>> {
        let Some(edited) = outgoing.body else {
            return Ok(self.unchanged());
        };
        let length = edited.skeleton.length();
        let has_files = !edited.skeleton.holes.is_empty();
        let pieces = outgoing::pieces(edited, self.store.clone());
        let mut request = if self.encoding == Encoding::Identity {
            self.with_body(length, self.stream(pieces))
        } else {
            // It is compressed whole, since some gateways demand its length. The budget bounds it.
            let encoded = self.encoding.encode(pieces)?;
            self.with_body(encoded.len() as u64, cam_net::full(encoded))
        };
        if has_files {
            announce_images(request.headers_mut());
        }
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
        let mut request = self.with_body(self.skeleton.length(), self.stream(pieces));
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

/// Logs why `cam` itself refuses a request, and returns the answer for the agent.
pub fn refuse_body(error: &BodyError, logbook: &Logbook) -> Response<Body> {
    tracing::warn!(%error, "a request was refused");
    let cause = translate(&error.phrase());
    let response = match error {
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
    };
    logbook.fail(
        response.status().as_u16(),
        phrase!("own-refusal", cause = error.phrase()),
    );
    response
}
