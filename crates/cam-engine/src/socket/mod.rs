//! The Responses API over a WebSocket. The upstream's is opened first, so that its refusal is the agent's answer.

mod agent;
mod history;
mod relay;

use std::sync::Arc;

use cam_core::view::Format;
use cam_net::{
    Body,
    ws::{DEFLATE_OFFER, Deflate, Reader, Side, Writer},
};
use http::{HeaderValue, Request, Response, StatusCode, header};
use hyper::{body::Incoming, upgrade::Upgraded};
use hyper_util::rt::TokioIo;
use tokio::io::{ReadHalf, WriteHalf};

use super::{Busy, Engine, call::Call, proxy::upstream_request, watched::Watched};
use crate::response::refusal;
use cam_host::t;

/// Codex would give up the socket for a frame that is over this before we have shrunk it.
const MAX_MESSAGE_HEADER: &str = "x-codex-websocket-max-message-bytes";

struct Peer {
    reader: Reader<ReadHalf<TokioIo<Upgraded>>>,
    writer: Writer<WriteHalf<TokioIo<Upgraded>>>,
}

impl Peer {
    fn new(socket: Upgraded, ours: Side, deflate: Option<Deflate>) -> Self {
        let (read, write) = tokio::io::split(TokioIo::new(socket));
        Self {
            reader: Reader::new(read, ours, deflate),
            writer: Writer::new(write, ours, deflate),
        }
    }
}

impl Engine {
    pub(super) async fn open_socket(
        self: &Arc<Self>,
        mut request: Request<Incoming>,
        busy: Busy,
    ) -> Response<Body> {
        let Some(store) = self.store().ok().filter(|_| self.config().websocket) else {
            return use_http();
        };
        let agent = hyper::upgrade::on(&mut request);
        let call = Call {
            whole: true,
            ..Call::new(Format::Responses, request.into_parts().0)
        };
        let (mut response, upstream) = match self.connect(&call).await {
            Ok((response, Some(upstream))) => (response.map(|_| cam_net::full("")), upstream),
            // The agent must see these two, to sign in again or to wait.
            Ok((response, None)) if matches!(response.status().as_u16(), 401 | 429) => {
                return Watched::relay(response, busy);
            }
            // If the upstream is out of reach, the request over HTTP will say why.
            _ => return use_http(),
        };
        // Compression gains nothing on loopback.
        response
            .headers_mut()
            .remove(header::SEC_WEBSOCKET_EXTENSIONS);
        response.headers_mut().remove(MAX_MESSAGE_HEADER);
        let (engine, runtime) = (self.clone(), tokio::runtime::Handle::current());
        std::thread::spawn(move || {
            let _busy = busy;
            runtime.block_on(async {
                if let Ok(agent) = agent.await {
                    relay::run(
                        engine,
                        store,
                        call,
                        Peer::new(agent, Side::Server, None),
                        upstream,
                    )
                    .await;
                }
            });
        });
        response
    }

    async fn connect(
        &self,
        call: &Call,
    ) -> Result<(Response<Incoming>, Option<Peer>), cam_net::Error> {
        let mut request = upstream_request(&call.head, cam_net::full(""));
        if let Some(offer) = request
            .headers_mut()
            .get_mut(header::SEC_WEBSOCKET_EXTENSIONS)
        {
            *offer = HeaderValue::from_static(DEFLATE_OFFER);
        }
        let mut response = self.client(request.uri()).send(request).await?;
        let deflate = response
            .headers()
            .get(header::SEC_WEBSOCKET_EXTENSIONS)
            .and_then(Deflate::negotiated);
        let socket = if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            hyper::upgrade::on(&mut response).await.ok()
        } else {
            None
        };
        Ok((
            response,
            socket.map(|socket| Peer::new(socket, Side::Client, deflate)),
        ))
    }
}

/// The one answer after which Codex turns to HTTP at once and without a word.
fn use_http() -> Response<Body> {
    refusal(StatusCode::UPGRADE_REQUIRED, t!("socket-declined"))
}
