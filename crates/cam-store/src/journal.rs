//! The tables `requests`, `totals`, `notices` and `limits`. They say what happened to requests, and
//! hold no content.

use cam_api::{LearnedLimit, Notice, NoticeKind, RequestSize, Stats};
use cam_core::{
    keys::ConversationKey,
    profiles::Limit,
    storage::{JournalRows, Result},
    units::Timestamp,
};
use rusqlite::params;

use crate::rows::{Rows, from_json, to_json, unsigned};

/// How many of a conversation's latest requests are kept.
pub const KEPT_REQUESTS: u32 = 200;

impl Rows<'_> {
    /// Returns the sizes of a conversation's latest requests, oldest first.
    pub fn request_sizes(
        &self,
        conversation: ConversationKey,
        count: u32,
    ) -> Result<Vec<RequestSize>> {
        let sql = "SELECT at, turn, bytes_in, bytes_out, sent, left_out FROM requests
            WHERE conversation = ? ORDER BY rowid DESC LIMIT ?";
        let mut sizes = self.all(sql, params![conversation.0, count], |row| {
            Ok(RequestSize {
                at: unsigned(row, 0)?,
                turn: row.get(1)?,
                bytes_in: unsigned(row, 2)?,
                bytes_out: unsigned(row, 3)?,
                sent: row.get(4)?,
                left_out: row.get(5)?,
            })
        })?;
        sizes.reverse();
        Ok(sizes)
    }

    /// Returns one conversation's totals.
    pub fn stats(&self, conversation: ConversationKey) -> Result<Stats> {
        let sql = "SELECT stats FROM totals WHERE conversation = ?";
        Ok(self
            .first(sql, [conversation.0], |row| from_json(row, 0))?
            .unwrap_or_default())
    }

    /// Returns the totals of all conversations together.
    pub fn all_stats(&self) -> Result<Stats> {
        let mut total = Stats::default();
        for stats in self.all("SELECT stats FROM totals", [], |row| from_json(row, 0))? {
            total += stats;
        }
        Ok(total)
    }

    /// Returns a conversation's notices, oldest first.
    pub fn notices(&self, conversation: ConversationKey) -> Result<Vec<Notice>> {
        let sql = "SELECT at, kind, detail FROM notices WHERE conversation = ? ORDER BY at";
        self.all(sql, [conversation.0], |row| {
            Ok(Notice {
                at: unsigned(row, 0)?,
                kind: from_json(row, 1)?,
                detail: row.get(2)?,
            })
        })
    }

    /// Returns every learned limit that has not expired.
    pub fn all_learned_limits(&self, now: Timestamp) -> Result<Vec<LearnedLimit>> {
        let sql = "SELECT upstream, model, name, value, expires FROM limits WHERE expires > ?";
        self.all(sql, [now.0 as i64], |row| {
            Ok(LearnedLimit {
                upstream: row.get(0)?,
                model: row.get(1)?,
                limit: row.get(2)?,
                value: unsigned(row, 3)?,
                expires: unsigned(row, 4)?,
            })
        })
    }

    /// Deletes every learned limit.
    pub fn reset_learned_limits(&self) -> Result<()> {
        self.execute("DELETE FROM limits", [])?;
        Ok(())
    }
}

impl JournalRows for Rows<'_> {
    fn add_stats(&self, conversation: ConversationKey, stats: Stats) -> Result<()> {
        let mut total = self.stats(conversation)?;
        total += stats;
        self.execute(
            "INSERT OR REPLACE INTO totals VALUES (?, ?)",
            params![conversation.0, to_json(&total)],
        )?;
        // Old requests are dropped in batches, which spares most requests the work.
        if total.requests.is_multiple_of(KEPT_REQUESTS.into()) {
            let sql = "DELETE FROM requests WHERE rowid IN
                (SELECT rowid FROM requests WHERE conversation = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            self.execute(sql, params![conversation.0, KEPT_REQUESTS])?;
        }
        Ok(())
    }

    fn add_request_size(&self, conversation: ConversationKey, size: &RequestSize) -> Result<()> {
        let row = params![
            conversation.0,
            size.at as i64,
            size.turn,
            size.bytes_in as i64,
            size.bytes_out as i64,
            size.sent,
            size.left_out,
        ];
        self.execute("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
        Ok(())
    }

    fn add_notice(
        &self,
        conversation: ConversationKey,
        kind: NoticeKind,
        detail: &str,
        now: Timestamp,
    ) -> Result<()> {
        let row = params![conversation.0, to_json(&kind), now.0 as i64, detail];
        self.execute("INSERT OR REPLACE INTO notices VALUES (?, ?, ?, ?)", row)?;
        Ok(())
    }

    fn learned_limits(
        &self,
        upstream: &str,
        model: &str,
        now: Timestamp,
    ) -> Result<Vec<(Limit, u64)>> {
        let sql = "SELECT name, value FROM limits WHERE upstream = ? AND model = ? AND expires > ?";
        let limits = self.all(sql, params![upstream, model, now.0 as i64], |row| {
            let limit = Limit::named(row.get_ref(0)?.as_str()?);
            Ok(limit.zip(Some(unsigned(row, 1)?)))
        })?;
        Ok(limits.into_iter().flatten().collect())
    }

    fn learn_limit(
        &self,
        upstream: &str,
        model: &str,
        (limit, value): (Limit, u64),
        expires: Timestamp,
    ) -> Result<()> {
        let row = params![
            upstream,
            model,
            limit.name(),
            value as i64,
            expires.0 as i64
        ];
        self.execute("INSERT OR REPLACE INTO limits VALUES (?, ?, ?, ?, ?)", row)?;
        Ok(())
    }
}
