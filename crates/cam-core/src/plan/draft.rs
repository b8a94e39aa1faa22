//! One occurrence while its fate is being decided: its fate taken by itself, and its final words.

use std::sync::LazyLock;

use cam_api::{FitCause, Kind, Reason, WaitReason};

use super::{PlanInput, Suspicion};
use crate::{
    access::Access,
    observe::{RowChange, Tracked},
    state::{
        Decision, Fate, FetchMethod, FileInfo, FittedCopy, OccurrenceKind, OccurrenceRecord,
        Placeholder, Presence,
    },
    units::Tokens,
};

/// Stands for a file of which nothing is stored any more.
static UNKNOWN_FILE: LazyLock<FileInfo> = LazyLock::new(FileInfo::default);

pub struct Draft<'a> {
    pub tracked: &'a Tracked,
    /// The original.
    pub file: &'a FileInfo,
    pub fate: Fate,
    pub copy: Option<FittedCopy>,
    /// Why this plan has asked for the copy, if it has.
    pub fit_cause: Option<FitCause>,
    /// Whether it is pinned, or has the same priority.
    pub is_pinned: bool,
    /// Whether the server holds it as it is, so that its bytes do not have to be uploaded.
    pub is_held: bool,
    /// Whether the budget may give it a new copy.
    pub is_alterable: bool,
    /// Whether it stays only on a weak guess that the model still needs it.
    pub is_use_doubtful: bool,
    wait_reason: Option<WaitReason>,
}

impl<'a> Draft<'a> {
    /// Gives an occurrence the fate that it has regardless of the others.
    pub fn new(tracked: &'a Tracked, input: PlanInput<'a>) -> Self {
        let mut draft = Self::hiding_only(tracked, input);
        draft.copy = tracked.copy().cloned();
        let digest = tracked.record.digest;
        if let Some(form) = digest.and_then(|digest| input.unalterable.get(&digest)) {
            draft.copy.clone_from(&form.copy);
            draft.fit_cause = form.fit_cause;
            draft.is_alterable = false;
        }
        if draft.is_movable()
            && let Some(reason) = draft.reason_to_leave(input)
        {
            draft.fate = Fate::LeftOut(reason);
        }
        draft
    }

    /// Leaves an occurrence out only if the user has hidden it.
    pub fn hiding_only(tracked: &'a Tracked, input: PlanInput<'a>) -> Self {
        let record = &tracked.record;
        let conversation = input.situation.conversation;
        let file = record
            .digest
            .and_then(|digest| input.catalog.file_info(digest));
        let fate = match Access::of(conversation).occurrence(record) {
            Err(hidden) => Fate::LeftOut(hidden.into()),
            Ok(()) if file.is_none() => Fate::LeftOut(Reason::Forgotten),
            Ok(()) => Fate::Sent,
        };
        Self {
            tracked,
            file: file.unwrap_or(&UNKNOWN_FILE),
            fate,
            copy: None,
            fit_cause: None,
            is_alterable: true,
            is_use_doubtful: false,
            wait_reason: None,
            is_held: tracked.is_sent() && record.position.message < input.held_messages,
            is_pinned: record
                .own_id()
                .is_some_and(|id| input.situation.has_priority(id)),
        }
    }

