//! Carries one socket's messages both ways, and drives an exchange for each request among them.

use std::{
    io::{self, Write},
    mem,
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use cam_api::Bypass;
use cam_core::{
    Phrase,
    exchange::{AfterRefusal, Exchange, NO_STATUS},
    formats::{
        Format,
        socket::{ASK_TO_RESEND, ServerEvent},
    },
    json::Json,
    lift::{Lifter, MAX_SKELETON, Skeleton},
    phrase,
    reply::Reply,
    socket_history::{AgentFrame, SocketHistory, WholeFrame},
};
use cam_host::text::{t, translate};
use cam_net::{KEEP_ALIVE, ws::Event};
use cam_store::Intake;
use http::request::Parts;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep, timeout};

use super::{Peer, agent::AgentSocket};
use crate::transport::{
    driver::{Driver, Recording},
    logbook::{Logbook, bypassed},
    outgoing::{self, Pieces},
    request_body::BodyError,
    tunnel::MessageScreen,
    waiting::MAX_HELD_BYTES,
};

const CLOSE_TOO_BIG: u16 = 1009;
const CLOSE_RESTARTING: u16 = 1012;
/// A peer that has stopped reading would never take its close frame.
const CLOSE_WAIT: Duration = Duration::from_secs(1);
/// Time for an agent to finish sending a message of several gigabytes on a busy machine.
const REST_OF_MESSAGE_WAIT: Duration = Duration::from_secs(120);

struct Relay {
    driver: Driver,
    /// The agent's upgrade request, with which another socket to the upstream can be opened.
    upgrade: Parts,
    agent: AgentSocket,
    upstream: Peer,
    history: SocketHistory,
    /// The agent's text message that is coming in.
    lifter: Option<Lifter<Intake>>,
    /// The agent's binary messages are no requests, but may hold hidden files.
    binary_screen: MessageScreen,
    /// The upstream's text message that is coming in.
    event: Vec<u8>,
    /// Its pieces that the agent has not had. An error can be kept from the agent only as a whole.
    held_pieces: Vec<Event>,
    /// These hold the files of the history that are no attachments, or that could not be recorded.
    held_files: Vec<Intake>,
    stage: Stage,
    reply: Reply,
}

enum Stage {
    Idle,
    /// A request has gone out and nothing has been answered, so a refusal can still be retried.
    Asked(Box<PendingRequest>),
    Answering(Recording),
}

struct PendingRequest {
    frame: WholeFrame,
    exchange: Exchange,
    intake: Intake,
}

/// Says whether the socket is still open.
type Flow = ControlFlow<()>;

pub async fn run(driver: Driver, upgrade: Parts, agent: Peer, upstream: Peer) {
    let mut relay = Relay {
        driver,
        upgrade,
        agent: AgentSocket::new(agent),
        upstream,
        history: SocketHistory::default(),
        lifter: None,
        binary_screen: MessageScreen::default(),
        event: Vec::new(),
        held_pieces: Vec::new(),
        held_files: Vec::new(),
        stage: Stage::Idle,
        reply: Reply::default(),
    };
    // On an error both sockets are dropped without a close frame, so that a cut stays a cut.
    if let Err(error) = relay.run().await {
        tracing::info!(kind = %error.kind(), "a socket was cut");
    }
    relay.end_reply();
}

impl Relay {
    async fn run(&mut self) -> io::Result<()> {
        let mut is_draining = self.driver.engine.is_draining.subscribe();
        // Some proxies cut a socket that has been silent for 20 seconds.
        let mut pings = interval_at(Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let is_idle = matches!(self.stage, Stage::Idle) && self.lifter.is_none();
            let draining = async { _ = is_draining.wait_for(|&is_draining| is_draining).await };
            let flow = tokio::select! {
                event = self.agent.next() => self.handle_agent_event(event?).await?,
                event = self.upstream.reader.next() => match event {
                    Ok(event) => self.handle_upstream_event(event).await?,
                    Err(_) if self.retry(NO_STATUS, "").await? => Continue(()),
                    Err(error) => {
                        self.reply.handle_cut(Phrase::of_error(&error));
                        return Err(error);
                    }
                },
                _ = pings.tick() => Continue(self.send_upstream(Event::Ping(Bytes::new())).await?),
                () = draining, if is_idle => self.close(Event::close(CLOSE_RESTARTING, "")).await,
            };
            if flow.is_break() {
                return Ok(());
            }
        }
    }

