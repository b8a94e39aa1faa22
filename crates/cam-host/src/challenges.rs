//! The hosts that have challenged the engine's connection to them, as a CDN does with a client that
//! it takes for a bot. `cam` never tries to pass a challenge. It lets agents connect directly
//! instead.

use std::{
    collections::BTreeMap,
    fs, io,
    path::Path,
    time::{Duration, SystemTime},
};

use http::Uri;

use crate::{route::Upstream, text::t};

/// The name of the file in the data folder.
pub const FILE: &str = "challenges.json";
/// Each new try can cost the user a turn, so tries are rare.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// The error for an upstream that agents are to reach directly for now.
#[derive(Debug, thiserror::Error)]
#[error("{}", t!("host-challenged", host = .host.as_str()))]
pub struct Challenged {
    /// The host, with its port if its URL names one.
    pub host: String,
}

/// The hosts that have challenged the engine within the last day, with the time of each challenge.
#[derive(Default, PartialEq, Eq)]
pub struct Challenges(BTreeMap<String, SystemTime>);

impl Challenges {
    /// Reads the challenges of a data folder. A missing or damaged file has none.
    pub fn load(dir: &Path) -> Self {
        let bytes = fs::read(dir.join(FILE)).unwrap_or_default();
        let mut times: BTreeMap<String, SystemTime> =
            serde_json::from_slice(&bytes).unwrap_or_default();
        times.retain(|_, time| time.elapsed().is_ok_and(|age| age < LIFETIME));
        Self(times)
    }

    /// Notes that the host of `target` has just challenged a request.
    pub fn record(dir: &Path, target: &Uri) -> io::Result<()> {
        let Self(mut times) = Self::load(dir);
        times.extend(host_of(target).map(|host| (host, SystemTime::now())));
        fs::write(dir.join(FILE), serde_json::to_vec(&times)?)
    }

    /// Forgets every challenge, so that the engine is tried again.
    pub fn clear(dir: &Path) {
        _ = fs::remove_file(dir.join(FILE));
    }

    /// Returns the hosts.
    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Returns the challenge of any host that `upstream` may lead to.
    pub fn find(&self, upstream: &Upstream) -> Option<Challenged> {
        let urls = upstream.urls();
        let mut hosts = urls.iter().filter_map(|url| host_of(&url.parse().ok()?));
        let host = hosts.find(|host| self.0.contains_key(host))?;
        Some(Challenged { host })
    }
}

fn host_of(url: &Uri) -> Option<String> {
    Some(url.authority()?.as_str().to_ascii_lowercase())
}
