//! Codex's `.env`. Codex sends even loopback requests to an outbound proxy, unless `NO_PROXY` says
//! otherwise.

use std::{fs, path::Path};

use anyhow::Result;

use super::toml_text::with_final_newline;
use crate::{Edits, network};

/// Ends each line that we add. The second form also says that there was no file before.
const MARKER: &str = " # added by cam";
const NEW_FILE_MARKER: &str = " # added by cam, with this file";

/// Reads the file's variables in order. A later line wins, and all of them win over Codex's
/// environment.
pub fn variables(path: &Path) -> Vec<(String, String)> {
    parse(&fs::read_to_string(path).unwrap_or_default())
}

/// Returns whether requests to the engine would go to a proxy.
pub fn needs_exception(path: &Path) -> bool {
    let variables = variables(path);
    let exceptions = network::NO_PROXY
        .into_iter()
        .find_map(|name| effective(&variables, name));
    has_proxy(&variables) && !exceptions.is_some_and(|hosts| network::exempts_engine(&hosts))
}

/// Returns whether the file would undo an exception that we put in the environment.
pub fn overrides_exception(path: &Path) -> bool {
    variables(path)
        .iter()
        .any(|(name, _)| name == network::NO_PROXY[0])
        && needs_exception(path)
}

/// Plans a `NO_PROXY` line for the engine, if there is a proxy. It does so even when this shell has
/// the exception already, because the desktop app may not.
pub fn add_exception(path: &Path, edits: &mut Edits) -> Result<()> {
    let existed = path.exists();
    edits.change(path, |text| {
        let marker = if existed && !text.contains(NEW_FILE_MARKER) {
            MARKER
        } else {
            NEW_FILE_MARKER
        };
        let text = without_exception(text)?;
        let variables = parse(&text);
        if !has_proxy(&variables) {
            return Ok(text);
        }
        let hosts = network::no_proxy(|name| effective(&variables, name));
        with_final_newline(&text, |text, eol| {
            Ok(format!("{text}NO_PROXY=\"{hosts}\"{marker}{eol}"))
        })
    })
}

/// Plans to undo [`add_exception`], and to remove the file if we made it and nothing else is in it.
pub fn remove_exception(path: &Path, edits: &mut Edits) -> Result<()> {
    let text = fs::read_to_string(path).unwrap_or_default();
    if text.contains(NEW_FILE_MARKER) && without_exception(&text)?.is_empty() && !path.is_symlink()
    {
        edits.remove(path);
    } else if text.contains(MARKER) {
        edits.change(path, without_exception)?;
    }
    Ok(())
}

fn without_exception(text: &str) -> Result<String> {
    with_final_newline(text, |text, _| {
        Ok(text
            .split_inclusive('\n')
            .filter(|line| !line.contains(MARKER))
            .collect())
    })
}

fn has_proxy(variables: &[(String, String)]) -> bool {
    network::PROXIES
        .into_iter()
        .any(|name| effective(variables, name).is_some())
}

fn effective(variables: &[(String, String)], name: &str) -> Option<String> {
    let in_file = variables
        .iter()
        .rfind(|(key, _)| key == name)
        .map(|(_, value)| value.clone());
    in_file
        .or_else(|| std::env::var(name).ok())
        .filter(|value| !value.is_empty())
}

/// Parses with the library that Codex uses, which skips a line that it cannot read.
fn parse(text: &str) -> Vec<(String, String)> {
    dotenvy::from_read_iter(text.trim_start_matches('\u{feff}').as_bytes())
        .flatten()
        .collect()
}
