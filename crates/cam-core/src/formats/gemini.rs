//! Gemini, bare or wrapped in `request` as for a Google sign-in. Its keys may be in camel or snake case.

use std::collections::BTreeMap;

use super::parts::{self, Spelling};
use crate::{
    changes::{BlockChange, Changes, MessageChange, NewPart},
    json::{Value, quote},
    reply::{Call, Reply, Usage},
    splice::Splices,
    view::{Format, Media, Message, Part, Role, View},
};

const SPELLING: Spelling = Spelling {
    text: r#"{"text":"#,
    file: |file| {
        (
            format!(
                r#"{{"inlineData":{{"mimeType":"{}","data":""#,
                file.media_type
            ),
            "\"}}",
        )
    },
    // A signature on a part that we replace moves to the part that takes its place.
    cache_key: "thoughtSignature",
};

fn either<'a>(object: Value<'a>, camel: &str, snake: &str) -> Value<'a> {
    object.get(camel).or(object.get(snake))
}

fn function_response(part: Value<'_>) -> Value<'_> {
    either(part, "functionResponse", "function_response")
}

pub(super) fn read<'a>(body: Value<'a>, path: &'a str) -> View<'a> {
    let root = body.get("request").or(body);
    let history = root.get("contents");
    let in_path = path
        .rsplit_once("models/")
        .and_then(|(_, rest)| rest.split(':').next());
    View {
        format: Format::Gemini,
        root,
        history,
        messages: history.items().map(read_content).collect(),
        model: in_path.unwrap_or(body.get("model").word()),
        increment: either(root, "cachedContent", "cached_content").exists(),
        tools: vec![root.get("tools")],
        takes_system: false,
        cache_lifetime: Some(300),
    }
}

fn read_content(node: Value<'_>) -> Message<'_> {
    let role = if node.get("role").word() == "model" {
        Role::Assistant
    } else {
        Role::User
    };
    let mut message = Message::new(node, role, node.get("parts"));
    for part in message.content.items() {
        let index = message.push(part, read_part(part), None);
        message.push_all(function_response(part).get("parts"), Some(index), read_part);
    }
    message
}

fn read_part(part: Value<'_>) -> Part<'_> {
    let (inline, file) = (
        either(part, "inlineData", "inline_data"),
        either(part, "fileData", "file_data"),
    );
    let (call, result) = (
        either(part, "functionCall", "function_call"),
        function_response(part),
    );
    fn id(function: Value<'_>) -> &str {
        function.get("id").or(function.get("name")).word()
    }
    if inline.exists() {
        let (media_type, name) = (
            either(inline, "mimeType", "mime_type"),
            either(inline, "displayName", "display_name"),
        );
        Media {
            data: inline.get("data"),
            media_type,
            name,
            fixed: false,
        }
        .into_part()
    } else if call.exists() {
        Part::Call {
            id: id(call),
            name: call.get("name").word(),
            arguments: call.get("args"),
        }
    } else if result.exists() {
        Part::Result { call: id(result) }
    } else if file.exists() {
        Part::Reference(either(file, "fileUri", "file_uri"))
    } else if part.get("text").is_string() && part.get("thought").source() != b"true" {
        Part::Text(part.get("text"))
    } else {
        Part::Other
    }
}

pub(super) fn spell(view: &View<'_>, changes: &Changes, splices: &mut Splices) {
    if let Some(text) = &changes.system {
        match either(view.root, "systemInstruction", "system_instruction").get("parts") {
            parts if parts.is_array() => splices.append(parts, [SPELLING.text(text)]),
            part if part.get("text").is_string() => splices.extend_string(part.get("text"), text),
            _ => splices.set(
                view.root,
                "systemInstruction",
                format!(r#"{{"parts":[{{"text":{}}}]}}"#, quote(text)),
            ),
        }
    }
    for (&index, change) in &changes.messages {
        let message = &view.messages[index];
        let mut nested = BTreeMap::<usize, Vec<usize>>::new();
        for (&at, block_change) in &change.blocks {
            match message.blocks[at].within {
                Some(result) => nested.entry(result).or_default().push(at),
                None => SPELLING.block(&message.blocks[at], block_change, None, splices),
            }
        }
        for (result, blocks) in nested {
            spell_result(message, change, result, &blocks, splices);
        }
        SPELLING.surround(
            message.content,
            Vec::new(),
            None,
            SPELLING.appended(change),
            splices,
        );
    }
}

/// A function's parts may only be media, so labels and placeholders go into its response.
fn spell_result(
    message: &Message<'_>,
    change: &MessageChange,
    result: usize,
    blocks: &[usize],
    splices: &mut Splices,
) {
    let function = function_response(message.blocks[result].node);
    let (mut lines, mut left) = (Vec::new(), Vec::new());
    for &at in blocks {
        let block = &message.blocks[at];
        match &change.blocks[&at] {
            BlockChange::Send { label, instead } => {
                lines.extend(label.as_deref().map(quote));
                if let (Some(media), Some(file)) = (block.media(), instead) {
                    parts::swap(media, file, splices);
                }
            }
            BlockChange::Replace(parts) => {
                lines.extend(parts.iter().filter_map(NewPart::text).map(quote));
                left.push(block.node.span().start);
            }
            BlockChange::Remove => left.push(block.node.span().start),
        }
    }
    let media = function.get("parts");
    if left.len() == media.items().count() {
        splices.remove_member(function, "parts");
    } else {
        splices.remove(
            media
                .items()
                .map(|item| (item.span(), left.binary_search(&item.span().start).is_ok())),
        );
    }
    let list = format!("[{}]", lines.join(","));
    match function.get("response") {
        _ if lines.is_empty() => {}
        response if response.is_object() => splices.set(response, "attachments", list),
        _ => splices.set(function, "response", format!(r#"{{"attachments":{list}}}"#)),
    }
}

pub(super) fn follow(reply: &mut Reply, event: Value<'_>) {
    // Without `alt=sse`, the stream is one array.
    event.items().for_each(|chunk| follow(reply, chunk));
    let response = event.get("response").or(event);
    let candidate = response.get("candidates").at(0);
    for part in candidate.get("content").get("parts").items() {
        match read_part(part) {
            Part::Text(text) => reply.say(&text.text()),
            Part::Call {
                id,
                name,
                arguments,
            } => {
                let arguments = String::from_utf8_lossy(arguments.source()).into_owned();
                reply.calls.push(Call {
                    id: id.to_owned(),
                    name: name.to_owned(),
                    arguments,
                });
            }
            _ => {}
        }
    }
    let usage = response.get("usageMetadata");
    if usage.exists() {
        let (input, read) = (
            usage.get("promptTokenCount").number(),
            usage.get("cachedContentTokenCount").number(),
        );
        reply.usage = Usage {
            input,
            read,
            written: 0,
        };
    }
    reply.done |= candidate.get("finishReason").exists();
}
