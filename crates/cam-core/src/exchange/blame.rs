//! Follows the path in a provider's error back through our splices, to what the agent sent.

use std::ops::Range;

use crate::{json::Json, pattern::pattern, splice::Spliced};

/// The place that an error names, such as `messages.3.content.1`, as the agent had it.
#[derive(Debug, PartialEq, Eq)]
pub struct Blame {
    /// Its bytes in the skeleton that came from the agent.
    pub span: Range<usize>,
    /// The error with the agent's own numbers in it, if those differ. Agents act on them.
    pub translated: Option<String>,
}

impl Blame {
    /// Walks the error's path through both bodies at once.
    pub fn find(error: &str, original: &[u8], edited: &Spliced) -> Option<Self> {
        let path = pattern!(r"\b(?:messages|input|contents)(?:(?:\.\d+|\[\d+\])(?:\.[a-z_]+)*)+")
            .find(error)?;
        let original_json = Json::parse(original).ok()?;
        let edited_json = Json::parse(&edited.skeleton.text).ok()?;
        let mut in_original = original_json.root();
        let mut in_edited = edited_json.root();
        let mut corrections = Vec::new();
        for step in pattern!(r"\d+|[a-z_]+").find_iter(path.as_str()) {
            let Ok(index) = step.as_str().parse() else {
                // Anthropic's paths also name a block's type, which is no key.
                if in_edited.get(step.as_str()).exists() {
                    in_edited = in_edited.get(step.as_str());
                    in_original = in_original.get(step.as_str());
                }
                continue;
            };
            if !in_edited.at(index).exists() {
                continue;
            }
            in_edited = in_edited.at(index);
            let source = edited.source_of(in_edited.span().start);
            let begun = in_original
                .items()
                .take_while(|item| item.span().start <= source);
            let Some((original_index, item)) = begun.enumerate().last() else {
                break;
            };
            in_original = item;
            if original_index != index {
                let in_error = path.start() + step.start()..path.start() + step.end();
                corrections.push((in_error, original_index));
            }
        }

        let mut translated = None;
        for (range, index) in corrections.into_iter().rev() {
            let text = translated.get_or_insert_with(|| error.to_owned());
            text.replace_range(range, &index.to_string());
        }
        Some(Self {
            span: in_original.span(),
            translated,
        })
    }

    pub(super) fn overlaps(&self, span: &Range<usize>) -> bool {
        self.span.start < span.end && span.start < self.span.end
    }
}
