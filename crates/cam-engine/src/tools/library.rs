//! The project's library, as the model's tools reach it.

use cam_core::{
    library::Receiver,
    state::{Conversation, StoredAttachment},
    storage::{Database, Result},
};
use cam_store::{Starred, Store};

/// Returns the library of a conversation's project.
pub fn starred(store: &Store, conversation: &Conversation) -> Result<Vec<Starred>> {
    if conversation.project.is_none() {
        return Ok(Vec::new());
    }
    store.database.read(|rows| rows.library(Some(conversation)))
}

/// Gives starred attachments IDs in a conversation's family. Those that it hides get none.
pub fn borrow(
    store: &Store,
    conversation: &Conversation,
    attachments: &[&StoredAttachment],
) -> Result<Vec<Option<StoredAttachment>>> {
    if attachments.is_empty() {
        return Ok(Vec::new());
    }
    store.database.write(|rows| {
        // The user may have unstarred or forgotten one since it was found.
        let library = rows.library(Some(conversation))?;
        let receiver = Receiver {
            rows,
            fingerprints: store.database.fingerprint_key(),
            conversation,
        };
        let mut borrowed = Vec::new();
        for wanted in attachments {
            let mut starred = library.iter().map(|starred| &starred.attachment);
            borrowed.push(match starred.find(|one| one.digest == wanted.digest) {
                Some(starred) => receiver.borrow(starred)?,
                None => None,
            });
        }
        Ok(borrowed)
    })
}
