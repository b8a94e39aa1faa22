//! One request of an agent's, from its bytes to the provider's reply.
//!
//! [`Exchange`] is a state machine without I/O. HTTP, the WebSocket and the simulator all drive it
//! in the same way:
//!
//! 1. Call [`Exchange::next_attempt`], and send what it returns.
//! 2. If the provider refuses, call [`Exchange::handle_refusal`]. It says whether to go back to
//!    step 1 or to relay the error.
//! 3. If the provider accepts, call [`Exchange::handle_acceptance`], and show the reply to the
//!    [`ReplyRecorder`] that it returns.
//!
//! What a request shows is saved before it goes out. What is decided for it is saved only once the
//! provider accepts, so a refused guess or a cut connection leaves nothing to take back.

mod admit;
mod attempt;
mod blame;
mod conditions;
mod count;
mod cures;
mod decide;
mod error_text;
mod experiments;
mod failure;
mod import;
mod join;
mod learn;
mod load;
mod new_files;
mod numbering;
mod opening;
mod prepare;
mod record;
mod refusal;
mod report;
mod retry;
mod save;
mod schedule;
mod shortcuts;
mod sizes;
mod transcripts;

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use attempt::Attempt;
pub use blame::Blame;
use cam_api::NoticeKind;
use error_text::ErrorText;
pub use failure::{Failure, NO_STATUS};
use failure::{is_about_account, is_server_fault, max_delay};
pub use import::{PastHistory, Replay, Replayed, Standing, Survey, SurveyedFile};
pub use opening::{Opening, begins_without_output, find_message_start};
use prepare::{Prepared, Unplanned};
pub use record::ReplyRecorder;
pub use refusal::Refusal;
pub use retry::MAX_ATTEMPTS;
use retry::{FIRST_PAUSE, RetryState};

use crate::{
    Phrase,
    access::Screen,
    dialects,
    edits::Edits,
    formats::socket::has_breakpoint,
    hash::Digest,
    keys::EditKey,
    lift::Skeleton,
    log::AttemptReport,
    plan::Prefer,
    profiles::Rule,
    request::RequestHead,
    socket_history::WholeFrame,
    splice::{Spliced, Splices},
    storage::{self, Database, Files},
    units::{ByteSize, Timestamp},
    wording::Wording,
};

/// The user's settings, as far as a request depends on them.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// Whether new conversations start with Auto-select on.
    pub auto: bool,
    /// Whether the model is asked for notes. If it is unset, that depends on the client.
    pub notes: Option<bool>,
    /// What the user would rather keep small.
    pub prefer: Prefer,
    /// The words for the model.
    pub wording: &'a Wording,
    /// The user's own rules about endpoints.
    pub endpoint_rules: &'a [Rule],
}

/// All that the driver provides for one attempt.
pub struct Environment<'a> {
    /// The database.
    pub database: &'a dyn Database,
    /// The stored files.
    pub files: &'a mut dyn Files,
    /// The user's settings.
    pub settings: Settings<'a>,
    /// The time.
    pub now: Timestamp,
    /// The time by which the provider's cache is judged. A benchmark may run it ahead.
    pub cache_time: Timestamp,
}

/// One request of an agent's, and all the attempts to get it accepted.
pub struct Exchange {
    head: Arc<RequestHead>,
    body: Arc<Skeleton>,
    /// The frame that the body is, if it came over a WebSocket.
    frame: Option<WholeFrame>,
    retry: RetryState,
    /// Whether the words of a known error may choose a cure.
    uses_shortcuts: bool,
    /// The attempt that is under way, unless it went out without a plan.
    attempt: Option<Attempt>,
}

/// What to send for one attempt.
pub struct Outgoing {
    /// The edited body, or `None` if the request is to go out byte for byte as it came.
    pub body: Option<Arc<Spliced>>,
    /// The key of its edits.
    pub edit_key: EditKey,
    /// Whether it needs the header that [`THINKING_BETA`](crate::formats::THINKING_BETA) goes in.
    pub needs_thinking_beta: bool,
    /// Whether the agent's own body holds something hidden, which this one lacks.
    pub holds_hidden: bool,
    /// Why it could not be planned, if something went wrong.
    pub failure: Option<String>,
    /// What the log is to say of it.
    pub report: AttemptReport,
}

