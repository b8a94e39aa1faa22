//! `cam status`. It starts nothing and changes nothing.

use anyhow::Result;
use serde_json::json;

use crate::{
    agents::{health, standby},
    daemon::Client,
    home::Home,
    text::t,
};

pub fn show(home: &Home, json: bool) -> Result<()> {
    let (engine, problem) = match Client::running(home) {
        Ok(engine) => (engine, None),
        Err(error) => (None, Some(format!("{error:#}"))),
    };
    let (agents, dir) = (health::statuses(), home.dir().display().to_string());
    let standby = standby::Process::find(home).is_some();
    if json {
        let engine = json!({
            "running": engine.is_some(),
            "port": engine.as_ref().map(Client::port),
            "pid": engine.as_ref().map(Client::pid),
            "version": engine.as_ref().map(Client::version),
            "in_use": engine.as_ref().is_some_and(Client::is_in_use),
            "problem": problem,
        });
        out!(
            "{:#}",
            json!({"engine": engine, "standby": standby, "data": dir, "agents": agents})
        );
        return Ok(());
    }
    let running = engine.map(|engine| {
        t!(
            "status-running",
            version = engine.version(),
            url = engine.url(""),
            pid = engine.pid().to_string()
        )
    });
    out!(
        "{}",
        running
            .or(problem)
            .unwrap_or_else(|| t!("engine-not-running"))
    );
    if standby {
        out!("{}", t!("status-standby"));
    }
    out!("{}\n", t!("status-data", dir = dir));
    for agent in agents {
        let key = match (agent.connected, agent.found) {
            (true, _) => "status-connected",
            (false, true) => "status-not-connected",
            (false, false) => "status-not-found",
        };
        out!("{:<12} {}", agent.title, t!(key, name = agent.name));
    }
    Ok(())
}
