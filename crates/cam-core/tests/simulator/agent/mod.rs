//! The synthetic agents: the headers and phrases by which each makes itself known.

mod wire;

use cam_core::{formats::Format, request::RequestHead};
use serde_json::{Value, json};
pub use wire::{body, messages};

use crate::picture::Picture;

/// An agent, with the wire format and the transport that it uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    /// Codex, with OpenAI Responses over HTTP.
    Codex,
    /// Codex, with OpenAI Responses over a WebSocket.
    CodexSocket,
    /// Claude Code, with Anthropic Messages.
    ClaudeCode,
    /// pi, with Chat Completions.
    Pi,
    /// Gemini CLI, with the Gemini API.
    GeminiCli,
}

/// One entry of an agent's history.
#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    /// A message in the user's role.
    User(Vec<Part>),
    /// What the model wrote.
    Model(Answer),
    /// What a tool returned.
    Result {
        /// The id of the call.
        call: String,
        /// The tool's words.
        text: String,
        /// The tool's images.
        files: Vec<Picture>,
    },
    /// What a compaction left.
    Summary(String),
}

/// A part of a message in the user's role.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    /// Words.
    Text(String),
    /// An upload.
    File(Picture),
}

/// One reply of the model's.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    /// The signature of its thinking, which only Anthropic's format carries.
    pub signature: String,
    /// Its thinking.
    pub thinking: String,
    /// Its words.
    pub text: String,
    /// The tool that it calls.
    pub call: Option<Call>,
}

/// A call of a tool.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// The provider's id for it.
    pub id: String,
    /// The name of the tool.
    pub tool: String,
    /// The arguments.
    pub arguments: Value,
}

/// What an agent's requests say beside the history.
#[derive(Debug, Clone)]
pub struct Session {
    /// The agent.
    pub agent: Agent,
    /// Its id for the conversation. Without one, the conversation is known only by its history.
    pub id: Option<String>,
    /// Whether it leaves out the headers that name the agent, so that `cam` does not know it.
    pub is_unknown_client: bool,
    /// Where the conversation comes from.
    pub origin: Origin,
    /// The host that it sends to.
    pub upstream: &'static str,
    /// The name of the model.
    pub model: &'static str,
    /// The system prompt.
    pub instructions: String,
    /// Whether it offers the model the fetch tool.
    pub has_fetch_tool: bool,
    /// The description of that tool.
    pub tool_description: String,
    /// The lifetime that Claude Code asks for in its cache breakpoints.
    pub cache_ttl: &'static str,
}

/// How a conversation began.
#[derive(Debug, Clone, PartialEq)]
pub enum Origin {
    /// The user started it.
    Root,
    /// It continues a copy of this conversation's history.
    Fork(String),
    /// As a copy of a history, of which the agent tells only that it is one.
    UnnamedFork,
    /// This conversation's model started it.
    Subagent(String),
}

/// What a request is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It is a step of the conversation.
    Turn,
    /// It asks for a title or a suggestion.
    Side,
    /// It asks for a summary.
    Compaction,
}

impl Agent {
    /// Every agent.
    pub const ALL: [Self; 5] = [
        Self::Codex,
        Self::CodexSocket,
        Self::ClaudeCode,
        Self::Pi,
        Self::GeminiCli,
    ];

    /// Returns its wire format.
    pub fn format(self) -> Format {
        match self {
            Self::Codex | Self::CodexSocket => Format::Responses,
            Self::ClaudeCode => Format::Messages,
            Self::Pi => Format::Chat,
            Self::GeminiCli => Format::Gemini,
        }
    }

    /// Returns whether it says which requests are on the side, and which are a subagent's.
    pub fn labels_requests(self) -> bool {
        !matches!(self, Self::Pi | Self::GeminiCli)
    }

    /// Returns the words with which it asks for a summary, unless it does so without the history.
    pub fn compaction_prompt(self) -> Option<&'static str> {
        match self {
            Self::Codex | Self::CodexSocket => {
                Some("You are performing a CONTEXT CHECKPOINT COMPACTION.")
            }
            Self::ClaudeCode => Some("CRITICAL: Respond with TEXT ONLY."),
            Self::GeminiCli => Some("Generate the <state_snapshot>."),
            Self::Pi => None,
        }
    }

    /// Returns the words with which it notes that the user has interrupted the model.
    pub fn interrupt_marker(self) -> Option<&'static str> {
        match self {
            Self::Codex | Self::CodexSocket => Some("<turn_aborted>"),
            Self::ClaudeCode => Some("[Request interrupted by user]"),
            Self::Pi | Self::GeminiCli => None,
        }
    }
}

impl Item {
    /// Returns a message with words and uploads.
    pub fn prompt(text: &str, files: &[Picture]) -> Self {
        let mut parts = vec![Part::Text(text.to_owned())];
        parts.extend(files.iter().copied().map(Part::File));
        Self::User(parts)
    }

