//! Anthropic Messages.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    Format,
    parts::{self, Additions, Breakpoint, PartSyntax, with_base64},
};
use crate::{
    edits::{Edits, MessageEdit, StoredFile},
    json::{Value, quote},
    lift::Skeleton,
    reply::{Reply, ToolCall},
    request::{Block, BlockIndex, Caching, Media, Message, ParsedRequest, Part, Position, Role},
    splice::Splices,
    units::Tokens,
};

/// The `anthropic-beta` value that must go with [`Edits::drop_voided_thinking`].
pub const THINKING_BETA: &str = "thinking-binding-controls-2026-08-01";
pub(super) const MAX_BREAKPOINTS: usize = 4;
pub(super) const BREAKPOINT: &str = "cache_control";

const SYNTAX: PartSyntax = PartSyntax {
    text_start: r#"{"type":"text","text":"#,
    file: file_part,
    kept_member: BREAKPOINT,
};

fn file_part(file: &StoredFile) -> Skeleton {
    let kind = if file.is_pdf() { "document" } else { "image" };
    let media_type = &file.media_type;
    let start = format!(
        r#"{{"type":"{kind}","source":{{"type":"base64","media_type":"{media_type}","data":"#
    );
    with_base64(&start, file, "}}")
}

pub(super) fn read(root: Value<'_>) -> ParsedRequest<'_> {
    let history = root.get("messages");
    let mut request = ParsedRequest {
        format: Format::Messages,
        root,
        history,
        messages: history.items().map(read_message).collect(),
        model: root.get("model").word(),
        is_increment: root.get("thread").get("type").word() == "continue",
        tool_lists: vec![root.get("tools")],
        caching: Caching::Off,
    };
    if let Some(holder) = breakpoint_holders(&request).last() {
        let seconds = match holder.get(BREAKPOINT).get("ttl").word() {
            "1h" => 3600,
            _ => 300,
        };
        request.caching = Caching::For(Duration::from_secs(seconds));
    }
    request
}

fn read_message(node: Value<'_>) -> Message<'_> {
    let role = match node.get("role").word() {
        "assistant" => Role::Assistant,
        "system" => Role::System,
        _ => Role::User,
    };
    let mut message = Message::new(node, role, node.get("content"));
    if message.content.is_string() {
        message.push(message.content, Part::Text(message.content), None);
    }
    for block in message.content.items() {
        let index = message.push(block, read_part(block), None);
        if message.blocks[index].is_tool_result() {
            message.push_all(block.get("content"), Some(index), read_part);
        }
    }
    message
}

fn read_part(block: Value<'_>) -> Part<'_> {
    match block.get("type").word() {
        "text" => Part::Text(block.get("text")),
        "tool_use" => Part::ToolCall {
            id: block.get("id").word(),
            name: block.get("name").word(),
            arguments: block.get("input"),
        },
        "tool_result" => Part::ToolResult {
            call: block.get("tool_use_id").word(),
        },
        "thinking" | "redacted_thinking" => {
            let signature = block.get("signature").or(block.get("data")).word();
            let bytes = block.get("thinking").raw().len().max(signature.len());
            Part::Thinking { signature, bytes }
        }
        "image" | "document" => read_file(block),
        _ => Part::Other,
    }
}

fn read_file(block: Value<'_>) -> Part<'_> {
    let source = block.get("source");
    match source.get("type").word() {
        "base64" => {
            let media = Media {
                data: source.get("data"),
                media_type: source.get("media_type"),
                name: block.get("title"),
                // A citation names its document by position, so none may leave.
                is_fixed: block.get("citations").get("enabled").source() == b"true",
            };
            media.into_part()
        }
        "url" | "file" => Part::Reference(source.get("url").or(source.get("file_id"))),
        _ => Part::Other,
    }
}

/// Returns what carries the agent's own breakpoints, in the order in which the provider reads them.
pub(super) fn breakpoint_holders<'a>(request: &ParsedRequest<'a>) -> Vec<Value<'a>> {
    let tools = request.root.get("tools").items();
    let system = request.root.get("system").items();
    let blocks = request.blocks().map(|block| block.node);
    tools
        .chain(system)
        .chain(blocks)
        .chain([request.root])
        .filter(|holder| holder.get(BREAKPOINT).exists())
        .collect()
}

pub(super) fn encode(request: &ParsedRequest<'_>, edits: &Edits, splices: &mut Splices) {
    let breakpoints = place_breakpoints(request, &edits.cache_breakpoints, splices);
    let mut touched: BTreeSet<usize> = breakpoints.keys().copied().collect();
    for &index in edits.messages.keys() {
        touched.insert(index);
        if takes_our_texts(request, index + 1) {
            touched.insert(index + 1);
        }
    }
    for index in touched {
        let breakpoints = breakpoints.get(&index).map_or(&[][..], Vec::as_slice);
        encode_message(request, edits, index, breakpoints, splices);
    }

    if let Some(text) = &edits.system_prompt
        && !SYNTAX.add_paragraph(request.root.get("system"), text, splices)
    {
        splices.set(request.root, "system", quote(text));
    }
    let thinking = request.root.get("thinking");
    let is_thinking_on = thinking.is_object() && thinking.get("type").word() != "disabled";
    if edits.drop_voided_thinking && is_thinking_on {
        let binding = r#"{"prefix_mismatch_behavior":"drop_block"}"#;
        splices.set(thinking, "block_binding", binding.to_owned());
    }
}

/// Returns whether a message is a system entry of the agent's that ours can join. One that only
/// sets the effort may have no text, and one that is cleared later would take ours with it.
fn takes_our_texts(request: &ParsedRequest<'_>, index: usize) -> bool {
    let Some(message) = request.messages.get(index) else {
        return false;
    };
    let is_cleared = message.node.get("clear_at").exists();
    message.role == Role::System && !message.blocks.is_empty() && !is_cleared
}

fn encode_message(
    request: &ParsedRequest<'_>,
    edits: &Edits,
    index: usize,
    breakpoints: &[Breakpoint<'_>],
    splices: &mut Splices,
) {
    let message = &request.messages[index];
    let no_edit = MessageEdit::default();
    let edit = edits.messages.get(&index).unwrap_or(&no_edit);
    SYNTAX.edit_blocks(message, edit, breakpoints, splices);
    remove_blocks(message, edit, splices);

    let mut additions = Additions::at_end(SYNTAX.parts(&edit.appended));
    additions.breakpoint = breakpoints.first().map(|breakpoint| breakpoint.value);
    // Two system entries may not follow each other, so ours joins one that is there.
    if index > 0
        && takes_our_texts(request, index)
        && let Some(earlier) = edits.messages.get(&(index - 1))
    {
        additions.first = SYNTAX.texts(&earlier.system_texts);
    }
    if !edit.user_parts.is_empty() {
        // Servers that translate this format put a message's own parts before its tool results.
        let parts = SYNTAX.parts(&edit.user_parts);
        let added = Skeleton::list(r#"{"role":"user","content":["#, parts, "]}");
        splices.after(message.node, [added]);
    }
    if !edit.system_texts.is_empty() && !takes_our_texts(request, index + 1) {
        let texts = SYNTAX.texts(&edit.system_texts);
        let next_role = request.messages.get(index + 1).map(|next| next.role);
        if next_role == Some(Role::System) {
            additions.last.extend(texts);
        } else {
            let entry = Skeleton::list(r#"{"role":"system","content":["#, texts, "]}");
            splices.after(message.node, [entry]);
        }
    }
    SYNTAX.add_parts(message, edit, additions, splices);
}

fn remove_blocks(message: &Message<'_>, edit: &MessageEdit, splices: &mut Splices) {
    let removed = parts::removed_blocks(edit);
    if !removed.is_empty() && removed.len() == message.blocks.len() {
        // A message may not be empty.
        splices.replace(message.content.span(), quote("…"));
    } else {
        parts::remove(message.content, message, &removed, splices);
    }
}

/// Returns our breakpoints by message. Each copies the agent's next one, because longer lifetimes
/// must come before shorter ones.
pub(super) fn place_breakpoints<'a>(
    request: &ParsedRequest<'a>,
    wanted: &[Position],
    splices: &mut Splices,
) -> BTreeMap<usize, Vec<Breakpoint<'a>>> {
    let mut placed = BTreeMap::<usize, Vec<Breakpoint<'a>>>::new();
    if wanted.is_empty() {
        return placed;
    }
    let holders = breakpoint_holders(request);
    let mut free = MAX_BREAKPOINTS.saturating_sub(holders.len());
    let (in_preamble, in_history): (Vec<_>, Vec<_>) = holders.into_iter().partition(|holder| {
        let is_root = holder.span() == request.root.span();
        !is_root && !request.history.span().contains(&holder.span().start)
    });
    // Of two breakpoints before the history the later covers the earlier, so that one can go.
    let mut spare = match in_preamble[..] {
        [first, _, ..] => Some(first),
        _ => None,
    };
    let mut taken = BTreeSet::new();
    for &position in wanted {
        let Some(at) = last_breakpoint_block(request, position) else {
            continue;
        };
        let node = request.block(at).node;
        let next = in_history
            .iter()
            .find(|holder| holder.span().end > node.span().end);
        let Some(next) = next else { continue };
        if node.get(BREAKPOINT).exists() || !taken.insert(at) {
            continue;
        }
        if free > 0 {
            free -= 1;
        } else if let Some(holder) = spare.take() {
            splices.remove_member(holder, BREAKPOINT);
        } else {
            break;
        }
        let breakpoint = Breakpoint {
            block: at.block,
            value: str::from_utf8(next.get(BREAKPOINT).source()).unwrap_or("null"),
        };
        placed.entry(at.message).or_default().push(breakpoint);
    }
    placed
}

/// Returns the last whole block before a position that may carry a breakpoint.
fn last_breakpoint_block(request: &ParsedRequest<'_>, position: Position) -> Option<BlockIndex> {
    for index in (0..=position.message).rev() {
        let message = &request.messages[index];
        if message.node.get("clear_at").exists() {
            continue;
        }
        let end = match position.block {
            Some(block) if index == position.message => {
                message.blocks[block].within.unwrap_or(block)
            }
            _ => message.blocks.len(),
        };
        if let Some(block) = message.blocks[..end].iter().rposition(may_carry_breakpoint) {
            return Some(BlockIndex {
                message: index,
                block,
            });
        }
    }
    None
}

fn may_carry_breakpoint(block: &Block<'_>) -> bool {
    let is_suitable = match block.part {
        Part::Text(text) => !text.raw().is_empty(),
        Part::Media(_) | Part::ToolCall { .. } | Part::ToolResult { .. } => true,
        _ => false,
    };
    is_suitable && block.within.is_none()
}

pub(super) fn read_event(reply: &mut Reply, event: Value<'_>) {
    match event.get("type").word() {
        "message_start" => read_usage(reply, event.get("message")),
        "content_block_start" => read_reply_block(reply, event.get("content_block")),
        "content_block_delta" => read_delta(reply, event.get("delta")),
        "content_block_stop" => reply.close_calls(),
        "message_delta" => read_usage(reply, event),
        "message_stop" => reply.is_done = true,
        "message" => {
            read_usage(reply, event);
            for block in event.get("content").items() {
                read_reply_block(reply, block);
                reply.push_arguments(0, &String::from_utf8_lossy(block.get("input").source()));
                reply.close_calls();
            }
            reply.is_done = true;
        }
        _ => {}
    }
}

fn read_delta(reply: &mut Reply, delta: Value<'_>) {
    match delta.get("type").word() {
        "text_delta" => reply.push_text(&delta.get("text").text()),
        "thinking_delta" => reply.thinking_bytes += delta.get("thinking").raw().len(),
        "input_json_delta" => reply.push_arguments(0, &delta.get("partial_json").text()),
        "signature_delta" => reply
            .signatures
            .push(delta.get("signature").word().to_owned()),
        _ => {}
    }
}

fn read_usage(reply: &mut Reply, message: Value<'_>) {
    let usage = message.get("usage");
    if usage.get("input_tokens").exists() {
        let uncached = usage.get("input_tokens").number();
        let read = usage.get("cache_read_input_tokens").number();
        let written = usage.get("cache_creation_input_tokens").number();
        reply.usage.read = reply.usage.read.max(Tokens(read));
        reply.usage.written = reply.usage.written.max(Tokens(written));
        let cached = reply.usage.read.0.saturating_add(reply.usage.written.0);
        reply.usage.input = Tokens(uncached.saturating_add(cached));
    }
    let transformations = message.get("input_transformations").items();
    let dropped = transformations.filter(|change| change.contains("dropped"));
    reply.thinking_dropped += dropped.count() as u64;
}

fn read_reply_block(reply: &mut Reply, block: Value<'_>) {
    match read_part(block) {
        Part::Text(text) => reply.push_text(&format!("\n{}", text.text())),
        Part::ToolCall { id, name, .. } => reply.open_call(0, ToolCall::new(id, name)),
        Part::Thinking { signature, .. } if !signature.is_empty() => {
            reply.thinking_bytes += block.get("thinking").raw().len();
            reply.signatures.push(signature.to_owned());
        }
        _ => {}
    }
}
