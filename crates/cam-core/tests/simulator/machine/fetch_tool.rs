//! The fetch tool, without the pixels: the core's rules say who is calling and what they may see.

use cam_api::AttachmentId;
use cam_core::{
    access::{Access, Hidden},
    state::Conversation,
    storage::{AttachmentRows, CallRows},
    tool_calls::{CallSender, call_key, find_caller},
    wording::FETCH_TOOL,
};
use serde_json::json;

use super::Machine;
use crate::picture::Picture;

/// Why a fetch gives no picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotFetched {
    /// The call could come from no conversation, or from several.
    NoCaller,
    /// The user has hidden the attachment.
    Hidden(Hidden),
    /// The family has no such attachment.
    UnknownId,
}

impl Machine {
    /// Answers a call of the fetch tool.
    pub fn fetch(&self, sender: &CallSender, id: AttachmentId) -> Result<Picture, NotFetched> {
        let database = &self.database.sqlite;
        let key = call_key(FETCH_TOOL, &json!({"ids": [id]}));
        let caller = database.read(|rows| find_caller(rows, sender, key));
        let conversation = caller.unwrap().ok_or(NotFetched::NoCaller)?;
        database
            .write(|rows| rows.serve_call(conversation.key, key))
            .unwrap();
        self.look_up(&conversation, id)
    }

    /// Returns what a fetch from this conversation would give.
    pub fn look_up(
        &self,
        conversation: &Conversation,
        id: AttachmentId,
    ) -> Result<Picture, NotFetched> {
        Access::of(conversation)
            .attachment(id)
            .map_err(NotFetched::Hidden)?;
        let database = &self.database.sqlite;
        let attachment = database.read(|rows| rows.attachment(conversation.family, id.number));
        let attachment = attachment.unwrap().ok_or(NotFetched::UnknownId)?;
        let file = self.disk.read(attachment.digest);
        Ok(file.expect("an attachment's file is stored"))
    }
}
