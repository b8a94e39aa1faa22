//! What is connected and what is wrong, for `cam doctor` and for the panel. Nothing here uses the network.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use cam_api::{
    AgentStatus, Conversation, Failure, FailureKind, Finding, Level, Request, Setup, SetupRequest,
};
use serde_json::{Value, json};

use super::{AGENTS, Agent, Connection, Edits, Link};
use crate::{
    config::Config,
    daemon::{self, Daemon, Role},
    home::Home,
    text::t,
};

/// A folder of empty files, one for each agent.
pub const SEEN: &str = "seen";
/// An agent also writes to a record after a long tool call.
const BYPASS_SLACK: Duration = Duration::from_secs(10 * 60);
/// Lets files that were written while connecting settle.
const CONNECT_SLACK: Duration = Duration::from_secs(5);
/// Codex files its records by year, month and day.
const RECORD_DEPTH: usize = 4;
/// Of the entries in one folder, only the newest are followed.
const RECORD_BREADTH: usize = 3;

pub fn call(daemon: &Daemon, request: SetupRequest) -> Result<Value, Failure> {
    if daemon.role == Role::Demo {
        return Ok(json!(Setup {
            agents: Vec::new(),
            findings: Vec::new()
        }));
    }
    let changed = match &request {
        SetupRequest::Setup => None,
        SetupRequest::Connect { agent, on } => {
            connect(daemon, agent, *on).map_err(|error| Failure {
                kind: FailureKind::BadRequest,
                message: format!("{error:#}"),
            })?
        }
    };
    let mut agents = statuses();
    agents
        .iter_mut()
        .for_each(|agent| agent.restart_needed = changed == Some(&agent.name));

    let conversations = daemon.engine.call(Request::Conversations).ok();
    let conversations: Option<Vec<Conversation>> =
        conversations.and_then(|list| serde_json::from_value(list).ok());
    let store = daemon
        .engine
        .problem()
        .map(|cause| finding(Level::Error, "store", None, &cause));
    let moved =
        daemon::wanted_port(&daemon.home).is_ok_and(|port| port != 0 && port != daemon.port);
    let moved = moved.then(|| finding(Level::Note, "port-changed", None, &daemon.port.to_string()));
    let findings = store
        .into_iter()
        .chain(moved)
        .chain(findings(&daemon.home, conversations.as_deref()))
        .collect();
    Ok(json!(Setup { agents, findings }))
}

/// Gives the agent's name if anything changed.
fn connect(daemon: &Daemon, name: &str, on: bool) -> Result<Option<&'static str>> {
    let (agent, mut edits) = (super::find(name)?, Edits::default());
    let link = Link::new(&daemon.home, daemon.secrets.clone(), daemon.port)?;
    agent.set_connected(&link, on, &mut edits)?;
    edits.apply()?;
    agent.stand_by(&link)?;
    Ok((!edits.is_empty()).then_some(agent.name()))
}

pub fn statuses() -> Vec<AgentStatus> {
    let status = |agent: &&dyn Agent| AgentStatus {
        name: agent.name().to_owned(),
        title: agent.title().to_owned(),
        found: agent.is_present(),
        connected: agent
            .connection()
            .is_ok_and(|connection| connection.is_some()),
        restart_needed: false,
    };
    AGENTS.iter().map(status).collect()
}

/// All that can be told without an engine, if `conversations` is `None`.
pub fn findings(home: &Home, conversations: Option<&[Conversation]>) -> Vec<Finding> {
    let config = Config::load(home.dir())
        .err()
        .map(|error| finding(Level::Error, "config", None, &error.to_string()));
    let mut findings = Vec::from_iter(config);
    for &agent in AGENTS {
        match agent.connection() {
            Err(error) => findings.push(finding(
                Level::Warning,
                "unreadable",
                Some(agent),
                &format!("{error:#}"),
            )),
            Ok(None) => {}
            Ok(Some(connection)) => {
                if let Some(program) = connection
                    .program
                    .as_ref()
                    .filter(|program| !program.exists())
                {
                    findings.push(finding(
                        Level::Error,
                        "program-moved",
                        Some(agent),
                        &program.display().to_string(),
                    ));
                }
                if conversations.is_some_and(|conversations| {
                    is_bypassed(home, agent, &connection, conversations)
                }) {
                    findings.push(finding(Level::Warning, "bypassed", Some(agent), ""));
                }
            }
        }
        findings.extend(agent.findings(home));
    }
    findings
}

/// Worded by the strings `finding-CODE` and, for what is not in order, `remedy-CODE`.
pub fn finding(level: Level, code: &str, agent: Option<&dyn Agent>, detail: &str) -> Finding {
    let (name, title) = agent.map_or(("", ""), |agent| (agent.name(), agent.title()));
    let word = |kind: &str| {
        t!(
            &format!("{kind}-{code}"),
            agent = title,
            name = name,
            detail = detail
        )
    };
    Finding {
        code: code.to_owned(),
        level,
        agent: agent.map(|agent| agent.name().to_owned()),
        message: word("finding"),
        remedy: (level != Level::Ok).then(|| word("remedy")),
    }
}

/// Notes that the agent is pointed at the engine now. Opening or closing a conversation writes to its record without
/// any request, and would otherwise look like a bypass.
pub fn note_seen(home: &Home, agent: &dyn Agent) {
    let dir = home.dir().join(SEEN);
    _ = fs::create_dir(&dir);
    _ = fs::File::create(dir.join(agent.name()));
}

/// Whether the agent has been at work since it was connected, well after the last request that we saw from it.
fn is_bypassed(
    home: &Home,
    agent: &dyn Agent,
    connection: &Connection,
    conversations: &[Conversation],
) -> bool {
    let Some((connected, records)) = &connection.evidence else {
        return false;
    };
    let (Some(connected), Some(used)) = (modified(connected), last_written(records, RECORD_DEPTH))
    else {
        return false;
    };
    let seen = conversations
        .iter()
        .filter(|seen| seen.agent == agent.name())
        .map(|seen| seen.updated)
        .max();
    let seen = SystemTime::UNIX_EPOCH + Duration::from_millis(seen.unwrap_or(0));
    let seen =
        modified(&home.dir().join(SEEN).join(agent.name())).map_or(seen, |noted| noted.max(seen));
    let since =
        cam_store::last_forgetting(home.dir()).map_or(connected, |forgot| forgot.max(connected));
    used > since + CONNECT_SLACK && used > seen + BYPASS_SLACK
}

fn last_written(path: &Path, depth: usize) -> Option<SystemTime> {
    let Ok(entries) = fs::read_dir(path) else {
        return modified(path).filter(|_| {
            path.extension()
                .is_some_and(|extension| extension == "jsonl")
        });
    };
    let mut entries: Vec<_> = entries
        .flatten()
        .map(|entry| (modified(&entry.path()), entry.path()))
        .collect();
    entries.sort();
    let newest = entries.iter().rev().take(RECORD_BREADTH);
    newest
        .filter_map(|(_, path)| last_written(path, depth.checked_sub(1)?))
        .max()
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}
