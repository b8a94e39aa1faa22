//! OpenAI Responses, with the metadata that Codex adds to its items.

use std::{collections::BTreeSet, time::Duration};

use super::{
    Format,
    parts::{self, Additions, Breakpoint, PartSyntax, read_url, with_data_url},
};
use crate::{
    edits::{BlockEdit, Edits, MessageEdit, StoredFile},
    json::{Value, quote},
    lift::Skeleton,
    reply::{Reply, ToolCall, Usage},
    request::{Block, BlockIndex, Caching, Media, Message, ParsedRequest, Part, Role},
    splice::Splices,
    units::Tokens,
};

pub(super) const PREVIOUS_RESPONSE: &str = "previous_response_id";
pub(super) const BREAKPOINT: &str = "prompt_cache_breakpoint";
pub(super) const EXPLICIT: &str = r#"{"mode":"explicit"}"#;
const METADATA: &str = "internal_chat_message_metadata_passthrough";
/// The arrays in an item's metadata that have one entry for each of its parts.
const PARALLEL_ARRAYS: [&str; 2] = ["content_item_kinds", "content_item_metadata"];

const SYNTAX: PartSyntax = PartSyntax {
    text_start: r#"{"type":"input_text","text":"#,
    file: file_part,
    kept_member: BREAKPOINT,
};

fn file_part(file: &StoredFile) -> Skeleton {
    let start = if file.is_pdf() {
        r#"{"type":"input_file","filename":"document.pdf","file_data":"#
    } else {
        r#"{"type":"input_image","image_url":"#
    };
    with_data_url(start, file, "}")
}

