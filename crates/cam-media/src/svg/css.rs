//! Rewrites the CSS functions that the SVG library does not know. It would paint their shapes black.

use std::{collections::HashMap, ops::Range};

use resvg::usvg::roxmltree::{Document, Node};

/// Functions nest far less deeply. This ends a loop of variables.
const MAX_DEPTH: usize = 8;
/// The properties whose value is a colour.
const COLOUR_PROPERTIES: [&str; 5] = ["fill", "stroke", "color", "stop-color", "flood-color"];
/// The functions that the library understands in such a value.
const KNOWN_FUNCTIONS: [&str; 6] = ["rgb", "rgba", "hsl", "hsla", "url", "icc-color"];

/// The value of each custom property. It is `None` if the drawing gives it several.
type Variables<'a> = HashMap<&'a str, Option<&'a str>>;

/// Returns the drawing's source with each `light-dark()` and `var()` replaced by its value in a light
/// theme, as far as that is known. Returns `None` if there is nothing to replace.
pub fn resolve_functions(xml: &Document<'_>) -> Option<String> {
    let mut variables = Variables::new();
    for (name, value) in xml.descendants().flat_map(declarations) {
        if name.starts_with("--") {
            let known = variables.entry(name).or_insert(Some(value));
            known.take_if(|known| *known != value);
        }
    }
    let source = xml.input_text();
    let mut resolved = String::new();
    let mut copied = 0;
    for range in xml.descendants().flat_map(places_of_css) {
        // What comes from an entity lies earlier in the source.
        if range.start >= copied && next_call(&source[range.clone()]).is_some() {
            resolved.push_str(&source[copied..range.start]);
            copied = range.end;
            resolved.push_str(&resolve(&source[range], &variables, 0));
        }
    }
    (copied > 0).then(|| resolved + &source[copied..])
}

/// Returns whether a colour is given by a function that the library does not know, such as `oklch()`.
pub fn has_unknown_colour(xml: &Document<'_>) -> bool {
    let is_html = |node: &Node<'_, '_>| {
        node.ancestors()
            .any(|outer| outer.tag_name().name() == "foreignObject")
    };
    let drawn = xml.descendants().filter(|node| !is_html(node));
    drawn.flat_map(declarations).any(|(name, value)| {
        COLOUR_PROPERTIES.contains(&name)
            && value.split_once('(').is_some_and(|(function, _)| {
                let function = function.rsplit(' ').next().unwrap_or_default();
                !KNOWN_FUNCTIONS.contains(&&*function.to_ascii_lowercase())
            })
    })
}

/// Returns the properties that an element sets, by its attributes or as a style sheet.
fn declarations<'a>(node: Node<'a, '_>) -> Vec<(&'a str, &'a str)> {
    let mut styles = Vec::from_iter(node.attribute("style"));
    if node.tag_name().name() == "style" {
        styles.extend(node.children().filter_map(|child| child.text()));
    }
    let in_styles = styles
        .into_iter()
        .flat_map(|style| style.split([';', '{', '}']))
        .filter_map(|declaration| declaration.split_once(':'));
    node.attributes()
        .map(|attribute| (attribute.name(), attribute.value()))
        .chain(in_styles)
        .map(|(name, value)| (name.trim(), value.trim()))
        .collect()
}

/// Returns the parts of the source in which an element may have CSS. Its words are not among them.
fn places_of_css(node: Node<'_, '_>) -> Vec<Range<usize>> {
    if node.tag_name().name() == "style" {
        return vec![node.range()];
    }
    node.attributes()
        .map(|attribute| attribute.range())
        .collect()
}

fn resolve(css: &str, variables: &Variables<'_>, depth: usize) -> String {
    let mut resolved = String::new();
    let mut rest = css;
    while let Some(call) = next_call(rest) {
        let value = if call.is_variable {
            let defined = variables.get(call.first).copied().flatten();
            // These characters could end the attribute or the element that the value is put into.
            let defined = defined.filter(|value| !value.contains(['"', '\'', '<', '&']));
            defined.or(call.others)
        } else {
            Some(call.first)
        };
        resolved.push_str(&rest[..call.range.start]);
        match value {
            Some(value) if depth < MAX_DEPTH => {
                resolved.push_str(&resolve(value, variables, depth + 1));
            }
            _ => resolved.push_str(&rest[call.range.clone()]),
        }
        rest = &rest[call.range.end..];
    }
    resolved + rest
}

/// One use of `var()` or `light-dark()`.
struct Call<'a> {
    range: Range<usize>,
    is_variable: bool,
    /// The variable's name, or the light colour.
    first: &'a str,
    /// The variable's fallback, or the dark colour.
    others: Option<&'a str>,
}

fn next_call(css: &str) -> Option<Call<'_>> {
    let (opening, name) = css.match_indices('(').find_map(|(opening, _)| {
        let mut names = ["var", "light-dark"].into_iter();
        Some((opening, names.find(|name| css[..opening].ends_with(name))?))
    })?;
    let mut depth = 0;
    let mut comma = None;
    for (index, byte) in css.bytes().enumerate().skip(opening) {
        match byte {
            b'(' => depth += 1,
            b',' if depth == 1 => comma = comma.or(Some(index)),
            b')' if depth > 1 => depth -= 1,
            b')' => {
                return Some(Call {
                    range: opening - name.len()..index + 1,
                    is_variable: name == "var",
                    first: css[opening + 1..comma.unwrap_or(index)].trim(),
                    others: comma.map(|comma| css[comma + 1..index].trim()),
                });
            }
            _ => {}
        }
    }
    None
}
