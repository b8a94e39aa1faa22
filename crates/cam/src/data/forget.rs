//! `cam forget`.

use anyhow::Result;
use cam_api::{AttachmentId, Conversation};
use cam_host::text::t;
use clap::Args;
use serde_json::json;

use super::{CONV, change::id_list};
use crate::{
    api::Api,
    terminal::{NORMAL, Output, confirm, say},
};

/// Beyond this, a list of conversations ends in dots.
const MAX_NAMED_CONVERSATIONS: usize = 8;

#[derive(Args)]
pub struct Arguments {
    #[arg(value_name = "CONV", help = CONV, required_unless_present = "all")]
    conversation: Option<String>,
    /// Without any, the whole conversation goes
    #[arg(value_name = "ID", value_delimiter = ',')]
    ids: Vec<AttachmentId>,
    /// Delete every conversation
    #[arg(long, conflicts_with = "conversation")]
    all: bool,
    /// Delete these pictures from all conversations, and keep them out of future ones
    #[arg(long, requires = "ids", conflicts_with = "undo")]
    everywhere: bool,
    /// Let forgotten pictures come back from the agent's history
    #[arg(long)]
    undo: bool,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    output: Output,
}

/// Deletes some attachments, a conversation or everything. It asks first, unless told not to.
pub fn run(api: &Api, arguments: Arguments) -> Result<()> {
    match &arguments.conversation {
        _ if arguments.undo => undo(api, arguments),
        Some(named) => forget_in(api, &api.detail(named)?.conversation, &arguments),
        None => forget_all(api, &arguments),
    }
}

fn forget_all(api: &Api, arguments: &Arguments) -> Result<()> {
    if !arguments.yes {
        confirm(&t!("cli-forget-all", count = api.conversations()?.len()))?;
    }
    let count = api.forget_all()?;
    let answer = json!({ "forgotten": count });
    arguments
        .output
        .show(&answer, || say(NORMAL, &t!("cli-forgot", count = count)))
}

fn forget_in(api: &Api, conversation: &Conversation, arguments: &Arguments) -> Result<()> {
    let ids = &arguments.ids;
    let mut holders = api.holders(&conversation.id, ids.clone())?;
    if arguments.everywhere {
        holders.losing.append(&mut holders.keeping);
    }
    let mut consequences = Vec::new();
    if !holders.losing.is_empty() {
        consequences.push(t!("cli-forget-losing", others = name_list(&holders.losing)));
    }
    if !holders.keeping.is_empty() {
        let key = if ids.is_empty() {
            "cli-forget-keeping-some"
        } else {
            "cli-forget-keeping"
        };
        consequences.push(t!(key, others = name_list(&holders.keeping)));
    }
    if !arguments.yes {
        let mut sentences = consequences.clone();
        sentences.push(question(conversation, ids));
        confirm(&sentences.join(" "))?;
        consequences.clear();
    }

    let count = if arguments.everywhere {
        api.forget_everywhere(&conversation.id, ids.clone())?
    } else {
        api.forget(&conversation.id, ids.clone())?
    };
    arguments.output.show(&json!({ "forgotten": count }), || {
        say(NORMAL, &t!("cli-forgot", count = count))?;
        consequences
            .iter()
            .try_for_each(|sentence| say(NORMAL, sentence))
    })
}

fn undo(api: &Api, arguments: Arguments) -> Result<()> {
    let count = api.undo_forget(arguments.conversation.as_deref(), arguments.ids)?;
    let answer = json!({ "undone": count });
    arguments.output.show(&answer, || {
        say(NORMAL, &t!("cli-forget-undone", count = count))
    })
}

fn question(conversation: &Conversation, ids: &[AttachmentId]) -> String {
    let title = conversation.title.as_str();
    if ids.is_empty() {
        t!(
            "cli-forget-conversation",
            title = title,
            id = conversation.id.as_str(),
            count = conversation.attachments
        )
    } else {
        t!("cli-forget-some", title = title, ids = id_list(ids))
    }
}

fn name_list(conversations: &[Conversation]) -> String {
    let named = conversations.iter().take(MAX_NAMED_CONVERSATIONS);
    let mut names: Vec<_> = named
        .map(|one| format!("\"{}\" ({})", one.title, one.id))
        .collect();
    if conversations.len() > MAX_NAMED_CONVERSATIONS {
        names.push("…".to_owned());
    }
    names.join(", ")
}
