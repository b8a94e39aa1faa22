//! `cam mcp`: carries lines of JSON-RPC between stdio and the engine's endpoint.
//!
//! Invariant: every request gets a reply. With no engine to be had, the handshake and the lists are
//! answered here and a tool call says what is wrong, since an agent may refuse to work at all
//! without its MCP server.

use std::{
    io::{self, BufRead, Read, Write},
    thread,
};

use anyhow::{Result, ensure};
use bytes::Bytes;
use cam_agents::codex_guard::{self, BaseUrl};
use cam_host::{client::EngineClient, home::Home};
use serde_json::{Value, json};

use super::{
    client::McpClient,
    protocol::{self, Responder},
};
use crate::bodies::MAX_BODY;

/// The panel's thumbnails must not hold up the model's fetch. Past this many calls at once, reading
/// waits.
const MAX_CALLS: usize = 16;

/// Serves MCP on stdin and stdout, and returns when stdin has ended and every call is answered.
/// `agent` names the installed agent that started this process, and `run` is the key of its
/// `cam run`.
pub fn serve_stdio(home: &Home, agent: Option<&str>, run: Option<&str>) -> Result<()> {
    let mut input = io::stdin().lock();
    if let Err(cause) = cam_agents::attach(home, agent.map(cam_agents::find).transpose()?) {
        return refuse(&mut input, cause);
    }
    let mut client = McpClient::default();
    thread::scope(|scope| {
        let mut calls = Vec::<thread::ScopedJoinHandle<'_, ()>>::new();
        while let Some(message) = next_message(&mut input)? {
            client = McpClient::introduced_by(&message).unwrap_or(client);
            calls.retain(|call| !call.is_finished());
            if calls.len() == MAX_CALLS {
                let _ = calls.remove(0).join();
            }
            let client = client.clone();
            calls.push(scope.spawn(move || answer(home, &client, run, &message)));
        }
        Ok(())
    })
}

/// Serves Codex's [guard](codex_guard) on stdin and stdout. It never starts the engine, because it
/// is not given Codex's network variables.
pub fn serve_codex_guard(home: &Home, base_url: BaseUrl) -> Result<()> {
    let mut input = io::stdin().lock();
    if let Err(cause) = codex_guard::check(home, base_url) {
        return refuse(&mut input, cause);
    }
    let responder = Responder {
        daemon: Err("this server has no tools"),
        client: &McpClient::default(),
        run: None,
    };
    while let Some(message) = next_message(&mut input)? {
        let Some(mut reply) = responder.answer(&message) else {
            continue;
        };
        // The plugin's server offers the tools.
        if let Some(tools) = reply.pointer_mut("/result/tools") {
            *tools = json!([]);
        }
        write_line(reply.to_string().as_bytes());
    }
    Ok(())
}

/// Answers every request with `cause`, and then fails with it. Codex shows the user such an answer,
/// but not why a server has exited. Either way it may start the server again for the same thread,
/// and it carries on if that start succeeds.
fn refuse(input: &mut impl BufRead, cause: anyhow::Error) -> Result<()> {
    while let Some(message) = next_message(input)? {
        if let Some(reply) = protocol::refusal(&message, &format!("{cause:#}")) {
            write_line(reply.to_string().as_bytes());
        }
    }
    Err(cause)
}

/// Reads the next message, or returns `None` at the end of the input. A line that holds no message
/// is answered with an error here.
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

fn answer(home: &Home, client: &McpClient, run: Option<&str>, message: &Value) {
    // The second try finds the engine that took the place of one that died or retired meanwhile.
    let forward = || forward(home, client, run, message);
    match forward().or_else(|_| forward()) {
        Ok(reply) if reply.is_empty() => {}
        Ok(reply) => write_line(&reply),
        Err(cause) => {
            let responder = Responder {
                daemon: Err(&format!("{cause:#}")),
                client,
                run: None,
            };
            if let Some(reply) = responder.answer(message) {
                write_line(reply.to_string().as_bytes());
            }
        }
    }
}

fn forward(home: &Home, client: &McpClient, run: Option<&str>, message: &Value) -> Result<Bytes> {
    let query = form_urlencoded::Serializer::new(String::new())
        .append_pair("session", &client.session())
        .extend_pairs(run.map(|run| ("run", run)))
        .finish();
    let (status, reply) = EngineClient::ensure(home)?
        .post(&format!("/mcp?{query}"), message.to_string().into_bytes())?;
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
