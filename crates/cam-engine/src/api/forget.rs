//! Answers the requests about forgetting.

use cam_api::{Answer, AttachmentId, FailureKind, Holders};
use cam_core::{state::Conversation, storage::ConversationRows};
use cam_host::t;
use cam_store::{Forgetting, Store};

use super::{
    Error,
    detail::summary,
    lookup::{find_attachment, find_conversation},
};

pub(super) fn forget(store: &Store, name: &str, ids: Vec<AttachmentId>) -> Result<Answer, Error> {
    let conversation = find_with_attachments(store, name, &ids)?;
    let forgetting = if ids.is_empty() {
        Forgetting::Conversation(conversation.key)
    } else {
        Forgetting::Attachments(conversation.family, ids)
    };
    Ok(Answer::Deleted(store.forget(&forgetting)?))
}

pub(super) fn everywhere(
    store: &Store,
    name: &str,
    ids: Vec<AttachmentId>,
) -> Result<Answer, Error> {
    let conversation = find_with_attachments(store, name, &ids)?;
    let forgetting = Forgetting::Everywhere(conversation.family, ids);
    Ok(Answer::Deleted(store.forget(&forgetting)?))
}

pub(super) fn holders(store: &Store, name: &str, ids: Vec<AttachmentId>) -> Result<Answer, Error> {
    let conversation = find_with_attachments(store, name, &ids)?;
    let holders = store
        .database
        .read(|rows| rows.other_holders(&conversation, &ids))?;
    Ok(Answer::Holders(Holders {
        losing: holders.losing.iter().map(summary).collect(),
        keeping: holders.keeping.iter().map(summary).collect(),
        leaves_library: holders.leaves_library,
    }))
}

pub(super) fn undo(
    store: &Store,
    name: Option<&str>,
    ids: &[AttachmentId],
) -> Result<Answer, Error> {
    let database = &store.database;
    let Some(name) = name else {
        let count = database.write(|rows| rows.undo_all_forgetting())?;
        return Ok(Answer::Undone(count as u32));
    };
    // One that was forgotten is not listed, and is found only by its whole id.
    let key = match database.read(|rows| rows.conversation_named(name))? {
        Some(conversation) => conversation.key,
        None => find_conversation(database, name)?.key,
    };
    let undone = database.write(|rows| rows.undo_forgetting(&rows.conversation(key)?, ids))?;
    Ok(Answer::Undone(undone.len() as u32))
}

/// Other commands go by an ID's number alone. A deletion must not rest on such a guess.
fn find_with_attachments(
    store: &Store,
    name: &str,
    ids: &[AttachmentId],
) -> Result<Conversation, Error> {
    let conversation = find_conversation(&store.database, name)?;
    for &id in ids {
        let found = find_attachment(&store.database, &conversation, id)?.id;
        if found != id {
            let message = t!(
                "attachment-other-kind",
                id = id.to_string(),
                other = found.to_string()
            );
            return Err(Error::Failed(FailureKind::UnknownAttachment, message));
        }
    }
    Ok(conversation)
}
