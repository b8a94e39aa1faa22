//! `cam list`.

use anyhow::Result;
use cam_api::{Attachment, Conversation, Detail, Note, Relation, Request, Status};
use cam_host::text::t;

use super::naming::find_conversation;
use crate::{
    api::Api,
    table::{
        Cell,
        Column::{Figure, Prose, Word},
        Table, screen_width,
    },
    terminal::{
        BAD, FAINT, GOOD, NORMAL, Output, STRONG, bytes, key_of, line, name_of, say, time_span,
    },
};

/// Codex's ids begin with the time, so fewer letters would often be shared.
const SHORT_ID_LETTERS: usize = 13;

/// Runs `cam list` without a conversation.
pub fn conversations(api: &Api, output: Output) -> Result<()> {
    let all = api.conversations()?;
    output.show(&all, || {
        if all.is_empty() {
            return say(NORMAL, &t!("cli-no-conversations"));
        }
        print_conversations(&all, &all)
    })
}

/// Prints a table of some conversations. Their ids are cut to what tells them from `all`.
pub fn print_conversations(shown: &[Conversation], all: &[Conversation]) -> Result<()> {
    let mut table = Table::new([
        (Word, t!("cli-column-conversation")),
        (Word, t!("cli-column-agent")),
        (Figure, t!("cli-column-turns")),
        (Figure, t!("cli-column-attachments")),
        (Word, t!("cli-column-auto")),
        (Figure, t!("cli-column-idle")),
        (Prose, t!("cli-column-title")),
    ]);
    for conversation in shown {
        let title = match conversation.relation {
            Relation::Root => conversation.title.clone(),
            relation => format!(
                "[{}] {}",
                name_of("panel-relation", relation),
                conversation.title
            ),
        };
        table.row([
            (STRONG, short_id(&conversation.id, all)),
            (NORMAL, conversation.agent.clone()),
            (NORMAL, conversation.turns.to_string()),
            (NORMAL, conversation.attachments.to_string()),
            (
                NORMAL,
                t!(if conversation.paused {
                    "cli-paused"
                } else if conversation.auto {
                    "cli-on"
                } else {
                    "cli-off"
                }),
            ),
            (FAINT, time_span(conversation.updated)),
            (NORMAL, title),
        ]);
    }
    table.print()
}

/// Runs `cam list` for one conversation.
pub fn attachments(api: &Api, named: &str, dismiss: bool, output: Output) -> Result<()> {
    let detail = find_conversation(api, Some(named))?;
    for notice in detail.notices.iter().filter(|_| dismiss) {
        api.call::<()>(Request::DismissNotice {
            conversation: detail.conversation.id.clone(),
            kind: notice.kind,
        })?;
    }
    output.show(&detail.attachments, || {
        let conversation = &detail.conversation;
        let mode = t!(if conversation.paused {
            "cli-paused"
        } else if conversation.auto {
            "cli-mode-on"
        } else {
            "cli-mode-off"
        });
        line(&[
            (STRONG, conversation.title.clone()),
            (FAINT, format!("  {} · {mode}", conversation.agent)),
        ])?;
        say(NORMAL, "")?;
        if detail.attachments.is_empty() {
            say(NORMAL, &t!("cli-no-attachments"))?;
        }
        attachment_table(&detail.attachments, conversation.auto)?;
        say(NORMAL, "")?;
        outlook(&detail)
    })
}

/// Returns the note's name and text, without the user's feedback.
pub fn describe(note: &Note) -> String {
    let parts = [note.name.as_deref().unwrap_or_default(), &note.text];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(": ")
}

