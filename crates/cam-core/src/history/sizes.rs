//! Measures the parts of a request, for the estimate of the next one.

use super::{History, Provenance};
use crate::{
    dialects::TextKind,
    request::{Message, Role},
    state::Sizes,
    units::ByteSize,
};

impl History<'_> {
    /// Returns the sizes that are known before the reply.
    pub fn sizes(&self) -> Sizes {
        Sizes {
            envelope: self.envelope_size(),
            upload_wrapper: self.upload_wrapper_size(),
            ..Sizes::default()
        }
    }

    fn envelope_size(&self) -> ByteSize {
        let messages = &self.request.messages;
        let start = messages.first().map_or(0, |first| first.node.span().start);
        let end = messages.last().map_or(0, |last| last.node.span().end);
        let history = ByteSize(end.saturating_sub(start) as u64);
        ByteSize::of(self.request.root.source()).saturating_sub(history)
    }

    /// The latest upload stands for all.
    fn upload_wrapper_size(&self) -> ByteSize {
        let mut occurrences = self.occurrences.iter();
        let Some(upload) = occurrences.rfind(|one| one.provenance == Provenance::User) else {
            return ByteSize::ZERO;
        };
        let message = &self.request.messages[upload.at.message];
        let wrappers = self.dialect.wrapper_blocks(message, upload.at.block);
        let size_of = |&block: &usize| ByteSize::of(message.blocks[block].node.source());
        wrappers.iter().map(size_of).sum()
    }

    /// Returns how much of the conversation's text a summary replaces, if this request asks for one.
    pub fn summarised_size(&self) -> ByteSize {
        let mut size = ByteSize::ZERO;
        let mut is_opening = true;
        for message in &self.request.messages {
            is_opening &= message.role != Role::Assistant;
            let stays = match message.role {
                Role::System => true,
                Role::Context => is_opening,
                Role::User => self.dialect.keeps_prompts_after_compaction(),
                _ => false,
            };
            if !stays {
                size += self.summarised_size_of(message, is_opening);
            }
        }
        size
    }

    /// The instruction to summarise was never part of the history, and agents repeat the context
    /// with which they opened it.
    fn summarised_size_of(&self, message: &Message<'_>, is_opening: bool) -> ByteSize {
        let mut size = ByteSize::of(message.node.source());
        for media in message.blocks.iter().filter_map(|block| block.media()) {
            size = size.saturating_sub(ByteSize::of(media.data.raw()));
        }
        for text in message.texts() {
            let kind = self.dialect.classify(text);
            if kind == TextKind::CompactionPrompt || kind == TextKind::Context && is_opening {
                size = size.saturating_sub(ByteSize::of(text.raw()));
            }
        }
        size
    }
}
