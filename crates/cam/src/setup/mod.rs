//! The commands that run the engine and connect agents to it.

/// `println!` that hands a closed pipe to the caller instead of panicking.
macro_rules! out {
    ($($arguments:tt)*) => {{
        let line = format!($($arguments)*) + "\n";
        std::io::Write::write_all(&mut std::io::stdout(), line.as_bytes())?
    }};
}

mod doctor;
mod install;
mod live;
mod probe;
mod purge;
mod run;
mod status;
mod statusline;

use std::{ffi::OsString, io::Read, path::PathBuf, process::ExitCode};

use crate::terminal::{Output, confirm};
use anyhow::{Context, Result};
use cam_agents::{
    bypass,
    codex_guard::BaseUrl,
    seen,
    standby::{Process, suspend_route},
};
use cam_host::{
    client::EngineClient,
    handover,
    home::Home,
    route::{Audience, Upstream},
    text::t,
};
use cam_server::EngineKind;
use clap::{CommandFactory, Subcommand};
pub use run::suggest_run;

#[derive(Subcommand)]
pub enum Command {
    /// Run an agent through cam for one session, without changing its files
    Run {
        /// codex, claude, opencode, gemini, qwen or pi, and then the agent's own arguments
        #[arg(value_name = "AGENT [ARGS]", required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Connect agents permanently
    Install(install::Arguments),
    /// Undo `cam install`
    Uninstall {
        #[command(flatten)]
        arguments: install::Arguments,
        /// Also delete the stored attachments and the settings
        #[arg(long, conflicts_with = "agents")]
        purge: bool,
        /// Do not ask before deleting them
        #[arg(short, long)]
        yes: bool,
    },
    /// Find what is wrong and say how to fix it
    Doctor(doctor::Arguments),
    /// Show what is running and connected
    Status {
        #[arg(long)]
        json: bool,
    },
    /// Print one line for Claude Code's status line, from the JSON that it passes on stdin
    Statusline(Output),
    /// Print a base URL that forwards to URL, for any other client
    Route {
        /// The provider's base URL
        url: String,
        /// Fail if this agent is to reach the URL directly for now
        #[arg(long, hide = true)]
        agent: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// Run the engine in the foreground
    Serve {
        /// Log only to the file, and exit when idle
        #[arg(long, hide = true)]
        on_demand: bool,
        /// Give way to the next engine that is asked for
        #[arg(long, hide = true)]
        provisional: bool,
        /// Take over from the engine that is running
        #[arg(long, hide = true)]
        replace: bool,
    },
    /// Stop the engine
    Stop {
        /// Also stop the standby process that holds the port for an installed Codex
        #[arg(long)]
        all: bool,
    },
    /// Hold Codex's port while no engine runs
    #[command(hide = true)]
    Standby {
        /// Start the standby of this Codex folder in the background, as at login
        folder: Option<PathBuf>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Tell Claude Code's mod where to send requests
    #[command(hide = true)]
    Hook {
        /// The session is over: start nothing
        #[arg(long)]
        end: bool,
        /// The id of the session
        #[arg(long)]
        session: Option<String>,
        /// Whether the session began with a history
        #[arg(long, action = clap::ArgAction::Set, default_value_t = false)]
        resumed: bool,
    },
    /// Print why an agent must not go to its provider directly, if it must not
    #[command(hide = true)]
    CheckBypass {
        agent: String,
        /// Ask only about the request whose body is on stdin
        #[arg(long)]
        request: bool,
        /// The id of that request's conversation
        #[arg(long)]
        conversation: Option<String>,
    },
    /// Tell an installed Qwen Code if it must not send its next request
    #[command(hide = true)]
    CheckQwenPrompt,
    /// Serve the MCP server that stops a Codex thread which must not start without its route
    #[command(hide = true)]
    CodexGuard {
        /// Codex's base URL is a dead end, and not its provider's
        #[arg(long)]
        dead_end: bool,
    },
}

/// Runs one of these commands.
pub fn run(command: Command, home: Home) -> Result<ExitCode> {
    match command {
        Command::Run { command } => return run::run(&home, command),
        Command::Install(arguments) => return install::install(&home, &arguments),
        Command::Uninstall {
            arguments,
            purge,
            yes,
        } => {
            install::warn_of_hidden_pictures(&home, &arguments)?;
            if purge && !yes && !arguments.dry_run && home.dir().exists() {
                confirm(&t!(
                    "purge-question",
                    dir = home.dir().display().to_string()
                ))?;
            }
            return install::uninstall(&home, &arguments, purge);
        }
        Command::Doctor(arguments) => return doctor::run(&home, &arguments),
        Command::Status { json } => status::show(&home, json)?,
        Command::Statusline(output) => statusline::show(&home, output)?,
        Command::Route { url, agent, json } => route(&home, &url, agent.as_deref(), json)?,
        Command::Serve {
            on_demand,
            provisional,
            replace,
        } => {
            let kind = if provisional {
                EngineKind::Provisional
            } else {
                EngineKind::Regular
            };
            cam_agents::repair_during(home.clone(), cam_agents::AGENTS, || {
                cam_server::serve(home, on_demand, replace, kind)
            })?;
        }
        Command::Stop { all } => stop(&home, all)?,
        Command::Standby {
            folder: Some(folder),
        } => cam_agents::standby::at_login(&folder)?,
        Command::Standby { folder: None } => cam_agents::standby::run(home)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut super::Cli::command(), "cam", &mut script);
            out!("{}", String::from_utf8_lossy(&script));
        }
        Command::CheckBypass {
            request: true,
            conversation,
            ..
        } => {
            let mut body = Vec::new();
            std::io::stdin().read_to_end(&mut body)?;
            if bypass::request_leaks(&home, conversation.as_deref(), body) {
                out!("{}", t!("bypass-refused-request"));
            }
        }
        Command::CheckBypass { agent, .. } => {
            if bypass::agent_may_leak(&home, &agent) {
                out!("{}", t!("bypass-refused"));
            }
        }
        Command::CheckQwenPrompt => {
            if let Some(answer) = cam_agents::qwen::check_prompt(&home) {
                out!("{answer}");
            }
        }
        Command::CodexGuard { dead_end } => {
            let base_url = if dead_end {
                BaseUrl::DeadEnd
            } else {
                BaseUrl::Direct
            };
            cam_server::serve_codex_guard(&home, base_url)?;
        }
        Command::Hook { end: true, .. } => seen::note(&home, &cam_agents::claude::Claude),
        Command::Hook {
            session, resumed, ..
        } => {
            out!(
                "{}",
                cam_agents::claude::hook(&home, session.as_deref(), resumed)
            );
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn route(home: &Home, url: &str, agent: Option<&str>, json: bool) -> Result<()> {
    let upstream = Upstream::parse(url)?;
    let route = EngineClient::ensure(home)?.route(upstream, Audience::AnyoneWithUrl)?;
    if let Some(agent) = agent {
        let may_leak = || bypass::agent_may_leak(home, agent);
        bypass::ensure_not_challenged(home, std::slice::from_ref(&route), may_leak)?;
    }
    let route = route.to_string();
    if json {
        out!("{}", serde_json::json!({"url": route}));
    } else {
        out!("{route}");
    }
    Ok(())
}

fn stop(home: &Home, all: bool) -> Result<()> {
    let standby = Process::find(home);
    let engine = EngineClient::running(home);
    // An open Codex has read the route already, and would go on sending to the port.
    let is_codex_open = matches!(&engine, Ok(Some(engine)) if engine.is_used_by("codex"));
    let frees_port = all && !(is_codex_open && standby.is_some());
    if frees_port {
        dismiss_standby(home, standby.as_ref())?;
    }
    let engine = engine?;
    if let Some(engine) = &engine {
        engine.stop()?;
    }
    if standby.is_some() && !frees_port {
        handover::keep_closed(home);
    } else {
        handover::release(home);
    }
    let key = match engine {
        None => "engine-not-running",
        Some(engine) if engine.is_in_use() => "engine-restarting",
        Some(_) => "engine-stopped",
    };
    out!("{}", t!(key));
    if let Some(standby) = standby {
        standby.await_end();
        let key = if frees_port {
            "standby-stopped"
        } else if all {
            "standby-in-use"
        } else {
            "standby-stays"
        };
        out!("{}", t!(key));
    }
    Ok(())
}

/// Codex's route is suspended first, so that it never leads to a port that another program can take.
fn dismiss_standby(home: &Home, standby: Option<&Process>) -> Result<()> {
    suspend_route(home).with_context(|| t!("standby-route-stuck"))?;
    if let Some(standby) = standby {
        standby.dismiss()?;
        // Until it was dismissed, the standby could put the route back.
        suspend_route(home)?;
    }
    Ok(())
}
