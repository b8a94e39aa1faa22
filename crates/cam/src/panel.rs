//! `cam panel`.

use std::io::{self, Write};

use anyhow::Result;
use cam_host::{client::EngineClient, home::Home, text::t};

use crate::{api::Api, data::naming::find_conversation};

#[derive(clap::Args)]
pub struct Arguments {
    /// The conversation's id, a unique prefix of it, or `last`
    #[arg(value_name = "CONV")]
    conversation: Option<String>,
    /// Only print the panel's address, which contains a secret
    #[arg(long)]
    print: bool,
    /// Like --print, as JSON
    #[arg(long)]
    json: bool,
}

/// Starts the engine if need be, and opens the panel or prints its address.
pub fn run(arguments: Arguments, home: &Home) -> Result<()> {
    let engine = EngineClient::ensure(home)?;
    let conversation = arguments
        .conversation
        .map(|named| resolve(&engine, named))
        .transpose()?;
    if arguments.json {
        let url = engine.panel_url() + &fragment(conversation.as_deref());
        return Ok(writeln!(
            io::stdout(),
            "{}",
            serde_json::json!({ "url": url })
        )?);
    }
    show(&engine, conversation.as_deref(), !arguments.print)
}

/// Prints the address in any case, as a terminal may have no browser behind it.
pub fn show(engine: &EngineClient, conversation: Option<&str>, in_browser: bool) -> Result<()> {
    let fragment = fragment(conversation);
    writeln!(io::stdout(), "{}{fragment}", engine.panel_url())?;
    if in_browser && open::that_detached(engine.one_time_panel_url()? + &fragment).is_err() {
        eprintln!("{}", t!("panel-no-browser"));
    }
    Ok(())
}

fn fragment(conversation: Option<&str>) -> String {
    let Some(id) = conversation else {
        return String::new();
    };
    let encoded: String = form_urlencoded::byte_serialize(id.as_bytes()).collect();
    format!("#conversation={encoded}")
}

fn resolve(engine: &EngineClient, named: String) -> Result<String> {
    const UUID_LENGTH: usize = 36;
    match find_conversation(&Api::Running(engine.clone()), Some(&named)) {
        Ok(detail) => Ok(detail.conversation.id),
        // A whole session id may be that of a conversation with no message yet, which the page will
        // wait for.
        Err(_) if named.len() == UUID_LENGTH => Ok(named),
        Err(error) => Err(error),
    }
}
