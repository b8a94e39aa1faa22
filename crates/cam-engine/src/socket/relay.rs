//! Carries one socket's messages both ways. Requests are rewritten, and one that is refused goes again on a new socket.

use std::{
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use cam_core::{
    changes::Changes,
    formats::responses::{RESEND, SocketEvent, socket_event},
    json::Json,
    lift::{Lifter, MAX_SKELETON, Skeleton},
    reply::Reply,
    splice::{Spliced, Splices},
    view::Format,
};
use cam_net::{KEEP_ALIVE, ws::Event};
use cam_store::{Intake, Store};
use tokio::time::timeout;

use super::{
    Peer,
    agent::Agent,
    history::{Frame, History, Whole},
};
use crate::{
    Engine,
    arrival::Failure,
    call::Call,
    lessons::{Lessons, Verdict},
    outgoing,
    ticket::Ticket,
    watch::Watch,
};
use cam_host::t;

const TOO_BIG: u16 = 1009;
const RESTARTING: u16 = 1012;
/// A peer that has stopped reading would never take its close frame.
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);

struct Relay {
    engine: Arc<Engine>,
    store: Arc<Store>,
    call: Call,
    agent: Agent,
    upstream: Peer,
    history: History,
    /// The agent's text message that is coming in, and the upstream's.
    lifter: Option<Lifter<Intake>>,
    event: Vec<u8>,
    /// They hold what the history has that is no attachment, or could not be recorded yet.
    intakes: Vec<Intake>,
    stage: Stage,
    reply: Reply,
}

enum Stage {
    Idle,
    /// Nothing has been answered, so a refusal can still be mended.
    Asked(Box<Asked>),
    Answering(Option<Box<Watch>>),
}

struct Asked {
    whole: Whole,
    sent: Arc<Spliced>,
    ticket: Ticket,
    lessons: Lessons,
    intake: Intake,
}

pub async fn run(engine: Arc<Engine>, store: Arc<Store>, call: Call, agent: Peer, upstream: Peer) {
    let (history, lifter, event, intakes, reply) = Default::default();
    let agent = Agent::new(agent);
    let mut relay = Relay {
        engine,
        store,
        call,
        agent,
        upstream,
        history,
        lifter,
        event,
        intakes,
        stage: Stage::Idle,
        reply,
    };
    // On an error both sockets are dropped without a close frame, so that a cut stays a cut.
    if let Err(error) = relay.run().await {
        tracing::info!(kind = %error.kind(), "a socket was cut");
    }
    if let Stage::Answering(Some(watch)) = relay.stage {
        watch.finish(&mut relay.reply);
    }
}

impl Relay {
    async fn run(&mut self) -> io::Result<()> {
        let mut draining = self.engine.draining.subscribe();
        let mut open = true;
        while open {
            let idle = matches!(self.stage, Stage::Idle) && self.lifter.is_none();
            open = tokio::select! {
                event = self.agent.next() => self.take_from_agent(event?).await?,
                event = self.upstream.reader.next() => self.take_from_upstream(event?).await?,
                () = tokio::time::sleep(KEEP_ALIVE) => self.pass_on(Event::Ping(Bytes::new())).await.map(|()| true)?,
                () = async { _ = draining.wait_for(|draining| *draining).await }, if idle => self.close(Event::close(RESTARTING, "")).await,
            };
        }
        Ok(())
    }

    /// Returns false, for the socket is no longer open.
    async fn close(&mut self, close: Event) -> bool {
        let both = async {
            tokio::join!(
                self.agent.writer.send(close.clone()),
                self.upstream.writer.send(close)
            )
        };
        _ = timeout(CLOSE_PATIENCE, both).await;
        // Dropping a socket in the middle of a message resets it, and the agent would never read the cause.
        if self.lifter.take().is_some() {
            let rest =
                async { while !matches!(self.agent.next().await, Ok(Event::Close(_)) | Err(_)) {} };
            _ = timeout(CLOSE_PATIENCE, rest).await;
        }
        false
    }

    async fn pass_on(&mut self, event: Event) -> io::Result<()> {
        self.agent
            .waits_for(self.upstream.writer.send(event))
            .await?
    }

