//! Chooses the idle families that expire.

use std::time::Duration;

use cam_core::{
    keys::{ConversationKey, FamilyKey},
    storage::Result,
    trusted_clock::TrustedClock,
    units::{ByteSize, Timestamp},
};
use rusqlite::params;

use crate::{
    database::Sqlite,
    forget::{Cause, Deleted, Deleter},
    rows::{Rows, unsigned},
};

/// A family is not idle before this, however full the store is.
const MIN_IDLE: Duration = Duration::from_secs(24 * 3600);
/// This query gives the families that have a pin.
const PINNED_FAMILIES: &str = "SELECT family FROM conversations
    WHERE listed AND owner IS NULL AND json_array_length(selection, '$.pinned') > 0";

/// When idle families expire. A limit that is `None` is off.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    /// For how long an idle family is kept.
    pub max_idle: Option<Duration>,
    /// How much the files may take in all.
    pub max_size: Option<ByteSize>,
}

impl Sqlite {
    /// Notes a reading of the clock, and returns the latest time that can be believed.
    pub(crate) fn trusted_time(&self, now: Timestamp) -> Result<Timestamp> {
        self.write(|rows| {
            let stored = rows.first("SELECT trusted, doubted FROM clock", [], |row| {
                let doubted: Option<i64> = row.get(1)?;
                Ok(TrustedClock {
                    trusted: Timestamp(unsigned(row, 0)?),
                    doubted: doubted.map(|time| Timestamp(time as u64)),
                })
            })?;
            let clock = stored.expect("the clock has a row").after_reading(now);
            let doubted = clock.doubted.map(|time| time.0 as i64);
            let sql = "UPDATE clock SET trusted = ?, doubted = ?";
            rows.execute(sql, params![clock.trusted.0 as i64, doubted])?;
            Ok(clock.trusted)
        })
    }

    /// Deletes the rows of whole idle families, oldest first, and never of one with a pin.
    pub fn expire(&self, retention: Retention, now: Timestamp) -> Result<Deleted> {
        let mut deleted = Deleted::default();
        let mut may_be_over = true;
        for (family, updated) in self.read(|rows| rows.idle_families(None, now))? {
            let is_too_old = retention
                .max_idle
                .is_some_and(|max_idle| updated.plus(max_idle) <= now);
            if !is_too_old {
                may_be_over = may_be_over && self.is_over(retention.max_size)?;
                if !may_be_over {
                    continue;
                }
            }
            self.write(|rows| {
                // The user may have resumed it or pinned something meanwhile.
                if rows.idle_families(Some(family), now)?.is_empty() {
                    return Ok(());
                }
                Deleter::new(rows, Cause::Expiry, &mut deleted).delete_family(family)
            })?;
        }
        Ok(deleted)
    }

    /// Starred files and families with a pin cannot expire, so they count for half of the limit at
    /// most. Otherwise enough pins would make all the rest expire after a day.
    fn is_over(&self, max_size: Option<ByteSize>) -> Result<bool> {
        let Some(ByteSize(max_size)) = max_size else {
            return Ok(false);
        };
        let sql = format!(
            "SELECT coalesce(sum(bytes), 0), coalesce(sum(bytes) FILTER (WHERE digest IN (
                SELECT digest FROM attachments WHERE key >> 32 IN ({PINNED_FAMILIES})
                UNION ALL SELECT digest FROM library
                UNION ALL SELECT digest FROM copies WHERE attachment >> 32 IN ({PINNED_FAMILIES}))), 0)
            FROM contents"
        );
        let sizes = self
            .read(|rows| rows.first(&sql, [], |row| Ok((unsigned(row, 0)?, unsigned(row, 1)?))))?;
        let (total, pinned) = sizes.unwrap_or_default();
        Ok(total - pinned + pinned.min(max_size / 2) > max_size)
    }
}

impl Rows<'_> {
    /// Notes that the user has changed something in a conversation. That counts as a use for its
    /// expiry, but not for the order of conversations or their idle time.
    pub fn mark_changed(&self, key: ConversationKey, now: Timestamp) -> Result<()> {
        let sql = "UPDATE conversations SET selection = json_set(selection, '$.last_change', ?) WHERE key = ?";
        self.execute(sql, [now.0 as i64, key.0])?;
        Ok(())
    }

    /// Returns the families that may expire, each with its last use or its import. Those that were
    /// only imported come first, and otherwise the longest unused. One that has a star and no turns
    /// has expired already.
    fn idle_families(
        &self,
        only: Option<FamilyKey>,
        now: Timestamp,
    ) -> Result<Vec<(FamilyKey, Timestamp)>> {
        let sql = "SELECT family, max(max(used, imported))
            FROM (SELECT *, max(updated, coalesce(selection ->> 'last_change', 0)) AS used FROM conversations)
            WHERE listed AND family BETWEEN ? AND ? GROUP BY family
            HAVING max(used) < ? AND NOT max(owner IS NULL AND json_array_length(selection, '$.pinned') > 0)
                AND (max(turns) > 0 OR NOT EXISTS
                    (SELECT 1 FROM library WHERE attachment BETWEEN family << 32 AND (family << 32) + 0xffffffff))
            ORDER BY min(imported > used) DESC, max(used)";
        let (first, last) = only.map_or((0, i64::MAX), |family| (family.0, family.0));
        self.all(sql, [first, last, now.minus(MIN_IDLE).0 as i64], |row| {
            Ok((FamilyKey(row.get(0)?), Timestamp(unsigned(row, 1)?)))
        })
    }
}
