//! What the user's settings say about the network.

use std::{fmt, path::PathBuf};

use serde::Deserialize;

/// The `[network]` table of `config.toml`. Every key is optional.
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A proxy URL, or `direct` to ignore the environment's and the system's proxy.
    pub proxy: Option<String>,
    /// The URL or path of a proxy auto-config script.
    pub pac: Option<String>,
    /// The `user:password` for a proxy that was found without any. Systems do not hand out the ones they keep.
    pub proxy_credentials: Option<String>,
    /// Hosts to reach directly, written like the entries of `NO_PROXY`.
    pub no_proxy: Vec<String>,
    /// Certificate authorities to trust besides the system's.
    pub ca_files: Vec<PathBuf>,
    /// A PEM file with a certificate chain and its key, for upstreams that ask for one.
    pub client_certificate: Option<PathBuf>,
}

/// Leaves out the fields that may hold a password.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("no_proxy", &self.no_proxy)
            .field("ca_files", &self.ca_files)
            .finish_non_exhaustive()
    }
}
