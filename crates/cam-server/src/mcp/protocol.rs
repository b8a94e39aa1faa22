//! JSON-RPC and the MCP methods, for the revisions with `initialize` and the one without. Messages
//! in, replies out.

use cam_engine::tools::{self, CallSender};
use serde_json::{Value, json};

use super::{
    app,
    client::{APPS_EXTENSION, CallMeta, McpClient},
};
use crate::daemon::Daemon;

/// Each request names this revision and the client's capabilities.
pub const STATELESS: &str = "2026-07-28";
/// These begin with `initialize`. Newest first.
const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The member of a stateless request's `_meta` that has the client's capabilities.
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

// The error codes of JSON-RPC and of MCP.
const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
pub const HEADER_MISMATCH: i32 = -32020;
pub const UNSUPPORTED_VERSION: i32 = -32022;

/// Answers the messages of one client.
pub struct Responder<'a> {
    /// The engine, or why it cannot be reached. Everything but a tool call is answered without it.
    pub daemon: Result<&'a Daemon, &'a str>,
    pub client: &'a McpClient,
    /// The key of the `cam run` that started the agent.
    pub run: Option<String>,
}

impl Responder<'_> {
    /// Returns the reply to a message or to a batch, which one revision allows. A notification gets
    /// no reply.
    pub fn answer(&self, message: &Value) -> Option<Value> {
        let batch = match message {
            Value::Array(batch) if !batch.is_empty() => batch,
            _ => return self.answer_one(message),
        };
        let replies: Vec<_> = batch
            .iter()
            .filter_map(|message| self.answer_one(message))
            .collect();
        if replies.is_empty() {
            return None;
        }
        Some(replies.into())
    }

    fn answer_one(&self, message: &Value) -> Option<Value> {
        let Some(method) = message["method"].as_str() else {
            return Some(reply(
                &message["id"],
                Err(error(INVALID_REQUEST, "The message names no method")),
            ));
        };
        let id = message.get("id")?;
        let params = &message["params"];
        let outcome = match version_of(message) {
            None => self.perform(method, params),
            // That revision has dropped these two.
            Some(STATELESS) if matches!(method, "initialize" | "ping") => {
                Err(error(METHOD_NOT_FOUND, "Method not found"))
            }
            Some(STATELESS) => self
                .perform(method, params)
                .map(|result| as_stateless(method, result)),
            Some(other) => Err(unsupported_version(other)),
        };
        Some(reply(id, outcome))
    }

    fn perform(&self, method: &str, params: &Value) -> Result<Value, Value> {
        let apps = self.client.apps;
        Ok(match method {
            "initialize" => {
                let wanted = WITH_HANDSHAKE
                    .into_iter()
                    .find(|version| params["protocolVersion"] == *version);
                let version = wanted.unwrap_or(WITH_HANDSHAKE[0]);
                json!({
                    "protocolVersion": version,
                    "capabilities": self.capabilities(),
                    "serverInfo": server_info(),
                })
            }
            "server/discover" => {
                json!({ "supportedVersions": versions(), "capabilities": self.capabilities() })
            }
            "ping" => json!({}),
            "tools/list" => {
                let mut tools = tools::definitions();
                if apps {
                    tools.extend(app::tools());
                }
                json!({ "tools": tools })
            }
            "tools/call" => self.call_tool(params)?,
            "resources/list" if apps => json!({ "resources": [app::resource()] }),
            "resources/list" => json!({ "resources": [] }),
            "resources/templates/list" => json!({ "resourceTemplates": [] }),
            "resources/read" if apps && params["uri"] == app::URI => {
                json!({ "contents": [app::contents()] })
            }
            "resources/read" => return Err(error(INVALID_PARAMS, "No such resource")),
            _ => return Err(error(METHOD_NOT_FOUND, "Method not found")),
        })
    }

    /// Agents give their model tools for any server with resources, and those cost tokens in every
    /// request.
    fn capabilities(&self) -> Value {
        if !self.client.apps {
            return json!({ "tools": {} });
        }
        json!({
            "tools": {},
            "resources": {},
            "extensions": { APPS_EXTENSION: { "mimeTypes": [app::MEDIA_TYPE] } },
        })
    }

    fn call_tool(&self, params: &Value) -> Result<Value, Value> {
        let name = params["name"]
            .as_str()
            .ok_or_else(|| error(INVALID_PARAMS, "The call names no tool"))?;
        let arguments = &params["arguments"];
        let meta = CallMeta(&params["_meta"]);
        if app::has_tool(name) && (!self.client.apps || meta.is_from_model()) {
            return Ok(tool_error(
                "Only the user can use the panel. Ask them to make the change.",
            ));
        }
        if name == app::OPEN_TOOL {
            return Ok(json!({ "content": [] }));
        }
        let daemon = match self.daemon {
            Ok(daemon) => daemon,
            Err(cause) => return Ok(tool_error(&format!("cam's engine is not running: {cause}"))),
        };
        if name == app::CALL_TOOL {
            return Ok(app::call(daemon, meta.thread(), arguments));
        }
        let sender = CallSender {
            thread: meta.thread().map(str::to_owned),
            call_id: meta.call_id().map(str::to_owned),
            run: self.run.clone(),
            ..CallSender::default()
        };
        Ok(daemon.engine.call_tool(&sender, name, arguments))
    }
}

