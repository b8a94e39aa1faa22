//! The two tables in Codex's `config.toml` that enable the plugin: its own, and its marketplace's.

use std::path::Path;

use anyhow::{Result, ensure};
use cam_host::text::t;
use toml_edit::{Document, Item};

use super::{
    folder::MARKETPLACE_DIR,
    toml_text::{
        lines_of, lookup, parse, splice, with_final_newline, without_lines, without_ranges,
        without_table,
    },
};
use crate::plugin;

/// The marker above the tables.
pub const BEGIN: &str = "# >>> cam plugin";
/// The marker below them.
pub const END: &str = "# <<< cam plugin";
/// Turns a line of the user's own tables of the same names into a comment, until the uninstall.
const SET_ASIDE: &str = "# cam set aside: ";
const MARKETPLACE: [&str; 2] = ["marketplaces", plugin::NAME];
const PLUGIN: [&str; 2] = ["plugins", plugin::ID];

/// Appends the tables that enable the plugin from the local `marketplace`, in place of any earlier
/// ones.
pub fn add(text: &str, marketplace: &Path) -> Result<String> {
    let source = toml_edit::Value::from(marketplace.to_string_lossy().as_ref());
    let lines = [
        BEGIN,
        &format!("[marketplaces.{}]", plugin::NAME),
        "source_type = \"local\"",
        &format!("source = {source}"),
        &format!("[plugins.\"{}\"]", plugin::ID),
        "enabled = true",
        END,
    ];
    let edited = with_final_newline(&remove(text)?, |text, eol| {
        let text = set_own_tables_aside(text)?;
        Ok(format!("{text}{}{eol}", lines.join(eol)))
    })?;
    ensure!(parse(&edited).is_ok(), t!("file-unusual", key = "plugins"));
    Ok(edited)
}

/// Undoes [`add`]. Tables that the user had before come back, and those that `add` never replaced
/// stay.
pub fn remove(text: &str) -> Result<String> {
    if !text.contains(plugin::NAME) {
        return Ok(text.to_owned());
    }
    with_final_newline(text, |text, _| {
        let document = parse(text)?;
        let mut lines = Vec::new();
        if were_added(text, &document) {
            lines.extend(lines_of(text, &document, PLUGIN)?);
        }
        if has_our_marketplace(&document) {
            lines.extend(lines_of(text, &document, MARKETPLACE)?);
        }
        let removed = without_lines(&without_ranges(text, lines), &[BEGIN, END]);
        let restored = restore_own_tables(&removed);
        // The user may have written another marketplace of that name since.
        if parse(&restored).is_ok() {
            Ok(restored)
        } else {
            Ok(removed)
        }
    })
}

/// Removes the plugin's table, whoever wrote it.
pub fn remove_plugin(text: &str) -> Result<String> {
    without_table(text, PLUGIN)
}

/// Returns whether the plugin's table is one that the user added, as `codex plugin add` does.
pub fn has_own_plugin(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let Ok(document) = parse(text) else {
        return false;
    };
    lookup(&document, &PLUGIN).is_some() && !were_added(text, &document)
}

/// Another tool may have dropped the markers, or the user may have removed our marketplace.
fn were_added(text: &str, document: &Document<&str>) -> bool {
    text.contains(BEGIN) || has_our_marketplace(document)
}

fn has_our_marketplace(document: &Document<&str>) -> bool {
    let source = lookup(document, &MARKETPLACE).and_then(|table| table.get("source")?.as_str());
    source.is_some_and(|path| path.rsplit(['/', '\\']).next() == Some(MARKETPLACE_DIR))
}

fn set_own_tables_aside(text: &str) -> Result<String> {
    let document = parse(text)?;
    let mut lines = lines_of(text, &document, MARKETPLACE)?;
    ensure!(
        lines.is_empty() || !has_other_plugin_from_marketplace(&document),
        t!("codex-marketplace-taken")
    );
    lines.extend(lines_of(text, &document, PLUGIN)?);
    let mut splices = Vec::new();
    for range in lines {
        let own_lines = text[range.clone()].split_inclusive('\n');
        let comments = own_lines.map(|line| format!("{SET_ASIDE}{line}"));
        splices.push((range, comments.collect()));
    }
    Ok(splice(text, splices))
}

fn has_other_plugin_from_marketplace(document: &Document<&str>) -> bool {
    let Some(plugins) = document.get("plugins").and_then(Item::as_table_like) else {
        return false;
    };
    let suffix = format!("@{}", plugin::NAME);
    plugins
        .iter()
        .any(|(id, _)| id != plugin::ID && id.ends_with(&suffix))
}

fn restore_own_tables(text: &str) -> String {
    text.split_inclusive('\n')
        .map(|line| line.trim_start().strip_prefix(SET_ASIDE).unwrap_or(line))
        .collect()
}
