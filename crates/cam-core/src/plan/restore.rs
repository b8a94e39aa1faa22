//! Puts back what the history has lost and the model should still have.

use cam_api::{Kind, Source};

use super::{PlanInput, Situation, index};
use crate::{
    access::Access,
    cost::file_tokens,
    observe::{Anchor, RowChange, Tracked},
    request::Position,
    state::{
        Conversation, Fate, FetchMethod, IdSet, OccurrenceKind, OccurrenceRecord, PlanSettings,
        Presence, RecordKey,
    },
    units::Tokens,
};

/// The most that restored attachments may take. It is far too little to set off another compaction.
pub const ALLOWANCE: Tokens = Tokens(32_000);

/// Returns whether `need IMG-004` brings an attachment with the next prompt. Under Auto-select,
/// a model that has the fetch tool is to use that.
pub fn heeds_need(conversation: &Conversation, settings: &PlanSettings) -> bool {
    let may_lack_tool = settings.fetch_method == FetchMethod::Ask || settings.is_fetch_in_doubt;
    !conversation.is_auto() || may_lack_tool
}

/// Returns the numbers of the attachments that a plan may look at beyond those in the request.
/// Only the first request after a compaction or a change of the selection needs many.
pub fn wanted_attachments(situation: Situation<'_>) -> IdSet {
    let mut wanted: IdSet = situation.needed.iter().copied().collect();
    for candidate in candidates(situation) {
        wanted.insert_number(candidate.number);
    }
    if situation
        .anchors
        .is_some_and(|anchors| anchors.is_prompt_new)
    {
        wanted.add_all(&situation.conversation.attached);
        wanted.add_all(&situation.conversation.project_pins);
        wanted.add_all(&absent_pins(situation));
    }
    if let Some(compaction) = index::compaction_to_index(situation) {
        wanted.add_all(&compaction.attachments);
    }
    wanted
}

/// Returns those of `ids` that the request lacks, and that may be put back.
fn restorable(ids: IdSet, situation: Situation<'_>) -> IdSet {
    if ids.is_empty() {
        return ids;
    }
    let present: IdSet = situation
        .occurrences
        .iter()
        .filter_map(|tracked| tracked.record.own_id())
        .collect();
    // Putting back what the agent has withdrawn would undo the agent's own recovery.
    ids.without(&present).without(&situation.progress.withdrawn)
}

/// Returns the conversation's own pins that may be put back.
fn absent_pins(situation: Situation<'_>) -> IdSet {
    let conversation = situation.conversation;
    let pinned = conversation.selection.pinned.iter().copied();
    let pins: IdSet = pinned.filter(|&id| conversation.is_pinned(id)).collect();
    restorable(pins, situation)
}

/// A lost attachment that should be put back, if there is room.
struct Candidate {
    number: u32,
    /// Whether it is wanted for the turn that is under way, and not beyond.
    is_for_this_turn: bool,
}

/// Returns the candidates, most important first.
fn candidates(situation: Situation<'_>) -> Vec<Candidate> {
    let conversation = situation.conversation;
    let mut lost = situation.progress.pruned.clone();
    if let Some(compaction) = situation.compaction {
        lost.add_all(&compaction.attachments);
    }
    let lost = restorable(lost, situation);
    if lost.is_empty() {
        return Vec::new();
    }

    let mut candidates = Vec::new();
    let mut add = |number, is_for_this_turn| {
        if lost.contains_number(number) {
            candidates.push(Candidate {
                number,
                is_for_this_turn,
            });
        }
    };
    for &id in conversation.selection.pinned.iter().rev() {
        if conversation.is_pinned(id) {
            add(id.number, false);
        }
    }
    for number in conversation.followed_project_pins().numbers().rev() {
        add(number, false);
    }
    if let Some(compaction) = situation.compaction
        && compaction.interrupted.turn == situation.turn
    {
        let interrupted = &compaction.interrupted;
        for id in interrupted
            .uploads
            .iter()
            .rev()
            .chain(interrupted.tool_images.iter().rev())
        {
            add(id.number, true);
        }
    }
    // The checked ones can be thousands, and what did not fit in the last plan will not fit now.
    let is_new_situation = !situation.is_unchanged()
        || situation.has_new_losses
        || index::compaction_to_index(situation).is_some();
    if !conversation.is_auto() && is_new_situation {
        for number in lost.numbers().rev() {
            add(number, false);
        }
    }
    candidates
}

/// Returns the occurrences to add to the request.
pub fn put_back(input: PlanInput<'_>) -> Vec<Tracked> {
    let situation = input.situation;
    let Some(anchors) = situation.anchors else {
        return Vec::new();
    };
    let mut restorer = Restorer::new(input);
    for candidate in candidates(situation) {
        restorer.restore(candidate, anchors.summary);
    }
    restorer.restored.sort_by_key(|tracked| tracked.record.id);
    if anchors.is_prompt_new {
        restorer.add_from_other_conversations(anchors.prompt);
    }

    // What the model asked for follows the new prompt, where it will look and no cache is lost.
    // It has an allowance of its own, which pins and checks cannot use up.
    restorer.used = Tokens::ZERO;
    for id in situation.needed {
        let candidate = Candidate {
            number: id.number,
            is_for_this_turn: true,
        };
        restorer.restore(candidate, anchors.prompt);
    }
    restorer.restored
}

