//! Our lines in Codex's `config.toml`, and the marker comments around them. Text is spliced and the
//! parser only finds and verifies, so that every other byte stays as it was.
//!
//! Codex rewrites this file too: it moves comments about and puts its own keys between our markers.
//! So two markers are never taken to cover a range. Only the markers themselves, routes, and the
//! plugin's two tables are removed. `uninstall.sh` and `uninstall.ps1` undo the same lines when
//! there is no binary left.

use std::{ops::Range, path::Path};

use anyhow::{Context, Result, ensure};
use cam_host::{route::Route, text::t};
use toml_edit::{Document, Item};

use super::config::{BUILT_IN_KEY, PROVIDERS, invalid};
use crate::{edits::line_ending, plugin};

const ROUTE_BEGIN: &str = "# >>> cam route: `cam uninstall` undoes this";
/// The user's own value follows this, exactly as it was written.
const ROUTE_WAS: &str = "# cam route was: ";
const ROUTE_END: &str = "# <<< cam route";
const PLUGIN_BEGIN: &str = "# >>> cam plugin";
const PLUGIN_END: &str = "# <<< cam plugin";

/// Returns whether `cam install` put a route here. One that the user pasted in has no markers, and
/// is theirs to look after.
pub fn is_marked(text: &str) -> bool {
    text.contains(ROUTE_BEGIN)
}

/// Returns whether the file has anything of ours in it.
pub fn has_any(text: &str) -> bool {
    is_marked(text) || text.contains(plugin::ID)
}

/// Runs `edit` on the text with its last line ended, and takes that ending away again if it was not
/// there. `edit` also gets the file's line ending.
pub fn with_final_newline(
    text: &str,
    edit: impl FnOnce(&str, &str) -> Result<String>,
) -> Result<String> {
    let eol = line_ending(text);
    if text.is_empty() || text.ends_with('\n') {
        return edit(text, eol);
    }
    let edited = edit(&format!("{text}{eol}"), eol)?;
    Ok(edited.strip_suffix(eol).unwrap_or(&edited).to_owned())
}

/// Sets the value at `key` to `route`, between marker lines that remember the user's own value.
pub fn set_route(text: &str, key: &[String], route: &str) -> Result<String> {
    let edited = with_final_newline(text, |text, eol| {
        let (replaced, lines) = route_lines(text, key, route, eol)?;
        let before = &text[..replaced.start];
        let after = &text[replaced.end..];
        Ok(format!(
            "{before}{ROUTE_BEGIN}{eol}{lines}{ROUTE_END}{eol}{after}"
        ))
    })?;
    let is_set = parse(&edited)
        .is_ok_and(|document| lookup(&document, key).and_then(Item::as_str) == Some(route));
    ensure!(is_set, t!("file-unusual", key = key.join(".")));
    Ok(edited)
}

/// Returns the range of `text` that gives way to the route, and the lines to put between the
/// markers.
fn route_lines(
    text: &str,
    key: &[String],
    route: &str,
    eol: &str,
) -> Result<(Range<usize>, String)> {
    let document = parse(text)?;
    let route = toml_edit::Value::from(route);
    let (name, table) = key.split_last().context("an empty key")?;
    let Some(value) = lookup(&document, key).and_then(Item::span) else {
        // A new setting goes right below its table's header, or else at the top of the file.
        let mut at = 0;
        if !table.is_empty()
            && let Some(header) = lookup(&document, table).and_then(Item::span)
        {
            at = whole_lines(text, header.start..header.start).end;
        }
        return Ok((at..at, format!("{name} = {route}{eol}")));
    };
    let lines = whole_lines(text, value.clone());
    let before = &text[lines.start..value.start];
    let after = &text[value.end..lines.end];
    let own = &text[value];
    // A value of several lines does not fit in a comment.
    let comment = if own.contains('\n') {
        String::new()
    } else {
        format!("{ROUTE_WAS}{own}{eol}")
    };
    Ok((lines, format!("{comment}{before}{route}{after}")))
}

