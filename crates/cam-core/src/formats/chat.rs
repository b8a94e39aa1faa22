//! OpenAI Chat Completions, and the many servers that speak it.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Format,
    messages::{self, MAX_BREAKPOINTS},
    parts::{self, Additions, Breakpoint, PartSyntax, read_url, with_data_url},
    responses,
};
use crate::{
    edits::{Edits, MessageEdit, StoredFile},
    json::{Value, quote},
    lift::Skeleton,
    reply::{Reply, ToolCall, Usage},
    request::{Block, Caching, Message, ParsedRequest, Part, Position, Role},
    splice::Splices,
    units::Tokens,
};

const SYNTAX: PartSyntax = PartSyntax {
    text_start: r#"{"type":"text","text":"#,
    file: file_part,
    kept_member: responses::BREAKPOINT,
};

/// Gateways to Claude take its breakpoints in this format.
const SYNTAX_FOR_CLAUDE: PartSyntax = PartSyntax {
    kept_member: messages::BREAKPOINT,
    ..SYNTAX
};

/// The members in which gateways carry signed thinking.
const THINKING_MEMBERS: [&str; 2] = ["reasoning_details", "thinking_blocks"];

fn file_part(file: &StoredFile) -> Skeleton {
    let start = if file.is_pdf() {
        r#"{"type":"file","file":{"filename":"document.pdf","file_data":"#
    } else {
        r#"{"type":"image_url","image_url":{"url":"#
    };
    with_data_url(start, file, "}}")
}

pub(super) fn read(root: Value<'_>) -> ParsedRequest<'_> {
    let history = root.get("messages");
    ParsedRequest {
        format: Format::Chat,
        root,
        history,
        messages: history.items().map(read_message).collect(),
        model: root.get("model").word(),
        is_increment: false,
        tool_lists: vec![root.get("tools")],
        caching: responses::read_caching(root),
    }
}

fn read_message(node: Value<'_>) -> Message<'_> {
    let role = match node.get("role").word() {
        "assistant" => Role::Assistant,
        "system" | "developer" => Role::System,
        "tool" | "function" => Role::Tool,
        _ => Role::User,
    };
    let mut message = Message::new(node, role, node.get("content"));
    let mut within = None;
    if role == Role::Tool {
        let call = node.get("tool_call_id").word();
        within = Some(message.push(node, Part::ToolResult { call }, None));
    }
    message.push_all(message.content, within, read_part);
    for call in node.get("tool_calls").items() {
        let function = call.get("function");
        let part = Part::ToolCall {
            id: call.get("id").word(),
            name: function.get("name").word(),
            arguments: function.get("arguments"),
        };
        message.push(call, part, None);
    }
    if role == Role::Assistant {
        for blocks in THINKING_MEMBERS.map(|key| node.get(key)) {
            if blocks.at(0).exists() {
                message.push(blocks, read_thinking(blocks), None);
            }
        }
    }
    message
}

fn read_thinking(blocks: Value<'_>) -> Part<'_> {
    let length = |block: Value<'_>| {
        let values = block.members().map(|(_, value)| value.raw().len());
        values.max().unwrap_or(0)
    };
    Part::Thinking {
        signature: "",
        bytes: blocks.items().map(length).sum(),
    }
}

fn read_part(part: Value<'_>) -> Part<'_> {
    match part.get("type").word() {
        "text" => Part::Text(part.get("text")),
        "image_url" => {
            let image = part.get("image_url");
            read_url(image.get("url").or(image), Value::default())
        }
        "file" => {
            let file = part.get("file");
            if file.get("file_data").raw().starts_with(b"data:") {
                read_url(file.get("file_data"), file.get("filename"))
            } else {
                read_url(file.get("file_id"), Value::default())
            }
        }
        _ => Part::Other,
    }
}

pub(super) fn encode(request: &ParsedRequest<'_>, edits: &Edits, splices: &mut Splices) {
    if let Some(text) = &edits.system_prompt
        && let Some(first) = request.messages.first()
    {
        let joined =
            first.role == Role::System && SYNTAX.add_paragraph(first.content, text, splices);
        if !joined {
            splices.before(first.node, [system_message(text)]);
        }
    }
    let syntax = if claudes_breakpoints(request).is_empty() {
        SYNTAX
    } else {
        SYNTAX_FOR_CLAUDE
    };
    let breakpoints = place_breakpoints(request, &edits.cache_breakpoints);
    let touched: BTreeSet<_> = edits.messages.keys().chain(breakpoints.keys()).collect();
    let no_edit = MessageEdit::default();
    for index in touched {
        let edit = edits.messages.get(index).unwrap_or(&no_edit);
        let breakpoint = breakpoints.get(index).copied();
        encode_message(
            &syntax,
            &request.messages[*index],
            edit,
            breakpoint,
            splices,
        );
    }
}

fn encode_message(
    syntax: &PartSyntax,
    message: &Message<'_>,
    edit: &MessageEdit,
    breakpoint: Option<Breakpoint<'_>>,
    splices: &mut Splices,
) {
    syntax.edit_blocks(message, edit, breakpoint.as_slice(), splices);
    remove_thinking(message, edit, splices);
    let mut additions = Additions::at_end(syntax.parts(&edit.appended));
    additions.breakpoint = breakpoint.map(|breakpoint| breakpoint.value);
    syntax.add_parts(message, edit, additions, splices);
    if !edit.user_parts.is_empty() {
        let parts = syntax.parts(&edit.user_parts);
        let added = Skeleton::list(r#"{"role":"user","content":["#, parts, "]}");
        splices.after(message.node, [added]);
    }
    for text in &edit.system_texts {
        splices.after(message.node, [system_message(text)]);
    }
}

fn remove_thinking(message: &Message<'_>, edit: &MessageEdit, splices: &mut Splices) {
    let removed = parts::removed_blocks(edit);
    if removed
        .iter()
        .any(|&block| message.blocks[block].is_thinking())
    {
        let entries = message.node.members().map(|(key, value)| {
            let span = key.span().start..value.span().end;
            (span, THINKING_MEMBERS.contains(&key.word()))
        });
        splices.remove(entries);
    }
}

/// Returns the values of the agent's own breakpoints in Claude's form, in order.
pub(super) fn claudes_breakpoints<'a>(request: &ParsedRequest<'a>) -> Vec<Value<'a>> {
    let holders = messages::breakpoint_holders(request).into_iter();
    holders
        .map(|holder| holder.get(messages::BREAKPOINT))
        .collect()
}

/// Returns our breakpoints by message. They take the form of the agent's own.
pub(super) fn place_breakpoints<'a>(
    request: &ParsedRequest<'a>,
    wanted: &[Position],
) -> BTreeMap<usize, Breakpoint<'a>> {
    let mut placed = BTreeMap::new();
    if wanted.is_empty() || request.caching == Caching::Off {
        return placed;
    }
    let agents_own = claudes_breakpoints(request);
    let free = MAX_BREAKPOINTS.saturating_sub(agents_own.len());
    for position in wanted {
        let Some((message, block)) = last_breakpoint_block(request, position.message) else {
            continue;
        };
        let node = request.messages[message].blocks[block].node;
        // Longer lifetimes must come before shorter ones, so ours copies the next.
        let next = agents_own
            .iter()
            .find(|own| own.span().start > node.span().start);
        let value = match next {
            Some(own) => str::from_utf8(own.source()).unwrap_or("null"),
            None if agents_own.is_empty() => responses::EXPLICIT,
            None => continue,
        };
        let mut members = [responses::BREAKPOINT, messages::BREAKPOINT].into_iter();
        if placed.len() < free && !members.any(|key| node.get(key).exists()) {
            placed.insert(message, Breakpoint { block, value });
        }
    }
    placed
}

