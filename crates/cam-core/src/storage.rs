//! What the core needs from the store: rows in a database, and files.
//!
//! The core does no I/O itself. The engine hands it these two traits, and so does the simulator.
//! They hold no rules: each method reads or writes what it is told to.

mod library;
mod log;

use std::{collections::HashMap, sync::Arc};

use cam_api::{AttachmentId, NoticeKind, Relation, RequestSize, Stats, Turn};
pub use library::LibraryRows;
pub use log::{LogRows, NewLogEntry};

use crate::{
    Phrase,
    access::{HiddenList, Hiding, PixelReader},
    dialects::Caller,
    hash::{Digest, Fingerprint, FingerprintKey},
    history::{HeldFile, Origin},
    keys::{CallKey, ConversationKey, FamilyKey, HistoryKey, JoinKey, PlaceKey, SummaryKey},
    notes::StoredNote,
    phrase,
    plan::CopyRequest,
    profiles::Limit,
    state::{
        Compaction, Conversation, ConversationState, EndpointRecord, FileInfo, FittedCopy, IdSet,
        KnownFile, LastAccepted, OccurrenceRecord, Planned, Progress, RecordKey, Selection,
        StoredAttachment,
    },
    surroundings::Surroundings,
    units::Timestamp,
};

/// Why the store could not do something.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", self.phrase())]
pub enum StoreError {
    /// The store is in a format that this version does not know.
    Newer(u32),
    /// The database's file is corrupt.
    Damaged,
    /// Anything else, such as a lock or a full disk.
    Failed(Phrase),
}

impl StoreError {
    /// Says it for the user.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Newer(format) => phrase!("store-has-newer-format", format = format.to_string()),
            Self::Damaged => phrase!("store-is-damaged"),
            Self::Failed(cause) => cause.clone(),
        }
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(Phrase::of_error(&error))
    }
}

/// The result of a call to the store.
pub type Result<T> = std::result::Result<T, StoreError>;

/// The work of one transaction.
pub type Work<'a> = &'a mut dyn FnMut(&dyn Transaction) -> Result<()>;

