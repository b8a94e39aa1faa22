//! The child's side: takes jobs from stdin, and writes their answers to stdout.

use std::{
    io::{self, Write},
    process,
    sync::mpsc::{self, Sender},
    thread,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    memory, os,
    wire::{self, AnswerHead, GREETING, JobHead},
};

/// Does each job that arrives, until the parent lets go or dies. Then it ends the process.
///
/// `perform` gets a job and its input, and returns an answer and its output. It may keep things
/// between jobs, such as a loaded model, but must load them during a job for the memory limit to
/// count them. It must not print to stdout.
pub fn serve<Job, Answer>(mut perform: impl FnMut(Job, Vec<u8>) -> (Answer, Vec<u8>)) -> !
where
    Job: DeserializeOwned + Send + 'static,
    Answer: Serialize,
{
    os::forbid_core_dumps();
    let (sender, jobs) = mpsc::channel();
    // The pipe closes when the parent dies. Its own thread sees that even in the middle of a job.
    thread::spawn(move || {
        _ = read_jobs(&sender);
        process::exit(0);
    });
    let mut answer_all = || -> io::Result<()> {
        let mut stdout = io::stdout();
        stdout.write_all(GREETING)?;
        stdout.flush()?;
        for (job, input) in &jobs {
            let (answer, output) = perform(job, input);
            let length = output.len() as u64;
            wire::write_head(&mut stdout, &AnswerHead { answer, length })?;
            stdout.write_all(&output)?;
            stdout.flush()?;
        }
        Ok(())
    };
    _ = answer_all();
    process::exit(0)
}

fn read_jobs<Job: DeserializeOwned>(jobs: &Sender<(Job, Vec<u8>)>) -> io::Result<()> {
    let mut stdin = io::stdin().lock();
    loop {
        let head: JobHead<Job> = wire::read_head(&mut stdin)?;
        memory::set_limit(head.memory);
        let input = wire::read_bytes(&mut stdin, head.length)?;
        if jobs.send((head.job, input)).is_err() {
            return Ok(());
        }
    }
}
