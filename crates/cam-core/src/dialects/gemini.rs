//! Gemini CLI. It names no conversation, so a subagent belongs to the conversation in its process
//! that is waiting for one.

use super::{Caller, Dialect, Markers, RequestKind, TextKind};
use crate::{
    formats::Format,
    hash::fold,
    history::{Summary, UploadOrigin},
    keys::SummaryKey,
    pattern::pattern,
    request::{BlockIndex, ParsedRequest, RequestHead, Role},
};

const SNAPSHOT_START: &str = "<state_snapshot>";
const SNAPSHOT_END: &str = "</state_snapshot>";

pub struct GeminiCli;

impl Dialect for GeminiCli {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn is_user_agent(&self, user_agent: &str) -> bool {
        user_agent.starts_with("GeminiCLI")
    }

    fn markers(&self) -> Markers {
        use TextKind::*;
        &[
            ("<session_context>", Context),
            (SNAPSHOT_START, Context),
            ("\\n--- Content from referenced files", Context),
            ("\\nContent from ", Context),
            ("\\n--- End of content", Context),
            (
                "This is the Gemini CLI. We are setting up the context",
                Context,
            ),
            (
                "Here is the user's editor context as a JSON object",
                Context,
            ),
            (
                "Here is a summary of changes in the user's editor context",
                Context,
            ),
            ("System: Potential loop detected", Context),
        ]
    }

    fn identify(&self, caller: &mut Caller, head: &RequestHead, request: &ParsedRequest<'_>) {
        // It streams its turns and nothing else.
        if request.format == Format::Gemini && head.path.ends_with(":generateContent") {
            let mut last_texts = request
                .messages
                .last()
                .into_iter()
                .flat_map(|last| last.texts());
            caller.kind = if last_texts.any(|text| text.contains(SNAPSHOT_START)) {
                RequestKind::Compaction
            } else {
                RequestKind::Side
            };
        }
        // Only a subagent has this tool.
        caller.is_unnamed_subagent =
            caller.run.is_some() && request.tools_mention("\"complete_task\"");
    }

    fn find_summary(&self, request: &ParsedRequest<'_>) -> Option<Summary> {
        find_snapshot(request)
    }

    fn summary_key_of_reply(&self, reply: &str) -> Option<SummaryKey> {
        snapshot_key(reply)
    }

    fn starts_unnamed_subagent(&self, tool: &str) -> bool {
        tool == "invoke_agent"
    }

    fn forks_without_parent(&self) -> bool {
        true
    }

    fn folder_markers(&self) -> &'static [&'static str] {
        &[
            "Workspace Directories:**\\n  - ",
            "working in the directory: ",
        ]
    }

    fn describe_upload(&self, request: &ParsedRequest<'_>, at: BlockIndex) -> UploadOrigin {
        describe_mentioned_file(request, at)
    }
}

/// Finds a summary in the form that Gemini CLI and its descendants have the model write.
pub fn find_snapshot(request: &ParsedRequest<'_>) -> Option<Summary> {
    let (index, first) = request.messages_of(Role::User).next()?;
    if request.messages.get(index + 1)?.role != Role::Assistant {
        return None;
    }
    let text = first.texts().find(|text| text.contains(SNAPSHOT_END))?;
    Some(Summary {
        message: index,
        key: snapshot_key(&text.text())?,
    })
}

/// The key is the same for the model's reply and for the message that the agent makes of it.
pub fn snapshot_key(text: &str) -> Option<SummaryKey> {
    let (_, rest) = text.split_once(SNAPSHOT_START)?;
    let (snapshot, _) = rest.split_once(SNAPSHOT_END)?;
    Some(SummaryKey(fold(0, snapshot.trim())))
}

/// Names a file that the user mentioned with `@`.
pub fn describe_mentioned_file(request: &ParsedRequest<'_>, at: BlockIndex) -> UploadOrigin {
    UploadOrigin::named_nearby(request, at, pattern!(r"(?m)^Content from (.+):$"))
}
