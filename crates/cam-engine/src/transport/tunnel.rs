//! Carries a connection that has switched to a protocol with no model requests that `cam` reads.

use std::{io, sync::Arc};

use cam_api::Bypass;
use cam_core::lift::{MAX_SKELETON, TooLarge};
use cam_net::{
    Body,
    ws::{Event, Side},
};
use http::{Request, Response, StatusCode, header, request::Parts};
use hyper::{body::Incoming, upgrade::Upgraded};
use hyper_util::rt::TokioIo;

use super::{
    headers::upstream_request,
    logbook::{Logbook, bypassed},
    socket::Peer,
};
use crate::{Busy, Engine};

/// What a tunnel carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    WebSocket,
    Unknown,
}

impl Engine {
    /// Joins the agent to the upstream once that has switched protocols.
    pub(super) async fn tunnel(
        self: &Arc<Self>,
        mut request: Request<Incoming>,
        protocol: Protocol,
        busy: Busy,
    ) -> Response<Body> {
        let agent = hyper::upgrade::on(&mut request);
        let (mut head, body) = request.into_parts();
        if protocol == Protocol::WebSocket {
            // An extension could make the messages unreadable. It is only an offer.
            head.headers.remove(header::SEC_WEBSOCKET_EXTENSIONS);
        }
        let logbook = Logbook::without_exchange(self, &head);
        logbook.add_attempt(bypassed(Bypass::OtherProtocol, 0));
        let request = upstream_request(&head, super::passing::streamed(body));
        let mut response = match self.client(&head.uri).send(request).await {
            Ok(response) if response.status() == StatusCode::SWITCHING_PROTOCOLS => response,
            other => {
                return self
                    .relay_answer(&head, false, other, Some(logbook), busy)
                    .await;
            }
        };
        logbook.end(response.status().as_u16(), "");

        let upstream = hyper::upgrade::on(&mut response);
        let engine = self.clone();
        let runtime = tokio::runtime::Handle::current();
        // Searching a message may decode a picture, which must not hold up other connections.
        std::thread::spawn(move || {
            let _busy = busy;
            runtime.block_on(async {
                let Ok((agent, upstream)) = tokio::try_join!(agent, upstream) else {
                    return;
                };
                match protocol {
                    Protocol::WebSocket => _ = engine.relay_messages(&head, agent, upstream).await,
                    Protocol::Unknown => engine.relay_bytes(agent, upstream).await,
                }
            });
        });
        response.map(|_| cam_net::full(""))
    }

    /// Bytes of an unknown protocol cannot be searched, so the tunnel ends once anything is hidden.
    async fn relay_bytes(&self, agent: Upgraded, upstream: Upgraded) {
        let mut agent = TokioIo::new(agent);
        let mut upstream = TokioIo::new(upstream);
        let mut changes = self.changes();
        let hiding =
            async { while !self.is_anything_hidden() && changes.changed().await.is_ok() {} };
        tokio::select! {
            biased;
            () = hiding => tracing::info!("a tunnel was closed, since something is now hidden"),
            _ = tokio::io::copy_bidirectional(&mut agent, &mut upstream) => {}
        }
    }

    /// Relays a WebSocket's messages, with a blank file in the place of each hidden one.
    async fn relay_messages(
        &self,
        head: &Parts,
        agent: Upgraded,
        upstream: Upgraded,
    ) -> io::Result<()> {
        let mut agent = Peer::new(agent, Side::Server, None);
        let mut upstream = Peer::new(upstream, Side::Client, None);
        let outward = async {
            let mut screen = MessageScreen::default();
            loop {
                let event = agent.reader.next().await?;
                let is_close = matches!(event, Event::Close(_));
                if let Some(event) = screen.pass(self, head, event)? {
                    upstream.writer.send(event).await?;
                }
                if is_close {
                    return io::Result::Ok(());
                }
            }
        };
        let inward = async {
            loop {
                let event = upstream.reader.next().await?;
                let is_close = matches!(event, Event::Close(_));
                agent.writer.send(event).await?;
                if is_close {
                    return Ok(());
                }
            }
        };
        tokio::try_join!(outward, inward).map(drop)
    }
}

/// Keeps hidden files out of an agent's messages that are not read as requests.
#[derive(Default)]
pub struct MessageScreen {
    /// Whether a message has begun and not ended.
    is_within_message: bool,
    /// The message so far, if it began while something was hidden.
    held: Option<Vec<u8>>,
}

impl MessageScreen {
    /// Takes the agent's next event, and returns what may go upstream now.
    pub fn pass(
        &mut self,
        engine: &Engine,
        head: &Parts,
        event: Event,
    ) -> io::Result<Option<Event>> {
        let Event::Data { text, bytes, last } = &event else {
            return Ok(Some(event));
        };
        if !self.is_within_message && engine.is_anything_hidden() {
            self.held = Some(Vec::new());
        }
        self.is_within_message = !last;
        let Some(mut message) = self.held.take() else {
            return Ok(Some(event));
        };
        if message.len() + bytes.len() > MAX_SKELETON {
            tracing::warn!("a socket is cut for a message that is too large to search");
            return Err(io::Error::other(TooLarge::Unplanned));
        }
        message.extend_from_slice(bytes);
        if !last {
            self.held = Some(message);
            return Ok(None);
        }
        let (message, _) = engine.without_hidden_files(head, message);
        Ok(Some(Event::Data {
            text: *text,
            bytes: message.into(),
            last: true,
        }))
    }
}
