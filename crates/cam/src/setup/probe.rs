//! Sends real requests through the engine, since an open port proves little. None carries a
//! credential.

use std::{
    io::{BufRead, BufReader, Write},
    net::{Ipv4Addr, TcpListener},
    thread,
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use cam_agents::{Agent, network};
use cam_host::{
    client::EngineClient,
    home::Home,
    route::{Audience, Upstream},
    secrets::Token,
    text::t,
};
use http::StatusCode;

/// Longer than the engine waits for a connection, so that its own account of a failure arrives.
const TIMEOUT: Duration = Duration::from_secs(45);

/// Returns the engine. One that has to be started gets the network settings of `agents`.
pub fn ensure_engine_for(home: &Home, agents: &[&dyn Agent]) -> Result<EngineClient> {
    let env = agents.iter().flat_map(|&agent| network::settings_of(agent));
    EngineClient::ensure_with(home, env.collect())
}

/// Has the engine fetch a word from a server in this process, by the kind of route that is hardest
/// to pass.
pub fn forwards(engine: &EngineClient) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let upstream = Upstream::parse(&format!("http://{}", listener.local_addr()?))?;
    let word = Token::random().to_string();
    let reply = format!(
        "HTTP/1.1 200 OK\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{word}",
        word.len()
    );
    thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        // The request ends at its first empty line.
        for line in BufReader::new(&stream).lines() {
            if line.unwrap_or_default().is_empty() {
                break;
            }
        }
        stream.write_all(reply.as_bytes())
    });
    let (status, body) = engine.get(&engine.route(upstream, Audience::SameUser)?, TIMEOUT)?;
    ensure!(
        body == word,
        own_error(&body).unwrap_or_else(|| status.to_string())
    );
    Ok(())
}

/// Checks that the engine reaches `upstream`. Any answer from there will do, since without
/// credentials it is usually a refusal.
pub fn reaches(engine: &EngineClient, upstream: Upstream) -> Result<StatusCode> {
    let (status, body) = engine.get(&engine.route(upstream, Audience::AnyoneWithUrl)?, TIMEOUT)?;
    match own_error(&body) {
        Some(cause) => bail!(cause),
        None if status == StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
            bail!(t!("probe-proxy-refused"))
        }
        None => Ok(status),
    }
}

/// Returns the error's message, if the answer is the engine's own and not an upstream's.
fn own_error(body: &[u8]) -> Option<String> {
    let answer: serde_json::Value = serde_json::from_slice(body).ok()?;
    let error = &answer["error"];
    if !error["type"].as_str()?.starts_with("cam_") {
        return None;
    }
    error["message"].as_str().map(str::to_owned)
}
