//! `cam run`: one agent process, through the engine if that is possible and directly if not.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{Agent, Link, network};
use crate::{config::Config, daemon::Client, home::Home, os, text::t};

pub fn run(agent: &dyn Agent, home: &Home, args: Vec<OsString>) -> Result<ExitCode> {
    let program = which::which(agent.name()).ok();
    let program =
        program.with_context(|| t!("agent-missing", agent = agent.title(), name = agent.name()))?;
    let mut launch = Launch::new(program.clone(), args.clone());
    if let Err(error) = connect(agent, home, &mut launch) {
        eprintln!(
            "cam: {}",
            t!(
                "run-direct",
                agent = agent.title(),
                cause = format!("{error:#}")
            )
        );
        launch = Launch::new(program, args);
    }
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).envs(launch.env);
    let status =
        os::run_in_foreground(command).with_context(|| launch.program.display().to_string())?;
    // Now, because ending by the agent's signal runs no destructor.
    drop(launch.scratch);
    Ok(os::exit_like(status))
}

fn connect(agent: &dyn Agent, home: &Home, launch: &mut Launch) -> Result<()> {
    if let Err(error) = Config::load(home.dir()) {
        eprintln!("cam: {}", t!("finding-config", detail = error.to_string()));
    }
    let engine = Client::ensure_with(home, network::settings_of(agent))?;
    let link = Link::to(home, &engine)?;
    launch.env.extend(
        link.env()
            .into_iter()
            .map(|(name, value)| (name.into(), value.into())),
    );
    let exceptions = network::no_proxy(|name| std::env::var(name).ok());
    launch
        .env
        .extend(network::NO_PROXY.map(|name| (name.into(), (&exceptions).into())));
    agent.launch(&link, launch)?;
    engine.keep_alive(network::lease(Some(agent), &link.routes(), &[]))
}

/// How the agent will be started. Its environment already has [`Link::env`], and loopback in `NO_PROXY`.
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    scratch: Option<TempDir>,
}

/// One use of a flag that takes a value.
pub struct Flag {
    pub value: String,
    /// The one or two arguments that spell it.
    pub range: std::ops::Range<usize>,
}

impl Launch {
    pub fn new(program: PathBuf, args: Vec<OsString>) -> Self {
        Self {
            program,
            args,
            env: Vec::new(),
            scratch: None,
        }
    }

    pub fn env(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.env
            .push((name.as_ref().to_owned(), value.as_ref().to_owned()));
    }

    /// An owner-only folder that lasts as long as the run.
    pub fn scratch(&mut self) -> Result<&Path> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = self
            .scratch
            .take()
            .map_or_else(|| builder.prefix("cam-run-").tempdir(), Ok)?;
        Ok(self.scratch.insert(scratch).path())
    }

    /// A file in [`Self::scratch`]: the place for what must stay off the command line.
    pub fn file(&mut self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.scratch()?.join(name);
        fs::write(&path, text)?;
        Ok(path)
    }

    /// The first of `names` that the user gave, with or without a value.
    pub fn has<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        let given = |name: &&str| {
            self.options()
                .any(|(_, arg)| arg.split('=').next() == Some(name))
        };
        names.iter().copied().find(given)
    }

    /// Every use of a flag, in order: `--name value`, `--name=value`, and for a short name `-nvalue` too.
    pub fn values(&self, names: &[&str]) -> Vec<Flag> {
        let read = |index: usize, arg: &str, name: &str| match arg.strip_prefix(name)? {
            "" => Some(Flag {
                value: self.args.get(index + 1)?.to_str()?.to_owned(),
                range: index..index + 2,
            }),
            rest => {
                let value = rest
                    .strip_prefix('=')
                    .or((name.len() == 2).then_some(rest))?;
                Some(Flag {
                    value: value.to_owned(),
                    range: index..index + 1,
                })
            }
        };
        self.options()
            .filter_map(|(index, arg)| names.iter().find_map(|name| read(index, arg, name)))
            .collect()
    }

    /// Whether the first argument is one of these subcommands or flags.
    pub fn starts_with(&self, words: &[&str]) -> bool {
        self.args
            .first()
            .is_some_and(|first| words.iter().any(|word| first == word))
    }

    fn options(&self) -> impl Iterator<Item = (usize, &str)> {
        let before_separator = self.args.iter().take_while(|arg| *arg != "--");
        before_separator
            .enumerate()
            .filter_map(|(index, arg)| Some((index, arg.to_str()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling_of_a_flag_up_to_the_separator() {
        let args = "-c a=1 --config=b=2 exec -cc=3 --configure x --config d=4 -- -c e=5 --oss";
        let launch = Launch::new(PathBuf::new(), args.split(' ').map(Into::into).collect());
        let flags: Vec<_> = launch
            .values(&["-c", "--config"])
            .into_iter()
            .map(|flag| (flag.value, flag.range))
            .collect();
        assert_eq!(
            flags,
            [
                ("a=1".into(), 0..2),
                ("b=2".into(), 2..3),
                ("c=3".into(), 4..5),
                ("d=4".into(), 7..9)
            ]
        );
        assert_eq!(launch.has(&["--oss", "--config"]), Some("--config"));
    }
}
