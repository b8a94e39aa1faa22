//! Finds what a provider's error says, in whatever it is wrapped.

use super::NO_STATUS;
use crate::{
    json::Json,
    pattern::{captures, pattern},
};

/// How much of an error is read. What follows may be a quotation of the request.
const READ_BYTES: usize = 4096;

/// An error as it is compared with known wordings.
pub struct ErrorText {
    /// Its status. An error inside a successful response may state its own.
    pub status: u16,
    /// What it says, in lower case. Its keys, its generic type and what it quotes of the request are
    /// taken out, since they would pass for its own words.
    pub words: String,
}

impl ErrorText {
    pub fn read(status: u16, body: &str) -> Self {
        let text = own_part(body);
        let framing = pattern!(
            r#""(message|type|code|status)\\?" ?:|invalid_request_error|invalid_argument"#
        );
        Self {
            status: match status {
                NO_STATUS => stated_status(&text).unwrap_or(NO_STATUS),
                known => known,
            },
            words: framing.replace_all(&text, " ").into_owned(),
        }
    }
}

fn own_part(body: &str) -> String {
    let mut error = body.to_owned();
    // A failed response repeats the request's instructions and tools around its error.
    if let Ok(json) = Json::parse(body.as_bytes())
        && let inner = json.root().get("response").get("error")
        && inner.exists()
    {
        error = String::from_utf8_lossy(inner.source()).into_owned();
    }
    error.truncate(error.floor_char_boundary(READ_BYTES));
    // A server that validates with Pydantic quotes the message that it has refused.
    if let Some(quotation) =
        pattern!(r#"[{,]\s*\\?["']input\\?["'] ?:|\binput_value="#).find(&error)
    {
        error.truncate(quotation.start());
    }
    error.to_lowercase().replace("\\u003e", ">")
}

fn stated_status(text: &str) -> Option<u16> {
    let status = pattern!(r#""(?:code|status|status_code)" ?: ?"?([45]\d\d)\b"#);
    captures(status, text).first()?.parse().ok()
}
