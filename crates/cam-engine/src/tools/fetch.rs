//! `cam_view_image`, which shows attachments again: finds those that the model may see, and says
//! why it may not see the others.

use std::sync::Arc;

use cam_api::{AttachmentId, Kind};
use cam_core::{
    access::{Access, Hidden},
    exchange::Settings,
    say,
    state::{Conversation, StoredAttachment},
    storage::{self, AttachmentRows, StateRows},
    strings::Strings,
    text::clip,
    units::Tokens,
};
use cam_store::{Rows, Store};
use serde_json::Value;

use super::{
    Error,
    arguments::{Arguments, BadArgument},
    library,
    reply::FetchReply,
    text, text_block,
};
use crate::{api::describe_known_ids, ocr::Recognition, verdicts};

/// The most lines about single IDs that a reply has.
const MAX_PROBLEMS: usize = 20;

pub(super) fn answer(
    recognition: &Recognition,
    store: &Arc<Store>,
    conversation: &Conversation,
    settings: Settings<'_>,
    arguments: &Value,
) -> Result<Vec<Value>, Error> {
    let strings = &settings.wording.strings;
    let arguments = Arguments::read(arguments).map_err(|BadArgument { name, example }| {
        Error::Advice(say!(
            strings,
            "tool-bad-argument",
            name = name,
            example = example
        ))
    })?;
    if arguments.region.is_some() && arguments.ids.len() != 1 {
        return Err(Error::Advice(say!(strings, "tool-region-of-one")));
    }
    if arguments.ids.is_empty() {
        // An overview of everything shows the library too.
        let starred = library::starred(store, conversation)?;
        let attachments: Vec<_> = starred.iter().map(|starred| &starred.attachment).collect();
        library::borrow(store, conversation, &attachments)?;
    }
    let database = &store.database;
    let (mut visible, mut problems) =
        database.read(|rows| look_up(rows, conversation, &arguments.ids, strings))?;
    if !arguments.overview && !arguments.save {
        for attachment in &mut visible {
            attachment.file = verdicts::review(store, attachment.digest, attachment.file.clone());
        }
    }
    let state = database
        .read(|rows| rows.state(conversation.key))?
        .unwrap_or_default();
    if !visible.is_empty() && text::is_wanted(&arguments, &visible, &state.planned) {
        match text::paragraphs(
            recognition,
            store,
            conversation,
            &visible,
            &arguments,
            strings,
        )? {
            Some(mut paragraphs) => {
                paragraphs.append(&mut problems);
                return Ok(vec![text_block(paragraphs.join("\n\n"))]);
            }
            None if arguments.text => problems.push(say!(strings, "tool-text-off")),
            None => {}
        }
    }
    let mut reply = FetchReply::new(store, conversation.family, &state.planned, settings);

    let mut report = |subject: String, outcome: anyhow::Result<()>| {
        if let Err(error) = outcome {
            problems.push(say!(
                strings,
                "tool-failed",
                id = subject,
                cause = error.to_string()
            ));
        }
    };
    if arguments.overview && !visible.is_empty() {
        report("overview".to_owned(), reply.add_overview(&visible));
    }
    for attachment in &visible {
        let outcome = match attachment.file.kind() {
            _ if arguments.save => reply.add_saved_copy(attachment),
            _ if arguments.overview => Ok(()),
            Kind::Pdf => reply.add_pages(attachment, arguments.pages.as_deref(), arguments.region),
            Kind::Image => reply.add_image(attachment, arguments.region),
        };
        report(attachment.id.to_string(), outcome);
    }

    problems.append(&mut reply.problems);
    if !reply.left_over.is_empty() {
        problems.push(say!(
            strings,
            "tool-more",
            rest = clip(&reply.left_over.join(", "), Tokens(500))
        ));
    }
    if reply.content.is_empty() {
        return Err(Error::Advice(problems.join("\n")));
    }
    if !problems.is_empty() {
        reply.content.push(text_block(problems.join("\n")));
    }
    Ok(reply.content)
}

/// Returns the attachments that may be shown, and a line for each that may not. No IDs stand for all.
fn look_up(
    rows: &Rows<'_>,
    conversation: &Conversation,
    ids: &[AttachmentId],
    strings: &Strings,
) -> storage::Result<(Vec<StoredAttachment>, Vec<String>)> {
    let access = Access::of(conversation);
    let mut visible = Vec::new();
    if ids.is_empty() {
        visible = rows.attachments(conversation.family)?;
        visible.retain(|attachment| access.attachment(attachment.id).is_ok());
    }
    let mut problems = Vec::new();
    let mut unknown = Vec::new();
    for &named in ids {
        // A bare number may name a PDF, so the stored ID is the one to ask about.
        let attachment = rows.attachment(conversation.family, named.number)?;
        let id = attachment
            .as_ref()
            .map_or(named, |attachment| attachment.id);
        match (access.attachment(id), attachment) {
            (Ok(()), Some(attachment)) => visible.push(attachment),
            (Ok(()), None) => unknown.push(id.to_string()),
            (Err(hidden), _) => problems.push(explain_hidden(strings, id, hidden)),
        }
    }
    problems.truncate(MAX_PROBLEMS);
    if visible.is_empty() && problems.is_empty() && unknown.is_empty() {
        unknown.push("IMG-001".to_owned());
    }
    if !unknown.is_empty() {
        let known = describe_known_ids(rows, conversation.family)?;
        problems.push(say!(
            strings,
            "tool-unknown-id",
            id = clip(&unknown.join(", "), Tokens(60)),
            known = known
        ));
    }
    Ok((visible, problems))
}

/// Tells the model why it may not see an attachment.
pub(super) fn explain_hidden(strings: &Strings, id: AttachmentId, hidden: Hidden) -> String {
    let key = match hidden {
        Hidden::Unchecked => "tool-unchecked",
        Hidden::Forgotten => "tool-forgotten",
    };
    say!(strings, key, id = id.to_string())
}