    fn reason_to_leave(&self, input: PlanInput<'_>) -> Option<Reason> {
        let situation = input.situation;
        if let Some(reason) = self.reason_endpoint_cannot_read(input) {
            return Some(reason);
        }
        let earlier_reason = match self.earlier_fate() {
            Some(Fate::LeftOut(reason)) => Some(reason),
            _ => None,
        };
        let is_set_aside = self.suspicion(input) == Some(Suspicion::SetAside);
        // One that is waiting to leave is still sent, so it can be at fault too.
        if is_set_aside && self.was_sent() {
            return Some(Reason::Refused);
        }
        if !self.stays(input) {
            return match earlier_reason {
                // Its placeholder keeps its words when the turn ends, or a better decoder reads it.
                Some(Reason::Shed | Reason::Budget | Reason::Refused | Reason::Broken) => {
                    earlier_reason
                }
                _ => Some(Reason::EarlierTurn),
            };
        }
        if is_set_aside {
            return Some(Reason::Refused);
        }
        let still_applies = match earlier_reason {
            Some(Reason::Refused) => situation.has_same_model_and_choices(),
            Some(Reason::Budget) => {
                situation.is_unchanged() && !self.is_pinned && !self.is_seen_upload_of_this_turn()
            }
            Some(Reason::Shed) => situation.conversation.is_auto() && !self.is_pinned,
            _ => false,
        };
        if still_applies {
            return earlier_reason;
        }
        let is_missing = self
            .record()
            .digest
            .is_some_and(|digest| input.findings.missing.contains(&digest));
        let is_lost = is_missing && self.record().presence == Presence::PlaceOnly;
        is_lost.then_some(Reason::Forgotten)
    }

    fn reason_endpoint_cannot_read(&self, input: PlanInput<'_>) -> Option<Reason> {
        if !input.profile.may_read(self.file) {
            return Some(Reason::Broken);
        }
        let limits = input.situation.settings.limits;
        let allowed = match self.file.kind() {
            Kind::Image => limits.images,
            Kind::Pdf => limits.pdf_pages,
        };
        (allowed == 0).then_some(Reason::NoVision)
    }

    /// One that gave way in an experiment returns as soon as there is room.
    fn is_seen_upload_of_this_turn(&self) -> bool {
        let record = self.record();
        let has_label = record
            .decision
            .as_ref()
            .is_some_and(|made| made.label.is_some());
        self.tracked.is_current && record.kind == OccurrenceKind::Upload && has_label
    }

    fn stays(&self, input: PlanInput<'_>) -> bool {
        self.tracked.is_current || self.tracked.outlasts_turn(input.situation.conversation)
    }

