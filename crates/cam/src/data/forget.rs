//! `cam forget`.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};
use cam_api::{AttachmentId, Conversation};
use cam_host::text::t;
use serde_json::json;

use super::change::id_list;
use crate::{
    api::Api,
    terminal::{NORMAL, Output, plain, say},
};

/// Deletes `ids`, or else the named conversation, or else everything. It asks first, unless `yes`.
pub fn run(
    api: &Api,
    named: Option<&str>,
    ids: Vec<AttachmentId>,
    yes: bool,
    output: Output,
) -> Result<()> {
    let count = match named {
        None => {
            if !yes {
                confirm(&t!("cli-forget-all", count = api.conversations()?.len()))?;
            }
            api.forget_all()?
        }
        Some(named) => {
            let conversation = api.detail(named)?.conversation;
            if !yes {
                confirm(&question(&conversation, &ids))?;
            }
            api.forget(&conversation.id, ids)?
        }
    };
    output.show(&json!({ "forgotten": count }), || {
        say(NORMAL, &t!("cli-forgot", count = count))
    })
}

fn question(conversation: &Conversation, ids: &[AttachmentId]) -> String {
    let title = conversation.title.as_str();
    if ids.is_empty() {
        t!(
            "cli-forget-conversation",
            title = title,
            id = conversation.id.as_str(),
            count = conversation.attachments
        )
    } else {
        t!("cli-forget-some", title = title, ids = id_list(ids))
    }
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
