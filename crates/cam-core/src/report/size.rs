//! Adds up the size of a request that has been planned and not yet written.

use super::Snapshot;
use crate::{
    observe::Tracked,
    plan::Plan,
    state::{OccurrenceKind, Presence},
    units::ByteSize,
};

/// The JSON around a reply and around the next prompt, and a few words of that prompt.
const NEW_MESSAGES: ByteSize = ByteSize(300);
/// The JSON around a text that becomes a part of a message.
const TEXT_PART: ByteSize = ByteSize(30);
/// The JSON around the base64 of a file.
const FILE_PART: ByteSize = ByteSize(60);

impl Snapshot {
    /// Returns the size of the next request without its attachments, as the agent will make it.
    pub(super) fn text_size(&self) -> ByteSize {
        let last = &self.state.last_accepted;
        let history = match last.sizes.after_compaction {
            Some(after) => after.text_bytes,
            None => last.text_bytes + last.sizes.reply,
        };
        history + NEW_MESSAGES
    }

    /// Returns the size of what goes out under a plan. An increment has only the new prompt, with
    /// what is put back after that.
    pub(super) fn planned_size(&self, plan: &Plan, is_increment: bool) -> ByteSize {
        let last = &self.state.last_accepted;
        if is_increment {
            let occurrences = plan.occurrences.iter();
            let new = occurrences.filter(|one| one.record.position.message >= last.messages);
            let added: ByteSize = new.map(|tracked| self.added_size(tracked)).sum();
            return last.sizes.envelope + NEW_MESSAGES + added;
        }
        let mut size = self.text_size() + ByteSize::of(&plan.index_text);
        if let Some(briefing) = &plan.briefing {
            size += ByteSize::of(&briefing.text);
            size += ByteSize::of(briefing.notes.as_deref().unwrap_or_default());
        }
        for tracked in &plan.occurrences {
            size += self.added_size(tracked);
            size = size.saturating_sub(self.removed_size(tracked));
        }
        size
    }

    /// Returns the size that the next request would have without `cam`.
    pub(super) fn direct_size(&self, plan: &Plan) -> ByteSize {
        if self.is_on_socket() {
            return self.state.last_accepted.sizes.envelope + NEW_MESSAGES;
        }
        let files: ByteSize = plan
            .occurrences
            .iter()
            .filter(|tracked| tracked.record.presence != Presence::PlaceOnly)
            .filter_map(|tracked| self.catalog.file_info(tracked.record.digest?))
            .map(|file| file.encoded_size())
            .sum();
        self.text_size() + files
    }

    /// Returns the size of an occurrence's file and label, or else of its placeholder.
    fn added_size(&self, tracked: &Tracked) -> ByteSize {
        let Some(decision) = &tracked.record.decision else {
            return ByteSize::ZERO;
        };
        let part_size = |text: &String| ByteSize::of(text) + TEXT_PART;
        if !decision.fate.is_sent() {
            let placeholder = decision.placeholder.as_ref();
            return placeholder.map_or(ByteSize::ZERO, |words| part_size(&words.text));
        }
        let mut size = decision.label.as_ref().map_or(ByteSize::ZERO, part_size);
        if let Some((_, file)) = tracked.outgoing(&self.catalog) {
            size += file.encoded_size();
        }
        if tracked.record.presence == Presence::PlaceOnly {
            size += FILE_PART;
        }
        size
    }

    /// Returns how much of the agent's own text leaves with an occurrence.
    fn removed_size(&self, tracked: &Tracked) -> ByteSize {
        let record = &tracked.record;
        if tracked.is_sent() || record.presence != Presence::Inline {
            return ByteSize::ZERO;
        }
        match record.kind {
            OccurrenceKind::Upload => FILE_PART + self.state.last_accepted.sizes.upload_wrapper,
            _ => FILE_PART,
        }
    }
}
