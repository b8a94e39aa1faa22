//! Pairs tool results with their calls, and images with the results that they belong to.

use std::{
    collections::{HashMap, VecDeque},
    iter,
};

use cam_api::AttachmentId;

use super::Provenance;
use crate::{
    hash::fold,
    keys::PlaceKey,
    request::{BlockIndex, Message, ParsedRequest, Part},
    wording::{FETCH_TOOL, fetched_ids},
};

/// Follows the calls and results of a history, one message at a time.
pub struct ToolResults<'a> {
    request: &'a ParsedRequest<'a>,
    calls: HashMap<&'a str, LatestCall>,
    /// The results since the latest call.
    results: Vec<ToolResult>,
}

/// The index of one of the latest results.
#[derive(Clone, Copy)]
pub struct ResultIndex(usize);

/// Not every provider's call ids are unique, so a result answers the latest call with its id.
#[derive(Clone, Copy)]
struct LatestCall {
    at: BlockIndex,
    /// How many calls have had this id.
    count: u64,
}

struct ToolResult {
    at: BlockIndex,
    key: PlaceKey,
    call: Option<BlockIndex>,
    /// It is looked up only for results that have images.
    tool: Option<Tool>,
}

/// The kind of tool that gave a result.
enum Tool {
    /// Our fetch tool. The list has what each image shows that has not been met yet.
    Fetch(VecDeque<Option<AttachmentId>>),
    /// A script that called our fetch tool for these attachments.
    Script(Vec<AttachmentId>),
    Other,
}

impl<'a> ToolResults<'a> {
    pub fn new(request: &'a ParsedRequest<'a>) -> Self {
        Self {
            request,
            calls: HashMap::new(),
            results: Vec::new(),
        }
    }

    pub fn read_message(&mut self, message: usize) {
        for (index, block) in self.request.messages[message].blocks.iter().enumerate() {
            let at = BlockIndex {
                message,
                block: index,
            };
            match block.part {
                Part::ToolCall { id, .. } => {
                    let latest = self.calls.entry(id).or_insert(LatestCall { at, count: 0 });
                    latest.at = at;
                    latest.count += 1;
                    self.results.clear();
                }
                Part::ToolResult { call: id } => {
                    let call = self.calls.get(id);
                    let count = call.map_or(0, |call| call.count);
                    self.results.push(ToolResult {
                        at,
                        key: PlaceKey(fold(count, id)),
                        call: call.map(|call| call.at),
                        tool: None,
                    });
                }
                _ => {}
            }
        }
    }

    pub fn find(&self, at: BlockIndex) -> Option<ResultIndex> {
        let found = self.results.binary_search_by_key(&at, |result| result.at);
        found.ok().map(ResultIndex)
    }

    /// Returns a result's key, and the call that it answers.
    pub fn identify(&self, index: ResultIndex) -> (PlaceKey, Option<BlockIndex>) {
        let result = &self.results[index.0];
        (result.key, result.call)
    }

    /// Returns the result that each image of a carrier belongs to. The carrier does not say.
    ///
    /// Our own tool says how many images it gave. If that leaves exactly one for each other tool,
    /// each gets one. Otherwise the first of the others gets all that are left.
    pub fn assign_carried_images(&mut self, carrier: &Message<'_>) -> Vec<ResultIndex> {
        let images = carrier
            .own_blocks()
            .filter(|block| block.media().is_some())
            .count();
        let Some(last) = self.results.len().checked_sub(1) else {
            return Vec::new();
        };
        let stated: Vec<Option<usize>> = (0..=last)
            .map(|index| match self.tool(ResultIndex(index)) {
                Tool::Fetch(shown) => Some(shown.len()),
                Tool::Script(ids) => Some(ids.len()),
                Tool::Other => None,
            })
            .collect();
        let other_tools = stated.iter().filter(|count| count.is_none()).count();
        let mut unclaimed = images.saturating_sub(stated.iter().flatten().sum());
        let is_one_each = unclaimed == other_tools;

        let mut owners = Vec::new();
        for (index, stated) in stated.into_iter().enumerate() {
            let count = match stated {
                Some(count) => count,
                None if is_one_each => 1,
                None => std::mem::take(&mut unclaimed),
            };
            owners.extend(iter::repeat_n(ResultIndex(index), count));
        }
        owners.resize(images, ResultIndex(last));
        owners
    }

    /// Says where a result's next image comes from. Our tool's images are matched to their labels
    /// by order, because some agents join a result's texts, and some shrink its images.
    pub fn next_provenance(&mut self, index: ResultIndex) -> Provenance {
        match self.tool(index) {
            Tool::Fetch(shown) => Provenance::Fetched(shown.pop_front().flatten()),
            Tool::Script(ids) => Provenance::Script(ids.clone()),
            Tool::Other => Provenance::Tool,
        }
    }

    fn tool(&mut self, index: ResultIndex) -> &mut Tool {
        let request = self.request;
        let ToolResult { at, call, tool, .. } = &mut self.results[index.0];
        tool.get_or_insert_with(|| read_tool(request, *call, *at))
    }
}

fn read_tool(request: &ParsedRequest<'_>, call: Option<BlockIndex>, result: BlockIndex) -> Tool {
    let call = call.map(|at| &request.block(at).part);
    let Some(Part::ToolCall {
        name, arguments, ..
    }) = call
    else {
        return Tool::Other;
    };
    let labels = || fetched_ids(request.block(result).node.source());
    if name.ends_with(FETCH_TOOL) {
        return Tool::Fetch(labels().into());
    }
    if arguments.contains(FETCH_TOOL) {
        let ids: Vec<_> = labels().into_iter().flatten().collect();
        if !ids.is_empty() {
            return Tool::Script(ids);
        }
    }
    Tool::Other
}
