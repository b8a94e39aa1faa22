//! `cam list --forgotten`.

use anyhow::Result;
use cam_host::text::t;
use serde_json::json;

use super::naming::name_even_if_forgotten;
use crate::{
    api::Api,
    table::{
        Column::{Figure, Prose, Word},
        Table,
    },
    terminal::{FAINT, NORMAL, Output, STRONG, say, time_span, warn},
};

/// Lists the conversations in which something is kept out. Their ids are whole, because one that is
/// not listed any more is found by no prefix.
pub fn conversations(api: &Api, output: Output) -> Result<()> {
    let forgotten = api.forgotten(None)?;
    let answer = json!({
        "conversations": forgotten.conversations,
        "with_attachments": forgotten.with_attachments,
        "with_unchecks": forgotten.with_unchecks,
    });
    let groups = [
        ("cli-kept-out-conversation", &forgotten.conversations),
        ("cli-kept-out-attachments", &forgotten.with_attachments),
        ("cli-kept-out-unchecks", &forgotten.with_unchecks),
    ];
    output.show(&answer, || {
        if groups.iter().all(|(_, group)| group.is_empty()) {
            return say(NORMAL, &t!("cli-nothing-forgotten"));
        }
        let mut table = Table::new([
            (Word, t!("cli-column-conversation")),
            (Word, t!("cli-column-agent")),
            (Figure, t!("cli-column-idle")),
            (Word, t!("cli-column-kept-out")),
            (Prose, t!("cli-column-title")),
        ]);
        for (key, group) in groups {
            for conversation in group {
                table.row([
                    (STRONG, conversation.id.clone()),
                    (NORMAL, conversation.agent.clone()),
                    (FAINT, time_span(conversation.updated)),
                    (NORMAL, t!(key)),
                    (NORMAL, conversation.title.clone()),
                ]);
            }
        }
        table.print()?;
        warn(&t!("cli-forgotten-hint"));
        if !forgotten.with_unchecks.is_empty() {
            warn(&t!("cli-lasting-unchecks-hint"));
        }
        Ok(())
    })
}

/// Lists the forgotten attachments of one conversation, which may itself be forgotten.
pub fn attachments(api: &Api, named: &str, output: Output) -> Result<()> {
    let name = name_even_if_forgotten(api, Some(named))?;
    let attachments = api.forgotten(Some(&name))?.attachments;
    output.show(&attachments, || {
        if attachments.is_empty() {
            return say(NORMAL, &t!("cli-nothing-forgotten"));
        }
        let mut table = Table::new([(Word, t!("cli-column-id")), (Figure, t!("cli-column-turn"))]);
        for attachment in &attachments {
            let turn = attachment.turn.map(|turn| turn.to_string());
            table.row([
                (STRONG, attachment.id.to_string()),
                (NORMAL, turn.unwrap_or_default()),
            ]);
        }
        table.print()
    })
}
