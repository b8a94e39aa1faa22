//! Hands a request, from either transport or the command line, to the part that answers it.

use std::{collections::VecDeque, fmt::Display, path::PathBuf};

use cam_api::{
    Binding, Download, Failure, FailureKind, PanelRequest, Picture, Request, SetupRequest,
};
use cam_host::{
    home,
    route::{Audience, Route, Upstream},
    text::{self, t},
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::setup;
use crate::{daemon::Daemon, export};

/// Provisional threads and the conversations that took their place, newest first. A host may reload
/// a panel at any time, and gives it no storage.
static BINDINGS: Mutex<VecDeque<(String, String)>> = Mutex::new(VecDeque::new());
/// Far more than the panels that can be open at once.
const MAX_BINDINGS: usize = 256;

/// The messages of the findings that the user has dismissed, newest first.
static DISMISSED_FINDINGS: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());
/// Far more than the findings that there can be at once.
const MAX_DISMISSED_FINDINGS: usize = 64;

/// An answer as JSON text. A long conversation's is a megabyte, so no tree of values is built.
pub type Json = Box<RawValue>;

fn json(answer: impl Serialize) -> Json {
    serde_json::value::to_raw_value(&answer).expect("plain data")
}

/// Answers any request of `cam_api`. `thread` is the one that an MCP host opened the panel on.
/// The page adds its `language` to each request, since that need not be the engine's.
pub fn call(daemon: &Daemon, request: &Value, thread: Option<&str>) -> Result<Json, Failure> {
    let language = request["language"].as_str();
    text::in_language(language, || dispatch(daemon, request, thread))
}

fn dispatch(daemon: &Daemon, request: &Value, thread: Option<&str>) -> Result<Json, Failure> {
    if let Ok(request) = SetupRequest::deserialize(request) {
        return Ok(json(setup::answer(daemon, request)?));
    }
    if let Ok(request) = PanelRequest::deserialize(request) {
        return for_panel(daemon, request, thread);
    }
    let request = Request::deserialize(request).map_err(bad_request)?;
    Ok(json(daemon.call(request)?))
}

/// Answers what only a panel asks.
fn for_panel(
    daemon: &Daemon,
    request: PanelRequest,
    thread: Option<&str>,
) -> Result<Json, Failure> {
    match request {
        PanelRequest::Revision => {
            // The process id is part of it, since a new engine counts from the start.
            let changes = *daemon.engine.changes().borrow();
            Ok(json(format!("{}.{changes}", std::process::id())))
        }
        PanelRequest::Binding => Ok(json(Binding {
            thread: thread.map(str::to_owned),
            conversation: thread.and_then(bound_conversation),
        })),
        PanelRequest::Bind { conversation } => {
            let thread = thread.ok_or_else(|| bad_request("no thread to bind"))?;
            let mut bindings = BINDINGS.lock();
            bindings.push_front((thread.to_owned(), conversation));
            bindings.truncate(MAX_BINDINGS);
            Ok(json(()))
        }
        PanelRequest::DismissedFindings => Ok(json(&*DISMISSED_FINDINGS.lock())),
        PanelRequest::DismissFinding { message } => {
            let mut dismissed = DISMISSED_FINDINGS.lock();
            dismissed.push_front(message);
            dismissed.truncate(MAX_DISMISSED_FINDINGS);
            Ok(json(()))
        }
        PanelRequest::Route { url } => {
            let route = route_to(daemon, url.trim()).map_err(|error| Failure {
                kind: FailureKind::BadRequest,
                message: format!("{error:#}"),
            })?;
            Ok(json(route.to_string()))
        }
        PanelRequest::Download { conversation, id } => {
            let original = daemon.engine.original(&conversation, id)?;
            let file_name = export::file_name(&original);
            Ok(json(Download {
                file_name,
                original,
            }))
        }
        PanelRequest::Save { conversation, id } => {
            let original = daemon.engine.original(&conversation, id)?;
            let path = save_to_downloads(&original).map_err(|error| Failure {
                kind: FailureKind::Store,
                message: format!("{error:#}"),
            })?;
            Ok(json(path.to_string_lossy()))
        }
    }
}

fn route_to(daemon: &Daemon, url: &str) -> anyhow::Result<Route> {
    let upstream = Upstream::parse(url)?;
    anyhow::ensure!(upstream.local_port() != Some(daemon.port), t!("route-loop"));
    let audience = Audience::AnyoneWithUrl;
    Ok(Route::new(&daemon.secrets, daemon.port, upstream, audience))
}

fn bound_conversation(thread: &str) -> Option<String> {
    let bindings = BINDINGS.lock();
    let (_, conversation) = bindings.iter().find(|(bound, _)| bound == thread)?;
    Some(conversation.clone())
}

fn save_to_downloads(original: &Picture) -> anyhow::Result<PathBuf> {
    export::save(
        original,
        original.name.as_deref(),
        &home::user_dir()?.join("Downloads"),
    )
}

/// Makes the failure for a request that cannot be understood.
pub fn bad_request(cause: impl Display) -> Failure {
    Failure {
        kind: FailureKind::BadRequest,
        message: t!("panel-bad-request", cause = cause.to_string()),
    }
}
