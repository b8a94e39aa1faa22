//! What is stored of a conversation between its requests.
//!
//! A request reads only the rows that it needs and writes only those that it changes, so its cost
//! does not grow with what has been compacted away. The types that derive `Serialize` are stored as
//! JSON: a field may be added with a default, but renaming one takes a migration.

mod bound_thinking;
mod catalog;
mod compaction;
mod conversation;
mod endpoint;
mod id_set;
mod last_accepted;
mod occurrence;
mod planned;
mod progress;
mod selection;
mod sizes;

pub use bound_thinking::BoundThinking;
pub use catalog::{Catalog, FileInfo, KnownFile, StoredAttachment};
pub use compaction::{Compaction, Index, InterruptedTurn};
pub use conversation::{Conversation, ConversationState, Parent};
pub use endpoint::{Accepted, EndpointRecord, FullContext, Guess, Incurable, Rival, SpentAttempts};
pub use id_set::IdSet;
pub use last_accepted::{CacheEntry, LastAccepted, UneditedCache};
pub use occurrence::{
    Decision, Fate, FittedCopy, OccurrenceKind, OccurrenceRecord, Placeholder, Presence, RecordKey,
};
pub use planned::{Briefing, FetchMethod, PlanSettings, Planned, VoidedThinking, Workarounds};
pub use progress::{PendingCompaction, Progress};
pub use selection::{Selection, Uncheck};
pub use sizes::{AfterCompaction, Sizes};
