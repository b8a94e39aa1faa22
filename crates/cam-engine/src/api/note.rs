//! Changes an attachment's note for the user.

use cam_api::{AttachmentId, FailureKind};
use cam_core::{
    notes::{NoteEdit, NoteTooLong},
    state::Conversation,
    storage::AttachmentRows,
};
use cam_host::t;
use cam_store::Sqlite;

use super::{Error, lookup::find_attachment};

pub(super) fn change(
    database: &Sqlite,
    conversation: &Conversation,
    id: AttachmentId,
    edit: &NoteEdit,
) -> Result<(), Error> {
    find_attachment(database, conversation, id)?;
    database.write(|rows| rows.change_note(conversation.family, id, &|note| note.edit(edit)))?;
    Ok(())
}

impl From<NoteTooLong> for Error {
    fn from(excess: NoteTooLong) -> Self {
        let message = match excess {
            NoteTooLong::Characters(most) => t!("panel-note-too-long", most = most),
            NoteTooLong::FeedbackLines(most) => t!("panel-too-much-feedback", most = most),
        };
        Self::Failed(FailureKind::BadRequest, message)
    }
}
