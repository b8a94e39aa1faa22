//! `cam star`, `unstar`, `pin --project`, `unpin --project`, `attach` and `list --starred`.

use std::{env, path::Path};

use anyhow::{Result, ensure};
use cam_api::{Action, AttachmentId, Detail, LibraryAction, LibraryItem, Request, Target};
use cam_core::history::normalize_folder;
use cam_host::text::t;

use super::{
    change::{Choosing, id_list},
    list::{describe, short_id},
    naming::{LATEST, Selection, conversation_of_shell, find_conversation},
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
    let conversation = before.conversation;
    let ids: Vec<AttachmentId> = api.call(Request::ChangeLibrary {
        conversation: conversation.id.clone(),
        action,
        target,
    })?;
    let mut changed = api.detail(&conversation.id)?.attachments;
    changed.retain(|attachment| ids.contains(&attachment.id));
    let project = conversation.project.as_deref();
    output.show(&changed, || {
        if ids.is_empty() {
            return say(NORMAL, &t!("cli-no-attachments"));
        }
        let key = key_of("library-did", action);
        say(NORMAL, &t!(&key, ids = id_list(&ids)))
    })?;
    match project {
        Some(project) => warn(&t!("library-project", project = project)),
        None if action == LibraryAction::Star => warn(&t!("library-no-project")),
        None => {}
    }
    Ok(())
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
/// shell's own conversation, or the one that the current folder is in, or the latest conversation's.
pub fn items(api: &Api, named: Option<&str>) -> Result<Vec<LibraryItem>> {
    let of = |conversation| api.call::<Vec<LibraryItem>>(Request::Library { conversation });
    if let Some(id) = api.resolve(named)?.or(conversation_of_shell(api)?) {
        return of(Some(id));
    }
    let conversations = api.conversations()?;
    let folder = env::current_dir()?;
    let in_project = |folder: &Path| {
        let project = Some(normalize_folder(folder.to_str()?)?);
        conversations.iter().find(|one| one.project == project)
    };
    match folder.ancestors().find_map(in_project) {
        Some(conversation) => of(Some(conversation.id.clone())),
        None => of(api.resolve(Some(LATEST))?),
    }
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
