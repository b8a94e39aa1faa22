//! A blocking HTTP request to a port on loopback, on a connection of its own.

use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use http::{Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use tokio::{runtime::Runtime, time};

use crate::{port::connect, secrets::Token};

/// A response whose headers have arrived. Dropping it closes the connection.
pub struct OpenResponse {
    response: Response<Incoming>,
    runtime: Runtime,
}

pub(crate) fn get(port: u16, path: &str, timeout: Duration) -> Result<OpenResponse> {
    let request = request_to(port, path).body(Full::default())?;
    send(port, request, timeout)
}

pub(crate) fn post(
    port: u16,
    path: &str,
    bearer: Token,
    json: Vec<u8>,
    timeout: Duration,
) -> Result<OpenResponse> {
    let request = request_to(port, path)
        .method(Method::POST)
        .header(header::CONTENT_TYPE, "application/json")
        .header(header::AUTHORIZATION, format!("Bearer {bearer}"))
        .body(Full::from(json))?;
    send(port, request, timeout)
}

fn request_to(port: u16, path: &str) -> http::request::Builder {
    Request::get(path).header(header::HOST, format!("127.0.0.1:{port}"))
}

fn send(port: u16, request: Request<Full<Bytes>>, timeout: Duration) -> Result<OpenResponse> {
    let stream = connect(port)?;
    stream.set_nodelay(true)?;
    stream.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let response = runtime.block_on(async {
        let stream = TokioIo::new(tokio::net::TcpStream::from_std(stream)?);
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
        tokio::spawn(connection);
        anyhow::Ok(time::timeout(timeout, sender.send_request(request)).await??)
    })?;
    Ok(OpenResponse { response, runtime })
}

impl OpenResponse {
    pub(crate) fn status(&self) -> StatusCode {
        self.response.status()
    }

    /// Waits for the whole body.
    pub(crate) fn body(self, max_bytes: usize, timeout: Duration) -> Result<Bytes> {
        let collect = Limited::new(self.response.into_body(), max_bytes).collect();
        let body = self
            .runtime
            .block_on(async { time::timeout(timeout, collect).await })?;
        Ok(body.map_err(anyhow::Error::from_boxed)?.to_bytes())
    }
}
