//! What was decided for a conversation as a whole.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::IdSet;
use crate::{
    formats::Format,
    keys::LinkKey,
    profiles::{Endpoint, Limits, Profile, Rule},
    units::Revision,
};

/// The parts of the latest accepted plan that belong to no single occurrence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Planned {
    /// What the plan was made for.
    pub settings: Option<PlanSettings>,
    /// The host that the request went to.
    pub upstream: String,
    /// The message that tells the model what placeholders mean.
    pub briefing: Option<Briefing>,
    /// What refusals have shown of the conversation's account and endpoint.
    pub workarounds: Workarounds,
    /// The attachments that this model has refused. Neither they nor copies of them go to it again,
    /// unless the user pins them.
    pub refused: IdSet,
    /// Those of them for which no error gave a reason. The context may only have been too full for
    /// them, so they get another try after a compaction.
    pub refused_without_reason: IdSet,
    /// The links that the provider could not follow.
    pub dead_links: BTreeSet<LinkKey>,
}

impl Planned {
    /// Returns the facts about the endpoint that the conversation last used.
    pub fn profile(&self, user_rules: &[Rule]) -> Option<Profile> {
        let settings = self.settings.as_ref()?;
        let endpoint = Endpoint::new(settings.format, &self.upstream, &settings.model);
        Some(Profile::of(endpoint, user_rules))
    }
}

/// The circumstances that a plan was made for. While they stay the same, what the budget or a
/// refusal left out stays out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanSettings {
    /// The wire format.
    pub format: Format,
    /// The name of the model.
    pub model: String,
    /// The limits that were in force, learned ones included.
    pub limits: Limits,
    /// How the model gets an attachment back.
    pub fetch_method: FetchMethod,
    /// Whether the fetch tool's replies pass through a script, which carries less than a direct call.
    pub is_fetch_scripted: bool,
    /// Whether the server may keep the fetch tool from the model, which then has to ask in words.
    #[serde(default)]
    pub is_fetch_in_doubt: bool,
    /// The revision of the selection.
    pub revision: Revision,
}

/// How the model gets an attachment back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FetchMethod {
    /// It calls our fetch tool.
    Tool,
    /// It replies `need IMG-004`, and the image goes with the next prompt.
    Ask,
}

/// The message that tells the model what placeholders mean. Its text and its place are frozen.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Briefing {
    /// The way of fetching that it explains.
    pub fetch_method: FetchMethod,
    /// The text.
    pub text: String,
    /// The words that ask for notes. An earlier version has them in `text`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    /// A line to follow each batch of placeholders, for models that lose sight of one briefing.
    pub reminder: String,
    /// Whether it is a privileged message beside the first attachment, for as long as the endpoint
    /// takes those.
    pub as_system_message: bool,
    /// Whether it otherwise joins the system prompt. If not, it joins the user's message.
    pub in_system_prompt: bool,
    /// Whether it joins the user's message in a request that has no system prompt. One that an
    /// earlier version placed goes on creating a system prompt, so that it does not move.
    #[serde(default)]
    pub needs_system_prompt: bool,
}

impl Briefing {
    /// Returns the text, followed by the words that ask for notes.
    pub fn whole_text(&self) -> String {
        match &self.notes {
            Some(notes) => format!("{}\n{notes}", self.text),
            None => self.text.clone(),
        }
    }
}

/// The edits that a conversation must avoid or add, because its endpoint has refused a request.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workarounds {
    /// What becomes of signed thinking that an edit voids.
    pub voided_thinking: VoidedThinking,
    /// Whether the endpoint refuses our cache breakpoints.
    pub no_breakpoints: bool,
    /// Whether the endpoint refuses a privileged message in the middle of the history.
    pub no_system_messages: bool,
    /// Whether the endpoint refuses a file inside a tool's result.
    pub no_files_in_tool_results: bool,
    /// Whether it also refuses a user message that follows a tool's result.
    pub no_user_message_after_tool: bool,
    /// Whether the endpoint takes only PNGs and JPEGs that are not tiny.
    pub plain_images: bool,
}

impl Workarounds {
    /// Returns the workarounds that are in either.
    pub fn with(self, other: Self) -> Self {
        Self {
            voided_thinking: self.voided_thinking.max(other.voided_thinking),
            no_breakpoints: self.no_breakpoints || other.no_breakpoints,
            no_system_messages: self.no_system_messages || other.no_system_messages,
            no_files_in_tool_results: self.no_files_in_tool_results
                || other.no_files_in_tool_results,
            no_user_message_after_tool: self.no_user_message_after_tool
                || other.no_user_message_after_tool,
            plain_images: self.plain_images || other.plain_images,
        }
    }

    /// Returns the workarounds that `other` lacks.
    pub fn without(self, other: Self) -> Self {
        let mut voided_thinking = self.voided_thinking;
        if voided_thinking <= other.voided_thinking {
            voided_thinking = VoidedThinking::Sent;
        }
        Self {
            voided_thinking,
            no_breakpoints: self.no_breakpoints && !other.no_breakpoints,
            no_system_messages: self.no_system_messages && !other.no_system_messages,
            no_files_in_tool_results: self.no_files_in_tool_results
                && !other.no_files_in_tool_results,
            no_user_message_after_tool: self.no_user_message_after_tool
                && !other.no_user_message_after_tool,
            plain_images: self.plain_images && !other.plain_images,
        }
    }

    /// Returns whether these have all that `other` has.
    pub fn includes(self, other: Self) -> bool {
        self.with(other) == self
    }

    /// Returns those that hold for everyone at an endpoint. Whether thinking is checked depends on
    /// the account.
    pub fn of_endpoint(self) -> Self {
        Self {
            voided_thinking: VoidedThinking::Sent,
            ..self
        }
    }
}

/// What becomes of signed thinking that an edit voids.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VoidedThinking {
    /// It is sent, since the provider has not objected.
    #[default]
    Sent,
    /// The provider is asked to drop it.
    ProviderDrops,
    /// `cam` removes it, since the endpoint does not know that setting.
    Removed,
}