struct Restorer<'a> {
    input: PlanInput<'a>,
    restored: Vec<Tracked>,
    /// The attachments that the model will see without more being put back.
    visible: IdSet,
    /// The part of the allowance that is taken.
    used: Tokens,
}

impl<'a> Restorer<'a> {
    fn new(input: PlanInput<'a>) -> Self {
        let conversation = input.situation.conversation;
        let mut restorer = Self {
            input,
            restored: Vec::new(),
            visible: IdSet::default(),
            used: Tokens::ZERO,
        };
        for tracked in input.situation.occurrences {
            let stays = tracked.is_current || tracked.outlasts_turn(conversation);
            // One that is waiting may leave now, and so cannot stand for one that is attached.
            let is_attached =
                (tracked.record.id).is_some_and(|id| conversation.attached.contains(id));
            let is_shown = stays || tracked.fate() == Some(Fate::Waiting) && !is_attached;
            if !is_shown
                || Access::of(conversation)
                    .occurrence(&tracked.record)
                    .is_err()
            {
                continue;
            }
            restorer.visible.extend(tracked.record.own_id());
            if stays
                && tracked.is_restored()
                && let Some(file) = tracked
                    .record
                    .digest
                    .and_then(|digest| input.catalog.file_info(digest))
            {
                restorer.used += file_tokens(input.profile, file);
            }
        }
        restorer
    }

    /// The pins from the library and what the user has attached follow the new prompt. A subagent
    /// that starts without its parent's history gets no pins of any kind.
    fn add_from_other_conversations(&mut self, prompt: Anchor) {
        let conversation = self.input.situation.conversation;
        if !conversation.is_child() {
            for number in self.pins_from_library().numbers() {
                let candidate = Candidate {
                    number,
                    is_for_this_turn: false,
                };
                self.restore(candidate, prompt);
            }
        }
        for number in conversation.attached.numbers() {
            let candidate = Candidate {
                number,
                is_for_this_turn: true,
            };
            self.restore(candidate, prompt);
        }
    }

    /// Returns the project's pins, and those of the user's on what the model has found in the library.
    fn pins_from_library(&self) -> IdSet {
        let situation = self.input.situation;
        let mut pins = situation.conversation.followed_project_pins();
        for number in absent_pins(situation).numbers() {
            let attachment = self.input.catalog.attachment_numbered(number);
            if attachment.is_some_and(|one| one.origin.source == Source::Library) {
                pins.insert_number(number);
            }
        }
        pins
    }

    fn restore(&mut self, candidate: Candidate, anchor: Anchor) {
        let input = self.input;
        let situation = input.situation;
        let Some(attachment) = input.catalog.attachment_numbered(candidate.number) else {
            return;
        };
        let tokens = file_tokens(input.profile, &attachment.file);
        let can_be_sent = Access::of(situation.conversation)
            .attachment(attachment.id)
            .is_ok()
            && attachment.file.defect.is_none()
            && !input.findings.missing.contains(&attachment.digest);
        // A model without the fetch tool has no other way to a PDF's pages.
        let is_needed_pdf =
            attachment.id.kind == Kind::Pdf && situation.needed.contains(&attachment.id);
        // Like an upload, this is bound only by the endpoint's limits.
        let is_attached = situation.conversation.attached.contains(attachment.id);
        let has_room = is_needed_pdf || is_attached || self.used + tokens <= ALLOWANCE;
        if !can_be_sent || self.visible.contains(attachment.id) || !has_room {
            return;
        }
        let key = RecordKey {
            place: anchor.place,
            fingerprint: input.fingerprints.of(attachment.digest),
        };
        if situation
            .occurrences
            .iter()
            .any(|tracked| tracked.record.key == key)
        {
            return;
        }
        self.used += tokens;
        self.visible.insert(attachment.id);

        let turn = if candidate.is_for_this_turn {
            situation.turn
        } else {
            attachment.turn
        };
        let record = OccurrenceRecord {
            key,
            digest: Some(attachment.digest),
            id: Some(attachment.id),
            kind: OccurrenceKind::Restored,
            turn,
            seen: situation.conversation.selection.revision,
            presence: Presence::PlaceOnly,
            position: Position::end_of(anchor.message),
            tokens_before: anchor.tokens_before,
            decision: None,
        };
        self.restored.push(Tracked {
            record,
            is_current: turn == situation.turn,
            is_answered: false,
            is_canonical: true,
            change: RowChange::New,
        });
    }
}