    async fn take_from_agent(&mut self, event: Event) -> io::Result<bool> {
        match event {
            // The folder was deleted or replaced, and only a new socket gets the new store.
            Event::Data { .. } if !self.store.is_on_disk() => {
                return Ok(self.close(Event::close(RESTARTING, "")).await);
            }
            Event::Data {
                text: true,
                bytes,
                last,
            } => {
                let lifter = self
                    .lifter
                    .get_or_insert_with(|| Lifter::new(Intake::new(self.store.clone())));
                if let Err(error) = lifter.write_all(&bytes) {
                    return Ok(self
                        .close(Event::close(
                            TOO_BIG,
                            &t!("request-too-large", cause = Failure::of(error).to_string()),
                        ))
                        .await);
                }
                if let Some(lifter) = self.lifter.take_if(|_| last) {
                    let (frame, intake) = lifter.finish()?;
                    self.take_frame(frame, intake).await?;
                }
            }
            Event::Ping(bytes) => self.agent.writer.send(Event::Pong(bytes)).await?,
            Event::Pong(_) => {}
            Event::Close(_) => return Ok(self.close(event).await),
            Event::Data { .. } => self.pass_on(event).await?,
        }
        Ok(true)
    }

    async fn take_frame(&mut self, frame: Skeleton, intake: Intake) -> io::Result<()> {
        match self.history.read(frame) {
            Frame::Request(whole) => {
                self.end_reply();
                if whole.held_holes().is_none() {
                    self.intakes.clear();
                }
                // Only the agent can give back what the disk has lost.
                if whole
                    .held_holes()
                    .unwrap_or_default()
                    .iter()
                    .any(|hole| self.store.has_lost(hole.blob.digest))
                {
                    return self.agent.writer.send(Event::text(RESEND)).await;
                }
                self.ask(whole, intake, Lessons::default(), true).await
            }
            // Its attachments could never be taken out again, and Codex has no other cause to be here.
            Frame::Unknown(frame)
                if !frame.holes.is_empty()
                    && self.call.header("x-codex-turn-metadata").is_some() =>
            {
                self.agent.writer.send(Event::text(RESEND)).await
            }
            Frame::Unknown(frame) | Frame::Other(frame) => self.send(Arc::new(frame)).await?,
        }
    }

    async fn ask(
        &mut self,
        whole: Whole,
        mut intake: Intake,
        mut lessons: Lessons,
        same_socket: bool,
    ) -> io::Result<()> {
        let (changes, mut splices, ticket) = match self.engine.rewrite(
            &self.call,
            &whole.skeleton,
            &self.store,
            &mut intake,
            &mut lessons,
        ) {
            Some(rewrite) => (
                rewrite.changes,
                rewrite.splices,
                Some((rewrite.ticket, rewrite.claimed)),
            ),
            None => (Changes::default(), Splices::default(), None),
        };
        whole.frame(&changes, &mut splices, same_socket);
        let sent = Arc::new(splices.apply(&whole.skeleton));
        // Forgotten since its frame passed, and only the agent has it now.
        if sent
            .skeleton
            .holes
            .iter()
            .any(|hole| !self.store.blobs.exists(hole.blob.digest))
        {
            return self.agent.writer.send(Event::text(RESEND)).await;
        }
        let written = self.send(sent.clone()).await?;
        self.history.sent(&whole, &changes);
        let Some((mut ticket, claimed)) = ticket else {
            self.intakes
                .extend(Some(intake).filter(|intake| !intake.is_empty()));
            self.stage = Stage::Answering(None);
            return written;
        };
        for intake in self.intakes.iter_mut().chain([&mut intake]) {
            intake.release(|digest| claimed.contains(digest));
        }
        self.intakes.retain(|intake| !intake.is_empty());
        ticket.sent(whole.frame_length(), sent.skeleton.length());
        // If the server hung up on a frame that was too large, its reason is still there to be read.
        self.stage = Stage::Asked(Box::new(Asked {
            whole,
            sent,
            ticket,
            lessons,
            intake,
        }));
        Ok(())
    }

