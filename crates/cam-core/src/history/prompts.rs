//! What a history shows by itself of the user's latest prompts, and of the uploads that came with them.

use std::collections::BTreeSet;

use super::{History, Provenance, keys::trim_space};
use crate::{
    dialects::TextKind,
    hash::fold,
    json::Value,
    keys::PromptKey,
    request::{Block, BlockIndex, Message, Role},
};

impl<'a> History<'a> {
    /// Returns the places of the occurrences that look as if the user had just supplied them.
    pub fn apparent_uploads(&self) -> BTreeSet<BlockIndex> {
        let mut uploads = BTreeSet::new();
        for occurrence in &self.occurrences {
            if occurrence.provenance == Provenance::User && !self.is_old(occurrence) {
                uploads.insert(occurrence.at);
            }
        }
        if uploads.is_empty() {
            return uploads;
        }
        // What the user has interrupted was sent before.
        if let Some(interrupt) = self.latest_open_interrupt() {
            uploads.retain(|&at| at > interrupt);
        }
        &uploads - &self.files_beside_results()
    }

    /// Returns the places of the unanswered files that follow a tool's result, and so may be the
    /// tool's although they are outside it. That ends where the user is known to have taken over.
    pub fn files_beside_results(&self) -> BTreeSet<BlockIndex> {
        let mut files = BTreeSet::new();
        let mut latest_result = None;
        for (at, block) in self.open_blocks() {
            if block.is_tool_result() {
                latest_result = Some(at);
            }
            let Some(result) = latest_result else {
                continue;
            };
            let kind = block.text().map(|text| self.dialect.classify(text));
            let is_users = kind.is_some_and(|kind| kind.is_prompt() || kind == TextKind::Interrupt);
            if self.dialect.marks_own_texts() && (is_users || at.message > result.message) {
                latest_result = None;
            } else if block.media().is_some() {
                files.insert(at);
            }
        }
        files
    }

    fn latest_open_interrupt(&self) -> Option<BlockIndex> {
        let is_interrupt = |text| self.dialect.classify(text) == TextKind::Interrupt;
        let blocks = self.open_blocks();
        let interrupts = blocks.filter(|(_, block)| block.text().is_some_and(is_interrupt));
        interrupts.map(|(at, _)| at).last()
    }

    /// Returns the blocks that have had no reply, less those inside tools' results.
    fn open_blocks(&self) -> impl Iterator<Item = (BlockIndex, &Block<'a>)> {
        let blocks = self.open_messages().flat_map(|(message, own)| {
            let indexed = own.blocks.iter().enumerate();
            indexed.map(move |(block, own)| (BlockIndex { message, block }, own))
        });
        blocks.filter(|(_, block)| block.within.is_none())
    }

    fn open_messages(&self) -> impl Iterator<Item = (usize, &Message<'a>)> {
        let messages = self.request.messages.iter().enumerate();
        messages.filter(|&(index, _)| !self.turns.is_answered(index))
    }

    /// Returns whether more than one prompt is waiting for a reply.
    pub fn has_several_open_prompts(&self) -> bool {
        let open = self.open_messages();
        let prompts = open.flat_map(|(_, message)| self.prompt_keys(message));
        prompts.count() > 1
    }

    /// Returns the key of the words with which the latest turn begins, if it has any.
    pub fn latest_prompt(&self) -> Option<PromptKey> {
        let &index = self.turns.prompts.last()?;
        self.prompt_keys(&self.request.messages[index]).next()
    }

    /// Returns whether any prompt has the words with this key.
    pub fn has_prompt(&self, key: PromptKey) -> bool {
        let messages = self.request.messages.iter().rev();
        let mut keys = messages.flat_map(|message| self.prompt_keys(message));
        keys.any(|own| own == key)
    }

    /// Claude Code adds a line break to a text when it joins another to it, so space does not count.
    fn prompt_keys(&self, message: &Message<'a>) -> impl Iterator<Item = PromptKey> {
        let is_prompt = |text: &Value<'_>| {
            message.role == Role::User
                && self.dialect.classify(*text).is_prompt()
                && !self.dialect.is_local_command(*text)
        };
        let prompts = message.texts().filter(is_prompt);
        prompts.map(|text| PromptKey(fold(0, trim_space(text.raw()))))
    }
}
