//! Qwen Code's subagents, memory keeper and classifiers all send their session's id. Only their instructions and
//! tools tell them apart.

use cam_api::Relation;

use super::{Caller, Purpose};
use crate::{
    hash::fold,
    markers,
    view::{Role, View},
};

const MEMORY_KEEPER: &str = "You are now acting as the managed memory";
/// The only tool of a request for a structured answer, such as whether a command is safe.
const ANSWER_TOOL: &str = "\"respond_in_schema\"";
const SUBAGENT: &str = "You operate in non-interactive mode: do not ask the user questions";
/// Begins the task of a subagent that inherits its parent's instructions and history.
const FORKED_TASK: &str = "<fork-boilerplate>";

pub(super) fn read(caller: &mut Caller, view: &View<'_>) {
    if caller.agent != "qwen" {
        return;
    }
    let texts = |role| {
        view.messages
            .iter()
            .filter(move |message| message.role == role)
            .flat_map(|message| message.texts())
    };
    // Only Chat Completions and Responses have the instructions among the messages.
    let instructions = [
        view.root.get("system"),
        view.root.get("systemInstruction"),
        view.root.get("instructions"),
    ];
    let instructed = |words| {
        texts(Role::System)
            .chain(instructions)
            .any(|text| text.contains(words))
    };
    let works = view
        .tools
        .iter()
        .any(|list| list.at(0).exists() && !list.contains(ANSWER_TOOL));
    if instructed(MEMORY_KEEPER) || !works && caller.purpose == Purpose::Turn {
        caller.purpose = Purpose::Side;
        return;
    }
    let forked = texts(Role::User).find(|text| text.raw().starts_with(FORKED_TASK.as_bytes()));
    let task = forked.or_else(|| {
        texts(Role::User)
            .find(|&text| markers::is_users(text))
            .filter(|_| instructed(SUBAGENT))
    });
    if let (Some(task), Some(session)) = (task, caller.conversation.clone()) {
        caller.conversation = Some(format!("{:08x}@{session}", fold(0, task.raw()) as u32));
        caller.parent = Some((session, Relation::Subagent));
    }
}
