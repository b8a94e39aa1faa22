//! Our routes in Codex's `config.toml`, and the marker comments around each.
//!
//! Codex rewrites this file too: it moves comments about and puts its own keys between our markers.
//! So what stands between two markers is never removed as a whole. Only the markers themselves and
//! our routes are. `uninstall.sh` and `uninstall.ps1` undo the same lines when there is no binary
//! left.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use cam_host::{
    route::{Route, Upstream},
    text::t,
};
use toml_edit::{Document, Item};

use super::{
    config::{BUILT_IN_KEY, PROVIDERS},
    folder::MARKETPLACE_DIR,
    guard, plugin_tables,
    toml_text::{lookup, parse, splice, whole_lines, with_final_newline, without_lines},
};
use crate::plugin;

const ROUTE_BEGIN: &str = "# >>> cam route: `cam uninstall` undoes this";
/// The user's own value follows this, exactly as it was written.
const ROUTE_WAS: &str = "# cam route was: ";
const ROUTE_END: &str = "# <<< cam route";
/// Starts a comment such as `#:schema`, which editors heed only at the top of a file.
const DIRECTIVE: &str = "#:";

/// Returns whether `cam install` put a route here. One that the user pasted in has no markers, and
/// is theirs to look after.
pub fn is_marked(text: &str) -> bool {
    text.contains(ROUTE_BEGIN)
}

/// Returns whether the file has anything of ours in it.
pub fn has_any(text: &str) -> bool {
    is_marked(text) || text.contains(plugin::ID)
}

/// Sets the value at `key` to `route`, between marker lines that remember the user's own value.
pub fn set_route(text: &str, key: &[String], route: &str) -> Result<String> {
    let edited = with_final_newline(text, |text, eol| {
        let (replaced, lines) = route_lines(text, key, route, eol)?;
        // Two routes on one line could not each have the user's value above them.
        let is_taken = marked_ranges(text)
            .any(|marked| marked.start < replaced.start && marked.contains(&replaced.start));
        ensure!(!is_taken, t!("file-unusual", key = key.join(".")));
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
        let lines = text.split_inclusive('\n');
        let directives = lines.take_while(|line| line.trim_start().starts_with(DIRECTIVE));
        let mut at = directives.map(str::len).sum();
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

/// Replaces each of our routes with what was there before it, and removes the marker lines and the guard.
pub fn unset_routes(text: &str) -> Result<String> {
    let text = &guard::remove(text)?;
    if !text.contains("/r/") && !text.contains(ROUTE_BEGIN) && !text.contains(ROUTE_END) {
        return Ok(text.to_owned());
    }
    with_final_newline(text, |text, _| {
        let document = parse(text)?;
        let urls = own_urls(text, &document).into_iter();
        let restored = splice(text, urls.filter_map(|url| undo_route(text, url)).collect());
        Ok(without_lines(
            &restored,
            &[ROUTE_BEGIN, ROUTE_WAS, ROUTE_END],
        ))
    })
}

/// Returns a route that stands between our markers, and prefers that of the provider in use.
pub fn marked_route(text: &str) -> Result<Option<Route>> {
    if !is_marked(text) {
        return Ok(None);
    }
    Ok(own_urls(text, &parse(text)?).into_iter().find_map(route_in))
}

/// Finds the settings that hold our routes, with that of the provider in use first. Any other route
/// is one that the user has pasted in.
fn own_urls<'a>(text: &str, document: &'a Document<&str>) -> Vec<&'a Item> {
    let provider = document.get("model_provider").and_then(Item::as_str);
    let in_use = provider.and_then(|name| lookup(document, &[PROVIDERS, name, "base_url"]));
    let mut urls = Vec::from_iter(in_use);
    urls.extend(document.get(BUILT_IN_KEY));
    let likeliest = urls.iter().copied().find(|url| route_in(url).is_some());
    if let Some(providers) = document.get(PROVIDERS).and_then(Item::as_table_like) {
        urls.extend(
            providers
                .iter()
                .filter_map(|(_, table)| table.get("base_url")),
        );
    }
    urls.retain(|url| route_in(url).is_some());

    if is_marked(text) {
        let mut own_spans = Vec::new();
        for marked in marked_ranges(text) {
            let is_inside = |url: &&Item| url.span().is_some_and(|at| marked.contains(&at.start));
            let own = urls.iter().copied().find(is_inside).or(likeliest);
            own_spans.extend(own.map(Item::span));
        }
        urls.retain(|url| own_spans.contains(&url.span()));
        return urls;
    }
    // Another tool may have dropped every comment. `cam route` never makes a route of Codex's kind.
    let has_plugin = text.contains(plugin::ID) || text.contains(MARKETPLACE_DIR);
    if has_plugin && !text.contains(plugin_tables::BEGIN) {
        return urls;
    }
    let is_of_codex =
        |url: &&Item| route_in(url).is_some_and(|route| route.upstream == Upstream::Codex);
    Vec::from_iter(likeliest.filter(is_of_codex))
}

/// Returns the ranges of `text` from each opening marker to the next marker. That need not be a
/// closing one, because Codex deletes a comment together with the setting below it.
fn marked_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(ROUTE_BEGIN).map(|(begin, _)| {
        let after = begin + ROUTE_BEGIN.len();
        let markers = [ROUTE_END, ROUTE_BEGIN].map(|marker| text[after..].find(marker));
        let nearest = markers.into_iter().flatten().min();
        begin..nearest.map_or(text.len(), |length| after + length)
    })
}

