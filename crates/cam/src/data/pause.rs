//! `cam pause` and `cam unpause`.

use anyhow::Result;
use cam_api::Request;
use cam_host::text::t;
use clap::Args;
use serde_json::json;

use super::{change::warn_if_child, naming::find_conversation};
use crate::{
    api::Api,
    terminal::{NORMAL, Output, say, warn},
};

#[derive(Args)]
pub struct Arguments {
    /// The conversation [default: all conversations, including future ones]
    #[arg(value_name = "CONV")]
    conversation: Option<String>,
    /// All conversations. Only /cam in Claude Code needs this, since it defaults to its own
    #[arg(long, conflicts_with = "conversation")]
    all: bool,
    #[command(flatten)]
    output: Output,
}

/// Pauses or unpauses one conversation or all.
pub fn run(api: &Api, arguments: &Arguments, on: bool) -> Result<()> {
    let mut conversation = None;
    if let Some(named) = &arguments.conversation {
        let found = find_conversation(api, Some(named))?.conversation;
        warn_if_child(&found);
        conversation = Some(found.id);
    }
    api.call::<()>(Request::Pause {
        conversation: conversation.clone(),
        on,
    })?;
    let is_all_paused = api.overview()?.paused;
    let said = match (&conversation, on) {
        (None, true) => "pause-all",
        (None, false) => "unpause-all",
        (Some(_), true) => "pause-one",
        (Some(_), false) if is_all_paused => "unpause-one-of-all",
        (Some(_), false) => "unpause-one",
    };
    let answer = json!({ "conversation": conversation, "paused": on || is_all_paused });
    arguments.output.show(&answer, || say(NORMAL, &t!(said)))?;
    if on {
        warn(&t!("pause-costs"));
    }
    Ok(())
}