/// Replaces every route with what was there before it, and removes the marker lines.
pub fn unset_routes(text: &str) -> Result<String> {
    if !text.contains("/r/") && !text.contains(ROUTE_BEGIN) && !text.contains(ROUTE_END) {
        return Ok(text.to_owned());
    }
    with_final_newline(text, |text, _| {
        let document = parse(text)?;
        let mut urls = Vec::new();
        if let Some(providers) = document.get(PROVIDERS).and_then(Item::as_table_like) {
            urls.extend(
                providers
                    .iter()
                    .filter_map(|(_, provider)| provider.get("base_url")),
            );
        }
        urls.extend(document.get(BUILT_IN_KEY));
        let splices = urls.into_iter().filter_map(|url| undo_route(text, url));
        let restored = splice(text, splices.collect());
        Ok(without_lines(
            &restored,
            &[ROUTE_BEGIN, ROUTE_WAS, ROUTE_END],
        ))
    })
}

/// Returns the splice that takes the route out of `url`, if it holds one.
fn undo_route(text: &str, url: &Item) -> Option<(Range<usize>, String)> {
    let value = url.span()?;
    let route = Route::parse(url.as_str()?)?;
    let lines = whole_lines(text, value.clone());
    let line_above = text[..lines.start].lines().next_back().unwrap_or_default();
    if let Some(own) = line_above.strip_prefix(ROUTE_WAS) {
        return Some((value, own.to_owned()));
    }
    // Another tool may have dropped the comment, but the route still names its upstream.
    match route.upstream.url() {
        Some(url) => Some((value, toml_edit::Value::from(url).to_string())),
        None => Some((lines, String::new())),
    }
}

/// Appends the tables that enable the plugin from the local `marketplace`, in place of any earlier
/// ones.
pub fn add_plugin(text: &str, marketplace: &Path) -> Result<String> {
    let source = toml_edit::Value::from(marketplace.to_string_lossy().as_ref());
    let lines = [
        PLUGIN_BEGIN,
        &format!("[marketplaces.{}]", plugin::NAME),
        "source_type = \"local\"",
        &format!("source = {source}"),
        &format!("[plugins.\"{}\"]", plugin::ID),
        "enabled = true",
        PLUGIN_END,
    ];
    let edited = with_final_newline(&remove_plugin(text)?, |text, eol| {
        Ok(format!("{text}{}{eol}", lines.join(eol)))
    })?;
    ensure!(parse(&edited).is_ok(), t!("file-unusual", key = "plugins"));
    Ok(edited)
}

/// Removes the tables of the plugin and of its marketplace, whoever wrote them.
pub fn remove_plugin(text: &str) -> Result<String> {
    if !text.contains(plugin::NAME) {
        return Ok(text.to_owned());
    }
    with_final_newline(text, |text, _| {
        let document = parse(text)?;
        let mut spans = Vec::new();
        for key in [["marketplaces", plugin::NAME], ["plugins", plugin::ID]] {
            if let Some(item) = lookup(&document, &key) {
                spans_within(item, &mut spans);
            }
        }
        let splices = spans
            .into_iter()
            .map(|span| (whole_lines(text, span), String::new()));
        Ok(without_lines(
            &splice(text, splices.collect()),
            &[PLUGIN_BEGIN, PLUGIN_END],
        ))
    })
}

/// Collects the place of each header and value in `item`.
fn spans_within(item: &Item, spans: &mut Vec<Range<usize>>) {
    let Some(table) = item.as_table() else {
        spans.extend(item.span());
        return;
    };
    if !table.is_implicit()
        && let Some(header) = table.span()
    {
        spans.push(header.start..header.start);
    }
    for (_, item) in table {
        spans_within(item, spans);
    }
}

fn parse(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|error| invalid(text, error.span()))
}

fn lookup<'a>(document: &'a Document<&str>, key: &[impl AsRef<str>]) -> Option<&'a Item> {
    key.iter()
        .try_fold(document.as_item(), |item, name| item.get(name.as_ref()))
}

/// Widens `span` to whole lines, with the last line's ending.
fn whole_lines(text: &str, span: Range<usize>) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[span.end..]
        .find('\n')
        .map_or(text.len(), |at| span.end + at + 1);
    start..end
}

