//! Spells one history in each wire format, as its agent does.

use cam_core::{formats::Format, wording::FETCH_TOOL};
use serde_json::{Value, json};

use super::{Answer, Item, Part, Session};
use crate::picture::Picture;

/// Returns the body of a request with this history.
pub fn body(session: &Session, history: &[Item]) -> Value {
    let format = session.agent.format();
    let mut tools = vec![json!({"name": "shell"})];
    if session.has_fetch_tool {
        tools.push(json!({"name": FETCH_TOOL, "description": session.tool_description}));
    }
    let mut body = json!({"model": session.model, "tools": tools});
    let mut messages = messages(format, history);
    let instructions = &session.instructions;
    let history_key = match format {
        Format::Responses => {
            body["instructions"] = json!(instructions);
            "input"
        }
        Format::Messages => {
            let breakpoint = json!({"type": "ephemeral", "ttl": session.cache_ttl});
            body["system"] =
                json!([{"type": "text", "text": instructions, "cache_control": breakpoint}]);
            body["thinking"] = json!({"type": "adaptive"});
            if let Some(last) = messages.last_mut() {
                let blocks = last["content"].as_array_mut().unwrap();
                blocks.last_mut().unwrap()["cache_control"] = breakpoint;
            }
            "messages"
        }
        Format::Chat if instructions.is_empty() => "messages",
        Format::Chat => {
            messages.insert(0, json!({"role": "system", "content": instructions}));
            "messages"
        }
        Format::Gemini => {
            body["systemInstruction"] = json!({"parts": [{"text": instructions}]});
            "contents"
        }
    };
    body[history_key] = Value::Array(messages);
    body
}

/// Returns the messages that stand for some items of a history.
pub fn messages(format: Format, items: &[Item]) -> Vec<Value> {
    let spell = |item: &Item| match item {
        Item::User(parts) => vec![user_message(format, parts)],
        Item::Model(answer) => model_messages(format, answer),
        Item::Result { call, text, files } => result_messages(format, call, text, files),
        Item::Summary(text) => summary_messages(format, text),
    };
    items.iter().flat_map(spell).collect()
}

fn user_message(format: Format, parts: &[Part]) -> Value {
    let spell = |part: &Part| match part {
        Part::Text(text) => text_part(format, text),
        Part::File(file) => file_part(format, *file),
    };
    message(format, "user", parts.iter().map(spell).collect())
}

fn message(format: Format, role: &str, parts: Vec<Value>) -> Value {
    let key = match format {
        Format::Gemini => "parts",
        _ => "content",
    };
    Value::from_iter([("role", json!(role)), (key, Value::Array(parts))])
}

fn model_messages(format: Format, answer: &Answer) -> Vec<Value> {
    let text = &answer.text;
    let mut parts = Vec::new();
    if format == Format::Messages {
        parts.push(
            json!({"type": "thinking", "thinking": answer.thinking, "signature": answer.signature}),
        );
    }
    if !text.is_empty() {
        parts.push(match format {
            Format::Responses => json!({"type": "output_text", "text": text}),
            _ => text_part(format, text),
        });
    }
    let role = match format {
        Format::Gemini => "model",
        _ => "assistant",
    };
    let Some(call) = &answer.call else {
        return vec![message(format, role, parts)];
    };
    let id = &call.id;
    let name = &call.tool;
    let arguments = &call.arguments;
    match format {
        Format::Responses => {
            let arguments = arguments.to_string();
            let call = json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
            if parts.is_empty() {
                return vec![call];
            }
            return vec![message(format, role, parts), call];
        }
        Format::Chat => {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            let calls = json!([{"id": id, "function": function}]);
            return vec![json!({"role": role, "content": text, "tool_calls": calls})];
        }
        Format::Messages => {
            parts.push(json!({"type": "tool_use", "id": id, "name": name, "input": arguments}));
        }
        Format::Gemini => {
            parts.push(json!({"functionCall": {"id": id, "name": name, "args": arguments}}));
        }
    }
    vec![message(format, role, parts)]
}

fn result_messages(format: Format, call: &str, text: &str, files: &[Picture]) -> Vec<Value> {
    let files: Vec<_> = files.iter().map(|&file| file_part(format, file)).collect();
    let after_text = |text| [vec![text_part(format, text)], files.clone()].concat();
    match format {
        Format::Responses => {
            let mut result = json!({"type": "function_call_output", "call_id": call});
            result["output"] = Value::Array(after_text(text));
            vec![result]
        }
        Format::Messages => {
            let mut result = json!({"type": "tool_result", "tool_use_id": call});
            result["content"] = Value::Array(after_text(text));
            vec![message(format, "user", vec![result])]
        }
        Format::Chat => {
            let mut messages = vec![json!({"role": "tool", "tool_call_id": call, "content": text})];
            if !files.is_empty() {
                let parts = after_text("Attached image(s) from tool result:");
                messages.push(message(format, "user", parts));
            }
            messages
        }
        Format::Gemini => {
            let mut response = json!({"id": call, "response": {"output": text}});
            if !files.is_empty() {
                response["parts"] = Value::Array(files);
            }
            let part = json!({"functionResponse": response});
            vec![message(format, "user", vec![part])]
        }
    }
}

fn summary_messages(format: Format, text: &str) -> Vec<Value> {
    let said_by = |role, text: &str| message(format, role, vec![text_part(format, text)]);
    match format {
        Format::Responses => vec![json!({"type": "compaction", "encrypted_content": text})],
        Format::Messages => {
            let opening = "This session is being continued from a previous conversation.";
            vec![said_by("user", &format!("{opening} {text}"))]
        }
        Format::Chat => {
            let opening = "The conversation history before this point was compacted.";
            vec![said_by("user", &format!("{opening} {text}"))]
        }
        Format::Gemini => {
            let snapshot = format!("<state_snapshot>{text}</state_snapshot>");
            vec![said_by("user", &snapshot), said_by("model", "Got it.")]
        }
    }
}

fn text_part(format: Format, text: &str) -> Value {
    match format {
        Format::Responses => json!({"type": "input_text", "text": text}),
        Format::Messages | Format::Chat => json!({"type": "text", "text": text}),
        Format::Gemini => json!({"text": text}),
    }
}

fn file_part(format: Format, file: Picture) -> Value {
    let is_pdf = file.pages().is_some();
    let media_type = file.declared_type();
    let data = file.base64();
    let url = format!("data:{media_type};base64,{data}");
    match format {
        Format::Responses if is_pdf => {
            json!({"type": "input_file", "filename": "a.pdf", "file_data": url})
        }
        Format::Responses => json!({"type": "input_image", "image_url": url}),
        Format::Messages => {
            let kind = if is_pdf { "document" } else { "image" };
            let source = json!({"type": "base64", "media_type": media_type, "data": data});
            json!({"type": kind, "source": source})
        }
        Format::Chat if is_pdf => {
            json!({"type": "file", "file": {"filename": "a.pdf", "file_data": url}})
        }
        Format::Chat => json!({"type": "image_url", "image_url": {"url": url}}),
        Format::Gemini => json!({"inlineData": {"mimeType": media_type, "data": data}}),
    }
}
