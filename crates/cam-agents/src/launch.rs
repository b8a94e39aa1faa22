//! The command line and the environment with which `cam run` starts an agent.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use tempfile::TempDir;

/// How far above its MCP server an agent can be. On Windows a shell runs the plugin's launcher.
const MAX_GENERATIONS: usize = 2;

/// How an agent will be started. When an agent's module gets it, the environment already has
/// [`crate::Link::env`], and loopback in `NO_PROXY`.
pub struct Launch {
    /// The agent's executable.
    pub program: PathBuf,
    /// The agent's arguments, which start out as the user's own.
    pub args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    scratch: Option<TempDir>,
}

/// One use of a flag that takes a value.
pub struct Flag {
    /// The value that the user gave.
    pub value: String,
    /// The positions of the one or two arguments that make up this use.
    pub range: std::ops::Range<usize>,
}

impl Launch {
    /// Describes a launch with only the user's own arguments.
    pub fn new(program: PathBuf, args: Vec<OsString>) -> Self {
        Self {
            program,
            args,
            env: Vec::new(),
            scratch: None,
        }
    }

    /// Describes how the nearest ancestor of this process whose program's name starts with `name`
    /// was started.
    pub fn of_ancestor(name: &str) -> Option<Self> {
        let mut system = System::new().ok()?;
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_exe(UpdateKind::Always)
            .with_cmd(UpdateKind::Always);
        let mut pid = sysinfo::get_current_pid().ok()?;
        for _ in 0..=MAX_GENERATIONS {
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
            let process = system.process(pid)?;
            // A process that is started through a link has the link's name.
            let names = [
                Some(process.name()),
                process.exe().and_then(Path::file_name),
            ];
            let is_named = |own: &OsStr| own.to_string_lossy().starts_with(name);
            if names.into_iter().flatten().any(is_named) {
                let (program, args) = process.cmd().split_first()?;
                return Some(Self::new(program.into(), args.to_vec()));
            }
            pid = process.parent()?;
        }
        None
    }

    /// Sets an environment variable for the agent.
    pub fn env(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.env
            .push((name.as_ref().to_owned(), value.as_ref().to_owned()));
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).envs(self.env.iter().cloned());
        command
    }

    /// Returns an owner-only folder that lasts as long as the run.
    pub fn scratch(&mut self) -> Result<&Path> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => {
                let mut builder = tempfile::Builder::new();
                #[cfg(unix)]
                builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
                builder.prefix("cam-run-").tempdir()?
            }
        };
        Ok(self.scratch.insert(scratch).path())
    }

    /// Writes a file in [`Self::scratch`], which is the place for what must stay off the command
    /// line.
    pub fn file(&mut self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.scratch()?.join(name);
        if let Some(dir) = path.parent() {
            fs::create_dir_all(dir)?;
        }
        fs::write(&path, text)?;
        Ok(path)
    }

    /// Returns the first of `names` that the user gave, with or without a value.
    pub fn has<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        let given = |name: &&str| {
            self.options()
                .any(|(_, arg)| arg.split('=').next() == Some(name))
        };
        names.iter().copied().find(given)
    }

    /// Returns every use of a flag, in order: `--name value`, `--name=value`, and for a short name
    /// `-nvalue` too.
    pub fn values(&self, names: &[&str]) -> Vec<Flag> {
        self.options()
            .filter_map(|(index, arg)| names.iter().find_map(|name| self.flag_at(index, arg, name)))
            .collect()
    }

    /// Reads `arg`, the argument at `index`, as a use of the flag `name`.
    fn flag_at(&self, index: usize, arg: &str, name: &str) -> Option<Flag> {
        let rest = arg.strip_prefix(name)?;
        if rest.is_empty() {
            let value = self.args.get(index + 1)?.to_str()?;
            return Some(Flag {
                value: value.to_owned(),
                range: index..index + 2,
            });
        }
        let is_short = name.len() == 2;
        let value = match rest.strip_prefix('=') {
            Some(value) => value,
            None if is_short => rest,
            None => return None,
        };
        Some(Flag {
            value: value.to_owned(),
            range: index..index + 1,
        })
    }

    /// Returns whether the first argument is one of these subcommands or flags.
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
