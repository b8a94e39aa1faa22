//! Drives the real exchange, as the engine does over HTTP and over a WebSocket.

use std::sync::Arc;

use cam_core::{
    exchange::{AfterRefusal, Exchange, ReplyRecorder},
    reply::ReplyReader,
    socket_history::{AgentFrame, SocketHistory, WholeFrame},
};
use serde_json::json;

use crate::{
    agent::{self, Agent, Answer, Item, Purpose},
    chat::Chat,
    provider::{Block, Receipt, Received, refusals::Refusal, response_body},
};

/// An exchange that makes more attempts than this is taken to be going round in circles.
const MAX_ATTEMPTS: usize = 30;

/// What one terminal has under way. A copy is another terminal, and so has nothing under way.
#[derive(Default)]
pub struct Connection {
    socket: Socket,
    awaited: Option<AwaitedReply>,
}

impl Clone for Connection {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// What each of the three parties remembers of a WebSocket.
#[derive(Default)]
struct Socket {
    /// The id of the last response, and the agent's history up to its end.
    in_agent: Option<(String, Vec<Item>)>,
    in_engine: SocketHistory,
    in_server: Vec<Block>,
}

/// A request that the provider has accepted, and whose reply has not ended.
struct AwaitedReply {
    history: Vec<Item>,
    received: Received,
    receipt: Receipt,
    recorder: Option<ReplyRecorder>,
}

impl Chat {
    /// Sends the history, and returns what the provider accepted or the error that the agent gets.
    /// A reply that is still awaited is cut short.
    pub fn request(&mut self, purpose: Purpose) -> Result<Received, Refusal> {
        self.end_reply(None);
        let (mut exchange, frame, body) = self.begin_exchange(purpose);
        if !self.uses_shortcuts {
            exchange = exchange.without_shortcuts();
        }
        let machine = self.machine.clone();
        for _ in 0..MAX_ATTEMPTS {
            let outgoing = machine.next_attempt(&mut exchange);
            self.failure = outgoing.failure;
            let sent = match &outgoing.body {
                Some(edited) => machine.disk.fill(&edited.skeleton),
                None => body.clone(),
            };
            let socket = &mut self.connection.socket;
            let received = Received::read(self.session.agent.format(), sent, &socket.in_server);
            self.attempts.push(received.clone());
            let verdict = self.provider.borrow_mut().serve(&received, machine.now());
            let refusal = match verdict {
                Err(refusal) => refusal,
                Ok(receipt) => {
                    if let Some(frame) = &frame {
                        socket.in_engine.record_sent(frame, outgoing.edit_key);
                    }
                    let recorder = exchange.handle_acceptance(&machine.database, machine.now());
                    if let Some(recorder) = &recorder {
                        self.key = Some(recorder.request().0);
                    }
                    self.connection.awaited = Some(AwaitedReply {
                        history: self.history.clone(),
                        received: received.clone(),
                        receipt,
                        recorder,
                    });
                    return Ok(received);
                }
            };
            *socket = Socket::default();
            let next = exchange.handle_refusal(
                &machine.database,
                refusal.status,
                &refusal.error,
                machine.now(),
            );
            match next {
                AfterRefusal::Retry { pause } => machine.wait(pause),
                AfterRefusal::Relay { translated } => {
                    let error = translated.unwrap_or(refusal.error);
                    return Err(Refusal { error, ..refusal });
                }
            }
        }
        panic!("the exchange never gives up");
    }

    /// Plans a request, and loses the connection before the provider answers.
    pub fn request_and_lose_connection(&mut self) {
        self.end_reply(None);
        let (mut exchange, _, _) = self.begin_exchange(Purpose::Turn);
        self.machine.next_attempt(&mut exchange);
        self.connection = Connection::default();
    }

    /// Returns the exchange, the whole frame if it is on a socket, and the body as the agent sent it.
    fn begin_exchange(&mut self, purpose: Purpose) -> (Exchange, Option<WholeFrame>, String) {
        self.attempts.clear();
        let head = Arc::new(self.session.head(purpose));
        let body = self.body();
        let skeleton = self.machine.disk.lift(&body);
        self.sent_by_agent = body.clone();
        if self.session.agent != Agent::CodexSocket {
            return (Exchange::over_http(head, Arc::new(skeleton)), None, body);
        }
        let socket = &mut self.connection.socket;
        socket.in_agent = None;
        let AgentFrame::Request(frame) = socket.in_engine.read(skeleton) else {
            panic!("the frame builds on a response that the engine does not know");
        };
        let exchange = Exchange::over_socket(head, frame.clone());
        (exchange, Some(frame), body)
    }

    /// On a socket the agent sends only what is new, as long as the history has only grown.
    fn body(&self) -> String {
        if self.session.agent != Agent::CodexSocket {
            return agent::body(&self.session, &self.history).to_string();
        }
        let mut frame;
        if let Some((response, held)) = &self.connection.socket.in_agent
            && let Some(new_items) = self.history.strip_prefix(&held[..])
        {
            frame = agent::body(&self.session, new_items);
            frame["previous_response_id"] = json!(response);
        } else {
            frame = agent::body(&self.session, &self.history);
        }
        frame["type"] = json!("response.create");
        frame.to_string()
    }

    /// Ends the awaited reply with an answer, which it signs, or cuts it short.
    pub fn end_reply(&mut self, answer: Option<Answer>) {
        let Some(mut awaited) = self.connection.awaited.take() else {
            assert!(answer.is_none(), "no request awaits this answer");
            return;
        };
        let format = self.session.agent.format();
        let mut output = Vec::new();
        if let Some(mut answer) = answer {
            let number = self.machine.next_number();
            answer.signature = format!("signed-{number:08}-{:016x}", awaited.receipt.binding);
            let item = Item::Model(answer);
            output = agent::messages(format, std::slice::from_ref(&item));
            awaited.history.push(item.clone());
            self.history.push(item);
        }
        if let Some(recorder) = awaited.recorder {
            let mut reader = ReplyReader::new(format);
            reader.feed(response_body(format, &output, awaited.receipt).as_bytes());
            reader.end_event();
            let machine = &self.machine;
            recorder.finish(&machine.database, &mut reader.reply, machine.now());
        }
        let socket = &mut self.connection.socket;
        if output.is_empty() || self.session.agent != Agent::CodexSocket {
            *socket = Socket::default();
            return;
        }
        let response = format!("response-{}", awaited.history.len());
        for item in &output {
            socket.in_engine.add_output(item.to_string().as_bytes());
        }
        socket.in_engine.end_response(&response);
        socket.in_server = awaited.received.followed_by(&output);
        socket.in_agent = Some((response, awaited.history));
    }
}
