//! What `cam`'s other processes ask of the engine: proof that it is theirs, and the commands under
//! `/control/`.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use bytes::Bytes;
use cam_engine::response::{refusal, reply};
use cam_host::{
    control::{Hello, Lease, Retirement, proof},
    handover, listeners, program,
    route::Route,
    secrets::Token,
    text::t,
};
use cam_net::Body;
use futures_util::stream;
use http::{Response, StatusCode, Uri, header};
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::connection;
use crate::daemon::{Daemon, EngineKind, Exit};

/// Room for the routes of a few thousand providers.
const MAX_COMMAND_BYTES: usize = 1 << 20;
/// Time for a browser to start.
const TICKET_LIFE: Duration = Duration::from_secs(120);

/// The body of a `lease` command. An agent that stays open through an upgrade has an older
/// `cam mcp`, which may send only its routes.
#[derive(Deserialize)]
#[serde(untagged)]
enum LeaseBody {
    Lease(Lease),
    Routes(Vec<String>),
}

/// Answers a challenge that came in on `port`.
pub fn hello(daemon: &Daemon, challenge: &str, port: u16) -> Response<Body> {
    // The caller checks the proof against the folder, which may have been deleted since we started.
    if let Err(error) = daemon.home.restore(&daemon.secrets) {
        tracing::warn!(%error, "the secret could not be saved");
    }
    let leases = daemon.leases.lock().clone();
    let hello = Hello {
        version: program::version(),
        pid: std::process::id(),
        leases: leases.len(),
        agents: leases.into_iter().flatten().collect(),
        provisional: daemon.kind == EngineKind::Provisional,
        proof: proof(&daemon.secrets, challenge, port).to_string(),
    };
    reply(StatusCode::OK, json!(hello))
}

/// Runs a control command. The caller has checked the control token.
pub async fn run_command(daemon: &Arc<Daemon>, command: &str, body: Incoming) -> Response<Body> {
    let conflict = |error| refusal(StatusCode::CONFLICT, format!("{error:#}"));
    match command {
        "lease" => grant_lease(daemon, body).await.unwrap_or_else(conflict),
        "expect" => expect_agent(daemon, body).await.unwrap_or_else(conflict),
        "describe" => match describe(daemon, body).await {
            Ok(description) => reply(StatusCode::OK, json!(description)),
            Err(error) => refusal(StatusCode::BAD_GATEWAY, format!("{error:#}")),
        },
        "ticket" => reply(StatusCode::OK, json!(issue_ticket(daemon))),
        "share" => share_listeners(daemon, body).await.unwrap_or_else(conflict),
        "stop" => exit(daemon, Exit::Stopped),
        "retire" => retire(daemon, read_json(body).await.unwrap_or_default()),
        _ => refusal(StatusCode::NOT_FOUND, t!("refused-secret")),
    }
}

fn retire(daemon: &Daemon, retirement: Retirement) -> Response<Body> {
    if let Some(mailbox) = retirement.mailbox
        && let Err(error) = listeners::send(&mailbox, &daemon.listeners.lock())
    {
        tracing::warn!(%error, "the port could not be handed over, so it closes for a moment");
    }
    exit(daemon, Exit::Replaced)
}

/// Gives the standby copies of the sockets, so that the port stays open after this engine.
async fn share_listeners(daemon: &Daemon, body: Incoming) -> Result<Response<Body>> {
    let mailbox: PathBuf = read_json(body).await?;
    listeners::send(&mailbox, &daemon.listeners.lock())?;
    Ok(reply(StatusCode::OK, json!({})))
}

fn exit(daemon: &Daemon, why: Exit) -> Response<Body> {
    daemon.begin_exit(why);
    reply(StatusCode::OK, json!({}))
}

/// Only the engine can tell how it would reach a URL, since that depends on its environment.
async fn describe(daemon: &Daemon, body: Incoming) -> Result<cam_net::Description> {
    let url = read_json::<String>(body).await?.parse()?;
    Ok(daemon.engine.client(&url).describe(&url).await?)
}

async fn read_json<T: DeserializeOwned>(body: Incoming) -> Result<T> {
    let body = Limited::new(body, MAX_COMMAND_BYTES)
        .collect()
        .await
        .map_err(anyhow::Error::from_boxed)?;
    Ok(serde_json::from_slice(&body.to_bytes())?)
}

