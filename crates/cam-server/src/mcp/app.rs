//! The panel as an MCP App: its page, the tool that opens it, and the tool that carries its
//! requests.

use cam_host::text::t;
use serde_json::{Value, json};

use crate::{daemon::Daemon, panel};

/// The panel's address as a resource. It is never versioned, because Codex blanks an open panel
/// whose URI has changed.
pub const URI: &str = "ui://cam/panel.html";
/// The media type that makes a resource an MCP App.
pub const MEDIA_TYPE: &str = "text/html;profile=mcp-app";
/// The tool by which the user opens the panel.
pub const OPEN_TOOL: &str = "cam_panel";
/// The tool that carries the panel's requests.
pub const CALL_TOOL: &str = "cam_panel_call";

/// Codex discards a message over 16 MiB, and quoting can double a piece.
const MAX_PIECE: usize = 7 << 20;

/// Returns whether `name` is one of the panel's tools.
pub fn has_tool(name: &str) -> bool {
    [OPEN_TOOL, CALL_TOOL].contains(&name)
}

/// Returns the panel's entries for `tools/list`.
pub fn tools() -> [Value; 2] {
    let entrypoints = json!([{ "type": "thread" }]);
    [
        json!({
            "name": OPEN_TOOL,
            "title": t!("panel-title"),
            "description": "Opens the panel. For the user only.",
            "inputSchema": { "type": "object", "properties": {} },
            "annotations": { "readOnlyHint": true },
            "_meta": {
                "ui": { "resourceUri": URI, "visibility": ["app"], "entrypoints": entrypoints },
                "openai/ui": { "entrypoints": entrypoints },
            },
        }),
        json!({
            "name": CALL_TOOL,
            "description": "Carries the panel's requests. For the user only.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "request": { "type": "object" },
                    "offset": { "type": "integer", "minimum": 0 },
                },
                "required": ["request"],
            },
            "annotations": { "openWorldHint": false },
            "_meta": { "ui": { "visibility": ["app"] } },
        }),
    ]
}

/// Returns the panel's entry for `resources/list`.
pub fn resource() -> Value {
    let ui = json!({
        "csp": { "connectDomains": [], "resourceDomains": [] },
        "permissions": { "clipboardWrite": {} },
        "prefersBorder": false,
    });
    json!({ "uri": URI, "name": "panel", "mimeType": MEDIA_TYPE, "_meta": { "ui": ui } })
}

/// Returns the panel's page for `resources/read`.
pub fn contents() -> Value {
    json!({ "uri": URI, "mimeType": MEDIA_TYPE, "text": panel::page(), "_meta": resource()["_meta"] })
}

/// Carries one request of the panel's. The answer is JSON text in `_meta`, which no host shows to a
/// model. A long answer comes in pieces, and `next` is the offset of the following one.
pub fn call(daemon: &Daemon, thread: Option<&str>, arguments: &Value) -> Value {
    let meta = match panel::call(daemon, &arguments["request"], thread) {
        Ok(answer) => {
            let text = answer.get();
            let start =
                text.floor_char_boundary(arguments["offset"].as_u64().unwrap_or(0) as usize);
            let end = text.floor_char_boundary(start + MAX_PIECE);
            let next = if end < text.len() { Some(end) } else { None };
            json!({ "cam/answer": { "piece": text[start..end], "next": next } })
        }
        Err(failure) => json!({ "cam/failure": failure }),
    };
    json!({ "content": [], "_meta": meta })
}
