//! Describes each attachment as the panel and the command line show it.

use std::collections::{BTreeMap, BTreeSet};

use cam_api::{Attachment, AttachmentId, Fitted, LibraryMarks, Status, Turn, WaitReason};

use super::Snapshot;
use crate::{
    observe::MAX_TURN_WORDS,
    state::{Fate, OccurrenceKind, OccurrenceRecord, Presence, Selection, StoredAttachment},
    text::clip,
};

/// Of an attachment's occurrences, the one that comes first here speaks for it.
const MOST_VISIBLE_FIRST: [Status; 6] = [
    Status::Sent,
    Status::Waiting,
    Status::NotRemovable,
    Status::Duplicate,
    Status::Undelivered,
    Status::LeftOut,
];

/// Describes an attachment without saying what became of it in any request.
pub fn describe_attachment(
    stored: &StoredAttachment,
    conversation: &str,
    selection: &Selection,
) -> Attachment {
    let file = &stored.file;
    Attachment {
        id: stored.id,
        conversation: conversation.to_owned(),
        turn: stored.turn,
        later_turns: Vec::new(),
        source: stored.origin.source,
        name: stored.origin.name.clone(),
        page: stored.origin.page,
        media_type: file.media_type.clone(),
        bytes: file.bytes.0,
        width: file.width,
        height: file.height,
        pages: file.pages,
        note: stored.note.clone(),
        pinned: selection.pinned.contains(&stored.id),
        checked: selection.is_checked(stored.id),
        library: LibraryMarks::default(),
        status: None,
        reason: None,
        wait_reason: None,
        same_as: None,
        occurrences: 1,
        fetched: false,
        before_compaction: false,
        only_found: false,
        fitted: None,
        defect: file.defect.clone(),
        defect_kind: file.defect_kind.clone(),
    }
}

impl Snapshot {
    /// Describes every attachment that the conversation has had, in order of first appearance.
    pub fn attachments(&self) -> Vec<Attachment> {
        let mut records = BTreeMap::<u32, Vec<&OccurrenceRecord>>::new();
        for record in &self.records {
            if let Some(id) = record.id {
                records.entry(id.number).or_default().push(record);
            }
        }
        // What comes from another conversation has not always occurred in a history.
        let mut listed = self.state.progress.attachments.clone();
        listed.extend(self.records.iter().filter_map(|record| record.id));
        listed.add_all(&self.conversation.attached);
        if !self.conversation.is_child() {
            listed.add_all(&self.conversation.project_pins);
            listed.add_all(&self.borrowed);
        }
        listed
            .numbers()
            .filter_map(|number| self.catalog.attachment_numbered(number))
            .map(|stored| {
                let own_records = records
                    .get(&stored.id.number)
                    .map_or(&[][..], Vec::as_slice);
                self.describe(stored, own_records)
            })
            .collect()
    }

    fn describe(&self, stored: &StoredAttachment, records: &[&OccurrenceRecord]) -> Attachment {
        let conversation = &self.conversation;
        let progress = &self.state.progress;
        let mut shown = describe_attachment(stored, &conversation.id, &conversation.selection);
        let from_agent = records.iter().filter(|record| is_from_agent(record));
        shown.turn = from_agent
            .clone()
            .map(|record| record.turn)
            .min()
            .unwrap_or(stored.turn);
        shown.later_turns = self.later_turns(records, shown.turn);
        shown.occurrences = from_agent.filter(|record| record.is_present()).count() as u32;
        shown.fetched = records.iter().any(|record| self.is_fetched_now(record));
        shown.before_compaction = self
            .compaction
            .as_ref()
            .is_some_and(|compaction| compaction.attachments.contains(stored.id));

        let is_only_fetched = records.iter().all(|record| record.own_id().is_none());
        let most_visible = records
            .iter()
            .rev()
            .filter(|record| self.was_in_request(record))
            .filter(|record| is_only_fetched || speaks_for_attachment(record))
            .min_by_key(|record| {
                MOST_VISIBLE_FIRST
                    .iter()
                    .position(|&status| status == status_of(record))
            });
        let Some(record) = most_visible else {
            let was_dropped =
                progress.pruned.contains(stored.id) || progress.withdrawn.contains(stored.id);
            let is_gone = shown.before_compaction || was_dropped;
            let is_to_come = conversation.attached.contains(stored.id)
                || conversation.project_pins.contains(stored.id);
            let is_unused_loan = records.is_empty() && self.borrowed.contains(stored.id);
            let is_chosen = is_to_come || shown.pinned || !shown.checked;
            shown.only_found = is_unused_loan && !is_chosen && !is_gone;
            shown.status = if is_gone {
                Some(Status::Gone)
            } else if is_to_come || is_unused_loan {
                None
            } else {
                Some(Status::Abandoned)
            };
            return shown;
        };
        shown.status = Some(match status_of(record) {
            // The agent has sent it without `cam`.
            Status::Undelivered if progress.is_imported => Status::Sent,
            status => status,
        });
        match record.fate() {
            Some(Fate::LeftOut(reason)) => shown.reason = Some(reason),
            Some(Fate::SameAs(other)) => shown.same_as = Some(other),
            _ => {}
        }
        let decision = record.decision.as_ref();
        if !conversation.selection.has_dropped(record) {
            let stored = decision.and_then(|decision| decision.wait_reason);
            // In a store of format 1, pictures waited only for the cache.
            let is_waiting = record.fate() == Some(Fate::Waiting);
            shown.wait_reason = stored.or(is_waiting.then_some(WaitReason::Cache));
        }
        let copy = decision.and_then(|decision| decision.copy.as_ref());
        shown.fitted = copy.map(|copy| Fitted {
            media_type: copy.file.media_type.clone(),
            bytes: copy.file.bytes.0,
            width: copy.file.width,
            height: copy.file.height,
            cause: decision.and_then(|decision| decision.fit_cause),
        });
        shown
    }