    pub fn record(&self) -> &'a OccurrenceRecord {
        &self.tracked.record
    }

    pub fn suspicion(&self, input: PlanInput<'_>) -> Option<Suspicion> {
        input.suspects.get(&self.record().digest?).copied()
    }

    /// Returns its fate in the last accepted request.
    pub fn earlier_fate(&self) -> Option<Fate> {
        self.tracked.fate()
    }

    pub fn was_sent(&self) -> bool {
        self.tracked.is_sent()
    }

    /// Returns whether it could go on being sent, once its turn is over. What the user has taken
    /// out, and what the provider may have refused, leaves at once.
    pub fn may_wait(&self, input: PlanInput<'_>) -> bool {
        let record = self.record();
        let decision = record.decision.as_ref();
        let was_kept = decision.is_some_and(|decision| decision.is_kept);
        let is_dropped = input.situation.conversation.selection.has_dropped(record);
        self.was_sent() && !was_kept && !is_dropped && self.suspicion(input).is_none()
    }

    /// Keeps sending it although its turn is over.
    pub fn wait(&mut self, reason: WaitReason) {
        self.fate = Fate::Waiting;
        self.wait_reason = Some(reason);
    }

    pub fn waits_for(&self, reason: WaitReason) -> bool {
        self.fate == Fate::Waiting && self.wait_reason == Some(reason)
    }

    /// Returns whether it waits because the model may need it, and not because an edit costs too much.
    pub fn is_in_use(&self) -> bool {
        let is_for_cost = matches!(
            self.wait_reason,
            Some(WaitReason::Cache | WaitReason::Thinking)
        );
        self.fate == Fate::Waiting && !is_for_cost
    }

    /// Returns whether it is sent so far, and could be left out.
    pub fn is_movable(&self) -> bool {
        self.fate.is_sent() && self.record().presence != Presence::Fixed
    }

    /// Returns whether it is a tool's image that the model has already acted on.
    pub fn is_answered_tool_image(&self) -> bool {
        let is_from_tool = matches!(
            self.record().kind,
            OccurrenceKind::ToolOutput | OccurrenceKind::Fetched
        );
        is_from_tool
            && self.tracked.is_answered
            && !self.is_pinned
            && self.file.kind() == Kind::Image
    }

    /// Returns the file that goes out when it is sent.
    pub fn outgoing(&self) -> &FileInfo {
        self.copy.as_ref().map_or(self.file, |copy| &copy.file)
    }

    /// Returns how much thinking a change of it would void.
    pub fn thinking_after(&self, input: PlanInput<'_>) -> Tokens {
        let message = self.record().position.message;
        let thinking = input.thinking;
        thinking.map_or(Tokens::ZERO, |thinking| thinking.after(message))
    }

    /// Returns whether the model would see it otherwise than in the last accepted request.
    pub fn is_change(&self) -> bool {
        if self.fate.is_sent() {
            !self.was_sent() || self.copy.as_ref() != self.tracked.copy()
        } else {
            self.earlier_fate() != Some(self.fate)
        }
    }

    /// Makes the final decision. Text that was sent before is used again wherever it still fits.
    pub fn decide(self, input: PlanInput<'_>) -> Tracked {
        let record = self.record();
        let mut decision = record.decision.clone().unwrap_or(Decision {
            fate: self.fate,
            since: 0,
            is_kept: false,
            wait_reason: None,
            copy: None,
            fit_cause: None,
            label: None,
            placeholder: None,
        });
        decision.fate = self.fate;
        decision.wait_reason = match self.fate {
            Fate::Waiting => self.wait_reason,
            _ => None,
        };
        // A duplicate that waits is sent for the sake of the cache, and not by the user's choice.
        decision.is_kept =
            self.stays(input) && !self.tracked.is_current && self.fate != Fate::Waiting;
        if self.is_change() {
            decision.since = input.request_number;
        }

        let attachment = record.id.and_then(|id| input.catalog.attachment(id));
        let fetch_method = input.situation.settings.fetch_method;
        if !self.fate.is_sent() {
            let is_fitting =
                |old: &Placeholder| old.fate == self.fate && old.fetch_method == fetch_method;
            if !decision.placeholder.as_ref().is_some_and(is_fitting) {
                let text = input.wording.placeholder(
                    self.tracked,
                    self.fate,
                    attachment,
                    self.file,
                    fetch_method,
                    input.situation.conversation.key_scheme,
                );
                decision.placeholder = Some(Placeholder {
                    fate: self.fate,
                    fetch_method,
                    text,
                    // A path would invite the model to open what the user has hidden.
                    keeps_wrapper: !matches!(
                        self.fate,
                        Fate::LeftOut(Reason::Forgotten | Reason::Unchecked)
                    ),
                });
            }
        } else if !input.is_managed() {
            decision.copy = None;
            decision.fit_cause = None;
            decision.label = None;
        } else if decision.label.is_none() || decision.copy != self.copy {
            let may_be_dropped = self.file.kind() == Kind::Pdf
                && input.profile.may_drop_pdfs
                && fetch_method == FetchMethod::Tool;
            let copy = self.copy.as_ref();
            decision.label =
                input
                    .wording
                    .label(record, attachment, self.file, copy, may_be_dropped);
            let cause = self.fit_cause.or(decision.fit_cause);
            decision.fit_cause = self.copy.as_ref().and(cause);
            decision.copy = self.copy;
        }

        let change = match &record.decision {
            None => RowChange::New,
            Some(earlier) if *earlier != decision => RowChange::Updated,
            Some(_) => RowChange::None,
        };
        Tracked {
            record: OccurrenceRecord {
                decision: Some(decision),
                ..*record
            },
            change,
            ..*self.tracked
        }
    }
}
