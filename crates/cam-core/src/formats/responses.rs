//! OpenAI Responses, with the metadata that Codex adds to its items.

use std::collections::BTreeSet;

use super::parts::{self, Spelling, data_url, read_url};
use crate::{
    changes::{BlockChange, Changes, MessageChange},
    json::{Value, quote},
    lift::Skeleton,
    price::has_breakpoints,
    reply::{Call, Reply, Usage},
    splice::Splices,
    view::{Format, Media, Message, Part, Role, View},
};

const METADATA: &str = "internal_chat_message_metadata_passthrough";
pub const PREVIOUS: &str = "previous_response_id";

const SPELLING: Spelling = Spelling {
    text: r#"{"type":"input_text","text":"#,
    file: |file| match file.is_pdf() {
        true => (
            format!(
                r#"{{"type":"input_file","filename":"document.pdf","file_data":{}"#,
                data_url(file)
            ),
            "\"}",
        ),
        false => (
            format!(r#"{{"type":"input_image","image_url":{}"#, data_url(file)),
            "\"}",
        ),
    },
    cache_key: "prompt_cache_breakpoint",
};

pub(super) fn read(root: Value<'_>) -> View<'_> {
    let (history, model) = (root.get("input"), root.get("model").word());
    let listed = history
        .items()
        .filter(|item| item.get("type").word() == "additional_tools");
    View {
        format: Format::Responses,
        root,
        history,
        messages: history.items().map(read_item).collect(),
        model,
        increment: root.get(PREVIOUS).exists() || root.get("conversation").exists(),
        tools: listed
            .chain([root])
            .map(|holder| holder.get("tools"))
            .collect(),
        takes_system: true,
        cache_lifetime: Some(if has_breakpoints(model) { 1800 } else { 600 }),
    }
}

fn read_item(item: Value<'_>) -> Message<'_> {
    let mut message = Message::new(item, Role::Assistant, Value::default());
    let call = item.get("call_id").word();
    let fixed = |data| {
        Media {
            data,
            fixed: true,
            ..Media::default()
        }
        .into_part()
    };
    match item.get("type").word() {
        "" | "message" | "agent_message" => {
            message.role = role(item);
            message.content = item.get("content");
            message.push_all(message.content, None, read_part);
        }
        "function_call" | "custom_tool_call" => {
            let arguments = item.get("arguments").or(item.get("input"));
            message.push(
                item,
                Part::Call {
                    id: call,
                    name: item.get("name").word(),
                    arguments,
                },
                None,
            );
        }
        "image_generation_call" => drop(message.push(item, fixed(item.get("result")), None)),
        "compaction" | "compaction_summary" => message.role = Role::Summary,
        "additional_tools" | "compaction_trigger" | "item_reference" => message.role = Role::System,
        output if output.ends_with("_output") => {
            message.role = Role::Tool;
            message.content = item.get("output");
            let within = Some(message.push(item, Part::Result { call }, None));
            message.push_all(message.content, within, read_part);
            let screenshot = message.content.get("image_url");
            if screenshot.raw().starts_with(b"data:") {
                message.push(message.content, fixed(screenshot), within);
            }
        }
        _ => drop(message.push(item, Part::Other, None)),
    }
    message.id = item.get("id").word();
    message.turn_id = item.get(METADATA).get("turn_id").word();
    // What Codex makes up between turns has such an id.
    if message.role == Role::User && message.turn_id.starts_with("auto-compact") {
        message.role = Role::Context;
    }
    message
}

fn role(item: Value<'_>) -> Role {
    let mut kinds = item
        .get(METADATA)
        .get("content_item_kinds")
        .items()
        .map(Value::word)
        .peekable();
    match item.get("role").word() {
        "assistant" => Role::Assistant,
        "system" | "developer" => Role::System,
        "user"
            if kinds.peek().is_none()
                || kinds.any(|kind| kind.starts_with("user.") || kind == "unknown") =>
        {
            Role::User
        }
        // A subagent's turn begins with its task. Other messages between agents continue a turn.
        "" if item
            .get("content")
            .at(0)
            .get("text")
            .raw()
            .starts_with(b"Message Type: NEW_TASK") =>
        {
            Role::User
        }
        _ => Role::Context,
    }
}

fn read_part(part: Value<'_>) -> Part<'_> {
    let url = match part.get("type").word() {
        "input_text" | "output_text" => return Part::Text(part.get("text")),
        "input_image" => part.get("image_url"),
        "input_file" => part.get("file_data").or(part.get("file_url")),
        _ => return Part::Other,
    };
    let bare_file = part.get("file_data").is_string() && !url.raw().starts_with(b"data:");
    if bare_file {
        Part::Other
    } else {
        read_url(url.or(part.get("file_id")), part.get("filename"))
    }
}

pub(super) fn spell(view: &View<'_>, changes: &Changes, splices: &mut Splices) {
    let marks: BTreeSet<_> = changes
        .cache_marks
        .iter()
        .filter_map(|mark| last_markable(view, mark.message))
        .collect();
    let unchanged = MessageChange::default();
    let touched: BTreeSet<usize> = changes
        .messages
        .keys()
        .copied()
        .chain(marks.iter().map(|mark| mark.0))
        .collect();
    for index in touched {
        let (message, change) = (
            &view.messages[index],
            changes.messages.get(&index).unwrap_or(&unchanged),
        );
        let here = marks
            .iter()
            .filter(|mark| mark.0 == index)
            .map(|mark| (mark.1, r#"{"mode":"explicit"}"#));
        SPELLING.blocks(message, change, &here.collect::<Vec<_>>(), splices);
        parts::remove(message.content, message, change, splices);
        align_metadata(message, change, splices);
        let system: Vec<_> = change
            .system
            .iter()
            .map(|text| SPELLING.text(text))
            .collect();
        for (role, parts) in [("user", SPELLING.appended(change)), ("developer", system)] {
            if !parts.is_empty() {
                let open = format!(r#"{{"type":"message","role":"{role}","content":["#);
                splices.after(message.node, [Skeleton::list(&open, parts, "]}")]);
            }
        }
    }
}

/// Entries end where requests ended, and so never at what the model wrote.
fn last_markable(view: &View<'_>, before: usize) -> Option<(usize, usize)> {
    let markable =
        |message: &Message<'_>| message.role != Role::Assistant && message.content.at(0).exists();
    let index = view.messages[..before].iter().rposition(markable)?;
    let block = view.messages[index]
        .blocks
        .iter()
        .rposition(|block| matches!(block.part, Part::Text(_) | Part::Media(_)))?;
    Some((index, block))
}

/// Codex describes a message's parts in two arrays that run parallel to them.
fn align_metadata(message: &Message<'_>, change: &MessageChange, splices: &mut Splices) {
    let first = usize::from(message.role == Role::Tool);
    for name in ["content_item_kinds", "content_item_metadata"] {
        let array = message.node.get(METADATA).get(name);
        if change.blocks.is_empty()
            || !array.is_array()
            || array.items().count() != message.content.items().count()
        {
            continue;
        }
        let entries = array.items().enumerate().flat_map(|(index, entry)| {
            let same = String::from_utf8_lossy(entry.source()).into_owned();
            let text = entry
                .word()
                .strip_suffix(".image")
                .map_or(same.clone(), |role| quote(&format!("{role}.text")));
            match change.blocks.get(&(first + index)) {
                None | Some(BlockChange::Send { label: None, .. }) => vec![same],
                Some(BlockChange::Send { .. }) => vec![text, same],
                Some(BlockChange::Replace(parts)) => vec![text; parts.len()],
                Some(BlockChange::Remove) => vec![],
            }
        });
        splices.replace(
            array.span(),
            Skeleton::list("[", entries.map(Skeleton::from), "]"),
        );
    }
}

pub(super) fn follow(reply: &mut Reply, event: Value<'_>) {
    let response = event.get("response").or(event);
    match event.get("type").word() {
        "response.output_item.done" => follow_item(reply, event.get("item")),
        "response.completed" | "response.incomplete" | "response.failed" | "" => {
            if !reply.has_output() {
                response
                    .get("output")
                    .items()
                    .for_each(|item| follow_item(reply, item));
            }
            let usage = response.get("usage");
            let details = usage.get("input_tokens_details");
            reply.usage = Usage {
                input: usage.get("input_tokens").number(),
                read: details.get("cached_tokens").number(),
                written: details.get("cache_write_tokens").number(),
            };
            reply.done = true;
        }
        _ => {}
    }
}

fn follow_item(reply: &mut Reply, item: Value<'_>) {
    let message = read_item(item);
    message
        .texts()
        .for_each(|text| reply.say(&format!("{}\n", text.text())));
    if let Some(Part::Call {
        id,
        name,
        arguments,
    }) = message.blocks.first().map(|block| &block.part)
    {
        reply.calls.push(Call {
            id: (*id).to_owned(),
            name: (*name).to_owned(),
            arguments: arguments.text().into_owned(),
        });
    }
}

/// What an event on a WebSocket means for the history that the server holds.
pub enum SocketEvent<'a> {
    /// The response has begun, but has said nothing yet.
    Prelude,
    Item(Value<'a>),
    Ended {
        id: &'a str,
    },
    Refused {
        status: u16,
    },
    Output,
}

pub fn socket_event(event: Value<'_>) -> SocketEvent<'_> {
    match event.get("type").word() {
        "response.output_item.done" => SocketEvent::Item(event.get("item")),
        "response.completed" | "response.incomplete" => SocketEvent::Ended {
            id: event.get("response").get("id").word(),
        },
        "error" | "response.failed" => SocketEvent::Refused {
            status: event.get("status").number() as u16,
        },
        "response.created" | "response.in_progress" | "response.queued" => SocketEvent::Prelude,
        other if other.starts_with("response.") && other != "response.metadata" => {
            SocketEvent::Output
        }
        _ => SocketEvent::Prelude,
    }
}

/// A frame that asks for a response: the id that it builds on, if any, and its items.
/// Frames in a named lane run side by side, which one history cannot follow.
pub fn socket_request(frame: Value<'_>) -> Option<(&str, Value<'_>)> {
    let asks = frame.get("type").word() == "response.create" && !frame.get("stream_id").exists();
    asks.then(|| (frame.get(PREVIOUS).word(), frame.get("input")))
}

/// Makes Codex send its whole history again, without a word to the user.
pub const RESEND: &str = r#"{"type":"error","status":400,"error":{"type":"invalid_request_error","code":"previous_response_not_found","message":"Previous response not found."}}"#;
