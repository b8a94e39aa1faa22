//! Finds what a history has only because of `cam`: our tools, the calls of them, and notes.

use std::collections::HashSet;

use super::History;
use crate::{
    notes::is_note,
    request::{Block, Part, Role},
    units::Tokens,
    wording::{FETCH_TOOL, SEARCH_TOOL},
};

/// A call and its result take about this much beside their arguments and words.
const FRAME_BYTES: usize = 80;

/// The part of a request that the agent would not have sent without `cam`.
#[derive(Debug, Clone, Copy, Default)]
pub struct OwnShare {
    /// Roughly how much text it is.
    pub text: Tokens,
    /// Whether the request is made only to deliver what our tools returned.
    pub is_whole_request: bool,
}

impl History<'_> {
    /// Returns the part of the request that is due to `cam`'s tools and notes.
    pub fn own_share(&self) -> OwnShare {
        let mut bytes = self.own_definitions();
        let mut thinking = Tokens::ZERO;
        let mut own_calls = HashSet::new();
        let mut has_own_result = false;
        let mut has_other_input = false;
        for (index, message) in self.request.messages.iter().enumerate() {
            let is_new = !self.turns.is_answered(index) && message.role != Role::Assistant;
            has_other_input |= is_new && self.turns.prompts.last() == Some(&index);
            let own_calls_before = own_calls.len();
            for block in message.own_blocks() {
                match block.part {
                    Part::ToolCall {
                        id,
                        name,
                        arguments,
                    } if is_own_tool(name) || self.is_fetch_script(name, arguments.source()) => {
                        own_calls.insert(id);
                        bytes += FRAME_BYTES + arguments.source().len();
                    }
                    Part::ToolResult { call } if own_calls.contains(call) => {
                        has_own_result |= is_new;
                    }
                    Part::ToolResult { .. } => has_other_input |= is_new,
                    Part::Text(text)
                        if message.role == Role::Assistant && text.contains("[//]:") =>
                    {
                        let text = text.text();
                        let notes = text.lines().filter(|line| is_note(line));
                        bytes += notes.map(str::len).sum::<usize>();
                    }
                    _ => {}
                }
            }
            if own_calls.len() > own_calls_before {
                thinking += message.blocks.iter().map(Block::thinking_tokens).sum();
            }
        }
        OwnShare {
            text: Tokens::of_bytes(bytes) + thinking,
            is_whole_request: has_own_result && !has_other_input,
        }
    }

    /// Returns the size of our tools' definitions.
    fn own_definitions(&self) -> usize {
        let tools = self.request.tool_lists.iter().flat_map(|list| list.items());
        // Gemini has one entry that declares all the functions.
        let tools = tools.flat_map(|tool| tool.get("functionDeclarations").items().chain([tool]));
        let own = tools.filter(|tool| {
            let name = tool.get("name").or(tool.get("function").get("name"));
            is_own_tool(name.word())
        });
        own.map(|tool| tool.source().len()).sum()
    }

    fn is_fetch_script(&self, tool: &str, script: &[u8]) -> bool {
        self.dialect.runs_scripts(tool)
            && memchr::memmem::find(script, FETCH_TOOL.as_bytes()).is_some()
    }
}

/// Each agent puts a prefix of its own before the name.
fn is_own_tool(name: &str) -> bool {
    name.ends_with(FETCH_TOOL) || name.ends_with(SEARCH_TOOL)
}
