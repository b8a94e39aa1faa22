//! Answers the panel's requests about the agents: what is connected, what is wrong, and the
//! switches.

use std::thread;

use anyhow::Result;
use cam_agents::{AGENTS, Edits, Link, finding, health};
use cam_api::{Failure, FailureKind, Finding, Level, Setup, SetupRequest};
use cam_host::{
    challenges::Challenges,
    port::wanted_port,
    route::Upstream,
    text::{t, translate},
};

use crate::daemon::{Daemon, EngineKind};

/// A finding names at most this many attachments.
const MAX_NAMED_FILES: usize = 5;

/// Makes the change that `request` asks for, if any, and returns the state of the agents.
pub fn answer(daemon: &Daemon, request: SetupRequest) -> Result<Setup, Failure> {
    if daemon.kind == EngineKind::Demo {
        return Ok(Setup::default());
    }
    let change = match &request {
        SetupRequest::Setup { .. } | SetupRequest::TestConnections => Ok(None),
        SetupRequest::Connect { agent, on } => set_connected(daemon, agent, *on),
        SetupRequest::Remove { agent } => remove(agent),
    };
    let changed_agent = change.map_err(|error| Failure {
        kind: FailureKind::BadRequest,
        message: format!("{error:#}"),
    })?;
    let mut findings = findings(daemon);
    match request {
        SetupRequest::Setup { skips_files: true } => {}
        SetupRequest::TestConnections => findings.extend(test_connections(daemon)),
        _ => findings.extend(find_missing_files(daemon)),
    }
    let mut setup = health::setup(&daemon.home, findings);
    setup.open = daemon.leases.lock().iter().flatten().cloned().collect();
    for agent in &mut setup.agents {
        agent.restart_needed = changed_agent == Some(&agent.name);
    }
    Ok(setup)
}

/// Returns the agent's name if any of its files changed.
fn set_connected(daemon: &Daemon, name: &str, on: bool) -> Result<Option<&'static str>> {
    let agent = cam_agents::find(name)?;
    let link = Link::new(&daemon.home, daemon.secrets.clone(), daemon.port)?;
    let mut edits = Edits::default();
    if on {
        Challenges::clear(daemon.home.dir());
    }
    agent.set_connected(&link, on, &mut edits)?;
    edits.apply()?;
    agent.start_standby(&link)?;
    if edits.is_empty() {
        return Ok(None);
    }
    Ok(Some(agent.name()))
}

/// Returns the agent's name if any of its files changed.
fn remove(name: &str) -> Result<Option<&'static str>> {
    let agent = cam_agents::find(name)?;
    let mut edits = Edits::default();
    agent.remove(&mut edits)?;
    edits.apply()?;
    Ok((!edits.is_empty()).then(|| agent.name()))
}

fn findings(daemon: &Daemon) -> Vec<Finding> {
    let conversations = daemon.engine.conversations().ok();
    let mut findings = Vec::new();
    if let Some(cause) = daemon.engine.problem() {
        findings.push(finding(Level::Error, "store", None, &cause));
    }
    if daemon.engine.has_unerased_text() {
        findings.push(finding(Level::Warning, "unerased", None, ""));
    }
    if wanted_port(&daemon.home).is_ok_and(|port| port != 0 && port != daemon.port) {
        let port = daemon.port.to_string();
        findings.push(finding(Level::Note, "port-changed", None, &port));
    }
    findings.extend(health::findings(&daemon.home, conversations.as_deref()));
    findings
}

fn find_missing_files(daemon: &Daemon) -> Option<Finding> {
    let missing = daemon.engine.missing_files(MAX_NAMED_FILES);
    if missing.count == 0 {
        return None;
    }
    let mut names = Vec::new();
    for (id, title) in &missing.examples {
        names.push(t!("missing-file", id = id.to_string(), title = title));
    }
    if missing.count > names.len() {
        names.push(t!("missing-more", count = missing.count - names.len()));
    }
    Some(finding(
        Level::Warning,
        "files-missing",
        None,
        &names.join(", "),
    ))
}

/// Tries the providers of all agents at once, since each may take long to fail.
fn test_connections(daemon: &Daemon) -> Vec<Finding> {
    let mut attempts = Vec::new();
    for &agent in AGENTS.iter().filter(|agent| agent.is_present()) {
        for upstream in agent.upstreams() {
            if let Upstream::Url { scheme, host, .. } = upstream
                && let Ok(target) = format!("{scheme}://{host}/").parse()
            {
                let engine = daemon.engine.clone();
                attempts.push((agent, host, thread::spawn(move || engine.reach(&target))));
            }
        }
    }
    let mut findings = Vec::new();
    for (agent, host, attempt) in attempts {
        findings.push(
            match attempt.join().expect("reaching a host does not panic") {
                Ok(()) => finding(Level::Ok, "reachable", Some(agent), &host),
                Err(cause) => finding(Level::Error, "unreachable", Some(agent), &translate(&cause)),
            },
        );
    }
    findings
}
