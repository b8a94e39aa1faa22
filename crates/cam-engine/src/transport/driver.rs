//! Gives the core's exchange the store, the settings and the clock, and logs what it does. HTTP and
//! the WebSocket both go through here.

use std::{mem, sync::Arc, time::Duration};

use cam_core::{
    access::Screen,
    dialects::conversation_in_headers,
    exchange::{AfterRefusal, Environment, Exchange, Outgoing, ReplyRecorder},
    formats::Format,
    lift::Skeleton,
    log::RequestLog,
    reply::Reply,
    request::RequestHead,
    splice::Splices,
    storage::StoreError,
};
use cam_store::{Intake, Store};
use http::{StatusCode, request::Parts};

use super::{headers::request_head, logbook::Logbook};
use crate::{
    Engine,
    files::{Decoder, RequestFiles},
    now,
};

/// With this header the cost benchmark lets hours pass in seconds. It gives the seconds by which to
/// run ahead the clock that the provider's cache is judged by, and affects nothing else.
const CLOCK_AHEAD_HEADER: &str = "x-cam-clock-ahead";

/// The engine and the store that one connection works with.
#[derive(Clone)]
pub struct Driver {
    pub engine: Arc<Engine>,
    pub store: Arc<Store>,
    pub head: Arc<RequestHead>,
    pub logbook: Arc<Logbook>,
}

impl Driver {
    pub fn new(engine: &Arc<Engine>, store: Arc<Store>, format: Format, request: &Parts) -> Self {
        let head = Arc::new(request_head(format, request));
        Self {
            engine: engine.clone(),
            store,
            logbook: Arc::new(Logbook::new(engine, head.clone(), request)),
            head,
        }
    }

    pub fn next_attempt(&self, exchange: &mut Exchange, intake: &mut Intake) -> Outgoing {
        let database = &self.store.database;
        database.clear_failure();
        let config = self.engine.config();
        let now = now();
        let mut environment = Environment {
            database,
            files: &mut RequestFiles {
                store: &self.store,
                recognition: &self.engine.recognition,
                intake,
            },
            settings: config.for_requests(),
            now,
            cache_time: now.plus(self.clock_ahead().unwrap_or_default()),
        };
        if exchange.is_first_attempt() {
            // The request before it on this socket may have had no answer.
            self.logbook.save();
        }
        let mut outgoing = exchange.next_attempt(&mut environment);
        self.logbook.add_attempt(mem::take(&mut outgoing.report));
        if let Some(cause) = &intake.failure {
            database.report_failure(StoreError::Failed(cause.clone().into()));
        }
        if let Some(error) = database.latest_failure() {
            tracing::warn!(%error, "the store failed");
        }
        if let Some(cause) = &outgoing.failure {
            tracing::warn!(cause, "a request goes out without a plan");
        }
        self.engine.announce_change();
        outgoing
    }

    /// Returns a frame that gets no plan, with a blank file in the place of each hidden one.
    pub fn without_hidden_files(&self, frame: Skeleton) -> Skeleton {
        let conversation = conversation_in_headers(&self.head);
        let decoder = Decoder(Some(&self.store));
        let screen = Screen::new(&self.store.database, conversation.as_deref(), &decoder);
        let mut splices = Splices::default();
        if !screen.blank_all(&frame, &mut splices) {
            return frame;
        }
        tracing::info!("a blank file took the place of a hidden one, in a frame without a plan");
        splices.apply(&frame).skeleton
    }

    fn clock_ahead(&self) -> Option<Duration> {
        let seconds = self.head.header(CLOCK_AHEAD_HEADER)?.parse().ok()?;
        Duration::try_from_secs_f64(seconds).ok()
    }

    pub fn handle_refusal(
        &self,
        exchange: &mut Exchange,
        status: u16,
        error: &str,
    ) -> AfterRefusal {
        let next = exchange.handle_refusal(&self.store.database, status, error, now());
        if let AfterRefusal::Retry { .. } = next {
            tracing::info!(status, "refused; trying again");
            self.logbook.write(|entry| entry.add_answer(status, error));
        } else {
            self.logbook
                .write(|entry| entry.set_suspects(exchange.suspects()));
            self.logbook.end(status, error);
        }
        next
    }

    pub fn handle_acceptance(&self, exchange: Exchange) -> Recording {
        let recorder = exchange.handle_acceptance(&self.store.database, now());
        self.logbook
            .write(|entry| entry.add_answer(StatusCode::OK.as_u16(), ""));
        self.engine.announce_change();
        Recording {
            driver: self.clone(),
            recorder,
            entry: self.logbook.take().map(Box::new),
        }
    }
}

/// A reply that is being recorded.
pub struct Recording {
    driver: Driver,
    /// A request without a plan has none, and is only logged.
    recorder: Option<ReplyRecorder>,
    entry: Option<Box<RequestLog>>,
}

impl Recording {
    pub fn recognise_server(&mut self, header: Option<&str>) {
        if let Some(recorder) = &mut self.recorder {
            recorder.recognise_server(header);
        }
    }

    pub fn record_calls(&mut self, reply: &Reply) {
        if let Some(recorder) = &mut self.recorder {
            recorder.record_calls(&self.driver.store.database, reply, now());
        }
    }

    pub fn finish(mut self, reply: &mut Reply) {
        let database = &self.driver.store.database;
        if let Some(entry) = &mut self.entry {
            entry.add_reply(reply);
        }
        if let Some(mut recorder) = self.recorder {
            trace_request(&recorder);
            if let Some(entry) = self.entry {
                recorder.save_with_reply(*entry);
            }
            recorder.finish(database, reply, now());
        } else if let Some(entry) = self.entry {
            _ = database.write(|rows| entry.save(rows));
        }
        self.driver.engine.announce_change();
    }
}

fn trace_request(recorder: &ReplyRecorder) {
    let (conversation, size) = recorder.request();
    tracing::info!(
        conversation = conversation.0,
        size.turn,
        size.bytes_in,
        size.bytes_out,
        size.sent,
        size.left_out,
        "request"
    );
}
