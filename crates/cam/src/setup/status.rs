//! `cam status`. It starts nothing and changes nothing.

use anyhow::Result;
use cam_agents::{health, standby};
use cam_api::{AgentStatus, Conversation, Overview};
use cam_host::{client::EngineClient, home::Home, text::t};
use serde_json::json;

use crate::{
    api::Api,
    data::list::print_conversations,
    terminal::{bytes, plain, print_json},
};

/// Prints the state of the engine, the standby, the store and each agent.
pub fn show(home: &Home, json: bool) -> Result<()> {
    let (engine, problem) = match EngineClient::running(home) {
        Ok(engine) => (engine, None),
        Err(error) => (None, Some(format!("{error:#}"))),
    };
    let agents = health::statuses();
    let dir = home.dir().display().to_string();
    let standby = standby::Process::find(home).is_some();
    let open_agents = engine
        .as_ref()
        .map(EngineClient::open_agents)
        .unwrap_or_default()
        .to_vec();
    let (stored, store_problem) = match read_store(home, engine.clone()) {
        Ok(stored) => (Some(stored), None),
        Err(error) => (None, Some(format!("{error:#}"))),
    };
    if json {
        let engine = json!({
            "running": engine.is_some(),
            "port": engine.as_ref().map(EngineClient::port),
            "pid": engine.as_ref().map(EngineClient::pid),
            "version": engine.as_ref().map(EngineClient::version),
            "in_use": engine.as_ref().is_some_and(EngineClient::is_in_use),
            "open_agents": open_agents,
            "problem": problem.or(store_problem),
        });
        let overview = stored.as_ref().map(|(overview, _)| overview);
        return print_json(&json!({
            "engine": engine,
            "standby": standby,
            "data": dir,
            "agents": agents,
            "paused": overview.map(|overview| overview.paused),
            "conversations": overview.map(|overview| &overview.live),
            "attachments": overview.map(|overview| overview.attachments),
            "disk_bytes": overview.map(|overview| overview.disk_bytes),
        }));
    }
    let (overview, conversations) = stored.unwrap_or_default();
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
    if overview.paused {
        out!("{}", t!("status-paused"));
    }
    out!("{}", t!("status-data", dir = dir));
    // What keeps the engine from being reached may also be what keeps the store from being read.
    if let Some(cause) = store_problem
        && cause != headline
    {
        out!("{}", t!("status-unreadable", cause = plain(&cause)));
    }
    if overview.disk_bytes > 0 {
        let size = bytes(overview.disk_bytes);
        out!(
            "{}",
            t!("status-stored", count = overview.attachments, size = size)
        );
    }
    out!("");
    for agent in agents {
        let open = open_agents.iter().filter(|&name| *name == agent.name);
        out!("{:<12} {}", agent.title, describe(&agent, open.count()));
    }
    if !overview.live.is_empty() {
        out!("\n{}", t!("status-live"));
        print_conversations(&overview.live, &conversations)?;
    }
    Ok(())
}

/// Returns the overview and every conversation. Without a store, both are empty.
fn read_store(home: &Home, engine: Option<EngineClient>) -> Result<(Overview, Vec<Conversation>)> {
    let api = match engine {
        Some(engine) => Api::Running(engine),
        None if home.dir().join(cam_store::DATABASE).exists() => Api::open(home)?,
        None => return Ok(Default::default()),
    };
    Ok((api.overview()?, api.conversations()?))
}

fn describe(agent: &AgentStatus, open: usize) -> String {
    let key = if agent.connected {
        "status-connected"
    } else if open > 0 {
        "status-in-use"
    } else if agent.found {
        "status-not-connected"
    } else {
        "status-not-found"
    };
    let state = t!(key, name = &agent.name);
    if open == 0 {
        return state;
    }
    t!("status-open", state = state, count = open)
}
