//! Who is calling, and why, from an agent's headers and metadata.

mod claude;
mod codex;
pub mod gemini;
mod qwen;

use cam_api::Relation;

use crate::{
    markers,
    price::clip,
    view::{Format, Role, View},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    pub agent: String,
    /// The agent's own id, where it sends one.
    pub conversation: Option<String>,
    pub parent: Option<(String, Relation)>,
    pub purpose: Purpose,
    /// The key of the `cam run` that started the agent.
    pub run: Option<String>,
    /// Whether the client keeps notes out of the user's sight.
    pub hides_notes: bool,
    /// The fetch tool is there, but only for scripts, and so not in the list of tools.
    pub scripted_tool: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Turn,
    /// A title, a suggestion, a prewarm: it never becomes part of the history.
    Side,
    /// A side request for the summary that will replace the history.
    Compaction,
}

/// Looks a header up by its name in lower case.
pub type Headers<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Each agent's name, and how its `user-agent` begins.
const USER_AGENTS: [(&str, &str); 6] = [
    ("codex", "codex"),
    ("claude", "claude-cli/"),
    ("opencode", "opencode/"),
    ("gemini", "GeminiCLI"),
    ("qwen", "QwenCode/"),
    ("pi", "pi/"),
];

impl Caller {
    pub fn of(headers: Headers<'_>, path: &str, view: &View<'_>) -> Self {
        let (named, user_agent) = (
            headers("x-cam-agent"),
            headers("user-agent").unwrap_or_default(),
        );
        let known = USER_AGENTS
            .iter()
            .find(|(name, start)| named.as_deref() == Some(name) || user_agent.starts_with(start));
        let agent = known.map_or("other", |(name, _)| name);
        let parent = headers("x-opencode-parent-session-id").map(|id| (id, Relation::Subagent));
        let mut caller = Self {
            agent: agent.to_owned(),
            conversation: headers("x-opencode-session-id")
                .or_else(|| headers("x-cam-conversation")),
            parent: parent.or_else(|| headers("x-cam-parent").map(|id| (id, Relation::Fork))),
            purpose: purpose(agent, path, view),
            run: headers("x-cam-run"),
            hides_notes: false,
            scripted_tool: false,
        };
        codex::read(&mut caller, headers, view);
        claude::read(&mut caller, headers, view);
        qwen::read(&mut caller, view);
        // Ids are shown, and typed on the command line.
        let tidy = |id: String| Some(clip(&id, 60)).filter(|id| !id.is_empty());
        caller.conversation = caller.conversation.and_then(tidy);
        caller.parent = caller
            .parent
            .and_then(|(id, relation)| Some((tidy(id)?, relation)));
        caller
            .parent
            .take_if(|(id, _)| Some(&*id) == caller.conversation.as_ref());
        caller
    }
}

/// What the request itself shows, for agents that do not say.
fn purpose(agent: &str, path: &str, view: &View<'_>) -> Purpose {
    let last = view
        .messages
        .iter()
        .rfind(|message| message.role != Role::System)
        .filter(|message| message.role == Role::User);
    let prompt = || last.into_iter().flat_map(|message| message.texts());
    let replied = view
        .messages
        .iter()
        .any(|message| message.role == Role::Assistant);
    let has_tools = view.tools.iter().any(|list| list.at(0).exists());
    // Gemini CLI streams its turns and nothing else.
    let aside =
        agent == "gemini" && view.format == Format::Gemini && path.ends_with(":generateContent");
    let asks_for_summary =
        |text| markers::is_compaction_prompt(text) || aside && text.contains("<state_snapshot>");
    // An agent's own turns offer tools.
    let one_off = agent != "other" && !has_tools && !replied;
    if path.ends_with("/compact") || prompt().any(asks_for_summary) {
        Purpose::Compaction
    } else if aside || one_off || prompt().any(markers::is_side_prompt) {
        Purpose::Side
    } else {
        Purpose::Turn
    }
}
