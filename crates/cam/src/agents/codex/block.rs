//! Our marked lines in Codex's `config.toml`. Text is spliced and the parser only finds and verifies, so that every
//! other byte stays as it was.
//!
//! Codex rewrites this file too: it moves comments about and puts its own keys between our marks. So a mark is never
//! taken to cover a range. What goes is the marks themselves, routes, and the plugin's two tables.
//! `uninstall.sh` and `uninstall.ps1` undo the same lines when there is no binary left.

use std::{ops::Range, path::Path};

use anyhow::{Context, Result, ensure};
use toml_edit::{Document, Item};

use super::config::{BUILT_IN_KEY, PROVIDERS, invalid};
use crate::{
    agents::{edits::line_ending, plugin},
    route::Route,
    text::t,
};

const ROUTE_BEGIN: &str = "# >>> cam route: `cam uninstall` undoes this";
/// Followed by the user's own value, as it was spelt.
const ROUTE_WAS: &str = "# cam route was: ";
const ROUTE_END: &str = "# <<< cam route";
const PLUGIN_BEGIN: &str = "# >>> cam plugin";
const PLUGIN_END: &str = "# <<< cam plugin";

/// Whether `cam install` put a route here. One that the user pasted in has no marks, and is theirs to look after.
pub fn is_marked(text: &str) -> bool {
    text.contains(ROUTE_BEGIN)
}

pub fn has_any(text: &str) -> bool {
    is_marked(text) || text.contains(plugin::ID)
}

/// Runs `edit` on text whose last line is ended like the others, and afterwards leaves it as open as it was.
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

pub fn set_route(text: &str, key: &[String], route: &str) -> Result<String> {
    let edited = with_final_newline(text, |text, eol| {
        let document = parse(text)?;
        let route = toml_edit::Value::from(route);
        let (name, table) = key.split_last().context("an empty key")?;
        let (lines, was, line) = match lookup(&document, key).and_then(Item::span) {
            Some(value) => {
                let lines = whole_lines(text, value.clone());
                let line = format!(
                    "{}{route}{}",
                    &text[lines.start..value.start],
                    &text[value.end..lines.end]
                );
                let was = Some(&text[value]).filter(|was| !was.contains('\n'));
                (
                    lines,
                    was.map_or(String::new(), |was| format!("{ROUTE_WAS}{was}{eol}")),
                    line,
                )
            }
            None => {
                let header = lookup(&document, table)
                    .filter(|_| !table.is_empty())
                    .and_then(Item::span);
                let at = header.map_or(0, |header| {
                    whole_lines(text, header.start..header.start).end
                });
                (at..at, String::new(), format!("{name} = {route}{eol}"))
            }
        };
        Ok(format!(
            "{}{ROUTE_BEGIN}{eol}{was}{line}{ROUTE_END}{eol}{}",
            &text[..lines.start],
            &text[lines.end..]
        ))
    })?;
    let landed = parse(&edited)
        .is_ok_and(|document| lookup(&document, key).and_then(Item::as_str) == Some(route));
    ensure!(landed, t!("file-unusual", key = key.join(".")));
    Ok(edited)
}

pub fn unset_routes(text: &str) -> Result<String> {
    if !text.contains("/r/") && !text.contains(ROUTE_BEGIN) && !text.contains(ROUTE_END) {
        return Ok(text.to_owned());
    }
    with_final_newline(text, |text, _| {
        let document = parse(text)?;
        let providers = document.get(PROVIDERS).and_then(Item::as_table_like);
        let urls = providers
            .into_iter()
            .flat_map(|providers| providers.iter().map(|(_, item)| item.get("base_url")));
        let routes = urls.chain([document.get(BUILT_IN_KEY)]).flatten();
        let splices = routes
            .filter_map(|item| Some((item.span()?, Route::parse(item.as_str()?)?)))
            .map(|(value, route)| {
                let lines = whole_lines(text, value.clone());
                let was = text[..lines.start]
                    .lines()
                    .next_back()
                    .and_then(|line| line.strip_prefix(ROUTE_WAS));
                // Without the comment, which another tool may have dropped, the route still names its upstream.
                match was.map(str::to_owned).or_else(|| {
                    route
                        .upstream
                        .url()
                        .map(|url| toml_edit::Value::from(url).to_string())
                }) {
                    Some(own) => (value, own),
                    None => (lines, String::new()),
                }
            });
        Ok(without_lines(
            &splice(text, splices.collect()),
            &[ROUTE_BEGIN, ROUTE_WAS, ROUTE_END],
        ))
    })
}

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

pub fn remove_plugin(text: &str) -> Result<String> {
    if !text.contains(plugin::NAME) {
        return Ok(text.to_owned());
    }
    with_final_newline(text, |text, _| {
        let document = parse(text)?;
        let mut spans = Vec::new();
        for key in [["marketplaces", plugin::NAME], ["plugins", plugin::ID]] {
            lookup(&document, &key).inspect(|item| spans_within(item, &mut spans));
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

/// Of each header and value.
fn spans_within(item: &Item, spans: &mut Vec<Range<usize>>) {
    match item.as_table() {
        Some(table) => {
            spans.extend(
                table
                    .span()
                    .filter(|_| !table.is_implicit())
                    .map(|header| header.start..header.start),
            );
            table.iter().for_each(|(_, item)| spans_within(item, spans));
        }
        None => spans.extend(item.span()),
    }
}

fn parse(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|error| invalid(text, error.span()))
}

fn lookup<'a>(document: &'a Document<&str>, key: &[impl AsRef<str>]) -> Option<&'a Item> {
    key.iter()
        .try_fold(document.as_item(), |item, name| item.get(name.as_ref()))
}

fn whole_lines(text: &str, span: Range<usize>) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    start
        ..text[span.end..]
            .find('\n')
            .map_or(text.len(), |at| span.end + at + 1)
}

fn splice(text: &str, mut splices: Vec<(Range<usize>, String)>) -> String {
    splices.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    splices.dedup();
    splices
        .into_iter()
        .fold(text.to_owned(), |mut text, (range, with)| {
            text.replace_range(range, &with);
            text
        })
}

fn without_lines(text: &str, marks: &[&str]) -> String {
    text.split_inclusive('\n')
        .filter(|line| !marks.iter().any(|mark| line.starts_with(mark)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        home::Secrets,
        route::{Access, Upstream},
    };

    const OWN_URL: &str = "https://gateway.example/v1";

    fn install(text: &str, key: &str) -> String {
        let upstream = if text.contains(OWN_URL) {
            Upstream::parse(OWN_URL).unwrap()
        } else {
            Upstream::Codex
        };
        let route = Route::new(&Secrets::random(), 9, upstream, Access::SameUser).to_string();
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
