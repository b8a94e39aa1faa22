//! Writes what an exchange has learned, each part at the moment when it becomes true.

use cam_api::NoticeKind;

use super::{
    attempt::Attempt,
    failure::Failure,
    learn::{Lesson, save_incurable},
    retry::RetryState,
};
use crate::{
    dialects::RequestKind,
    keys::HistoryKey,
    observe::{Observation, RowChange},
    state::{Conversation, ConversationState, OccurrenceKind},
    storage::{self, Database, HistoryLookup, Result, Transaction},
    units::Timestamp,
};

/// What a request has shown, beside what was stored before it.
pub struct ObservedChanges<'a> {
    pub conversation: &'a Conversation,
    pub observation: &'a Observation,
    pub earlier: &'a ConversationState,
    /// Whether `earlier` is an ancestor's state, or the conversation's first.
    pub is_inherited: bool,
    pub has_awaited_calls: bool,
    /// The key of an unanswered upload, which is kept even if the conversation is forgotten.
    pub upload_key: Option<HistoryKey>,
}

/// Whether an observation could be saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Saved {
    Yes,
    /// The user has changed something since the rows were read, so they must be read again.
    Outdated,
}

/// Saves what a request has shown, before it goes out. Most requests within a turn change nothing.
pub fn save_observation(database: &dyn Database, changes: &ObservedChanges<'_>) -> Result<Saved> {
    let observation = changes.observation;
    let has_changed_record = observation
        .occurrences
        .iter()
        .any(|tracked| tracked.change != RowChange::None);
    let has_changes = changes.is_inherited
        || changes.has_awaited_calls
        || has_changed_record
        || observation.is_new_compaction
        || !observation.departed.is_empty()
        || observation.progress != changes.earlier.progress;
    if !has_changes {
        return Ok(Saved::Yes);
    }
    storage::write(database, |rows| {
        let now = rows.conversation(changes.conversation.key)?;
        if !now.has_same_choices(changes.conversation) {
            return Ok(Saved::Outdated);
        }
        write_observation(rows, changes)?;
        Ok(Saved::Yes)
    })
}

fn write_observation(rows: &dyn Transaction, changes: &ObservedChanges<'_>) -> Result<()> {
    let conversation = changes.conversation;
    let observation = changes.observation;
    let key = conversation.key;
    rows.save_progress(conversation, &observation.progress)?;
    if changes.is_inherited {
        rows.save_planned(key, &changes.earlier.planned)?;
        rows.save_last_accepted(key, &changes.earlier.last_accepted)?;
    }
    if let Some(compaction) = &observation.compaction
        && (observation.is_new_compaction || changes.is_inherited)
    {
        rows.save_compaction(key, compaction)?;
    }
    for record in &observation.departed {
        // The next summary can be alike, and must not find what was put back after this one.
        if observation.is_new_compaction && record.kind == OccurrenceKind::Restored {
            rows.delete_record(key, record.key)?;
        } else {
            rows.save_record(key, record)?;
        }
    }
    for tracked in observation
        .occurrences
        .iter()
        .filter(|tracked| tracked.change != RowChange::None)
    {
        rows.save_record(key, &tracked.record)?;
        if observation.is_new_compaction {
            rows.save_decision(key, &tracked.record)?;
        }
    }
    for turn in &observation.new_turns {
        rows.save_turn_words(key, turn)?;
    }
    if observation.selection.revision != conversation.selection.revision {
        rows.save_selection(conversation.owner, &observation.selection)?;
    }
    if let Some(upload) = changes.upload_key {
        rows.save_history_key(key, HistoryLookup::Upload(upload))?;
    }
    if changes.has_awaited_calls {
        // The conversation has gone on, so its calls were answered or given up.
        rows.end_calls(key)?;
    }
    Ok(())
}

/// Saves the plan that the provider has accepted, and what was learned on the way there.
pub fn save_acceptance(
    database: &dyn Database,
    attempt: &Attempt,
    retry: &RetryState,
    now: Timestamp,
) -> Result<()> {
    let lesson = Lesson {
        attempt,
        retry,
        now,
    };
    let is_lesson_new = lesson.is_new();
    if attempt.commit.is_empty() && attempt.delivered.is_empty() && !is_lesson_new {
        return Ok(());
    }
    storage::write(database, |rows| {
        if is_lesson_new {
            lesson.save(rows)?;
        }
        let key = attempt.conversation.key;
        if !attempt.is_saved
            || !rows
                .conversation(key)?
                .has_forgotten_nothing_since(&attempt.conversation)
        {
            return Ok(());
        }
        if let Some(first) = retry.refused.first()
            && let Some(summary) = retry.cures.summary(&first.attempt)
        {
            rows.add_notice(key, NoticeKind::Recovered, &summary, now)?;
        }
        rows.remove_attached(key, &attempt.delivered)?;
        let commit = &attempt.commit;
        for record in &commit.records {
            if record.kind == OccurrenceKind::Restored {
                rows.save_record(key, record)?;
            }
            rows.save_decision(key, record)?;
        }
        if let Some(compaction) = &commit.compaction {
            rows.save_compaction(key, compaction)?;
        }
        if let Some(planned) = &commit.planned {
            let mut planned = planned.clone();
            lesson.amend(&mut planned);
            rows.save_planned(key, &planned)?;
        }
        Ok(())
    })
}

/// Notes that the agent is about to see a refusal, so that what it drops next is not put back.
pub fn save_refusal(database: &dyn Database, retry: &RetryState, now: Timestamp) -> Result<()> {
    let (Some(first), Some(last)) = (retry.refused.first(), retry.refused.last()) else {
        return Ok(());
    };
    // A diagnosis that a rate limit has cut short may be taken up again.
    if retry.refused.len() > 1 && last.failure != Failure::Unrelated {
        storage::write(database, |rows| {
            save_incurable(rows, first, &retry.suspects(), now)
        })?;
    }
    let attempt = &first.attempt;
    if !attempt.is_saved || attempt.caller.kind != RequestKind::Turn || attempt.sent.is_empty() {
        return Ok(());
    }
    storage::write(database, |rows| {
        let conversation = rows.conversation(attempt.conversation.key)?;
        let Some(mut state) = rows.state(conversation.key)? else {
            return Ok(());
        };
        state.progress.was_refused = true;
        rows.save_progress(&conversation, &state.progress)
    })
}
