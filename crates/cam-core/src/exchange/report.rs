//! Says for the log what an attempt does.

use cam_api::{AttachmentId, Bypass, Purpose, Remedy};

use super::{Exchange, attempt::Attempt, cures::Cures, prepare::Unplanned};
use crate::{
    dialects::RequestKind, edits::Edits, log::AttemptReport, plan::Suspicion, state::VoidedThinking,
};

impl Exchange {
    /// Returns the attachments that may have caused a refusal which nothing has cured.
    pub fn suspects(&self) -> Vec<AttachmentId> {
        let suspects = self.retry.suspects();
        suspects.iter().filter_map(|file| file.id).collect()
    }
}

/// Describes a planned attempt, apart from its sizes.
pub fn of_planned(attempt: &Attempt, edits: &Edits, cures: &Cures) -> AttemptReport {
    let conversation = &attempt.conversation;
    let bypass = if conversation.is_paused {
        Some(Bypass::Paused)
    } else if !conversation.is_managed() {
        Some(Bypass::UnmanagedChild)
    } else {
        attempt.hides_only.then_some(Bypass::EditsRefused)
    };
    AttemptReport {
        conversation: Some(conversation.clone()),
        purpose: match attempt.caller.kind {
            RequestKind::Turn => Purpose::Turn,
            RequestKind::Side => Purpose::Side,
            RequestKind::Compaction => Purpose::Compaction,
        },
        turn: Some(attempt.size.turn),
        model: Some(attempt.last_accepted.model.clone()),
        bypass,
        fates: attempt.fates.clone(),
        texts: edits.texts().map(str::to_owned).collect(),
        remedies: remedies(cures),
        ..AttemptReport::default()
    }
}

/// Describes an attempt without a plan, apart from its sizes.
pub fn of_unplanned(cause: &Unplanned) -> AttemptReport {
    let bypass = match cause {
        Unplanned::NoConversation => Bypass::NoConversation,
        Unplanned::Increment | Unplanned::TextIncrement => Bypass::Increment,
        _ => Bypass::Failed,
    };
    AttemptReport {
        bypass: Some(bypass),
        bypass_cause: (bypass == Bypass::Failed).then(|| cause.phrase()),
        ..AttemptReport::default()
    }
}

fn remedies(cures: &Cures) -> Vec<Remedy> {
    let workarounds = cures.workarounds;
    let suspects = |wanted| cures.suspects.values().any(|&tried| tried == wanted);
    let candidates = [
        (Remedy::LowerLimit, !cures.limits.is_empty()),
        (Remedy::SetAside, suspects(Suspicion::SetAside)),
        (
            Remedy::Reencoded,
            suspects(Suspicion::Reencode) || workarounds.plain_images,
        ),
        (Remedy::NoLinks, !cures.dead_links.is_empty()),
        (
            Remedy::MovedFiles,
            workarounds.no_files_in_tool_results || workarounds.no_user_message_after_tool,
        ),
        (
            Remedy::FewerAdditions,
            workarounds.no_breakpoints || workarounds.no_system_messages,
        ),
        (
            Remedy::LessThinking,
            workarounds.voided_thinking != VoidedThinking::Sent,
        ),
        (Remedy::AsItCame, cures.hides_only == Some(true)),
    ];
    let tried = candidates.into_iter().filter(|&(_, is_tried)| is_tried);
    tried.map(|(remedy, _)| remedy).collect()
}
