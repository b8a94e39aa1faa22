//! The tables `states`, `occurrences`, `compactions` and `turns`.

use cam_api::Turn;
use cam_core::{
    hash::{Digest, Fingerprint},
    keys::{ConversationKey, PlaceKey, SummaryKey},
    request::Position,
    state::{
        Compaction, Conversation, ConversationState, LastAccepted, OccurrenceRecord, Planned,
        Progress, RecordKey,
    },
    storage::{Result, StateRows},
    units::{Revision, Tokens},
};
use rusqlite::{Params, Row, params};

use crate::rows::{Rows, from_json, from_name, optional_id, to_json, to_name, unsigned};

fn read_record(row: &Row<'_>) -> rusqlite::Result<OccurrenceRecord> {
    Ok(OccurrenceRecord {
        key: RecordKey {
            place: PlaceKey(unsigned(row, 0)?),
            fingerprint: Fingerprint(row.get(1)?),
        },
        digest: row.get::<_, Option<_>>(2)?.map(Digest),
        id: optional_id(row, 3)?,
        kind: from_name(row, 4)?,
        turn: row.get(5)?,
        seen: Revision(unsigned(row, 6)?),
        presence: from_name(row, 7)?,
        position: Position {
            message: row.get::<_, u32>(8)? as usize,
            block: row.get::<_, Option<u32>>(9)?.map(|block| block as usize),
        },
        tokens_before: Tokens(unsigned(row, 10)?),
        decision: from_json(row, 11)?,
    })
}

impl Rows<'_> {
    fn select_records(&self, rest: &str, params: impl Params) -> Result<Vec<OccurrenceRecord>> {
        let sql = format!(
            "SELECT place, fingerprint, digest, attachment, kind, turn, seen, presence, message, block,
                tokens_before, decision FROM occurrences {rest} ORDER BY rowid"
        );
        self.all(&sql, params, read_record)
    }
}

impl StateRows for Rows<'_> {
    fn state(&self, key: ConversationKey) -> Result<Option<ConversationState>> {
        let sql = "SELECT progress, planned, last_accepted FROM states WHERE conversation = ?";
        self.first(sql, [key.0], |row| {
            Ok(ConversationState {
                progress: from_json(row, 0)?,
                planned: from_json(row, 1)?,
                last_accepted: from_json(row, 2)?,
            })
        })
    }

    fn save_progress(&self, conversation: &Conversation, progress: &Progress) -> Result<()> {
        let key = conversation.key.0;
        let sql = "INSERT INTO states (conversation, progress) VALUES (?, ?)
            ON CONFLICT DO UPDATE SET progress = excluded.progress";
        self.execute(sql, params![key, to_json(progress)])?;
        let attachments = progress.attachments.without(&conversation.forgotten).len();
        let sql = "UPDATE conversations SET turns = ?1, attachments = ?2 WHERE key = ?3 AND (turns, attachments) != (?1, ?2)";
        self.execute(sql, params![progress.turn, attachments, key])?;
        Ok(())
    }

    fn save_planned(&self, key: ConversationKey, planned: &Planned) -> Result<()> {
        self.execute(
            "UPDATE states SET planned = ? WHERE conversation = ?",
            params![to_json(planned), key.0],
        )?;
        Ok(())
    }

    fn save_last_accepted(&self, key: ConversationKey, last: &LastAccepted) -> Result<()> {
        self.execute(
            "UPDATE states SET last_accepted = ? WHERE conversation = ?",
            params![to_json(last), key.0],
        )?;
        Ok(())
    }

    fn present_records(&self, key: ConversationKey) -> Result<Vec<OccurrenceRecord>> {
        self.select_records(
            "INDEXED BY present_occurrences WHERE conversation = ? AND presence != 'absent'",
            [key.0],
        )
    }

    fn absent_records_at(
        &self,
        key: ConversationKey,
        place: PlaceKey,
    ) -> Result<Vec<OccurrenceRecord>> {
        self.select_records(
            "WHERE conversation = ? AND place = ? AND presence = 'absent'",
            [key.0, place.0 as i64],
        )
    }

    fn all_records(&self, key: ConversationKey) -> Result<Vec<OccurrenceRecord>> {
        self.select_records("WHERE conversation = ?", [key.0])
    }

    fn save_record(&self, key: ConversationKey, record: &OccurrenceRecord) -> Result<()> {
        self.execute(
            "INSERT INTO occurrences VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)
             ON CONFLICT DO UPDATE SET digest = ?4, attachment = ?5, kind = ?6, turn = ?7, seen = ?8,
                presence = ?9, message = ?10, block = ?11, tokens_before = ?12",
            params![
                key.0,
                record.key.place.0 as i64,
                record.key.fingerprint.0,
                record.digest.map(|digest| digest.0),
                record.id.map(String::from),
                to_name(&record.kind),
                record.turn,
                record.seen.0 as i64,
                to_name(&record.presence),
                record.position.message as i64,
                record.position.block.map(|block| block as i64),
                record.tokens_before.0 as i64,
                record.decision.as_ref().map(to_json),
            ],
        )?;
        Ok(())
    }

    fn save_decision(&self, key: ConversationKey, record: &OccurrenceRecord) -> Result<()> {
        let sql = "UPDATE occurrences SET decision = ? WHERE conversation = ? AND place = ? AND fingerprint = ?";
        let decision = record.decision.as_ref().map(to_json);
        self.execute(
            sql,
            params![
                decision,
                key.0,
                record.key.place.0 as i64,
                record.key.fingerprint.0
            ],
        )?;
        Ok(())
    }

    fn delete_record(&self, key: ConversationKey, record: RecordKey) -> Result<()> {
        let sql =
            "DELETE FROM occurrences WHERE conversation = ? AND place = ? AND fingerprint = ?";
        self.execute(
            sql,
            params![key.0, record.place.0 as i64, record.fingerprint.0],
        )?;
        Ok(())
    }

    fn compaction(&self, key: ConversationKey, summary: SummaryKey) -> Result<Option<Compaction>> {
        let sql = "SELECT compaction FROM compactions WHERE conversation = ? AND summary = ?";
        self.first(sql, [key.0, summary.0 as i64], |row| from_json(row, 0))
    }

    fn save_compaction(&self, key: ConversationKey, compaction: &Compaction) -> Result<()> {
        let row = params![key.0, compaction.summary.0 as i64, to_json(compaction)];
        self.execute("INSERT OR REPLACE INTO compactions VALUES (?, ?, ?)", row)?;
        Ok(())
    }

    fn turn_words(&self, key: ConversationKey) -> Result<Vec<Turn>> {
        let sql = "SELECT number, words FROM turns WHERE conversation = ? ORDER BY number";
        self.all(sql, [key.0], |row| {
            Ok(Turn {
                number: row.get(0)?,
                words: row.get(1)?,
            })
        })
    }

    fn save_turn_words(&self, key: ConversationKey, turn: &Turn) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO turns VALUES (?, ?, ?)",
            params![key.0, turn.number, turn.words],
        )?;
        Ok(())
    }
}
