//! Reads an upstream's error for whether it refuses an attachment or an edit of ours, in whatever wording.

use regex_lite::Regex;

use crate::{
    json::{Json, Value},
    limits::Limit::{self, ImageBytes, ImageEdge, Images, PdfPages, RequestBytes},
    pattern::pattern,
};

/// Of an error's text. What follows may be a quotation of the request.
const READ: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// With the limit's value, where the error gives it.
    Over(Limit, Option<u64>),
    Unreadable,
    /// Signed thinking no longer follows what it was bound to.
    VoidThinking,
    /// The endpoint does not know the setting that drops such thinking.
    NoThinkingControl,
    NoCacheMarks,
    /// The endpoint takes no privileged message in the middle of the history.
    NoSystemEntries,
}

impl Refusal {
    /// `None` for every error that is about something else. A WebSocket's close code may stand for the status.
    pub fn of(status: u16, body: &str) -> Option<Self> {
        let text = &words(body);
        // Whether the text has any of these wordings, which are regular expressions.
        macro_rules! says {
            ($wordings:expr) => {
                pattern!(&$wordings.join("|")).is_match(text)
            };
        }
        if matches!(status, 401 | 429) || says!(UNRELATED) {
            return None;
        }
        // The first that fits counts.
        Some(match () {
            () if says!(VOID_THINKING) => Self::VoidThinking,
            () if says!(NO_THINKING_CONTROL) => Self::NoThinkingControl,
            () if says!(NO_CACHE_MARKS) => Self::NoCacheMarks,
            () if says!(NO_SYSTEM_ENTRIES) => Self::NoSystemEntries,
            () if says!(NO_IMAGES) => Self::Over(Images, Some(0)),
            () if says!(NO_PDFS) => Self::Over(PdfPages, Some(0)),
            () if says!(MEDIA) && says!(DIMENSIONS) && says!(EXCESS) => {
                Self::Over(ImageEdge, stated_edge(text))
            }
            () if says!(MANY_PAGES) => Self::Over(PdfPages, stated_pages(text)),
            () if says!(MANY_IMAGES) => Self::Over(Images, stated_images(text)),
            () if says!(LARGE_IMAGE) => Self::Over(ImageBytes, stated_bytes(text)),
            () if matches!(status, 413 | 1009) || says!(LARGE_REQUEST) => {
                Self::Over(RequestBytes, None)
            }
            () if says!(UNREADABLE) => Self::Unreadable,
            () => return None,
        })
    }
}

/// These may speak of images too, but fewer images are not the cure.
const UNRELATED: &[&str] = &[
    r"tokens? per",
    r"rate.?limit",
    r"context.(length|window)",
    r"prompt is too long",
    r"too many tokens",
    r"polic(y|ies)",
    r"safety",
    r"name resolution",
];

const VOID_THINKING: &[&str] = &["the block is bound"];
const NO_THINKING_CONTROL: &[&str] = &[r"block_binding", r"thinking-binding-controls"];
const NO_CACHE_MARKS: &[&str] = &["prompt_cache_breakpoint"];

const NO_SYSTEM_ENTRIES: &[&str] = &[
    r"(unexpected|unsupported|unknown|invalid) (message )?role\W+(system|developer)",
    r"(system|developer)\W+(role|messages?) (is |are )?(not (allowed|supported)|must be (at|the))",
    r"messages\.\d+\.role: input should be",
];

const NO_IMAGES: &[&str] = &[
    r"(not|n't) (support|accept|allow)\w* (for )?(any )?(image|vision|multi-?modal)s?( input| content|[^ \w]|$| in | for )",
    r"(image|vision|multi-?modal)\w*( input| content)?s? (is |are )?(not|only) (support|allow|enabl)",
    r"not an? (multi-?modal|vision|vlm)",
    r"no endpoints found that support image",
    r"unknown variant .image",
    r"missing data required for image",
    r"不支持(图片|图像|多模态)",
];

const NO_PDFS: &[&str] = &[
    r"(not|n't) support\w* (pdf|document|file)",
    r"(pdf|document|file)\w*( input| content)?s? (is |are )?(not|only) support",
    r"unknown variant .(file|document)",
];

