//! `cam run`: one agent process, through the engine if that is possible and directly if not.

use std::{ffi::OsString, process::ExitCode};

use anyhow::{Context, Result};
use cam_host::{client::EngineClient, config::Config, home::Home, os, text::t};

use crate::{Agent, Launch, Link, network};

/// Runs the agent with the user's `args`, and ends in the same way as the agent does.
pub fn run(agent: &dyn Agent, home: &Home, args: Vec<OsString>) -> Result<ExitCode> {
    let program = which::which(agent.name())
        .ok()
        .with_context(|| t!("agent-missing", agent = agent.title(), name = agent.name()))?;
    let mut launch = Launch::new(program.clone(), args.clone());
    if let Err(error) = connect(agent, home, &mut launch) {
        let cause = format!("{error:#}");
        let notice = t!("run-direct", agent = agent.title(), cause = cause);
        eprintln!("cam: {notice}");
        launch = Launch::new(program, args);
    }
    let status = os::run_in_foreground(launch.command())
        .with_context(|| launch.program.display().to_string())?;
    // The temporary files must go now, because ending by the agent's signal runs no destructor.
    drop(launch);
    Ok(os::exit_like(status))
}

fn connect(agent: &dyn Agent, home: &Home, launch: &mut Launch) -> Result<()> {
    if let Err(error) = Config::load(home.dir()) {
        eprintln!("cam: {}", t!("finding-config", detail = error.to_string()));
    }
    let engine = EngineClient::ensure_with(home, network::settings_of(agent))?;
    let link = Link::to(home, &engine)?;
    for (name, value) in link.env() {
        launch.env(name, value);
    }
    let exceptions = network::no_proxy(|name| std::env::var(name).ok());
    for name in network::NO_PROXY {
        launch.env(name, &exceptions);
    }
    agent.launch(&link, launch)?;
    engine.keep_alive(network::lease(Some(agent), &link.routes(), &[]))
}
