//! Claude Code names its session in a header. Its forks name no parent, except in a summary.

use cam_api::Relation;

use super::{Caller, Headers, Purpose};
use crate::{markers, view::View};

const UUID_LENGTH: usize = 36;

pub(super) fn read(caller: &mut Caller, headers: Headers<'_>, view: &View<'_>) {
    let Some(session) = headers("x-claude-code-session-id") else {
        return;
    };
    let subagent = |header| headers(header).map(|agent| format!("{agent}@{session}"));
    caller.agent = "claude".to_owned();
    caller.parent = match subagent("x-claude-code-agent-id") {
        Some(_) => Some((
            subagent("x-claude-code-parent-agent-id").unwrap_or(session.clone()),
            Relation::Subagent,
        )),
        None => compacted_session(view).map(|parent| (parent, Relation::Fork)),
    };
    caller.conversation = subagent("x-claude-code-agent-id").or(Some(session));
    caller.purpose = match headers("x-claude-code-request-class").as_deref() {
        Some("compaction") => Purpose::Compaction,
        Some("auxiliary") => Purpose::Side,
        Some(_) => Purpose::Turn,
        None => caller.purpose,
    };
    // The terminal prints a note as it is.
    caller.hides_notes = headers("user-agent").is_some_and(|agent| agent.contains("desktop"));
}

/// The summary ends with the path of the transcript, which is named after the session.
fn compacted_session(view: &View<'_>) -> Option<String> {
    let summary = view
        .messages
        .first()?
        .texts()
        .find(|&text| markers::is_summary(text))?
        .raw();
    let end = memchr::memmem::rfind(summary, b".jsonl")?;
    let name = str::from_utf8(summary.get(end.checked_sub(UUID_LENGTH)?..end)?).ok()?;
    name.bytes()
        .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        .then(|| name.to_owned())
}
