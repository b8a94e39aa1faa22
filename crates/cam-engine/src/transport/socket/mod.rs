//! The Responses API over a WebSocket.

mod agent;
mod relay;

use std::sync::Arc;

use cam_core::formats::Format;
use cam_host::t;
use cam_net::{
    Body,
    ws::{DEFLATE_OFFER, Deflate, Reader, Side, Writer},
};
use http::{HeaderValue, Request, Response, StatusCode, header, request::Parts};
use hyper::{body::Incoming, upgrade::Upgraded};
use hyper_util::rt::TokioIo;
use tokio::io::{ReadHalf, WriteHalf};

use super::{driver::Driver, headers::upstream_request, relayed::RelayedResponse};
use crate::{Busy, Engine, response::refusal};

/// Codex would give up the socket for a frame that is over this limit before we have shrunk it.
const MAX_MESSAGE_HEADER: &str = "x-codex-websocket-max-message-bytes";

/// One end of a WebSocket.
pub struct Peer {
    pub reader: Reader<ReadHalf<TokioIo<Upgraded>>>,
    pub writer: Writer<WriteHalf<TokioIo<Upgraded>>>,
}

impl Peer {
    pub fn new(socket: Upgraded, our_side: Side, deflate: Option<Deflate>) -> Self {
        let (read, write) = tokio::io::split(TokioIo::new(socket));
        Self {
            reader: Reader::new(read, our_side, deflate),
            writer: Writer::new(write, our_side, deflate),
        }
    }
}

impl Engine {
    /// The upstream's socket is opened first, so that its refusal can be the agent's answer.
    pub(super) async fn open_socket(
        self: &Arc<Self>,
        mut request: Request<Incoming>,
        busy: Busy,
    ) -> Response<Body> {
        let store = match self.store.get() {
            Ok(store) if self.config().websocket => store,
            _ => return ask_for_http(),
        };
        let agent = hyper::upgrade::on(&mut request);
        let (upgrade, _) = request.into_parts();
        let (mut response, upstream) = match self.connect(&upgrade).await {
            Ok((response, Some(upstream))) => (response.map(|_| cam_net::full("")), upstream),
            // The agent must see these two, in order to sign in again or to wait.
            Ok((response, None)) if matches!(response.status().as_u16(), 401 | 429) => {
                return RelayedResponse::new(response, busy).into_response();
            }
            // If the upstream is out of reach, the request over HTTP will say why.
            _ => return ask_for_http(),
        };
        // Compression gains nothing on loopback.
        response
            .headers_mut()
            .remove(header::SEC_WEBSOCKET_EXTENSIONS);
        response.headers_mut().remove(MAX_MESSAGE_HEADER);

        let driver = Driver::new(self, store, Format::Responses, &upgrade);
        let runtime = tokio::runtime::Handle::current();
        std::thread::spawn(move || {
            let _busy = busy;
            runtime.block_on(async {
                if let Ok(agent) = agent.await {
                    relay::run(
                        driver,
                        upgrade,
                        Peer::new(agent, Side::Server, None),
                        upstream,
                    )
                    .await;
                }
            });
        });
        response
    }

    /// Sends the agent's upgrade request on. There is a socket only if the upstream takes it.
    async fn connect(
        &self,
        upgrade: &Parts,
    ) -> Result<(Response<Incoming>, Option<Peer>), cam_net::Error> {
        let mut request = upstream_request(upgrade, cam_net::full(""));
        if let Some(offer) = request
            .headers_mut()
            .get_mut(header::SEC_WEBSOCKET_EXTENSIONS)
        {
            *offer = HeaderValue::from_static(DEFLATE_OFFER);
        }
        let mut response = self.client(request.uri()).send(request).await?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Ok((response, None));
        }
        let deflate = response
            .headers()
            .get(header::SEC_WEBSOCKET_EXTENSIONS)
            .and_then(Deflate::negotiated);
        let socket = hyper::upgrade::on(&mut response).await.ok();
        Ok((
            response,
            socket.map(|socket| Peer::new(socket, Side::Client, deflate)),
        ))
    }
}

/// This is the one answer after which Codex turns to HTTP at once and without a word.
fn ask_for_http() -> Response<Body> {
    refusal(StatusCode::UPGRADE_REQUIRED, t!("socket-declined"))
}
