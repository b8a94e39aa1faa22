//! `cam status`. It starts nothing and changes nothing.

use anyhow::Result;
use cam_agents::{health, standby};
use cam_host::{client::EngineClient, home::Home, text::t};
use serde_json::json;

/// Prints the state of the engine, the standby and each agent.
pub fn show(home: &Home, json: bool) -> Result<()> {
    let (engine, problem) = match EngineClient::running(home) {
        Ok(engine) => (engine, None),
        Err(error) => (None, Some(format!("{error:#}"))),
    };
    let agents = health::statuses();
    let dir = home.dir().display().to_string();
    let standby = standby::Process::find(home).is_some();
    if json {
        let engine = json!({
            "running": engine.is_some(),
            "port": engine.as_ref().map(EngineClient::port),
            "pid": engine.as_ref().map(EngineClient::pid),
            "version": engine.as_ref().map(EngineClient::version),
            "in_use": engine.as_ref().is_some_and(EngineClient::is_in_use),
            "problem": problem,
        });
        out!(
            "{:#}",
            json!({"engine": engine, "standby": standby, "data": dir, "agents": agents})
        );
        return Ok(());
    }
    let headline = match engine {
        Some(engine) => t!(
            "status-running",
            version = engine.version(),
            url = engine.url(""),
            pid = engine.pid().to_string()
        ),
        None => problem.unwrap_or_else(|| t!("engine-not-running")),
    };
    out!("{headline}");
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
