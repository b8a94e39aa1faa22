//! Edits JSON with comments by splicing its text. Removing what was set gives the same bytes back.

use std::{ops::Range, path::Path};

use anyhow::{Context, Result, anyhow};
use cam_host::text::t;
use jsonc_parser::{
    CollectOptions, ParseResult,
    ast::{self, Object},
    common::Ranged,
    tokens::Token,
};
use serde_json::{Value, json};

use crate::edits::{self, line_ending};

/// Reads a file. A missing one is an empty object.
pub fn read(path: &Path) -> Result<Value> {
    parse(&edits::read(path)?.unwrap_or_default()).with_context(|| path.display().to_string())
}

/// Parses a text. A blank one is an empty object.
pub fn parse(text: &str) -> Result<Value> {
    Ok(tree(text.trim_start_matches('\u{feff}'))?
        .value
        .map_or(json!({}), Value::from))
}

/// Sets the value at a JSON pointer, making the objects that are missing on the way.
pub fn set(text: &mut String, pointer: &str, value: &Value) -> Result<()> {
    let keys = keys(pointer);
    let unfit = || t!("json-not-object", key = pointer);
    let tree = tree(text)?;
    let (node, rest) = descend(tree.value.as_ref().with_context(unfit)?, &keys);
    let (range, new) = match rest.split_first() {
        None => (node.start()..node.end(), value.to_string()),
        Some((key, inner)) => {
            let value = inner
                .iter()
                .rfold(value.clone(), |value, key| json!({ key: value }));
            let object = node.as_object().with_context(unfit)?;
            let first = object.properties.first().map(Ranged::start);
            insertion(
                text,
                object.start(),
                first,
                &format!("{}: {value}", json!(key)),
            )
        }
    };
    text.replace_range(range, &new);
    Ok(())
}

/// Puts a value first in the array at a JSON pointer, making the array if it is missing.
pub fn prepend(text: &mut String, pointer: &str, value: &Value) -> Result<()> {
    if parse(text)?.pointer(pointer).is_none() {
        return set(text, pointer, &json!([value]));
    }
    let keys = keys(pointer);
    let unfit = || t!("json-not-array", key = pointer);
    let tree = tree(text)?;
    let (node, _) = descend(tree.value.as_ref().with_context(unfit)?, &keys);
    let array = node.as_array().with_context(unfit)?;
    let first = array.elements.first().map(Ranged::start);
    let (range, new) = insertion(text, array.start(), first, &value.to_string());
    text.replace_range(range, &new);
    Ok(())
}

/// Removes the member or element at a JSON pointer, if there is one. Comments around it stay.
pub fn remove(text: &mut String, pointer: &str) -> Result<()> {
    let keys = keys(pointer);
    let tree = tree(text)?;
    let Some(root) = &tree.value else {
        return Ok(());
    };
    let Some((key, path)) = keys.split_last() else {
        return Ok(());
    };
    let (parent, []) = descend(root, path) else {
        return Ok(());
    };
    let Some(member) = place_in(parent, key) else {
        return Ok(());
    };

    let tokens = tree.tokens.unwrap_or_default();
    let before = &tokens[tokens.partition_point(|token| token.range.start < member.start) - 1];
    let after = &tokens[tokens.partition_point(|token| token.range.start < member.end)];
    // The line break after a comment is what ends it.
    let bare = text[before.range.end..member.start].trim().is_empty();
    let comma = [after, before]
        .into_iter()
        .find(|token| token.token == Token::Comma);
    let start = if bare { before.range.end } else { member.start };
    let mut cuts = Vec::new();
    cuts.push(start..member.end);
    if let Some(comma) = comma {
        cuts.push(comma.start()..comma.end());
    }
    // From the back, so that one cut does not move the other.
    cuts.sort_by_key(|cut| cut.start);
    for cut in cuts.into_iter().rev() {
        text.replace_range(cut, "");
    }
    Ok(())
}

/// Escapes a key for use as one step of a JSON pointer.
pub fn step(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

fn keys(pointer: &str) -> Vec<String> {
    pointer
        .split('/')
        .skip(1)
        .map(|step| step.replace("~1", "/").replace("~0", "~"))
        .collect()
}

fn tree(text: &str) -> Result<ParseResult<'_>> {
    jsonc_parser::parse_to_ast(
        text,
        &CollectOptions {
            tokens: true,
            ..Default::default()
        },
        &Default::default(),
    )
    .map_err(|error| anyhow!(t!("file-invalid", line = error.line_display())))
}

