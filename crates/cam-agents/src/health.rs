//! What is connected and what is wrong, for `cam doctor` and for the panel. Nothing here uses the
//! network.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use cam_api::{AgentStatus, Conversation, Finding, Level, Setup};
use cam_host::{challenges::Challenges, config::Config, home::Home};

use crate::{AGENTS, Agent, Connection, Edits, bypass, finding, seen, suspension};

/// An agent also writes to a transcript after a long tool call.
const BYPASS_SLACK: Duration = Duration::from_secs(10 * 60);
/// Lets files that were written while connecting settle.
const CONNECT_SLACK: Duration = Duration::from_secs(5);
/// Codex files its transcripts by year, month and day.
const TRANSCRIPT_DEPTH: usize = 4;
/// Of the entries in one folder, only the newest are followed.
const TRANSCRIPT_BREADTH: usize = 3;

/// Returns for each agent whether it is on this machine and whether it is connected.
pub fn statuses() -> Vec<AgentStatus> {
    let status = |agent: &&dyn Agent| AgentStatus {
        name: agent.name().to_owned(),
        title: agent.title().to_owned(),
        found: agent.is_present(),
        connected: matches!(agent.connection(), Ok(Some(_))),
        restart_needed: false,
        installable: agent.is_installable(),
    };
    AGENTS.iter().map(status).collect()
}

/// Returns how the agents stand, together with `findings`.
pub fn setup(home: &Home, findings: Vec<Finding>) -> Setup {
    let mut setup = Setup {
        agents: statuses(),
        findings,
        ..Setup::default()
    };
    for &agent in AGENTS {
        if !is_removable(agent) {
            continue;
        }
        setup.removable.push(agent.name().to_owned());
        if bypass::agent_may_leak(home, agent.name()) {
            setup.hiding.push(agent.name().to_owned());
        }
    }
    setup
}

fn is_removable(agent: &dyn Agent) -> bool {
    let mut edits = Edits::default();
    agent.uninstall(&mut edits).is_ok() && !edits.is_empty()
}

/// Returns the faults in the settings and in the agents' files. Only with the engine's
/// `conversations` can it also tell whether an agent bypasses `cam`.
pub fn findings(home: &Home, conversations: Option<&[Conversation]>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Err(error) = Config::load(home.dir()) {
        findings.push(finding(Level::Error, "config", None, &error.to_string()));
    }
    for host in Challenges::load(home.dir()).hosts() {
        findings.push(finding(Level::Warning, "challenged", None, host));
    }
    for &agent in AGENTS {
        let mut report =
            |level, code, detail: &str| findings.push(finding(level, code, Some(agent), detail));
        match agent.connection() {
            Err(error) => report(Level::Warning, "unreadable", &format!("{error:#}")),
            Ok(None) => {}
            Ok(Some(connection)) => {
                if suspension::is_blocked(agent) {
                    report(Level::Error, "blocked", "");
                }
                if let Some(program) = &connection.program
                    && !program.exists()
                {
                    report(
                        Level::Error,
                        "program-moved",
                        &program.display().to_string(),
                    );
                }
                if let Some(conversations) = conversations
                    && is_bypassing(home, agent, &connection, conversations)
                {
                    report(Level::Warning, "bypassed", "");
                }
            }
        }
        findings.extend(agent.findings(home));
    }
    findings
}

/// Returns whether the agent has been at work since it was connected, well after the last request
/// that we saw from it.
fn is_bypassing(
    home: &Home,
    agent: &dyn Agent,
    connection: &Connection,
    conversations: &[Conversation],
) -> bool {
    let Some(evidence) = &connection.evidence else {
        return false;
    };
    let Some(mut watched_since) = modified(&evidence.written_on_connect) else {
        return false;
    };
    let Some(last_used) = newest_transcript(&evidence.transcripts, TRANSCRIPT_DEPTH) else {
        return false;
    };
    if let Some(forgotten) = cam_store::last_forgetting(home.dir()) {
        watched_since = watched_since.max(forgotten);
    }
    last_used > watched_since + CONNECT_SLACK
        && last_used > last_seen(home, agent, conversations) + BYPASS_SLACK
}

fn last_seen(home: &Home, agent: &dyn Agent, conversations: &[Conversation]) -> SystemTime {
    let mut last = modified(&seen::file(home, agent)).unwrap_or(SystemTime::UNIX_EPOCH);
    for conversation in conversations {
        if conversation.agent == agent.name() {
            last = last.max(SystemTime::UNIX_EPOCH + Duration::from_millis(conversation.updated));
        }
    }
    last
}

/// Returns when a transcript at most `depth` levels below `path` was last written.
fn newest_transcript(path: &Path, depth: usize) -> Option<SystemTime> {
    let Ok(entries) = fs::read_dir(path) else {
        let is_transcript = path.extension()? == "jsonl";
        return if is_transcript { modified(path) } else { None };
    };
    if depth == 0 {
        return None;
    }
    let mut entries: Vec<_> = entries
        .flatten()
        .map(|entry| (modified(&entry.path()), entry.path()))
        .collect();
    entries.sort();
    let newest = entries.iter().rev().take(TRANSCRIPT_BREADTH);
    newest
        .filter_map(|(_, path)| newest_transcript(path, depth - 1))
        .max()
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}
