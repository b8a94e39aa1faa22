//! `cam note`.

use anyhow::{Context, Result, ensure};
use cam_api::{Attachment, AttachmentId, Detail, PageText, Request};
use cam_host::text::t;
use clap::Args;

use super::{list::describe, naming::split_conversation};
use crate::{
    api::Api,
    terminal::{FAINT, NORMAL, Output, say},
};

#[derive(Args)]
pub struct Arguments {
    /// The conversation, the attachment's ID, and the new note. "" clears all but its feedback
    #[arg(value_name = "[CONV] ID [TEXT]", required = true)]
    words: Vec<String>,
    /// Replace the name of the note's subject
    #[arg(long)]
    name: Option<String>,
    /// Replace your feedback on it. Repeat this for several lines; "" removes all
    #[arg(long, value_name = "LINE")]
    feedback: Option<Vec<String>>,
    /// Show the text that was recognised in it instead
    #[arg(long, conflicts_with_all = ["name", "feedback"])]
    recognized: bool,
    #[command(flatten)]
    output: Output,
}

/// Shows an attachment's note, after making any change that is asked for.
pub fn run(api: &Api, arguments: Arguments) -> Result<()> {
    let (mut detail, words) = split_conversation(api, &arguments.words)?;
    let (id, words) = words
        .split_first()
        .with_context(|| t!("cli-needs-one-id"))?;
    let id: AttachmentId = id
        .parse()
        .ok()
        .with_context(|| t!("cli-not-one-id", word = id))?;
    let conversation = detail.conversation.id.clone();
    if arguments.recognized {
        let pages = api.call(Request::Text { conversation, id })?;
        return print_text(pages, arguments.output);
    }
    if !words.is_empty() || arguments.name.is_some() || arguments.feedback.is_some() {
        let old = find(&detail, id)?.note.clone().unwrap_or_default();
        let has_text = !words.is_empty();
        api.call::<()>(Request::Note {
            conversation: conversation.clone(),
            id,
            text: if has_text { words.join(" ") } else { old.text },
            name: arguments.name.or(old.name.filter(|_| !has_text)),
            feedback: arguments.feedback,
        })?;
        detail = api.detail(&conversation)?;
    }
    let attachment = find(&detail, id)?;
    arguments.output.show(attachment, || {
        let Some(note) = &attachment.note else {
            return say(FAINT, &t!("cli-no-note", id = id.to_string()));
        };
        say(NORMAL, &describe(note))?;
        note.feedback
            .iter()
            .try_for_each(|text| say(NORMAL, &t!("cli-feedback", text = text.as_str())))
    })
}

fn find(detail: &Detail, id: AttachmentId) -> Result<&Attachment> {
    let mut attachments = detail.attachments.iter();
    let conversation = &detail.conversation.id;
    attachments
        .find(|attachment| attachment.id.number == id.number)
        .with_context(|| {
            t!(
                "cli-unknown-id",
                id = id.to_string(),
                conversation = conversation
            )
        })
}

fn print_text(pages: Vec<PageText>, output: Output) -> Result<()> {
    ensure!(!pages.is_empty(), t!("cli-no-text"));
    output.show(&pages, || {
        let mut lines = pages.iter().flat_map(|page| page.text.lines());
        lines.try_for_each(|line| say(NORMAL, line))
    })
}
