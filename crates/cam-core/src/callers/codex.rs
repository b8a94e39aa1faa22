//! Codex says who it is in a string of JSON, in the body and in a header.

use cam_api::Relation;

use super::{Caller, Headers, Purpose};
use crate::{
    json::Json,
    view::{Role, View},
};

const METADATA: &str = "x-codex-turn-metadata";

pub(super) fn read(caller: &mut Caller, headers: Headers<'_>, view: &View<'_>) {
    // On a WebSocket the header describes only the first frame.
    let in_body =
        Some(view.root.get("client_metadata").get(METADATA)).filter(|text| text.is_string());
    let Some(text) = in_body
        .map(|text| text.text().into_owned())
        .or_else(|| headers(METADATA))
    else {
        return;
    };
    let Ok(json) = Json::parse(text.as_bytes()) else {
        return;
    };
    let field = |name| Some(json.root().get(name).word()).filter(|value| !value.is_empty());
    let Some(thread) = field("thread_id")
        .map(str::to_owned)
        .or_else(|| headers("thread-id"))
    else {
        return;
    };

    let source = field("thread_source").unwrap_or_default();
    let forked = field("forked_from_thread_id").map(|parent| {
        // An ephemeral fork shares its parent's cache key.
        let ephemeral = view.root.get("prompt_cache_key").word() == parent;
        let aside = ephemeral || matches!(source, "tui_side_chat" | "thread_sample");
        (
            parent.to_owned(),
            if aside {
                Relation::SideChat
            } else {
                Relation::Fork
            },
        )
    });
    caller.agent = "codex".to_owned();
    caller.conversation = Some(thread);
    caller.parent = field("parent_thread_id")
        .map(|parent| (parent.to_owned(), Relation::Subagent))
        .or(forked);
    caller.purpose = match field("request_kind") {
        _ if matches!(source, "thread_title" | "thread_sample") => Purpose::Side,
        Some("turn") => Purpose::Turn,
        Some("compaction") => Purpose::Compaction,
        Some(_) => Purpose::Side,
        None => caller.purpose,
    };
    caller.hides_notes = headers("originator").as_deref() != Some("codex_exec");
    let mut instructions = view
        .messages
        .iter()
        .filter(|message| message.role == Role::System);
    caller.scripted_tool = instructions.any(|message| message.content.contains("mcp__cam:"));
}
