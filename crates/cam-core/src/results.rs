//! Pairs tool results with their calls, and images with the results that they belong to.

use std::{
    cell::OnceCell,
    collections::{HashMap, VecDeque},
};

use cam_api::AttachmentId;

use crate::{
    hash::fold,
    outline::Provenance,
    turns::carries_tool_images,
    view::{Part, View},
    wording::{VIEW_TOOL, fetched_ids},
};

#[derive(Default)]
pub struct Calls<'a> {
    /// The latest call with each id, and how many had it: not every provider's ids are unique.
    by_id: HashMap<&'a str, ((usize, usize), u64)>,
    /// Those since the latest reply that made calls.
    pub results: Vec<ToolResult>,
}

pub struct ToolResult {
    pub at: (usize, usize),
    pub key: u64,
    pub call: Option<(usize, usize)>,
    fetched: OnceCell<Option<Fetched>>,
}

/// What our tool's reply says of its pictures.
struct Fetched {
    /// Those that no image has taken yet. An overview has none.
    ids: VecDeque<Option<AttachmentId>>,
    /// A script called the tool, and may give pictures of its own as well.
    by_script: bool,
}

impl<'a> Calls<'a> {
    pub fn note(&mut self, view: &View<'a>, index: usize) {
        for (at, block) in view.messages[index].blocks.iter().enumerate() {
            match block.part {
                Part::Call { id, .. } => {
                    let count = self.by_id.get(id).map_or(0, |(_, count)| *count);
                    self.by_id.insert(id, ((index, at), count + 1));
                    self.results.clear();
                }
                Part::Result { call: id } => {
                    let (call, count) = self.by_id.get(id).copied().unzip();
                    let key = fold(count.unwrap_or(0), id);
                    self.results.push(ToolResult {
                        at: (index, at),
                        key,
                        call,
                        fetched: OnceCell::new(),
                    });
                }
                _ => {}
            }
        }
    }

    /// For each image of a message that carries tools' images beside their results, the result that it belongs to.
    pub fn share_out(&mut self, view: &View<'_>, index: usize) -> Vec<usize> {
        let message = &view.messages[index];
        let loose = message
            .blocks
            .iter()
            .filter(|block| block.within.is_none() && block.media().is_some())
            .count();
        if loose == 0 || !carries_tool_images(message) {
            return Vec::new();
        }
        // Our tool says how many images it gave. The rest go one to each other tool, and what remains to the first.
        let own: Vec<_> = self
            .results
            .iter_mut()
            .map(|result| result.fetched(view).map(|fetched| fetched.ids.len()))
            .collect();
        let others = own.iter().filter(|count| count.is_none()).count();
        let spare = loose.saturating_sub(own.iter().flatten().sum());
        let mut first = Some(spare);
        let counts = own.iter().map(|count| {
            count.unwrap_or_else(|| {
                if spare == others {
                    1
                } else {
                    first.take().unwrap_or(0)
                }
            })
        });
        let mut shares: Vec<_> = counts
            .enumerate()
            .flat_map(|(result, count)| std::iter::repeat_n(result, count))
            .collect();
        if let Some(last) = own.len().checked_sub(1) {
            shares.resize(loose, last);
        }
        shares
    }
}

impl ToolResult {
    /// `None` unless it holds a reply of our tool.
    fn fetched(&mut self, view: &View<'_>) -> Option<&mut Fetched> {
        let read = || {
            let (message, block) = self.call?;
            let Part::Call {
                name, arguments, ..
            } = view.messages[message].blocks[block].part
            else {
                return None;
            };
            let by_script = !name.ends_with(VIEW_TOOL);
            if by_script && !arguments.contains(VIEW_TOOL) {
                return None;
            }
            let ids = fetched_ids(view.messages[self.at.0].blocks[self.at.1].node.source());
            (!by_script || !ids.is_empty()).then(|| Fetched {
                ids: ids.into(),
                by_script,
            })
        };
        self.fetched.get_or_init(read);
        self.fetched.get_mut()?.as_mut()
    }

    /// By order, because some agents join a result's texts, and some shrink its images.
    pub fn next_provenance(&mut self, view: &View<'_>) -> Provenance {
        let Some(fetched) = self.fetched(view) else {
            return Provenance::Tool;
        };
        match fetched.ids.pop_front() {
            Some(id) => Provenance::Fetched(id),
            None if fetched.by_script => Provenance::Tool,
            None => Provenance::Fetched(None),
        }
    }
}
