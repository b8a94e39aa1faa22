//! What the environment variables say about the network.

use std::{collections::BTreeMap, ffi::OsString, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::trust::{CA_VARIABLES, IDENTITY_VARIABLES};

/// The environment variables about proxies and certificates.
///
/// They are plain data, so that a client can be given an agent's variables in place of its own process's. Any other
/// variable is dropped on the way in.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Environment(BTreeMap<String, OsString>);

impl Environment {
    /// Reads the variables of this process.
    pub fn of_process() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
            .collect()
    }

    /// Returns whether `<scheme>_proxy` or `all_proxy` is set, in either case, and not empty. `scheme` is lowercase.
    pub fn has_proxy_for(&self, scheme: &str) -> bool {
        self.0.iter().any(|(name, value)| {
            let name = name.to_ascii_lowercase();
            let applies = name == "all_proxy" || name.strip_suffix("_proxy") == Some(scheme);
            applies && !value.is_empty()
        })
    }

    fn has_proxy(&self) -> bool {
        self.has_proxy_for("http") || self.has_proxy_for("https")
    }

    /// Returns these variables, with those of `base` where these are lacking. The proxy variables all come from one of
    /// the two, so that `NO_PROXY` stays with the proxy that it was written for.
    pub fn over(&self, base: &Self) -> Self {
        let proxies = if base.has_proxy() && !self.has_proxy() {
            base
        } else {
            self
        };
        let mut merged = BTreeMap::new();
        for (name, value) in base.0.iter().chain(&self.0) {
            if !is_about_proxies(name) {
                merged.insert(name.clone(), value.clone());
            }
        }
        for (name, value) in &proxies.0 {
            if is_about_proxies(name) {
                merged.insert(name.clone(), value.clone());
            }
        }
        merged.into_iter().collect()
    }

    /// Returns the variable `name` as a path, unless it is unset or empty.
    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        let value = self.0.get(name)?;
        if value.is_empty() {
            return None;
        }
        Some(PathBuf::from(value))
    }

    /// Iterates over the names and values of the `*_proxy` variables.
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
        for (name, value) in variables {
            let name: String = name.into();
            let names_a_file = CA_VARIABLES.contains(&name.as_str())
                || IDENTITY_VARIABLES.contains(&name.as_str());
            if is_about_proxies(&name) || names_a_file {
                self.0.insert(name, value.into());
            }
        }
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
