//! What the user tells us about the network: the `[network]` table of `config.toml`, and the environment.

use std::{collections::BTreeMap, ffi::OsString, fmt, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::trust::CA_VARIABLES;

#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A proxy URL, or `direct` to ignore the environment's and the system's proxy.
    pub proxy: Option<String>,
    /// The URL or path of a proxy auto-config script.
    pub pac: Option<String>,
    /// `user:password`, for a proxy that was found without any. Systems do not hand out the ones they keep.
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

/// The variables about proxies and certificates as plain data, so that a client can be given others than its process's.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Environment(BTreeMap<String, OsString>);

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
            .collect()
    }

    pub fn has_proxy_for(&self, scheme: &str) -> bool {
        let fits = |name: &str| {
            name.to_ascii_lowercase()
                .strip_suffix("_proxy")
                .is_some_and(|kind| [scheme, "all"].contains(&kind))
        };
        self.0
            .iter()
            .any(|(name, value)| !value.is_empty() && fits(name))
    }

    fn has_proxy(&self) -> bool {
        self.has_proxy_for("http") || self.has_proxy_for("https")
    }

    /// Takes from `base` what this lacks. The proxies and their exceptions come whole from one of the two.
    pub fn over(&self, base: &Self) -> Self {
        let proxies = if base.has_proxy() && !self.has_proxy() {
            base
        } else {
            self
        };
        let files = base
            .0
            .iter()
            .chain(&self.0)
            .filter(|(name, _)| !is_about_proxies(name));
        files
            .chain(proxies.0.iter().filter(|(name, _)| is_about_proxies(name)))
            .collect()
    }

    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.0
            .get(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    }

    pub(crate) fn proxy_variables(&self) -> impl Iterator<Item = (&str, String)> {
        let variables = self.0.iter().filter(|(name, _)| is_about_proxies(name));
        variables.map(|(name, value)| (name.as_str(), value.to_string_lossy().into_owned()))
    }
}

fn is_about_proxies(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with("_proxy")
}

/// A later value wins.
impl<K: Into<String>, V: Into<OsString>> Extend<(K, V)> for Environment {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, variables: I) {
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        self.0.extend(
            variables.filter(|(name, _)| {
                is_about_proxies(name) || CA_VARIABLES.contains(&name.as_str())
            }),
        );
    }
}

impl<K: Into<String>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let mut environment = Self::default();
        environment.extend(variables);
        environment
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exceptions_stay_with_their_proxy() {
        let of = |text: &str| {
            text.split(' ')
                .filter_map(|pair| pair.split_once('='))
                .collect::<Environment>()
        };
        let base = of("https_proxy=a NO_PROXY=x SSL_CERT_FILE=f API_KEY=k");
        assert!(of("HTTPS_PROXY=b").over(&base) == of("HTTPS_PROXY=b SSL_CERT_FILE=f"));
        assert!(
            of("NO_PROXY=y SSL_CERT_FILE=g").over(&base)
                == of("https_proxy=a NO_PROXY=x SSL_CERT_FILE=g")
        );
        assert!(of("API_KEY=k") == of(""));
    }
}