/// Returns the end of the last message before `before` at which a request has ended.
fn last_breakpoint_block(request: &ParsedRequest<'_>, before: usize) -> Option<(usize, usize)> {
    let message = request.messages[..before]
        .iter()
        .rposition(|message| matches!(message.role, Role::User | Role::Tool))?;
    let may_carry = |block: &Block<'_>| {
        block.media().is_some() || block.text().is_some_and(|text| !text.raw().is_empty())
    };
    let block = request.messages[message]
        .blocks
        .iter()
        .rposition(may_carry)?;
    Some((message, block))
}

fn system_message(text: &str) -> Skeleton {
    format!(r#"{{"role":"system","content":{}}}"#, quote(text)).into()
}

pub(super) fn read_event(reply: &mut Reply, event: Value<'_>) {
    let choice = event.get("choices").at(0);
    let message = choice.get("delta").or(choice.get("message"));
    reply.push_text(&message.get("content").text());
    for (position, call) in message.get("tool_calls").items().enumerate() {
        let index = if call.get("index").exists() {
            call.get("index").number()
        } else {
            position as u64
        };
        let function = call.get("function");
        let name = function.get("name").word();
        if !name.is_empty() {
            reply.open_call(index, ToolCall::new(call.get("id").word(), name));
        }
        reply.push_arguments(index, &function.get("arguments").text());
    }
    if choice.get("finish_reason").exists() {
        reply.has_finish_reason = true;
        reply.close_calls();
    }
    let usage = event.get("usage");
    if usage.exists() {
        let details = usage.get("prompt_tokens_details");
        reply.usage = Usage {
            input: Tokens(usage.get("prompt_tokens").number()),
            read: Tokens(details.get("cached_tokens").number()),
            written: Tokens(details.get("cache_write_tokens").number()),
        };
    }
}
