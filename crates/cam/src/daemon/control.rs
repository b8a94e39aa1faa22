//! What `cam`'s other processes ask of the engine: proof that it is theirs, a lease, readiness for an agent that
//! is not open yet, a ticket, its way to an upstream and an exit.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use bytes::Bytes;
use cam_net::{Body, Description, Environment};
use futures_util::{StreamExt, stream};
use http::{Request, Response, StatusCode, Uri, header};
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;

use super::{Daemon, Exit, Role, connection, port};
use crate::{
    home::{Secrets, Token},
    response::{refusal, reply},
    route::Route,
    text::t,
};

/// Room for the routes of a few thousand providers.
const MAX_ORDER_BYTES: usize = 1 << 20;
/// Time for a browser to start.
const TICKET_LIFE: Duration = Duration::from_secs(120);

/// Every later version must understand this, and the order to retire, or it could not replace this one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hello {
    pub version: String,
    pub pid: u32,
    #[serde(default)]
    pub leases: usize,
    #[serde(default)]
    pub provisional: bool,
    pub proof: String,
}

/// What an open agent needs of the engine.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lease {
    /// To be served even if they were made for another port or secret.
    pub routes: Vec<String>,
    /// Those of the routes are added. With none at all, `environment` applies to any.
    pub upstreams: Vec<String>,
    pub environment: Environment,
}

/// An agent that stays open through an upgrade goes on asking as its `cam mcp` knows how.
#[derive(Deserialize)]
#[serde(untagged)]
enum Asked {
    Lease(Lease),
    Routes(Vec<String>),
}

/// The port is covered so that a stranger cannot pass the challenge on to a real engine.
pub fn proof(secrets: &Secrets, challenge: &str, port: u16) -> Token {
    secrets.sign("hello", &format!("{port} {challenge}"))
}

pub fn hello(daemon: &Daemon, challenge: &str, port: u16) -> Response<Body> {
    // The caller checks the proof against the folder, which may have been deleted since we started.
    if let Err(error) = daemon.home.restore(&daemon.secrets) {
        tracing::warn!(%error, "the secret could not be saved");
    }
    let proof = proof(&daemon.secrets, challenge, port).to_string();
    let (leases, provisional) = (daemon.leases.count(), daemon.role == Role::Provisional);
    reply(
        StatusCode::OK,
        json!(Hello {
            version: super::version(),
            pid: std::process::id(),
            leases,
            provisional,
            proof
        }),
    )
}

pub async fn obey(daemon: &Arc<Daemon>, order: &str, request: Request<Incoming>) -> Response<Body> {
    match order {
        "lease" => {
            let lease = lease(daemon, request.into_body()).await;
            return lease
                .unwrap_or_else(|error| refusal(StatusCode::CONFLICT, format!("{error:#}")));
        }
        "expect" => {
            if let Err(error) = expect(daemon, request.into_body()).await {
                return refusal(StatusCode::CONFLICT, format!("{error:#}"));
            }
        }
        "describe" => {
            return match describe(daemon, request.into_body()).await {
                Ok(description) => reply(StatusCode::OK, json!(description)),
                Err(error) => refusal(StatusCode::BAD_GATEWAY, format!("{error:#}")),
            };
        }
        "ticket" => return reply(StatusCode::OK, json!(issue_ticket(daemon))),
        "stop" => daemon.exit(Exit::Stopped),
        "retire" => daemon.exit(Exit::Replaced),
        _ => return refusal(StatusCode::NOT_FOUND, t!("refused-secret")),
    }
    reply(StatusCode::OK, json!({}))
}

/// Only the engine can tell, since its environment has a say.
async fn describe(daemon: &Daemon, body: Incoming) -> Result<Description> {
    let url = read_json::<String>(body).await?.parse()?;
    Ok(daemon.engine.client(&url).describe(&url).await?)
}

async fn read_json<T: DeserializeOwned>(body: Incoming) -> Result<T> {
    let body = Limited::new(body, MAX_ORDER_BYTES)
        .collect()
        .await
        .map_err(anyhow::Error::from_boxed)?;
    Ok(serde_json::from_slice(&body.to_bytes())?)
}

fn issue_ticket(daemon: &Daemon) -> String {
    let (ticket, mut tickets) = (Token::random(), daemon.tickets.lock());
    let text = ticket.to_string();
    tickets.retain(|(_, issued)| issued.elapsed() < TICKET_LIFE);
    tickets.push((ticket, Instant::now()));
    text
}

pub fn redeem(daemon: &Daemon, offered: &str) -> bool {
    let mut tickets = daemon.tickets.lock();
    tickets
        .extract_if(.., |(ticket, _)| ticket.is(offered))
        .any(|(_, issued)| issued.elapsed() < TICKET_LIFE)
}

pub fn to_panel(daemon: &Daemon) -> Response<Body> {
    let response = Response::builder().status(StatusCode::SEE_OTHER);
    let response = response.header(
        header::LOCATION,
        format!("/panel/{}/", daemon.secrets.panel()),
    );
    response.body(cam_net::full("")).expect("a valid response")
}

/// Grants the [`Lease`] in the body, and holds the engine open for as long as the caller stays. The response ends
/// with the engine, which is how the caller learns of a crash at once.
async fn lease(daemon: &Arc<Daemon>, body: Incoming) -> Result<Response<Body>> {
    let Lease {
        routes,
        mut upstreams,
        environment,
    } = match read_json(body).await? {
        Asked::Lease(lease) => lease,
        Asked::Routes(routes) => Lease {
            routes,
            ..Lease::default()
        },
    };
    for route in routes.iter().filter_map(|url| Route::parse(url)) {
        adopt(daemon, &route)?;
        upstreams.extend(route.upstream.urls());
    }
    let claim = daemon
        .engine
        .networks
        .lock()
        .claim(&uris(&upstreams), environment);
    let (daemon, busy) = (
        daemon.clone(),
        (daemon.busy(), daemon.leases.enter(), claim),
    );
    let end = stream::once(async move {
        daemon.draining().await;
        drop(busy);
        Ok::<_, Infallible>(Frame::data(Bytes::from_static(b"\n")))
    });
    Ok(Response::new(
        StreamBody::new(end.map(|frame| frame.map_err(Into::into))).boxed_unsync(),
    ))
}

/// The standby's account of what an agent does before it takes a lease: `upstreams` are the whole URLs that it asks for.
async fn expect(daemon: &Arc<Daemon>, body: Incoming) -> Result<()> {
    let Lease {
        routes,
        upstreams,
        environment,
    } = read_json(body).await?;
    daemon
        .engine
        .networks
        .lock()
        .expect(&uris(&upstreams), &environment);
    routes
        .iter()
        .filter_map(|url| Route::parse(url))
        .try_for_each(|route| adopt(daemon, &route))
}

fn uris(urls: &[String]) -> Vec<Uri> {
    urls.iter().filter_map(|url| url.parse().ok()).collect()
}

fn adopt(daemon: &Arc<Daemon>, route: &Route) -> Result<()> {
    let mut ports = daemon.ports.lock();
    if !ports.contains(&route.port) {
        connection::accept(daemon, port::listen(route.port)?)?;
        ports.insert(route.port);
    }
    if route.access(&daemon.secrets).is_none() {
        daemon.adopted.lock().insert(route.identity());
    }
    Ok(())
}
