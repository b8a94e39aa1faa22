//! How an attachment of one conversation comes into another.
//!
//! There are two ways, and both are the user's act. A starred attachment is *lent* to any
//! conversation of its project that finds it or has it pinned, until it leaves the library. An
//! *attached* one is given for good, like an upload.
//!
//! Either way the receiving family gives the file an ID of its own, so that no ID means two things
//! to a model. The name and the note go with it, and nothing else of its conversation does. A loan's
//! note goes on following the library's. Placeholders that were sent keep their words all the same.

use std::iter;

use cam_api::{AttachmentId, Note, Source};

use crate::{
    access::{Access, Arrival, Hiding},
    hash::{Fingerprint, FingerprintKey},
    history::Origin,
    notes::StoredNote,
    pattern::id_in_text,
    state::{Conversation, StoredAttachment},
    storage::{NewAttachment, Result, Transaction},
    surroundings::Surroundings,
};

/// Carries attachments into one conversation, within one transaction.
pub struct Receiver<'a> {
    /// The rows.
    pub rows: &'a dyn Transaction,
    /// The key for the fingerprints of files.
    pub fingerprints: FingerprintKey,
    /// The conversation that receives.
    pub conversation: &'a Conversation,
}

impl Receiver<'_> {
    /// Lends it a starred attachment that its model has found. Returns the attachment as its family
    /// has it, unless the user has hidden the file there.
    pub fn borrow(&self, starred: &StoredAttachment) -> Result<Option<StoredAttachment>> {
        self.borrow_in_turn(starred, self.conversation.turns.max(1))
    }

    fn borrow_in_turn(
        &self,
        starred: &StoredAttachment,
        turn: u32,
    ) -> Result<Option<StoredAttachment>> {
        let family = self.conversation.family;
        if let Some(known) = self.rows.attachment_with_digest(family, starred.digest)? {
            return Ok(Some(known));
        }
        // A model's search, like its reading of a file, lifts no choice of the user's.
        if !self.may_receive(starred, Arrival::ToolOutput)? {
            return Ok(None);
        }
        let id = self.add(starred, Source::Library, turn)?;
        self.rows.add_loan(family, id)?;
        self.rows.attachment(family, id.number)
    }

    /// Lends it the pins of its project that its family lacks.
    pub fn borrow_project_pins(&self) -> Result<()> {
        for pinned in self.rows.missing_project_pins(self.conversation)? {
            self.borrow_in_turn(&pinned, self.next_turn())?;
        }
        Ok(())
    }

    /// Attaches any attachment to its next prompt. Returns the ID that this has there, unless the
    /// file is forgotten everywhere.
    pub fn attach(&self, attachment: &StoredAttachment) -> Result<Option<AttachmentId>> {
        let Conversation { key, family, .. } = *self.conversation;
        if !self.may_receive(attachment, Arrival::Upload)? {
            return Ok(None);
        }
        let id = match self
            .rows
            .attachment_with_digest(family, attachment.digest)?
        {
            Some(known) => known.id,
            None => self.add(attachment, Source::Attached, self.next_turn())?,
        };
        self.rows.end_loan(family, id)?;
        for fingerprint in self.fingerprints_of(attachment) {
            self.rows.lift_forgetting(family, fingerprint)?;
        }
        self.rows.change_selection(key, &mut |selection| {
            selection.lift_uncheck(id);
            selection.lift_forgetting(id);
        })?;
        self.rows.add_attached(key, id)?;
        Ok(Some(id))
    }

    fn may_receive(&self, attachment: &StoredAttachment, arrival: Arrival) -> Result<bool> {
        let mut hidings: Vec<Hiding> = Vec::new();
        for fingerprint in self.fingerprints_of(attachment) {
            hidings.extend(self.rows.hidings(fingerprint)?);
        }
        let access = Access::of(self.conversation);
        Ok(access.new_file(&hidings, arrival).is_ok())
    }

    fn fingerprints_of(&self, attachment: &StoredAttachment) -> Vec<Fingerprint> {
        let identities = [Some(attachment.digest), attachment.file.pixels];
        let identities = identities.into_iter().flatten();
        identities.map(|one| self.fingerprints.of(one)).collect()
    }

    fn next_turn(&self) -> u32 {
        self.conversation.turns + 1
    }

    fn add(&self, original: &StoredAttachment, source: Source, turn: u32) -> Result<AttachmentId> {
        let new = NewAttachment {
            digest: original.digest,
            file: original.file.clone(),
            turn,
            origin: Origin {
                source,
                name: original.origin.name.clone(),
                page: None,
                words: String::new(),
                reply: String::new(),
            },
            surroundings: Surroundings::default(),
            is_copied: false,
        };
        let id = self.rows.add_attachment(self.conversation, &new)?;
        let family = self.conversation.family;
        let note = original.note.clone().map(note_without_ids);
        self.rows
            .change_note(family, id, &|stored| stored.note.clone_from(&note))?;
        Ok(id)
    }
}

/// Carries a change of a starred attachment's note over to a loan of it. A description that the user
/// wrote for the loan stays, and so does the feedback that it was given there.
pub fn follow_note(loan: &mut StoredNote, before: Option<&Note>, after: Option<&Note>) {
    let as_lent = |note: Option<&Note>| note_without_ids(note.cloned().unwrap_or_default());
    let before = as_lent(before);
    let after = as_lent(after);
    let mut note = loan.note.take().unwrap_or_default();
    let is_described_anew =
        (&before.kind, &before.name, &before.text) != (&after.kind, &after.name, &after.text);
    if is_described_anew && !loan.is_edited() {
        note.kind = after.kind;
        note.name = after.name;
        note.text = after.text;
    }
    if before.feedback != after.feedback {
        let is_lent =
            |line: &String| before.feedback.contains(line) || after.feedback.contains(line);
        note.feedback.retain(|line| !is_lent(line));
        note.feedback.splice(..0, after.feedback);
    }
    loan.note = (note != Note::default()).then_some(note);
}

fn note_without_ids(mut note: Note) -> Note {
    let texts = iter::once(&mut note.text).chain(&mut note.name);
    for text in texts.chain(&mut note.feedback) {
        *text = without_ids(text);
    }
    note
}

/// Takes the numbers out of the IDs in a text that crosses to another conversation. A note may say
/// "same coat as IMG-001", and there that ID means another file.
pub fn without_ids(text: &str) -> String {
    id_in_text().replace_all(text, "$kind-?$after").into_owned()
}