fn splice(text: &str, mut splices: Vec<(Range<usize>, String)>) -> String {
    splices.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    splices.dedup();
    let mut text = text.to_owned();
    for (range, with) in splices {
        text.replace_range(range, &with);
    }
    text
}

fn without_lines(text: &str, markers: &[&str]) -> String {
    text.split_inclusive('\n')
        .filter(|line| !markers.iter().any(|marker| line.starts_with(marker)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use cam_host::{
        route::{Audience, Upstream},
        secrets::Secrets,
    };

    const OWN_URL: &str = "https://gateway.example/v1";

    fn install(text: &str, key: &str) -> String {
        let upstream = if text.contains(OWN_URL) {
            Upstream::parse(OWN_URL).unwrap()
        } else {
            Upstream::Codex
        };
        let route = Route::new(&Secrets::random(), 9, upstream, Audience::SameUser).to_string();
        let key: Vec<_> = key.split('.').map(str::to_owned).collect();
        add_plugin(
            &set_route(&unset_routes(text).unwrap(), &key, &route).unwrap(),
            Path::new(r"C:\用户\it's"),
        )
        .unwrap()
    }

    fn uninstall(text: &str) -> String {
        remove_plugin(&unset_routes(text).unwrap()).unwrap()
    }

    #[test]
    fn uninstall_gives_every_byte_back() {
        let custom = "model_providers.mine.base_url";
        for (text, key) in [
            ("", BUILT_IN_KEY),
            (
                "# 注释\nmodel = 'x'\n\n[tui]\nopenai_base_url = 'not the one'\n",
                BUILT_IN_KEY,
            ),
            (
                "notes = '''\nopenai_base_url = \"x\"\n[plugins.\"cam@cam\"]\n'''\n",
                BUILT_IN_KEY,
            ),
            (
                "a = 1\n  \"openai_base_url\"\t=  'https://gateway.example/v1/'  # mine\n",
                BUILT_IN_KEY,
            ),
            (
                "[model_providers.mine]\nname = 'M'\nbase_url = \"https://gateway.example/v1\"\n",
                custom,
            ),
            (
                "[model_providers.mine] # no URL\nname = 'M'\n[plugins.\"other@x\"]\nenabled = true\n",
                custom,
            ),
            (
                "model_providers = { mine = { base_url = 'https://gateway.example/v1', name = 'M' } }\n",
                custom,
            ),
            (
                "[model_providers]\nmine.base_url = 'https://gateway.example/v1'\n",
                custom,
            ),
        ] {
            let crlf = text.replace('\n', "\r\n");
            for text in [text, text.trim_end(), &crlf, crlf.trim_end()] {
                let installed = install(text, key);
                assert_eq!(uninstall(&installed), text, "{installed}");
                assert_eq!(uninstall(&install(&installed, key)), text);
                assert!(
                    !text.contains('\r') || !installed.replace("\r\n", "").contains('\n'),
                    "{installed:?}"
                );
            }
        }
    }

    #[test]
    fn keeps_what_others_wrote_between_the_marks() {
        let installed = install("", BUILT_IN_KEY)
            .replace(ROUTE_END, &format!("model = 'x'\n{ROUTE_END}"))
            .replace(
                PLUGIN_END,
                &format!(
                    "[plugins.\"cam@cam\".mcp_servers.cam]\na = 1\n[tui]\nb = 2\n{PLUGIN_END}"
                ),
            );
        assert_eq!(uninstall(&installed), "model = 'x'\n[tui]\nb = 2\n");
    }

    #[test]
    fn copes_with_a_tool_that_drops_comments_or_sets_its_own_url() {
        let own = format!("openai_base_url = \"{OWN_URL}\"\n");
        let installed = install(&own, BUILT_IN_KEY);
        assert_eq!(uninstall(&without_lines(&installed, &["#"])), own);
        let route = installed
            .lines()
            .find(|line| line.starts_with(BUILT_IN_KEY))
            .unwrap();
        assert_eq!(
            uninstall(&installed.replace(route, "openai_base_url = 'new'")),
            "openai_base_url = 'new'\n"
        );
    }
}
