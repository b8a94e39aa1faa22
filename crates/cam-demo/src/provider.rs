//! A stand-in for a Responses endpoint. It answers as it is told, and counts tokens roughly, with a
//! prefix cache.

use std::{collections::HashSet, net::Ipv4Addr, sync::Arc};

use anyhow::Result;
use http::{Request, Response, header};
use http_body_util::BodyExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use tokio::net::TcpListener;

/// About what a real agent's instructions and tools add to every request.
const OPENING_TOKENS: usize = 9000;
/// What OpenAI's formula gives for 1536x1024.
const ATTACHMENT_TOKENS: usize = 1844;
const BYTES_PER_TOKEN: usize = 4;

/// A running stand-in, which the demo tells what to answer.
pub struct Provider {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    reply: Value,
    received: u64,
    /// The hash of every run of items that a request began with.
    cached: HashSet<blake3::Hash>,
}

impl Provider {
    /// Serves on a free loopback port, on the current runtime.
    pub async fn start() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let provider = Self {
            url: format!("http://{}/v1", listener.local_addr()?),
            state: Arc::default(),
        };
        let state = provider.state.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let state = state.clone();
            async move {
                let body = request.collect().await?.to_bytes();
                let events = cam_net::full(state.lock().answer(&body)?);
                anyhow::Ok(
                    Response::builder()
                        .header(header::CONTENT_TYPE, "text/event-stream")
                        .body(events)?,
                )
            }
        });
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(
                    http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()),
                );
            }
        });
        Ok(provider)
    }

    /// Sets the item that the next request is answered with.
    pub fn set_reply(&self, reply: Value) {
        self.state.lock().reply = reply;
    }

    /// The size of the latest request's body.
    pub fn received(&self) -> u64 {
        self.state.lock().received
    }
}

impl State {
    fn answer(&mut self, body: &[u8]) -> Result<String> {
        #[derive(Deserialize)]
        struct Body<'a> {
            #[serde(borrow)]
            input: Vec<&'a RawValue>,
        }
        self.received = body.len() as u64;
        let mut total = OPENING_TOKENS;
        let mut cached = 0;
        let mut prefix = blake3::Hasher::new();
        for item in serde_json::from_slice::<Body<'_>>(body)?.input {
            total += tokens(&serde_json::from_str(item.get())?);
            prefix.update(item.get().as_bytes());
            let is_new = self.cached.insert(prefix.finalize());
            if !is_new {
                cached = total;
            }
        }
        let details = json!({ "cached_tokens": cached, "cache_write_tokens": total - cached });
        let usage = json!({
            "input_tokens": total,
            "input_tokens_details": details,
            "output_tokens": tokens(&self.reply),
        });
        let id = format!("resp_{}", &prefix.finalize().to_hex()[..24]);
        let events = [
            json!({ "type": "response.output_item.done", "item": self.reply }),
            json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
        ];
        Ok(events.map(|event| format!("data: {event}\n\n")).concat())
    }
}

fn tokens(value: &Value) -> usize {
    match value {
        Value::String(text) if text.starts_with("data:") => ATTACHMENT_TOKENS,
        Value::String(text) => text.len() / BYTES_PER_TOKEN,
        Value::Array(values) => values.iter().map(tokens).sum(),
        Value::Object(fields) => fields.values().map(tokens).sum(),
        _ => 0,
    }
}
