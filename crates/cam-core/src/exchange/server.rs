//! Recognises the program that answers.
//!
//! Local servers take any model's name, and drop what they do not know without an error. So only
//! their replies give them away. What follows from a server's name is in the table of profiles.

use super::{Exchange, MAX_ATTEMPTS, attempt::Attempt};
use crate::{formats::Format, pattern::pattern, profiles::Limit};

const LLAMA_SERVER: &str = "llama.cpp";
const OLLAMA: &str = "ollama";
/// The most characters that are kept of a `server` header.
const LONGEST_NAME: usize = 64;
/// A reply's id stands within this many bytes of its start.
const SEARCHED_BYTES: usize = 512;

impl Exchange {
    /// Notes who has answered this attempt, from the `server` header and from as much of the body
    /// as has been read. Returns whether that server has dropped a part of the request, so that
    /// the reply is to be discarded and another attempt made.
    pub fn handle_server(&mut self, header: Option<&str>, opening: &str) -> bool {
        let Some(attempt) = &mut self.attempt else {
            return false;
        };
        let header = header.unwrap_or_default();
        let Some(server) = recognise(header, opening) else {
            // Without a body to judge by, what an earlier one has shown still holds.
            if !opening.is_empty() || !is_local(&attempt.server) {
                attempt.server = header.chars().take(LONGEST_NAME).collect();
            }
            return false;
        };
        let was_expected = is_local(&attempt.server);
        attempt.server = server.to_owned();
        let is_worth_retrying = !was_expected
            && self.head.format != Format::Chat
            && has_droppable_part(attempt)
            && self.retry.attempts_made(attempt) < MAX_ATTEMPTS;
        if is_worth_retrying {
            self.retry.revealed_server = Some(server);
        }
        is_worth_retrying
    }
}

/// Ollama sends no `server` header, and a reverse proxy replaces llama-server's. But each makes the
/// ids of its replies in a way of its own.
fn recognise(header: &str, opening: &str) -> Option<&'static str> {
    if header.starts_with(LLAMA_SERVER) {
        return Some(LLAMA_SERVER);
    }
    let start = &opening[..opening.floor_char_boundary(SEARCHED_BYTES)];
    let (_, rest) = start.split_once(r#""id":""#)?;
    let (id, _) = rest.split_once('"')?;
    // Anthropic always counts what was written to the cache, and so do the gateways to it.
    if start.contains("cache_creation") {
        None
    } else if pattern!(r"^(msg_[0-9a-f]{24}|resp_\d{1,6})$").is_match(id) {
        Some(OLLAMA)
    } else if pattern!(r"^chatcmpl-[0-9A-Za-z]{32}$").is_match(id) {
        start
            .contains(r#""type":"message""#)
            .then_some(LLAMA_SERVER)
    } else {
        None
    }
}

fn is_local(server: &str) -> bool {
    server.starts_with(LLAMA_SERVER) || server == OLLAMA
}

fn has_droppable_part(attempt: &Attempt) -> bool {
    attempt.amount(Limit::PdfPages) > 0
        || attempt.has_files_in_tool_results()
        || attempt.has_system_messages
        || attempt.relies_on_namespace
}
