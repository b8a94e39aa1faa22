//! The tables `requests`, `notices`, `limits` and `endpoints`. They say what happened to
//! requests, and hold no content.

use cam_api::{LearnedLimit, Notice, NoticeKind, RequestSize, Stats};
use cam_core::{
    Phrase,
    keys::ConversationKey,
    profiles::Limit,
    state::EndpointRecord,
    storage::{JournalRows, Result},
    units::Timestamp,
};
use rusqlite::params;

use crate::rows::{Rows, from_json, read_phrase, to_json, unsigned};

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

    /// Returns a conversation's notices, oldest first.
    pub fn notices(&self, conversation: ConversationKey) -> Result<Vec<Notice>> {
        let sql = "SELECT at, kind, detail FROM notices WHERE conversation = ? ORDER BY at";
        self.all(sql, [conversation.0], |row| {
            Ok(Notice {
                at: unsigned(row, 0)?,
                kind: from_json(row, 1)?,
                detail: read_phrase(row.get(2)?),
            })
        })
    }

    /// Deletes a conversation's notice of one kind.
    pub fn delete_notice(&self, conversation: ConversationKey, kind: NoticeKind) -> Result<()> {
        let sql = "DELETE FROM notices WHERE conversation = ? AND kind = ?";
        self.execute(sql, params![conversation.0, to_json(&kind)])?;
        Ok(())
    }

    /// Returns every learned limit that has not expired: the confirmed ones, and then the guesses.
    pub fn all_learned_limits(&self, now: Timestamp) -> Result<Vec<LearnedLimit>> {
        let mut limits = self.confirmed_limits(now)?;
        for guess in self.guessed_limits(now)? {
            let covers_it = |other: &LearnedLimit| {
                other.conversation.is_none()
                    && other.upstream == guess.upstream
                    && other.model == guess.model
                    && other.limit == guess.limit
                    && other.value <= guess.value
            };
            if !limits.iter().any(covers_it) {
                limits.push(guess);
            }
        }
        Ok(limits)
    }

    fn guessed_limits(&self, now: Timestamp) -> Result<Vec<LearnedLimit>> {
        let sql = "SELECT upstream, model, record FROM endpoints";
        let records: Vec<(String, String, EndpointRecord)> = self.all(sql, [], |row| {
            Ok((row.get(0)?, row.get(1)?, from_json(row, 2)?))
        })?;
        let mut limits = Vec::new();
        for (upstream, model, record) in records {
            for guess in record.guesses.iter().filter(|guess| guess.expires > now) {
                let sql = "SELECT id FROM conversations WHERE key = ?";
                let id: Option<String> = self.first(sql, [guess.conversation], |row| row.get(0))?;
                let Some(id) = id else { continue };
                limits.extend(guess.limits.iter().map(|(limit, &value)| LearnedLimit {
                    upstream: upstream.clone(),
                    model: model.clone(),
                    limit: limit.name().to_owned(),
                    value,
                    expires: guess.expires.0,
                    conversation: Some(id.clone()),
                }));
            }
        }
        Ok(limits)
    }

    fn confirmed_limits(&self, now: Timestamp) -> Result<Vec<LearnedLimit>> {
        let sql = "SELECT upstream, model, name, value, expires FROM limits WHERE expires > ?";
        self.all(sql, [now.0 as i64], |row| {
            Ok(LearnedLimit {
                upstream: row.get(0)?,
                model: row.get(1)?,
                limit: row.get(2)?,
                value: unsigned(row, 3)?,
                expires: unsigned(row, 4)?,
                conversation: None,
            })
        })
    }

    /// Deletes every learned limit, and all else that was learned of endpoints.
    pub fn reset_learned_limits(&self) -> Result<()> {
        self.execute("DELETE FROM limits", [])?;
        self.execute("DELETE FROM endpoints", [])?;
        Ok(())
    }
}

impl JournalRows for Rows<'_> {
    fn add_stats(&self, conversation: ConversationKey, stats: Stats, now: Timestamp) -> Result<()> {
        self.add_usage(conversation, &stats, now)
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
        // Old requests are dropped in batches, which spares most requests the work.
        let sql = "SELECT 1 FROM requests WHERE conversation = ? LIMIT 1 OFFSET ?";
        if self.exists(sql, params![conversation.0, 2 * KEPT_REQUESTS])? {
            let sql = "DELETE FROM requests WHERE rowid IN
                (SELECT rowid FROM requests WHERE conversation = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            self.execute(sql, params![conversation.0, KEPT_REQUESTS])?;
        }
        Ok(())
    }

    fn add_notice(
        &self,
        conversation: ConversationKey,
        kind: NoticeKind,
        detail: &Phrase,
        now: Timestamp,
    ) -> Result<()> {
        let row = params![
            conversation.0,
            to_json(&kind),
            now.0 as i64,
            to_json(detail)
        ];
        self.execute("INSERT OR REPLACE INTO notices VALUES (?, ?, ?, ?)", row)?;
        Ok(())
    }

    fn endpoint_record(&self, upstream: &str, model: &str) -> Result<EndpointRecord> {
        let sql = "SELECT record FROM endpoints WHERE upstream = ? AND model = ?";
        let record = self.first(sql, [upstream, model], |row| from_json(row, 0))?;
        Ok(record.unwrap_or_default())
    }

    fn save_endpoint_record(
        &self,
        upstream: &str,
        model: &str,
        record: &EndpointRecord,
    ) -> Result<()> {
        let row = params![upstream, model, to_json(record)];
        self.execute("INSERT OR REPLACE INTO endpoints VALUES (?, ?, ?)", row)?;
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
