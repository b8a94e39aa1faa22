//! The promises, as checks on a request that has just been accepted.
//!
//! They judge by what the user did, which [`Expectations`] records without asking the store.

use std::collections::{BTreeMap, BTreeSet};

use cam_api::{AttachmentId, Status};
use cam_core::{access::Hidden, storage::AttachmentRows};

use crate::{
    agent::{Item, Part},
    chat::Chat,
    machine::NotFetched,
    picture::Picture,
    provider::{Content, Received},
};

/// What the user may expect of one family.
#[derive(Default)]
pub struct Expectations {
    /// The picture that each ID was given to.
    pub pictures: BTreeMap<AttachmentId, Picture>,
    /// The IDs that were forgotten or have expired.
    pub deleted: BTreeSet<AttachmentId>,
    /// The subjects that were forgotten, and that the user has not uploaded again.
    pub forgotten: BTreeSet<u32>,
    /// The subjects that were ever forgotten or expired. Their old places stay empty.
    pub once_deleted: BTreeSet<u32>,
    /// Whether the provider has refused a request, so that pictures may be left out for its sake.
    pub has_met_limits: bool,
}

/// What the user has chosen for one conversation and its subagents.
#[derive(Clone)]
pub struct Choices {
    /// Whether Auto-select is on.
    pub auto: bool,
    /// The pinned attachments.
    pub pinned: BTreeSet<AttachmentId>,
    /// The attachments that are unchecked, and that the user has not uploaded again.
    pub unchecked: BTreeSet<AttachmentId>,
}

/// A request that has just been accepted, with all that it is judged by.
pub struct Checked<'a> {
    /// The terminal that sent it.
    pub chat: &'a Chat,
    /// What the provider accepted.
    pub received: &'a Received,
    /// What the user may expect of the family.
    pub expected: &'a Expectations,
    /// What the user has chosen for the conversation.
    pub choices: &'a Choices,
}

impl Expectations {
    /// Learns the IDs that were handed out, and checks that none has changed its picture.
    pub fn learn_ids(&mut self, chat: &Chat) {
        let family = chat.conversation().family;
        for attachment in chat.read(|rows| rows.attachments(family)) {
            let id = attachment.id;
            let stored = chat.machine.disk.read(attachment.digest);
            let stored = stored.unwrap_or_else(|| panic!("{id} has lost its file"));
            let first = *self.pictures.entry(id).or_insert(stored);
            assert_eq!(first, stored, "{id} has changed its content");
            assert!(!self.deleted.contains(&id), "{id} is used again");
        }
    }

    /// Returns the ID that a subject has now.
    pub fn id_of(&self, subject: u32) -> Option<AttachmentId> {
        let mut living = self.living_ids().into_iter();
        living.find(|id| self.pictures[id].subject == subject)
    }

    /// Returns the IDs that have not been deleted.
    pub fn living_ids(&self) -> Vec<AttachmentId> {
        let ids = self.pictures.keys().copied();
        ids.filter(|id| !self.deleted.contains(id)).collect()
    }
}

