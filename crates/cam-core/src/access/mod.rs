//! May the model see this attachment?
//!
//! This is the only place that decides. The planner, the index, both tools and the panel all ask
//! here, so they cannot disagree. It asks at three levels:
//!
//! - [`Access::attachment`] and [`Access::occurrence`] judge what a family already knows.
//! - [`Access::new_file`] judges a file that is new to a family, by what is hidden anywhere.
//! - [`Screen`] judges the files that no plan accounts for. It needs no database.

mod embedded;
mod hidden_list;
mod new_file;
mod passages;
mod screen;

use cam_api::{AttachmentId, Reason};
pub use hidden_list::HiddenList;
pub use new_file::{Arrival, Hiding};
pub use passages::{Passage, hidden_passages};
pub use screen::{PixelReader, Screen};

use crate::{
    state::{Conversation, OccurrenceKind, OccurrenceRecord, Uncheck},
    units::Revision,
};

/// What the user has hidden from the model in one conversation.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    conversation: &'a Conversation,
}

/// Why the model may not see something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hidden {
    /// The user has had it forgotten, or it has expired.
    Forgotten,
    /// The user has unchecked it.
    Unchecked,
}

impl From<Hidden> for Reason {
    fn from(hidden: Hidden) -> Self {
        match hidden {
            Hidden::Forgotten => Self::Forgotten,
            Hidden::Unchecked => Self::Unchecked,
        }
    }
}

impl<'a> Access<'a> {
    /// Returns the access that the model has in a conversation.
    pub fn of(conversation: &'a Conversation) -> Self {
        Self { conversation }
    }

    /// Checks whether the model may be shown an attachment now, or be told its name and its note.
    pub fn attachment(self, id: AttachmentId) -> Result<(), Hidden> {
        if self.conversation.forgotten.contains(id) {
            return Err(Hidden::Forgotten);
        }
        match self.uncheck(id) {
            Some(Uncheck { lifted: None, .. }) => Err(Hidden::Unchecked),
            _ => Ok(()),
        }
    }

    /// Checks whether one occurrence in the history may be sent.
    pub fn occurrence(self, record: &OccurrenceRecord) -> Result<(), Hidden> {
        if record.digest.is_none() {
            return Err(Hidden::Forgotten);
        }
        let Some(id) = record.id else {
            return self.overview(record.seen);
        };
        self.attachment(id)?;
        // A new upload lifts an uncheck, but does not bring back what stood in the history before.
        let lifted = self.uncheck(id).and_then(|uncheck| uncheck.lifted);
        let is_from_before = lifted.is_some_and(|lifted| record.seen < lifted);
        if is_from_before && record.kind != OccurrenceKind::Fetched {
            return Err(Hidden::Unchecked);
        }
        Ok(())
    }

    /// Checks an overview, which may show any attachment that was visible at revision `made`.
    pub fn overview(self, made: Revision) -> Result<(), Hidden> {
        let selection = &self.conversation.selection;
        if selection.last_forgetting > made {
            return Err(Hidden::Forgotten);
        }
        let mut unchecks = selection.unchecked.values();
        if !selection.auto && unchecks.any(|uncheck| uncheck.made > made) {
            return Err(Hidden::Unchecked);
        }
        Ok(())
    }

    /// Returns whether any attachment may be hidden here.
    pub fn may_hide_any(self) -> bool {
        let conversation = self.conversation;
        !conversation.forgotten.is_empty() || !conversation.selection.unchecked.is_empty()
    }

    /// Returns the attachments that are hidden here, although the family may still have their files.
    pub fn hidden_numbers(self) -> Vec<u32> {
        let selection = &self.conversation.selection;
        let unchecked = selection.unchecked.keys();
        let hidden = unchecked.filter(|&&id| self.attachment(id) == Err(Hidden::Unchecked));
        let numbers = hidden.map(|id| id.number);
        numbers.chain(selection.forgotten.numbers()).collect()
    }

    /// Checks count only while Auto-select is off. A child follows the mode of its owner in this.
    fn uncheck(self, id: AttachmentId) -> Option<Uncheck> {
        let selection = &self.conversation.selection;
        if selection.auto {
            return None;
        }
        selection.unchecked.get(&id).copied()
    }
}
