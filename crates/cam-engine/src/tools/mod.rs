//! The model's two tools. They only read, and only within the family of the conversation that calls.

mod arguments;
mod view;

use std::collections::BTreeSet;

use cam_api::AttachmentId;
use cam_core::{
    hash::fold,
    ledger::Ledger,
    reply::Call,
    say,
    wording::{FIND_TOOL, VIEW_TOOL, Wording, quoted},
};
use cam_store::{Conversation, Db, Found, Store};
use serde_json::{Value, json};

use super::Engine;

const MAX_MATCHES: usize = 12;

/// What an MCP call says of who makes it.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// Codex's `threadId`.
    pub thread: Option<String>,
    /// The provider's id of the tool call.
    pub call_id: Option<String>,
    /// The key of the `cam run` that started the agent.
    pub run: Option<String>,
}

/// As `tools/list` has them.
pub fn definitions() -> Vec<Value> {
    let tool = |name: &str, description: &str, properties: Value, required: &str| {
        json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": properties, "required": [required]},
            "annotations": {"readOnlyHint": true, "openWorldHint": false},
            "_meta": {"anthropic/alwaysLoad": true},
        })
    };
    let view = json!({
        "ids": {"type": "array", "items": {"type": "string"}},
        "region": {"type": "array", "items": {"type": "integer"}, "description": "[x,y,width,height] to see in full detail"},
        "pages": {"type": "string", "description": "Of a PDF: 2-4,9"},
        "overview": {"type": "boolean", "description": "One contact sheet of many; ids may be empty"},
        "save": {"type": "boolean", "description": "Return file paths"},
    });
    vec![
        tool(
            VIEW_TOOL,
            "See this conversation's images and PDFs by ID (IMG-001).",
            view,
            "ids",
        ),
        tool(
            FIND_TOOL,
            "Search this conversation's earlier images.",
            json!({"query": {"type": "string"}}),
            "query",
        ),
    ]
}

/// A key by which a call of one of our tools in a reply is known again when it reaches us without an id.
pub(super) fn signature_of(call: &Call) -> Option<u64> {
    let tool = [VIEW_TOOL, FIND_TOOL]
        .into_iter()
        .find(|tool| call.name.ends_with(tool))?;
    Some(signature(
        tool,
        &serde_json::from_str(&call.arguments).unwrap_or_default(),
    ))
}

/// Of the main argument alone, since agents add others and convert types.
fn signature(tool: &str, arguments: &Value) -> u64 {
    let main = if tool == VIEW_TOOL {
        format!("{:?}", arguments::ids(&arguments["ids"]))
    } else {
        arguments["query"].to_string()
    };
    fold(fold(0, tool), main)
}

/// Why a call has no answer.
enum Error {
    /// For the model.
    Advice(String),
    Store,
}

impl From<cam_store::Error> for Error {
    fn from(_: cam_store::Error) -> Self {
        Self::Store
    }
}

impl Engine {
    /// Answers with an MCP tool result.
    pub fn call_tool(&self, origin: &Origin, name: &str, arguments: &Value) -> Value {
        let advice = match self.run_tool(origin, name, arguments) {
            Ok(content) => return json!({"content": content}),
            Err(Error::Advice(advice)) => advice,
            Err(Error::Store) => say!(self.wording().0, "tool-no-store"),
        };
        json!({"content": [text(advice)], "isError": true})
    }

    fn run_tool(
        &self,
        origin: &Origin,
        name: &str,
        arguments: &Value,
    ) -> Result<Vec<Value>, Error> {
        let wording = self.wording();
        if ![VIEW_TOOL, FIND_TOOL].contains(&name) {
            return Err(Error::Advice(say!(
                wording.0,
                "tool-unknown",
                name = quoted(name, 20)
            )));
        }
        let store = self.store().map_err(|_| Error::Store)?;
        let signature = signature(name, arguments);
        let caller = store.read(|db| match &origin.thread {
            Some(thread) => db.named(thread),
            None => db.caller(origin.call_id.as_deref(), signature, origin.run.as_deref()),
        })?;
        let conversation =
            caller.ok_or_else(|| Error::Advice(say!(wording.0, "tool-no-caller")))?;
        self.try_write(&store, |db| db.serve_call(conversation.key, signature));
        if name == VIEW_TOOL {
            view::answer(&store, &conversation, wording, arguments)
        } else {
            find(&store, &conversation, wording, arguments)
        }
    }
}

fn find(
    store: &Store,
    conversation: &Conversation,
    wording: &Wording,
    arguments: &Value,
) -> Result<Vec<Value>, Error> {
    let Some(query) = arguments["query"].as_str() else {
        return Err(Error::Advice(say!(
            wording.0,
            "tool-bad-argument",
            name = "query",
            example = "\"red coat\""
        )));
    };
    let answer = store.read(|db| {
        let unchecked = unchecked(db, conversation, &db.ledger(conversation.key)?)?;
        let line = |found: &Found| match unchecked.contains(&found.entry.id) {
            true => format!(
                "{} {}",
                found.entry.id,
                say!(wording.0, "tool-found-unchecked")
            ),
            false => wording.search_line(&found.entry),
        };
        let lines: Vec<_> = db
            .search(query, Some(conversation.family), MAX_MATCHES)?
            .iter()
            .map(line)
            .collect();
        Ok(match lines.is_empty() {
            true => say!(
                wording.0,
                "tool-found-nothing",
                count = db.catalog(conversation.family)?.entries.len()
            ),
            false => format!("{}\n{}", say!(wording.0, "tool-found"), lines.join("\n")),
        })
    })?;
    Ok(vec![text(answer)])
}

/// What neither tool may show. A child may see again what the user has since sent to its parent.
fn unchecked(
    db: &Db<'_>,
    conversation: &Conversation,
    ledger: &Ledger,
) -> cam_store::Result<BTreeSet<AttachmentId>> {
    let rules = conversation.rules();
    let own = ledger.unchecked(&rules);
    Ok(if conversation.is_child() {
        &own & &db.ledger(conversation.owner)?.unchecked(&rules)
    } else {
        own
    })
}

fn text(text: String) -> Value {
    json!({"type": "text", "text": text})
}
