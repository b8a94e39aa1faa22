//! Hands a request, from either transport or the command line, to the part that answers it.

use std::{collections::VecDeque, fmt::Display, path::PathBuf};

use cam_api::{Binding, Failure, FailureKind, PanelRequest, Picture, Request, SetupRequest};
use cam_host::{home, text::t};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::setup;
use crate::{daemon::Daemon, export};

/// Provisional threads and the conversations that took their place, newest first. A host may reload
/// a panel at any time, and gives it no storage.
static BINDINGS: Mutex<VecDeque<(String, String)>> = Mutex::new(VecDeque::new());
/// Far more than the panels that can be open at once.
const MAX_BINDINGS: usize = 256;

/// Answers any request of `cam_api`. `thread` is the one that an MCP host opened the panel on.
pub fn call(daemon: &Daemon, request: &Value, thread: Option<&str>) -> Result<Value, Failure> {
    if let Ok(request) = SetupRequest::deserialize(request) {
        return Ok(json!(setup::answer(daemon, request)?));
    }
    if let Ok(request) = PanelRequest::deserialize(request) {
        return for_host(daemon, request, thread);
    }
    let request = Request::deserialize(request).map_err(bad_request)?;
    Ok(json!(daemon.call(request)?))
}

/// Answers what a panel asks only when it runs inside an MCP host.
fn for_host(
    daemon: &Daemon,
    request: PanelRequest,
    thread: Option<&str>,
) -> Result<Value, Failure> {
    match request {
        PanelRequest::Revision => {
            // The process id is part of it, since a new engine counts from the start.
            let changes = *daemon.engine.changes().borrow();
            Ok(format!("{}.{changes}", std::process::id()).into())
        }
        PanelRequest::Binding => Ok(json!(Binding {
            thread: thread.map(str::to_owned),
            conversation: thread.and_then(bound_conversation),
        })),
        PanelRequest::Bind { conversation } => {
            let thread = thread.ok_or_else(|| bad_request("no thread to bind"))?;
            let mut bindings = BINDINGS.lock();
            bindings.push_front((thread.to_owned(), conversation));
            bindings.truncate(MAX_BINDINGS);
            Ok(Value::Null)
        }
        PanelRequest::Save { conversation, id } => {
            let original = daemon.engine.original(&conversation, id)?;
            let path = save_to_downloads(&original).map_err(|error| Failure {
                kind: FailureKind::Store,
                message: format!("{error:#}"),
            })?;
            Ok(path.to_string_lossy().into())
        }
    }
}

fn bound_conversation(thread: &str) -> Option<String> {
    let bindings = BINDINGS.lock();
    let (_, conversation) = bindings.iter().find(|(bound, _)| bound == thread)?;
    Some(conversation.clone())
}

fn save_to_downloads(original: &Picture) -> anyhow::Result<PathBuf> {
    export::save(original, None, &home::user_dir()?.join("Downloads"))
}

/// Makes the failure for a request that cannot be understood.
pub fn bad_request(cause: impl Display) -> Failure {
    Failure {
        kind: FailureKind::BadRequest,
        message: t!("panel-bad-request", cause = cause.to_string()),
    }
}
