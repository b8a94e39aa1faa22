//! Numbers the turns of a history, which shows only those since its latest compaction.

use super::Stored;
use crate::{
    history::{History, Summary, Turns},
    state::{Compaction, InterruptedTurn, OccurrenceKind, OccurrenceRecord},
};

/// How many of a turn's newest tool images outlive a compaction in the middle of it.
const KEPT_TOOL_IMAGES: usize = 3;

/// Where a request's history stands in the life of its conversation.
pub struct Timeline<'a> {
    turns: &'a Turns,
    /// How many turns came before a history that has no summary to stand for them.
    earlier_turns: i64,
    /// The compaction whose summary the history has.
    pub(super) compaction: Option<Compaction>,
    /// Whether that compaction has only just happened.
    pub(super) is_new_compaction: bool,
}

impl<'a> Timeline<'a> {
    /// Recognises the history's compaction, or makes the record of a new one.
    pub fn of(history: &'a History<'_>, stored: &Stored) -> Self {
        let mut timeline = Self {
            turns: &history.turns,
            earlier_turns: 0,
            compaction: None,
            is_new_compaction: false,
        };
        let Some(summary) = history.turns.summary else {
            return timeline;
        };
        // Two summaries can be alike, but a history that was just compacted is shorter.
        let pending = stored.state.progress.pending_compaction.as_ref();
        let has_shrunk =
            pending.is_some_and(|pending| history.request.messages.len() < pending.messages);
        timeline.is_new_compaction = stored.compaction.is_none() || has_shrunk;
        timeline.compaction = if timeline.is_new_compaction {
            Some(new_compaction(&history.turns, summary, stored))
        } else {
            stored.compaction.clone()
        };
        timeline
    }

    /// Numbers a part of a history, which begins with the prompt of `turn`.
    pub fn from_turn(history: &'a History<'_>, turn: u32) -> Self {
        Self {
            turns: &history.turns,
            earlier_turns: i64::from(turn) - 1,
            compaction: None,
            is_new_compaction: false,
        }
    }

    /// Returns the number of the turn that a message belongs to, counting from 1.
    pub fn turn_of(&self, message: usize) -> u32 {
        let offset = self
            .compaction
            .as_ref()
            .map_or(self.earlier_turns, |compaction| compaction.turn_offset);
        let number = offset + self.turns.count_until(message) as i64;
        number.max(1) as u32
    }
}

fn new_compaction(turns: &Turns, summary: Summary, stored: &Stored) -> Compaction {
    let progress = &stored.state.progress;
    let prompts = turns.prompts.len() as u32;
    let mut turn = progress.turn + u32::from(turns.awaits_first_reply);
    if progress.turn == 0 {
        // A conversation that is first met after a compaction counts the prompts that it shows.
        turn = turn.max(prompts);
    }

    let mut present: Vec<_> = stored
        .records
        .iter()
        .filter(|record| record.is_present())
        .collect();
    present.sort_by_key(|record| record.position.order());
    let earlier = stored
        .other_compaction
        .as_ref()
        .or(stored.compaction.as_ref());
    let mut attachments = progress.pruned.clone();
    attachments.add_all(&progress.withdrawn);
    attachments.extend(present.iter().filter_map(|record| record.own_id()));
    if let Some(earlier) = earlier {
        attachments.add_all(&earlier.attachments);
    }
    // Another terminal may have sent a different history since the summary was asked for.
    if let Some(pending) = &progress.pending_compaction {
        attachments.add_all(&pending.attachments);
    }

    Compaction {
        summary: summary.key,
        turn_offset: i64::from(turn) - i64::from(prompts),
        attachments,
        interrupted: interrupted_turn(turn, &present, earlier),
        index: None,
    }
}

fn interrupted_turn(
    turn: u32,
    records: &[&OccurrenceRecord],
    earlier: Option<&Compaction>,
) -> InterruptedTurn {
    // A long turn can be compacted more than once.
    let mut interrupted = match earlier {
        Some(earlier) if earlier.interrupted.turn == turn => earlier.interrupted.clone(),
        _ => InterruptedTurn {
            turn,
            ..InterruptedTurn::default()
        },
    };
    for record in records.iter().filter(|record| record.turn == turn) {
        let mut listed = interrupted.uploads.iter().chain(&interrupted.tool_images);
        let is_listed = listed.any(|&id| Some(id) == record.id);
        let ids = match record.kind {
            OccurrenceKind::Fetched => continue,
            OccurrenceKind::Restored if is_listed => continue,
            // What was attached or asked for is as much this turn's subject as an upload.
            OccurrenceKind::Upload | OccurrenceKind::Restored => &mut interrupted.uploads,
            OccurrenceKind::ToolOutput => &mut interrupted.tool_images,
        };
        ids.retain(|&id| Some(id) != record.id);
        ids.extend(record.id);
    }
    let too_old = interrupted
        .tool_images
        .len()
        .saturating_sub(KEPT_TOOL_IMAGES);
    interrupted.tool_images.drain(..too_old);
    interrupted
}
