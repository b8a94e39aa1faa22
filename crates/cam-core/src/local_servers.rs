//! Recognises the program that answers.
//!
//! Local servers take any model's name, and drop what they do not know without an error. So only
//! their replies give them away. What follows from a server's name is in the table of profiles.

use crate::{pattern::pattern, reply::Reply};

const LLAMA_SERVER: &str = "llama.cpp";
const OLLAMA: &str = "ollama";
/// The most characters that are kept of a `server` header.
const LONGEST_NAME: usize = 64;
/// A reply's id stands within this many bytes of its start.
const SEARCHED_BYTES: usize = 512;

/// Returns the name of the program that has sent a reply with this `server` header.
pub fn name(header: &str, reply: &Reply, expected: &str) -> String {
    if header.starts_with(LLAMA_SERVER) {
        return LLAMA_SERVER.to_owned();
    }
    if let Some(server) = reply.local_server {
        return server.to_owned();
    }
    // Without an event to judge by, what an earlier reply has shown still holds.
    if !reply.has_events && is_local(expected) {
        return expected.to_owned();
    }
    header.chars().take(LONGEST_NAME).collect()
}

/// Returns the local server that lays out the first event of a reply in this way.
///
/// Ollama sends no `server` header, and a reverse proxy replaces llama-server's. Many gateways make
/// ids like theirs, so the fields around the id must also be theirs, and in their order.
pub fn recognise(opening: &str) -> Option<&'static str> {
    let start = &opening[..opening.floor_char_boundary(SEARCHED_BYTES)];
    if is_llama_message(start, opening) {
        Some(LLAMA_SERVER)
    } else if is_ollama_message(start, opening) || is_ollama_response(start) {
        Some(OLLAMA)
    } else {
        None
    }
}

fn is_llama_message(start: &str, opening: &str) -> bool {
    let head = pattern!(r#""id":"chatcmpl-\w{32}","type":"message","role":"assistant","content":"#);
    head.is_match(start) && opening.contains(r#"null,"usage":{"cache_read_input_tokens":"#)
}

fn is_ollama_message(start: &str, opening: &str) -> bool {
    let head = pattern!(r#""id":"msg_[0-9a-f]{24}","type":"message","role":"assistant","model":"#);
    // Anthropic sends these fields even when they are empty, and so do those who imitate it.
    let imitates_anthropic = [r#""stop_reason":null"#, r#""stop_sequence":"#, r#""cache_"#]
        .iter()
        .any(|field| opening.contains(field));
    head.is_match(start) && !imitates_anthropic
}

fn is_ollama_response(start: &str) -> bool {
    let streamed = pattern!(r#""frequency_penalty":[^,]+,"id":"resp_\d{1,6}","incomplete_"#);
    let whole = pattern!(concat!(
        r#"^\{"id":"resp_\d{1,6}","object":"response","created_at":\d+,"#,
        r#""completed_at":\d+,"status":"\w+","incomplete_"#
    ));
    streamed.is_match(start) || whole.is_match(start)
}

fn is_local(server: &str) -> bool {
    server.starts_with(LLAMA_SERVER) || server == OLLAMA
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_real_servers_are_recognised_behind_a_reverse_proxy() {
        for (server, opening) in [
            (
                OLLAMA,
                r#"data: {"type":"message_start","message":{"id":"msg_cdbb9b4626cff56bed567a19","type":"message","role":"assistant","model":"m","content":[],"usage":{"input_tokens":38,"output_tokens":0}}}"#,
            ),
            (
                OLLAMA,
                r#"{"id":"msg_2f2856b26765ebef2b1f713e","type":"message","role":"assistant","model":"m","content":null,"stop_reason":"end_turn","usage":{"input_tokens":38,"output_tokens":1}}"#,
            ),
            (
                OLLAMA,
                r#"data: {"response":{"background":false,"completed_at":null,"created_at":1,"error":null,"frequency_penalty":0,"id":"resp_173995","incomplete_details":null,"#,
            ),
            (
                OLLAMA,
                r#"{"id":"resp_573043","object":"response","created_at":1,"completed_at":1,"status":"completed","incomplete_details":null,"#,
            ),
            (
                LLAMA_SERVER,
                r#"data: {"type":"message_start","message":{"id":"chatcmpl-moU1occIDjLh2zpBlOn6IqjPyrIjGXRn","type":"message","role":"assistant","content":[],"model":"m","stop_reason":null,"stop_sequence":null,"usage":{"cache_read_input_tokens":0,"#,
            ),
        ] {
            assert_eq!(recognise(opening), Some(server), "{opening}");
        }
    }

    #[test]
    fn a_gateway_is_not_taken_for_them_by_its_ids() {
        for opening in [
            r#"data: {"type":"message_start","message":{"id":"msg_cdbb9b4626cff56bed567a19","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"usage":{"input_tokens":0,"output_tokens":0}}}"#,
            r#"{"id":"msg_2f2856b26765ebef2b1f713e","type":"message","role":"assistant","model":"m","content":[],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":38,"output_tokens":1}}"#,
            r#"data: {"type":"response.created","response":{"id":"resp_1","object":"response","status":"in_progress"}}"#,
            r#"{"id":"resp_2","object":"response","created_at":1,"status":"completed","output":[]}"#,
            r#"{"id":"chatcmpl-0123456789abcdef0123456789abcdef","type":"message","role":"assistant","content":[],"model":"m","stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":38,"output_tokens":1}}"#,
        ] {
            assert_eq!(recognise(opening), None, "{opening}");
        }
    }
}
