//! Turns a proxy configuration into hops, fetching and running its auto-config (PAC) script if it has one.

use std::{net::IpAddr, sync::Arc, time::Duration};

use cam_strings::phrase;
use http::Request;
use http_body_util::{BodyExt, Empty, Limited};
use proxy_watch::{
    ProxyConfig, Url,
    pac::{PacPolicy, PacRequirement, PacResolver, PacScript, requirement},
};

use crate::{
    BoxError, Cause, Error, client::blocking, connect::Connector, hop::Hop, stream::Opened,
    trust::Trust,
};

/// Scripts that embed block lists reach a megabyte or two.
const MAX_SCRIPT_BYTES: usize = 8 << 20;
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 3;

/// Reads the `pac` setting, which is a URL or a path.
pub fn locate(setting: &str) -> Result<Url, Error> {
    Url::from_file_path(setting)
        .or_else(|()| Url::parse(setting))
        .map_err(|_| Error::new(Cause::Settings, phrase!("net-bad-pac-setting")))
}

/// Returns the hops that `config` gives for `origin`, in the order in which to try them.
pub async fn resolve(
    config: ProxyConfig,
    origin: &Url,
    trust: &Arc<Trust>,
) -> Result<Vec<Hop>, Error> {
    // Company scripts decide by whether names resolve to internal addresses.
    let mut policy = PacPolicy::new()
        .with_dns_resolution(true)
        .with_internal_addresses(true);
    let mut script = None;
    if let PacRequirement::Fetch(url) = requirement(&config.effective) {
        let (bytes, own_address) = load(url, trust).await.map_err(|error| {
            let place = url.host_str().unwrap_or(url.path());
            Error::because(
                Cause::Settings,
                phrase!("net-pac-unloadable", place = place),
                &*error,
            )
        })?;
        script = Some(PacScript::new(String::from_utf8_lossy(&bytes)));
        if let Some(address) = own_address {
            policy = policy.with_my_ip_address(address);
        }
    }
    let origin = origin.clone();
    let evaluate = move || resolver(policy)?.resolve_config(&config, &origin, script.as_ref());
    let steps = blocking(evaluate)
        .await
        .map_err(|error| Error::because(Cause::Settings, phrase!("net-pac-failed"), &error))?;
    Ok(steps.iter().map(Hop::of_step).collect())
}

/// Windows and macOS discover scripts (WPAD) themselves, if the user has that turned on.
fn resolver(policy: PacPolicy) -> Result<PacResolver, proxy_watch::Error> {
    let resolver = PacResolver::new(policy);
    #[cfg(windows)]
    let resolver =
        resolver.with_native(proxy_watch::pac::NativePacResolver::new()?.with_wpad(true));
    #[cfg(target_os = "macos")]
    let resolver = resolver.with_native(proxy_watch::pac::NativePacResolver::new().with_wpad(true));
    Ok(resolver)
}

/// Returns the script, and our address as its server sees it, which is what `myIpAddress()` means to it.
async fn load(url: &Url, trust: &Arc<Trust>) -> Result<(Vec<u8>, Option<IpAddr>), BoxError> {
    if url.scheme() == "file" {
        let path = url
            .to_file_path()
            .map_err(|()| phrase!("net-pac-not-local"))?;
        return Ok((blocking(move || std::fs::read(path)).await?, None));
    }
    tokio::time::timeout(FETCH_TIMEOUT, download(url.clone(), trust)).await?
}

async fn download(mut url: Url, trust: &Arc<Trust>) -> Result<(Vec<u8>, Option<IpAddr>), BoxError> {
    let connector = Connector {
        hop: Hop::Direct,
        upgrade: false,
        trust: trust.clone(),
    };
    let pool = connector.into_pool();
    for _ in 0..=MAX_REDIRECTS {
        let request = Request::get(url.as_str()).body(Empty::<bytes::Bytes>::new())?;
        let response = pool.request(request).await?;
        if response.status().is_success() {
            let opened = response.extensions().get::<Opened>();
            let own_address = opened.and_then(|opened| opened.local_address);
            let body = Limited::new(response.into_body(), MAX_SCRIPT_BYTES)
                .collect()
                .await?;
            return Ok((body.to_bytes().into(), own_address));
        }
        match response.headers().get(http::header::LOCATION) {
            Some(location) => url = url.join(location.to_str()?)?,
            None => {
                return Err(phrase!("net-answered", status = response.status().to_string()).into());
            }
        }
    }
    Err(phrase!("net-redirects").into())
}
