//! The model's two tools. They reach only the family of the conversation that calls, and the
//! library of its project.

mod arguments;
mod fetch;
mod library;
mod reply;
mod search;
mod text;

pub use cam_core::tool_calls::CallSender;
use cam_core::{
    exchange::Settings,
    say,
    storage::{CallRows, StoreError},
    strings::Strings,
    tool_calls::{TICKET_PREFIX, call_key, find_caller, ticket_in},
    units::Tokens,
    wording::{FETCH_TOOL, SEARCH_TOOL, quoted},
};
use serde_json::{Value, json};

use crate::Engine;

/// Returns the tools' definitions, as `tools/list` gives them.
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
    let fetch_properties = json!({
        "ids": {"type": "array", "items": {"type": "string"}},
        "region": {"type": "array", "items": {"type": "integer"}, "description": "[x,y,width,height] to see in full detail"},
        "pages": {"type": "string", "description": "Of a PDF: 2-4,9"},
        "overview": {"type": "boolean", "description": "One contact sheet of many; ids may be empty"},
        "text": {"type": "boolean", "description": "Only the text, by OCR"},
        "save": {"type": "boolean", "description": "Return file paths"},
    });
    vec![
        tool(
            FETCH_TOOL,
            "See this conversation's images and PDFs by ID (IMG-001).",
            fetch_properties,
            "ids",
        ),
        tool(
            SEARCH_TOOL,
            "Search this conversation's earlier images and the project's library.",
            json!({"query": {"type": "string"}}),
            "query",
        ),
    ]
}

/// Why a call has no answer.
enum Error {
    /// The text tells the model what to do instead.
    Advice(String),
    Store,
}

impl From<StoreError> for Error {
    fn from(_: StoreError) -> Self {
        Self::Store
    }
}

impl Engine {
    /// Runs one of the model's tools, and returns an MCP tool result.
    pub fn call_tool(&self, sender: &CallSender, name: &str, arguments: &Value) -> Value {
        let config = self.config();
        let settings = config.for_requests();
        let advice = match self.run_tool(sender, name, arguments, settings) {
            // This spares the copy of the images that `json!` would make.
            Ok(content) => return Value::from_iter([("content", content)]),
            Err(Error::Advice(advice)) => advice,
            Err(Error::Store) => say!(settings.wording.strings, "tool-no-store"),
        };
        json!({"content": [text_block(advice)], "isError": true})
    }

    fn run_tool(
        &self,
        sender: &CallSender,
        name: &str,
        arguments: &Value,
        settings: Settings<'_>,
    ) -> Result<Vec<Value>, Error> {
        let strings = &settings.wording.strings;
        if name != FETCH_TOOL && name != SEARCH_TOOL {
            return Err(Error::Advice(say!(
                strings,
                "tool-unknown",
                name = quoted(name, Tokens(20))
            )));
        }
        let store = self.store.get()?;
        let key = call_key(name, arguments);
        let ticket = ticket_in(arguments);
        let sender = CallSender {
            has_ticket: ticket.is_some(),
            ..sender.clone()
        };
        let Some(conversation) = store
            .database
            .read(|rows| find_caller(rows, &sender, key))?
        else {
            return Err(Error::Advice(advise_unknown_caller(strings, name, &sender)));
        };
        // A call that has arrived no longer stands in the way of another conversation's.
        _ = store
            .database
            .write(|rows| rows.serve_call(conversation.key, key));
        if name == FETCH_TOOL {
            fetch::answer(
                &self.recognition,
                &store,
                &conversation,
                settings,
                arguments,
            )
        } else {
            search::answer(&store, &conversation, settings.wording, arguments, ticket)
        }
    }
}

fn advise_unknown_caller(strings: &Strings, tool: &str, sender: &CallSender) -> String {
    // A ticket helps only where the call is told from others by its arguments.
    if sender.has_ticket || sender.thread.is_some() || sender.call_id.is_some() {
        return say!(strings, "tool-no-caller");
    }
    let random = getrandom::u32().expect("the system's random numbers");
    let argument = if tool == FETCH_TOOL { "ids" } else { "query" };
    let ticket = format!("{TICKET_PREFIX}{random:08x}");
    say!(
        strings,
        "tool-needs-ticket",
        ticket = ticket,
        argument = argument
    )
}

fn text_block(text: String) -> Value {
    json!({"type": "text", "text": text})
}