fn route_in(url: &Item) -> Option<Route> {
    Route::parse(url.as_str()?)
}

/// Returns the splice that takes the route out of `url`, if it holds one.
fn undo_route(text: &str, url: &Item) -> Option<(Range<usize>, String)> {
    let value = url.span()?;
    let route = route_in(url)?;
    let lines = whole_lines(text, value.clone());
    let line_above = text[..lines.start].lines().next_back().unwrap_or_default();
    if let Some(own) = line_above.trim_start().strip_prefix(ROUTE_WAS) {
        return Some((value, own.to_owned()));
    }
    // Another tool may have dropped the comment, but the route still names its upstream.
    match route.upstream.url() {
        Some(url) => Some((value, toml_edit::Value::from(url).to_string())),
        None => Some((lines, String::new())),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use cam_host::{route::Audience, secrets::Secrets};

    const OWN_URL: &str = "https://gateway.example/v1";

    fn install(text: &str, key: &str) -> String {
        let upstream = if text.contains(OWN_URL) {
            Upstream::parse(OWN_URL).unwrap()
        } else {
            Upstream::Codex
        };
        let route = Route::new(&Secrets::random(), 9, upstream, Audience::SameUser).to_string();
        let key: Vec<_> = key.split('.').map(str::to_owned).collect();
        plugin_tables::add(
            &set_route(&unset_routes(text).unwrap(), &key, &route).unwrap(),
            Path::new(r"C:\用户\it's\cam-marketplace"),
        )
        .unwrap()
    }

    fn uninstall(text: &str) -> String {
        plugin_tables::remove(&unset_routes(text).unwrap()).unwrap()
    }

    #[test]
    fn uninstall_gives_every_byte_back() {
        let custom = "model_providers.mine.base_url";
        let upstream = Upstream::parse("https://other.example").unwrap();
        let route = Route::new(&Secrets::random(), 9, upstream, Audience::AnyoneWithUrl);
        let pasted = format!("[model_providers.mine]\nbase_url = '{route}'\n");
        let pasted_in_use = format!("model_provider = 'mine'\n{pasted}");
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
            (
                "#:schema https://example.com/config.json\nmodel = 'x'\n",
                BUILT_IN_KEY,
            ),
            (
                "[marketplaces.cam] # mine\nsource_type = 'git'\n  source = 'me/cameras'\n\n[tui]\na = 1\n",
                BUILT_IN_KEY,
            ),
            ("marketplaces.cam.source = 'me/cameras'\n", BUILT_IN_KEY),
            (
                "[marketplaces.cam]\nsource = '/home/me/webcam-marketplace'\n",
                BUILT_IN_KEY,
            ),
            (
                "[marketplaces.cam]\nsource = 'x'\n\n[plugins.\"cam@cam\"]\nenabled = false # mine\n\n\
                 [plugins.\"cam@cam\".mcp_servers.cam]\na = 1\n",
                BUILT_IN_KEY,
            ),
            ("[plugins]\n'cam@cam'.enabled = true\n", BUILT_IN_KEY),
            (&pasted, BUILT_IN_KEY),
            (&pasted_in_use, custom),
        ] {
            let crlf = text.replace('\n', "\r\n");
            for text in [text, text.trim_end(), &crlf, crlf.trim_end()] {
                assert_eq!(uninstall(text), text);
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

    fn add(text: &str, provider: &str) -> Result<String> {
        let upstream = Upstream::parse(OWN_URL).unwrap();
        let route = Route::new(&Secrets::random(), 9, upstream, Audience::SameUser);
        let key = [PROVIDERS, provider, "base_url"].map(str::to_owned);
        set_route(text, &key, &route.to_string())
    }

    #[test]
    fn a_route_that_has_lost_its_closing_marker_is_undone_beside_another() {
        let own = format!(
            "model_provider = 'b'\n[model_providers.a]\nbase_url = '{OWN_URL}/'\n\
             [model_providers.b]\nbase_url = '{OWN_URL}'\n"
        );
        let routed = add(&add(&own, "b").unwrap(), "a").unwrap();
        let damaged = routed.replacen(&format!("{ROUTE_END}\n"), "", 1);
        assert_eq!(uninstall(&damaged), own);
    }

    #[test]
    fn several_routes_are_undone_together_but_never_share_a_line() {
        let own = format!(
            "[model_providers.a]\nbase_url = '{OWN_URL}/'\n[model_providers.b]\nbase_url = \"{OWN_URL}\"\n"
        );
        let routed = add(&install(&own, "model_providers.a.base_url"), "b").unwrap();
        assert_eq!(routed.matches("/r/").count(), 2);
        assert_eq!(uninstall(&routed), own);

        let inline = "model_providers = { a = { base_url = 'x' }, b = { base_url = 'y' } }\n";
        assert!(add(&add(inline, "a").unwrap(), "b").is_err());
    }

    #[test]
    fn a_schema_directive_stays_on_the_first_line() {
        let directive = "#:schema https://example.com/config.json\n";
        assert!(install(directive, BUILT_IN_KEY).starts_with(directive));
    }

    #[test]
    fn uninstall_finds_our_lines_after_a_formatter_has_indented_them() {
        let own = format!(
            "[model_providers.mine]\nbase_url = '{OWN_URL}/'\n[marketplaces.cam]\nsource = 'x'\n"
        );
        let indent =
            |text: &str| -> String { text.lines().map(|line| format!("  {line}\n")).collect() };
        let installed = install(&own, "model_providers.mine.base_url");
        assert_eq!(uninstall(&indent(&installed)).replace("  ", ""), own);
    }

    #[test]
    fn a_marketplace_that_cannot_be_set_aside_stops_the_install() {
        for text in [
            "[marketplaces.cam]\nsource = 'x'\n[plugins.'zoom@cam']\nenabled = true\n",
            "marketplaces = { cam = { source = 'x' }, other = { source = 'y' } }\n",
        ] {
            assert!(plugin_tables::add(text, Path::new(MARKETPLACE_DIR)).is_err());
        }
    }

    #[test]
    fn keeps_what_others_wrote_between_the_marks() {
        let installed = install("", BUILT_IN_KEY)
            .replace(ROUTE_END, &format!("model = 'x'\n{ROUTE_END}"))
            .replace(
                plugin_tables::END,
                &format!(
                    "[plugins.\"cam@cam\".mcp_servers.cam]\na = 1\n[tui]\nb = 2\n{}",
                    plugin_tables::END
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
