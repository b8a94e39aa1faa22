//! Tells the user what has become of a conversation's attachments, and what will next.

mod estimate;
mod shortfall;
mod size;
mod status;

pub use estimate::Forecast;
pub use status::describe_attachment;

use crate::{
    state::{
        Catalog, Compaction, Conversation, ConversationState, IdSet, KnownFile, OccurrenceRecord,
    },
    storage::{Result, Transaction},
};

/// All that is stored of one conversation. Reading it takes time in proportion to the whole
/// conversation, so no request does.
pub struct Snapshot {
    /// The conversation.
    pub conversation: Conversation,
    /// Its state.
    pub state: ConversationState,
    /// All its records, present or not, in the order in which they were made.
    pub records: Vec<OccurrenceRecord>,
    /// The compaction that its history begins with.
    pub compaction: Option<Compaction>,
    /// All the attachments of its family, and the fetched pictures that its history has.
    pub catalog: Catalog,
    /// The attachments that came into its family from the library.
    pub borrowed: IdSet,
}

impl Snapshot {
    /// Reads a conversation.
    pub fn load(rows: &dyn Transaction, conversation: Conversation) -> Result<Self> {
        let state = rows.state(conversation.key)?.unwrap_or_default();
        let records = rows.all_records(conversation.key)?;
        let compaction = match state.progress.summary {
            Some(summary) => rows.compaction(conversation.key, summary)?,
            None => None,
        };
        let mut catalog = Catalog::default();
        for attachment in rows.attachments(conversation.family)? {
            catalog.add_attachment(attachment);
        }
        catalog.forget(&conversation.selection.forgotten);
        let present = records.iter().filter(|record| record.is_present());
        for digest in present.filter_map(|record| record.digest) {
            if catalog.known_file(digest).is_none()
                && let Some(file @ KnownFile::Fetched { .. }) =
                    rows.fetched_file(conversation.family, digest)?
            {
                catalog.add_file(digest, file);
            }
        }
        Ok(Self {
            borrowed: rows.borrowed_by(conversation.family)?,
            conversation,
            state,
            records,
            compaction,
            catalog,
        })
    }
}
