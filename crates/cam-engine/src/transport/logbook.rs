//! Writes each request to the log, however it ends.

use std::sync::Arc;

use cam_api::Bypass;
use cam_core::{
    Phrase,
    exchange::NO_STATUS,
    formats::Format,
    log::{AttemptReport, RequestLog},
    phrase,
    request::RequestHead,
    units::ByteSize,
};
use http::request::Parts;
use parking_lot::Mutex;

use super::headers::request_head;
use crate::{Engine, now};

/// Holds the entry of the request that is under way on one connection. If the agent leaves before
/// an answer, dropping this saves the entry as it stands.
pub struct Logbook {
    engine: Arc<Engine>,
    head: Arc<RequestHead>,
    query: String,
    open_entry: Mutex<Option<RequestLog>>,
}

impl Logbook {
    pub fn new(engine: &Arc<Engine>, head: Arc<RequestHead>, request: &Parts) -> Self {
        Self {
            engine: engine.clone(),
            head,
            query: request.uri.query().unwrap_or_default().to_owned(),
            open_entry: Mutex::new(None),
        }
    }

    /// Returns the logbook for a request that gets no exchange.
    pub fn without_exchange(engine: &Arc<Engine>, request: &Parts) -> Self {
        // The format does not matter to the log.
        let head = request_head(Format::Responses, request);
        Self::new(engine, Arc::new(head), request)
    }

    /// Notes that the request goes out, for the first time or again.
    pub fn add_attempt(&self, report: AttemptReport) {
        self.write(|entry| entry.add_attempt(report));
    }

    /// Changes the entry, and begins one if none is open.
    pub fn write(&self, change: impl FnOnce(&mut RequestLog)) {
        let mut entry = self.open_entry.lock();
        change(entry.get_or_insert_with(|| RequestLog::new(&self.head, &self.query, now())));
    }

    /// Notes the answer that the agent gets, and saves the entry.
    pub fn end(&self, status: u16, error: &str) {
        self.write(|entry| entry.add_answer(status, error));
        self.save();
    }

    /// Notes why `cam` itself has ended the request, and saves the entry.
    pub fn fail(&self, status: u16, cause: Phrase) {
        self.write(|entry| entry.add_own_error(status, cause));
        self.save();
    }

    /// Notes that the upstream could not be reached, and saves the entry.
    pub fn fail_to_send(&self, error: &cam_net::Error) {
        self.fail(NO_STATUS, phrase!("own-error", cause = error.phrase()));
    }

    /// Hands over the open entry, for the caller to save.
    pub fn take(&self) -> Option<RequestLog> {
        self.open_entry.lock().take()
    }

    /// Saves the open entry, if there is one. A store that fails costs only the entry.
    pub fn save(&self) {
        let Some(entry) = self.take() else {
            return;
        };
        if let Ok(store) = self.engine.store.get() {
            _ = store.database.write(|rows| entry.save(rows));
            self.engine.announce_change();
        }
    }
}

impl Drop for Logbook {
    fn drop(&mut self) {
        self.save();
    }
}

/// Describes a request that goes out as it came.
pub fn bypassed(bypass: Bypass, size: u64) -> AttemptReport {
    AttemptReport {
        bypass: Some(bypass),
        size_in: ByteSize(size),
        size_out: ByteSize(size),
        ..AttemptReport::default()
    }
}
