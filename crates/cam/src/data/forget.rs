//! `cam forget`.

use anyhow::{Result, ensure};
use cam_api::{AttachmentId, Conversation, Holders};
use cam_host::text::t;
use clap::Args;
use serde_json::json;

use super::{
    change::id_list,
    naming::{
        LATEST, find_conversation, name_even_if_forgotten, read_former_ids, read_ids,
        read_ids_among, split_conversation, split_name,
    },
};
use crate::{
    api::Api,
    terminal::{NORMAL, Output, confirm, say, warn},
};

/// The length of the first group of a UUID.
const MIN_SURE_PREFIX: usize = 8;

/// Beyond this, a list of conversations ends in dots.
const MAX_NAMED_CONVERSATIONS: usize = 8;

#[derive(Args)]
pub struct Arguments {
    /// The conversation, then IDs such as IMG-004, 4 or 6-9. Without IDs, the whole conversation
    /// is deleted. The conversation defaults to the agent's own in an agent's shell, and to the
    /// latest one elsewhere
    #[arg(value_name = "[CONV] ID", required_unless_present = "all")]
    words: Vec<String>,
    /// Delete every conversation
    #[arg(long, conflicts_with = "words")]
    all: bool,
    /// Delete these images from all conversations, and keep them out of future ones
    #[arg(long, conflicts_with_all = ["undo", "all"])]
    everywhere: bool,
    /// Allow forgotten images to be stored and sent again
    #[arg(long)]
    undo: bool,
    /// Do not ask for confirmation
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    output: Output,
}

/// Deletes some attachments, a conversation or everything. It asks first, unless told not to.
pub fn run(api: &Api, arguments: Arguments) -> Result<()> {
    if arguments.undo {
        return undo(api, &arguments);
    }
    if arguments.all {
        return forget_all(api, &arguments);
    }
    if arguments.everywhere {
        return forget_everywhere(api, &arguments);
    }
    let (detail, words) = split_conversation(api, &arguments.words)?;
    let ids = read_ids(words, &detail.attachments)?;
    // An empty word, as from a variable that is not set, must not stand for the whole conversation.
    let is_whole = words.is_empty();
    ensure!(is_whole || !ids.is_empty(), t!("cli-needs-one-id"));
    if is_whole && arguments.yes {
        // Nobody is shown the title, so a word of it is too weak a name for this. So is a short
        // prefix, which may be a mistyped attachment number.
        let id = &detail.conversation.id;
        let name = arguments.words[0].to_lowercase();
        let is_long_enough = name.len() >= MIN_SURE_PREFIX.min(id.len());
        let is_sure = name == LATEST || (is_long_enough && id.to_lowercase().starts_with(&name));
        ensure!(is_sure, t!("cli-forget-needs-id", id = id));
    }
    forget_in(api, &detail.conversation, &ids, &arguments)
}

/// The user may learn of the other conversations only from a first `cam forget`. So this also takes
/// the IDs and the conversations that are forgotten already.
fn forget_everywhere(api: &Api, arguments: &Arguments) -> Result<()> {
    let (named, words) = split_name(api, &arguments.words)?;
    let mut unlisted = api.forgotten_conversations()?.into_iter();
    let mut known = Vec::new();
    let conversation = match unlisted.find(|one| Some(one.id.as_str()) == named) {
        // It has no title any more, and the question needs a name for it.
        Some(forgotten) => Conversation {
            title: forgotten.id.clone(),
            ..forgotten
        },
        None => {
            let detail = find_conversation(api, named)?;
            known.extend(detail.attachments.iter().map(|one| one.id));
            detail.conversation
        }
    };
    let forgotten = api.forgotten(Some(&conversation.id))?.attachments;
    known.extend(forgotten.iter().map(|one| one.id));
    let ids = read_ids_among(words, &known)?;
    ensure!(!ids.is_empty(), t!("cli-needs-one-id"));
    forget_in(api, &conversation, &ids, arguments)
}

fn forget_all(api: &Api, arguments: &Arguments) -> Result<()> {
    if !arguments.yes {
        confirm(&t!("cli-forget-all", count = api.conversations()?.len()))?;
    }
    let count = api.forget_all()?;
    report(api, count, &[], arguments.output)
}

/// Says what was deleted, and warns if its text could not be erased yet.
fn report(api: &Api, count: u32, consequences: &[String], output: Output) -> Result<()> {
    let is_unerased = api.overview()?.has_unerased_text;
    let mut answer = json!({ "forgotten": count });
    if is_unerased {
        answer["unerased"] = true.into();
    }
    output.show(&answer, || {
        say(NORMAL, &t!("cli-forgot", count = count))?;
        consequences
            .iter()
            .try_for_each(|sentence| say(NORMAL, sentence))
    })?;
    if is_unerased {
        warn(&format!(
            "{} {}",
            t!("finding-unerased"),
            t!("remedy-unerased")
        ));
    }
    Ok(())
}

fn forget_in(
    api: &Api,
    conversation: &Conversation,
    ids: &[AttachmentId],
    arguments: &Arguments,
) -> Result<()> {
    let mut holders = api.holders(&conversation.id, ids.to_vec(), arguments.everywhere)?;
    if arguments.everywhere {
        holders.losing.append(&mut holders.keeping);
    }
    let mut consequences = Vec::new();
    if arguments.yes {
        consequences = describe_holders(&holders, ids, Tense::Past);
    } else {
        let mut sentences = describe_holders(&holders, ids, Tense::Future);
        sentences.push(question(conversation, ids));
        confirm(&sentences.join(" "))?;
    }

    let count = if arguments.everywhere {
        api.forget_everywhere(&conversation.id, ids.to_vec())?
    } else {
        api.forget(&conversation.id, ids.to_vec())?
    };
    report(api, count, &consequences, arguments.output)
}

/// Whether the user reads a sentence before the deletion or after it.
enum Tense {
    Future,
    Past,
}

/// Says what a deletion means for the library and for other conversations.
fn describe_holders(holders: &Holders, ids: &[AttachmentId], tense: Tense) -> Vec<String> {
    let (library_key, losing_key) = match tense {
        Tense::Future => ("library-forget", "cli-forget-losing"),
        Tense::Past => ("library-forgot", "cli-forgot-losing"),
    };
    let mut sentences = Vec::new();
    if holders.leaves_library {
        sentences.push(t!(library_key));
    }
    if !holders.losing.is_empty() {
        sentences.push(t!(losing_key, others = name_list(&holders.losing)));
    }
    if !holders.keeping.is_empty() {
        let key = if ids.is_empty() {
            "cli-forget-keeping-some"
        } else {
            "cli-forget-keeping"
        };
        sentences.push(t!(key, others = name_list(&holders.keeping)));
    }
    sentences
}

fn undo(api: &Api, arguments: &Arguments) -> Result<()> {
    let (named, words) = split_name(api, &arguments.words)?;
    let conversation = if arguments.all {
        None
    } else {
        Some(name_even_if_forgotten(api, named)?)
    };
    let count = api.undo_forget(conversation.as_deref(), read_former_ids(words)?)?;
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