    async fn close(&mut self, close: Event) -> Flow {
        let both = async {
            tokio::join!(
                self.agent.writer.send(close.clone()),
                self.upstream.writer.send(close)
            )
        };
        _ = timeout(CLOSE_WAIT, both).await;
        self.lifter = None;
        // An agent may read nothing until it has sent its whole message. Dropping the socket before
        // then resets it, and the agent would never read the cause.
        _ = timeout(REST_OF_MESSAGE_WAIT, self.agent.skip_message()).await;
        Break(())
    }

    async fn send_upstream(&mut self, event: Event) -> io::Result<()> {
        self.agent
            .waits_for(self.upstream.writer.send(event))
            .await?
    }

    async fn handle_agent_event(&mut self, event: Event) -> io::Result<Flow> {
        match event {
            // The folder was deleted or replaced, and only a new socket gets the new store.
            Event::Data { .. } if !self.driver.store.is_on_disk() => {
                return Ok(self.close(Event::close(CLOSE_RESTARTING, "")).await);
            }
            Event::Data {
                text: true,
                bytes,
                last,
            } => {
                let store = &self.driver.store;
                let lifter = self
                    .lifter
                    .get_or_insert_with(|| Lifter::new(Intake::new(store.clone())));
                if let Err(error) = lifter.write_all(&bytes) {
                    let reason = t!(
                        "request-too-large",
                        cause = translate(&BodyError::from(error).phrase())
                    );
                    return Ok(self.close(Event::close(CLOSE_TOO_BIG, &reason)).await);
                }
                if last && let Some(lifter) = self.lifter.take() {
                    let (frame, intake) = lifter.finish()?;
                    self.handle_agent_frame(frame, intake).await?;
                }
            }
            Event::Data { .. } => {
                let engine = &self.driver.engine;
                if let Some(event) = self.binary_screen.pass(engine, &self.upgrade, event)? {
                    self.send_upstream(event).await?;
                }
            }
            Event::Ping(bytes) => self.agent.writer.send(Event::Pong(bytes)).await?,
            Event::Pong(_) => {}
            Event::Close(_) => return Ok(self.close(event).await),
        }
        Ok(Continue(()))
    }

    async fn handle_agent_frame(&mut self, frame: Skeleton, intake: Intake) -> io::Result<()> {
        match self.history.read(frame) {
            AgentFrame::Request(frame) => {
                self.end_reply();
                match frame.held_files() {
                    None => self.held_files.clear(),
                    // Only the agent can give back what the disk has lost.
                    Some(files)
                        if files
                            .iter()
                            .any(|hole| self.driver.store.has_lost(hole.blob.digest)) =>
                    {
                        return self.ask_to_resend().await;
                    }
                    Some(_) => {}
                }
                let exchange = Exchange::over_socket(self.driver.head.clone(), frame.clone());
                self.send_attempt(PendingRequest {
                    frame,
                    exchange,
                    intake,
                })
                .await
            }
            // Its attachments could never be taken out again, and Codex has no other cause to be here.
            AgentFrame::UnknownBase(frame) if self.is_codex() && !frame.holes.is_empty() => {
                self.ask_to_resend().await
            }
            AgentFrame::UnknownBase(frame) => {
                let logbook =
                    Logbook::new(&self.driver.engine, self.driver.head.clone(), &self.upgrade);
                logbook.add_attempt(bypassed(Bypass::Increment, frame.length()));
                self.send_unplanned(frame).await
            }
            AgentFrame::Other(frame) => self.send_unplanned(frame).await,
        }
    }

