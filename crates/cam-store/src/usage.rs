//! The table `usage`, which has the figures of requests by their time.

use std::time::Duration;

use cam_api::Stats;
use cam_core::{keys::ConversationKey, storage::Result, units::Timestamp};
use rusqlite::{Row, params};

use crate::{
    log::keys_as_json,
    rows::{Rows, unsigned},
};

/// Requests keep their own rows for this long, and are then added up by the quarter of an hour.
const EXACT_FOR: Duration = Duration::from_secs(2 * 24 * 3600);
/// The days of every time zone begin with a quarter of an hour.
const QUARTER_HOUR_MS: i64 = 15 * 60 * 1000;

/// The figures of a group of rows, in the order of the table's columns. A provider's count may be
/// any number, and `total` cannot overflow.
const TOTALS: &str = "total(requests), total(bytes_in), total(bytes_out), total(input_tokens),
    total(cache_read_tokens), total(cache_write_tokens), total(cost), total(tokens_saved),
    total(direct_cost), total(thinking_dropped)";
/// Picks the rows of a [`UsageFilter`].
const FILTER: &str = "time >= ?2 AND conversation IN (SELECT value FROM json_each(?1))";
const FILTER_OF_ALL: &str = "time >= ?2 AND ?1 IS NULL";

/// Which requests count.
#[derive(Debug, Clone, Copy, Default)]
pub struct UsageFilter<'a> {
    /// The conversations. Without a list, all count.
    pub conversations: Option<&'a [ConversationKey]>,
    /// The time from which they count.
    pub since: Timestamp,
}

impl Rows<'_> {
    pub(crate) fn add_usage(
        &self,
        conversation: ConversationKey,
        stats: &Stats,
        now: Timestamp,
    ) -> Result<()> {
        let count = |number: u64| number.min(i64::MAX as u64) as i64;
        let row = params![
            conversation.0,
            now.0 as i64,
            count(stats.requests),
            count(stats.bytes_in),
            count(stats.bytes_out),
            count(stats.input_tokens),
            count(stats.cache_read_tokens),
            count(stats.cache_write_tokens),
            stats.cost,
            stats.estimated_tokens_saved,
            stats.estimated_direct_cost,
            count(stats.thinking_dropped),
        ];
        self.execute(
            "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            row,
        )?;
        Ok(())
    }

    /// Returns the totals of some requests.
    pub fn stats(&self, filter: UsageFilter<'_>) -> Result<Stats> {
        let groups = self.grouped(filter, "0", "", |_| Ok(()))?;
        let mut totals = groups.into_iter().map(|((), stats)| stats);
        Ok(totals.next().unwrap_or_default())
    }

    /// Returns the totals of each day in the machine's time zone, oldest first.
    pub fn stats_by_day(&self, filter: UsageFilter<'_>) -> Result<Vec<(String, Stats)>> {
        let day = "date(time / 1000, 'unixepoch', 'localtime')";
        self.grouped(filter, day, "GROUP BY 1 ORDER BY 1", |row| row.get(0))
    }

    /// Returns the totals of each conversation together with its children, latest first.
    pub fn stats_by_conversation(
        &self,
        filter: UsageFilter<'_>,
    ) -> Result<Vec<(ConversationKey, Stats)>> {
        let owner = "(SELECT coalesce(owner, key) FROM conversations WHERE key = conversation)";
        self.grouped(filter, owner, "GROUP BY 1 ORDER BY max(time) DESC", |row| {
            row.get(0).map(ConversationKey)
        })
    }

    fn grouped<Group>(
        &self,
        filter: UsageFilter<'_>,
        group: &str,
        clauses: &str,
        read_group: impl Fn(&Row<'_>) -> rusqlite::Result<Group>,
    ) -> Result<Vec<(Group, Stats)>> {
        let condition = match filter.conversations {
            Some(_) => FILTER,
            None => FILTER_OF_ALL,
        };
        let sql = format!("SELECT {group}, {TOTALS} FROM usage WHERE {condition} {clauses}");
        let values = params![keys_as_json(filter.conversations), filter.since.0 as i64];
        self.all(&sql, values, |row| {
            Ok((read_group(row)?, read_totals(row)?))
        })
    }

    /// Adds up the rows of old requests, so that the table grows with the time spent and not with
    /// the number of requests.
    pub(crate) fn condense_usage(&self, now: Timestamp) -> Result<()> {
        let end = now.minus(EXACT_FOR).0 as i64 / QUARTER_HOUR_MS * QUARTER_HOUR_MS;
        let sql = format!(
            "INSERT INTO usage SELECT conversation, time / ?2 * ?2, {TOTALS} FROM usage
            WHERE time < ?1 AND time % ?2 != 0 GROUP BY 1, 2"
        );
        self.execute(&sql, [end, QUARTER_HOUR_MS])?;
        let sql = "DELETE FROM usage WHERE time < ?1 AND time % ?2 != 0";
        self.execute(sql, [end, QUARTER_HOUR_MS])?;
        Ok(())
    }

    /// Returns how many attachments are stored.
    pub fn attachment_count(&self) -> Result<u64> {
        let sql = "SELECT (SELECT count(*) FROM attachments) - (SELECT count(*) FROM loans)";
        Ok(self.first(sql, [], |row| unsigned(row, 0))?.unwrap_or(0))
    }

    /// Returns the size of the stored files and of the database.
    pub fn disk_bytes(&self) -> Result<u64> {
        let sql = "SELECT (SELECT coalesce(sum(bytes), 0) FROM contents) + page_count * page_size
            FROM pragma_page_count, pragma_page_size";
        Ok(self.first(sql, [], |row| unsigned(row, 0))?.unwrap_or(0))
    }
}

/// Reads the columns of [`TOTALS`], which follow that of the group.
fn read_totals(row: &Row<'_>) -> rusqlite::Result<Stats> {
    let total = |column| row.get::<_, f64>(column);
    Ok(Stats {
        requests: total(1)? as u64,
        bytes_in: total(2)? as u64,
        bytes_out: total(3)? as u64,
        input_tokens: total(4)? as u64,
        cache_read_tokens: total(5)? as u64,
        cache_write_tokens: total(6)? as u64,
        cost: total(7)?,
        estimated_tokens_saved: total(8)? as i64,
        estimated_direct_cost: total(9)?,
        thinking_dropped: total(10)? as u64,
    })
}
