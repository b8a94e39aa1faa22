//! Deletes: what the user forgets, what expires, and what a crash left behind. Only a family's counter outlives it.

use std::{
    collections::BTreeSet,
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use cam_api::AttachmentId;
use cam_core::{catalog::Selection, hash::Digest};
use rusqlite::params;

use crate::{
    Conversation, Db, Result, SAVED, Store,
    attachments::{digest, key_of, keys_of},
    blobs::ignore_missing,
    to_json,
};

/// A family is not idle before this, however full the store is.
const IDLE_MS: u64 = 24 * 3600 * 1000;
/// Younger files may belong to another engine that is still draining.
const LEFT_BEHIND: Duration = Duration::from_secs(15 * 60);
const SAVED_LIFETIME: Duration = Duration::from_secs(24 * 3600);

impl Store {
    /// Returns how many attachments were deleted, as do the others.
    pub fn forget_attachments(&self, family: i64, ids: &BTreeSet<AttachmentId>) -> Result<u32> {
        self.forget(|db, freed| {
            db.delete_attachments(family, ids, freed)
                .map(|count| (count, vec![family]))
        })
    }

    /// With its side chats and subagents. What the rest of its family also has, stays.
    pub fn forget_conversation(&self, conversation: &Conversation) -> Result<u32> {
        self.forget(|db, freed| {
            let keys: Vec<_> = db
                .children(conversation)?
                .iter()
                .chain([conversation])
                .map(|gone| gone.key)
                .collect();
            Ok((
                db.delete_conversations(conversation.family, Some(&keys), freed)?,
                vec![conversation.family],
            ))
        })
    }

    pub fn forget_all(&self) -> Result<u32> {
        let count = self.forget_families(|db| {
            db.reset_limits()
                .and_then(|()| db.all("SELECT key FROM families", [], |row| row.get(0)))
        })?;
        self.sweep(Duration::ZERO).map(|()| count)
    }

    /// Removes whole idle families, oldest first, and never one with a pin.
    pub fn expire(&self, max_age_ms: Option<u64>, max_bytes: Option<u64>, now: u64) -> Result<u32> {
        let idle = |db: &Db<'_>, families: [i64; 2]| {
            let sql = "SELECT family, max(updated) AS latest FROM conversations WHERE listed AND family BETWEEN ? AND ?
                GROUP BY family HAVING latest < ? AND max(owner IS NULL AND json_array_length(selection, '$.pinned') > 0) = 0
                ORDER BY latest";
            let before = now.saturating_sub(IDLE_MS) as i64;
            db.all(sql, [families[0], families[1], before], |row| {
                Ok((row.get::<_, i64>(0)?, crate::unsigned(row, 1)?))
            })
        };
        let bytes = |db: &Db<'_>| {
            db.one("SELECT total(bytes) FROM contents", [], |row| {
                row.get::<_, f64>(0)
            })
        };
        let mut count = 0;
        for (family, updated) in self.read(|db| idle(db, [0, i64::MAX]))? {
            if max_age_ms.is_none_or(|age| now - updated < age)
                && self.read(bytes)? <= Some(max_bytes.unwrap_or(u64::MAX) as f64)
            {
                break;
            }
            // The user may have resumed it or pinned something meanwhile.
            count += self.forget_families(|db| {
                Ok(idle(db, [family; 2])?.iter().map(|idle| idle.0).collect())
            })?;
        }
        // Another program that was reading may have kept an earlier forgetting from doing this.
        self.empty_log()?;
        self.sweep(LEFT_BEHIND).map(|()| count)
    }

    fn forget_families(&self, families: impl FnOnce(&Db<'_>) -> Result<Vec<i64>>) -> Result<u32> {
        self.forget(|db, freed| {
            let families = families(db)?;
            Ok((
                families
                    .iter()
                    .map(|&family| db.delete_conversations(family, None, freed))
                    .sum::<Result<u32>>()?,
                families,
            ))
        })
    }

    /// Rows go first, so that a crash leaves at worst a file for the sweep.
    fn forget(
        &self,
        delete: impl FnOnce(&Db<'_>, &mut Vec<Digest>) -> Result<(u32, Vec<i64>)>,
    ) -> Result<u32> {
        let mut freed = Vec::new();
        let (count, families) = self.write(|db| delete(db, &mut freed))?;
        fs::File::create(self.dir.join(crate::FORGOT)).ok();
        freed
            .into_iter()
            .try_for_each(|digest| self.discard(digest))?;
        families
            .into_iter()
            .try_for_each(|family| ignore_missing(fs::remove_dir_all(self.saved_dir(family))))?;
        self.empty_log().map(|()| count)
    }

    /// The write-ahead log still has the old pages.
    fn empty_log(&self) -> Result<()> {
        Ok(self
            .connection
            .lock()
            .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// Deletes a blob that no row names, now or when the last request is done with it.
    fn discard(&self, digest: Digest) -> Result<()> {
        match self.blobs.leases.lock().get_mut(&digest) {
            Some(lease) => lease.doubtful = true,
            None => self.delete_if_unnamed(digest)?,
        }
        Ok(())
    }

    /// The caller holds the lock on the leases.
    pub(crate) fn delete_if_unnamed(&self, digest: Digest) -> Result<()> {
        if self
            .read(|db| {
                db.one(
                    "SELECT 1 FROM contents WHERE digest = ?",
                    [digest.0],
                    |_| Ok(()),
                )
            })?
            .is_none()
        {
            self.blobs.delete(digest)?;
        }
        Ok(())
    }

    fn sweep(&self, age: Duration) -> Result<()> {
        let named: BTreeSet<_> = self
            .read(|db| db.all("SELECT digest FROM contents", [], |row| digest(row, 0)))?
            .into_iter()
            .collect();
        let unnamed = |file: &fs::DirEntry| {
            Digest::from_hex(&file.file_name().to_string_lossy())
                .filter(|digest| !named.contains(digest))
        };
        for file in files(&self.blobs.dir) {
            unnamed(&file)
                .filter(|_| is_older(&file, age))
                .map_or(Ok(()), |digest| self.discard(digest))?;
        }
        let saved = files(&self.dir.join(SAVED))
            .flat_map(|family| files(&family.path()))
            .filter(|file| is_older(file, SAVED_LIFETIME));
        for file in files(&self.blobs.temporary)
            .filter(|file| is_older(file, age))
            .chain(saved)
        {
            fs::remove_file(file.path()).ok();
        }
        Ok(())
    }
}

fn files(dir: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten()
}

fn is_older(file: &fs::DirEntry, age: Duration) -> bool {
    file.metadata()
        .and_then(|file| file.modified())
        .is_ok_and(|modified| modified + age <= SystemTime::now())
}

impl Db<'_> {
    /// All of the family's, without `keys`. The rows stay, blank, to lead a resumed conversation back to its counter.
    fn delete_conversations(
        &self,
        family: i64,
        keys: Option<&[i64]>,
        freed: &mut Vec<Digest>,
    ) -> Result<u32> {
        let mut kept = BTreeSet::new();
        for member in self.select("WHERE c.family = ? ORDER BY c.key DESC", [family])? {
            if keys.is_some_and(|keys| !keys.contains(&member.key)) {
                kept.extend(
                    self.ledger(member.key)?
                        .ids()
                        .into_iter()
                        .filter(|_| member.listed)
                        .map(|id| (id, member.key)),
                );
                continue;
            }
            for table in ["ledgers", "marks", "calls", "requests", "totals", "notices"] {
                self.run(
                    &format!("DELETE FROM {table} WHERE conversation = ?"),
                    [member.key],
                )?;
            }
            self.run(
                "UPDATE conversations SET listed = 0, title = '', selection = ?, pulse = '{}', needed = '[]', turns = 0, attachments = 0,
                 run = NULL WHERE key = ?",
                params![to_json(&Selection::new(member.selection.auto)), member.key],
            )?;
        }
        let mut ids = BTreeSet::new();
        for found in self.found(keys_of(family))? {
            let id = found.entry.id;
            match kept.range((id, 0)..=(id, i64::MAX)).next() {
                Some((_, heir)) => drop(self.run(
                    "UPDATE attachments SET conversation = ? WHERE key = ?",
                    [*heir, key_of(family, id.number)],
                )?),
                None => drop(ids.insert(id)),
            }
        }
        self.delete_attachments(family, &ids, freed)
    }

    fn delete_attachments(
        &self,
        family: i64,
        ids: &BTreeSet<AttachmentId>,
        freed: &mut Vec<Digest>,
    ) -> Result<u32> {
        let (mut count, mut digests) = (0, Vec::new());
        // Views of many may show any of them.
        for key in ids
            .iter()
            .map(|id| id.number)
            .chain([0])
            .map(|number| key_of(family, number))
        {
            let own = self.all(
                "DELETE FROM attachments WHERE key = ? RETURNING digest",
                [key],
                |row| digest(row, 0),
            )?;
            count += own.len() as u32;
            digests.extend(own);
            digests.extend(self.all(
                "DELETE FROM copies WHERE attachment = ? RETURNING digest",
                [key],
                |row| digest(row, 0),
            )?);
            self.run("DELETE FROM search WHERE rowid = ?", [key])?;
        }
        for digest in digests {
            let sql =
                "DELETE FROM contents WHERE digest = ?1 AND NOT EXISTS (SELECT 1 FROM attachments WHERE digest = ?1)
                AND NOT EXISTS (SELECT 1 FROM copies WHERE digest = ?1)";
            freed.extend((self.run(sql, [digest.0])? > 0).then_some(digest));
        }
        self.run(
            "UPDATE families SET forgettings = forgettings + 1 WHERE key = ?",
            [family],
        )?;
        let left: BTreeSet<_> = self
            .found(keys_of(family))?
            .into_iter()
            .map(|found| found.entry.id)
            .collect();
        for mut member in self.select("WHERE c.family = ? AND c.listed", [family])? {
            let mut ledger = self.ledger(member.key)?;
            // The title is the words that came with the first turn's attachments.
            if ledger.records.iter().any(|record| {
                (record.turn == 1 || member.is_child())
                    && record.id.is_some_and(|id| ids.contains(&id))
            }) {
                // Only agents name a folder, and another client's colon is one of the user's own.
                let folder = member
                    .shown
                    .title
                    .split_once(": ")
                    .filter(|_| member.shown.agent != "other");
                self.save_title(member.key, folder.map_or("…", |(folder, _)| folder))?;
            }
            ledger.forget(ids);
            self.save_ledger(
                member.key,
                &ledger,
                ledger.ids().intersection(&left).count(),
            )?;
            if !member.is_child() {
                member.selection.pinned.retain(|id| !ids.contains(id));
                self.save_selection(member.key, member.selection)?;
            }
        }
        Ok(count)
    }
}
