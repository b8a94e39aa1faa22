//! Erases what the other attachments of a turn say about one that is forgotten.
//!
//! The attachments of a turn are stored with the same words, so deleting one leaves those behind.
//! The core's `surroundings` says which of them go.

use std::collections::HashSet;

use cam_core::{
    keys::{ConversationKey, FamilyKey},
    state::{Compaction, IdSet},
    storage::{AttachmentRows, Result, StateRows},
    surroundings::without_names,
};
use rusqlite::params;

use crate::{
    attachments::row_key,
    rows::{Rows, from_json},
};

/// A turn of one conversation.
type TurnKey = (ConversationKey, u32);

impl Rows<'_> {
    /// Erases the words about some attachments from their neighbours, and from all that quotes those.
    /// It needs the attachments' rows for their names, so it goes before their deletion.
    pub(crate) fn erase_from_neighbours(&self, family: FamilyKey, ids: &IdSet) -> Result<()> {
        let attachments = self.attachments(family)?;
        let members = self.members(family)?;
        // An attachment can outlive the records of its occurrences, but still has its first turn.
        let mut places: Vec<_> = attachments
            .iter()
            .map(|one| ((one.conversation, one.turn), one.id))
            .collect();
        let mut turns = HashSet::<TurnKey>::new();
        for member in &members {
            for record in self.all_records(member.key)? {
                let turn = (member.key, record.turn);
                places.extend(record.own_id().map(|id| (turn, id)));
                // A reply may as well describe what the model has fetched.
                if record.id.is_some_and(|id| ids.contains(id)) {
                    turns.insert(turn);
                }
            }
        }
        let own_places = places.iter().filter(|(_, id)| ids.contains(*id));
        turns.extend(own_places.map(|(turn, _)| *turn));
        let neighbours: IdSet = places
            .iter()
            .filter(|(turn, id)| turns.contains(turn) && !ids.contains(*id))
            .map(|(_, id)| *id)
            .collect();
        if neighbours.is_empty() {
            return Ok(());
        }

        let forgotten = attachments.iter().filter(|one| ids.contains(one.id));
        let names: Vec<_> = forgotten.flat_map(|one| one.origin.name.clone()).collect();
        for mut neighbour in self.attachments_numbered(family, &neighbours)? {
            let key = row_key(family, neighbour.id.number);
            let origin = &mut neighbour.origin;
            let mut around = self.surroundings(key)?.unwrap_or_default();
            around.erase_words_about_forgotten(origin.source, &names);
            origin.take_words_from(&around);
            let sql = "UPDATE attachments SET words = ?, reply = ? WHERE key = ?";
            self.execute(sql, params![origin.words, origin.reply, key])?;
            self.replace_search_texts(key, &around)?;
        }
        for member in &members {
            self.erase_names_from_prompts(member.key, &member.title, &names)?;
            self.reopen_index_lines(member.key, &neighbours)?;
        }
        self.erase_logged_indexes(family, &neighbours)
    }

    /// Erases file names from a conversation's title, and from the first words of its turns.
    fn erase_names_from_prompts(
        &self,
        key: ConversationKey,
        title: &str,
        names: &[String],
    ) -> Result<()> {
        let sql = "UPDATE conversations SET title = ? WHERE key = ?";
        self.execute(sql, params![without_names(title, names), key.0])?;
        for mut turn in self.turn_words(key)? {
            let words = without_names(&turn.words, names);
            if words != turn.words {
                turn.words = words;
                self.save_turn_words(key, &turn)?;
            }
        }
        Ok(())
    }

    /// Takes some lines out of a conversation's indexes. The next request writes them anew.
    fn reopen_index_lines(&self, key: ConversationKey, ids: &IdSet) -> Result<()> {
        let sql = "SELECT compaction FROM compactions WHERE conversation = ?";
        for mut compaction in self.all(sql, [key.0], |row| from_json::<Compaction>(row, 0))? {
            if let Some(index) = &mut compaction.index
                && index.lines.iter().any(|(id, _)| ids.contains(*id))
            {
                index.lines.retain(|(id, _)| !ids.contains(*id));
                index.is_incomplete = true;
                self.save_compaction(key, &compaction)?;
            }
        }
        Ok(())
    }
}
