//! Hands a request, from either transport or the command line, to the part that answers it.

use std::{collections::VecDeque, fmt::Display, path::PathBuf};

use cam_api::{Binding, Failure, FailureKind, PanelRequest, Request, SetupRequest};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{agents, cli::data::export, daemon::Daemon, home, text::t};

/// Provisional threads and the conversations that took their place, newest first. A host may reload a panel at any
/// time, and gives it no storage.
static BINDINGS: Mutex<VecDeque<(String, String)>> = Mutex::new(VecDeque::new());
/// Far more than the panels that can be open at once.
const MAX_BINDINGS: usize = 256;

/// `thread` is the one that an MCP host opened the panel on.
pub fn call(daemon: &Daemon, request: &Value, thread: Option<&str>) -> Result<Value, Failure> {
    if let Ok(request) = SetupRequest::deserialize(request) {
        return agents::call(daemon, request);
    }
    if let Ok(request) = PanelRequest::deserialize(request) {
        return for_host(daemon, request, thread);
    }
    daemon
        .engine
        .call(Request::deserialize(request).map_err(bad_request)?)
}

fn for_host(
    daemon: &Daemon,
    request: PanelRequest,
    thread: Option<&str>,
) -> Result<Value, Failure> {
    match request {
        // The process is part of it, since a new engine counts from the start.
        PanelRequest::Revision => Ok(format!(
            "{}.{}",
            std::process::id(),
            *daemon.engine.changes().borrow()
        )
        .into()),
        PanelRequest::Binding => {
            let bindings = BINDINGS.lock();
            let conversation = bindings
                .iter()
                .find(|(from, _)| Some(&**from) == thread)
                .map(|(_, to)| to.clone());
            Ok(json!(Binding {
                thread: thread.map(str::to_owned),
                conversation
            }))
        }
        PanelRequest::Bind { conversation } => {
            let mut bindings = BINDINGS.lock();
            bindings.push_front((
                thread
                    .ok_or_else(|| bad_request("no thread to bind"))?
                    .to_owned(),
                conversation,
            ));
            bindings.truncate(MAX_BINDINGS);
            Ok(Value::Null)
        }
        PanelRequest::Save { conversation, id } => {
            let original = daemon.engine.call(Request::Original { conversation, id })?;
            let path = save_to_downloads(original).map_err(|error| format!("{error:#}"));
            Ok(path
                .map_err(|message| Failure {
                    kind: FailureKind::Store,
                    message,
                })?
                .to_string_lossy()
                .into())
        }
    }
}

fn save_to_downloads(original: Value) -> anyhow::Result<PathBuf> {
    export::save(
        &serde_json::from_value(original)?,
        None,
        &home::user_dir()?.join("Downloads"),
    )
}

pub fn bad_request(cause: impl Display) -> Failure {
    Failure {
        kind: FailureKind::BadRequest,
        message: t!("panel-bad-request", cause = cause.to_string()),
    }
}