/// Follows `keys` as far as they exist, and returns the value reached and the keys that are left.
fn descend<'t, 'k>(
    node: &'t ast::Value<'t>,
    keys: &'k [String],
) -> (&'t ast::Value<'t>, &'k [String]) {
    let child = keys.first().and_then(|key| match node {
        ast::Value::Object(object) => member(object, key).map(|member| &member.value),
        ast::Value::Array(array) => array.elements.get(key.parse::<usize>().ok()?),
        _ => None,
    });
    child.map_or((node, keys), |child| descend(child, &keys[1..]))
}

/// Returns the bytes that an object's member, with its name, or an array's element takes up.
fn place_in(parent: &ast::Value<'_>, key: &str) -> Option<Range<usize>> {
    let range = match parent {
        ast::Value::Object(object) => member(object, key)?.range(),
        ast::Value::Array(array) => array.elements.get(key.parse::<usize>().ok()?)?.range(),
        _ => return None,
    };
    Some(range.start..range.end)
}

/// Finds a member by its name. Of two with one name, the last counts.
fn member<'t>(object: &'t Object<'t>, key: &str) -> Option<&'t ast::ObjectProp<'t>> {
    object
        .properties
        .iter()
        .rfind(|member| member.name.as_str() == key)
}

/// A new member goes first, where it needs no change to any other, and is indented like the one
/// after it. `bracket` is where its object or array starts, and `first` where the first member does.
fn insertion(
    text: &str,
    bracket: usize,
    first: Option<usize>,
    member: &str,
) -> (Range<usize>, String) {
    let inside = bracket + 1;
    let Some(first) = first else {
        return (inside..inside, member.to_owned());
    };
    let mut lead = String::new();
    if let Some((_, line)) = text[inside..first].rsplit_once('\n') {
        let indent = &line[..line.len() - line.trim_start().len()];
        lead = format!("{}{indent}", line_ending(text));
    }
    (inside..inside, format!("{lead}{member},"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_what_was_set_gives_the_same_bytes_in_any_order() {
        let texts = [
            "{}",
            "{ }\n",
            "{\n}",
            "{ // nothing yet\n}",
            r#"{"a":1}"#,
            "// top\r\n{ // first,\r\n\t/* 名 */ \"a\": [1, 2,], // last\r\n}\r\n",
        ];
        for original in texts {
            for order in [["/x", "/y~1z"], ["/y~1z", "/x"]] {
                let mut text = original.to_owned();
                set(&mut text, "/x/deep", &json!("}\",")).unwrap();
                set(&mut text, "/y~1z", &json!(true)).unwrap();
                let value = parse(&text).unwrap();
                assert_eq!(
                    (&value["x"]["deep"], &value["y/z"]),
                    (&json!("}\","), &json!(true))
                );
                assert_eq!(
                    text.matches('\n').count() == text.matches("\r\n").count(),
                    !original.replace("\r\n", "").contains('\n')
                );
                order
                    .iter()
                    .for_each(|pointer| remove(&mut text, pointer).unwrap());
                assert_eq!(text, original);
            }
        }
    }

    #[test]
    fn removing_what_was_prepended_gives_the_same_bytes() {
        for list in ["[]", "[ ]", "[1]", "[ 1 ]", "[ // one\r\n\t1,\r\n]"] {
            let original = format!("{{\"a\": {list}}}");
            let mut text = original.clone();
            prepend(&mut text, "/a", &json!({"b": [2]})).unwrap();
            assert_eq!(parse(&text).unwrap()["a"][0], json!({"b": [2]}));
            remove(&mut text, "/a/0").unwrap();
            assert_eq!(text, original);
        }
        assert!(prepend(&mut r#"{"a": {}}"#.to_owned(), "/a", &json!(1)).is_err());
    }

    #[test]
    fn removes_a_member_that_was_moved_among_comments() {
        let mut text = "{\"a\": 1, // one,\n\"x\": 2 /* , */}".to_owned();
        remove(&mut text, "/x").unwrap();
        assert_eq!(text, "{\"a\": 1 // one,\n /* , */}");
    }

    #[test]
    fn refuses_to_replace_what_is_not_an_object() {
        assert!(set(&mut r#"{"env": []}"#.to_owned(), "/env/A", &json!(1)).is_err());
    }
}
