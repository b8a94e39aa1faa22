//! What each agent means by its headers and its fixed phrases.
//!
//! Agents put much of their own text into the user's role, and each marks it differently. One
//! [`Dialect`] is chosen for each request, so that one agent's phrases never apply to another's
//! user. To add an agent, write a module here and add it to `DIALECTS`.

mod caller;
mod claude;
mod codex;
mod gemini;
mod generic;
mod opencode;
mod pi;
mod qwen;

pub use caller::{Caller, RequestKind};

use crate::{
    history::{Summary, UploadOrigin},
    json::Value,
    keys::SummaryKey,
    pattern::pattern,
    request::{BlockIndex, Message, ParsedRequest, RequestHead, Role},
};

const DIALECTS: [&dyn Dialect; 6] = [
    &codex::Codex,
    &claude::ClaudeCode,
    &opencode::OpenCode,
    &gemini::GeminiCli,
    &qwen::QwenCode,
    &pi::Pi,
];

/// Chooses the dialect of a request. A client that is none of the known agents gets a generic one.
pub fn choose(head: &RequestHead, request: &ParsedRequest<'_>) -> &'static dyn Dialect {
    let find = |test: &dyn Fn(&dyn Dialect) -> bool| DIALECTS.into_iter().find(|&one| test(one));
    let user_agent = head.header("user-agent").unwrap_or_default();
    find(&|dialect| dialect.has_own_metadata(head, request))
        .or_else(|| find(&|dialect| head.header("x-cam-agent") == Some(dialect.name())))
        .or_else(|| find(&|dialect| dialect.is_user_agent(user_agent)))
        .unwrap_or(&generic::Generic)
}

/// Returns the id of a request's conversation, if its headers alone give it.
pub fn conversation_in_headers(head: &RequestHead) -> Option<String> {
    let request = ParsedRequest::empty(head.format);
    Caller::of(choose(head, &request), head, &request).conversation
}

/// What a text in the user's role really is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    /// The user typed it.
    Typed,
    /// The agent added it, as context, a notification or a label.
    Context,
    /// It says that the user interrupted the model, so the next prompt starts a turn.
    Interrupt,
    /// It is the task of a subagent that inherits a history in which the model is still at work.
    ForkedTask,
    /// It opens a message that carries a tool's images, where the tool's own message cannot.
    Carrier,
    /// It precedes images that the agent repeats from earlier in the conversation.
    Echo,
    /// It stands where the agent has taken an image out.
    Pruned,
    /// It is the summary that a compaction left.
    Summary,
    /// It asks the model for a summary.
    CompactionPrompt,
    /// It asks the model something on the side, such as a suggestion for the next prompt.
    SidePrompt,
}

impl TextKind {
    /// Returns whether the text asks something of the model.
    pub fn is_prompt(self) -> bool {
        matches!(
            self,
            Self::Typed | Self::ForkedTask | Self::CompactionPrompt | Self::SidePrompt
        )
    }
}

/// The openings by which an agent marks its texts, as JSON spells them. The first match counts.
pub type Markers = &'static [(&'static str, TextKind)];

/// One agent's way of speaking. The defaults are right for an agent that has no such habit.
pub trait Dialect: Sync {
    /// Returns the name that conversations are stored and listed under.
    fn name(&self) -> &'static str;

    /// Returns whether a `user-agent` header is this agent's.
    fn is_user_agent(&self, user_agent: &str) -> bool;

    /// Returns whether the request has metadata that only this agent sends.
    fn has_own_metadata(&self, _head: &RequestHead, _request: &ParsedRequest<'_>) -> bool {
        false
    }

    /// Returns the openings of the agent's own texts.
    fn markers(&self) -> Markers;

    /// Says what a text in the user's role is.
    fn classify(&self, text: Value<'_>) -> TextKind {
        classify_by(self.markers(), text)
    }

