//! Serves the panel to a browser: its page, its API and its live events. The page's source is in
//! `panel/`.
//!
//! The daemon has checked the secret, `Host` and `Origin` before anything here runs.

mod api;
mod events;
mod setup;

use std::{env, fs, sync::Arc};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use cam_api::{Failure, FailureKind};
use cam_host::text;
use cam_net::Body;
use http::{Method, Request, Response, StatusCode, header};
use hyper::body::Incoming;

use crate::{
    bodies::{empty, json, read_body, respond},
    daemon::Daemon,
};

pub use api::call;

/// Serves a request whose `path` is what follows `/panel/<token>/`.
pub async fn handle(
    daemon: &Arc<Daemon>,
    path: &str,
    request: Request<Incoming>,
) -> Response<Body> {
    match (request.method(), path) {
        (&Method::GET, "") => guarded_page(),
        (&Method::GET, "events") => events::stream(daemon),
        (&Method::POST, "api") => answer(daemon, request.into_body()).await,
        (_, "" | "events" | "api") => empty(StatusCode::METHOD_NOT_ALLOWED),
        _ => empty(StatusCode::NOT_FOUND),
    }
}

/// Returns the panel's page. `CAM_PANEL_PAGE` names a file to serve instead, so that work on the
/// page needs no new binary.
pub fn page() -> String {
    let draft = env::var_os("CAM_PANEL_PAGE").and_then(|path| fs::read_to_string(path).ok());
    draft.unwrap_or_else(|| include_str!("../../../../panel/panel.html").to_owned())
}

/// Serves the page with a content security policy that allows only its own script and style.
fn guarded_page() -> Response<Body> {
    let mut nonce = [0; 18];
    getrandom::fill(&mut nonce).expect("the system's random source");
    let nonce = STANDARD.encode(nonce);
    // Without a language of the user's choice, the page takes the browser's.
    let language = text::chosen_language().map_or("", |language| language.code());
    let page = page()
        .replacen(
            r#"<html lang="en">"#,
            &format!(r#"<html lang="{language}" data-served>"#),
            1,
        )
        .replacen("<style>", &format!(r#"<style nonce="{nonce}">"#), 1)
        .replacen("<script>", &format!(r#"<script nonce="{nonce}">"#), 1);
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    );
    let mut response = respond(
        StatusCode::OK,
        "text/html; charset=utf-8",
        cam_net::full(page),
    );
    response.headers_mut().insert(
        header::CONTENT_SECURITY_POLICY,
        policy.try_into().expect("ASCII"),
    );
    response
}

async fn answer(daemon: &Daemon, body: Incoming) -> Response<Body> {
    match call_with_body(daemon, body).await {
        Ok(answer) => json(StatusCode::OK, &answer),
        Err(failure) => {
            let status = match failure.kind {
                FailureKind::UnknownConversation | FailureKind::UnknownAttachment => {
                    StatusCode::NOT_FOUND
                }
                FailureKind::BadRequest => StatusCode::BAD_REQUEST,
                _ => StatusCode::INTERNAL_SERVER_ERROR,
            };
            json(status, &failure)
        }
    }
}

async fn call_with_body(daemon: &Daemon, body: Incoming) -> Result<api::Json, Failure> {
    let bytes = read_body(body).await.map_err(api::bad_request)?;
    let request = serde_json::from_slice(&bytes).map_err(api::bad_request)?;
    call(daemon, &request, None)
}