/// What to do about a refusal.
#[derive(Debug, PartialEq, Eq)]
pub enum AfterRefusal {
    /// Make another attempt. On a WebSocket it goes over a new socket.
    Retry {
        /// How long to wait before it.
        pause: Duration,
    },
    /// Give the agent the provider's error.
    Relay {
        /// The error with the agent's own positions in it, if those differ from ours.
        translated: Option<String>,
    },
}

impl Exchange {
    /// Begins the exchange for an HTTP request.
    pub fn over_http(head: Arc<RequestHead>, body: Arc<Skeleton>) -> Self {
        Self {
            head,
            body,
            frame: None,
            retry: RetryState::default(),
            uses_shortcuts: true,
            attempt: None,
        }
    }

    /// Begins the exchange for a request on a WebSocket.
    pub fn over_socket(head: Arc<RequestHead>, frame: WholeFrame) -> Self {
        Self {
            frame: Some(frame.clone()),
            ..Self::over_http(head, frame.skeleton)
        }
    }

    /// Makes it find every cure by experiment, as it must for an error that it has never met.
    pub fn without_shortcuts(self) -> Self {
        Self {
            uses_shortcuts: false,
            ..self
        }
    }

    /// Plans the request, with all that earlier refusals have shown. A request that cannot be
    /// planned goes out as it came, less what is hidden.
    pub fn next_attempt(&mut self, environment: &mut Environment<'_>) -> Outgoing {
        let frame = self.frame.as_ref();
        let prepare =
            || prepare::prepare(&self.head, &self.body, frame, &mut self.retry, environment);
        let outcome = catch_unwind(AssertUnwindSafe(prepare)).unwrap_or(Err(Unplanned::Panicked));

        let mut report = match &outcome {
            Ok(prepared) => {
                report::of_planned(&prepared.attempt, &prepared.edits, &self.retry.cures)
            }
            Err(cause) => report::of_unplanned(cause),
        };
        let mut failure = None;
        let (edits, mut splices, mut attempt) = match outcome {
            Ok(Prepared {
                edits,
                splices,
                attempt,
                has_blanks,
            }) => {
                report.has_blanks = has_blanks;
                (edits, splices, Some(attempt))
            }
            Err(Unplanned::NoConversation | Unplanned::TextIncrement) => {
                (Edits::default(), Splices::default(), None)
            }
            Err(cause) => {
                self.tell_user(&cause.phrase(), environment);
                failure = Some(cause.to_string());
                (Edits::default(), Splices::default(), None)
            }
        };
        let mut may_be_increment = self.retry.is_first_attempt();
        if attempt.is_none() && self.blank_hidden_files(&mut splices, environment) {
            // The server may hold what is hidden, from an earlier frame.
            may_be_increment = false;
            report.has_blanks = true;
        }
        let mut size_in = ByteSize(self.body.length());
        if let Some(frame) = &self.frame {
            frame.finish_splices(&edits, may_be_increment, &mut splices);
            size_in = frame.original_size();
        }
        let body = if splices.is_empty() {
            None
        } else {
            Some(Arc::new(splices.apply(&self.body)))
        };
        report.size_in = size_in;
        report.size_out = body
            .as_ref()
            .map_or(size_in, |body| ByteSize(body.skeleton.length()));
        if let Some(attempt) = &mut attempt {
            attempt.size.bytes_in = report.size_in.0;
            attempt.size.bytes_out = report.size_out.0;
            attempt.body = body.clone();
            if self.frame.is_some() {
                // One that falls on an item which the server already holds is never sent.
                let frame = body.as_ref().map(|body| &body.skeleton);
                attempt.has_breakpoints &= frame.is_some_and(has_breakpoint);
            }
        }
        let holds_hidden =
            report.has_blanks || attempt.as_ref().is_some_and(|attempt| attempt.holds_hidden);
        self.attempt = attempt;
        Outgoing {
            body,
            edit_key: edits.key(),
            needs_thinking_beta: edits.drop_voided_thinking,
            holds_hidden,
            failure,
            report,
        }
    }

    /// Returns whether the request has yet to be sent a second time.
    pub fn is_first_attempt(&self) -> bool {
        self.retry.is_first_attempt()
    }

    /// Returns whether a refusal of this attempt could be about an attachment or an edit of ours.
    pub fn may_be_at_fault(&self) -> bool {
        self.attempt.as_ref().is_some_and(Attempt::may_be_at_fault)
    }

    /// Returns whether a connection that is cut now may be a refusal of this attempt.
    pub fn may_cut_be_refusal(&self, now: Timestamp) -> bool {
        self.is_recent(max_delay(NO_STATUS, ""), now)
    }