    /// Corrects and completes what is known of the caller from `cam`'s own headers.
    fn identify(&self, _caller: &mut Caller, _head: &RequestHead, _request: &ParsedRequest<'_>) {}

    /// Returns whether the agent offers tools in each of its turns, so that a first request
    /// without any is a side request.
    fn always_offers_tools(&self) -> bool {
        true
    }

    /// Returns the host of the provider whose own servers the request is written for, if it shows
    /// that. The request may still go through a gateway.
    fn vendor_host(&self, _request: &ParsedRequest<'_>) -> Option<&'static str> {
        None
    }

    /// Returns whether a message carries the images of the tool results before it.
    fn is_carrier(&self, request: &ParsedRequest<'_>, index: usize) -> bool {
        let message = &request.messages[index];
        let opening = message.texts().next().map(|text| self.classify(text));
        message.role == Role::User && opening == Some(TextKind::Carrier)
    }

    /// Returns whether the texts that the agent adds can be told from those that the user types.
    fn marks_own_texts(&self) -> bool {
        true
    }

    /// Returns whether the agent may answer an upload itself, in the model's name.
    fn may_make_up_replies(&self) -> bool {
        false
    }

    /// Returns whether the agent adds this file to every request, with a reply that it makes up.
    fn is_standing_file(&self, _request: &ParsedRequest<'_>, _at: BlockIndex) -> bool {
        false
    }

    /// Finds the summary of the latest compaction.
    fn find_summary(&self, request: &ParsedRequest<'_>) -> Option<Summary> {
        let (index, first) = request.messages_of(Role::User).next()?;
        let text = first
            .texts()
            .find(|&text| self.classify(text) == TextKind::Summary)?;
        Some(Summary::of_text(index, text))
    }

    /// Returns the key that the summary will have, from the model's reply to a compaction request.
    fn summary_key_of_reply(&self, _reply: &str) -> Option<SummaryKey> {
        None
    }

    /// Returns whether the user's earlier prompts stay in the history beside a summary.
    fn keeps_prompts_after_compaction(&self) -> bool {
        false
    }

    /// Returns whether a fork always says what it was forked from.
    fn names_parent_of_fork(&self) -> bool {
        false
    }

    /// Returns whether the agent makes forks that name no parent, and never reuses a reply in any
    /// other way. A script might, as an example for the model in many unrelated conversations.
    fn forks_without_parent(&self) -> bool {
        false
    }

    /// Returns whether the conversation is a fork, if its history shows that.
    fn shows_fork(&self, _caller: &Caller, _request: &ParsedRequest<'_>) -> Option<bool> {
        None
    }

    /// Returns whether a call of this tool starts a subagent whose requests name no parent.
    fn starts_unnamed_subagent(&self, _tool: &str) -> bool {
        false
    }

    /// Returns whether this tool runs a script, which can call other tools.
    fn runs_scripts(&self, _tool: &str) -> bool {
        false
    }

    /// Returns the text that precedes the project folder in the agent's context, as JSON spells it.
    fn folder_markers(&self) -> &'static [&'static str] {
        &["<env>\\n  Working directory: "]
    }

    /// Returns whether a text only records a command that the agent ran by itself, such as `/compact`.
    fn is_local_command(&self, _text: Value<'_>) -> bool {
        false
    }

    /// Removes what the agent has put into the text of the user's prompt.
    fn typed_words(&self, prompt: &str) -> String {
        prompt.to_owned()
    }

    /// Reads what the agent says about an upload.
    fn describe_upload(&self, _request: &ParsedRequest<'_>, _at: BlockIndex) -> UploadOrigin {
        UploadOrigin::default()
    }

    /// Reads the path of a generated image from the text that follows it.
    fn generated_path(&self, _text: &str) -> Option<String> {
        None
    }

    /// Returns the blocks around an image that mean nothing without it.
    fn wrapper_blocks(&self, _message: &Message<'_>, _block: usize) -> Vec<usize> {
        Vec::new()
    }
}

impl dyn Dialect {
    /// Returns whether a message has a text of this kind outside its tool results.
    pub fn has_text(&self, message: &Message<'_>, kind: TextKind) -> bool {
        message.texts().any(|text| self.classify(text) == kind)
    }

    /// Returns whether a message has a text that asks something of the model.
    pub fn has_prompt(&self, message: &Message<'_>) -> bool {
        message.texts().any(|text| self.classify(text).is_prompt())
    }
}

fn classify_by(markers: Markers, text: Value<'_>) -> TextKind {
    let raw = text.raw();
    if raw.is_empty() {
        return TextKind::Context;
    }
    let marker = markers
        .iter()
        .find(|(opening, _)| raw.starts_with(opening.as_bytes()));
    marker.map_or(TextKind::Typed, |&(_, kind)| kind)
}

/// Removes the standing rules that Claude Code and Qwen Code put before a forked subagent's task.
fn without_fork_rules(prompt: &str) -> String {
    let rules =
        pattern!(r"(?s)^<fork-boilerplate>.*?(</fork-boilerplate>\s*([\w ]*[Dd]irective:)?|$)");
    rules.replace(prompt, "").into_owned()
}
