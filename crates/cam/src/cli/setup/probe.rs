//! Sends real requests through the engine, since an open port proves little. None carries a credential.

use std::{
    io::{BufRead, BufReader, Write},
    net::{Ipv4Addr, TcpListener},
    thread,
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use http::StatusCode;

use crate::{
    daemon::Client,
    home::Token,
    route::{Access, Upstream},
    text::t,
};

/// Longer than the engine waits for a connection, so that its own account of a failure arrives.
const PATIENCE: Duration = Duration::from_secs(45);

/// Has the engine fetch a word from a server in this process, by the kind of route that is hardest to pass.
pub fn forwards(engine: &Client) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let upstream = Upstream::parse(&format!("http://{}", listener.local_addr()?))?;
    let word = Token::random().to_string();
    let reply = format!(
        "HTTP/1.1 200 OK\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{word}",
        word.len()
    );
    thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .for_each(drop);
        stream.write_all(reply.as_bytes())
    });
    let (status, body) = engine.get(&engine.route(upstream, Access::SameUser)?, PATIENCE)?;
    ensure!(
        body == word,
        own_error(&body).unwrap_or_else(|| status.to_string())
    );
    Ok(())
}

/// Any answer of the upstream's will do: without credentials it is usually a refusal.
pub fn reaches(engine: &Client, upstream: Upstream) -> Result<StatusCode> {
    let (status, body) = engine.get(&engine.route(upstream, Access::Secret)?, PATIENCE)?;
    match own_error(&body) {
        Some(cause) => bail!(cause),
        None if status == StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
            bail!(t!("probe-proxy-refused"))
        }
        None => Ok(status),
    }
}

/// The message, if the answer is the engine's own.
fn own_error(body: &[u8]) -> Option<String> {
    let error = serde_json::from_slice::<serde_json::Value>(body)
        .ok()?
        .get_mut("error")?
        .take();
    error["type"]
        .as_str()
        .filter(|kind| kind.starts_with("cam_"))
        .and(error["message"].as_str().map(str::to_owned))
}
