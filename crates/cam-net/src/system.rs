//! Reads the operating system's proxy settings.

use std::sync::Arc;

use cam_strings::phrase;
use proxy_watch::{ProxyConfig, Url};

use crate::{Cause, Error, client::blocking, hop::Hop, pac, trust::Trust};

/// Returns the hops that the system's settings give for `origin`.
pub async fn hops(origin: &Url, trust: &Arc<Trust>) -> Result<Vec<Hop>, Error> {
    let config = match blocking(proxy_watch::read).await {
        // A machine with no desktop has no such settings.
        Err(proxy_watch::Error::Unsupported) => ProxyConfig::direct(),
        read => read.map_err(unreadable)?,
    };
    // Discovery is on unless the user turned it off, so its failure says nothing of what they want. Its service is
    // often disabled, and browsers then go on to the other settings too.
    #[cfg(windows)]
    if config.effective == proxy_watch::ProxyMode::WpadAutoDetect {
        return match pac::resolve(config, origin, trust).await {
            Err(_) => pac::resolve(set_by_hand()?, origin, trust).await,
            discovered => discovered,
        };
    }
    pac::resolve(config, origin, trust).await
}

#[cfg(windows)]
fn set_by_hand() -> Result<ProxyConfig, Error> {
    use proxy_watch::{ProxyConfigSource, ProxyMode, parse};
    let key = windows_registry::CURRENT_USER
        .open(r"Software\Microsoft\Windows\CurrentVersion\Internet Settings");
    let key = key.map_err(unreadable)?;
    let text = |name: &str| key.get_string(name).unwrap_or_default();
    let mode = match text("AutoConfigURL").trim() {
        "" if key.get_u32("ProxyEnable").unwrap_or(0) == 0 => ProxyMode::Direct,
        "" => parse::windows_manual(&text("ProxyServer"), &text("ProxyOverride")),
        script => ProxyMode::pac(Url::parse(script).map_err(unreadable)?),
    };
    Ok(ProxyConfig::from_source(ProxyConfigSource::Registry, mode))
}

fn unreadable(error: impl std::error::Error + 'static) -> Error {
    Error::because(Cause::Settings, phrase!("net-system-unreadable"), &error)
}
