//! The JSON index accepts and reads what `serde_json` does, except that it does not check the inside of strings.

#![no_main]

use cam_core::json::{Json, JsonError, MAX_DEPTH, Value};
use libfuzzer_sys::fuzz_target;
use serde::de::IgnoredAny;

fuzz_target!(|text: &[u8]| {
    let is_valid = serde_json::from_slice::<IgnoredAny>(&blank_strings(text)).is_ok();
    let json = match Json::parse(text) {
        Ok(json) => json,
        Err(JsonError::TooDeep) => {
            assert!(memchr::memchr2_iter(b'[', b'{', text).count() > MAX_DEPTH);
            return;
        }
        Err(error) => {
            assert!(!is_valid, "valid JSON was refused: {error}");
            return;
        }
    };
    assert!(is_valid, "invalid JSON was accepted");

    let root = json.root();
    assert_eq!(root.source(), text.trim_ascii());
    let items = walk(root);
    assert!(!root.has_more_items(items));
    assert!(items == 0 || root.has_more_items(items - 1));

    if let Ok(expected) = serde_json::from_slice::<serde_json::Value>(text) {
        assert_eq!(rebuild(root), expected);
    }
});

/// Overwrites the inside of each string with letters.
fn blank_strings(text: &[u8]) -> Vec<u8> {
    let mut blanked = text.to_vec();
    let mut in_string = false;
    let mut escaped = false;
    for byte in &mut blanked {
        if *byte == b'"' && !escaped {
            in_string = !in_string;
        } else if in_string {
            escaped = *byte == b'\\' && !escaped;
            *byte = b'x';
        }
    }
    blanked
}

/// Calls the accessors on every value, whatever its type, and returns how many array items there are.
fn walk(value: Value<'_>) -> usize {
    value.text();
    value.word();
    value.number();
    value.get("a").at(0).exists();

    let mut items = 0;
    for item in value.items() {
        items += 1 + walk(item);
    }
    for (key, member) in value.members() {
        assert!(key.is_string());
        items += walk(key) + walk(member);
    }
    items
}

fn rebuild(value: Value<'_>) -> serde_json::Value {
    if value.is_array() {
        value.items().map(rebuild).collect()
    } else if value.is_object() {
        value
            .members()
            .map(|(key, member)| (key.text().into_owned(), rebuild(member)))
            .collect()
    } else if value.is_string() {
        value.text().into()
    } else {
        serde_json::from_slice(value.source()).unwrap()
    }
}
