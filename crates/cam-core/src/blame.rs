//! Follows the path in an upstream's error back through our splices, to what the agent sent.

use std::ops::Range;

use crate::{
    json::{Json, Value},
    pattern::pattern,
    splice::Spliced,
};

/// The place that an error names, such as `messages.3.content.1` or `input[3].content[1]`, as the agent had it.
#[derive(Debug, PartialEq, Eq)]
pub struct Blame {
    /// In the skeleton that came from the agent.
    pub span: Range<usize>,
    /// The error with the agent's own numbers in it, if they differ. Agents act on them.
    pub translated: Option<String>,
}

impl Blame {
    pub fn find(error: &str, incoming: &[u8], outgoing: &Spliced) -> Option<Self> {
        let path = pattern!(r"\b(?:messages|input|contents)(?:(?:\.\d+|\[\d+\])(?:\.[a-z_]+)*)+")
            .find(error)?;
        let steps: Vec<_> = pattern!(r"\d+|[a-z_]+").find_iter(path.as_str()).collect();
        let (sent, came) = (
            Json::parse(&outgoing.skeleton.text).ok()?,
            Json::parse(incoming).ok()?,
        );
        let follow = |value: Value<'_>, step: &str| {
            if let Ok(index) = step.parse() {
                value.at(index).span()
            } else {
                value.get(step).span()
            }
        };
        let (mut theirs, mut ours) = (came.root(), sent.root());
        let mut translated = error.to_owned();
        let mut numbers = Vec::new();
        for step in steps {
            // Anthropic's paths also name a block's type, which is no key.
            if follow(ours, step.as_str()).is_empty() {
                continue;
            }
            if let Ok(index) = step.as_str().parse() {
                ours = ours.at(index);
                let at = outgoing.source_of(ours.span().start);
                let last = theirs
                    .items()
                    .enumerate()
                    .take_while(|(_, item)| item.span().start <= at)
                    .last();
                let Some((own, item)) = last else { break };
                theirs = item;
                numbers.extend(
                    (own != index)
                        .then(|| (path.start() + step.start()..path.start() + step.end(), own)),
                );
            } else {
                (ours, theirs) = (ours.get(step.as_str()), theirs.get(step.as_str()));
            }
        }
        for (range, own) in numbers.iter().rev() {
            translated.replace_range(range.clone(), &own.to_string());
        }
        Some(Self {
            span: theirs.span(),
            translated: (!numbers.is_empty()).then_some(translated),
        })
    }
}
