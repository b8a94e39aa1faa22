//! The guard: an MCP server with no tools, which Codex's `config.toml` requires for as long as the
//! route is suspended.
//!
//! Codex reads its base URL before it starts any server, and the route may be back by then. So the
//! plugin's server cannot tell from the file which URL a thread has. The guard is read together
//! with that URL, and therefore starts for exactly those threads that did not get a live route.

use std::ops::Range;

use anyhow::{Result, ensure};
use cam_host::{home::Home, text::t};
use toml_edit::{Array, Document, InlineTable, Value};

use super::{
    Codex,
    toml_text::{parse, with_final_newline, without_table},
};
use crate::{Agent, Link, bypass::agent_may_leak};

/// The server's name. `uninstall.sh` and `uninstall.ps1` know it too.
pub const NAME: &str = "cam-guard";
const SERVERS: &str = "mcp_servers";

/// What Codex's settings have in place of a live route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BaseUrl {
    /// The provider's own URL.
    Direct,
    /// A route that leads nowhere.
    DeadEnd,
}

/// Fails, with the message for the user, unless a thread may start with `base_url`.
pub fn check(home: &Home, base_url: BaseUrl) -> Result<()> {
    let may_start = base_url == BaseUrl::Direct && !agent_may_leak(home, Codex.name());
    ensure!(may_start, t!("codex-guard-refused"));
    Ok(())
}

/// Adds the guard to settings that have none.
pub fn add(text: &str, link: &Link, base_url: BaseUrl) -> Result<String> {
    let settings = settings(link, base_url);
    // An inline table cannot be extended from outside, so the guard becomes its first member.
    if let Some((servers, span)) = inline_servers(&parse(text)?) {
        let (before, after) = text.split_at(span.start + "{".len());
        let members = settings.join(", ");
        let comma = if servers.is_empty() { "" } else { "," };
        return Ok(format!("{before}{NAME} = {{ {members} }}{comma}{after}"));
    }
    let edited = with_final_newline(text, |text, eol| {
        let lines = settings.join(eol);
        Ok(format!("{text}[{SERVERS}.{NAME}]{eol}{lines}{eol}"))
    })?;
    // If `mcp_servers` is no table at all, the route must still leave the port, and the file stay valid.
    if parse(&edited).is_err() {
        return Ok(text.to_owned());
    }
    Ok(edited)
}

/// Undoes [`add`].
pub fn remove(text: &str) -> Result<String> {
    if !text.contains(NAME) {
        return Ok(text.to_owned());
    }
    let document = parse(text)?;
    let Some((servers, _)) = inline_servers(&document) else {
        return without_table(text, [SERVERS, NAME]);
    };
    let Some(member) = member_span(servers, NAME) else {
        return Ok(text.to_owned());
    };
    let before = &text[..member.start];
    let after = &text[member.end..];
    let after = after.trim_start().strip_prefix(',').unwrap_or(after);
    Ok(format!("{before}{after}"))
}

/// Returns the guard's settings as `key = value`. The uninstall scripts rely on their order.
fn settings(link: &Link, base_url: BaseUrl) -> [String; 5] {
    let mut args = Array::from_iter(["codex-guard"]);
    if base_url == BaseUrl::DeadEnd {
        args.push("--dead-end");
    }
    let data_dir = link.home.dir().to_string_lossy();
    let env = InlineTable::from_iter([("CAM_DATA_DIR", data_dir.as_ref())]);
    [
        format!("command = {}", Value::from(&link.program)),
        format!("args = {args}"),
        format!("env = {env}"),
        "env_vars = [\"CAM_LANG\"]".to_owned(),
        "required = true".to_owned(),
    ]
}

/// Returns the table of MCP servers and its place, if the user has written it inline.
fn inline_servers<'a>(document: &'a Document<&str>) -> Option<(&'a InlineTable, Range<usize>)> {
    let servers = document.get(SERVERS)?.as_inline_table()?;
    Some((servers, servers.span()?))
}

/// Returns the place of a member, from its name to the end of its value.
fn member_span(table: &InlineTable, name: &str) -> Option<Range<usize>> {
    let (key, value) = table.get_key_value(name)?;
    Some(key.span()?.start..value.span()?.end)
}

#[cfg(test)]
mod tests {
    use cam_host::secrets::Secrets;

    use super::*;

    #[test]
    fn removing_the_guard_gives_every_byte_back() {
        let link = Link::new(&Home::at(r"C:\用户\it's"), Secrets::random(), 9).unwrap();
        for text in [
            "",
            "model = 'x'",
            "model = 'x'\r\n# mine\r\n",
            "[mcp_servers.mine]\ncommand = 'x'\n",
            "mcp_servers.mine.command = 'x'\n",
            "mcp_servers = {}",
            "mcp_servers = { } # none\r\n",
            "mcp_servers = { mine = { command = 'x' } }\n",
            "mcp_servers = {\n  # mine\n  mine.command = 'x',\n}\n",
        ] {
            let guarded = add(text, &link, BaseUrl::DeadEnd).unwrap();
            let required = parse(&guarded).unwrap()[SERVERS][NAME]["required"].as_bool();
            assert_eq!(required, Some(true), "{text}");
            assert_eq!(remove(&guarded).unwrap(), text);
        }
        let no_table = "mcp_servers = []\n";
        assert_eq!(add(no_table, &link, BaseUrl::DeadEnd).unwrap(), no_table);
    }
}