    async fn send_unplanned(&mut self, frame: Skeleton) -> io::Result<()> {
        let frame = self.driver.without_hidden_files(frame);
        let pieces = outgoing::pieces(Arc::new(frame), self.driver.store.clone());
        self.send_message(pieces).await?
    }

    fn is_codex(&self) -> bool {
        self.driver.head.header("x-codex-turn-metadata").is_some()
    }

    async fn ask_to_resend(&mut self) -> io::Result<()> {
        self.agent.writer.send(Event::text(ASK_TO_RESEND)).await
    }

    async fn send_attempt(&mut self, mut request: PendingRequest) -> io::Result<()> {
        let outgoing = self
            .driver
            .next_attempt(&mut request.exchange, &mut request.intake);
        let store = self.driver.store.clone();
        let skeleton = outgoing
            .body
            .as_ref()
            .map_or(&*request.frame.skeleton, |body| &body.skeleton);
        // A file was forgotten after its frame had passed, and only the agent has it now.
        if skeleton
            .holes
            .iter()
            .any(|hole| !store.blobs.exists(hole.blob.digest))
        {
            return self.ask_to_resend().await;
        }
        let pieces = match outgoing.body {
            Some(edited) => outgoing::pieces(edited, store),
            None => outgoing::pieces(request.frame.skeleton.clone(), store),
        };
        // If the server hangs up on a frame that is too large, its reason is still there to be read.
        _ = self.send_message(pieces).await?;
        self.history.record_sent(&request.frame, outgoing.edit_key);

        if let Some(tracked) = request.exchange.tracked_files() {
            for intake in self.held_files.iter_mut().chain([&mut request.intake]) {
                intake.release(|digest| tracked.contains(digest));
            }
            self.held_files.retain(|intake| !intake.is_empty());
        }
        self.stage = Stage::Asked(Box::new(request));
        Ok(())
    }

