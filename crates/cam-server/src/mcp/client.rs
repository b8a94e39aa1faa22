//! Who is calling: the client program, and for a tool call the thread and whether the model made
//! it.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::protocol::CAPABILITIES_KEY;

/// The capability by which a client says that it can show an MCP App.
pub const APPS_EXTENSION: &str = "io.modelcontextprotocol/ui";
/// The header that carries [`McpClient::session`].
pub const SESSION_HEADER: &str = "mcp-session-id";

/// Codex hides app-only tools from its model, but does not announce MCP Apps on each connection
/// that lists them.
const CODEX: &str = "codex-mcp-client";
/// In characters. The name travels in a header.
const MAX_NAME: usize = 100;

/// The program at the other end of an MCP connection.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct McpClient {
    /// The name that it gave for itself.
    pub name: Option<String>,
    /// Whether it can show the panel, and so keeps the panel's tools from its model.
    pub apps: bool,
}

impl McpClient {
    /// Reads the client from a message that introduces it. `initialize` does, and so does every
    /// request of the revisions that have no `initialize`.
    pub fn introduced_by(message: &Value) -> Option<Self> {
        let params = &message["params"];
        let (info, capabilities) = if message["method"] == "initialize" {
            (&params["clientInfo"], &params["capabilities"])
        } else {
            let meta = &params["_meta"];
            (
                &meta["io.modelcontextprotocol/clientInfo"],
                meta.get(CAPABILITIES_KEY)?,
            )
        };
        let name = info["name"].as_str();
        Some(Self {
            name: name.map(|name| name.chars().take(MAX_NAME).collect()),
            apps: name == Some(CODEX) || capabilities["extensions"].get(APPS_EXTENSION).is_some(),
        })
    }

    /// Returns a session id that encodes all of `self`, so that the engine need not remember it.
    pub fn session(&self) -> String {
        URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).expect("plain data"))
    }

    /// Decodes what [`Self::session`] made.
    pub fn from_session(session: &str) -> Option<Self> {
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(session).ok()?).ok()
    }
}

/// The `_meta` of a tool call.
pub struct CallMeta<'a>(pub &'a Value);

impl CallMeta<'_> {
    /// Returns the id of the Codex thread that the call belongs to.
    pub fn thread(&self) -> Option<&str> {
        self.0["threadId"].as_str()
    }

    /// Returns the id that the model's provider gave the tool call.
    pub fn call_id(&self) -> Option<&str> {
        self.0["claudecode/toolUseId"]
            .as_str()
            .or(self.0["callId"].as_str())
    }

    /// Returns whether the model made the call, and not the panel.
    pub fn is_from_model(&self) -> bool {
        self.call_id().is_some() || self.0.get("x-codex-turn-metadata").is_some()
    }
}
