//! Finds out which conversation a call of one of our tools comes from.
//!
//! An MCP call often names no conversation. But the engine has just relayed the reply in which the
//! model made that call, so it remembers each such call and recognises it when it arrives.
//!
//! If that leaves a doubt, the caller is given a ticket to repeat its call with. Only its own model
//! reads the ticket, so the repeated call is unlike any other.

use cam_api::AttachmentId;
use serde_json::Value;

use crate::{
    hash::fold,
    keys::{CallKey, ConversationKey},
    pattern::pattern,
    reply::ToolCall,
    state::Conversation,
    storage::{AwaitedCall, Result, Transaction},
    units::Timestamp,
    wording::{FETCH_TOOL, SEARCH_TOOL},
};

/// The most IDs or pages that one call may name.
pub const MAX_NAMED: usize = 2000;

/// A ticket is this, and then some letters or digits.
pub const TICKET_PREFIX: &str = "cam-ticket-";
/// Stands for the conversations whose replies are not read.
const UNSEEN: ConversationKey = ConversationKey(0);

/// What an MCP call says about who makes it.
#[derive(Debug, Clone, Default)]
pub struct CallSender {
    /// The id of the conversation, which Codex gives.
    pub thread: Option<String>,
    /// The provider's id for the tool call.
    pub call_id: Option<String>,
    /// The key of the `cam run` that started the agent.
    pub run: Option<String>,
    /// Whether the call's arguments hold a ticket.
    pub has_ticket: bool,
}

/// Returns the one conversation that a call can come from. It never guesses between two.
pub fn find_caller(
    rows: &dyn Transaction,
    sender: &CallSender,
    key: CallKey,
) -> Result<Option<Conversation>> {
    if let Some(thread) = &sender.thread {
        return rows.conversation_named(thread);
    }
    let may_be_unseen = sender.run.is_none() && !sender.has_ticket && key != subagent_call_key();
    let mut callers = match &sender.call_id {
        Some(id) => rows.callers_by_id(id)?,
        None if may_be_unseen && rows.is_awaited_without_run(unseen_call_key())? => Vec::new(),
        None => rows.callers_by_key(key, sender.run.as_deref())?,
    };
    // Those that follow one selection would get the same answer.
    callers.dedup_by_key(|caller| caller.owner);
    if callers.len() > 1 {
        return Ok(None);
    }
    Ok(callers.pop())
}

/// Notes that a reply will not be read, so that any call from outside a run may be one of its own.
pub(crate) fn await_unseen_calls(rows: &dyn Transaction, now: Timestamp) -> Result<()> {
    let call = AwaitedCall {
        id: "",
        key: unseen_call_key(),
        run: None,
    };
    rows.end_calls(UNSEEN)?;
    rows.await_call(UNSEEN, call, now)
}

fn unseen_call_key() -> CallKey {
    CallKey(fold(0, "unseen"))
}

/// Returns the ticket that stands anywhere in a call's arguments.
pub fn ticket_in(arguments: &Value) -> Option<String> {
    let ticket = pattern!(&format!("{TICKET_PREFIX}[0-9a-z]+"));
    Some(ticket.find(&arguments.to_string())?.as_str().to_owned())
}

/// Returns the key of a call in a reply, if it is a call of one of our tools.
pub(crate) fn key_of_reply_call(call: &ToolCall) -> Option<CallKey> {
    // Each agent puts a prefix of its own before the name.
    let tool = [FETCH_TOOL, SEARCH_TOOL]
        .into_iter()
        .find(|tool| call.name.ends_with(tool))?;
    let arguments = serde_json::from_str(&call.arguments).unwrap_or_default();
    Some(call_key(tool, &arguments))
}

/// Returns the key of a call. Only the main argument counts, since agents add others and convert types.
pub fn call_key(tool: &str, arguments: &Value) -> CallKey {
    let mut key = fold(0, tool);
    if tool == FETCH_TOOL {
        for id in read_ids(&arguments["ids"]).unwrap_or_default() {
            key = fold(key, id.to_string());
        }
    } else {
        key = fold(key, arguments["query"].to_string());
    }
    if let Some(ticket) = ticket_in(arguments) {
        key = fold(key, ticket);
    }
    CallKey(key)
}

/// Returns the key under which a call is remembered that starts a subagent which names no parent.
pub(crate) fn subagent_call_key() -> CallKey {
    CallKey(fold(0, "subagent"))
}

/// Reads a list of IDs as models really write it, and drops repeats. `IMG-001~IMG-009` is a range.
pub fn read_ids(value: &Value) -> Option<Vec<AttachmentId>> {
    let mut ids = Vec::new();
    for item in read_list(value) {
        if item.starts_with(TICKET_PREFIX) {
            continue;
        }
        let range = item.split_once('~').or(item.split_once(".."));
        let (first, last) = range.unwrap_or((&item, &item));
        let first: AttachmentId = first.parse().ok()?;
        for id in first
            .through(last.parse().ok()?)
            .take(MAX_NAMED - ids.len())
        {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
    }
    Some(ids)
}

/// Returns the items of a list, or of a string that spells one.
pub fn read_list(value: &Value) -> Vec<String> {
    let text = match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    text.split([',', '，', '[', ']', '"', '\''])
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}
