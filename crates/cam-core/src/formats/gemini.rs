//! Gemini, bare or wrapped in `request` as for a Google sign-in. Keys are in camel or snake case.

use std::{borrow::Cow, collections::BTreeMap};

use super::{
    Format,
    parts::{self, Additions, PartSyntax, with_base64},
};
use crate::{
    edits::{BlockEdit, Edits, MessageEdit, NewPart, StoredFile},
    json::{Value, quote},
    lift::Skeleton,
    reply::{Reply, ToolCall, Usage},
    request::{Block, Caching, Media, Message, ParsedRequest, Part, Role},
    splice::Splices,
    units::Tokens,
};

const SYNTAX: PartSyntax = PartSyntax {
    text_start: r#"{"text":"#,
    file: file_part,
    kept_member: "thoughtSignature",
};

fn file_part(file: &StoredFile) -> Skeleton {
    let start = format!(
        r#"{{"inlineData":{{"mimeType":"{}","data":"#,
        file.media_type
    );
    with_base64(&start, file, "}}")
}

fn member<'a>(object: Value<'a>, camel_case: &str, snake_case: &str) -> Value<'a> {
    object.get(camel_case).or(object.get(snake_case))
}

fn function_response(part: Value<'_>) -> Value<'_> {
    member(part, "functionResponse", "function_response")
}

pub(super) fn system_instruction(root: Value<'_>) -> Value<'_> {
    member(root, "systemInstruction", "system_instruction")
}

pub(super) fn read<'a>(body: Value<'a>, path: &'a str) -> ParsedRequest<'a> {
    let root = body.get("request").or(body);
    let history = root.get("contents");
    let model = match path.rsplit_once("models/") {
        Some((_, rest)) => rest.split(':').next().unwrap_or(rest),
        None => body.get("model").word(),
    };
    ParsedRequest {
        format: Format::Gemini,
        root,
        history,
        messages: history.items().map(read_content).collect(),
        model,
        is_increment: member(root, "cachedContent", "cached_content").exists(),
        tool_lists: vec![root.get("tools")],
        caching: Caching::Default,
    }
}

fn read_content(node: Value<'_>) -> Message<'_> {
    let role = match node.get("role").word() {
        "model" => Role::Assistant,
        _ => Role::User,
    };
    let mut message = Message::new(node, role, node.get("parts"));
    for part in message.content.items() {
        let index = message.push(part, read_part(part), None);
        message.push_all(function_response(part).get("parts"), Some(index), read_part);
    }
    message
}

fn read_part(part: Value<'_>) -> Part<'_> {
    let inline = member(part, "inlineData", "inline_data");
    if inline.exists() {
        let media = Media {
            data: inline.get("data"),
            media_type: member(inline, "mimeType", "mime_type"),
            name: member(inline, "displayName", "display_name"),
            is_fixed: false,
        };
        return media.into_part();
    }
    let call = member(part, "functionCall", "function_call");
    if call.exists() {
        return Part::ToolCall {
            id: call_id(call),
            name: call.get("name").word(),
            arguments: call.get("args"),
        };
    }
    let result = function_response(part);
    if result.exists() {
        return Part::ToolResult {
            call: call_id(result),
        };
    }
    let file = member(part, "fileData", "file_data");
    if file.exists() {
        return Part::Reference(member(file, "fileUri", "file_uri"));
    }
    if part.get("text").is_string() && part.get("thought").source() != b"true" {
        return Part::Text(part.get("text"));
    }
    Part::Other
}

fn call_id(function: Value<'_>) -> &str {
    function.get("id").or(function.get("name")).word()
}

pub(super) fn encode(request: &ParsedRequest<'_>, edits: &Edits, splices: &mut Splices) {
    if let Some(text) = &edits.system_prompt {
        let parts = system_instruction(request.root).get("parts");
        // The API also takes one part in place of a list.
        let content = parts.get("text").or(parts);
        if !SYNTAX.add_paragraph(content, text, splices) {
            let instruction = format!(r#"{{"parts":[{{"text":{}}}]}}"#, quote(text));
            splices.set(request.root, "systemInstruction", instruction);
        }
    }
    for (&index, edit) in &edits.messages {
        encode_content(&request.messages[index], edit, splices);
    }
}

/// Gemini refuses a text that follows a function's response in the same content, so all that we
/// would put there goes before the first response.
fn encode_content(message: &Message<'_>, edit: &MessageEdit, splices: &mut Splices) {
    let first_result = message.blocks.iter().position(Block::is_tool_result);
    let mut nested = BTreeMap::<usize, Vec<usize>>::new();
    let mut moved = Vec::new();
    let mut removed = Vec::new();
    for (&index, block_edit) in &edit.blocks {
        let block = &message.blocks[index];
        if let Some(result) = block.within {
            nested.entry(result).or_default().push(index);
        } else if first_result.is_none_or(|result| index < result) {
            SYNTAX.edit_block(block, block_edit, None, splices);
        } else if !detach_texts(block, block_edit, &mut moved, splices) {
            removed.push(index);
        }
    }
    for (result, blocks) in nested {
        encode_result(message, edit, result, &blocks, splices);
    }
    parts::remove(message.content, message, &removed, splices);
    moved.extend_from_slice(&edit.appended);
    moved.extend_from_slice(&edit.user_parts);
    let moved = SYNTAX.parts(&moved);
    match first_result {
        Some(_) if moved.is_empty() => {}
        Some(result) => splices.before(message.blocks[result].node, moved),
        None => SYNTAX.add_parts(message, edit, Additions::at_end(moved), splices),
    }
}

/// Collects the new parts of an edit that may not stand at its block. Returns whether the block stays.
fn detach_texts(
    block: &Block<'_>,
    edit: &BlockEdit,
    detached: &mut Vec<NewPart>,
    splices: &mut Splices,
) -> bool {
    match edit {
        BlockEdit::Keep { label, file } => {
            detached.extend(label.clone().map(NewPart::Text));
            parts::swap_file(block, file.as_ref(), splices);
            true
        }
        BlockEdit::Replace(parts) => {
            detached.extend_from_slice(parts);
            false
        }
        BlockEdit::Blank => {
            parts::swap_for_blank(block, splices);
            true
        }
        BlockEdit::Remove => false,
    }
}

/// A function's parts may only be media, so labels and placeholders go into its response.
fn encode_result(
    message: &Message<'_>,
    edit: &MessageEdit,
    result: usize,
    blocks: &[usize],
    splices: &mut Splices,
) {
    let function = function_response(message.blocks[result].node);
    let mut detached = Vec::new();
    let mut removed = Vec::new();
    for &index in blocks {
        if !detach_texts(
            &message.blocks[index],
            &edit.blocks[&index],
            &mut detached,
            splices,
        ) {
            removed.push(index);
        }
    }
    let media = function.get("parts");
    if removed.len() == media.items().count() {
        splices.remove_member(function, "parts");
    } else {
        parts::remove(media, message, &removed, splices);
    }

    let response = function.get("response");
    let names = removed
        .iter()
        .filter_map(|&index| message.blocks[index].media());
    let names: Vec<_> = names.map(|media| media.name.text()).collect();
    replace_references(response, &names, splices);

    let lines: Vec<_> = detached.iter().filter_map(NewPart::text).collect();
    if !lines.is_empty() {
        add_to_response(function, &lines, splices);
    }
}

/// A response may point to a part with `{"$ref": NAME}`, which is refused once that part is gone.
/// The bare name takes its place.
fn replace_references(response: Value<'_>, names: &[Cow<'_, str>], splices: &mut Splices) {
    if names.is_empty() || !response.contains("$ref") {
        return;
    }
    let mut pending = vec![response];
    while let Some(value) = pending.pop() {
        let name = value.get("$ref");
        if !name.is_string() || !names.contains(&name.text()) {
            pending.extend(value.items());
            pending.extend(value.members().map(|(_, member)| member));
        } else if value.span() == response.span() {
            let (key, _) = value
                .members()
                .find(|(key, _)| key.word() == "$ref")
                .unwrap_or_default();
            splices.replace(key.span(), quote("name"));
        } else {
            splices.replace(value.span(), quote(&name.text()));
        }
    }
}

/// Where a response has an `output`, the model may be shown nothing else of it.
fn add_to_response(function: Value<'_>, lines: &[&str], splices: &mut Splices) {
    let response = function.get("response");
    let output = response.get("output");
    let quoted: Vec<_> = lines.iter().copied().map(quote).collect();
    let items = quoted.join(",");
    if output.is_string() {
        splices.extend_string(output, &lines.join("\n\n"));
    } else if output.exists() {
        splices.insert(output.span().start, "[".to_owned());
        splices.insert(output.span().end, format!(",{items}]"));
    } else if response.is_object() {
        splices.set(response, "attachments", format!("[{items}]"));
    } else {
        splices.set(
            function,
            "response",
            format!(r#"{{"attachments":[{items}]}}"#),
        );
    }
}

pub(super) fn read_event(reply: &mut Reply, event: Value<'_>) {
    // Without `alt=sse`, the stream is one array.
    for chunk in event.items() {
        read_event(reply, chunk);
    }
    let response = event.get("response").or(event);
    let candidate = response.get("candidates").at(0);
    for part in candidate.get("content").get("parts").items() {
        match read_part(part) {
            Part::Text(text) => reply.push_text(&text.text()),
            Part::ToolCall {
                id,
                name,
                arguments,
            } => reply.calls.push(ToolCall {
                arguments: String::from_utf8_lossy(arguments.source()).into_owned(),
                ..ToolCall::new(id, name)
            }),
            _ => {}
        }
    }
    let usage = response.get("usageMetadata");
    if usage.exists() {
        reply.usage = Usage {
            input: Tokens(usage.get("promptTokenCount").number()),
            read: Tokens(usage.get("cachedContentTokenCount").number()),
            written: Tokens::ZERO,
        };
    }
    reply.is_done |= candidate.get("finishReason").exists();
}