const MEDIA: &[&str] = &[
    r"image",
    r"pdf",
    r"document",
    r"\bmedia",
    r"\bvision",
    r"multi-?modal",
    r"\bfile",
    r"图片",
    r"图像",
];
const DIMENSIONS: &[&str] = &[r"dimension", r"pixels", r"patches", r"resolution"];
const EXCESS: &[&str] = &[r"exceed", r"too (large|big)", r"max", r"larger"];

const MANY_PAGES: &[&str] = &[
    r"(maximum of|more than|exceeds?|at most|limit of) [\d,]+ (pdf )?pages",
    r"too many pages",
    r"page limit",
];

const MANY_IMAGES: &[&str] = &[
    r"too (many|much) (images|media)",
    r"(number|count) of images",
    r"image count",
    r"(at most|maximum of|up to|more than|limit of|only) [\d,]+ image",
    r"only (one|a single) image",
];

const LARGE_IMAGE: &[&str] = &[
    r"image[^ ]*( size| file| data)?( is| was)? (exceeds|too (large|big|long)|string too long|must be (less|smaller))",
];

const LARGE_REQUEST: &[&str] = &[
    r"(request|payload|entity|body|message|content).{0,20}(too.(large|big)|size exceeds|exceeds the maximum (allowed )?(size|number of bytes))",
];

const UNREADABLE: &[&str] = &[
    r"(invalid|unsupported|corrupt\w*|malformed|valid)[ _](base64[ _])?(image|pdf)",
    r"(could not|cannot|can't|unable to|failed to|error) (process|decod|pars|read|load|identify)\w* (the |input |an? )*(image|pdf|file)",
    r"(image|pdf)[^.]{0,40}(not valid|invalid|corrupt|password|does not match|cannot be (read|processed))",
    r"image_parse_error",
    r"badly formatted",
    r"document has no pages",
];

/// What an error says, in lower case. Its keys and its generic type would pass for words about the request.
fn words(body: &str) -> String {
    // A failed response repeats the request's instructions and tools around its error.
    let json = Json::parse(body.as_bytes()).ok();
    let failure = json
        .as_ref()
        .map(|json| json.root().get("response").get("error"))
        .filter(|error| error.exists());
    let error = failure
        .and_then(|error| str::from_utf8(error.source()).ok())
        .unwrap_or(body);
    let text = error[..error.floor_char_boundary(READ)]
        .to_lowercase()
        .replace("\\u003e", ">");
    pattern!(r#""(message|type|code|status)\\?" ?:|invalid_request_error|invalid_argument"#)
        .replace_all(&text, " ")
        .into_owned()
}

fn stated_edge(text: &str) -> Option<u64> {
    number(pattern!(r"(\d+) ?(?:x ?\d+ ?)?(?:pixels|px)"), text)
        .filter(|edge| (64..=65_535).contains(edge))
}

fn stated_pages(text: &str) -> Option<u64> {
    number(pattern!(r"([\d,]+) (?:pdf )?pages"), text)
}

fn stated_images(text: &str) -> Option<u64> {
    let stated = pattern!(
        r"> ?([\d,]+)|images \(([\d,]+)\)|(?:at most|maximum(?: of| is|:)?|max(?: allowed)?(?: is|:)?|up to|more than|limit(?: of| is|:)?|only) ([\d,]+)"
    );
    number(stated, text).filter(|&count| count > 0)
}

fn stated_bytes(text: &str) -> Option<u64> {
    let megabytes = number(pattern!(r"(\d+) ?mi?b"), text);
    number(pattern!(r"> ?([\d,]+) bytes|maximum length ([\d,]+)"), text)
        .or(megabytes.map(|count| count * 1_000_000))
}

fn number(pattern: &Regex, text: &str) -> Option<u64> {
    let digits = pattern
        .captures(text)?
        .iter()
        .skip(1)
        .flatten()
        .next()?
        .as_str()
        .replace(',', "");
    digits.parse::<u32>().ok().map(u64::from)
}

/// The error with which a successful response opens, as its body or among its first events.
pub fn opening_error(opening: &str) -> Option<&str> {
    let is_error = |event: Value<'_>| {
        event
            .get("error")
            .or(event.get("response").get("error"))
            .exists()
            || event.get("type").word() == "error"
    };
    let events = opening
        .lines()
        .filter_map(|line| line.strip_prefix("data:"))
        .take(3);
    events
        .chain([opening])
        .find(|event| Json::parse(event.as_bytes()).is_ok_and(|json| is_error(json.root())))
}
