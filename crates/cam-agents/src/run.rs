//! `cam run`: one agent process, through the engine if that is possible and directly if not.
//! An agent that could then send something hidden is not started.

use std::{ffi::OsString, process::ExitStatus};

use anyhow::{Context, Result, ensure};
use cam_host::{client::EngineClient, config::Config, home::Home, os, text::t};

use crate::{Agent, Launch, Link, bypass, network};

/// Runs the agent with the user's `args`, and returns how it ended.
pub fn run(agent: &dyn Agent, home: &Home, args: Vec<OsString>) -> Result<ExitStatus> {
    let program = which::which(agent.name())
        .ok()
        .with_context(|| t!("agent-missing", agent = agent.title(), name = agent.name()))?;
    let mut launch = Launch::new(program.clone(), args.clone());
    if let Err(error) = connect(agent, home, &mut launch) {
        let cause = format!("{error:#}");
        ensure!(
            !bypass::agent_may_leak(home, agent.name()),
            t!(
                "run-refused",
                agent = agent.title(),
                name = agent.name(),
                cause = cause
            )
        );
        let notice = t!("run-direct", agent = agent.title(), cause = cause);
        eprintln!("cam: {notice}");
        launch = Launch::new(program, args);
    }
    os::run_in_foreground(launch.command()).with_context(|| launch.program.display().to_string())
}

fn connect(agent: &dyn Agent, home: &Home, launch: &mut Launch) -> Result<()> {
    if let Err(error) = Config::load(home.dir()) {
        eprintln!("cam: {}", t!("finding-config", detail = error.to_string()));
    }
    let settings = network::settings_of(agent);
    let engine = EngineClient::ensure_with(home, settings.clone())?;
    let link = Link::to(home, &engine)?;
    for (name, value) in link.env() {
        launch.env(name, value);
    }
    // Ours would otherwise hide the exceptions in the agent's settings.
    let exceptions = network::no_proxy(|name| {
        let in_settings = settings.iter().rfind(|(key, _)| key == name);
        let in_settings = in_settings.map(|(_, value)| value.clone());
        std::env::var(name).ok().or(in_settings)
    });
    for name in network::NO_PROXY {
        launch.env(name, &exceptions);
    }
    agent.launch(&link, launch)?;
    let may_leak = || bypass::agent_may_leak(home, agent.name());
    bypass::ensure_not_challenged(home, &link.routes(), may_leak)?;
    engine.keep_alive(network::lease(Some(agent), &link.routes(), &[]))
}
