//! OpenAI Chat Completions, and the many servers that speak it.

use super::parts::{Spelling, data_url, read_url};
use crate::{
    changes::Changes,
    json::{Value, quote},
    reply::{Call, Reply, Usage},
    splice::Splices,
    view::{Format, Message, Part, Role, View},
};

const SPELLING: Spelling = Spelling {
    text: r#"{"type":"text","text":"#,
    file: |file| match file.is_pdf() {
        true => (
            format!(
                r#"{{"type":"file","file":{{"filename":"document.pdf","file_data":{}"#,
                data_url(file)
            ),
            "\"}}",
        ),
        false => (
            format!(
                r#"{{"type":"image_url","image_url":{{"url":{}"#,
                data_url(file)
            ),
            "\"}}",
        ),
    },
    cache_key: "cache_control",
};

pub(super) fn read(root: Value<'_>) -> View<'_> {
    let history = root.get("messages");
    View {
        format: Format::Chat,
        root,
        history,
        messages: history.items().map(read_message).collect(),
        model: root.get("model").word(),
        increment: false,
        tools: vec![root.get("tools")],
        // Many servers' templates take a system message only at the start.
        takes_system: false,
        cache_lifetime: Some(600),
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
    let within = (role == Role::Tool).then(|| {
        message.push(
            node,
            Part::Result {
                call: node.get("tool_call_id").word(),
            },
            None,
        )
    });
    message.push_all(message.content, within, read_part);
    for call in node.get("tool_calls").items() {
        let function = call.get("function");
        let (id, name) = (call.get("id").word(), function.get("name").word());
        message.push(
            call,
            Part::Call {
                id,
                name,
                arguments: function.get("arguments"),
            },
            None,
        );
    }
    message
}

fn read_part(part: Value<'_>) -> Part<'_> {
    let (image, file) = (part.get("image_url"), part.get("file"));
    match part.get("type").word() {
        "text" => Part::Text(part.get("text")),
        "image_url" => read_url(image.get("url").or(image), Value::default()),
        "file" if file.get("file_data").raw().starts_with(b"data:") => {
            read_url(file.get("file_data"), file.get("filename"))
        }
        "file" => read_url(file.get("file_id"), Value::default()),
        _ => Part::Other,
    }
}

pub(super) fn spell(view: &View<'_>, changes: &Changes, splices: &mut Splices) {
    if let (Some(text), Some(first)) = (&changes.system, view.messages.first()) {
        match first.role {
            Role::System if first.content.is_string() => splices.extend_string(first.content, text),
            Role::System if first.content.is_array() => {
                splices.append(first.content, [SPELLING.text(text)])
            }
            _ => splices.before(
                first.node,
                [format!(r#"{{"role":"system","content":{}}}"#, quote(text)).into()],
            ),
        }
    }
    for (&index, change) in &changes.messages {
        let message = &view.messages[index];
        SPELLING.blocks(message, change, &[], splices);
        if !message.content.is_string() || change.blocks.is_empty() {
            SPELLING.surround(
                message.content,
                Vec::new(),
                None,
                SPELLING.appended(change),
                splices,
            );
        }
    }
}

pub(super) fn follow(reply: &mut Reply, event: Value<'_>) {
    let choice = event.get("choices").at(0);
    let message = choice.get("delta").or(choice.get("message"));
    reply.say(&message.get("content").text());
    for (position, call) in message.get("tool_calls").items().enumerate() {
        let index = if call.get("index").exists() {
            call.get("index").number()
        } else {
            position as u64
        };
        let function = call.get("function");
        if !function.get("name").word().is_empty() {
            let (id, name) = (
                call.get("id").word().to_owned(),
                function.get("name").word().to_owned(),
            );
            reply.open_call(
                index,
                Call {
                    id,
                    name,
                    arguments: String::new(),
                },
            );
        }
        reply.continue_call(index, &function.get("arguments").text());
    }
    if choice.get("finish_reason").exists() {
        reply.close_calls();
    }
    let usage = event.get("usage");
    if usage.exists() {
        let details = usage.get("prompt_tokens_details");
        reply.usage = Usage {
            input: usage.get("prompt_tokens").number(),
            read: details.get("cached_tokens").number(),
            written: details.get("cache_write_tokens").number(),
        };
    }
}
