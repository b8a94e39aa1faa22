//! Qwen Code, which descends from Gemini CLI. Its subagents, memory keeper and classifiers all send
//! their session's id, so only their instructions and tools tell them apart.

use cam_api::Relation;

use super::{Caller, Dialect, Markers, RequestKind, TextKind, gemini};
use crate::{
    formats::system_prompt,
    hash::fold,
    history::{Summary, UploadOrigin},
    json::Value,
    keys::SummaryKey,
    request::{BlockIndex, ParsedRequest, RequestHead, Role},
};

const MEMORY_KEEPER: &str = "You are now acting as the managed memory";
const SUBAGENT: &str = "You operate in non-interactive mode: do not ask the user questions";
/// The only tool of a request for a structured answer, such as whether a command is safe.
const ANSWER_TOOL: &str = "\"respond_in_schema\"";

pub struct QwenCode;

impl Dialect for QwenCode {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn is_user_agent(&self, user_agent: &str) -> bool {
        user_agent.starts_with("QwenCode/")
    }

    fn markers(&self) -> Markers {
        use TextKind::*;
        &[
            ("<system-reminder>This is a side question", SidePrompt),
            ("<system-reminder>", Context),
            ("<task-notification>", Context),
            ("<state_snapshot>", Context),
            ("<fork-boilerplate>", ForkedTask),
            ("[SUGGESTION MODE:", SidePrompt),
            ("\\n--- Content from referenced files", Context),
            ("\\nContent from ", Context),
            ("\\n--- End of content", Context),
            ("Image overview: ", Context),
            ("Here is a summary of changes in the user's", Context),
            (
                "Recently accessed file (full current content embedded)",
                Context,
            ),
            (
                "The following files were recently accessed before context was compacted",
                Context,
            ),
            ("(attached media from previous tool call)", Carrier),
            ("Recent visual snapshots preserved from before", Echo),
            ("Images read earlier in this session", Echo),
            ("The user stepped away and is coming back", SidePrompt),
            ("You are the component that summarizes", CompactionPrompt),
            ("First, reason in your <analysis> block", CompactionPrompt),
        ]
    }

    fn identify(&self, caller: &mut Caller, _head: &RequestHead, request: &ParsedRequest<'_>) {
        let can_work = request.has_tools() && !request.tools_mention(ANSWER_TOOL);
        let is_question = !can_work && caller.kind == RequestKind::Turn;
        if is_question || is_instructed(request, MEMORY_KEEPER) {
            caller.kind = RequestKind::Side;
            return;
        }
        if let Some(session) = caller.conversation.clone()
            && let Some(task) = self.subagent_task(request)
        {
            let task_key = fold(0, task.raw()) as u32;
            caller.conversation = Some(format!("{task_key:08x}@{session}"));
            caller.parent = Some((session, Relation::Subagent));
        }
    }

    fn find_summary(&self, request: &ParsedRequest<'_>) -> Option<Summary> {
        gemini::find_snapshot(request)
    }

    fn summary_key_of_reply(&self, reply: &str) -> Option<SummaryKey> {
        gemini::snapshot_key(reply)
    }

    fn forks_without_parent(&self) -> bool {
        true
    }

    fn folder_markers(&self) -> &'static [&'static str] {
        &[
            "currently working in the directory: ",
            "Current working directory: ",
        ]
    }

    fn typed_words(&self, prompt: &str) -> String {
        super::without_fork_rules(prompt)
    }

    fn describe_upload(&self, request: &ParsedRequest<'_>, at: BlockIndex) -> UploadOrigin {
        gemini::describe_mentioned_file(request, at)
    }
}

impl QwenCode {
    /// Returns the task, if the request is a subagent's.
    fn subagent_task<'a>(&self, request: &ParsedRequest<'a>) -> Option<Value<'a>> {
        let first_of = |kind| {
            let mut texts = request
                .messages_of(Role::User)
                .flat_map(|(_, message)| message.texts());
            texts.find(|&text| self.classify(text) == kind)
        };
        match first_of(TextKind::ForkedTask) {
            Some(task) => Some(task),
            None if is_instructed(request, SUBAGENT) => first_of(TextKind::Typed),
            None => None,
        }
    }
}

fn is_instructed(request: &ParsedRequest<'_>, words: &str) -> bool {
    let in_history = request
        .messages_of(Role::System)
        .map(|(_, message)| message.content);
    let mut instructions = in_history.chain([system_prompt(request)]);
    instructions.any(|text| text.contains(words))
}
