//! Answers the requests about forgetting.

use cam_api::{Answer, AttachmentId, FailureKind, Forgotten, Holders};
use cam_core::{state::Conversation, storage::ConversationRows};
use cam_host::t;
use cam_store::{Forgetting, Store};

use super::{
    Error,
    detail::summaries,
    lookup::{find_attachment, find_conversation, find_even_if_unlisted, find_to_change},
};

pub(super) fn forget(store: &Store, name: &str, ids: Vec<AttachmentId>) -> Result<Answer, Error> {
    let conversation = find_with_attachments(store, name, &ids)?;
    let forgetting = if ids.is_empty() {
        Forgetting::Conversation(conversation.key)
    } else {
        find_to_change(&store.database, &conversation.id)?;
        Forgetting::Attachments(conversation.key, ids)
    };
    Ok(Answer::Deleted(store.forget(&forgetting)?))
}

pub(super) fn everywhere(
    store: &Store,
    name: &str,
    ids: Vec<AttachmentId>,
) -> Result<Answer, Error> {
    let conversation = find_even_if_forgotten(store, name, &ids)?;
    let forgetting = Forgetting::Everywhere(conversation.key, ids);
    Ok(Answer::Deleted(store.forget(&forgetting)?))
}

pub(super) fn holders(
    store: &Store,
    name: &str,
    ids: Vec<AttachmentId>,
    is_everywhere: bool,
) -> Result<Answer, Error> {
    let conversation = if is_everywhere {
        find_even_if_forgotten(store, name, &ids)?
    } else {
        find_with_attachments(store, name, &ids)?
    };
    let holders = store.database.read(|rows| {
        let holders = rows.other_holders(&conversation, &ids)?;
        Ok(Holders {
            losing: summaries(rows, &holders.losing)?,
            keeping: summaries(rows, &holders.keeping)?,
            leaves_library: holders.leaves_library,
        })
    })?;
    Ok(Answer::Holders(holders))
}

pub(super) fn list(store: &Store, name: Option<&str>) -> Result<Answer, Error> {
    let database = &store.database;
    let conversation = name
        .map(|name| find_even_if_unlisted(database, name))
        .transpose()?;
    let forgotten = database.read(|rows| {
        let mut attachments = Vec::new();
        if let Some(conversation) = &conversation {
            attachments = rows.forgotten_attachments(conversation)?;
        }
        let conversations = summaries(rows, &rows.forgotten_conversations()?)?;
        Ok(Forgotten {
            attachments,
            conversations,
            with_attachments: summaries(rows, &rows.conversations_with_forgotten_attachments()?)?,
            with_unchecks: summaries(rows, &rows.conversations_with_lasting_unchecks()?)?,
        })
    })?;
    Ok(Answer::Forgotten(forgotten))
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
    let key = find_even_if_unlisted(database, name)?.key;
    let undone = database.write(|rows| rows.undo_forgetting(&rows.conversation(key)?, ids))?;
    if undone.is_empty() && !ids.is_empty() {
        let message = t!("cli-undo-unknown", conversation = name);
        return Err(Error::Failed(FailureKind::UnknownAttachment, message));
    }
    Ok(Answer::Undone(undone.len() as u32))
}

fn find_with_attachments(
    store: &Store,
    name: &str,
    ids: &[AttachmentId],
) -> Result<Conversation, Error> {
    let conversation = find_conversation(&store.database, name)?;
    for &id in ids {
        check_kind(id, find_attachment(&store.database, &conversation, id)?.id)?;
    }
    Ok(conversation)
}

/// Does the same, but also takes a conversation and attachments that are forgotten already.
fn find_even_if_forgotten(
    store: &Store,
    name: &str,
    ids: &[AttachmentId],
) -> Result<Conversation, Error> {
    let database = &store.database;
    let conversation = find_even_if_unlisted(database, name)?;
    let forgotten = database.read(|rows| rows.forgotten_attachments(&conversation))?;
    for &id in ids {
        let found = match forgotten.iter().find(|one| one.id.number == id.number) {
            Some(forgotten) => forgotten.id,
            None => find_attachment(database, &conversation, id)?.id,
        };
        check_kind(id, found)?;
    }
    Ok(conversation)
}

/// Other commands go by an ID's number alone. A deletion must not rest on such a guess.
fn check_kind(named: AttachmentId, found: AttachmentId) -> Result<(), Error> {
    if found == named {
        return Ok(());
    }
    let message = t!(
        "attachment-other-kind",
        id = named.to_string(),
        other = found.to_string()
    );
    Err(Error::Failed(FailureKind::UnknownAttachment, message))
}
