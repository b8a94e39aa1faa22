//! Gathers the log's entry for one request, as its attempts are made.

mod redaction;

use cam_api::{
    AttachmentId, Bypass, Fates, FitCause, FittedFor, LeftOut, LogEntry, LoggedAttempt, Purpose,
    Remedy,
};
use redaction::Credentials;

use crate::{
    Phrase,
    dialects::conversation_in_headers,
    exchange::NO_STATUS,
    plan::Plan,
    reply::Reply,
    request::RequestHead,
    state::{Conversation, Fate, Presence},
    storage::{NewLogEntry, Result, Transaction},
    text::clip,
    units::{ByteSize, Timestamp, Tokens},
};

/// The most that is kept of a host, a path or a model's name.
const MAX_NAME: Tokens = Tokens(60);

/// What one attempt does to a request.
#[derive(Default)]
pub struct AttemptReport {
    /// The conversation as the plan saw it. A request without a plan has none.
    pub conversation: Option<Conversation>,
    /// What the request is for.
    pub purpose: Purpose,
    /// The number of its turn.
    pub turn: Option<u32>,
    /// The name of the model.
    pub model: Option<String>,
    /// The size of the request as it came.
    pub size_in: ByteSize,
    /// The size of what goes out.
    pub size_out: ByteSize,
    /// Why nothing is done but to keep out what is hidden.
    pub bypass: Option<Bypass>,
    /// What went wrong, if that is the reason.
    pub bypass_cause: Option<Phrase>,
    /// Whether a blank file stands for a hidden one that no plan covers.
    pub has_blanks: bool,
    /// What becomes of the attachments.
    pub fates: Fates,
    /// The texts that are inserted.
    pub texts: Vec<String>,
    /// How it differs from the first attempt.
    pub remedies: Vec<Remedy>,
}

/// The entry of a request that is under way.
pub struct RequestLog {
    time: Timestamp,
    upstream: String,
    path: String,
    /// The id of the conversation, if the headers give it.
    named_conversation: Option<String>,
    credentials: Credentials,
    latest: AttemptReport,
    attempts: Vec<LoggedAttempt>,
    suspects: Vec<AttachmentId>,
}

impl RequestLog {
    /// Begins the entry for a request. `query` is the part of its URL that may hold a key.
    pub fn new(head: &RequestHead, query: &str, now: Timestamp) -> Self {
        Self {
            time: now,
            upstream: head.upstream.clone(),
            path: head.path.clone(),
            named_conversation: conversation_in_headers(head),
            credentials: Credentials::of(head, query),
            latest: AttemptReport::default(),
            attempts: Vec::new(),
            suspects: Vec::new(),
        }
    }

    /// Notes that the request goes out, for the first time or again.
    pub fn add_attempt(&mut self, report: AttemptReport) {
        self.attempts.push(LoggedAttempt {
            remedies: report.remedies.clone(),
            bytes_out: report.size_out.0,
            attachments: report.fates.sent.len() as u32,
            ..LoggedAttempt::default()
        });
        self.latest = report;
    }

    /// Notes the answer to the latest attempt. The status may be [`NO_STATUS`], and the error empty.
    pub fn add_answer(&mut self, status: u16, error: &str) {
        let words = self.credentials.words_of_error(error);
        self.set_outcome(status, (!words.is_empty()).then_some(words.into()));
    }

    /// Notes that `cam` itself has ended the latest attempt.
    pub fn add_own_error(&mut self, status: u16, cause: Phrase) {
        self.set_outcome(status, Some(self.redact(&cause)));
    }

    fn set_outcome(&mut self, status: u16, error: Option<Phrase>) {
        if self.attempts.is_empty() {
            self.attempts.push(LoggedAttempt::default());
        }
        if let Some(attempt) = self.attempts.last_mut() {
            attempt.status = (status != NO_STATUS).then_some(status);
            attempt.error = error;
        }
    }

    /// Notes the error that has ended a reply after it had begun, if there was one.
    pub fn add_reply(&mut self, reply: &Reply) {
        let error = reply.error.as_ref().map(|error| self.redact(error));
        if let (Some(attempt), Some(error)) = (self.attempts.last_mut(), error) {
            attempt.error = Some(error);
        }
    }

