//! What all of the demo's conversations share: the engine, the provider and the observer.

use std::cell::Cell;

use anyhow::{Result, ensure};
use cam_host::{
    client::EngineClient,
    route::{Audience, Upstream},
};
use http::Request;
use http_body_util::BodyExt;
use serde::Serialize;
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::provider::Provider;

/// Follows the demo as it plays. An error from it ends the demo.
pub trait Observer {
    /// Receives the user's prompt that the next request brings.
    fn prompt(&self, text: &str);

    /// Receives the sizes of a request that has been answered.
    fn request(&self, sizes: RequestSizes) -> Result<()>;

    /// Marks the end of the opening turns, which show the savings. The turns after them are there
    /// to fill the panel.
    fn opening_ended(&self) -> Result<()>;
}

/// The size of one request before and after the engine.
#[derive(Clone, Serialize)]
pub struct RequestSizes {
    /// The id of the request's conversation.
    pub conversation: String,
    /// The number of the request's turn, counting from one.
    pub turn: u32,
    /// The size of the body that the client sent.
    pub bytes_in: u64,
    /// The size of the body that the provider received.
    pub bytes_out: u64,
}

/// The engine, the stand-in provider behind it, and the client that sends requests to them.
pub struct Stage<'a> {
    pub engine: &'a EngineClient,
    pub observer: &'a dyn Observer,
    /// The provider's Responses endpoint, by way of the engine.
    pub url: String,
    provider: Provider,
    http: cam_net::Client,
    runtime: Runtime,
    ids_made: Cell<u32>,
}

impl<'a> Stage<'a> {
    /// Starts the provider, and makes a route to it.
    pub fn new(engine: &'a EngineClient, observer: &'a dyn Observer) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let provider = runtime.block_on(Provider::start())?;
        let route = engine.route(Upstream::parse(&provider.url)?, Audience::AnyoneWithUrl)?;
        Ok(Self {
            engine,
            observer,
            url: format!("{route}/responses"),
            provider,
            http: cam_net::Client::new(cam_net::Settings::default()),
            runtime,
            ids_made: Cell::new(0),
        })
    }

    /// Makes an id that is shaped like a UUID, and is the same in every run.
    pub fn next_id(&self) -> String {
        let number = self.ids_made.get();
        self.ids_made.set(number + 1);
        let hex = blake3::hash(&number.to_le_bytes()).to_hex();
        [0..8, 8..12, 12..16, 16..20, 20..32]
            .map(|part| &hex[part])
            .join("-")
    }

    /// Sends `request`, has the provider answer it with `reply`, and returns the number of bytes
    /// that reached the provider.
    pub fn send(&self, request: Request<cam_net::Body>, reply: Value) -> Result<u64> {
        self.provider.set_reply(reply);
        self.runtime.block_on(async {
            let response = self.http.send(request).await?;
            let status = response.status();
            let body = response.collect().await?.to_bytes();
            ensure!(
                status.is_success(),
                "{status}: {}",
                String::from_utf8_lossy(&body)
            );
            Ok(self.provider.received())
        })
    }

    /// Makes a change that the user would make in the panel.
    pub fn change(&self, request: &cam_api::Request) -> Result<()> {
        let (status, body) = self.engine.post_api(request)?;
        ensure!(
            status.is_success(),
            "{status}: {}",
            String::from_utf8_lossy(&body)
        );
        Ok(())
    }
}
