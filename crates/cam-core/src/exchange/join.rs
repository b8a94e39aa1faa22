//! Finds the conversation that a request belongs to, and the family that a new one joins.
//!
//! A family is joined only on a declared parent or on something that came from the provider. Equal
//! images or prompts are never enough.

pub(super) mod copies;
mod repeats;

use std::{
    cell::{Cell, OnceCell},
    time::Duration,
};

use cam_api::Relation;

use super::Environment;
use crate::{
    dialects::{Caller, RequestKind},
    hash::FingerprintKey,
    history::{History, HistoryKeys, KeyScheme},
    keys::ConversationKey,
    observe::{Sighting, record_keys},
    state::{Conversation, RecordKey},
    storage::{self, HistoryLookup, NewConversation, Result, Transaction},
    tool_calls::{CallSender, find_caller, subagent_call_key},
    units::Timestamp,
};

/// An agent may add a few replies of its own making to the history between two requests.
const RECENT_REPLIES: usize = 4;
/// A conversation that has been idle this long is marked as in use before its request goes out.
/// Expiry spares what was used in the last day, so it cannot take one that is being answered.
const LONG_IDLE: Duration = Duration::from_secs(3600);
const SCHEMES: [KeyScheme; 2] = [KeyScheme::Current, KeyScheme::Format1];

/// Finds the conversation of one request.
pub struct Joiner<'a> {
    pub caller: &'a Caller,
    pub history: &'a History<'a>,
    project: OnceCell<Option<String>>,
    /// Whether joining has shown that the same uploads came before.
    is_repeat: Cell<bool>,
    current_keys: SchemeKeys,
    format_1_keys: SchemeKeys,
}

/// The keys of a history by one scheme. Each is made when it is first needed.
#[derive(Default)]
struct SchemeKeys {
    history: OnceCell<HistoryKeys>,
    records: OnceCell<Vec<Option<RecordKey>>>,
}

/// The conversation by whose state and choices a request is planned.
pub struct Joined {
    pub conversation: Conversation,
    /// It is false where the request's own conversation could not be created, and its parent stands
    /// in. What is hidden there stays hidden, but nothing may be saved.
    pub is_own: bool,
}

impl<'a> Joiner<'a> {
    pub fn new(caller: &'a Caller, history: &'a History<'a>) -> Self {
        Self {
            caller,
            history,
            project: OnceCell::new(),
            is_repeat: Cell::new(false),
            current_keys: SchemeKeys::default(),
            format_1_keys: SchemeKeys::default(),
        }
    }

    pub fn keys(&self, scheme: KeyScheme) -> &HistoryKeys {
        let keys = &self.keys_by(scheme).history;
        keys.get_or_init(|| HistoryKeys::of(self.history, scheme))
    }

    fn keys_by(&self, scheme: KeyScheme) -> &SchemeKeys {
        match scheme {
            KeyScheme::Current => &self.current_keys,
            KeyScheme::Format1 => &self.format_1_keys,
        }
    }

