//! The items of a request, in the form that Codex gives them. Each is kept as JSON text, so a
//! picture is encoded once.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

/// One entry of a conversation's history.
#[derive(Clone)]
pub struct Item {
    pub json: Arc<str>,
    /// Whether the user wrote it. Only such items outlive a compaction.
    pub from_user: bool,
}

impl Item {
    /// Makes an item in which `parts` are the list under `key`, beside `fields`.
    pub fn with_parts(turn_id: &str, fields: Value, key: &str, parts: &[String]) -> Self {
        let Self { json, from_user } = Self::new(turn_id, fields);
        Self {
            json: with_list(&json, key, parts).into(),
            from_user,
        }
    }

    /// Makes an item of the turn `turn_id`.
    pub fn new(turn_id: &str, mut fields: Value) -> Self {
        fields["internal_chat_message_metadata_passthrough"] = json!({ "turn_id": turn_id });
        Self {
            from_user: fields["role"] == "user",
            json: fields.to_string().into(),
        }
    }
}

/// Adds a list of JSON texts to the text of an object.
pub fn with_list(object: &str, key: &str, list: &[impl AsRef<str>]) -> String {
    let list: Vec<&str> = list.iter().map(AsRef::as_ref).collect();
    format!(
        "{},\"{key}\":[{}]}}",
        &object[..object.len() - 1],
        list.join(",")
    )
}

/// Returns the JSON of a text part.
pub fn text(text: &str) -> String {
    json!({ "type": "input_text", "text": text }).to_string()
}

/// Returns the JSON of an image part.
pub fn image(png: &[u8]) -> String {
    encoded_image("image/png", &STANDARD.encode(png))
}

/// Returns the three parts with which Codex sends an image that the user attached.
pub fn upload(path: &str, png: &[u8]) -> String {
    [
        text(&format!("<image name=[Image #1] path=\"{path}\">")),
        image(png),
        text("</image>"),
    ]
    .join(",")
}

/// Returns the JSON of a PDF part.
pub fn pdf(name: &str, bytes: &[u8]) -> String {
    let data = format!("data:application/pdf;base64,{}", STANDARD.encode(bytes));
    json!({ "type": "input_file", "filename": name, "file_data": data }).to_string()
}

/// Turns one block of an MCP tool's result into a part.
pub fn from_mcp(block: &Value) -> String {
    match (block["mimeType"].as_str(), block["data"].as_str()) {
        (Some(media_type), Some(base64)) => encoded_image(media_type, base64),
        _ => text(block["text"].as_str().unwrap_or_default()),
    }
}

/// Returns what comes before the history: the tools, and the agent's instructions.
pub fn opening() -> [String; 2] {
    let tools = cam_engine::tools::definitions().into_iter().map(|tool| {
        json!({
            "type": "function",
            "name": tool["name"],
            "description": tool["description"],
            "parameters": tool["inputSchema"],
        })
    });
    let namespace =
        json!({ "type": "namespace", "name": "mcp__cam", "tools": Vec::from_iter(tools) });
    let instructions = json!({ "type": "input_text", "text": "You help to make a short film." });
    [
        json!({ "type": "additional_tools", "role": "developer", "tools": [namespace] })
            .to_string(),
        json!({ "type": "message", "role": "developer", "content": [instructions] }).to_string(),
    ]
}

fn encoded_image(media_type: &str, base64: &str) -> String {
    format!(r#"{{"type":"input_image","image_url":"data:{media_type};base64,{base64}"}}"#)
}
