//! Answers the panel's requests about the agents: what is connected, what is wrong, and the
//! switches.

use anyhow::Result;
use cam_agents::{Edits, Link, finding, health};
use cam_api::{Failure, FailureKind, Finding, Level, Setup, SetupRequest};
use cam_host::{challenges::Challenges, port::wanted_port};

use crate::daemon::{Daemon, EngineKind};

/// Makes the change that `request` asks for, if any, and returns the state of the agents.
pub fn answer(daemon: &Daemon, request: SetupRequest) -> Result<Setup, Failure> {
    if daemon.kind == EngineKind::Demo {
        return Ok(Setup::default());
    }
    let change = match request {
        SetupRequest::Setup => Ok(None),
        SetupRequest::Connect { agent, on } => set_connected(daemon, &agent, on),
        SetupRequest::Remove { agent } => remove(&agent),
    };
    let changed_agent = change.map_err(|error| Failure {
        kind: FailureKind::BadRequest,
        message: format!("{error:#}"),
    })?;
    let mut setup = health::setup(&daemon.home, findings(daemon));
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
    agent.uninstall(&mut edits)?;
    edits.apply()?;
    Ok((!edits.is_empty()).then(|| agent.name()))
}

fn findings(daemon: &Daemon) -> Vec<Finding> {
    let conversations = daemon.engine.conversations().ok();
    let mut findings = Vec::new();
    if let Some(cause) = daemon.engine.problem() {
        findings.push(finding(Level::Error, "store", None, &cause));
    }
    if wanted_port(&daemon.home).is_ok_and(|port| port != 0 && port != daemon.port) {
        let port = daemon.port.to_string();
        findings.push(finding(Level::Note, "port-changed", None, &port));
    }
    findings.extend(health::findings(&daemon.home, conversations.as_deref()));
    findings
}
