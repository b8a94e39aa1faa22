//! `cam mcp`: carries lines of JSON-RPC between stdio and the engine's endpoint.
//!
//! Invariant: every request gets a reply. With no engine to be had, the handshake and the lists are answered here and
//! a tool call says what is wrong, since an agent may refuse to work at all without its MCP server.

use std::{
    io::{self, BufRead, Read, Write},
    thread,
};

use anyhow::{Result, ensure};
use bytes::Bytes;
use serde_json::Value;

use super::{
    caller::Caller,
    protocol::{self, Server},
};
use crate::{agents, daemon::Client, home::Home, panel::exchange::MAX_BODY};

/// The panel's thumbnails must not hold up the model's fetch. Past this many calls at once, reading waits.
const MAX_CALLS: usize = 16;

/// Returns when stdin has ended and every call is answered.
pub fn pump(home: &Home, agent: Option<&str>, run: Option<&str>) -> Result<()> {
    let mut input = io::stdin().lock();
    if let Err(cause) = agents::attach(home, agent.map(agents::find).transpose()?) {
        // Codex shows a refusal to the user, whereas after an exit it starts the server again and carries on.
        while let Some(message) = next_message(&mut input)? {
            protocol::refusal(&message, &format!("{cause:#}"))
                .inspect(|reply| write_line(reply.to_string().as_bytes()));
        }
        return Err(cause);
    }
    let mut caller = Caller::default();
    thread::scope(|scope| {
        let mut calls = Vec::<thread::ScopedJoinHandle<'_, ()>>::new();
        while let Some(message) = next_message(&mut input)? {
            caller = Caller::introduced_by(&message).unwrap_or(caller);
            calls.retain(|call| !call.is_finished());
            if calls.len() == MAX_CALLS {
                let _ = calls.remove(0).join();
            }
            let caller = caller.clone();
            calls.push(scope.spawn(move || answer(home, &caller, run, &message)));
        }
        Ok(())
    })
}

/// Lines that hold no message are answered on the spot.
fn next_message(input: &mut impl BufRead) -> io::Result<Option<Value>> {
    loop {
        let mut line = Vec::new();
        if input.take(MAX_BODY as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.len() == MAX_BODY && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        } else if line.trim_ascii().is_empty() {
            continue;
        }
        match protocol::parse(&line) {
            Ok(message) => return Ok(Some(message)),
            Err(reply) => write_line(reply.to_string().as_bytes()),
        }
    }
}

fn answer(home: &Home, caller: &Caller, run: Option<&str>, message: &Value) {
    // The second try finds the engine that took the place of one that died or retired meanwhile.
    let forward = || forward(home, caller, run, message);
    match forward().or_else(|_| forward()) {
        Ok(reply) if reply.is_empty() => {}
        Ok(reply) => write_line(&reply),
        Err(cause) => {
            let server = Server {
                daemon: Err(&format!("{cause:#}")),
                caller,
                run: None,
            };
            if let Some(reply) = server.answer(message) {
                write_line(reply.to_string().as_bytes());
            }
        }
    }
}

fn forward(home: &Home, caller: &Caller, run: Option<&str>, message: &Value) -> Result<Bytes> {
    let query = form_urlencoded::Serializer::new(String::new())
        .append_pair("session", &caller.session())
        .extend_pairs(run.map(|run| ("run", run)))
        .finish();
    let (status, reply) =
        Client::ensure(home)?.post(&format!("/mcp?{query}"), message.to_string().into_bytes())?;
    ensure!(status.is_success(), "it answered {status}");
    Ok(reply)
}

fn write_line(reply: &[u8]) {
    let mut output = io::stdout().lock();
    // A client that has stopped reading is about to close stdin too.
    let _ = output
        .write_all(reply)
        .and_then(|()| output.write_all(b"\n"));
}
