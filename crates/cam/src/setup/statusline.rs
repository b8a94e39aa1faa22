//! `cam statusline`: one line about a session, for Claude Code's status line.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use cam_api::Detail;
use cam_host::{home::Home, text::t};
use serde::Serialize;
use serde_json::Value;

use crate::{
    api::Api,
    data::list::was_sent,
    terminal::{NORMAL, Output, bytes, say},
};

/// Far above what Claude Code passes.
const MAX_INPUT: u64 = 1 << 20;

/// What the line says, and the figures behind it.
#[derive(Default, Serialize)]
struct Summary {
    text: String,
    /// Whether any request of the session has come through `cam`.
    seen: bool,
    paused: bool,
    attachments: usize,
    /// How many of them the latest request had.
    sent: usize,
    pinned: usize,
    bytes_saved: u64,
}

/// Prints the line for the session that the JSON on standard input names.
pub fn show(home: &Home, output: Output) -> Result<()> {
    let session = read_session()?;
    let api = Api::open(home)?;
    let summary = match api.detail(&session) {
        Ok(detail) => summarise(&detail),
        Err(_) => Summary {
            text: why_not_found(&api, &session),
            ..Summary::default()
        },
    };
    output.show(&summary, || say(NORMAL, &summary.text))
}

/// Tells a session that has made no request from one that cannot be read.
fn why_not_found(api: &Api, session: &str) -> String {
    match api.conversations() {
        Ok(all) if all.iter().all(|one| one.id != session) => t!("statusline-idle"),
        _ => t!("statusline-unreadable"),
    }
}

fn read_session() -> Result<String> {
    ensure!(!io::stdin().is_terminal(), t!("statusline-invalid"));
    let mut text = String::new();
    io::stdin().take(MAX_INPUT).read_to_string(&mut text)?;
    // PowerShell begins what it pipes with a byte-order mark.
    let input: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let session = input["session_id"].as_str().filter(|id| !id.is_empty());
    Ok(session
        .with_context(|| t!("statusline-invalid"))?
        .to_owned())
}

fn summarise(detail: &Detail) -> Summary {
    let attachments = &detail.attachments;
    let mut summary = Summary {
        text: String::new(),
        seen: true,
        paused: detail.conversation.paused,
        attachments: attachments.len(),
        sent: attachments.iter().filter(|one| was_sent(one)).count(),
        pinned: attachments.iter().filter(|one| one.pinned).count(),
        bytes_saved: detail.stats.bytes_in.saturating_sub(detail.stats.bytes_out),
    };
    let mut parts = vec![match summary.attachments {
        _ if summary.paused => t!("statusline-paused"),
        0 => t!("statusline-empty"),
        count => t!("statusline-sent", sent = summary.sent, count = count),
    }];
    if summary.pinned > 0 {
        parts.push(t!("statusline-pinned", count = summary.pinned));
    }
    if summary.bytes_saved > 0 {
        parts.push(t!("statusline-saved", size = bytes(summary.bytes_saved)));
    }
    summary.text = parts.join(" · ");
    summary
}
