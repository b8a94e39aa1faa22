//! `cam run`, and the lines that lead the user to it.

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
    process::ExitCode,
    time::SystemTime,
};

use anyhow::Result;
use cam_agents::Agent;
use cam_api::{Conversation, Relation};
use cam_host::{home::Home, os, text::t};

use crate::{api::Api, terminal::warn};

/// Beyond this, the user is better served by the agent's own list.
const MAX_NAMED_CONVERSATIONS: usize = 3;

/// Runs the agent that `command` begins with, and ends in the same way as the agent does.
pub fn run(home: &Home, mut command: Vec<OsString>) -> Result<ExitCode> {
    let agent = cam_agents::find(&command.remove(0).to_string_lossy())?;
    let started = SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as u64;
    let status = cam_agents::run(agent, home, command)?;
    // The command that the agent itself prints would resume without cam.
    if io::stderr().is_terminal()
        && let Ok(conversations) = Api::open(home).and_then(|api| api.conversations())
    {
        for line in resume_advice(agent, conversations, started) {
            warn(&line);
        }
    }
    Ok(os::exit_like(status))
}

/// Says how to resume what the agent has worked on since `started`. Another window may have been at
/// work too, so each conversation is given with its title.
fn resume_advice(
    agent: &dyn Agent,
    mut conversations: Vec<Conversation>,
    started: u64,
) -> Vec<String> {
    conversations.retain(|conversation| {
        conversation.agent == agent.name()
            && conversation.updated >= started
            && matches!(conversation.relation, Relation::Root | Relation::Fork)
    });
    let command = |id: Option<&str>| format!("cam run {} {}", agent.name(), agent.resume_args(id));
    let can_be_named =
        |one: &Conversation| needs_no_quotes(&one.id) && command(Some(&one.id)) != command(None);
    if conversations.len() > MAX_NAMED_CONVERSATIONS || !conversations.iter().all(can_be_named) {
        return vec![t!("run-resume-any", command = command(None))];
    }
    let advice = |one: &Conversation| {
        t!(
            "run-resume",
            title = one.title.as_str(),
            command = command(Some(&one.id))
        )
    };
    conversations.iter().map(advice).collect()
}

fn needs_no_quotes(word: &str) -> bool {
    word.chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
}

/// Returns what to tell a user who has typed an agent's name in place of a command.
pub fn suggest_run() -> Option<String> {
    let mut arguments = std::env::args_os().skip(1);
    let name = cam_agents::find(arguments.next()?.to_str()?).ok()?.name();
    let rest = if arguments.next().is_some() {
        " …"
    } else {
        ""
    };
    Some(t!(
        "run-suggestion",
        name = name,
        command = format!("cam run {name}{rest}")
    ))
}
