//! One running child, as its parent sees it.

use std::{
    env,
    io::{self, BufReader, Read, Write},
    path::MAIN_SEPARATOR_STR,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Failure, Limits, OUT_OF_MEMORY, Priority, SUBCOMMAND, os,
    wire::{self, AnswerHead, GREETING, JobHead},
};

/// The only variables that a child inherits. It needs them to load, and to find the fonts.
const INHERITED_VARIABLES: [&str; 8] = [
    "DYLD_LIBRARY_PATH",
    "HOME",
    "LD_LIBRARY_PATH",
    "SYSTEMROOT",
    "USERPROFILE",
    "XDG_CONFIG_HOME",
    "XDG_DATA_DIRS",
    "XDG_DATA_HOME",
];
/// This leaves time for a virus scanner to read the program first.
const START_TIMEOUT: Duration = Duration::from_secs(30);
const CHUNK_BYTES: usize = 64 << 10;

/// A child that is ready for a job. Dropping it kills the child.
pub struct Process {
    child: Child,
    pipes: Pipes,
}

struct Pipes {
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
}

impl Process {
    pub fn start(kind: &str, priority: Priority) -> io::Result<Self> {
        let mut command = Command::new(os::own_program()?);
        command
            .args([SUBCOMMAND, kind])
            .env_clear()
            .current_dir(MAIN_SEPARATOR_STR)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        for name in INHERITED_VARIABLES {
            if let Some(value) = env::var_os(name) {
                command.env(name, value);
            }
        }
        let mut child = os::spawn(&mut command, priority)?;
        let pipes = Pipes {
            stdin: child.stdin.take().expect("stdin is piped"),
            stdout: BufReader::new(child.stdout.take().expect("stdout is piped")),
        };

        let mut process = Self { child, pipes };
        let read_greeting =
            |pipes: &mut Pipes| wire::read_bytes(&mut pipes.stdout, GREETING.len() as u64);
        match process.within(START_TIMEOUT, read_greeting) {
            Some(Ok(greeting)) if greeting == GREETING => Ok(process),
            _ => Err(io::Error::other("it did not answer")),
        }
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Has the child do one job. After a failure it is of no more use.
    pub fn run<Answer: DeserializeOwned>(
        &mut self,
        job: &impl Serialize,
        input: impl Read,
        length: u64,
        limits: Limits,
    ) -> Result<(Answer, Vec<u8>), Failure> {
        let head = JobHead {
            job,
            memory: limits.memory,
            length,
        };
        let outcome = self.within(limits.time, |pipes| {
            pipes.send(&head, input)?;
            pipes.receive().map_err(|_| Failure::Crashed)
        });
        match outcome {
            None => Err(Failure::TooSlow(limits.time)),
            Some(Err(Failure::Crashed)) if self.end() == Some(OUT_OF_MEMORY) => {
                Err(Failure::OutOfMemory(limits.memory))
            }
            Some(outcome) => outcome,
        }
    }

    /// Talks to the child. If that takes too long, it kills the child, which breaks the pipes and so
    /// ends the talk, and returns `None`.
    fn within<T>(&mut self, time: Duration, talk: impl FnOnce(&mut Pipes) -> T) -> Option<T> {
        let child = &mut self.child;
        let (talking, end_of_talk) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let watchdog = scope.spawn(move || {
                let is_late = end_of_talk.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
                if is_late {
                    _ = child.kill();
                }
                is_late
            });
            let outcome = talk(&mut self.pipes);
            drop(talking);
            let is_late = watchdog.join().expect("the watchdog does not panic");
            if is_late { None } else { Some(outcome) }
        })
    }

    /// Kills the child, and returns its exit code if it had ended by itself.
    fn end(&mut self) -> Option<i32> {
        _ = self.child.kill();
        self.child.wait().ok()?.code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

impl Pipes {
    fn send(
        &mut self,
        head: &JobHead<impl Serialize>,
        mut input: impl Read,
    ) -> Result<(), Failure> {
        wire::write_head(&mut self.stdin, head).map_err(|_| Failure::Crashed)?;
        let mut chunk = vec![0; CHUNK_BYTES];
        let mut sent = 0;
        // The input is read to its very end, where a stored file shows whether it is damaged.
        loop {
            let count = input.read(&mut chunk).map_err(Failure::Input)?;
            if count == 0 {
                break;
            }
            sent += count as u64;
            self.stdin
                .write_all(&chunk[..count])
                .map_err(|_| Failure::Crashed)?;
        }
        if sent != head.length {
            let cause = "the file changed while it was read";
            return Err(Failure::Input(io::Error::other(cause)));
        }
        Ok(())
    }

    fn receive<Answer: DeserializeOwned>(&mut self) -> io::Result<(Answer, Vec<u8>)> {
        let head: AnswerHead<Answer> = wire::read_head(&mut self.stdout)?;
        let output = wire::read_bytes(&mut self.stdout, head.length)?;
        Ok((head.answer, output))
    }
}
