//! `cam doctor`: the panel's findings, and a real request to each agent's upstream.

use std::{process::ExitCode, thread};

use anyhow::{Result, ensure};
use cam_api::{AgentStatus, Finding, Level, Setup, SetupRequest};
use clap::Args;
use serde_json::json;

use super::probe;
use crate::{
    agents::{
        self, AGENTS, Agent,
        health::{self, finding},
    },
    daemon::{self, Client},
    home::Home,
    route::Upstream,
    text::t,
};

#[derive(Args)]
pub struct Arguments {
    #[arg(long)]
    json: bool,
    /// Print a report to share: no content, secrets, paths or hosts
    #[arg(long, conflicts_with = "json")]
    report: bool,
    /// Send nothing to the providers
    #[arg(long)]
    offline: bool,
}

pub fn run(home: &Home, arguments: &Arguments) -> Result<ExitCode> {
    let setup = Setup {
        agents: health::statuses(),
        findings: examine(home, arguments.offline),
    };
    if arguments.json {
        out!("{:#}", json!(setup));
    } else if arguments.report {
        out!("{:#}", report(home, &setup));
    } else {
        for Finding {
            level,
            message,
            remedy,
            ..
        } in &setup.findings
        {
            let mark = match level {
                Level::Ok => "✓",
                Level::Note => "·",
                Level::Warning => "!",
                Level::Error => "✗",
            };
            out!("{mark} {message}");
            if let Some(remedy) = remedy {
                out!("  {remedy}");
            }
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

fn examine(home: &Home, offline: bool) -> Vec<Finding> {
    let present: Vec<_> = AGENTS
        .iter()
        .copied()
        .filter(|agent| agent.is_present())
        .collect();
    // Before the engine starts, as it mends some of these at once.
    let mut findings = health::findings(home, None);
    let network = present
        .iter()
        .flat_map(|agent| agents::network_settings(*agent))
        .collect();
    let engine = Client::ensure_with(home, network)
        .and_then(|engine| probe::forwards(&engine).map(|()| engine));
    match engine.and_then(|engine| Ok((engines_findings(&engine)?, engine))) {
        Err(error) => {
            let detail = format!("{error:#}");
            let log = home.dir().join(daemon::LOG_FILE).display().to_string();
            let remedy = Some(t!("remedy-engine", detail = log));
            findings.insert(
                0,
                Finding {
                    remedy,
                    ..finding(Level::Error, "engine", None, &detail)
                },
            );
        }
        Ok((more, engine)) => {
            let known = |new: &Finding| {
                findings
                    .iter()
                    .any(|old| (&old.code, &old.agent) == (&new.code, &new.agent))
            };
            let more: Vec<_> = more.into_iter().filter(|finding| !known(finding)).collect();
            findings.insert(0, finding(Level::Ok, "engine-works", None, &engine.url("")));
            findings.extend(more);
            if !offline {
                findings.extend(try_upstreams(&engine, &present));
            }
        }
    }
    findings.extend(
        present
            .into_iter()
            .filter_map(|agent| match agent.connection().ok()? {
                Some(_) => Some(finding(Level::Ok, "connected", Some(agent), "")),
                None => Some(finding(Level::Note, "not-connected", Some(agent), "")),
            }),
    );
    findings.sort_by_key(|finding| {
        AGENTS
            .iter()
            .position(|agent| finding.agent.as_deref() == Some(agent.name()))
    });
    findings
}

fn engines_findings(engine: &Client) -> Result<Vec<Finding>> {
    let (status, body) = engine.post_api(&SetupRequest::Setup)?;
    ensure!(status.is_success(), status);
    Ok(serde_json::from_slice::<Setup>(&body)?.findings)
}

fn try_upstreams(engine: &Client, agents: &[&'static dyn Agent]) -> Vec<Finding> {
    thread::scope(|scope| {
        let pairs = agents.iter().flat_map(|&agent| {
            agent
                .upstreams()
                .into_iter()
                .map(move |upstream| (agent, upstream))
        });
        let tries: Vec<_> = pairs
            .map(|(agent, upstream)| scope.spawn(move || try_upstream(engine, agent, upstream)))
            .collect();
        tries
            .into_iter()
            .flat_map(|attempt| attempt.join().unwrap_or_default())
            .collect()
    })
}

fn try_upstream(engine: &Client, agent: &dyn Agent, upstream: Upstream) -> Vec<Finding> {
    let Upstream::Url { scheme, host, .. } = upstream.clone() else {
        return Vec::new();
    };
    // As if the agent had been started from this shell.
    let _lease = engine.lease(&agents::lease(
        Some(agent),
        &[],
        std::slice::from_ref(&upstream),
    ));
    // What keeps the engine from telling the way also fails the request, which then says so.
    let description = engine.describe(&format!("{scheme}://{host}")).ok();
    let way = description
        .as_ref()
        .map(|way| format!(" ({}: {})", way.source, way.via))
        .unwrap_or_default();
    let outcome = match probe::reaches(engine, upstream) {
        Ok(_) => finding(Level::Ok, "reachable", Some(agent), &format!("{host}{way}")),
        Err(error) => finding(
            Level::Error,
            "unreachable",
            Some(agent),
            &format!("{error:#}{way}"),
        ),
    };
    let warnings = description
        .into_iter()
        .flat_map(|description| description.warnings);
    warnings
        .map(|warning| finding(Level::Warning, "ca-ignored", Some(agent), &warning))
        .chain([outcome])
        .collect()
}

/// Built from codes and flags alone, so nothing has to be filtered out of it.
fn report(home: &Home, setup: &Setup) -> serde_json::Value {
    let agent = |agent: &AgentStatus| json!({"name": agent.name, "found": agent.found, "connected": agent.connected});
    let finding = |finding: &Finding| json!({"code": finding.code, "level": finding.level, "agent": finding.agent});
    json!({
        "version": daemon::version(),
        "engine": Client::running(home).ok().flatten().map(|engine| engine.version().to_owned()),
        "system": format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        "network_variables": agents::network_variables().filter(|name| std::env::var_os(name).is_some()).collect::<Vec<_>>(),
        "agents": setup.agents.iter().map(agent).collect::<Vec<_>>(),
        "findings": setup.findings.iter().map(finding).collect::<Vec<_>>(),
    })
}
