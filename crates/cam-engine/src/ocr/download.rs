//! Downloads the model into memory, so that a download which fails leaves nothing behind.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use cam_core::{Phrase, phrase};
use cam_net::Client;
use http::{Request, Response, header};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use url::Url;

use super::model::{self, FILES, ModelFile};
use crate::cause_of;

/// The hub hands large files on to another host.
const MAX_REDIRECTS: usize = 8;
/// A connection that is silent for this long is given up.
const MAX_SILENCE: Duration = Duration::from_secs(60);
const USER_AGENT: &str = concat!("cam/", env!("CARGO_PKG_VERSION"));

/// Returns the model's files, checked. `report` is told how many bytes have arrived in all.
pub fn download(client: &Client, report: &dyn Fn(u64)) -> Result<Vec<Vec<u8>>, Phrase> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| cause_of(&error))?;
    let mut contents = Vec::new();
    let mut finished = 0;
    for file in &FILES {
        let address = format!("{}{}/{}", model::source(), file.folder, file.name);
        let report_in_all = |bytes| report(finished + bytes);
        let content = runtime
            .block_on(download_file(client, &address, file, &report_in_all))
            .map_err(|error| {
                phrase!(
                    "ocr-download-failed",
                    url = address.as_str(),
                    cause = cause_of(&*error)
                )
            })?;
        file.check(&content, &address)?;
        finished += file.bytes;
        contents.push(content);
    }
    Ok(contents)
}

async fn download_file(
    client: &Client,
    address: &str,
    file: &ModelFile,
    report: &dyn Fn(u64),
) -> Result<Vec<u8>> {
    let mut body = get(client, Url::parse(address)?).await?.into_body();
    let mut content = Vec::with_capacity(file.bytes as usize);
    // A body that is too long fails the check of its hash, so the rest of it is not needed.
    while content.len() as u64 <= file.bytes
        && let Some(frame) = unless_silent(body.frame()).await?
    {
        let frame = frame.map_err(|_| phrase!("ocr-download-cut"))?;
        if let Some(bytes) = frame.data_ref() {
            content.extend_from_slice(bytes);
            report(file.bytes.min(content.len() as u64));
        }
    }
    Ok(content)
}

async fn get(client: &Client, mut url: Url) -> Result<Response<Incoming>> {
    for _ in 0..=MAX_REDIRECTS {
        let request = Request::get(url.as_str())
            .header(header::USER_AGENT, USER_AGENT)
            .body(cam_net::full(""))?;
        let response = unless_silent(client.send(request)).await??;
        let status = response.status();
        match response.headers().get(header::LOCATION) {
            Some(location) if status.is_redirection() => url = url.join(location.to_str()?)?,
            _ => {
                ensure!(status.is_success(), "HTTP {status}");
                return Ok(response);
            }
        }
    }
    bail!(phrase!("ocr-download-redirects"))
}

async fn unless_silent<T>(step: impl Future<Output = T>) -> Result<T> {
    let outcome = tokio::time::timeout(MAX_SILENCE, step).await;
    let seconds = MAX_SILENCE.as_secs().to_string();
    outcome.map_err(|_| phrase!("ocr-download-silent", seconds = seconds).into())
}