pub(super) fn read(root: Value<'_>) -> ParsedRequest<'_> {
    let history = root.get("input");
    let tool_lists = history
        .items()
        .filter(|item| item.get("type").word() == "additional_tools")
        .chain([root])
        .map(|holder| holder.get("tools"))
        .collect();
    ParsedRequest {
        format: Format::Responses,
        root,
        history,
        messages: history.items().map(read_item).collect(),
        model: root.get("model").word(),
        is_increment: root.get(PREVIOUS_RESPONSE).exists() || root.get("conversation").exists(),
        tool_lists,
        caching: read_caching(root),
    }
}

/// Returns whether the request offers a tool inside a namespace.
pub(crate) fn has_in_namespace(request: &ParsedRequest<'_>, name: &str) -> bool {
    let mut tools = request.tool_lists.iter().flat_map(|list| list.items());
    tools.any(|tool| tool.get("type").word() == "namespace" && tool.contains(name))
}

/// Reads what a request says about the cache. Chat Completions has the same members.
pub(super) fn read_caching(root: Value<'_>) -> Caching {
    let options = root.get("prompt_cache_options");
    let is_explicit = options.get("mode").word() == "explicit";
    if is_explicit && !root.contains("\"prompt_cache_breakpoint\"") {
        return Caching::Off;
    }
    let lifetime = options.get("ttl").or(root.get("prompt_cache_retention"));
    read_duration(lifetime.word()).map_or(Caching::Default, Caching::For)
}

/// Reads a duration such as `30m` or `24h`.
fn read_duration(text: &str) -> Option<Duration> {
    let (count, seconds) = match text.strip_suffix('h') {
        Some(hours) => (hours, 3600),
        None => (text.strip_suffix('m')?, 60),
    };
    let count: u32 = count.parse().ok()?;
    Some(Duration::from_secs(u64::from(count) * seconds))
}

fn read_item(item: Value<'_>) -> Message<'_> {
    let mut message = Message::new(item, Role::Assistant, Value::default());
    message.id = item.get("id").word();
    message.turn_id = item.get(METADATA).get("turn_id").word();
    match item.get("type").word() {
        "" | "message" | "agent_message" => {
            message.role = read_role(item, message.turn_id);
            message.content = item.get("content");
            message.push_all(message.content, None, read_part);
        }
        "function_call" | "custom_tool_call" => {
            let call = Part::ToolCall {
                id: item.get("call_id").word(),
                name: item.get("name").word(),
                arguments: item.get("arguments").or(item.get("input")),
            };
            message.push(item, call, None);
        }
        "image_generation_call" => {
            message.push(item, fixed_media(item.get("result")), None);
        }
        "reasoning" => {
            let sealed = item.get("encrypted_content").or(item.get("signature"));
            let thinking = Part::Thinking {
                signature: "",
                bytes: sealed.raw().len(),
            };
            message.push(item, thinking, None);
        }
        "compaction" | "compaction_summary" => message.role = Role::Summary,
        "additional_tools" | "compaction_trigger" => message.role = Role::System,
        // It stands for an item that the server has kept, which clients do with the model's output.
        "item_reference" => {}
        kind if kind.ends_with("_output") => read_tool_output(item, &mut message),
        _ => {
            message.push(item, Part::Other, None);
        }
    }
    message
}

fn read_tool_output<'a>(item: Value<'a>, message: &mut Message<'a>) {
    message.role = Role::Tool;
    message.content = item.get("output");
    let call = item.get("call_id").word();
    let result = message.push(item, Part::ToolResult { call }, None);
    message.push_all(message.content, Some(result), read_part);
    let screenshot = message.content.get("image_url");
    if screenshot.raw().starts_with(b"data:") {
        message.push(message.content, fixed_media(screenshot), Some(result));
    }
}

fn fixed_media(data: Value<'_>) -> Part<'_> {
    let media = Media {
        data,
        is_fixed: true,
        ..Media::default()
    };
    media.into_part()
}

fn read_role(item: Value<'_>, turn_id: &str) -> Role {
    let is_from_user = match item.get("role").word() {
        "assistant" => return Role::Assistant,
        "system" | "developer" => return Role::System,
        "user" => {
            let kinds = item.get(METADATA).get("content_item_kinds");
            let is_users =
                |kind: Value<'_>| kind.word().starts_with("user.") || kind.word() == "unknown";
            !kinds.at(0).exists() || kinds.items().any(is_users)
        }
        // A subagent's turn begins with its task. Other messages between agents continue a turn.
        "" => {
            let first_text = item.get("content").at(0).get("text");
            first_text.raw().starts_with(b"Message Type: NEW_TASK")
        }
        _ => false,
    };
    // What Codex makes up between turns has such a turn id.
    if is_from_user && !turn_id.starts_with("auto-compact") {
        Role::User
    } else {
        Role::Context
    }
}

fn read_part(part: Value<'_>) -> Part<'_> {
    let url = match part.get("type").word() {
        "input_text" | "output_text" => return Part::Text(part.get("text")),
        "input_image" => part.get("image_url"),
        "input_file" => part.get("file_data").or(part.get("file_url")),
        _ => return Part::Other,
    };
    let is_bare_base64 = part.get("file_data").is_string() && !url.raw().starts_with(b"data:");
    if is_bare_base64 {
        return Part::Other;
    }
    read_url(url.or(part.get("file_id")), part.get("filename"))
}

pub(super) fn encode(request: &ParsedRequest<'_>, edits: &Edits, splices: &mut Splices) {
    if let Some(text) = &edits.system_prompt {
        add_to_instructions(request, text, splices);
    }
    // A client that has turned the cache off would pay for what our breakpoints write.
    let wanted = match request.caching {
        Caching::Off => &[][..],
        _ => &edits.cache_breakpoints,
    };
    let breakpoints: BTreeSet<BlockIndex> = wanted
        .iter()
        .filter_map(|position| last_breakpoint_block(request, position.message))
        .collect();
    let mut touched: BTreeSet<usize> = edits.messages.keys().copied().collect();
    touched.extend(breakpoints.iter().map(|at| at.message));
    let no_edit = MessageEdit::default();
    for index in touched {
        let breakpoints: Vec<_> = breakpoints
            .iter()
            .filter(|at| at.message == index)
            .map(|at| Breakpoint {
                block: at.block,
                value: EXPLICIT,
            })
            .collect();
        let edit = edits.messages.get(&index).unwrap_or(&no_edit);
        encode_item(&request.messages[index], edit, &breakpoints, splices);
    }
    remove_reasoning(request, edits, splices);
}

/// Thinking is an item of its own here, so the whole item goes.
fn remove_reasoning(request: &ParsedRequest<'_>, edits: &Edits, splices: &mut Splices) {
    let entries = request.messages.iter().enumerate().map(|(index, message)| {
        let is_removed = message.blocks.first().is_some_and(Block::is_thinking)
            && edits
                .messages
                .get(&index)
                .is_some_and(|edit| !edit.blocks.is_empty());
        (message.node.span(), is_removed)
    });
    splices.remove(entries);
}

/// Joins the instructions that are there, since many chat templates take only one system message.
fn add_to_instructions(request: &ParsedRequest<'_>, text: &str, splices: &mut Splices) {
    let opening = request
        .messages
        .iter()
        .take_while(|message| message.role == Role::System)
        .find(|message| message.content.exists() && !has_parallel_arrays(message));
    let opening = opening.map(|message| message.content).unwrap_or_default();
    if !SYNTAX.add_paragraph(request.root.get("instructions").or(opening), text, splices) {
        splices.set(request.root, "instructions", quote(text));
    }
}

fn encode_item(
    message: &Message<'_>,
    edit: &MessageEdit,
    breakpoints: &[Breakpoint<'_>],
    splices: &mut Splices,
) {
    SYNTAX.edit_blocks(message, edit, breakpoints, splices);
    parts::remove(
        message.content,
        message,
        &parts::removed_blocks(edit),
        splices,
    );
    align_metadata(message, edit, splices);

    // Many chat templates refuse two user items in a row, so parts join the item where they can.
    // Only OpenAI's own servers get metadata, and they take a separate item.
    let appended = SYNTAX.parts(&edit.appended);
    let has_parts = message.content.is_array() || message.content.is_string();
    if has_parts && message.role != Role::Assistant && !has_parallel_arrays(message) {
        SYNTAX.add_parts(message, edit, Additions::at_end(appended), splices);
    } else {
        add_item_after(message, "user", appended, splices);
    }
    add_item_after(message, "user", SYNTAX.parts(&edit.user_parts), splices);
    add_item_after(
        message,
        "developer",
        SYNTAX.texts(&edit.system_texts),
        splices,
    );
}

fn add_item_after(message: &Message<'_>, role: &str, parts: Vec<Skeleton>, splices: &mut Splices) {
    if !parts.is_empty() {
        let start = format!(r#"{{"type":"message","role":"{role}","content":["#);
        splices.after(message.node, [Skeleton::list(&start, parts, "]}")]);
    }
}

/// Cached prefixes end where requests ended, and so never at something that the model wrote.
pub(super) fn last_breakpoint_block(
    request: &ParsedRequest<'_>,
    before: usize,
) -> Option<BlockIndex> {
    let message = request.messages[..before]
        .iter()
        .rposition(|message| message.role != Role::Assistant && message.content.at(0).exists())?;
    let block = request.messages[message]
        .blocks
        .iter()
        .rposition(|block| matches!(block.part, Part::Text(_) | Part::Media(_)))?;
    Some(BlockIndex { message, block })
}

fn has_parallel_arrays(message: &Message<'_>) -> bool {
    let metadata = message.node.get(METADATA);
    PARALLEL_ARRAYS
        .iter()
        .any(|name| metadata.get(name).is_array())
}

/// Keeps the parallel arrays in step with the parts.
fn align_metadata(message: &Message<'_>, edit: &MessageEdit, splices: &mut Splices) {
    if edit.blocks.is_empty() {
        return;
    }
    // A tool's output is a block itself, and its parts follow it.
    let first_block = usize::from(message.role == Role::Tool);
    for name in PARALLEL_ARRAYS {
        let array = message.node.get(METADATA).get(name);
        if !array.is_array() || array.items().count() != message.content.items().count() {
            continue;
        }
        let mut entries = Vec::new();
        for (index, entry) in array.items().enumerate() {
            let unchanged = String::from_utf8_lossy(entry.source()).into_owned();
            let for_text = match entry.word().strip_suffix(".image") {
                Some(role) => quote(&format!("{role}.text")),
                None => unchanged.clone(),
            };
            match edit.blocks.get(&(first_block + index)) {
                None | Some(BlockEdit::Keep { label: None, .. } | BlockEdit::Blank) => {
                    entries.push(unchanged)
                }
                Some(BlockEdit::Keep { .. }) => entries.extend([for_text, unchanged]),
                Some(BlockEdit::Replace(parts)) => entries.extend(vec![for_text; parts.len()]),
                Some(BlockEdit::Remove) => {}
            }
        }
        splices.replace(array.span(), format!("[{}]", entries.join(",")));
    }
}

pub(super) fn read_event(reply: &mut Reply, event: Value<'_>) {
    match event.get("type").word() {
        "response.output_item.done" => read_reply_item(reply, event.get("item")),
        "response.completed" | "response.incomplete" | "response.failed" | "" => {
            let response = event.get("response").or(event);
            if !reply.has_output() {
                for item in response.get("output").items() {
                    read_reply_item(reply, item);
                }
            }
            let usage = response.get("usage");
            let details = usage.get("input_tokens_details");
            reply.usage = Usage {
                input: Tokens(usage.get("input_tokens").number()),
                read: Tokens(details.get("cached_tokens").number()),
                written: Tokens(details.get("cache_write_tokens").number()),
            };
            reply.is_done = true;
        }
        _ => {}
    }
}

fn read_reply_item(reply: &mut Reply, item: Value<'_>) {
    if matches!(item.get("type").word(), "reasoning" | "compaction") {
        reply.thinking_bytes += item.source().len();
    }
    let message = read_item(item);
    for block in message.own_blocks() {
        match block.part {
            Part::Text(text) => reply.push_text(&format!("{}\n", text.text())),
            Part::ToolCall {
                id,
                name,
                arguments,
            } => reply.calls.push(ToolCall {
                arguments: arguments.text().into_owned(),
                ..ToolCall::new(id, name)
            }),
            _ => {}
        }
    }
}
