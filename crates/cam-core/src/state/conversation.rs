//! A conversation: who it is, and whose choices it follows.

use cam_api::{Action, AttachmentId, Relation};

use super::{IdSet, LastAccepted, Planned, Progress, Selection};
use crate::{
    history::KeyScheme,
    keys::{ConversationKey, FamilyKey},
    units::Timestamp,
};

/// A thread or a session of an agent's.
#[derive(Debug, Clone)]
pub struct Conversation {
    /// Its row.
    pub key: ConversationKey,
    /// The family that it shares its attachments and their IDs with.
    pub family: FamilyKey,
    /// The agent's id for it, or one that was made up for an agent that gives none.
    pub id: String,
    /// The name of the agent's dialect.
    pub agent: String,
    /// The conversation that it comes from.
    pub parent: Option<Parent>,
    /// How it is related to its parent.
    pub relation: Relation,
    /// The conversation whose selection it follows. That is itself, unless it is a child.
    pub owner: ConversationKey,
    /// It is false for one that was forgotten, or that is known only as a parent.
    pub is_listed: bool,
    /// The project folder and the first words.
    pub title: String,
    /// Whether its title's words were forgotten, so that the next prompt gives new ones.
    pub is_title_erased: bool,
    /// Whether the user has had it or its owner forgotten whole. Resuming it does not change this.
    pub was_forgotten: bool,
    /// The key of the `cam run` that it was last seen in.
    pub run: Option<String>,
    /// The rule by which its keys are made.
    pub key_scheme: KeyScheme,
    /// The user's choices for its owner.
    pub selection: Selection,
    /// The attachments that were forgotten or have expired, in its family or in it alone.
    pub forgotten: IdSet,
    /// Whether it is paused, by itself or with all others.
    pub is_paused: bool,
    /// The folder that the agent works in, once its requests have stated that.
    pub project: Option<String>,
    /// The attachments of its family that are pinned for its project.
    pub project_pins: IdSet,
    /// The attachments that the user has attached to its next prompt.
    pub attached: IdSet,
    /// The number of its latest turn.
    pub turns: u32,
    /// How many attachments it has had, less those that were forgotten.
    pub attachments: u32,
    /// When it was first seen.
    pub created: Timestamp,
    /// When it was last in use.
    pub updated: Timestamp,
}

/// The conversation that another comes from.
#[derive(Debug, Clone)]
pub struct Parent {
    /// Its row.
    pub key: ConversationKey,
    /// The agent's id for it.
    pub id: String,
}

/// What is stored of a conversation beside its occurrences. Each part is written at its own moment.
#[derive(Debug, Clone, Default)]
pub struct ConversationState {
    /// What the agent's requests have shown. It is written before a request goes out.
    pub progress: Progress,
    /// What was decided for the whole conversation. It is written when the provider accepts.
    pub planned: Planned,
    /// What the provider has cached. It is written when the reply ends.
    pub last_accepted: LastAccepted,
}

impl Conversation {
    /// Returns whether it is a side chat or a subagent.
    pub fn is_child(&self) -> bool {
        self.owner != self.key
    }

    /// Returns whether attachments leave after their turn. In a child they always do.
    pub fn is_auto(&self) -> bool {
        self.selection.auto || self.is_child()
    }

    /// Returns whether a pin keeps an attachment in. Pins count only under Auto-select.
    pub fn is_pinned(&self, id: AttachmentId) -> bool {
        self.is_auto() && (self.selection.pinned.contains(&id) || self.follows_project_pin(id))
    }

    /// Returns whether an attachment is pinned for the project, and not dropped here.
    pub fn follows_project_pin(&self, id: AttachmentId) -> bool {
        self.project_pins.contains(id) && !self.selection.dropped_project_pins.contains(id)
    }

    /// Returns the project's pins that count here.
    pub fn followed_project_pins(&self) -> IdSet {
        self.project_pins
            .without(&self.selection.dropped_project_pins)
    }

    /// Makes a choice about an attachment. On a pin of the project's, it holds for this conversation
    /// alone. The caller saves the selection, and what is no longer attached.
    pub fn choose(&mut self, action: Action, id: AttachmentId) {
        let is_project_pin = self.project_pins.contains(id);
        match action {
            Action::Pin if is_project_pin && !self.follows_project_pin(id) => {
                return self.selection.follow_project_pin(id);
            }
            Action::Unpin | Action::Drop if is_project_pin => {
                self.selection.dropped_project_pins.insert(id);
            }
            _ => {}
        }
        if action == Action::Drop {
            self.attached.remove(id);
        }
        self.selection.apply(action, id);
    }

    /// Returns whether `cam` may do more to its requests than withhold what is hidden.
    pub fn is_managed(&self) -> bool {
        !self.is_paused && (!self.is_child() || self.selection.auto_children)
    }

    /// Returns whether the user has changed nothing since `earlier` was read.
    pub fn has_same_choices(&self, earlier: &Self) -> bool {
        self.selection.revision == earlier.selection.revision
            && self.has_forgotten_nothing_since(earlier)
    }

    /// Returns whether nothing of it has been forgotten since `earlier` was read. If something has,
    /// then words that were read at that time must not be written back.
    pub fn has_forgotten_nothing_since(&self, earlier: &Self) -> bool {
        self.is_listed == earlier.is_listed && self.forgotten == earlier.forgotten
    }
}
