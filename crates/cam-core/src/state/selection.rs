//! What the user chose for a conversation.

use std::collections::{BTreeMap, BTreeSet};

use cam_api::{Action, AttachmentId};
use serde::{Deserialize, Serialize};

use super::{IdSet, OccurrenceRecord};
use crate::units::{Revision, Timestamp};

/// A conversation's mode, pins and checks. Pins and checks are kept apart, so that switching modes
/// loses neither.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// Whether Auto-select is on.
    pub auto: bool,
    /// Whether the requests of side chats and subagents are slimmed too.
    pub auto_children: bool,
    /// The attachments that stay past their turn under Auto-select.
    pub pinned: BTreeSet<AttachmentId>,
    /// The attachments that are hidden while Auto-select is off.
    pub unchecked: BTreeMap<AttachmentId, Uncheck>,
    /// The attachments that were forgotten with the conversation, and that a relative still has.
    #[serde(default, skip_serializing_if = "IdSet::is_empty")]
    pub forgotten: IdSet,
    /// The revision at which the user last dropped each attachment. What stood in the history
    /// before that does not wait to leave.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dropped: BTreeMap<AttachmentId, Revision>,
    /// The pins of the project that the user has dropped for this conversation.
    #[serde(default, skip_serializing_if = "IdSet::is_empty")]
    pub dropped_project_pins: IdSet,
    /// Whether its requests pass unchanged, less what is hidden.
    #[serde(default)]
    pub paused: bool,
    /// The revision at which an attachment of the family was last forgotten.
    pub last_forgetting: Revision,
    /// When the user last changed anything in the conversation, which puts off its expiry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_change: Option<Timestamp>,
    /// Counts the changes.
    pub revision: Revision,
}

/// One uncheck of an attachment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uncheck {
    /// The revision at which the user made it.
    pub made: Revision,
    /// The revision at which the user uploaded the picture again. Earlier occurrences stay hidden.
    pub lifted: Option<Revision>,
}

impl Selection {
    /// Returns the selection of a new conversation.
    pub fn new(auto: bool) -> Self {
        Self {
            auto,
            auto_children: true,
            pinned: BTreeSet::new(),
            unchecked: BTreeMap::new(),
            forgotten: IdSet::default(),
            dropped: BTreeMap::new(),
            dropped_project_pins: IdSet::default(),
            paused: false,
            last_forgetting: Revision::default(),
            last_change: None,
            revision: Revision::default(),
        }
    }

    /// Returns whether an attachment's box is ticked, whichever mode is on.
    pub fn is_checked(&self, id: AttachmentId) -> bool {
        self.unchecked
            .get(&id)
            .is_none_or(|uncheck| uncheck.lifted.is_some())
    }

    /// Returns whether the user has dropped an occurrence's attachment since it was supplied.
    pub fn has_dropped(&self, record: &OccurrenceRecord) -> bool {
        let dropped = record.id.and_then(|id| self.dropped.get(&id));
        dropped.is_some_and(|&dropped| record.seen < dropped)
    }

    /// Pins, unpins, drops, checks or unchecks an attachment.
    pub fn apply(&mut self, action: Action, id: AttachmentId) {
        let made = self.advance();
        match action {
            Action::Pin => {
                self.pinned.insert(id);
            }
            Action::Unpin => {
                self.pinned.remove(&id);
            }
            Action::Drop => {
                self.pinned.remove(&id);
                self.dropped.insert(id, made);
            }
            Action::Check => {
                self.unchecked.remove(&id);
            }
            Action::Uncheck => {
                self.unchecked.insert(id, Uncheck { made, lifted: None });
            }
        }
    }

    /// Turns Auto-select on or off.
    pub fn set_auto(&mut self, on: bool) {
        self.advance();
        self.auto = on;
    }

    /// Turns Auto-select on or off for side chats and subagents.
    pub fn set_auto_children(&mut self, on: bool) {
        self.advance();
        self.auto_children = on;
    }

    /// Pauses the conversation, or ends its pause.
    pub fn set_paused(&mut self, on: bool) {
        self.advance();
        self.paused = on;
    }

    /// Lets the project's pin on an attachment count here again.
    pub fn follow_project_pin(&mut self, id: AttachmentId) {
        self.advance();
        self.dropped_project_pins.remove(id);
    }

    /// Notes that the user has uploaded an attachment again, which lifts its uncheck.
    pub fn lift_uncheck(&mut self, id: AttachmentId) {
        if !self.is_checked(id) {
            let lifted = Some(self.advance());
            self.unchecked
                .entry(id)
                .and_modify(|uncheck| uncheck.lifted = lifted);
        }
    }

    /// Takes back the forgetting of an attachment that a relative still has.
    pub fn lift_forgetting(&mut self, id: AttachmentId) {
        self.advance();
        self.forgotten.remove(id);
    }

    /// Notes that attachments were forgotten, and drops their pins.
    pub fn forget(&mut self, is_forgotten: impl Fn(AttachmentId) -> bool) {
        self.last_forgetting = self.advance();
        self.pinned.retain(|&id| !is_forgotten(id));
    }

    fn advance(&mut self) -> Revision {
        self.revision = self.revision.next();
        self.revision
    }
}
