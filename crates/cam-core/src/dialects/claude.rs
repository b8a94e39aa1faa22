//! Claude Code. It names its session in a header. Its forks name no parent, except in a summary.

use cam_api::Relation;

use super::{Caller, Dialect, Markers, RequestKind, TextKind, without_fork_rules};
use crate::{
    history::UploadOrigin,
    json::Value,
    pattern::{captures, pattern},
    request::{BlockIndex, ParsedRequest, RequestHead, Role},
};

const SESSION_HEADER: &str = "x-claude-code-session-id";
const UUID_LENGTH: usize = 36;
/// How the record of a command that Claude Code ran by itself begins.
const LOCAL_COMMAND: &str = "<command-name>";

pub struct ClaudeCode;

impl Dialect for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn is_user_agent(&self, user_agent: &str) -> bool {
        user_agent.starts_with("claude-cli/")
    }

    fn has_own_metadata(&self, head: &RequestHead, _request: &ParsedRequest<'_>) -> bool {
        head.header(SESSION_HEADER).is_some()
    }

    fn markers(&self) -> Markers {
        use TextKind::*;
        &[
            ("<system-reminder>\\n[media removed: ", Pruned),
            ("<system-reminder>This is a side question", SidePrompt),
            ("<system-reminder>", Context),
            ("<local-command-", Context),
            ("<task-notification>", Context),
            ("<fork-boilerplate>", ForkedTask),
            ("[Image: source:", Context),
            ("[Image: original", Context),
            ("[Image removed: ", Context),
            ("[media removed: ", Pruned),
            ("[Request interrupted", Interrupt),
            ("[SUGGESTION MODE:", SidePrompt),
            ("Tool loaded.", Context),
            ("The user stepped away and is coming back", SidePrompt),
            ("CRITICAL: Respond with TEXT ONLY.", CompactionPrompt),
            (
                "This session is being continued from a previous conversation",
                Summary,
            ),
        ]
    }

    fn identify(&self, caller: &mut Caller, head: &RequestHead, request: &ParsedRequest<'_>) {
        let Some(session) = head.header(SESSION_HEADER) else {
            return;
        };
        let subagent_in = |header| {
            head.header(header)
                .map(|agent| format!("{agent}@{session}"))
        };
        match subagent_in("x-claude-code-agent-id") {
            Some(subagent) => {
                let parent = subagent_in("x-claude-code-parent-agent-id");
                caller.conversation = Some(subagent);
                caller.parent = Some((parent.unwrap_or(session.to_owned()), Relation::Subagent));
            }
            None => {
                caller.conversation = Some(session.to_owned());
                caller.parent = self
                    .compacted_session(request)
                    .map(|id| (id, Relation::Fork));
            }
        }
        match head.header("x-claude-code-request-class") {
            Some("compaction") => caller.kind = RequestKind::Compaction,
            Some("auxiliary") => caller.kind = RequestKind::Side,
            Some(_) => caller.kind = RequestKind::Turn,
            None => {}
        }
        // The terminal prints a note as it is.
        let user_agent = head.header("user-agent").unwrap_or_default();
        caller.hides_notes = user_agent.contains("desktop");
    }

    fn forks_without_parent(&self) -> bool {
        true
    }

    /// The label of a pasted image has a path with the id of the session that it was pasted in.
    fn shows_fork(&self, caller: &Caller, request: &ParsedRequest<'_>) -> Option<bool> {
        let label = pattern!(r"^\[Image: source: .*[/\\]([0-9a-f-]{36})[/\\]images[/\\]\d+\.");
        let prompts = request.messages_of(Role::User);
        let first_session = prompts
            .flat_map(|(_, message)| message.texts())
            .filter(|text| text.raw().starts_with(b"[Image: source: "))
            .find_map(|text| captures(label, &text.text()).pop())?;
        Some(caller.conversation.as_ref() != Some(&first_session))
    }

    fn folder_markers(&self) -> &'static [&'static str] {
        &["Primary working directory: ", "<env>\\nWorking directory: "]
    }

    fn is_local_command(&self, text: Value<'_>) -> bool {
        text.raw().starts_with(LOCAL_COMMAND.as_bytes())
    }

    /// A command that it ran by itself is no prompt, and the terminal tags each pasted image.
    fn typed_words(&self, prompt: &str) -> String {
        if prompt.starts_with(LOCAL_COMMAND) {
            return String::new();
        }
        let image_tags = pattern!(r"\[Image #\d+\]");
        without_fork_rules(&image_tags.replace_all(prompt, ""))
    }

    fn describe_upload(&self, request: &ParsedRequest<'_>, at: BlockIndex) -> UploadOrigin {
        let paths = pattern!(
            r#"(?m)Called the Read tool[^"]*"file_path":"([^"]+)"|^\[Image: source: (.+?)(?:, original .*)?\]$"#
        );
        let mut origin = UploadOrigin::named_nearby(request, at, paths);
        // A paste has no name, only one that was made up for a temporary file.
        let is_made_up = |path: &mut String| pattern!(r"[/\\]images[/\\]\d+\.\w+$").is_match(path);
        origin.path.take_if(is_made_up);
        origin
    }
}

impl ClaudeCode {
    /// The summary ends with the path of the transcript, which is named after the session.
    fn compacted_session(&self, request: &ParsedRequest<'_>) -> Option<String> {
        let mut texts = request.messages.first()?.texts();
        let summary = texts
            .find(|&text| self.classify(text) == TextKind::Summary)?
            .raw();
        let end = memchr::memmem::rfind(summary, b".jsonl")?;
        let start = end.checked_sub(UUID_LENGTH)?;
        let name = str::from_utf8(&summary[start..end]).ok()?;
        let is_uuid = name
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        is_uuid.then(|| name.to_owned())
    }
}
