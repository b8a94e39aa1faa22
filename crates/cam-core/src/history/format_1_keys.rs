//! The rule by which the keys in a store of format 1 were made.
//!
//! A key cannot be migrated, since the history that it was made from is not stored. So the
//! conversations of such a store go on with this rule. It is part of that format: never edit it.

use crate::json::Value;

const SKIPPED_OPENINGS: &[&str] = &[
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
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<subagent_notification>",
    "<image name=",
    "<image>",
    "</image>",
    "Called the Read tool with the following input",
    "Image read successfully",
    "PDF read successfully",
    "What did we do so far?",
    "Continue if you have next steps",
    "<session_context>",
    "<state_snapshot>",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context as a JSON object",
    "Here is a summary of changes in the user's editor context",
    "System: Potential loop detected",
    "Attached media from tool result:",
    "(attached media from previous tool call)",
    "Attached image(s) from tool result:",
    "Recent visual snapshots preserved from before",
    "Images read earlier in this session",
    "[media removed: ",
];

/// Returns whether a text in the user's role counts towards a key.
pub fn counts(text: Value<'_>) -> bool {
    let raw = text.raw();
    let is_caption = raw.starts_with(b"The next image ") && text.contains(" Comment ");
    let is_skipped = SKIPPED_OPENINGS
        .iter()
        .any(|opening| raw.starts_with(opening.as_bytes()));
    !raw.is_empty() && !is_caption && !is_skipped
}
