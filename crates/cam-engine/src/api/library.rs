//! Answers the requests about a project's library, and attaches pictures across conversations.

use std::collections::{HashMap, hash_map::Entry};

use cam_api::{
    Answer, Attachment, AttachmentId, FailureKind, LibraryAction, LibraryItem, LibraryMarks, Target,
};
use cam_core::{
    access::Access,
    cost::file_tokens,
    exchange::Settings,
    library::Receiver,
    plan::RESTORE_ALLOWANCE,
    report::describe_attachment,
    state::{Conversation, StoredAttachment},
    storage::{self, ConversationRows, Database, StateRows},
    units::Tokens,
};
use cam_host::t;
use cam_store::{Rows, Sqlite, Store};

use super::{
    Error,
    lookup::{find_attachment, find_conversation, find_to_change, resolve_target},
};
use crate::now;

pub(super) fn list(database: &Sqlite, name: Option<&str>) -> Result<Answer, Error> {
    let of = name.map(|name| find_conversation(database, name));
    let of = of.transpose()?;
    let items = database.read(|rows| {
        let mut conversations = HashMap::new();
        let mut items = Vec::new();
        for starred in rows.library(of.as_ref())? {
            let key = starred.attachment.conversation;
            let first = match conversations.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(rows.conversation(key)?),
            };
            let mut attachment =
                describe_attachment(&starred.attachment, &first.id, &first.selection);
            let standing = Standing {
                is_starred: true,
                is_project_pin: starred.is_pinned,
            };
            mark(&mut attachment, first, standing);
            items.push(LibraryItem {
                attachment,
                project: starred.project,
            });
        }
        Ok(items)
    })?;
    Ok(Answer::Library(items))
}

pub(super) fn change(
    store: &Store,
    settings: Settings<'_>,
    name: &str,
    action: LibraryAction,
    target: Target,
) -> Result<Answer, Error> {
    let database = &store.database;
    let conversation = find_to_change(database, name)?;
    let attachments = find_all(database, &conversation, target)?;
    if action == LibraryAction::Pin && conversation.project.is_none() {
        let message = t!("library-no-project");
        return Err(Error::Failed(FailureKind::BadRequest, message));
    }
    if action == LibraryAction::Pin {
        check_room(database, settings, &conversation, &attachments)?;
    }
    if action == LibraryAction::Unstar {
        let digests: Vec<_> = attachments.iter().map(|one| one.digest).collect();
        // The star may be all that has kept another conversation.
        database.write(|rows| {
            let keys = rows.conversations_that_starred(conversation.family, &digests)?;
            keys.into_iter()
                .try_for_each(|key| rows.mark_changed(key, now()))
        })?;
        store.unstar(conversation.family, &digests)?;
    } else {
        database.write(|rows| {
            for attachment in &attachments {
                apply(rows, &conversation, action, attachment)?;
            }
            if action == LibraryAction::Pin {
                lend_pins(rows, database, &conversation)?;
            }
            Ok(())
        })?;
    }
    Ok(Answer::Ids(attachments.iter().map(|one| one.id).collect()))
}

/// Refuses pins that other conversations could never be given.
fn check_room(
    database: &Sqlite,
    settings: Settings<'_>,
    conversation: &Conversation,
    new: &[StoredAttachment],
) -> Result<(), Error> {
    let (state, library) = database.read(|rows| {
        Ok((
            rows.state(conversation.key)?,
            rows.library(Some(conversation))?,
        ))
    })?;
    let planned = state.unwrap_or_default().planned;
    let Some(profile) = planned.profile(settings.endpoint_rules) else {
        return Ok(());
    };
    let pinned = library.iter().filter(|starred| starred.is_pinned);
    let all = pinned.map(|starred| &starred.attachment).chain(new);
    let files: HashMap<_, _> = all.map(|one| (one.digest, &one.file)).collect();
    let tokens: Tokens = files.values().map(|file| file_tokens(&profile, file)).sum();
    if tokens <= RESTORE_ALLOWANCE {
        return Ok(());
    }
    let message = t!(
        "library-pins-too-large",
        tokens = tokens.0,
        most = RESTORE_ALLOWANCE.0
    );
    Err(Error::Failed(FailureKind::BadRequest, message))
}

fn apply(
    rows: &Rows<'_>,
    conversation: &Conversation,
    action: LibraryAction,
    attachment: &StoredAttachment,
) -> storage::Result<()> {
    match action {
        LibraryAction::Star => rows.star(conversation, attachment),
        LibraryAction::Pin => {
            rows.star(conversation, attachment)?;
            rows.set_project_pin(conversation, attachment.digest, true)?;
            rows.change_selection(conversation.key, &mut |selection| {
                selection.follow_project_pin(attachment.id)
            })
        }
        LibraryAction::Unpin | LibraryAction::Unstar => {
            rows.set_project_pin(conversation, attachment.digest, false)
        }
    }
}

/// Each conversation would borrow the pins with its next prompt. If it does so now, the user can see
/// and drop them there before they are sent.
fn lend_pins(rows: &Rows<'_>, database: &Sqlite, pinner: &Conversation) -> storage::Result<()> {
    let project = pinner.project.as_deref().unwrap_or_default();
    for conversation in &rows.conversations_in(project)? {
        let receiver = Receiver {
            rows,
            fingerprints: database.fingerprint_key(),
            conversation,
        };
        receiver.borrow_project_pins()?;
    }
    Ok(())
}

pub(super) fn attach(
    database: &Sqlite,
    from: &str,
    target: Target,
    to: &str,
) -> Result<Answer, Error> {
    let source = find_conversation(database, from)?;
    let conversation = &find_to_change(database, to)?;
    let attachments = find_all(database, &source, target)?;
    if !conversation.is_managed() {
        let message = t!("library-attach-unmanaged");
        return Err(Error::Failed(FailureKind::BadRequest, message));
    }
    if let Some(broken) = attachments.iter().find(|one| one.file.defect.is_some()) {
        let message = t!("library-attach-broken", id = broken.id.to_string());
        return Err(Error::Failed(FailureKind::BadRequest, message));
    }
    let ids = database.write(|rows| {
        let receiver = Receiver {
            rows,
            fingerprints: database.fingerprint_key(),
            conversation,
        };
        let mut ids = Vec::new();
        for attachment in &attachments {
            ids.extend(receiver.attach(attachment)?);
        }
        Ok(ids)
    })?;
    Ok(Answer::Ids(ids))
}

fn find_all(
    database: &Sqlite,
    conversation: &Conversation,
    target: Target,
) -> Result<Vec<StoredAttachment>, Error> {
    let ids: Vec<AttachmentId> = resolve_target(database, conversation, target)?;
    ids.into_iter()
        .map(|id| find_attachment(database, conversation, id))
        .collect()
}

/// What a project's library says of a file. Each caller reads that in the way that is cheapest for it.
pub(super) struct Standing {
    pub is_starred: bool,
    pub is_project_pin: bool,
}

/// Sets all that the library means for an attachment, as `conversation` has it.
pub(super) fn mark(attachment: &mut Attachment, conversation: &Conversation, standing: Standing) {
    let id = attachment.id;
    let is_to_come =
        conversation.attached.contains(id) && Access::of(conversation).attachment(id).is_ok();
    attachment.library = LibraryMarks {
        starred: standing.is_starred,
        project_pinned: standing.is_project_pin,
        attached: is_to_come && conversation.is_managed(),
        postponed: is_to_come && !conversation.is_managed(),
    };
    attachment.pinned |= conversation.follows_project_pin(id);
}
