//! OpenAI Chat Completions, and the many servers that speak it.

use super::{
    Format,
    parts::{Additions, PartSyntax, read_url, with_data_url},
};
use crate::{
    edits::{Edits, StoredFile},
    json::{Value, quote},
    lift::Skeleton,
    reply::{Reply, ToolCall, Usage},
    request::{Message, ParsedRequest, Part, Role},
    splice::Splices,
    units::Tokens,
};

const SYNTAX: PartSyntax = PartSyntax {
    text_start: r#"{"type":"text","text":"#,
    file: file_part,
    kept_member: "cache_control",
};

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
        caching: super::responses::read_caching(root),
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
    message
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
    for (&index, edit) in &edits.messages {
        let message = &request.messages[index];
        SYNTAX.edit_blocks(message, edit, &[], splices);
        let appended = Additions::at_end(SYNTAX.parts(&edit.appended));
        SYNTAX.add_parts(message, edit, appended, splices);
        if !edit.user_parts.is_empty() {
            let parts = SYNTAX.parts(&edit.user_parts);
            let added = Skeleton::list(r#"{"role":"user","content":["#, parts, "]}");
            splices.after(message.node, [added]);
        }
        for text in &edit.system_texts {
            splices.after(message.node, [system_message(text)]);
        }
    }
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
