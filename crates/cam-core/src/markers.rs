//! The fixed texts by which agents mark what they put into the user's role themselves.

use crate::json::Value;

/// Context, notifications and labels: not the user's words, and so no prompt.
const BOILERPLATE: &[&str] = &[
    // Claude Code and Qwen Code
    "<system-reminder>",
    "<local-command-",
    "<task-notification>",
    "[Image: source:",
    "[Image: original",
    "[Request interrupted",
    "Tool loaded.",
    "\\n--- Content from referenced files",
    "\\n--- End of content",
    "\\nContent from ",
    "Image overview: ",
    "Recently accessed file (full current content embedded)",
    "The following files were recently accessed before context was compacted",
    // Codex
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<subagent_notification>",
    "<image name=",
    "<image>",
    "</image>",
    // OpenCode
    "Called the Read tool with the following input",
    "Image read successfully",
    "PDF read successfully",
    "What did we do so far?",
    "Continue if you have next steps",
    // Gemini CLI
    "<session_context>",
    "<state_snapshot>",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context as a JSON object",
    "Here is a summary of changes in the user's editor context",
    "System: Potential loop detected",
];

/// After these, a prompt starts a turn even though the model was still at work.
const INTERRUPTS: &[&str] = &[
    "[Request interrupted",
    "<turn_aborted>",
    "<fork-boilerplate>",
];

/// The only text of a user message that carries a tool's images, where the tool's own message cannot.
const CARRIERS: &[&str] = &[
    "Attached media from tool result:",
    "(attached media from previous tool call)",
    "Attached image(s) from tool result:",
];

/// Precedes images that the agent repeats from earlier in the conversation.
const ECHOES: &[&str] = &[
    "Recent visual snapshots preserved from before",
    "Images read earlier in this session",
];

/// Stands where the agent took an image out.
const PRUNED: &[&str] = &["[media removed: ", "<system-reminder>\\n[media removed: "];

const SUMMARIES: &[&str] = &[
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "The conversation history before this point was compacted",
];

const COMPACTION_PROMPTS: &[&str] = &[
    "CRITICAL: Respond with TEXT ONLY.",
    "You are performing a CONTEXT CHECKPOINT COMPACTION",
    "You are the component that summarizes",
    "First, reason in your <analysis> block",
];

const SIDE_PROMPTS: &[&str] = &[
    "[SUGGESTION MODE:",
    "<system-reminder>This is a side question",
    "The user stepped away and is coming back",
];

/// What precedes the project folder in each agent's context, as JSON spells it.
pub const FOLDERS: &[&str] = &[
    "<cwd>",
    "orking directory: ",
    "working in the directory: ",
    "Workspace Directories:**\\n  - ",
];

fn starts(text: Value<'_>, markers: &[&str]) -> bool {
    let raw = text.raw();
    markers
        .iter()
        .any(|marker| raw.starts_with(marker.as_bytes()))
}

/// Whether the user wrote this.
pub fn is_users(text: Value<'_>) -> bool {
    let is_marked = [BOILERPLATE, CARRIERS, ECHOES, PRUNED, SUMMARIES]
        .iter()
        .any(|markers| starts(text, markers));
    !(text.raw().is_empty() || is_marked || is_caption(text))
}

/// Codex desktop's line before the picture of a comment. A user's prompt may begin with the same words.
fn is_caption(text: Value<'_>) -> bool {
    starts(text, &["The next image "]) && text.contains(" Comment ")
}

pub fn is_interrupt(text: Value<'_>) -> bool {
    starts(text, INTERRUPTS)
}

pub fn is_carrier(text: Value<'_>) -> bool {
    CARRIERS.contains(&text.word())
}

pub fn is_echo(text: Value<'_>) -> bool {
    starts(text, ECHOES)
}

pub fn is_pruned(text: Value<'_>) -> bool {
    starts(text, PRUNED)
}

pub fn is_summary(text: Value<'_>) -> bool {
    starts(text, SUMMARIES)
}

/// OpenCode's summary is the reply to this.
pub fn asks_for_summary(text: Value<'_>) -> bool {
    text.raw() == b"What did we do so far?"
}

/// The summary that Gemini CLI and Qwen Code have the model write.
pub fn has_snapshot(text: Value<'_>) -> bool {
    text.contains("</state_snapshot>")
}

pub fn is_compaction_prompt(text: Value<'_>) -> bool {
    starts(text, COMPACTION_PROMPTS)
}

pub fn is_side_prompt(text: Value<'_>) -> bool {
    starts(text, SIDE_PROMPTS)
}

/// Codex puts an upload between these two.
pub fn wraps_image(before: Value<'_>, after: Value<'_>) -> bool {
    before.raw().starts_with(b"<image") && after.raw() == b"</image>"
}
