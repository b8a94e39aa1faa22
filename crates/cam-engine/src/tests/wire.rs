//! Spells one history in each wire format, as its agents do.

use base64::Engine as _;
use cam_core::view::Format;
use cam_store::BASE64;
use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub enum Item {
    Prompt(String, Vec<Vec<u8>>),
    /// A prompt that had no reply, and the next one, in one message.
    Merged(String, Vec<Vec<u8>>, String),
    Call {
        id: String,
        tool: String,
    },
    Result {
        id: String,
        text: String,
        files: Vec<Vec<u8>>,
    },
    Reply(String),
    Summary(String),
}

pub const FORMATS: [Format; 4] = [
    Format::Responses,
    Format::Messages,
    Format::Chat,
    Format::Gemini,
];

pub fn path(format: Format) -> &'static str {
    [
        "/responses",
        "/messages",
        "/chat/completions",
        "/models/gemini-3:streamGenerateContent",
    ][format as usize]
}

pub fn body(format: Format, history: &[Item]) -> Value {
    let messages: Vec<_> = history
        .iter()
        .flat_map(|item| spell(format, item))
        .collect();
    let key = ["input", "messages", "messages", "contents"][format as usize];
    json!({"model": "some-model", "tools": [{"name": "cam_view_image"}], key: messages})
}

fn spell(format: Format, item: &Item) -> Vec<Value> {
    let parts = |text: &str, files: &[Vec<u8>]| -> Vec<_> {
        [text_part(format, text)]
            .into_iter()
            .chain(files.iter().map(|file| file_part(format, file)))
            .collect()
    };
    let message = |role: &str, parts: Vec<Value>| match format {
        Format::Gemini => {
            json!({"role": if role == "user" { role } else { "model" }, "parts": parts})
        }
        _ => json!({"role": role, "content": parts}),
    };
    vec![match (item, format) {
        (Item::Prompt(text, files), _) => message("user", parts(text, files)),
        (Item::Merged(text, files, next), _) => {
            message("user", [parts(text, files), parts(next, &[])].concat())
        }
        (Item::Reply(text), _) => message("assistant", parts(text, &[])),
        (Item::Summary(text), Format::Responses) => {
            json!({"type": "compaction", "encrypted_content": text})
        }
        (Item::Summary(text), _) => message(
            "user",
            parts(
                &format!("The conversation history before this point was compacted: {text}"),
                &[],
            ),
        ),

        (Item::Call { id, tool }, Format::Responses) => {
            let arguments = if tool == "exec" {
                "await tools.mcp__cam__cam_view_image()"
            } else {
                "{}"
            };
            json!({"type": "function_call", "call_id": id, "name": tool, "arguments": arguments})
        }
        (Item::Call { id, tool }, Format::Messages) => message(
            "assistant",
            vec![json!({"type": "tool_use", "id": id, "name": tool, "input": {}})],
        ),
        (Item::Call { id, tool }, Format::Chat) => {
            json!({"role": "assistant", "tool_calls": [{"id": id, "function": {"name": tool, "arguments": "{}"}}]})
        }
        (Item::Call { id, tool }, Format::Gemini) => message(
            "assistant",
            vec![
                json!({"functionCall": {"id": id, "name": tool, "args": {}}, "thoughtSignature": format!("signed-{id}")}),
            ],
        ),

        (Item::Result { id, text, files }, Format::Responses) => {
            json!({"type": "function_call_output", "call_id": id, "output": parts(text, files)})
        }
        (Item::Result { id, text, files }, Format::Messages) => message(
            "user",
            vec![json!({"type": "tool_result", "tool_use_id": id, "content": parts(text, files)})],
        ),
        (Item::Result { id, text, files }, Format::Chat) => {
            let carrier = (!files.is_empty())
                .then(|| message("user", parts("Attached media from tool result:", files)));
            return [json!({"role": "tool", "tool_call_id": id, "content": text})]
                .into_iter()
                .chain(carrier)
                .collect();
        }
        (Item::Result { id, text, files }, Format::Gemini) => message(
            "user",
            vec![
                json!({"functionResponse": {"id": id, "response": {"output": text}, "parts": parts(text, files)[1..]}}),
            ],
        ),
    }]
}

fn text_part(format: Format, text: &str) -> Value {
    match format {
        Format::Responses => json!({"type": "input_text", "text": text}),
        Format::Messages | Format::Chat => json!({"type": "text", "text": text}),
        Format::Gemini => json!({"text": text}),
    }
}

fn file_part(format: Format, file: &[u8]) -> Value {
    let is_pdf = file.starts_with(b"%PDF");
    let (media_type, data) = (
        if is_pdf {
            "application/pdf"
        } else {
            "image/png"
        },
        BASE64.encode(file),
    );
    let url = format!("data:{media_type};base64,{data}");
    match format {
        Format::Responses if is_pdf => {
            json!({"type": "input_file", "filename": "a.pdf", "file_data": url})
        }
        Format::Responses => json!({"type": "input_image", "image_url": url}),
        Format::Messages => {
            json!({"type": if is_pdf { "document" } else { "image" }, "source": {"type": "base64", "media_type": media_type, "data": data}})
        }
        Format::Chat if is_pdf => {
            json!({"type": "file", "file": {"filename": "a.pdf", "file_data": url}})
        }
        Format::Chat => json!({"type": "image_url", "image_url": {"url": url}}),
        Format::Gemini => json!({"inlineData": {"mimeType": media_type, "data": data}}),
    }
}

/// A request as the provider gets it.
#[derive(Debug, Default, PartialEq)]
pub struct Received {
    pub bytes: Vec<u8>,
    pub files: Vec<Vec<u8>>,
    /// Ours, which all start with a bracket.
    pub texts: Vec<String>,
}

impl Received {
    pub fn read(bytes: Vec<u8>) -> Self {
        let mut received = Self::default();
        received.walk("", &serde_json::from_slice(&bytes).expect("valid JSON"));
        Self { bytes, ..received }
    }

    fn walk(&mut self, key: &str, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.walk(key, item)),
            Value::Object(members) => members
                .iter()
                .for_each(|(key, value)| self.walk(key, value)),
            Value::String(text) if ["data", "url", "image_url", "file_data"].contains(&key) => {
                self.files.push(
                    BASE64
                        .decode(text.rsplit(',').next().unwrap())
                        .expect("valid base64"),
                );
            }
            Value::String(text) if text.starts_with('[') => self.texts.push(text.clone()),
            _ => {}
        }
    }

    pub fn text(&self, start: &str) -> &str {
        self.texts
            .iter()
            .find(|text| text.starts_with(start))
            .unwrap_or_else(|| panic!("no {start} in {:#?}", self.texts))
    }
}
