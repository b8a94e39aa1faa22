//! The guard: an MCP server with no tools, which Codex's `config.toml` requires for as long as the
//! route is suspended.
//!
//! Codex reads its base URL before it starts any server, and the route may be back by then. So the
//! plugin's server cannot tell from the file which URL a thread has. The guard is read together
//! with that URL, and therefore starts for exactly those threads that did not get a live route.

use anyhow::{Result, ensure};
use cam_host::{home::Home, text::t};
use toml_edit::{Array, InlineTable, Value};

use super::{
    Codex,
    toml_text::{parse, with_final_newline, without_table},
};
use crate::{Agent, Link, bypass::agent_may_leak};

/// The server's name. `uninstall.sh` and `uninstall.ps1` know it too.
pub const NAME: &str = "cam-guard";
const TABLE: [&str; 2] = ["mcp_servers", NAME];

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

/// Appends the guard's table to settings that have none.
pub fn add(text: &str, link: &Link, base_url: BaseUrl) -> Result<String> {
    let mut args = Array::from_iter(["codex-guard"]);
    if base_url == BaseUrl::DeadEnd {
        args.push("--dead-end");
    }
    let data_dir = link.home.dir().to_string_lossy();
    let env = InlineTable::from_iter([("CAM_DATA_DIR", data_dir.as_ref())]);
    let lines = [
        &format!("[{}]", TABLE.join(".")),
        &format!("command = {}", Value::from(&link.program)),
        &format!("args = {args}"),
        &format!("env = {env}"),
        "env_vars = [\"CAM_LANG\"]",
        "required = true",
    ];
    let edited = with_final_newline(text, |text, eol| {
        Ok(format!("{text}{}{eol}", lines.join(eol)))
    })?;
    // An inline `mcp_servers` cannot be extended, and the route must leave the port all the same.
    if parse(&edited).is_err() {
        return Ok(text.to_owned());
    }
    Ok(edited)
}

/// Undoes [`add`].
pub fn remove(text: &str) -> Result<String> {
    without_table(text, TABLE)
}

#[cfg(test)]
mod tests {
    use cam_host::secrets::Secrets;

    use super::*;

    #[test]
    fn removing_the_guard_gives_every_byte_back() {
        let link = Link::new(&Home::at(r"C:\用户\it's"), Secrets::random(), 9).unwrap();
        for (text, is_added) in [
            ("", true),
            ("model = 'x'", true),
            ("model = 'x'\r\n# mine\r\n", true),
            ("[mcp_servers.mine]\ncommand = 'x'\n", true),
            ("mcp_servers.mine.command = 'x'\n", true),
            ("mcp_servers = { mine = { command = 'x' } }\n", false),
        ] {
            let guarded = add(text, &link, BaseUrl::DeadEnd).unwrap();
            assert_eq!(guarded.contains(NAME), is_added, "{text}");
            assert_eq!(remove(&guarded).unwrap(), text);
        }
    }
}
