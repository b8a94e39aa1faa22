//! What was decided for a conversation as a whole.

use serde::{Deserialize, Serialize};

use crate::{
    formats::Format,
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
}

impl Planned {
    /// Returns the facts about the endpoint that the conversation last used.
    pub fn profile(&self, user_rules: &[Rule]) -> Option<Profile> {
        let settings = self.settings.as_ref()?;
        let endpoint = Endpoint {
            format: settings.format,
            upstream: &self.upstream,
            vendor_host: None,
            model: &settings.model,
        };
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
    /// A line to follow each batch of placeholders, for models that lose sight of one briefing.
    pub reminder: String,
    /// Whether it is a privileged message beside the first attachment, for as long as the endpoint
    /// takes those.
    pub as_system_message: bool,
    /// Whether it otherwise joins the system prompt. If not, it joins the user's message.
    pub in_system_prompt: bool,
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
}

/// What becomes of signed thinking that an edit voids.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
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