    /// Returns its files.
    pub fn files(&self) -> Vec<Picture> {
        let file_of = |part: &Part| match part {
            Part::File(file) => Some(*file),
            Part::Text(_) => None,
        };
        match self {
            Self::User(parts) => parts.iter().filter_map(file_of).collect(),
            Self::Result { files, .. } => files.clone(),
            Self::Model(_) | Self::Summary(_) => Vec::new(),
        }
    }

    /// Takes out the files that `keep` does not want.
    pub fn retain_files(&mut self, mut keep: impl FnMut(Picture) -> bool) {
        match self {
            Self::User(parts) => parts.retain(|part| match part {
                Part::File(file) => keep(*file),
                Part::Text(_) => true,
            }),
            Self::Result { files, .. } => files.retain(|&file| keep(file)),
            Self::Model(_) | Self::Summary(_) => {}
        }
    }
}

impl Session {
    /// Returns a new session of an agent with its usual provider.
    pub fn new(agent: Agent, id: String) -> Self {
        let (upstream, model) = match agent {
            Agent::Codex | Agent::CodexSocket => ("api.openai.com", "gpt-5.6"),
            Agent::ClaudeCode => ("api.anthropic.com", "claude-opus-4-8"),
            Agent::Pi => ("localhost:8000", "some-model"),
            Agent::GeminiCli => ("generativelanguage.googleapis.com", "gemini-3"),
        };
        Self {
            agent,
            id: Some(id),
            is_unknown_client: false,
            origin: Origin::Root,
            upstream,
            model,
            instructions: "You are an agent.".to_owned(),
            has_fetch_tool: true,
            tool_description: String::new(),
            cache_ttl: "5m",
        }
    }

    /// Returns the head of a request.
    pub fn head(&self, purpose: Purpose) -> RequestHead {
        let path = match (self.agent.format(), purpose) {
            (Format::Responses, _) => "/responses".to_owned(),
            (Format::Messages, _) => "/messages".to_owned(),
            (Format::Chat, _) => "/chat/completions".to_owned(),
            (Format::Gemini, Purpose::Turn) => {
                format!("/models/{}:streamGenerateContent", self.model)
            }
            (Format::Gemini, _) => format!("/models/{}:generateContent", self.model),
        };
        let headers = match self.agent {
            _ if self.is_unknown_client => self.plain_headers("script"),
            Agent::Codex | Agent::CodexSocket => self.codex_headers(purpose),
            Agent::ClaudeCode => self.claude_headers(purpose),
            Agent::Pi => self.plain_headers("pi/1.11"),
            Agent::GeminiCli => self.plain_headers("GeminiCLI/1.0"),
        };
        let owned = |(name, value): (&str, String)| (name.to_owned(), value);
        RequestHead {
            format: self.agent.format(),
            upstream: self.upstream.to_owned(),
            path,
            headers: headers.into_iter().map(owned).collect(),
        }
    }

    fn codex_headers(&self, purpose: Purpose) -> Vec<(&'static str, String)> {
        let kind = match purpose {
            Purpose::Turn => "turn",
            Purpose::Side => "prewarm",
            Purpose::Compaction => "compaction",
        };
        let mut metadata = json!({"thread_id": self.id, "request_kind": kind});
        match &self.origin {
            Origin::Root | Origin::UnnamedFork => {}
            Origin::Fork(parent) => metadata["forked_from_thread_id"] = json!(parent),
            Origin::Subagent(parent) => metadata["parent_thread_id"] = json!(parent),
        }
        vec![("x-codex-turn-metadata", metadata.to_string())]
    }

    /// A fork of Claude Code's names no parent.
    fn claude_headers(&self, purpose: Purpose) -> Vec<(&'static str, String)> {
        let class = match purpose {
            Purpose::Turn => "main",
            Purpose::Side => "auxiliary",
            Purpose::Compaction => "compaction",
        };
        let id = self.id.clone().expect("Claude Code names its sessions");
        let mut headers = vec![("x-claude-code-request-class", class.to_owned())];
        if let Origin::Subagent(parent) = &self.origin {
            headers.push(("x-claude-code-session-id", parent.clone()));
            headers.push(("x-claude-code-agent-id", id));
        } else {
            headers.push(("x-claude-code-session-id", id));
        }
        headers
    }

    fn plain_headers(&self, user_agent: &str) -> Vec<(&'static str, String)> {
        let mut headers = vec![("user-agent", user_agent.to_owned())];
        headers.extend(self.id.clone().map(|id| ("x-cam-conversation", id)));
        if let Origin::Fork(parent) | Origin::Subagent(parent) = &self.origin {
            headers.push(("x-cam-parent", parent.clone()));
        }
        if self.origin == Origin::UnnamedFork {
            headers.push(("x-cam-fork", "true".to_owned()));
        }
        headers
    }
}
