//! Gemini CLI names no conversation. A subagent belongs to the one in its process that is waiting for a subagent.

use super::Caller;
use crate::{hash::fold, view::View};

/// The tool that starts a subagent, and the one that only a subagent has.
const INVOKE: &str = "invoke_agent";
const COMPLETE: &str = "\"complete_task\"";

/// The signature under which a call that starts a subagent is remembered.
pub fn delegation(tool: &str) -> Option<u64> {
    (tool == INVOKE).then(|| fold(0, INVOKE))
}

/// For a subagent's request, the signature of the call that its parent is waiting on.
pub fn delegated(caller: &Caller, view: &View<'_>) -> Option<u64> {
    let is_subagent = caller.agent == "gemini"
        && caller.run.is_some()
        && view.tools.iter().any(|list| list.contains(COMPLETE));
    delegation(INVOKE).filter(|_| is_subagent)
}
