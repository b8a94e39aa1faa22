//! `cam star`, `unstar`, `pin --project`, `unpin --project`, `attach` and `list --starred`.

use std::{env, path::Path};

use anyhow::{Result, ensure};
use cam_api::{
    Action, Attachment, AttachmentId, Detail, LibraryAction, LibraryItem, Request, Target,
};
use cam_core::history::normalize_folder;
use cam_host::text::t;

use super::{
    change::{Choosing, affected, find, id_list, say_of, warn_if_paused, warn_of_budget},
    list::{describe, short_id},
    naming::{Selection, Shell, find_conversation},
};
use crate::{
    api::Api,
    table::{
        Column::{Figure, Prose, Word},
        Table,
    },
    terminal::{FAINT, GOOD, NORMAL, Output, STRONG, bytes, key_of, say, warn},
};

/// Stars or unstars attachments.
pub fn change(api: &Api, action: LibraryAction, selection: &Selection) -> Result<()> {
    let (before, target) = selection.resolve(api)?;
    apply(api, action, before, target, selection.output)
}

/// Pins or unpins attachments for their project.
pub fn pin(api: &Api, action: LibraryAction, choosing: &Choosing) -> Result<()> {
    let (before, target) = choosing.selection.resolve(api)?;
    let effect_here = match action {
        LibraryAction::Pin => Action::Pin,
        _ => Action::Unpin,
    };
    choosing
        .consent
        .obtain_for(api, &before, effect_here, &target)?;
    apply(api, action, before, target, choosing.selection.output)
}

fn apply(
    api: &Api,
    action: LibraryAction,
    before: Detail,
    target: Target,
    output: Output,
) -> Result<()> {
    let conversation = &before.conversation;
    let ids: Vec<AttachmentId> = api.call(Request::ChangeLibrary {
        conversation: conversation.id.clone(),
        action,
        target,
    })?;
    let after = api.detail(&conversation.id)?;
    let (untouched, changed): (Vec<_>, Vec<_>) = ids
        .iter()
        .partition(|&&id| find(&before, id).is_some_and(|one| has_nothing_to_undo(action, one)));
    output.show(&affected(&ids, &before, &after), || {
        if ids.is_empty() {
            say(NORMAL, &t!("cli-no-attachments"))?;
        }
        say_of(&key_of("library-did", action), &changed)?;
        say_of(&key_of("library-needless", action), &untouched)
    })?;
    match &conversation.project {
        Some(project) => warn(&t!("library-project", project = project)),
        None if action == LibraryAction::Star => warn(&t!("library-no-project")),
        None => {}
    }
    if action == LibraryAction::Pin {
        warn_if_paused(&after.conversation);
        warn_of_budget(&after);
    }
    Ok(())
}

/// Returns whether an action takes back a star or a pin that the attachment does not have.
fn has_nothing_to_undo(action: LibraryAction, attachment: &Attachment) -> bool {
    match action {
        LibraryAction::Unstar => !attachment.library.starred,
        LibraryAction::Unpin => !attachment.library.project_pinned,
        LibraryAction::Star | LibraryAction::Pin => false,
    }
}

/// Runs `cam attach`.
pub fn attach(api: &Api, selection: &Selection, to: Option<&str>) -> Result<()> {
    let (source, target) = selection.resolve(api)?;
    let receiver = find_conversation(api, to)?.conversation;
    ensure!(
        to.is_some() || receiver.id != source.conversation.id,
        t!("library-attach-needs-to")
    );
    let ids: Vec<AttachmentId> = api.call(Request::Attach {
        conversation: source.conversation.id,
        target,
        to: receiver.id.clone(),
    })?;
    let mut attached = api.detail(&receiver.id)?.attachments;
    attached.retain(|attachment| ids.contains(&attachment.id));
    selection.output.show(&attached, || {
        if ids.is_empty() {
            return say(NORMAL, &t!("cli-no-attachments"));
        }
        let title = receiver.title.as_str();
        let said = t!("library-attached", ids = id_list(&ids), title = title);
        say(NORMAL, &said)
    })
}

/// Returns the library of a conversation's project. Without a name, the project is that of the
/// shell's own conversation, or the one that the current folder is in, or that of `last`.
pub fn items(api: &Api, named: Option<&str>) -> Result<Vec<LibraryItem>> {
    let conversation = if named.is_some() || matches!(Shell::find(api)?, Shell::Listed(_)) {
        find_conversation(api, named)?.conversation.id
    } else if let Some(id) = conversation_of_folder(api)? {
        id
    } else {
        let latest = find_conversation(api, None)?.conversation.id;
        warn(&t!("library-of-latest"));
        latest
    };
    api.call(Request::Library {
        conversation: Some(conversation),
    })
}

/// Returns the id of a conversation of the project that the current folder is in.
fn conversation_of_folder(api: &Api) -> Result<Option<String>> {
    let conversations = api.conversations()?;
    let in_project = |folder: &Path| {
        let project = Some(normalize_folder(folder.to_str()?)?);
        conversations.iter().find(|one| one.project == project)
    };
    let found = env::current_dir()?.ancestors().find_map(in_project);
    Ok(found.map(|conversation| conversation.id.clone()))
}

/// Runs `cam list --starred`.
pub fn list(api: &Api, named: Option<&str>, output: Output) -> Result<()> {
    let items = items(api, named)?;
    output.show(&items, || {
        let Some(first) = items.first() else {
            return say(NORMAL, &t!("library-empty"));
        };
        if let Some(project) = &first.project {
            say(FAINT, &t!("library-project", project = project))?;
        }
        let all = api.conversations()?;
        let mut table = Table::new([
            (Word, t!("cli-column-conversation")),
            (Word, t!("cli-column-id")),
            (Figure, t!("cli-column-size")),
            (Word, String::new()),
            (Prose, t!("cli-column-name")),
            (Prose, t!("cli-column-note")),
        ]);
        for LibraryItem { attachment, .. } in &items {
            let mut mark = String::new();
            if attachment.library.project_pinned {
                mark = t!("library-mark-project-pinned");
            }
            let note = attachment.note.as_ref().map(describe);
            table.row([
                (NORMAL, short_id(&attachment.conversation, &all)),
                (STRONG, attachment.id.to_string()),
                (NORMAL, bytes(attachment.bytes)),
                (GOOD, mark),
                (NORMAL, attachment.name.clone().unwrap_or_default()),
                (NORMAL, note.unwrap_or_default()),
            ]);
        }
        table.print()
    })
}