    /// Returns the turns after `first` that brought the attachment again and were not rewound.
    fn later_turns(&self, records: &[&OccurrenceRecord], first: u32) -> Vec<u32> {
        let compaction = self.compaction.as_ref();
        let compacted_until = compaction.map_or(0, |compaction| compaction.interrupted.turn);
        let turns: BTreeSet<_> = records
            .iter()
            .filter(|record| is_from_agent(record) && record.turn > first)
            .filter(|record| record.is_present() || record.turn < compacted_until)
            .map(|record| record.turn)
            .collect();
        turns.into_iter().collect()
    }

    /// Nothing is put back into a request that goes as it came.
    fn was_in_request(&self, record: &OccurrenceRecord) -> bool {
        match record.presence {
            Presence::Absent => false,
            Presence::PlaceOnly => !self.state.last_accepted.was_unmanaged,
            Presence::Inline | Presence::Fixed => true,
        }
    }

    /// Returns what the model has asked for in the latest turn, and has not fetched by itself.
    pub fn needed(&self) -> Vec<AttachmentId> {
        let fetched = self
            .records
            .iter()
            .filter(|record| self.is_fetched_now(record));
        let fetched: BTreeSet<_> = fetched.filter_map(|record| record.id).collect();
        let mut needed = self.state.last_accepted.needed.clone();
        needed.retain(|id| self.catalog.attachment(*id).is_some() && !fetched.contains(id));
        needed
    }

    fn is_fetched_now(&self, record: &OccurrenceRecord) -> bool {
        record.kind == OccurrenceKind::Fetched
            && record.is_present()
            && record.turn == self.state.progress.turn
    }

    /// Returns the attachments that occur in each turn.
    pub fn attachments_by_turn(&self) -> BTreeMap<u32, BTreeSet<AttachmentId>> {
        let mut turns = BTreeMap::<u32, BTreeSet<AttachmentId>>::new();
        let attachments = self.attachments().into_iter();
        for attachment in attachments.filter(|attachment| !attachment.only_found) {
            for &turn in attachment.later_turns.iter().chain([&attachment.turn]) {
                turns.entry(turn).or_default().insert(attachment.id);
            }
        }
        turns
    }

    /// Completes the stored words of turns. A fork has none for what was compacted before it began,
    /// but each attachment has the words of its own prompt.
    pub fn turns(&self, stored: Vec<Turn>) -> Vec<Turn> {
        let mut words: BTreeMap<_, _> = stored
            .into_iter()
            .map(|turn| (turn.number, turn.words))
            .collect();
        for number in self.state.progress.attachments.numbers() {
            if let Some(attachment) = self.catalog.attachment_numbered(number) {
                let prompt = attachment.origin.words.lines().next().unwrap_or_default();
                words
                    .entry(attachment.turn)
                    .or_insert_with(|| clip(prompt, MAX_TURN_WORDS));
            }
        }
        words
            .into_iter()
            .map(|(number, words)| Turn { number, words })
            .collect()
    }
}

fn is_from_agent(record: &OccurrenceRecord) -> bool {
    matches!(
        record.kind,
        OccurrenceKind::Upload | OccurrenceKind::ToolOutput
    )
}

/// A fetched copy has a mark of its own during its turn, and counts only if it outlasts that.
fn speaks_for_attachment(record: &OccurrenceRecord) -> bool {
    record.own_id().is_some() || record.fate() == Some(Fate::Waiting)
}

fn status_of(record: &OccurrenceRecord) -> Status {
    match record.fate() {
        Some(Fate::LeftOut(_)) => Status::LeftOut,
        Some(Fate::SameAs(_)) => Status::Duplicate,
        None => Status::Undelivered,
        _ if record.presence == Presence::Fixed => Status::NotRemovable,
        Some(Fate::Waiting) => Status::Waiting,
        Some(Fate::Sent) => Status::Sent,
    }
}