    /// Puts the request together with the conversation that it has joined.
    pub fn sighting<'b>(
        &'b self,
        conversation: &'b Conversation,
        fingerprints: FingerprintKey,
    ) -> Sighting<'b> {
        let keys = self.keys(conversation.key_scheme);
        let records = &self.keys_by(conversation.key_scheme).records;
        Sighting {
            history: self.history,
            keys,
            record_keys: records.get_or_init(|| record_keys(self.history, keys, fingerprints)),
            kind: self.caller.kind,
            is_from_subagent: conversation.relation == Relation::Subagent
                || self.caller.is_subagent(),
            is_repeat: self.is_repeat.get(),
            conversation,
            fingerprints,
        }
    }

    /// Finds or creates the conversation. Returns `None` for a request that needs none.
    pub fn join(&self, environment: &Environment<'_>) -> Result<Option<Joined>> {
        let known = storage::read(environment.database, |rows| self.find(rows))?;
        let matters = match self.caller.kind {
            RequestKind::Turn => !self.history.request.messages.is_empty(),
            // A title or a prewarm alone makes no conversation.
            _ => {
                known.as_ref().is_some_and(|known| known.is_listed)
                    || !self.history.occurrences.is_empty()
            }
        };
        if !matters {
            return Ok(None);
        }
        let own = |conversation| {
            Ok(Some(Joined {
                conversation,
                is_own: true,
            }))
        };
        let known = match known {
            Some(known) if self.is_up_to_date(&known, environment.now) => return own(known),
            known => known,
        };
        match (
            storage::write(environment.database, |rows| self.enter(rows, environment)),
            known,
        ) {
            (Ok(conversation), _) | (Err(_), Some(conversation)) => own(conversation),
            (Err(error), None) => {
                let parent = storage::read(environment.database, |rows| self.find_parent(rows))?;
                let (conversation, _) = parent.ok_or(error)?;
                Ok(Some(Joined {
                    conversation,
                    is_own: false,
                }))
            }
        }
    }

    /// Reads a conversation again that this request has already joined.
    pub fn join_again(
        &self,
        key: ConversationKey,
        environment: &Environment<'_>,
    ) -> Result<Joined> {
        let conversation = storage::read(environment.database, |rows| rows.conversation(key))?;
        Ok(Joined {
            // It has been forgotten meanwhile, and this request must not bring it back.
            is_own: conversation.is_listed,
            conversation,
        })
    }

    fn is_up_to_date(&self, known: &Conversation, now: Timestamp) -> bool {
        known.is_listed
            && !self.gives_title(known)
            && self.new_project(known).is_none()
            && self.caller.conversation.is_some()
            && known.run == self.caller.run
            && known.updated.plus(LONG_IDLE) > now
    }

    /// Returns the project that this request states, if the conversation has none yet.
    pub fn new_project(&self, conversation: &Conversation) -> Option<&str> {
        if conversation.project.is_some() || self.caller.kind != RequestKind::Turn {
            return None;
        }
        self.stated_project()
    }

    fn stated_project(&self) -> Option<&str> {
        let project = self
            .project
            .get_or_init(|| self.history.project(self.caller));
        project.as_deref()
    }

    /// Returns whether the conversation needs a title, and this request has the words for one.
    fn gives_title(&self, conversation: &Conversation) -> bool {
        if self.caller.kind != RequestKind::Turn {
            return false;
        }
        let turns = &self.history.turns;
        if conversation.is_title_erased {
            return turns.awaits_first_reply && turns.has_reply();
        }
        conversation.title.is_empty()
    }

    /// Finds or creates the conversation, and notes that it is at this request now.
    fn enter(&self, rows: &dyn Transaction, environment: &Environment<'_>) -> Result<Conversation> {
        let conversation = match self.find(rows)? {
            Some(conversation) => conversation,
            None => self.create(rows, environment)?,
        };
        let key = conversation.key;
        rows.mark_in_use(key, self.caller.run.as_deref(), environment.now)?;
        if let Some(project) = self.new_project(&conversation) {
            rows.save_project(&conversation, project)?;
        }
        if self.caller.kind == RequestKind::Turn {
            if self.gives_title(&conversation) {
                // The first prompt may be a parent's, or the very words that were forgotten.
                let is_first_unfit = conversation.parent.is_some() || conversation.is_title_erased;
                let title = self.history.title(self.stated_project(), is_first_unfit);
                rows.save_title(key, &title)?;
            }
            self.note_uploads(rows, &conversation)?;
            if self.caller.conversation.is_none() {
                let keys = self.keys(conversation.key_scheme);
                rows.save_history_key(key, HistoryLookup::Latest(keys.whole))?;
                if let Some(beginning) = keys.beginning() {
                    rows.save_history_key(key, HistoryLookup::Beginning(beginning))?;
                }
            }
        }
        rows.conversation(key)
    }

    /// A side request of an unknown child is taken for its parent's.
    fn find(&self, rows: &dyn Transaction) -> Result<Option<Conversation>> {
        let Some(id) = &self.caller.conversation else {
            return self.find_by_history(rows);
        };
        match (rows.conversation_named(id)?, &self.caller.parent) {
            (None, Some((parent, _))) if self.caller.kind == RequestKind::Side => {
                rows.conversation_named(parent)
            }
            (found, _) => Ok(found),
        }
    }

    /// Without an id, a conversation is the one whose latest request this one continues. Where two
    /// stand at the same point they hold the same attachments under the same IDs, and each is
    /// continued once.
    fn find_by_history(&self, rows: &dyn Transaction) -> Result<Option<Conversation>> {
        for scheme in SCHEMES {
            if let Some(found) = self.find_continued(rows, self.keys(scheme))? {
                return Ok(Some(found));
            }
        }
        if let Some(summary) = self.history.turns.summary
            && let Some(found) = rows.conversation_by_join_key(summary.key.into(), self.caller)?
        {
            return Ok(Some(found));
        }
        for scheme in SCHEMES {
            if let Some(found) = self.find_by_beginning(rows, self.keys(scheme))? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn find_continued(
        &self,
        rows: &dyn Transaction,
        keys: &HistoryKeys,
    ) -> Result<Option<Conversation>> {
        let recent = keys
            .replies
            .iter()
            .rev()
            .take(RECENT_REPLIES)
            .map(|&(_, key)| key);
        for key in recent.chain([keys.whole]) {
            let candidates =
                rows.conversations_by_history(HistoryLookup::Latest(key), self.caller)?;
            let Some(found) = candidates.into_iter().next() else {
                continue;
            };
            // The same first turn again is a new conversation. If it was a retry, the one that
            // failed is merely left idle.
            let is_aside_in_run =
                self.caller.kind != RequestKind::Turn && self.is_in_this_run(&found);
            if !keys.replies.is_empty() || is_aside_in_run {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Finds a conversation after a rewind or a pruning, or for a side request about a part of it.
    fn find_by_beginning(
        &self,
        rows: &dyn Transaction,
        keys: &HistoryKeys,
    ) -> Result<Option<Conversation>> {
        let Some(beginning) = keys.beginning() else {
            return Ok(None);
        };
        let alike =
            rows.conversations_by_history(HistoryLookup::Beginning(beginning), self.caller)?;
        let is_only_one_for_aside = alike.len() == 1 && self.caller.kind != RequestKind::Turn;
        let first = alike.into_iter().next();
        Ok(first.filter(|found| is_only_one_for_aside || self.is_in_this_run(found)))
    }

    fn is_in_this_run(&self, conversation: &Conversation) -> bool {
        self.caller.run.is_some() && conversation.run == self.caller.run
    }

    fn create(
        &self,
        rows: &dyn Transaction,
        environment: &Environment<'_>,
    ) -> Result<Conversation> {
        let new = |id, parent| NewConversation {
            id,
            agent: self.caller.agent,
            parent,
            auto: environment.settings.auto,
            now: environment.now,
        };
        // A child's first request can come before its parent's.
        if let Some((id, _)) = &self.caller.parent
            && rows.conversation_named(id)?.is_none()
        {
            rows.create_conversation(new(Some(id), None))?;
        }
        let parent = self.find_parent(rows)?;
        let parent = parent
            .as_ref()
            .map(|(parent, relation)| (parent, *relation));
        let conversation =
            rows.create_conversation(new(self.caller.conversation.as_deref(), parent))?;
        if parent.is_none() {
            let join_keys = self
                .keys(conversation.key_scheme)
                .join_keys(self.history.request);
            rows.add_join_keys(conversation.key, &join_keys)?;
        }
        Ok(conversation)
    }

    fn find_parent(&self, rows: &dyn Transaction) -> Result<Option<(Conversation, Relation)>> {
        if let Some((id, relation)) = &self.caller.parent {
            let Some(named) = rows.conversation_named(id)? else {
                return Ok(None);
            };
            // A summary names the session that compacted, also in the forks of its forks.
            if *relation == Relation::Fork
                && let Some(nearer) = self.find_by_latest_reply(rows)?
                && nearer.family == named.family
                && nearer.key > named.key
            {
                return Ok(Some((nearer, Relation::Fork)));
            }
            return Ok(Some((named, *relation)));
        }
        if self.caller.is_unnamed_subagent {
            let sender = CallSender {
                run: self.caller.run.clone(),
                ..CallSender::default()
            };
            let parent = find_caller(rows, &sender, subagent_call_key())?;
            return Ok(parent.map(|parent| (parent, Relation::Subagent)));
        }
        let parent = match self.find_by_latest_reply(rows)? {
            Some(parent) => Some(parent),
            None => self.find_original(rows)?,
        };
        Ok(parent.map(|parent| (parent, Relation::Fork)))
    }

    /// Finds the conversation that received the latest of this history's replies that is known.
    fn find_by_latest_reply(&self, rows: &dyn Transaction) -> Result<Option<Conversation>> {
        let [current, format_1] =
            SCHEMES.map(|scheme| self.keys(scheme).join_keys(self.history.request));
        for (current_key, format_1_key) in current.into_iter().zip(format_1) {
            for key in [current_key, format_1_key] {
                if let Some(found) = rows.conversation_by_join_key(key, self.caller)? {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }
}
