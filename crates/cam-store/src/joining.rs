//! Finds the conversation that a request belongs to, and the family that a new one joins.
//!
//! A family is joined only on a declared parent or on something that the provider issued, never on equal images or words.

use cam_api::Relation;
use cam_core::{
    callers::{Caller, Purpose, gemini},
    outline::Outline,
    view::View,
};
use rusqlite::params;

use crate::{Conversation, Db, Result};

/// An agent may fold a few replies of its own making into the history between two requests.
const RECENT_HEADS: usize = 4;

pub struct Clues<'a> {
    pub caller: &'a Caller,
    pub view: &'a View<'a>,
    pub outline: &'a Outline,
}

impl Db<'_> {
    /// The conversation as far as it is known. A side request of an unknown child is taken for its parent's.
    pub fn find(&self, clues: &Clues<'_>) -> Result<Option<Conversation>> {
        let Some(id) = &clues.caller.conversation else {
            return self.find_by_history(clues);
        };
        match (self.named(id)?, &clues.caller.parent) {
            (None, Some((parent, _))) if clues.caller.purpose == Purpose::Side => {
                self.named(parent)
            }
            (found, _) => Ok(found),
        }
    }

    /// Finds or creates it, and notes that it is at this request now.
    pub fn join(&self, clues: &Clues<'_>, auto: bool, now: u64) -> Result<Conversation> {
        let Clues {
            caller, outline, ..
        } = clues;
        let mut conversation = match self.find(clues)? {
            Some(conversation) => conversation,
            None => self.begin(clues, auto, now)?,
        };
        let anonymous = caller.conversation.is_none() && caller.purpose == Purpose::Turn;
        if anonymous || !conversation.listed || conversation.run != caller.run {
            let [root, head] = [outline.root(), Some(outline.head())]
                .map(|key| Some(key? as i64).filter(|_| anonymous));
            self.run(
                "UPDATE conversations SET listed = 1, updated = ?, run = ?, root = coalesce(?, root), head = coalesce(?, head) WHERE key = ?",
                params![now as i64, caller.run, root, head, conversation.key],
            )?;
            conversation.listed = true;
        }
        Ok(conversation)
    }

    fn begin(&self, clues: &Clues<'_>, auto: bool, now: u64) -> Result<Conversation> {
        let Clues {
            caller,
            view,
            outline,
        } = clues;
        let replied_last = || {
            outline
                .marks(view)
                .find_map(|mark| self.marked(mark, caller).transpose())
                .transpose()
        };
        let parent = match &caller.parent {
            Some((id, relation)) => {
                // A child's first request can come before its parent's.
                let named = self
                    .named(id)?
                    .map_or_else(|| self.create(id, &caller.agent, None, auto, now), Ok)?;
                // A summary names the session that compacted, also in the forks of its forks.
                let nearer = if *relation == Relation::Fork {
                    replied_last()?
                } else {
                    None
                };
                let nearer =
                    nearer.filter(|nearer| nearer.family == named.family && nearer.key > named.key);
                Some((nearer.unwrap_or(named), *relation))
            }
            None => match gemini::delegated(caller, view) {
                Some(call) => self
                    .caller(None, call, caller.run.as_deref())?
                    .map(|parent| (parent, Relation::Subagent)),
                None => replied_last()?.map(|parent| (parent, Relation::Fork)),
            },
        };
        let made_up = || {
            format!(
                "{}-{:08x}",
                caller.agent,
                getrandom::u32().unwrap_or(now as u32)
            )
        };
        let id = caller.conversation.clone().unwrap_or_else(made_up);
        let conversation = self.create(
            &id,
            &caller.agent,
            parent
                .as_ref()
                .map(|(parent, relation)| (parent, *relation)),
            auto,
            now,
        )?;
        if parent.is_none() {
            self.add_marks(conversation.key, outline.marks(view))?;
        }
        Ok(conversation)
    }

    /// Without an id, a conversation is the one whose latest request this one continues. Where two stand at the same
    /// point they hold the same attachments under the same IDs, and each is continued once.
    fn find_by_history(&self, clues: &Clues<'_>) -> Result<Option<Conversation>> {
        let Clues {
            caller, outline, ..
        } = clues;
        let by = |column: &str, key: u64| {
            let rest = format!(
                "WHERE c.{column} = ? AND c.agent = ? ORDER BY c.run IS ? DESC, c.updated DESC LIMIT 2"
            );
            self.select(&rest, params![key as i64, caller.agent, caller.run])
        };
        let in_this_run = |found: &Conversation| caller.run.is_some() && found.run == caller.run;
        let is_turn = caller.purpose == Purpose::Turn;
        let (now, earlier) = outline
            .heads
            .split_last()
            .expect("the last head is always there");
        for head in earlier.iter().rev().take(RECENT_HEADS).chain([now]) {
            let continued = by("head", head.key)?.into_iter().next();
            // The same first turn again is a new conversation: if it was a retry, the one that failed is merely left idle.
            if let Some(found) =
                continued.filter(|found| !earlier.is_empty() || !is_turn && in_this_run(found))
            {
                return Ok(Some(found));
            }
        }
        if let Some(found) = outline
            .turns
            .summary
            .map(|summary| self.marked(summary.key, caller))
            .transpose()?
            .flatten()
        {
            return Ok(Some(found));
        }
        // A rewind, a pruned history, or a side request about a part of it.
        let alike = outline
            .root()
            .map_or(Ok(Vec::new()), |root| by("root", root))?;
        let only = alike.len() == 1 && !is_turn;
        Ok(alike
            .into_iter()
            .next()
            .filter(|found| only || in_this_run(found)))
    }

    fn marked(&self, mark: u64, caller: &Caller) -> Result<Option<Conversation>> {
        let rest = "JOIN marks m ON m.conversation = c.key WHERE m.mark = ? AND c.agent = ? ORDER BY c.run IS ? DESC, c.updated DESC LIMIT 1";
        Ok(self
            .select(rest, params![mark as i64, caller.agent, caller.run])?
            .pop())
    }

    pub fn add_marks(&self, conversation: i64, marks: impl IntoIterator<Item = u64>) -> Result<()> {
        marks.into_iter().try_for_each(|mark| {
            self.run(
                "INSERT OR IGNORE INTO marks VALUES (?, ?)",
                [mark as i64, conversation],
            )
            .map(drop)
        })
    }
}