    /// The inner error is the upstream's. After the outer one, half a message has gone and the
    /// socket must end.
    async fn send_message(&mut self, pieces: Pieces) -> io::Result<io::Result<()>> {
        let mut pieces = pieces.peekable();
        while let Some(piece) = pieces.next() {
            let event = Event::Data {
                text: true,
                bytes: piece?,
                last: pieces.peek().is_none(),
            };
            if let Err(error) = self
                .agent
                .waits_for(self.upstream.writer.send(event))
                .await?
            {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }

    async fn handle_upstream_event(&mut self, event: Event) -> io::Result<Flow> {
        match &event {
            Event::Data {
                text: true,
                bytes,
                last,
            } => {
                let is_last = *last;
                let is_whole = self.event.is_empty() || !self.held_pieces.is_empty();
                let room = MAX_SKELETON - self.event.len();
                self.event
                    .extend_from_slice(&bytes[..bytes.len().min(room)]);
                self.held_pieces.push(event);
                let may_be_refusal = is_whole
                    && matches!(self.stage, Stage::Asked(_))
                    && self.event.len() < MAX_HELD_BYTES;
                if is_last {
                    let text = mem::take(&mut self.event);
                    if self.handle_upstream_message(&text, is_whole).await? {
                        self.held_pieces.clear();
                    }
                }
                if is_last || !may_be_refusal {
                    for piece in self.held_pieces.drain(..) {
                        self.agent.writer.send(piece).await?;
                    }
                }
            }
            Event::Data { .. } => self.agent.writer.send(event).await?,
            Event::Ping(bytes) => self.send_upstream(Event::Pong(bytes.clone())).await?,
            Event::Pong(_) => {}
            Event::Close(reason) => {
                let (code, words) = match reason.split_first_chunk() {
                    Some((code, words)) => (u16::from_be_bytes(*code), words),
                    None => (NO_STATUS, &[][..]),
                };
                let words = String::from_utf8_lossy(words);
                if !self.retry(code, &words).await? {
                    let cause = phrase!("socket-closed", code = code.to_string(), words = &*words);
                    self.reply.handle_cut(cause);
                    self.end_reply();
                    return Ok(self.close(event).await);
                }
            }
        }
        Ok(Continue(()))
    }

    /// Returns whether the message was a refusal, and the request goes again.
    async fn handle_upstream_message(&mut self, text: &[u8], may_retry: bool) -> io::Result<bool> {
        let Ok(json) = Json::parse(text) else {
            return Ok(false);
        };
        let event = ServerEvent::read(json.root());
        match event {
            ServerEvent::Prelude => return Ok(false),
            ServerEvent::Refused { status } => {
                let error = String::from_utf8_lossy(text);
                if may_retry && let Some(pause) = self.hand_back(status, &error) {
                    self.driver.logbook.end(status, &error);
                    self.end_reply();
                    self.agent.waits_for(sleep(pause)).await?;
                    self.ask_to_resend().await?;
                    return Ok(true);
                }
                if may_retry && self.retry(status, &error).await? {
                    return Ok(true);
                }
            }
            _ => self.begin_reply(),
        }
        Format::Responses.read_event(&mut self.reply, json.root());
        if let Stage::Answering(recording) = &mut self.stage {
            recording.record_calls(&self.reply);
        }
        match event {
            ServerEvent::Item(item) => self.history.add_output(item.source()),
            ServerEvent::Ended { id } if !matches!(self.stage, Stage::Idle) => {
                self.history.end_response(id);
                self.end_reply();
            }
            ServerEvent::Refused { .. } => self.end_reply(),
            _ => {}
        }
        Ok(false)
    }

    /// A retry of an increment would replay the server's own output items, and those may be what it
    /// refuses. So an unexplained refusal is diagnosed on the history that Codex itself sends.
    /// If Codex is to be asked for that, returns how long to wait first.
    fn hand_back(&self, status: u16, error: &str) -> Option<Duration> {
        let Stage::Asked(request) = &self.stage else {
            return None;
        };
        if !self.is_codex() || request.frame.held_files().is_none() {
            return None;
        }
        let database = &self.driver.store.database;
        request
            .exchange
            .hand_back(database, status, error, crate::now())
    }

    /// Returns the request that awaits its first answer, and leaves the relay idle if there is one.
    fn take_pending(&mut self) -> Option<PendingRequest> {
        match mem::replace(&mut self.stage, Stage::Idle) {
            Stage::Asked(request) => Some(*request),
            other => {
                self.stage = other;
                None
            }
        }
    }

    fn begin_reply(&mut self) {
        let Some(request) = self.take_pending() else {
            return;
        };
        if !request.intake.is_empty() {
            self.held_files.push(request.intake);
        }
        self.stage = Stage::Answering(self.driver.handle_acceptance(request.exchange));
    }

    fn end_reply(&mut self) {
        let mut reply = mem::take(&mut self.reply);
        if let Stage::Answering(recording) = mem::replace(&mut self.stage, Stage::Idle) {
            recording.finish(&mut reply);
        }
    }

    /// Returns whether the request has gone again. A server may close a socket after an error, so
    /// a retry takes a new one.
    async fn retry(&mut self, status: u16, error: &str) -> io::Result<bool> {
        let Some(mut request) = self.take_pending() else {
            return Ok(false);
        };
        let next = self
            .driver
            .handle_refusal(&mut request.exchange, status, error);
        let AfterRefusal::Retry { pause } = next else {
            return Ok(false);
        };
        self.agent.waits_for(sleep(pause)).await?;
        let connecting = self.driver.engine.connect(&self.upgrade);
        let Ok((_, Some(upstream))) = self.agent.waits_for(connecting).await? else {
            return Ok(false);
        };
        self.upstream = upstream;
        self.event.clear();
        self.held_pieces.clear();
        self.send_attempt(request).await?;
        Ok(true)
    }
}
