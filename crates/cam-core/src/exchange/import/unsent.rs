//! Keeps the pictures that an agent is about to summarise away before it has ever sent them.

use super::{PastHistory, admit_files};
use crate::{
    dialects::RequestKind,
    exchange::{Environment, admit::UncheckedFiles, join::Joiner},
    keys::ConversationKey,
    observe::{Sighting, Stored, Timeline, observe, record_keys},
    state::IdSet,
    storage::{self, Result, Transaction},
};

impl PastHistory {
    /// Gives a conversation the files of this history, which begins with the prompt of its current
    /// turn. They are then in the index that follows its next summary. A conversation that is not
    /// listed gets nothing.
    pub fn keep_unsent(&self, environment: &mut Environment<'_>) -> Result<()> {
        let mut held = self.store_files(environment)?.into_iter();
        self.read(&mut |_| held.next().flatten(), |caller, history| {
            let joiner = Joiner::new(caller, history);
            while !self.try_to_keep(&joiner, environment)? {}
            Ok(())
        })
    }

    /// Returns `false` if the user has changed something meanwhile, so that all must be read again.
    fn try_to_keep(&self, joiner: &Joiner<'_>, environment: &Environment<'_>) -> Result<bool> {
        let database = environment.database;
        let found = storage::read(database, |rows| rows.conversation_named(&self.conversation))?;
        let Some(conversation) = found.filter(|conversation| conversation.is_listed) else {
            return Ok(true);
        };
        let keys = joiner.keys(conversation.key_scheme);
        let fingerprints = database.fingerprint_key();
        let sighting = Sighting {
            history: joiner.history,
            keys,
            record_keys: &record_keys(joiner.history, keys, fingerprints),
            // The agent cannot be sure that an upload is new, so none may undo a forgetting.
            kind: RequestKind::Side,
            is_from_subagent: false,
            is_repeat: false,
            conversation: &conversation,
            fingerprints,
        };
        let stored = Stored::default();
        let timeline = Timeline::from_turn(joiner.history, conversation.turns);
        let Some(catalog) = admit_files(
            UncheckedFiles::Skip,
            sighting,
            &stored,
            &timeline,
            environment,
        )?
        else {
            return Ok(false);
        };
        let ids = observe(sighting, stored, timeline, &catalog)
            .progress
            .attachments;
        storage::write(database, |rows| {
            add_as_withdrawn(rows, conversation.key, &ids)
        })?;
        Ok(true)
    }
}

/// The next request either has these attachments, or has a summary that stands for them.
fn add_as_withdrawn(rows: &dyn Transaction, key: ConversationKey, ids: &IdSet) -> Result<()> {
    let Some(state) = rows.state(key)? else {
        return Ok(());
    };
    let mut progress = state.progress;
    let new = ids.without(&progress.attachments);
    progress.withdrawn.add_all(&new);
    progress.attachments.add_all(&new);
    rows.save_progress(&rows.conversation(key)?, &progress)
}
