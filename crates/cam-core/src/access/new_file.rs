//! Judges a file that a family does not have yet.

use super::{Access, Hidden};
use crate::keys::{ConversationKey, FamilyKey};

/// How a file has come into a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    /// The user has just supplied it.
    Upload,
    /// The user has supplied it, in a request that may be an earlier one sent again.
    Repeated,
    /// A tool has just returned it.
    ToolOutput,
    /// It came with a history that this conversation has not had before, such as another's copy.
    Copied,
}

/// One stored choice of the user's about a file, or about another with the same pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hiding {
    /// It was forgotten in all conversations, present and future.
    Everywhere,
    /// It was forgotten in this family. The family is unknown if its database was lost.
    Forgotten(Option<FamilyKey>),
    /// It was forgotten in this family, and the user has taken that back.
    Lifted(FamilyKey),
    /// It is unchecked in this conversation of this family. That outlives its expiry.
    Unchecked(ConversationKey, FamilyKey),
}

impl Access<'_> {
    /// Checks whether a file may become a visible attachment of the conversation's family.
    ///
    /// Not every copy of a history can be traced to its source. So a file that comes with an unknown
    /// history stays hidden if it is hidden anywhere, and one that is supplied afresh does not.
    pub fn new_file(self, hidings: &[Hiding], arrival: Arrival) -> Result<(), Hidden> {
        if hidings.contains(&Hiding::Everywhere) {
            return Err(Hidden::Forgotten);
        }
        if arrival == Arrival::Upload {
            return Ok(());
        }
        let family = self.conversation.family;
        let is_copied = matches!(arrival, Arrival::Copied | Arrival::Repeated);
        // This answers only other families. A twin may have been forgotten here again since.
        let is_lifted = hidings.contains(&Hiding::Lifted(family));
        let mut verdict = Ok(());
        for &hiding in hidings {
            match hiding {
                Hiding::Forgotten(of) if of == Some(family) || is_copied && !is_lifted => {
                    return Err(Hidden::Forgotten);
                }
                Hiding::Unchecked(owner, of)
                    if owner == self.conversation.owner || is_copied && of != family =>
                {
                    verdict = Err(Hidden::Unchecked);
                }
                _ => {}
            }
        }
        verdict
    }
}