    /// The inner error is the upstream's. After the outer one, half a message has gone and the socket must end.
    async fn send<T: AsRef<Skeleton> + Send + Sync + 'static>(
        &mut self,
        message: Arc<T>,
    ) -> io::Result<io::Result<()>> {
        let mut pieces = outgoing::pieces(message, self.store.clone()).peekable();
        while let Some(piece) = pieces.next() {
            let piece = Event::Data {
                text: true,
                bytes: piece?,
                last: pieces.peek().is_none(),
            };
            if let Err(error) = self
                .agent
                .waits_for(self.upstream.writer.send(piece))
                .await?
            {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }

    async fn take_from_upstream(&mut self, event: Event) -> io::Result<bool> {
        match &event {
            Event::Data {
                text: true,
                bytes,
                last,
            } => {
                let whole = *last && self.event.is_empty();
                self.event
                    .extend_from_slice(&bytes[..bytes.len().min(MAX_SKELETON - self.event.len())]);
                if *last {
                    let text = std::mem::take(&mut self.event);
                    if self.follow(&text, whole).await? {
                        self.agent.writer.send(event).await?;
                    }
                } else {
                    self.agent.writer.send(event).await?;
                }
            }
            Event::Ping(bytes) => self.pass_on(Event::Pong(bytes.clone())).await?,
            Event::Pong(_) => {}
            Event::Close(reason)
                if reason.starts_with(&TOO_BIG.to_be_bytes())
                    && self.recover(TOO_BIG, "").await? => {}
            Event::Close(_) => return Ok(self.close(event).await),
            Event::Data { .. } => self.agent.writer.send(event).await?,
        }
        Ok(true)
    }

    /// Returns whether the agent is to have the event. `whole` says that it has had no piece of it yet.
    async fn follow(&mut self, text: &[u8], whole: bool) -> io::Result<bool> {
        let Ok(json) = Json::parse(text) else {
            return Ok(true);
        };
        let event = socket_event(json.root());
        match event {
            SocketEvent::Prelude => return Ok(true),
            SocketEvent::Refused { status }
                if whole && self.recover(status, &String::from_utf8_lossy(text)).await? =>
            {
                return Ok(false);
            }
            SocketEvent::Refused { .. } => {}
            _ => self.begin_answer(),
        }
        Format::Responses.follow(&mut self.reply, json.root());
        if let Stage::Answering(Some(watch)) = &mut self.stage {
            watch.note_calls(&self.reply);
        }
        match event {
            SocketEvent::Item(item) => self.history.add_output(item.source()),
            SocketEvent::Ended { id } if !matches!(self.stage, Stage::Idle) => {
                self.history.end(id);
                self.end_reply();
            }
            SocketEvent::Refused { .. } => self.end_reply(),
            _ => {}
        }
        Ok(true)
    }

    fn begin_answer(&mut self) {
        self.stage = match std::mem::replace(&mut self.stage, Stage::Idle) {
            Stage::Asked(asked) => {
                self.intakes
                    .extend(Some(asked.intake).filter(|intake| !intake.is_empty()));
                Stage::Answering(Some(Box::new(Watch::new(
                    self.engine.clone(),
                    self.store.clone(),
                    asked.ticket,
                    asked.lessons,
                ))))
            }
            stage => stage,
        };
    }

    fn end_reply(&mut self) {
        let mut reply = std::mem::take(&mut self.reply);
        if let Stage::Answering(Some(watch)) = std::mem::replace(&mut self.stage, Stage::Idle) {
            watch.finish(&mut reply);
        }
    }

    /// Returns whether the request has gone again. A server may close a socket after an error, so it takes a new one.
    async fn recover(&mut self, status: u16, error: &str) -> io::Result<bool> {
        let Stage::Asked(asked) = &mut self.stage else {
            return Ok(false);
        };
        let verdict = asked.lessons.judge(
            status,
            error,
            &asked.ticket,
            &asked.whole.skeleton,
            Some(&asked.sent),
        );
        let upstream = if matches!(verdict, Verdict::Retry) {
            self.agent
                .waits_for(self.engine.connect(&self.call))
                .await?
                .ok()
        } else {
            None
        };
        let Stage::Asked(asked) = std::mem::replace(&mut self.stage, Stage::Idle) else {
            return Ok(false);
        };
        let Some((_, Some(upstream))) = upstream else {
            asked.lessons.undo(&self.engine, &self.store);
            return Ok(false);
        };
        self.upstream = upstream;
        self.ask(asked.whole, asked.intake, asked.lessons, false)
            .await
            .map(|()| true)
    }
}
