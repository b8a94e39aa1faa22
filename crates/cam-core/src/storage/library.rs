//! What the [`library`](crate::library) needs from the store.

use cam_api::AttachmentId;

use super::Result;
use crate::{
    keys::{ConversationKey, FamilyKey},
    state::{Conversation, IdSet, StoredAttachment},
};

/// The rows that reach across conversations.
pub trait LibraryRows {
    /// Saves a conversation's project. What its family has starred before joins that library.
    fn save_project(&self, conversation: &Conversation, project: &str) -> Result<()>;
    /// Returns the pins of a conversation's project whose files its family does not have.
    fn missing_project_pins(&self, conversation: &Conversation) -> Result<Vec<StoredAttachment>>;
    /// Notes that a family has an attachment only from the library.
    fn add_loan(&self, family: FamilyKey, id: AttachmentId) -> Result<()>;
    /// Returns the numbers of the attachments that came into a family from the library.
    fn borrowed_by(&self, family: FamilyKey) -> Result<IdSet>;
    /// Makes an attachment the family's own, if it was lent.
    fn end_loan(&self, family: FamilyKey, id: AttachmentId) -> Result<()>;
    /// Notes that an attachment is to go with a conversation's next prompt.
    fn add_attached(&self, conversation: ConversationKey, id: AttachmentId) -> Result<()>;
    /// Notes that these no longer are.
    fn remove_attached(&self, conversation: ConversationKey, ids: &IdSet) -> Result<()>;
}
