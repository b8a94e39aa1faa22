//! Recognises the errors in which a provider refuses an attachment or an edit of ours.

use regex_lite::Regex;

use super::error_text::ErrorText;
use crate::{
    pattern::{captures, pattern},
    profiles::Limit,
};

/// The status of a request that is too large, and the close code that means the same on a WebSocket.
const TOO_LARGE: [u16; 2] = [413, 1009];

/// What a provider has refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// The request is over a limit. The limit's value follows, where the error states it.
    OverLimit(Limit, Option<u64>),
    /// It could not read an image or a PDF.
    UnreadableFile,
    /// A block of signed thinking no longer follows what it was bound to.
    VoidedThinking,
    /// It does not know the setting that drops such thinking.
    ThinkingControl,
    /// It does not know our cache breakpoints.
    Breakpoints,
    /// It takes no privileged message in the middle of the history.
    SystemMessages,
    /// It takes no file inside a tool's result.
    FilesInToolResults,
}

impl Refusal {
    /// Reads an error that is not about the account, the context or a content filter. Returns
    /// `None` if its words are not known.
    pub(super) fn of(error: &ErrorText) -> Option<Self> {
        let text = &error.words;
        // Tests the text against a list of regular expressions.
        macro_rules! says {
            ($wordings:expr) => {
                pattern!(&$wordings.join("|")).is_match(text)
            };
        }
        let refusal = if says!(VOID_THINKING) {
            Self::VoidedThinking
        } else if says!(NO_THINKING_CONTROL) {
            Self::ThinkingControl
        } else if says!(NO_BREAKPOINTS) {
            Self::Breakpoints
        } else if says!(NO_SYSTEM_MESSAGES) {
            Self::SystemMessages
        } else if says!(NO_FILES_IN_TOOL_RESULTS) {
            Self::FilesInToolResults
        } else if says!(NO_IMAGES) {
            Self::OverLimit(Limit::Images, Some(0))
        } else if says!(NO_PDFS) {
            Self::OverLimit(Limit::PdfPages, Some(0))
        } else if says!(MEDIA) && says!(DIMENSIONS) && says!(EXCESS) {
            Self::OverLimit(Limit::ImageEdge, stated_edge(text))
        } else if says!(MANY_PAGES) {
            Self::OverLimit(Limit::PdfPages, stated_pages(text))
        } else if says!(MANY_IMAGES) {
            Self::OverLimit(Limit::Images, stated_images(text))
        } else if says!(LARGE_IMAGE) && !text.contains("token") {
            Self::OverLimit(Limit::ImageBytes, stated_bytes(text))
        } else if TOO_LARGE.contains(&error.status) || says!(LARGE_REQUEST) {
            Self::OverLimit(Limit::RequestBytes, None)
        } else if says!(UNREADABLE) {
            Self::UnreadableFile
        } else {
            return None;
        };
        Some(refusal)
    }
}

const VOID_THINKING: &[&str] = &["the block is bound", r"invalid .signature. in .thinking"];
const NO_THINKING_CONTROL: &[&str] = &[r"block_binding", r"thinking-binding-controls"];
const NO_BREAKPOINTS: &[&str] = &["prompt_cache_breakpoint"];

const NO_SYSTEM_MESSAGES: &[&str] = &[
    r"(unexpected|unsupported|unknown|invalid) (message )?role\W+(system|developer)",
    r"(system|developer)\W+(role|messages?) (is |are )?(not (allowed|supported)|must be (at|the))",
    r"messages\.\d+\.role: input should be",
    r"role .(system|developer). is not supported",
    r"unknown variant .(system|developer)",
];

const NO_FILES_IN_TOOL_RESULTS: &[&str] = &[
    r"only (supported|allowed) (in|for) (messages with role .)?user",
    r"only text tool_result",
    r"output of tool call should be",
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
    r"message larger than max",
];

const UNREADABLE: &[&str] = &[
    r"(invalid|unsupported|corrupt\w*|malformed|valid)[ _](base64[ _])?(image|pdf)",
    r"(could not|cannot|can't|unable to|failed to|error) (process|decod|pars|read|load|identify)\w* (the |input |an? )*(image|pdf|file)",
    r"(image|pdf)[^.]{0,40}(not valid|invalid|corrupt|password|does not match|cannot be (read|processed))",
    r"image_parse_error",
    r"badly formatted",
    r"document has no pages",
];

/// An error may state the image's size as well as the limit, and the limit is the smaller.
fn stated_edge(text: &str) -> Option<u64> {
    let sizes = pattern!(r"(\d+)(?: ?[x×*] ?(\d+))? ?(?:pixels|px)").captures_iter(text);
    let long_edges = sizes.filter_map(|size| {
        let sides = size.iter().skip(1).flatten();
        sides.filter_map(|side| side.as_str().parse().ok()).max()
    });
    long_edges
        .filter(|edge| (256..=65_535).contains(edge))
        .min()
}

fn stated_pages(text: &str) -> Option<u64> {
    first_number(pattern!(r"([\d,]+) (?:pdf )?pages"), text)
}

fn stated_images(text: &str) -> Option<u64> {
    let pattern = pattern!(concat!(
        r"> ?([\d,]+)|images \(([\d,]+)\)",
        r"|(?:at most|maximum(?: of| is|:)?|max(?: allowed)?(?: is|:)?",
        r"|up to|more than|limit(?: of| is|:)?|only) ([\d,]+)",
    ));
    first_number(pattern, text).filter(|&count| count > 0)
}

fn stated_bytes(text: &str) -> Option<u64> {
    let bytes = first_number(pattern!(r"> ?([\d,]+) bytes|maximum length ([\d,]+)"), text);
    let megabytes = captures(pattern!(r"(\d+(?:\.\d+)?) ?mi?b"), text);
    let megabytes = megabytes.iter().flat_map(|count| count.parse::<f64>());
    let least = megabytes.map(|count| (count * 1e6) as u64).min();
    bytes.or(least).filter(|&bytes| bytes > 0)
}

fn first_number(pattern: &Regex, text: &str) -> Option<u64> {
    let digits = captures(pattern, text).first()?.replace(',', "");
    digits.parse::<u32>().ok().map(u64::from)
}
