//! The commands that run the engine and connect agents to it.

/// `println!` that hands a closed pipe to the caller instead of panicking.
macro_rules! out {
    ($($arguments:tt)*) => { std::io::Write::write_all(&mut std::io::stdout(), (format!($($arguments)*) + "\n").as_bytes())? };
}

mod doctor;
mod install;
mod probe;
mod status;

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Subcommand};

use crate::{
    agents,
    daemon::{self, Client, Role},
    home::Home,
    route::{Access, Upstream},
    text::t,
};

#[derive(Subcommand)]
pub enum Command {
    /// Run an agent through the engine, changing none of its files
    Run {
        /// codex, claude, opencode, gemini, qwen or pi, and then the agent's own arguments
        #[arg(value_name = "AGENT [ARGS]", required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Connect agents for good
    Install(install::Arguments),
    /// Undo `cam install`
    Uninstall {
        #[command(flatten)]
        arguments: install::Arguments,
        /// Also delete the stored attachments and the settings
        #[arg(long, conflicts_with = "agents")]
        purge: bool,
    },
    /// Find what is wrong and say how to mend it
    Doctor(doctor::Arguments),
    /// Show what is running and connected
    Status {
        #[arg(long)]
        json: bool,
    },
    /// Print a base URL that forwards to URL, for any other client
    Route {
        /// The base URL that the client would use otherwise
        url: String,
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
    },
    /// Stop the engine
    Stop {
        /// Also end the standby that looks after an installed Codex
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
    },
}

pub fn run(command: Command, home: Home) -> Result<ExitCode> {
    match command {
        Command::Run { mut command } => {
            return agents::run(
                agents::find(&command.remove(0).to_string_lossy())?,
                &home,
                command,
            );
        }
        Command::Install(arguments) => return install::install(&home, &arguments),
        Command::Uninstall { arguments, purge } => {
            return install::uninstall(&home, &arguments, purge);
        }
        Command::Doctor(arguments) => return doctor::run(&home, &arguments),
        Command::Status { json } => status::show(&home, json)?,
        Command::Route { url, json } => route(&home, &url, json)?,
        Command::Serve {
            on_demand,
            provisional,
        } => {
            let role = if provisional {
                Role::Provisional
            } else {
                Role::Users
            };
            agents::watch(|| daemon::serve(home, on_demand, role))?;
        }
        Command::Stop { all } => stop(&home, all)?,
        Command::Standby {
            folder: Some(folder),
        } => agents::standby::at_login(&folder)?,
        Command::Standby { folder: None } => agents::standby::run(home)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut super::Cli::command(), "cam", &mut script);
            out!("{}", String::from_utf8_lossy(&script));
        }
        Command::Hook { end: true } => agents::health::note_seen(&home, &agents::claude::Claude),
        Command::Hook { end: false } => out!("{}", agents::claude::hook(&home)),
    }
    Ok(ExitCode::SUCCESS)
}

fn route(home: &Home, url: &str, json: bool) -> Result<()> {
    let upstream = Upstream::parse(url)?;
    let route = Client::ensure(home)?
        .route(upstream, Access::Secret)?
        .to_string();
    out!(
        "{}",
        if json {
            serde_json::json!({"url": route}).to_string()
        } else {
            route
        }
    );
    Ok(())
}

fn stop(home: &Home, all: bool) -> Result<()> {
    let standby = agents::standby::Process::find(home);
    if all && let Some(standby) = &standby {
        standby.dismiss()?;
    }
    let engine = Client::running(home)?;
    engine.as_ref().map(Client::stop).transpose()?;
    daemon::standby::release(home);
    let key = match engine {
        None => "engine-not-running",
        Some(engine) if engine.is_in_use() => "engine-restarting",
        Some(_) => "engine-stopped",
    };
    out!("{}", t!(key));
    if let Some(standby) = standby {
        standby.await_end();
        out!(
            "{}",
            t!(if all {
                "standby-stopped"
            } else {
                "standby-stays"
            })
        );
    }
    Ok(())
}
