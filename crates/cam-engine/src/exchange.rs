//! One model request over HTTP: rewritten, sent, and sent again if the upstream refuses an attachment or an edit.

use std::{io, sync::Arc, time::Duration};

use cam_core::{formats::THINKING_BETA, lift::Skeleton, splice::Spliced};
use cam_net::Body;
use cam_store::Store;
use http::{HeaderValue, Request, Response, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::time::timeout;

use super::{
    Busy, Engine,
    arrival::{Arrival, Failure, Original},
    call::Call,
    coding::Encoding,
    lessons::{Lessons, Verdict},
    outgoing,
    proxy::{unreachable, upstream_request},
    watched::Watched,
};
use crate::response::refusal;
use cam_host::t;

/// The rest of a refused body is read for so long, or a client that is still sending would get a reset and no answer.
const LINGER: Duration = Duration::from_secs(10);

impl Engine {
    pub(super) async fn exchange(
        self: &Arc<Self>,
        call: Call,
        encoding: Encoding,
        mut body: Incoming,
        store: Arc<Store>,
        busy: Busy,
    ) -> Response<Body> {
        let Arrival {
            skeleton,
            mut intake,
            mut original,
        } = match Arrival::read(&mut body, encoding, &store).await {
            Ok(arrival) => arrival,
            Err(failure) => {
                tokio::spawn(timeout(LINGER, async move {
                    while let Some(Ok(_)) = body.frame().await {}
                }));
                return unreadable(&failure);
            }
        };
        let skeleton = Arc::new(skeleton);
        let mut lessons = Lessons::default();
        loop {
            let mut rewrite = self.rewrite(&call, &skeleton, &store, &mut intake, &mut lessons);
            let splices = rewrite
                .as_mut()
                .map(|rewrite| std::mem::take(&mut rewrite.splices))
                .filter(|splices| !splices.is_empty());
            let spliced = splices.map(|splices| Arc::new(splices.apply(&skeleton)));
            let mut request = match &spliced {
                Some(spliced) => edited(&call, spliced, encoding, &store),
                None => Ok(as_it_came(
                    &call,
                    &skeleton,
                    encoding,
                    original.take(),
                    &store,
                )),
            };
            if let Ok(request) = &mut request
                && rewrite
                    .as_ref()
                    .is_some_and(|rewrite| rewrite.changes.drop_voided_thinking)
            {
                add_beta(request, THINKING_BETA);
            }
            let response = match request {
                Ok(request) => self.client(request.uri()).send(request).await,
                Err(error) => return unreadable(&error.into()),
            };
            let mut response = match response {
                Ok(response) => Watched::new(response, busy.clone()),
                Err(error) => return unreachable(&error),
            };
            let Some(mut rewrite) = rewrite else {
                return response.holding(intake).into_response();
            };
            rewrite.ticket.sent(
                skeleton.length(),
                spliced
                    .as_ref()
                    .map_or(&*skeleton, |spliced| &spliced.skeleton)
                    .length(),
            );
            if let Some((status, error)) = response.error(&rewrite.ticket).await {
                match lessons.judge(
                    status,
                    &error,
                    &rewrite.ticket,
                    &skeleton,
                    spliced.as_deref(),
                ) {
                    Verdict::Retry => continue,
                    Verdict::Relay(translated) => {
                        lessons.undo(self, &store);
                        return response.with_text(translated).into_response();
                    }
                }
            }
            // A server may answer before it has read all of the request.
            return response
                .watch(self.clone(), store, rewrite.ticket, lessons)
                .holding(intake)
                .into_response();
        }
    }
}

fn as_it_came(
    call: &Call,
    skeleton: &Arc<Skeleton>,
    encoding: Encoding,
    original: Option<Original>,
    store: &Arc<Store>,
) -> Request<Body> {
    if let Some(original) = original {
        return with_body(
            call,
            original.length,
            outgoing::body(outgoing::original_pieces(original)),
        );
    }
    let mut request = with_body(
        call,
        skeleton.length(),
        outgoing::body(outgoing::pieces(skeleton.clone(), store.clone())),
    );
    if encoding != Encoding::Identity {
        request.headers_mut().remove(header::CONTENT_ENCODING);
    }
    request
}

fn edited(
    call: &Call,
    spliced: &Arc<Spliced>,
    encoding: Encoding,
    store: &Arc<Store>,
) -> io::Result<Request<Body>> {
    let pieces = outgoing::pieces(spliced.clone(), store.clone());
    if encoding == Encoding::Identity {
        return Ok(with_body(
            call,
            spliced.skeleton.length(),
            outgoing::body(pieces),
        ));
    }
    // Whole, for the sake of its length, which some gateways demand. The budget bounds it.
    let encoded = encoding.encode(pieces)?;
    Ok(with_body(
        call,
        encoded.len() as u64,
        cam_net::full(encoded),
    ))
}

fn with_body(call: &Call, length: u64, body: Body) -> Request<Body> {
    let mut request = upstream_request(&call.head, body);
    request
        .headers_mut()
        .insert(header::CONTENT_LENGTH, length.into());
    request
}

fn add_beta(request: &mut Request<Body>, beta: &str) {
    let mut betas: Vec<_> = request
        .headers()
        .get_all("anthropic-beta")
        .iter()
        .map(HeaderValue::as_bytes)
        .collect();
    if !betas.iter().any(|list| {
        list.split(|&byte| byte == b',')
            .any(|name| name.trim_ascii() == beta.as_bytes())
    }) {
        betas.push(beta.as_bytes());
        let joined = HeaderValue::from_bytes(&betas.join(&b',')).expect("header values, joined");
        request.headers_mut().insert("anthropic-beta", joined);
    }
}

fn unreadable(failure: &Failure) -> Response<Body> {
    tracing::warn!(%failure, "a request was refused");
    match failure {
        Failure::TooLarge(_) => refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            t!("request-too-large", cause = failure.to_string()),
        ),
        // Agents try again after this one.
        Failure::Unreadable(_) => refusal(
            StatusCode::BAD_GATEWAY,
            t!("request-unreadable", cause = failure.to_string()),
        ),
    }
}
