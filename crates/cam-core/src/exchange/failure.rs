//! Sorts a failed attempt by what may be done about it.

use std::time::Duration;

use super::{error_text::ErrorText, refusal::Refusal};
use crate::pattern::pattern;

/// The status of a failure that has none: a closed socket, or an error inside a successful response.
pub const NO_STATUS: u16 = 0;

/// A connection that is cut after this long has timed out, and the model may have been at work.
const MAX_CUT_DELAY: Duration = Duration::from_secs(20);
/// The same for a server's error that gives no reason. A large upload may come before it.
const MAX_ERROR_DELAY: Duration = Duration::from_secs(60);

/// What a failed attempt calls for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// It is about the account or the provider's health, so no other request would do better.
    Unrelated,
    /// The request is longer than the model's context.
    ContextLength,
    /// A content filter has objected. It must never be shown an altered copy.
    Filtered,
    /// Its words are known, and suggest a cure.
    Worded(Refusal),
    /// Only experiments can tell.
    Unexplained,
}

impl Failure {
    /// Reads an error. Without `uses_shortcuts`, the words that suggest a cure count for nothing.
    pub fn of(status: u16, body: &str, uses_shortcuts: bool) -> Self {
        let error = ErrorText::read(status, body);
        let (status, text) = (error.status, error.words.as_str());
        let is_about_file = matches!(status, 400 | 413 | 422)
            && pattern!(r"\b(images?|pdfs?)\b|图片").is_match(text)
            && !pattern!(&ALLOWANCE.join("|")).is_match(text);
        // gRPC calls a message that is too large an exhausted resource.
        let is_about_size = text.contains("larger than max");
        let is_unrelated =
            !is_about_file && !is_about_size && pattern!(&UNRELATED.join("|")).is_match(text);
        let is_outage = status == 503 && pattern!(OUTAGE).is_match(text);
        if is_about_account(status) || is_unrelated || is_outage {
            return Self::Unrelated;
        }
        let names_file = pattern!("image|pdf|vision|base64|图片").is_match(text);
        let is_about_tokens = !names_file && pattern!(&MANY_TOKENS.join("|")).is_match(text);
        if is_about_tokens || pattern!(&CONTEXT_LENGTH.join("|")).is_match(text) {
            return Self::ContextLength;
        }
        if is_filters_objection(status, text) {
            return Self::Filtered;
        }
        match Refusal::of(&error) {
            Some(refusal) if uses_shortcuts => Self::Worded(refusal),
            None if !may_be_about_request(status) => Self::Unrelated,
            _ => Self::Unexplained,
        }
    }
}

/// Returns whether a status is about the sign-in, the bill or a rate limit, which no edit can cure.
pub fn is_about_account(status: u16) -> bool {
    matches!(status, 401 | 402 | 407 | 429)
}

/// Returns whether a failure with this status often passes by itself. A gateway answers 404 while
/// it has no server for a model, and 413 from one of several servers.
pub fn may_pass(status: u16) -> bool {
    matches!(status, 404 | 413) || is_server_fault(status)
}

/// Returns whether a status puts no blame on the request. That includes a cut and a closed socket.
pub fn is_server_fault(status: u16) -> bool {
    !(400..500).contains(&status)
}

/// Returns how long after the start of an attempt a server's fault can still be a refusal of it.
pub fn max_delay(status: u16, body: &str) -> Duration {
    let is_cut = body.is_empty() && !(500..600).contains(&status);
    if is_cut {
        MAX_CUT_DELAY
    } else {
        MAX_ERROR_DELAY
    }
}

fn is_filters_objection(status: u16, text: &str) -> bool {
    // A gateway's error page has such words in its markup and its footer.
    if text.contains("<html") {
        return false;
    }
    let is_about_content = pattern!("image|content|moderat|flagged").is_match(text);
    if pattern!(&FILTERED.join("|")).is_match(text) {
        return is_about_content || may_be_about_request(status);
    }
    // Accounts and gateways have policies too, such as one for retries.
    let blames_request = may_be_about_request(status) && !may_pass(status);
    pattern!("polic(y|ies)").is_match(text) && (is_about_content || blames_request)
}

/// Redirects, missing rights, timeouts and overload say nothing about what a request holds.
fn may_be_about_request(status: u16) -> bool {
    !matches!(status, 300..400 | 403 | 408 | 504 | 522..=524 | 529)
}

/// A 503 with these words passes by itself, and experiments would blame what they last left out.
const OUTAGE: &str = "unavailable|no healthy|no server|try again|temporar|maintenance|capacity";

/// With these words, an error about images is about how many the account may send.
const ALLOWANCE: &[&str] = &[
    r"rate.?limit",
    r"per (minute|hour|day|month)",
    r"hourly|daily|weekly|monthly",
    r"try again (later|tomorrow|in \d)",
    r"balance|billing",
];

const UNRELATED: &[&str] = &[
    r"tokens? per",
    r"rate.?limit",
    r"too many requests",
    r"throttl|tokens, please wait",
    r"quota",
    r"resource.?exhausted",
    r"usage.(limit|not.included)",
    r"billing",
    r"(credit|insufficient).(balance|credits|funds)",
    r"api.?key",
    r"authenticat",
    r"unauthori[sz]ed",
    r"overloaded",
    r"(idle|gateway).time.?out|timeout_error",
    r"loading model",
    r"name resolution",
    r"model.not.found",
    r"previous.response.not.found",
    r"connection.limit",
    r"余额|限流|配额",
];

const CONTEXT_LENGTH: &[&str] = &[
    r"context.(length|window|size|limit)",
    r"(prompt|input) (is )?too long",
    r"too many tokens",
    r"token count.{0,30}exceeds",
];

/// These mean the same, unless the error is about one file.
const MANY_TOKENS: &[&str] = &[
    r"(prompt|input) length",
    r"token limit",
    r"\btokens?\b.{0,40}exceed|exceed.{0,40}\btokens?\b",
    r"reduce the length",
];

const FILTERED: &[&str] = &[
    r"(content|usage).polic",
    r"polic\w*.{0,20}violat|(violat|blocked|against).{0,30}polic",
    r"safety",
    r"\bsensitive",
    r"moderat(ion|ed)",
    r"content.?(filter|management|exists risk)",
    r"inappropriate|prohibited|flagged|\bunsafe|nsfw",
    r"data.?inspection",
    r"敏感|违规|不安全|审核",
];
