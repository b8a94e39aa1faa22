//! Codex. It says who it is in a string of JSON, which is both in the body and in a header.

use std::borrow::Cow;

use cam_api::{Relation, Source};

use super::{Caller, Dialect, Markers, RequestKind, TextKind, classify_by};
use crate::{
    history::{Summary, UploadOrigin, opening_of, texts_of},
    json::{Json, Value},
    pattern::{captures, pattern},
    request::{BlockIndex, Message, ParsedRequest, RequestHead, Role},
};

const METADATA: &str = "x-codex-turn-metadata";

pub struct Codex;

impl Dialect for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn is_user_agent(&self, user_agent: &str) -> bool {
        user_agent.starts_with("codex")
    }

    fn has_own_metadata(&self, head: &RequestHead, request: &ParsedRequest<'_>) -> bool {
        metadata(head, request).is_some()
    }

    fn markers(&self) -> Markers {
        use TextKind::*;
        &[
            ("<environment_context>", Context),
            ("<user_instructions>", Context),
            ("<subagent_notification>", Context),
            ("<image name=", Context),
            ("<image>", Context),
            ("</image>", Context),
            ("<turn_aborted>", Interrupt),
            ("# AGENTS.md instructions", Context),
            (
                "You are performing a CONTEXT CHECKPOINT COMPACTION",
                CompactionPrompt,
            ),
            (
                "Another language model started to solve this problem",
                Summary,
            ),
        ]
    }

    fn classify(&self, text: Value<'_>) -> TextKind {
        // The desktop app captions the picture of a comment. A prompt may begin with the same words.
        if text.raw().starts_with(b"The next image ") && text.contains(" Comment ") {
            return TextKind::Context;
        }
        classify_by(self.markers(), text)
    }

    fn identify(&self, caller: &mut Caller, head: &RequestHead, request: &ParsedRequest<'_>) {
        let Some(metadata) = metadata(head, request) else {
            return;
        };
        let Ok(json) = Json::parse(metadata.as_bytes()) else {
            return;
        };
        let field = |name| match json.root().get(name).word() {
            "" => None,
            value => Some(value),
        };
        let Some(thread) = field("thread_id").or(head.header("thread-id")) else {
            return;
        };
        caller.conversation = Some(thread.to_owned());

        let source = field("thread_source").unwrap_or_default();
        caller.parent = None;
        if let Some(parent) = field("parent_thread_id") {
            caller.parent = Some((parent.to_owned(), Relation::Subagent));
        } else if let Some(parent) = field("forked_from_thread_id") {
            // An ephemeral fork shares its parent's cache key.
            let is_ephemeral = request.root.get("prompt_cache_key").word() == parent;
            let relation = if is_ephemeral || matches!(source, "tui_side_chat" | "thread_sample") {
                Relation::SideChat
            } else {
                Relation::Fork
            };
            caller.parent = Some((parent.to_owned(), relation));
        }

        match field("request_kind") {
            Some("turn") => caller.kind = RequestKind::Turn,
            Some("compaction") => caller.kind = RequestKind::Compaction,
            Some(_) => caller.kind = RequestKind::Side,
            None => {}
        }
        if matches!(source, "thread_title" | "thread_sample") {
            caller.kind = RequestKind::Side;
        }
        caller.hides_notes = head.header("originator") != Some("codex_exec");
        caller.has_scripted_fetch = request
            .messages_of(Role::System)
            .any(|(_, message)| message.content.contains("mcp__cam:"));
    }

    /// Codex gives its items turn ids only when it speaks to OpenAI.
    fn vendor_host(&self, request: &ParsedRequest<'_>) -> Option<&'static str> {
        let has_turn_ids = request
            .messages
            .iter()
            .any(|message| !message.turn_id.is_empty());
        has_turn_ids.then_some("api.openai.com")
    }

    /// Codex keeps earlier prompts, and puts its summary after them.
    fn find_summary(&self, request: &ParsedRequest<'_>) -> Option<Summary> {
        let summaries = request
            .messages_of(Role::User)
            .filter_map(|(index, message)| {
                let text = message
                    .texts()
                    .find(|&text| self.classify(text) == TextKind::Summary)?;
                Some(Summary::of_text(index, text))
            });
        summaries.last()
    }

    fn keeps_prompts_after_compaction(&self) -> bool {
        true
    }

    fn names_parent_of_fork(&self) -> bool {
        true
    }

    fn runs_scripts(&self, tool: &str) -> bool {
        tool == "exec"
    }

    fn folder_markers(&self) -> &'static [&'static str] {
        &["<cwd>"]
    }

    /// The desktop app lists files and comments before the prompt, and the terminal tags each image.
    /// A subagent's task may be sealed, so its name is taken too.
    fn typed_words(&self, prompt: &str) -> String {
        let task = pattern!(r"(?s)^Message Type: NEW_TASK\nTask name: (?:\S*/)?(\S*).*?Payload:");
        let prompt = &task.replace(prompt, "$1");
        let added = pattern!(r"(?s)^.*## My request[^\n]*\n|\[Image #\d+\]");
        added.replace_all(prompt, "").into_owned()
    }

    fn describe_upload(&self, request: &ParsedRequest<'_>, at: BlockIndex) -> UploadOrigin {
        let message = &request.messages[at.message];
        let before: Vec<String> = message.blocks[..at.block]
            .iter()
            .rev()
            .take(3)
            .map_while(|block| block.text().map(opening_of))
            .collect();
        let caption = before.join("\n");
        let mut origin = UploadOrigin::default();
        if pattern!(r"The next image shows (the )?PDF page").is_match(&caption) {
            let pages = captures(pattern!(r"shows PDF page (\d+)"), &caption);
            let mut paths = captures(pattern!(r"PDF path: (.+)"), &texts_of(message));
            paths.dedup();
            origin.source = Source::PdfPage;
            origin.page = pages.first().and_then(|page| page.parse().ok());
            if paths.len() == 1 {
                origin.path = paths.pop();
            }
        } else if caption.contains("The next image ") && caption.contains("the browser page") {
            origin.source = Source::WebScreenshot;
        } else if let Some(tag) = before.first() {
            origin.path = captures(pattern!(r#"^<image name=.*? path="(.+)">"#), tag).pop();
        }
        // A paste has no name, only one that was made up for a temporary file.
        let is_made_up =
            |path: &mut String| pattern!(r"[/\\]codex-clipboard-\w+\.\w+$").is_match(path);
        origin.path.take_if(is_made_up);
        origin
    }

    fn generated_path(&self, text: &str) -> Option<String> {
        captures(pattern!(r" as (.+\.\w+) by default"), text).pop()
    }

    fn wrapper_blocks(&self, message: &Message<'_>, block: usize) -> Vec<usize> {
        let raw_text = |index: usize| Some(message.blocks.get(index)?.text()?.raw());
        let is_opened =
            block > 0 && raw_text(block - 1).is_some_and(|tag| tag.starts_with(b"<image"));
        let is_closed = raw_text(block + 1).is_some_and(|tag| tag == b"</image>");
        if is_opened && is_closed {
            vec![block - 1, block + 1]
        } else {
            Vec::new()
        }
    }
}

/// The body's copy comes first, because on a WebSocket the header describes only the first frame.
fn metadata<'a>(head: &'a RequestHead, request: &ParsedRequest<'a>) -> Option<Cow<'a, str>> {
    let in_body = request.root.get("client_metadata").get(METADATA);
    if in_body.is_string() {
        return Some(in_body.text());
    }
    head.header(METADATA).map(Cow::Borrowed)
}
