//! What the user does and sees in the panel.

use cam_api::{Action, Attachment, AttachmentId, Estimate, NoticeKind, Stats};
use cam_core::{
    plan::FileFindings,
    report::Snapshot,
    state::{Conversation, Selection},
    storage::{ConversationRows, Result},
};
use cam_store::{Forgetting, Rows, UsageFilter};

use crate::chat::Chat;

impl Chat {
    /// Returns the conversation as it is stored.
    pub fn conversation(&self) -> Conversation {
        let key = self.key.expect("a request has been accepted");
        self.read(|rows| rows.conversation(key))
    }

    /// Pins, unpins, checks or unchecks an attachment.
    pub fn select(&self, action: Action, id: AttachmentId) {
        let key = self.conversation().key;
        let database = &self.machine.database.sqlite;
        database
            .write(|rows| rows.choose(key, action, &[id]))
            .unwrap();
    }

    /// Turns Auto-select on or off.
    pub fn set_auto(&self, on: bool) {
        self.change_selection(|selection| selection.set_auto(on));
    }

    /// Changes the user's choices for the conversation.
    pub fn change_selection(&self, mut change: impl FnMut(&mut Selection)) {
        let key = self.conversation().key;
        let database = &self.machine.database.sqlite;
        database
            .write(|rows| rows.change_selection(key, &mut change))
            .unwrap();
    }

    /// Has an attachment forgotten throughout the family.
    pub fn forget(&self, id: AttachmentId) {
        let key = self.conversation().key;
        self.machine.forget(&Forgetting::Attachments(key, vec![id]));
    }

    /// Has the whole conversation forgotten.
    pub fn forget_whole(&self) {
        let key = self.conversation().key;
        self.machine.forget(&Forgetting::Conversation(key));
    }

    /// Takes back the forgetting of these attachments, or all that were made in the conversation.
    pub fn undo_forgetting(&self, named: &[AttachmentId]) -> Vec<AttachmentId> {
        let conversation = self.conversation();
        let database = &self.machine.database.sqlite;
        database
            .write(|rows| rows.undo_forgetting(&conversation, named))
            .unwrap()
    }

    /// Returns the attachments as the panel lists them.
    pub fn attachments(&self) -> Vec<Attachment> {
        self.snapshot().attachments()
    }

    /// Returns the panel's estimate of the next turn's first request.
    pub fn estimate(&self) -> Estimate {
        let machine = &self.machine;
        let findings = FileFindings::default();
        let snapshot = self.snapshot();
        snapshot
            .forecast(machine.settings(), &findings, machine.now())
            .estimate
    }

    /// Returns the kinds of the notices that the panel shows.
    pub fn notices(&self) -> Vec<NoticeKind> {
        let key = self.conversation().key;
        let notices = self.read(|rows| rows.notices(key));
        notices.iter().map(|notice| notice.kind).collect()
    }

    /// Returns what `cam stats` shows for the conversation.
    pub fn stats(&self) -> Stats {
        let key = self.conversation().key;
        self.read(|rows| {
            rows.stats(UsageFilter {
                conversations: Some(&[key]),
                ..Default::default()
            })
        })
    }

    /// Returns all that is stored of the conversation.
    pub fn snapshot(&self) -> Snapshot {
        let conversation = self.conversation();
        self.read(|rows| Snapshot::load(rows, conversation))
    }

    /// Reads the database, past any fault that is switched on.
    pub fn read<T>(&self, work: impl FnOnce(&Rows<'_>) -> Result<T>) -> T {
        self.machine.database.sqlite.read(work).unwrap()
    }
}
