//! What happened to requests: sizes, totals, notices and the limits that refusals taught. Never any content.

use cam_api::{LearnedLimit, Notice, NoticeKind, RequestSize, Stats};
use cam_core::limits::Limit;
use rusqlite::params;

use crate::{Db, Result, from_json, to_json, unsigned};

/// A conversation keeps so many of its latest requests.
const KEPT_REQUESTS: u32 = 200;
/// A limit may be raised, and finding out costs one refused request.
const LIMIT_LIFETIME_MS: u64 = 7 * 24 * 3600 * 1000;

/// One request that the provider accepted.
pub struct Accepted {
    pub size: RequestSize,
    pub is_turn: bool,
    pub stats: Stats,
}

impl Db<'_> {
    pub fn add_request(
        &self,
        conversation: i64,
        Accepted {
            size,
            is_turn,
            stats,
        }: Accepted,
    ) -> Result<()> {
        let mut total = self.stats(Some(conversation))?;
        total += stats;
        self.run(
            "INSERT OR REPLACE INTO totals VALUES (?, ?)",
            params![conversation, to_json(&total)],
        )?;
        if is_turn {
            let row = params![
                conversation,
                size.at as i64,
                size.turn,
                size.bytes_in as i64,
                size.bytes_out as i64,
                size.sent,
                size.left_out
            ];
            self.run("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
        }
        if total.requests % u64::from(KEPT_REQUESTS) == 0 {
            let sql = "DELETE FROM requests WHERE rowid IN (SELECT rowid FROM requests WHERE conversation = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            self.run(sql, params![conversation, KEPT_REQUESTS])?;
        }
        Ok(())
    }

    /// The latest, oldest first.
    pub fn requests(&self, conversation: i64, most: Option<u32>) -> Result<Vec<RequestSize>> {
        let sql = "SELECT at, turn, bytes_in, bytes_out, sent, left_out FROM requests WHERE conversation = ? ORDER BY rowid DESC LIMIT ?";
        let mut sizes = self.all(
            sql,
            params![conversation, most.unwrap_or(KEPT_REQUESTS)],
            |row| {
                let (at, bytes_in, bytes_out) =
                    (unsigned(row, 0)?, unsigned(row, 2)?, unsigned(row, 3)?);
                Ok(RequestSize {
                    at,
                    turn: row.get(1)?,
                    bytes_in,
                    bytes_out,
                    sent: row.get(4)?,
                    left_out: row.get(5)?,
                })
            },
        )?;
        sizes.reverse();
        Ok(sizes)
    }

    pub fn stats(&self, conversation: Option<i64>) -> Result<Stats> {
        let keys = conversation.map_or([0, i64::MAX], |key| [key, key]);
        let mut total = Stats::default();
        self.all(
            "SELECT stats FROM totals WHERE conversation BETWEEN ? AND ?",
            keys,
            |row| from_json(row, 0).map(|stats| total += stats),
        )?;
        Ok(total)
    }

    /// It replaces the last one of its kind.
    pub fn add_notice(
        &self,
        conversation: i64,
        kind: NoticeKind,
        detail: &str,
        now: u64,
    ) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO notices VALUES (?, ?, ?, ?)",
            params![conversation, to_json(&kind), now as i64, detail],
        )
        .map(drop)
    }

    pub fn notices(&self, conversation: i64) -> Result<Vec<Notice>> {
        let sql = "SELECT at, kind, detail FROM notices WHERE conversation = ? ORDER BY at";
        self.all(sql, [conversation], |row| {
            Ok(Notice {
                at: unsigned(row, 0)?,
                kind: from_json(row, 1)?,
                detail: row.get(2)?,
            })
        })
    }

    pub fn learn_limit(
        &self,
        upstream: &str,
        model: &str,
        limit: Limit,
        value: u64,
        now: u64,
    ) -> Result<()> {
        let row = params![
            upstream,
            model,
            limit.name(),
            value as i64,
            (now + LIMIT_LIFETIME_MS) as i64
        ];
        self.run("INSERT OR REPLACE INTO limits VALUES (?, ?, ?, ?, ?)", row)
            .map(drop)
    }

    pub fn limits(&self, now: u64) -> Result<Vec<LearnedLimit>> {
        self.all(
            "SELECT upstream, model, name, value, expires FROM limits WHERE expires > ?",
            [now as i64],
            |row| {
                Ok(LearnedLimit {
                    upstream: row.get(0)?,
                    model: row.get(1)?,
                    limit: row.get(2)?,
                    value: unsigned(row, 3)?,
                    expires: unsigned(row, 4)?,
                })
            },
        )
    }

    pub fn reset_limits(&self) -> Result<()> {
        self.run("DELETE FROM limits", []).map(drop)
    }
}
