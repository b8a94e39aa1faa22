//! Who sends a request, and why.

use cam_api::Relation;

use super::{Dialect, TextKind};
use crate::{
    request::{ParsedRequest, RequestHead, Role},
    text::clip,
    units::Tokens,
};

/// Ids are shown, and typed on the command line.
const MAX_ID_LENGTH: Tokens = Tokens(60);

/// What a request says about who sends it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    /// The name of the agent's dialect.
    pub agent: &'static str,
    /// The agent's own id for the conversation, where it sends one.
    pub conversation: Option<String>,
    /// The id of the conversation that this one comes from, and how the two are related.
    pub parent: Option<(String, Relation)>,
    /// Whether the conversation is a fork, where the agent tells that much but not the parent.
    pub is_fork: Option<bool>,
    /// Whether it is a subagent that does not say whose.
    pub is_unnamed_subagent: bool,
    /// What the request is for.
    pub kind: RequestKind,
    /// The key of the `cam run` that started the agent.
    pub run: Option<String>,
    /// The project's folder, where a header states it.
    pub project: Option<String>,
    /// Whether the client keeps the model's notes out of the user's sight.
    pub hides_notes: bool,
    /// Whether scripts can call the fetch tool, although it is not in the list of tools.
    pub has_scripted_fetch: bool,
}

/// What a request is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RequestKind {
    /// It is a step of the conversation.
    Turn,
    /// It is a title, a suggestion or a prewarm, and never becomes part of the history.
    Side,
    /// It asks for the summary that will replace the history.
    Compaction,
}

impl Caller {
    /// Returns whether the request says that it is a subagent's.
    pub fn is_subagent(&self) -> bool {
        self.is_unnamed_subagent || matches!(self.parent, Some((_, Relation::Subagent)))
    }

    /// Reads `cam`'s own headers, and then lets the dialect add what the agent says.
    pub fn of(
        dialect: &'static dyn Dialect,
        head: &RequestHead,
        request: &ParsedRequest<'_>,
    ) -> Self {
        let header = |name| head.header(name).map(str::to_owned);
        let mut caller = Self {
            agent: dialect.name(),
            conversation: header("x-cam-conversation"),
            parent: header("x-cam-parent").map(|id| (id, Relation::Fork)),
            is_fork: head.header("x-cam-fork").map(|value| value == "true"),
            is_unnamed_subagent: false,
            kind: apparent_kind(dialect, head, request),
            run: header("x-cam-run"),
            project: header("x-cam-project"),
            hides_notes: false,
            has_scripted_fetch: false,
        };
        dialect.identify(&mut caller, head, request);

        caller.conversation = caller.conversation.as_deref().and_then(tidy_id);
        if let Some((id, relation)) = caller.parent.take()
            && let Some(id) = tidy_id(&id)
            && caller.conversation.as_ref() != Some(&id)
        {
            caller.parent = Some((id, relation));
        }
        caller
    }
}

fn tidy_id(id: &str) -> Option<String> {
    let tidy = clip(id, MAX_ID_LENGTH);
    if tidy.is_empty() { None } else { Some(tidy) }
}

/// Judges by the request itself, for the agents that do not say what it is for.
fn apparent_kind(
    dialect: &'static dyn Dialect,
    head: &RequestHead,
    request: &ParsedRequest<'_>,
) -> RequestKind {
    let last = request
        .messages
        .iter()
        .rfind(|message| message.role != Role::System);
    let ends_with =
        |kind| last.is_some_and(|last| last.role == Role::User && dialect.has_text(last, kind));
    if head.path.ends_with("/compact") || ends_with(TextKind::CompactionPrompt) {
        return RequestKind::Compaction;
    }
    let has_reply = request.messages_of(Role::Assistant).next().is_some();
    let is_one_off = dialect.always_offers_tools() && !request.has_tools() && !has_reply;
    if is_one_off || ends_with(TextKind::SidePrompt) {
        return RequestKind::Side;
    }
    RequestKind::Turn
}