/// Parses a message. The error is the reply to send.
pub fn parse(bytes: &[u8]) -> Result<Value, Value> {
    serde_json::from_slice(bytes).map_err(|cause| unreadable(&cause.to_string()))
}

/// Returns the reply to input that is no message at all.
pub fn unreadable(cause: &str) -> Value {
    reply(&Value::Null, Err(error(PARSE_ERROR, cause)))
}

fn as_stateless(method: &str, mut result: Value) -> Value {
    result["resultType"] = "complete".into();
    result["_meta"]["io.modelcontextprotocol/serverInfo"] = server_info();
    if method != "tools/call" {
        // Lists differ by client, and change with an upgrade.
        result["ttlMs"] = 0.into();
        result["cacheScope"] = "private".into();
    }
    result
}

/// Returns the revision that a message names, which only a stateless one does.
pub fn version_of(message: &Value) -> Option<&str> {
    message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str()
}

/// Returns the error for a revision that this server does not speak.
pub fn unsupported_version(requested: &str) -> Value {
    let mut error = error(UNSUPPORTED_VERSION, "Unsupported protocol version");
    error["data"] = json!({ "supported": versions(), "requested": requested });
    error
}

/// Returns the revisions that this server speaks, newest first.
pub fn versions() -> Vec<&'static str> {
    [STATELESS].into_iter().chain(WITH_HANDSHAKE).collect()
}

fn server_info() -> Value {
    json!({
        "name": "cam",
        "title": "Context Attachment Manager",
        "version": env!("CARGO_PKG_VERSION"),
    })
}

fn tool_error(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }], "isError": true })
}

/// Returns a JSON-RPC error.
pub fn error(code: i32, message: &str) -> Value {
    json!({ "code": code, "message": message })
}

/// Returns an error reply that gives `cause`, or `None` if `message` is a notification.
pub fn refusal(message: &Value, cause: &str) -> Option<Value> {
    // Codex shows the cause only if it first learns that it must use `initialize`.
    let code = if message["method"] == "server/discover" {
        METHOD_NOT_FOUND
    } else {
        INTERNAL_ERROR
    };
    Some(reply(message.get("id")?, Err(error(code, cause))))
}

/// Returns the reply to the request with this `id`.
pub fn reply(id: &Value, outcome: Result<Value, Value>) -> Value {
    let (key, value) = match outcome {
        Ok(result) => ("result", result),
        Err(error) => ("error", error),
    };
    // Assigned rather than written into `json!`, which would copy the images.
    let mut reply = json!({ "jsonrpc": "2.0", "id": id });
    reply[key] = value;
    reply
}
