//! Keeps credentials out of the log. A provider's error may repeat the key that it was given.

use serde_json::Value;

use crate::{pattern::pattern, request::RequestHead, text::clip, units::Tokens};

/// The most that is kept of an error. It is about 2,000 characters of English.
const MAX_ERROR: Tokens = Tokens(600);
/// How much of an error is searched for credentials, which is far more than is kept.
const SEARCHED_BYTES: usize = 16 << 10;
/// A shorter value would match ordinary words, and protects nothing.
const MIN_CREDENTIAL_LENGTH: usize = 6;
const REMOVED: &str = "(removed)";
/// A header or a parameter whose name has one of these words holds a credential.
const SECRET_NAMES: [&str; 7] = ["auth", "key", "token", "secret", "cookie", "passw", "sig"];
/// The places where providers put an error's message, likeliest first.
const MESSAGE_POINTERS: [&str; 6] = [
    "/error/message",
    "/response/error/message",
    "/0/error/message",
    "/message",
    "/error",
    "/detail",
];

/// The credentials of one request.
pub struct Credentials(Vec<String>);

impl Credentials {
    pub fn of(head: &RequestHead, query: &str) -> Self {
        let headers = head.headers.iter();
        let headers = headers.map(|(name, value)| (name.as_str(), value.as_str()));
        let parameters = query.split('&').filter_map(|pair| pair.split_once('='));
        let mut credentials = Vec::new();
        for (name, value) in headers.chain(parameters) {
            let name = name.to_ascii_lowercase();
            if SECRET_NAMES.iter().any(|word| name.contains(word)) {
                let parts = value.split([' ', ';', '=']);
                let long = parts.filter(|part| part.len() >= MIN_CREDENTIAL_LENGTH);
                credentials.extend(long.filter(|&part| part != "Bearer").map(str::to_owned));
            }
        }
        let segments = head.path.split('/');
        credentials.extend(
            segments
                .filter(|segment| is_key(segment))
                .map(str::to_owned),
        );
        Self(credentials)
    }

    /// Returns an error's message on one line, without credentials and without any file that it
    /// repeats.
    pub fn words_of_error(&self, body: &str) -> String {
        if body.is_empty() {
            return String::new();
        }
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let mut messages = MESSAGE_POINTERS.iter();
        let message = messages.find_map(|pointer| json.pointer(pointer)?.as_str());
        let mut words = message.unwrap_or(body).to_owned();
        // A gateway may have only a general message of its own, beside the provider's.
        if let Some(raw) = json.pointer("/error/metadata/raw").and_then(Value::as_str) {
            words = format!("{words}: {raw}");
        }
        let words = self.without_known(&words);
        let searched = &words[..words.floor_char_boundary(SEARCHED_BYTES)];
        let keys_and_files = pattern!(r"\b(?:sk-|AIza|eyJ)[\w*.-]{6,}|[A-Za-z0-9+/\\=]{64,}");
        clip(&keys_and_files.replace_all(searched, REMOVED), MAX_ERROR)
    }

    /// Returns a text without the request's own credentials.
    pub fn without_known(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for credential in &self.0 {
            text = text.replace(credential, REMOVED);
        }
        text
    }
}

/// Some gateways take their key in the path, where it is a long segment with digits.
fn is_key(segment: &str) -> bool {
    const MIN_KEY_LENGTH: usize = 20;
    let longest_run = segment.split(['-', ':', '.']).map(str::len).max();
    let is_uuid = segment.len() == 36 && segment.matches('-').count() == 4;
    let is_long = longest_run >= Some(MIN_KEY_LENGTH) || is_uuid;
    segment.starts_with("sk-") || is_long && segment.contains(char::is_numeric)
}
