//! Loads the state of a request's conversation, and saves it before the request goes out.

use cam_core::{callers::Purpose, catalog::Catalog, ledger::Ledger, origin};
use cam_store::{Clues, Conversation, Store};

use super::{Engine, lessons::Lessons, now_ms, rewrite::Reading};

pub struct State {
    pub conversation: Conversation,
    pub ledger: Ledger,
    pub catalog: Catalog,
}

impl Engine {
    /// `None` for a request that is none of our business.
    pub(super) fn load(
        &self,
        reading: &Reading<'_>,
        store: &Store,
        lessons: &Lessons,
    ) -> cam_store::Result<Option<State>> {
        let conversation = match lessons.conversation() {
            // By its history, a retry would look like another conversation that begins alike.
            Some(key) => Some(store.read(|db| db.conversation(key))?)
                .filter(|conversation| conversation.listed),
            None => self.join(reading, store)?,
        };
        let Some(conversation) = conversation else {
            return Ok(None);
        };
        store.read(|db| {
            let ledger = db.ledger(conversation.key)?;
            let plain = ledger.records.is_empty() && reading.outline.occurrences.is_empty();
            let catalog = if plain {
                Catalog::default()
            } else {
                db.catalog(conversation.family)?
            };
            Ok(Some(State {
                conversation,
                ledger,
                catalog,
            }))
        })
    }

    fn join(
        &self,
        reading: &Reading<'_>,
        store: &Store,
    ) -> cam_store::Result<Option<Conversation>> {
        let Reading {
            caller,
            view,
            outline,
            config,
            ..
        } = *reading;
        let clues = Clues {
            caller,
            view,
            outline,
        };
        let known = store.read(|db| db.find(&clues))?;
        let is_turn = caller.purpose == Purpose::Turn;
        let is_listed = known.as_ref().is_some_and(|known| known.listed);
        // A title or a prewarm alone makes no conversation.
        let matters = if is_turn {
            !view.messages.is_empty()
        } else {
            is_listed || !outline.occurrences.is_empty()
        };
        if !matters {
            return Ok(None);
        }
        let settled = is_listed
            && caller.conversation.is_some()
            && known.as_ref().is_some_and(|known| known.run == caller.run);
        let joined = if settled {
            None
        } else {
            self.try_write(store, |db| db.join(&clues, config.auto, now_ms()))
        };
        let Some(mut conversation) = joined.or(known) else {
            return Ok(None);
        };
        if conversation.shown.title.is_empty() && is_turn {
            conversation.shown.title =
                origin::title(view, outline, conversation.shown.parent.is_some());
            self.try_write(store, |db| {
                db.save_title(conversation.key, &conversation.shown.title)
            });
        }
        Ok(Some(conversation))
    }

    /// False if the user has forgotten something since the state was loaded, which the plan must not write back.
    pub(super) fn save(
        &self,
        reading: &Reading<'_>,
        state: &State,
        planned: &Ledger,
        store: &Store,
    ) -> bool {
        let next = match reading.caller.purpose {
            Purpose::Turn => planned,
            Purpose::Compaction => &state.ledger.expecting_compaction(planned, reading.outline),
            Purpose::Side => return true,
        };
        let Conversation {
            key, forgettings, ..
        } = state.conversation;
        let attachments = next
            .ids()
            .iter()
            .filter(|id| state.catalog.entries.contains_key(id))
            .count();
        let saved = self.try_write(store, |db| {
            if db.conversation(key)?.forgettings != forgettings {
                return Ok(false);
            }
            db.save_ledger(key, next, attachments)?;
            db.end_calls(key).map(|()| true)
        });
        self.changed();
        saved != Some(false)
    }
}