/// The database, which is used in transactions. Call it through [`read`] and [`write`].
pub trait Database {
    /// Runs `work` once, on a consistent snapshot.
    fn run_read(&self, work: Work<'_>) -> Result<()>;
    /// Runs `work` once, and keeps its writes only if it succeeds.
    fn run_write(&self, work: Work<'_>) -> Result<()>;
    /// Returns the key with which this database's fingerprints are made.
    fn fingerprint_key(&self) -> FingerprintKey;
    /// Returns the list of hidden files, which is at hand even while transactions fail.
    fn hidden_list(&self) -> Arc<HiddenList>;
}

/// Reads in one transaction, and returns what `work` returns.
pub fn read<T>(
    database: &dyn Database,
    work: impl FnOnce(&dyn Transaction) -> Result<T>,
) -> Result<T> {
    with_result(work, |work| database.run_read(work))
}

/// Writes in one transaction, and returns what `work` returns.
pub fn write<T>(
    database: &dyn Database,
    work: impl FnOnce(&dyn Transaction) -> Result<T>,
) -> Result<T> {
    with_result(work, |work| database.run_write(work))
}

fn with_result<T>(
    work: impl FnOnce(&dyn Transaction) -> Result<T>,
    run: impl FnOnce(Work<'_>) -> Result<()>,
) -> Result<T> {
    let mut work = Some(work);
    let mut result = None;
    run(&mut |transaction| {
        let work = work.take().expect("the work runs only once");
        result = Some(work(transaction)?);
        Ok(())
    })?;
    Ok(result.expect("the work has run"))
}

/// The rows of the database, within one transaction.
pub trait Transaction:
    ConversationRows
    + StateRows
    + AttachmentRows
    + HidingRows
    + CallRows
    + JournalRows
    + LogRows
    + LibraryRows
{
}

/// A conversation that is to be created.
pub struct NewConversation<'a> {
    /// The agent's id for it. Without one, the store makes one up.
    pub id: Option<&'a str>,
    /// The name of the agent's dialect.
    pub agent: &'a str,
    /// The conversation whose family it joins and whose selection it starts from.
    pub parent: Option<(&'a Conversation, Relation)>,
    /// Whether Auto-select is on, if it has no parent.
    pub auto: bool,
    /// The time.
    pub now: Timestamp,
}

/// The keys by which a conversation is found from its history alone.
#[derive(Debug, Clone, Copy)]
pub enum HistoryLookup {
    /// The key of its first prompt and reply.
    Beginning(HistoryKey),
    /// The key of its latest request.
    Latest(HistoryKey),
    /// The key of its latest upload. It takes the place of a beginning that is not needed.
    Upload(HistoryKey),
}

/// The rows that say which conversations there are.
pub trait ConversationRows {
    /// Returns a conversation that is known to exist.
    fn conversation(&self, key: ConversationKey) -> Result<Conversation>;
    /// Returns the conversation with this id, whether or not it is listed.
    fn conversation_named(&self, id: &str) -> Result<Option<Conversation>>;
    /// Returns two at most of the agent's conversations with this key. Those of the caller's run
    /// come first, and then the most recent.
    fn conversations_by_history(
        &self,
        lookup: HistoryLookup,
        caller: &Caller,
    ) -> Result<Vec<Conversation>>;
    /// Returns the first, in the same order, of the agent's conversations that have this key.
    fn conversation_by_join_key(
        &self,
        key: JoinKey,
        caller: &Caller,
    ) -> Result<Option<Conversation>>;
    /// Creates a conversation that is not listed yet.
    fn create_conversation(&self, new: NewConversation<'_>) -> Result<Conversation>;
    /// Lists a conversation, and notes that it is in use now, in this run.
    fn mark_in_use(&self, key: ConversationKey, run: Option<&str>, now: Timestamp) -> Result<()>;
    /// Saves a key by which a conversation without an id will be found.
    fn save_history_key(&self, key: ConversationKey, lookup: HistoryLookup) -> Result<()>;
    /// Saves keys by which a conversation's forks will be recognised.
    fn add_join_keys(&self, key: ConversationKey, join_keys: &[JoinKey]) -> Result<()>;
    /// Saves a conversation's title.
    fn save_title(&self, key: ConversationKey, title: &str) -> Result<()>;
    /// Saves the user's choices for a conversation and its children.
    fn save_selection(&self, owner: ConversationKey, selection: &Selection) -> Result<()>;
    /// Changes the choices that a conversation follows, starting from how they stand now.
    fn change_selection(
        &self,
        key: ConversationKey,
        change: &mut dyn FnMut(&mut Selection),
    ) -> Result<()> {
        let mut conversation = self.conversation(key)?;
        change(&mut conversation.selection);
        self.save_selection(conversation.owner, &conversation.selection)
    }
}

/// The rows that hold a conversation's state.
pub trait StateRows {
    /// Returns a conversation's state. One that has made no request yet has none.
    fn state(&self, key: ConversationKey) -> Result<Option<ConversationState>>;
    /// Saves a conversation's progress, and with it the counts that lists show.
    fn save_progress(&self, conversation: &Conversation, progress: &Progress) -> Result<()>;
    /// Saves what was decided for a conversation as a whole.
    fn save_planned(&self, key: ConversationKey, planned: &Planned) -> Result<()>;
    /// Saves what the provider last accepted.
    fn save_last_accepted(&self, key: ConversationKey, last: &LastAccepted) -> Result<()>;
    /// Returns the records that the latest request had, in the order in which they were made.
    fn present_records(&self, key: ConversationKey) -> Result<Vec<OccurrenceRecord>>;
    /// Returns the records at one place that the latest request did not have, in the same order.
    fn absent_records_at(
        &self,
        key: ConversationKey,
        place: PlaceKey,
    ) -> Result<Vec<OccurrenceRecord>>;
    /// Returns all of a conversation's records. No request calls this.
    fn all_records(&self, key: ConversationKey) -> Result<Vec<OccurrenceRecord>>;
    /// Inserts a record, or updates all of it but its decision.
    fn save_record(&self, key: ConversationKey, record: &OccurrenceRecord) -> Result<()>;
    /// Updates a record's decision.
    fn save_decision(&self, key: ConversationKey, record: &OccurrenceRecord) -> Result<()>;
    /// Deletes a record.
    fn delete_record(&self, key: ConversationKey, record: RecordKey) -> Result<()>;
    /// Returns the compaction that left this summary.
    fn compaction(&self, key: ConversationKey, summary: SummaryKey) -> Result<Option<Compaction>>;
    /// Inserts or replaces a compaction.
    fn save_compaction(&self, key: ConversationKey, compaction: &Compaction) -> Result<()>;
    /// Returns the first words of each turn that has an attachment, in order.
    fn turn_words(&self, key: ConversationKey) -> Result<Vec<Turn>>;
    /// Inserts or replaces the first words of a turn.
    fn save_turn_words(&self, key: ConversationKey, turn: &Turn) -> Result<()>;
}

/// An attachment that is to be stored.
pub struct NewAttachment {
    /// The identity of its file.
    pub digest: Digest,
    /// What its file is.
    pub file: FileInfo,
    /// The turn in which it occurs.
    pub turn: u32,
    /// Where it came from.
    pub origin: Origin,
    /// What was said around it, as far as the history has that already.
    pub surroundings: Surroundings,
    /// Whether it came with a history that the conversation had not had before.
    pub is_copied: bool,
}

/// Why a file was made from an attachment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CopyKind {
    /// The fetch tool returned it.
    Fetched,
    /// It is sent in place of an original that is over a limit.
    Fitted,
    /// The panel shows it.
    Thumbnail,
}

/// A file that was made from an attachment, and that is deleted with it.
pub struct NewCopy<'a> {
    /// The attachment, or `None` for an overview of many.
    pub of: Option<AttachmentId>,
    /// Why it was made.
    pub kind: CopyKind,
    /// The identity of the file.
    pub digest: Digest,
    /// What the file is.
    pub file: &'a FileInfo,
}

/// The rows of a family's attachments.
pub trait AttachmentRows {
    /// Returns an attachment by the number of its ID.
    fn attachment(&self, family: FamilyKey, number: u32) -> Result<Option<StoredAttachment>>;
    /// Returns the attachments with these numbers, in order.
    fn attachments_numbered(
        &self,
        family: FamilyKey,
        numbers: &IdSet,
    ) -> Result<Vec<StoredAttachment>>;
    /// Returns all of a family's attachments, in order.
    fn attachments(&self, family: FamilyKey) -> Result<Vec<StoredAttachment>>;
    /// Returns the attachment that a file is.
    fn attachment_with_digest(
        &self,
        family: FamilyKey,
        digest: Digest,
    ) -> Result<Option<StoredAttachment>>;
    /// Returns what a file is, if the fetch tool made it for this family.
    fn fetched_file(&self, family: FamilyKey, digest: Digest) -> Result<Option<KnownFile>>;
    /// Returns what a file is, if any family has it.
    fn file_info(&self, digest: Digest) -> Result<Option<FileInfo>>;
    /// Gives a file the family's next ID, unless it has one. Returns its ID.
    fn add_attachment(
        &self,
        conversation: &Conversation,
        new: &NewAttachment,
    ) -> Result<AttachmentId>;
    /// Returns the number of the last ID that the family has handed out.
    fn last_number(&self, family: FamilyKey) -> Result<u32>;
    /// Retires the family's unused IDs up to this number, as if they had expired.
    fn retire_numbers(&self, family: FamilyKey, last: u32) -> Result<()>;
    /// Records a copy. Returns false, and does nothing, if its attachment has gone.
    fn add_copy(&self, family: FamilyKey, new: NewCopy<'_>) -> Result<bool>;
    /// Changes an attachment's note, if the attachment exists.
    fn change_note(
        &self,
        family: FamilyKey,
        id: AttachmentId,
        change: &dyn Fn(&mut StoredNote),
    ) -> Result<()>;
    /// Saves the model's first words about an attachment, unless it has some.
    fn add_reply_words(&self, family: FamilyKey, id: AttachmentId, words: &str) -> Result<()>;
    /// Saves the model's last words in an attachment's turn, unless it has some.
    fn add_final_words(&self, family: FamilyKey, id: AttachmentId, words: &str) -> Result<()>;
}

/// The rows that say which files are hidden. They outlive the attachments and the conversations.
pub trait HidingRows {
    /// Returns what a file was, if it is forgotten in this family.
    fn forgotten_file(
        &self,
        family: FamilyKey,
        fingerprint: Fingerprint,
    ) -> Result<Option<KnownFile>>;
    /// Returns all choices about a file, in whichever family.
    fn hidings(&self, fingerprint: Fingerprint) -> Result<Vec<Hiding>>;
    /// Records that a file is forgotten in this family, where it showed this attachment or many.
    fn add_forgotten_file(
        &self,
        family: FamilyKey,
        fingerprint: Fingerprint,
        id: Option<AttachmentId>,
    ) -> Result<()>;
    /// Records that a file is no longer forgotten in this family, if it was.
    fn lift_forgetting(&self, family: FamilyKey, fingerprint: Fingerprint) -> Result<()>;
}

/// A tool call that was relayed to an agent and has not reached its tool yet.
pub struct AwaitedCall<'a> {
    /// The provider's id for the call.
    pub id: &'a str,
    /// The key of the tool and its main argument.
    pub key: CallKey,
    /// The key of the `cam run` that started the agent.
    pub run: Option<&'a str>,
}

/// The rows of the calls that are awaited.
pub trait CallRows {
    /// Remembers a call.
    fn await_call(
        &self,
        conversation: ConversationKey,
        call: AwaitedCall<'_>,
        now: Timestamp,
    ) -> Result<()>;
    /// Returns whether a call with this key is awaited from any conversation outside all runs.
    fn is_awaited_without_run(&self, key: CallKey) -> Result<bool>;
    /// Returns whether a conversation has any call that is remembered.
    fn has_awaited_calls(&self, conversation: ConversationKey) -> Result<bool>;
    /// Drops all of a conversation's calls.
    fn end_calls(&self, conversation: ConversationKey) -> Result<()>;
    /// Notes that one such call has arrived. From then on only its id leads to it.
    fn serve_call(&self, conversation: ConversationKey, key: CallKey) -> Result<()>;
    /// Returns the conversations that have a call with this id.
    fn callers_by_id(&self, id: &str) -> Result<Vec<Conversation>>;
    /// Returns the conversations in a run that await a call with this key.
    fn callers_by_key(&self, key: CallKey, run: Option<&str>) -> Result<Vec<Conversation>>;
}

/// The rows that say what happened to requests. They hold no content.
pub trait JournalRows {
    /// Saves a request's figures.
    fn add_stats(&self, conversation: ConversationKey, stats: Stats, now: Timestamp) -> Result<()>;
    /// Adds a request to the conversation's list of the latest.
    fn add_request_size(&self, conversation: ConversationKey, size: &RequestSize) -> Result<()>;
    /// Saves a notice for the user, in place of the last one of its kind.
    fn add_notice(
        &self,
        conversation: ConversationKey,
        kind: NoticeKind,
        detail: &Phrase,
        now: Timestamp,
    ) -> Result<()>;
    /// Returns what requests have shown of a model at an upstream. It is empty at first.
    fn endpoint_record(&self, upstream: &str, model: &str) -> Result<EndpointRecord>;
    /// Inserts or replaces such a record.
    fn save_endpoint_record(
        &self,
        upstream: &str,
        model: &str,
        record: &EndpointRecord,
    ) -> Result<()>;
    /// Returns the limits that refusals have confirmed for a model at an upstream.
    fn learned_limits(
        &self,
        upstream: &str,
        model: &str,
        now: Timestamp,
    ) -> Result<Vec<(Limit, u64)>>;
    /// Saves such a limit, until it expires.
    fn learn_limit(
        &self,
        upstream: &str,
        model: &str,
        limit: (Limit, u64),
        expires: Timestamp,
    ) -> Result<()>;
}

/// The stored files, as one request uses them.
pub trait Files: PixelReader {
    /// Stores base64 that the lifter left in the request, because it is short or untidy.
    fn hold(&mut self, base64: &str) -> Option<HeldFile>;
    /// Returns why a file of this request could not be stored, if one could not.
    fn failure(&self) -> Option<String>;
    /// Decodes a stored file to find out what it is.
    fn inspect(&self, digest: Digest) -> Option<FileInfo>;
    /// Returns what a file is, given what is stored of it. That is found out again if it comes from
    /// an older decoder, which may have been wrong.
    fn review(&self, _digest: Digest, stored: FileInfo) -> FileInfo {
        stored
    }
    /// Returns whether a file is stored whole.
    fn has(&self, digest: Digest, file: &FileInfo) -> bool;
    /// Makes and stores a copy of an image within the limits that are asked for.
    fn fit(&mut self, request: CopyRequest) -> Option<FittedCopy>;
    /// Waits a short while for the text in these images to be recognised, and returns what is ready.
    /// It is empty while text recognition is off.
    fn wait_for_text(&self, digests: &[Digest]) -> HashMap<Digest, String>;
    /// Waits until files are safe from a power cut.
    fn flush(&self, digests: &[Digest]) -> Result<()>;
}