    fn is_recent(&self, max_age: Duration, now: Timestamp) -> bool {
        let attempt = self.attempt.as_ref();
        attempt.is_some_and(|attempt| now < Timestamp(attempt.size.at).plus(max_age))
    }

    /// Returns the files of the request that are accounted for, because they are stored or forgotten.
    pub fn tracked_files(&self) -> Option<&HashSet<Digest>> {
        self.attempt.as_ref().map(|attempt| &attempt.tracked_files)
    }

    /// Decides what to do about the provider's refusal. The status may be a WebSocket's close
    /// code, or [`NO_STATUS`].
    pub fn handle_refusal(
        &mut self,
        database: &dyn Database,
        status: u16,
        error: &str,
        now: Timestamp,
    ) -> AfterRefusal {
        let status = ErrorText::read(status, error).status;
        let failure = self.read_failure(status, error, now);
        let Some(mut attempt) = self.attempt.take() else {
            return AfterRefusal::Relay { translated: None };
        };
        let blame = attempt
            .body
            .take()
            .and_then(|sent| Blame::find(error, &self.body.text, &sent));
        if self.retry.adapt(attempt, status, failure, blame.as_ref()) {
            let pause = self.retry.pause();
            return AfterRefusal::Retry { pause };
        }
        if !is_about_account(status) {
            _ = save::save_refusal(database, &self.retry, now);
        }
        AfterRefusal::Relay {
            translated: blame.and_then(|blame| blame.translated),
        }
    }

    /// Ends the exchange after a refusal that gives no reason, so that the agent can be asked to send
    /// the request again. The attempts so far count against the exchange for that.
    ///
    /// Returns how long to wait before asking, or `None` if the exchange has to go on.
    pub fn hand_back(
        &self,
        database: &dyn Database,
        status: u16,
        error: &str,
        now: Timestamp,
    ) -> Option<Duration> {
        let attempt = self.attempt.as_ref()?;
        let attempts = self.retry.attempts_made(attempt);
        let status = ErrorText::read(status, error).status;
        let is_unexplained = self.read_failure(status, error, now) == Failure::Unexplained;
        if !is_unexplained || !attempt.may_be_at_fault() || attempts >= MAX_ATTEMPTS {
            return None;
        }
        _ = storage::write(database, |rows| {
            learn::save_spent_attempts(rows, attempt, attempts, now)
        });
        // The resend takes the attempt that would otherwise have waited out an outage.
        let may_be_outage = is_server_fault(status);
        Some(if may_be_outage {
            2 * FIRST_PAUSE
        } else {
            Duration::ZERO
        })
    }

    /// The status is the one that [`ErrorText`] gives.
    fn read_failure(&self, status: u16, error: &str, now: Timestamp) -> Failure {
        let failure = Failure::of(status, error, self.uses_shortcuts);
        let may_be_timeout = failure == Failure::Unexplained && is_server_fault(status);
        if may_be_timeout && !self.is_recent(max_delay(status, error), now) {
            return Failure::Unrelated;
        }
        failure
    }

    /// Saves the plan that the provider has accepted. Returns a recorder for the reply, unless the
    /// request went out without a plan.
    pub fn handle_acceptance(
        self,
        database: &dyn Database,
        now: Timestamp,
    ) -> Option<ReplyRecorder> {
        let mut attempt = self.attempt?;
        // The reply must reach the agent even if this fails. The next plan then words it all again.
        _ = save::save_acceptance(database, &attempt, &self.retry, now);
        attempt.body = None;
        Some(ReplyRecorder::new(attempt))
    }

    fn blank_hidden_files(&self, splices: &mut Splices, environment: &Environment<'_>) -> bool {
        let id = dialects::conversation_in_headers(&self.head);
        let screen = Screen::new(environment.database, id.as_deref(), &*environment.files);
        screen.blank_all(&self.body, splices)
    }

    fn tell_user(&self, cause: &Phrase, environment: &Environment<'_>) {
        let Some(id) = dialects::conversation_in_headers(&self.head) else {
            return;
        };
        _ = storage::write(environment.database, |rows| {
            match rows.conversation_named(&id)? {
                Some(conversation) => rows.add_notice(
                    conversation.key,
                    NoticeKind::NotRewritten,
                    cause,
                    environment.now,
                ),
                None => Ok(()),
            }
        });
    }
}
