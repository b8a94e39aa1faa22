//! `cam forget`.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};
use cam_api::{AttachmentId, Conversation, Request};
use serde_json::json;

use super::{
    Output,
    api::Api,
    change::id_list,
    terminal::{NORMAL, plain, say},
};
use crate::text::t;

/// Without a conversation, everything goes.
pub fn run(
    api: &Api,
    named: Option<&str>,
    ids: Vec<AttachmentId>,
    yes: bool,
    output: Output,
) -> Result<()> {
    let request = match named {
        None => {
            if !yes {
                let all: Vec<Conversation> = api.call(Request::Conversations)?;
                confirm(&t!("cli-forget-all", count = all.len()))?;
            }
            Request::ForgetAll
        }
        Some(named) => {
            let Conversation {
                id,
                title,
                attachments,
                ..
            } = api.detail(named)?.conversation;
            match ids[..] {
                _ if yes => {}
                [] => confirm(&t!(
                    "cli-forget-conversation",
                    title = title,
                    id = id.as_str(),
                    count = attachments
                ))?,
                _ => confirm(&t!("cli-forget-some", title = title, ids = id_list(&ids)))?,
            }
            Request::Forget {
                conversation: id,
                ids,
            }
        }
    };
    let count: u32 = api.call(request)?;
    output.show(&json!({ "forgotten": count }), || {
        say(NORMAL, &t!("cli-forgot", count = count))
    })
}

fn confirm(question: &str) -> Result<()> {
    ensure!(io::stdin().is_terminal(), t!("cli-forget-needs-yes"));
    write!(
        io::stderr(),
        "{} {} ",
        plain(question),
        t!("cli-forget-prompt")
    )?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(
        ["y", "yes", "是"].contains(&answer.trim().to_lowercase().as_str()),
        t!("cli-forget-declined")
    );
    Ok(())
}
