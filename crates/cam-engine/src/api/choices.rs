//! Answers the requests that change what a conversation sends.

use cam_api::{Action, Answer, Target};
use cam_core::storage::ConversationRows;
use cam_store::Store;

use super::{
    Error,
    lookup::{find_to_change, resolve_target, with_those_alike},
};

pub(super) fn select(
    store: &Store,
    name: &str,
    action: Action,
    target: Target,
) -> Result<Answer, Error> {
    let database = &store.database;
    let checks_all = action == Action::Check && matches!(target, Target::All);
    // Its unchecks may be all that is left of a conversation.
    if checks_all
        && let Some(named) = database.read(|rows| rows.conversation_named(name))?
        && !named.is_listed
    {
        database.write(|rows| rows.clear_lasting_unchecks(named.key))?;
        return Ok(Answer::Ids(Vec::new()));
    }
    let conversation = find_to_change(database, name)?;
    let ids = resolve_target(database, &conversation, target)?;
    let ids = with_those_alike(database, &conversation, action, ids)?;
    store.choose(conversation.key, action, &ids)?;
    // A child shares its parent's unchecks, but not all of its attachments.
    if checks_all && !conversation.is_child() {
        database.write(|rows| rows.clear_lasting_unchecks(conversation.key))?;
    }
    store.delete_hidden_copies(conversation.key)?;
    Ok(Answer::Ids(ids))
}

pub(super) fn set_auto(store: &Store, name: &str, on: bool) -> Result<Answer, Error> {
    let conversation = find_to_change(&store.database, name)?;
    store.database.write(|rows| {
        rows.change_selection(conversation.key, &mut |selection| selection.set_auto(on))?;
        // They hide nothing in this mode, and a file that came back with one would end the mode.
        if on {
            rows.clear_lasting_unchecks(conversation.owner)?;
        }
        Ok(())
    })?;
    store.delete_hidden_copies(conversation.key)?;
    Ok(Answer::Done)
}

pub(super) fn set_auto_children(store: &Store, name: &str, on: bool) -> Result<Answer, Error> {
    let key = find_to_change(&store.database, name)?.key;
    store.database.write(|rows| {
        rows.change_selection(key, &mut |selection| selection.set_auto_children(on))
    })?;
    Ok(Answer::Done)
}
