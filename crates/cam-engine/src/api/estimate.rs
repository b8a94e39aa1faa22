//! Estimates a conversation's next request.

use cam_api::{Choice, Estimate};
use cam_core::{report::Snapshot, state::Conversation, storage::Result};
use cam_store::Store;

use crate::{Engine, now};

impl Engine {
    /// Returns the estimate.
    pub(super) fn estimate(&self, _store: &Store, snapshot: &Snapshot) -> Estimate {
        snapshot.estimate(self.config().for_requests(), now())
    }

    /// Returns the estimate as it would be after a choice.
    pub(super) fn foresee(
        &self,
        store: &Store,
        mut conversation: Conversation,
        choice: Choice,
    ) -> Result<Estimate> {
        match choice {
            Choice::Auto(on) => conversation.selection.set_auto(on),
            Choice::Select { action, ids } => {
                for id in ids {
                    conversation.selection.apply(action, id);
                }
            }
        }
        let snapshot = store
            .database
            .read(|rows| Snapshot::load(rows, conversation))?;
        Ok(self.estimate(store, &snapshot))
    }
}