impl Checked<'_> {
    /// Checks every promise that one request can break.
    pub fn assert_promises(&self) {
        assert_eq!(self.chat.failure, None, "the request was not planned");
        self.assert_never_worse();
        self.assert_nothing_is_lost();
        self.assert_hidden_stays_hidden();
        self.assert_model_is_told();
        self.assert_panel_is_true();
    }

    /// The model gets all of the agent's words, and the pictures that it has not seen yet.
    fn assert_never_worse(&self) {
        let chat = self.chat;
        if self.expected.pictures.is_empty() {
            assert_eq!(self.received.body, chat.sent_by_agent);
        }
        let mut texts = self.received.texts();
        for words in chat.history.iter().flat_map(words_of) {
            assert!(texts.any(|text| text == words), "{words:?} is missing");
        }
        if self.expected.has_met_limits {
            return;
        }
        for file in chat.history.last().map(Item::files).unwrap_or_default() {
            let may_be_missing =
                self.is_hidden(file.subject) || self.expected.once_deleted.contains(&file.subject);
            let is_sent = self.received.files().contains(&file);
            assert!(is_sent || may_be_missing, "the new {file:?} was not sent");
        }
    }

    /// What is left out is safe on disk, and each ID gives its picture unless the user hid it.
    fn assert_nothing_is_lost(&self) {
        let machine = &self.chat.machine;
        let sent = self.received.subjects();
        for file in self.chat.history.iter().flat_map(Item::files) {
            if !sent.contains(&file.subject) && !self.expected.once_deleted.contains(&file.subject)
            {
                assert!(machine.disk.is_safe(file), "{file:?} is not safe on disk");
            }
        }
        let conversation = self.chat.conversation();
        for (&id, &picture) in &self.expected.pictures {
            let expected = if self.expected.deleted.contains(&id) {
                Err(NotFetched::Hidden(Hidden::Forgotten))
            } else if self.is_unchecked(id) {
                Err(NotFetched::Hidden(Hidden::Unchecked))
            } else {
                Ok(picture)
            };
            assert_eq!(machine.look_up(&conversation, id), expected, "{id}");
        }
    }

    /// No attempt has what the user forgot or unchecked, not even one that was refused.
    fn assert_hidden_stays_hidden(&self) {
        for subject in self.chat.attempts.iter().flat_map(Received::subjects) {
            assert!(!self.is_hidden(subject), "the hidden {subject} was sent");
        }
    }

    /// Each picture of the history is sent, or a placeholder names it.
    fn assert_model_is_told(&self) {
        let sent = self.received.subjects();
        for file in self.chat.history.iter().flat_map(Item::files) {
            let mut ids = self.expected.pictures.iter();
            let has_placeholder = ids.any(|(id, picture)| {
                picture.subject == file.subject && self.received.says(&format!("[{id} left out"))
            });
            let is_told = sent.contains(&file.subject) || has_placeholder;
            assert!(is_told, "{file:?} has gone without a word");
        }
    }

    /// The panel says "sent" of what was sent, and pins are honoured.
    fn assert_panel_is_true(&self) {
        for shown in self.chat.attachments() {
            let id = shown.id;
            let subject = self.expected.pictures[&id].subject;
            let is_sent = self.received.subjects().contains(&subject);
            let is_shown_as_sent = matches!(shown.status, Some(Status::Sent | Status::Waiting));
            // A fetched copy is no occurrence of its attachment, and has no status of its own.
            let may_be_fetched = self.received.says(&format!("[{id} fetched"));
            let was_deleted = self.expected.once_deleted.contains(&subject);
            if is_shown_as_sent || !may_be_fetched && !was_deleted {
                assert_eq!(is_sent, is_shown_as_sent, "{shown:?}");
            }
            let is_pinned = self.choices.auto && self.choices.pinned.contains(&id);
            let has_room = !self.expected.has_met_limits;
            // A pin puts nothing into a history that never had the picture, or was rewound past it.
            let is_only_fetched =
                may_be_fetched && shown.occurrences == 0 && !shown.before_compaction;
            let is_absent = is_only_fetched || shown.status == Some(Status::Abandoned);
            if is_pinned && has_room && !is_absent {
                assert!(is_sent, "the pin is not honoured: {shown:?}");
            }
        }
    }

    fn is_unchecked(&self, id: AttachmentId) -> bool {
        !self.choices.auto && self.choices.unchecked.contains(&id)
    }

    fn is_hidden(&self, subject: u32) -> bool {
        let id = self.expected.id_of(subject);
        self.expected.forgotten.contains(&subject) || id.is_some_and(|id| self.is_unchecked(id))
    }
}

/// Checks that the first request after a compaction names every attachment that the history had.
pub fn assert_index_is_complete(chat: &Chat, received: &Received) {
    for shown in chat.attachments() {
        let is_named = received.says(&shown.id.to_string());
        assert!(is_named || !shown.before_compaction, "{shown:?}");
    }
}

/// Checks that the same history gives the model the same request again.
pub fn assert_same_request(first: &Received, second: &Received) {
    assert!(
        first.contents() == second.contents(),
        "the same state gave another request:\n{first}\n{second}"
    );
}

/// Checks that no placeholder has changed its words, in a history that has only grown. One may give
/// way to its own picture, if the model has just fetched that.
pub fn assert_placeholders_are_frozen(earlier: &Received, later: &Received) {
    for block in &earlier.blocks {
        if let Content::Text(text) = &block.content
            && text.starts_with("[IMG-")
            && text.contains("cam_view_image shows it")
        {
            let id = text[1..].split(' ').next().unwrap_or_default();
            let has_returned = later.says(&format!("[{id} fetched"))
                && later.says(&format!("labelled {id}, which is visible"));
            assert!(
                later.says(text) || has_returned,
                "{text} has changed:\n{earlier}\n{later}"
            );
        }
    }
}

fn words_of(item: &Item) -> Vec<&str> {
    match item {
        Item::User(parts) => parts.iter().filter_map(text_of).collect(),
        Item::Model(answer) if !answer.text.is_empty() => vec![&answer.text],
        Item::Result { text, .. } => vec![text],
        Item::Model(_) | Item::Summary(_) => Vec::new(),
    }
}

fn text_of(part: &Part) -> Option<&str> {
    match part {
        Part::Text(text) => Some(text),
        Part::File(_) => None,
    }
}