fn attachment_table(attachments: &[Attachment], auto: bool) -> Result<()> {
    let mut table = Table::new([
        (Word, t!("cli-column-id")),
        (Figure, t!("cli-column-turn")),
        (Word, t!("cli-column-source")),
        (Figure, t!("cli-column-size")),
        (Word, t!("cli-column-state")),
        (Prose, t!("cli-column-name")),
        (Prose, t!("cli-column-note")),
    ]);
    for attachment in attachments {
        let note = match (&attachment.defect, &attachment.note) {
            (Some(defect), _) => {
                let kind = attachment.defect_kind.as_deref().unwrap_or_default();
                (BAD, t!("file-defect", kind = kind, defect = defect))
            }
            (None, note) => (NORMAL, note.as_ref().map(describe).unwrap_or_default()),
        };
        table.row([
            (STRONG, attachment.id.to_string()),
            (NORMAL, attachment.turn.to_string()),
            (NORMAL, name_of("panel-source", attachment.source)),
            (NORMAL, bytes(attachment.bytes)),
            state(attachment, auto),
            (NORMAL, attachment.name.clone().unwrap_or_default()),
            note,
        ]);
    }
    table.print()
}

/// Describes an attachment's fate in the latest request, and the flags that count in this mode.
fn state(attachment: &Attachment, auto: bool) -> Cell {
    let mut words = Vec::new();
    if let Some(status) = attachment.status {
        words.push(name_of("panel-status", status));
    }
    if let Some(reason) = attachment.wait_reason {
        words.push(name_of("cli-wait", reason));
    }
    if auto && attachment.pinned && !attachment.library.project_pinned {
        words.push(t!("cli-mark-pinned"));
    }
    if !auto && !attachment.checked {
        words.push(t!("cli-mark-unchecked"));
    }
    let library = attachment.library;
    if library.project_pinned && attachment.pinned {
        words.push(t!("library-mark-project-pinned"));
    } else if library.starred {
        words.push(t!("library-mark-starred"));
    }
    if library.attached {
        words.push(t!("library-mark-attached"));
    }
    if library.postponed {
        words.push(t!("library-mark-postponed"));
    }
    if attachment.fetched {
        words.push(t!("cli-mark-fetched"));
    }
    if attachment.fitted.is_some() {
        words.push(t!("cli-mark-fitted"));
    }
    let style = if was_sent(attachment) { GOOD } else { FAINT };
    (style, words.join(", "))
}

/// Returns whether the latest request carried an attachment.
pub fn was_sent(attachment: &Attachment) -> bool {
    matches!(
        attachment.status,
        Some(Status::Sent | Status::Waiting | Status::NotRemovable)
    )
}

/// Prints the estimate for the next request, and whatever calls for the user's attention.
fn outlook(detail: &Detail) -> Result<()> {
    let estimate = &detail.estimate;
    // There is none for a conversation that has made no request through `cam`.
    if estimate.bytes > 0 {
        let size = bytes(estimate.bytes);
        let full = bytes(estimate.full_bytes);
        say(NORMAL, &t!("cli-estimate", size = size, full = full))?;
    }
    for reference in &detail.references {
        say(
            FAINT,
            &t!(
                "cli-reference",
                turn = reference.turn,
                name = reference.name.as_str()
            ),
        )?;
    }
    if !detail.needed.is_empty() {
        say(
            BAD,
            &t!("cli-needed", ids = super::change::id_list(&detail.needed)),
        )?;
    }
    super::change::warn_of_budget(detail);
    for notice in &detail.notices {
        let key = key_of("panel-notice", notice.kind);
        let cause = notice.detail.to_string();
        let count = cause.parse().unwrap_or(0);
        say(BAD, &t!(&key, detail = cause, count = count))?;
    }
    Ok(())
}

/// Returns a prefix that names only this conversation. Scripts get the whole id, so this shortens
/// it only on a terminal.
pub fn short_id(id: &str, all: &[Conversation]) -> String {
    if screen_width().is_none() {
        return id.to_owned();
    }
    for (end, _) in id.char_indices().skip(SHORT_ID_LETTERS) {
        let prefix = &id[..end];
        let is_shared = all
            .iter()
            .any(|other| other.id != id && other.id.starts_with(prefix));
        if !is_shared {
            return prefix.to_owned();
        }
    }
    id.to_owned()
}
