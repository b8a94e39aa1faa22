//! Tells whether some base64 is there for the server to decode, or for the model to read.

use std::ops::Range;

use crate::json::skip_space;

/// A key, or the head of a data URL, begins within this many bytes of its base64.
const LOOK_BEHIND: usize = 300;
/// The members whose strings the model reads as text, whatever they hold.
const TEXT_KEYS: [&[u8]; 3] = [b"\"text\"", b"\"content\"", b"\"output\""];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Returns whether the base64 at `span` is text in a JSON body. Otherwise it is a file that the
/// server will decode: a whole string, a whole data URL, or a field of a form.
pub fn is_in_text(body: &[u8], span: Range<usize>) -> bool {
    if !is_json(body) {
        return false;
    }
    let before = &body[span.start.saturating_sub(LOOK_BEHIND)..span.start];
    let Some(quote) = memchr::memrchr(b'"', before) else {
        return true;
    };
    let before_string = &before[..quote];
    let opening = &before[quote + 1..];
    let is_data_url = opening.starts_with(b"data:") && opening.ends_with(b",");
    let begins_string =
        !before_string.ends_with(b"\\") && (is_data_url || skip_space(opening).is_empty());
    let ends_string = skip_space(&body[span.end..]).starts_with(b"\"");
    !begins_string || !ends_string || ends_with_text_key(before_string)
}

fn is_json(body: &[u8]) -> bool {
    let body = body.strip_prefix(BYTE_ORDER_MARK).unwrap_or(body);
    matches!(body.trim_ascii_start(), [b'{' | b'[', ..])
}

fn ends_with_text_key(json: &[u8]) -> bool {
    let Some(key) = json.trim_ascii_end().strip_suffix(b":") else {
        return false;
    };
    let key = key.trim_ascii_end();
    TEXT_KEYS.iter().any(|name| key.ends_with(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_string_or_field_is_a_file() {
        for (body, expected) in [
            (r#"{"data":"FILE"}"#, false),
            (r#"{"images": ["FILE\n"]}"#, false),
            (r#"{"url":"data:image\/png;base64,FILE"}"#, false),
            ("--b\r\n\r\nFILE\r\n--b--", false),
            (r#"{"text" : "FILE"}"#, true),
            (r#"{"a":"See FILE"}"#, true),
            (r#"{"a":"FILE is it"}"#, true),
            (r#"{"a":"It begins \"FILE"}"#, true),
            (r#"{"a":"{\"data\":\"FILE\"}"}"#, true),
            (r#"{"a":"url(data:image/png;base64,FILE)"}"#, true),
        ] {
            let start = body.find("FILE").unwrap();
            let span = start..start + "FILE".len();
            assert_eq!(is_in_text(body.as_bytes(), span), expected, "{body}");
        }
    }
}
