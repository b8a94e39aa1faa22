//! `cam doctor`: the panel's findings, and a real request to each agent's upstream.

use std::{process::ExitCode, thread};

use anyhow::{Result, ensure};
use cam_agents::{AGENTS, Agent, finding, health, network};
use cam_api::{Finding, Level, Setup, SetupRequest};
use cam_host::{
    client::EngineClient,
    home::Home,
    log, program,
    route::Upstream,
    text::{t, translate},
};
use clap::Args;
use serde_json::json;

use crate::terminal::print_json;

use super::{
    live::{self, LiveAgent},
    probe,
};
use crate::terminal::name_of;

#[derive(Args)]
pub struct Arguments {
    #[arg(long)]
    json: bool,
    /// Print a report that is safe to share. It has no content, secrets, paths or hosts
    #[arg(long, conflicts_with = "json")]
    report: bool,
    /// Send nothing to the providers
    #[arg(long)]
    offline: bool,
    /// Test a short conversation with this agent on your own account, and report what worked
    #[arg(long, value_name = "AGENT", conflicts_with_all = ["offline", "report"])]
    live: Option<LiveAgent>,
    /// Do not ask for confirmation
    #[arg(long, short, requires = "live")]
    yes: bool,
}

/// Prints the findings, and fails if any of them is an error.
pub fn run(home: &Home, arguments: &Arguments) -> Result<ExitCode> {
    if let Some(agent) = arguments.live {
        return live::run(home, agent, arguments.yes, arguments.json);
    }
    let setup = health::setup(home, examine(home, arguments.offline));
    if arguments.json {
        print_json(&json!(setup))?;
    } else if arguments.report {
        print_json(&report(home, &setup))?;
    } else {
        for finding in &setup.findings {
            print_finding(finding)?;
        }
    }
    let broken = setup
        .findings
        .iter()
        .any(|finding| finding.level == Level::Error);
    Ok(if broken {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn print_finding(finding: &Finding) -> Result<()> {
    let symbol = match finding.level {
        Level::Ok => "✓",
        Level::Note => "·",
        Level::Warning => "!",
        Level::Error => "✗",
    };
    out!("{symbol} {}", finding.message);
    if let Some(remedy) = &finding.remedy {
        out!("  {remedy}");
    }
    Ok(())
}

fn examine(home: &Home, offline: bool) -> Vec<Finding> {
    let mut present = AGENTS.to_vec();
    present.retain(|agent| agent.is_present());
    // This comes before the engine starts, because the engine fixes some of these at once.
    let mut findings = health::findings(home, None);
    match examine_engine(home, &present) {
        Ok((engine, mut more)) => {
            more.retain(|new| !findings.iter().any(|old| is_same_fault(old, new)));
            findings.insert(0, finding(Level::Ok, "engine-works", None, &engine.url("")));
            findings.extend(more);
            if !offline {
                findings.extend(try_upstreams(&engine, &present));
            }
        }
        Err(error) => {
            let log = home.dir().join(log::FILE).display().to_string();
            let mut failure = finding(Level::Error, "engine", None, &format!("{error:#}"));
            failure.remedy = Some(t!("remedy-engine", detail = log));
            findings.insert(0, failure);
        }
    }
    for agent in present {
        match agent.connection() {
            Ok(Some(_)) => findings.push(finding(Level::Ok, "connected", Some(agent), "")),
            Ok(None) => findings.push(finding(Level::Note, "not-connected", Some(agent), "")),
            // `health::findings` has reported it.
            Err(_) => {}
        }
    }
    findings.sort_by_key(|finding| {
        AGENTS
            .iter()
            .position(|agent| finding.agent.as_deref() == Some(agent.name()))
    });
    findings
}

fn is_same_fault(one: &Finding, other: &Finding) -> bool {
    one.code == other.code && one.agent == other.agent
}

/// Starts the engine if need be, checks that it forwards, and returns it with its own findings.
fn examine_engine(home: &Home, agents: &[&dyn Agent]) -> Result<(EngineClient, Vec<Finding>)> {
    let engine = probe::ensure_engine_for(home, agents)?;
    probe::forwards(&engine)?;
    let (status, body) = engine.post_api(&SetupRequest::Setup { skips_files: false })?;
    ensure!(status.is_success(), status);
    let setup: Setup = serde_json::from_slice(&body)?;
    Ok((engine, setup.findings))
}

fn try_upstreams(engine: &EngineClient, agents: &[&'static dyn Agent]) -> Vec<Finding> {
    thread::scope(|scope| {
        let mut attempts = Vec::new();
        for &agent in agents {
            for upstream in agent.upstreams() {
                attempts.push(scope.spawn(move || try_upstream(engine, agent, upstream)));
            }
        }
        attempts
            .into_iter()
            .flat_map(|attempt| attempt.join().unwrap_or_default())
            .collect()
    })
}

fn try_upstream(engine: &EngineClient, agent: &dyn Agent, upstream: Upstream) -> Vec<Finding> {
    let Upstream::Url { scheme, host, .. } = upstream.clone() else {
        return Vec::new();
    };
    // As if the agent had been started from this shell.
    let lease = network::lease(Some(agent), &[], std::slice::from_ref(&upstream));
    let _held = engine.lease(&lease);

    let mut findings = Vec::new();
    let mut via = String::new();
    // Whatever keeps the engine from describing the way also fails the request below.
    if let Ok(description) = engine.describe(&format!("{scheme}://{host}")) {
        let source = name_of("decided-by", description.source);
        via = format!(" ({source}: {})", description.via);
        for warning in &description.warnings {
            findings.push(finding(
                Level::Warning,
                "ca-ignored",
                Some(agent),
                &translate(warning),
            ));
        }
    }
    let (level, code, detail) = match probe::reaches(engine, upstream) {
        Ok(_) => (Level::Ok, "reachable", format!("{host}{via}")),
        Err(error) => (Level::Error, "unreachable", format!("{error:#}{via}")),
    };
    findings.push(finding(level, code, Some(agent), &detail));
    findings
}

/// Builds the report to share. It has only codes and flags, so nothing has to be filtered out.
fn report(home: &Home, setup: &Setup) -> serde_json::Value {
    let mut agents = Vec::new();
    for agent in &setup.agents {
        agents.push(json!({
            "name": agent.name,
            "found": agent.found,
            "connected": agent.connected,
        }));
    }
    let mut findings = Vec::new();
    for finding in &setup.findings {
        findings.push(json!({
            "code": finding.code,
            "level": finding.level,
            "agent": finding.agent,
        }));
    }
    let engine = EngineClient::running(home).ok().flatten();
    let variables: Vec<_> = network::variables()
        .filter(|name| std::env::var_os(name).is_some())
        .collect();
    json!({
        "version": program::version(),
        "engine": engine.as_ref().map(EngineClient::version),
        "system": format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        "network_variables": variables,
        "agents": agents,
        "findings": findings,
    })
}
