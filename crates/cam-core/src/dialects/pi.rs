//! pi. The extension that `cam` gives it names the conversation in `cam`'s own header.

use super::{Dialect, Markers, TextKind};
use crate::{
    history::UploadOrigin,
    pattern::pattern,
    request::{BlockIndex, ParsedRequest},
};

pub struct Pi;

impl Dialect for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn is_user_agent(&self, user_agent: &str) -> bool {
        user_agent.starts_with("pi/")
    }

    fn markers(&self) -> Markers {
        use TextKind::*;
        &[
            ("Attached image(s) from tool result:", Carrier),
            (
                "The conversation history before this point was compacted",
                Summary,
            ),
        ]
    }

    fn folder_markers(&self) -> &'static [&'static str] {
        // The folder is on the line after the tag, and JSON escapes that line break.
        &[r"<cwd>\n", "Current working directory: "]
    }

    fn typed_words(&self, prompt: &str) -> String {
        let attached = pattern!(r#"<file name="[^"]*"></file>"#);
        attached.replace_all(prompt, "").into_owned()
    }

    fn describe_upload(&self, request: &ParsedRequest<'_>, at: BlockIndex) -> UploadOrigin {
        UploadOrigin::named_nearby(request, at, pattern!(r#"<file name="([^"]+)">"#))
    }
}