    fn redact(&self, error: &Phrase) -> Phrase {
        error.map_verbatim(&|words| self.credentials.words_of_error(words))
    }

    /// Names the attachments that may have caused a refusal which nothing cured.
    pub fn set_suspects(&mut self, suspects: Vec<AttachmentId>) {
        self.suspects = suspects;
    }

    /// Adds the entry to the log.
    pub fn save(self, rows: &dyn Transaction) -> Result<()> {
        let mut report = self.latest;
        let mut attempts = self.attempts;
        let conversation = match (&report.conversation, &self.named_conversation) {
            (Some(planned), _) => Some(rows.conversation(planned.key)?),
            (None, Some(id)) => rows.conversation_named(id)?,
            (None, None) => None,
        };
        if let (Some(now), Some(earlier)) = (&conversation, &report.conversation) {
            if !now.is_listed {
                return Ok(());
            }
            // What was forgotten while the request was under way must not be written back.
            if !now.has_forgotten_nothing_since(earlier) {
                report.texts.clear();
                attempts.iter_mut().for_each(|attempt| attempt.error = None);
            }
        }
        let entry = LogEntry {
            time: self.time.0,
            purpose: report.purpose,
            turn: report.turn,
            upstream: clip(&self.upstream, MAX_NAME),
            path: clip(&self.credentials.without_known(&self.path), MAX_NAME),
            model: report.model.map(|model| clip(&model, MAX_NAME)),
            bytes_in: report.size_in.0,
            bytes_out: report.size_out.0,
            bypass: report.bypass,
            bypass_cause: report.bypass_cause,
            blanked: report.has_blanks,
            fates: report.fates,
            suspects: self.suspects,
            ..LogEntry::default()
        };
        let listed = conversation.filter(|conversation| conversation.is_listed);
        rows.add_log_entry(NewLogEntry {
            conversation: listed.map(|conversation| conversation.key),
            entry: &entry,
            attempts: &attempts,
            texts: &report.texts,
        })
    }
}

/// Lists what a plan does with each attachment.
pub(crate) fn fates_in(plan: &Plan) -> Fates {
    let mut fates = Fates::default();
    for tracked in &plan.occurrences {
        let (Some(id), Some(fate)) = (tracked.record.id, tracked.fate()) else {
            continue;
        };
        match fate {
            Fate::Sent | Fate::Waiting => {
                fates.sent.push(id);
                if tracked.record.presence == Presence::PlaceOnly {
                    fates.added.push(id);
                }
                if tracked.copy().is_some() {
                    fates.fitted.push(id);
                }
                let decision = tracked.record.decision.as_ref();
                if let Some(cause) = decision.and_then(|decision| decision.fit_cause) {
                    add_fit_cause(&mut fates.fit_causes, cause, id);
                }
            }
            Fate::SameAs(_) => fates.duplicates.push(id),
            Fate::LeftOut(reason) => {
                let mut groups = fates.left_out.iter_mut();
                match groups.find(|group| group.reason == reason) {
                    Some(group) => group.ids.push(id),
                    None => fates.left_out.push(LeftOut {
                        reason,
                        ids: vec![id],
                    }),
                }
            }
        }
    }
    let left_out = fates.left_out.iter_mut().map(|group| &mut group.ids);
    let others = [
        &mut fates.sent,
        &mut fates.added,
        &mut fates.fitted,
        &mut fates.duplicates,
    ];
    let fitted = fates.fit_causes.iter_mut().map(|group| &mut group.ids);
    for ids in left_out.chain(fitted).chain(others) {
        ids.sort();
        ids.dedup();
    }
    // After a fetch the model has the attachment, although its first place holds a placeholder.
    for group in &mut fates.left_out {
        group.ids.retain(|id| fates.sent.binary_search(id).is_err());
    }
    fates.left_out.retain(|group| !group.ids.is_empty());
    fates
}

fn add_fit_cause(groups: &mut Vec<FittedFor>, cause: FitCause, id: AttachmentId) {
    match groups.iter_mut().find(|group| group.cause == cause) {
        Some(group) => group.ids.push(id),
        None => groups.push(FittedFor {
            cause,
            ids: vec![id],
        }),
    }
}