fn issue_ticket(daemon: &Daemon) -> String {
    let ticket = Token::random();
    let text = ticket.to_string();
    let mut tickets = daemon.tickets.lock();
    tickets.retain(|(_, issued)| issued.elapsed() < TICKET_LIFE);
    tickets.push((ticket, Instant::now()));
    text
}

/// Uses up a ticket, and returns whether it was valid.
pub fn redeem_ticket(daemon: &Daemon, offered: &str) -> bool {
    let mut tickets = daemon.tickets.lock();
    let Some(index) = tickets.iter().position(|(ticket, _)| ticket.is(offered)) else {
        return false;
    };
    let (_, issued) = tickets.remove(index);
    issued.elapsed() < TICKET_LIFE
}

/// Sends a browser that had a valid ticket on to the panel.
pub fn redirect_to_panel(daemon: &Daemon) -> Response<Body> {
    let location = format!("/panel/{}/", daemon.secrets.panel());
    Response::builder()
        .status(StatusCode::SEE_OTHER)
        .header(header::LOCATION, location)
        .body(cam_net::full(""))
        .expect("a valid response")
}

/// Grants the [`Lease`] in the body, and holds the engine open for as long as the caller stays. The
/// response ends with the engine, which is how the caller learns of a crash at once.
async fn grant_lease(daemon: &Arc<Daemon>, body: Incoming) -> Result<Response<Body>> {
    let mut lease = match read_json(body).await? {
        LeaseBody::Lease(lease) => lease,
        LeaseBody::Routes(routes) => Lease {
            routes,
            ..Lease::default()
        },
    };
    for route in lease.routes.iter().filter_map(|url| Route::parse(url)) {
        adopt(daemon, &route)?;
        lease.upstreams.extend(route.upstream.urls());
    }
    let upstreams = uris(&lease.upstreams);
    let network = daemon
        .engine
        .networks
        .lock()
        .claim(&upstreams, lease.environment);
    let busy = daemon.busy();
    let counted = OpenAgent::new(daemon, lease.agent);
    let daemon = daemon.clone();
    // The body owns the guards, so they also go when the caller hangs up.
    let end = stream::once(async move {
        daemon.draining().await;
        drop((busy, counted, network));
        Ok(Frame::data(Bytes::from_static(b"\n")))
    });
    Ok(Response::new(StreamBody::new(end).boxed_unsync()))
}

/// An entry in [`Daemon::leases`], which is there for as long as this lives.
struct OpenAgent {
    daemon: Arc<Daemon>,
    name: Option<String>,
}

impl OpenAgent {
    fn new(daemon: &Arc<Daemon>, name: Option<String>) -> Self {
        daemon.leases.lock().push(name.clone());
        Self {
            daemon: daemon.clone(),
            name,
        }
    }
}

impl Drop for OpenAgent {
    fn drop(&mut self) {
        let mut leases = self.daemon.leases.lock();
        if let Some(index) = leases.iter().position(|name| *name == self.name) {
            leases.remove(index);
        }
    }
}

/// Prepares for the requests that an agent makes before it takes a lease. The standby sends this,
/// and its `upstreams` are the whole URLs of those requests.
async fn expect_agent(daemon: &Arc<Daemon>, body: Incoming) -> Result<Response<Body>> {
    let lease: Lease = read_json(body).await?;
    let upstreams = uris(&lease.upstreams);
    daemon
        .engine
        .networks
        .lock()
        .expect(&upstreams, &lease.environment);
    for route in lease.routes.iter().filter_map(|url| Route::parse(url)) {
        adopt(daemon, &route)?;
    }
    Ok(reply(StatusCode::OK, json!({})))
}

fn uris(urls: &[String]) -> Vec<Uri> {
    urls.iter().filter_map(|url| url.parse().ok()).collect()
}

/// Serves `route` from now on, even if it was made for another port or with another secret.
fn adopt(daemon: &Arc<Daemon>, route: &Route) -> Result<()> {
    // Two agents may bring the same port at once.
    static ADOPTING: Mutex<()> = Mutex::new(());
    let _adopting = ADOPTING.lock();
    let is_served = daemon.ports.lock().contains(&route.port);
    if !is_served && !route.is_dead_end() {
        connection::accept(
            daemon,
            handover::borrow_or_listen(&daemon.home, route.port)?,
        )?;
    }
    if route.audience(&daemon.secrets).is_none() {
        daemon.adopted_routes.lock().insert(route.identity());
    }
    Ok(())
}
