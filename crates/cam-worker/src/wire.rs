//! The messages on the pipes. Each is a line of JSON, and then as many bytes as that line announces.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// A child writes this first, which tells it from a program that knows nothing of jobs.
pub const GREETING: &[u8] = b"cam worker 1\n";

/// The line that begins a job.
#[derive(Serialize, Deserialize)]
pub struct JobHead<Job> {
    pub job: Job,
    /// The memory limit, in bytes.
    pub memory: u64,
    /// The number of bytes that follow.
    pub length: u64,
}

/// The line that begins an answer.
#[derive(Serialize, Deserialize)]
pub struct AnswerHead<Answer> {
    pub answer: Answer,
    /// The number of bytes that follow.
    pub length: u64,
}

pub fn write_head(pipe: &mut impl Write, head: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(head)?;
    line.push(b'\n');
    pipe.write_all(&line)
}

pub fn read_head<Head: DeserializeOwned>(pipe: &mut impl BufRead) -> io::Result<Head> {
    let mut line = String::new();
    pipe.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

pub fn read_bytes(pipe: &mut impl BufRead, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    pipe.read_exact(&mut bytes)?;
    Ok(bytes)
}
