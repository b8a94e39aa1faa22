//! The text that was read in files, and the backlog of those that are still to be read.
//!
//! Text is kept by content, so a picture that two conversations have is read once. Its headline is
//! kept by attachment, since that depends on the pictures around it.

use cam_api::PageText;
use cam_core::{hash::Digest, picture_text::headline, state::FileInfo, storage::Result};
use rusqlite::params;

use crate::{
    database::Sqlite,
    rows::{Rows, from_json, read_phrase, to_json},
};

/// A headline sets a picture apart from those within this many IDs of it.
const NEIGHBOURS: i64 = 4;

/// How many files are in each state.
#[derive(Debug, Clone, Copy)]
pub struct TextCounts {
    /// Those that have been read.
    pub read: u32,
    /// Those that are still to be read.
    pub backlog: u32,
    /// Those that could not be read, or that have such a page.
    pub failed: u32,
}

impl Rows<'_> {
    /// Returns whether the user has turned text recognition on.
    pub fn is_recognition_on(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM recognition WHERE is_on", [])
    }

    /// Turns text recognition on, and puts the files that have failed back into the backlog.
    pub fn turn_recognition_on(&self) -> Result<()> {
        self.execute("UPDATE recognition SET is_on = 1, was_mentioned = 1", [])?;
        let sql = "UPDATE attachments SET text_version = 0
            WHERE digest IN (SELECT digest FROM page_texts WHERE failure IS NOT NULL)";
        self.execute(sql, [])?;
        self.execute("DELETE FROM page_texts WHERE failure IS NOT NULL", [])?;
        Ok(())
    }

    /// Turns text recognition off. The text stays, but no new placeholder quotes it.
    pub fn turn_recognition_off(&self) -> Result<()> {
        self.execute("UPDATE recognition SET is_on = 0", [])?;
        let sql = "UPDATE attachments SET headline = NULL, text_version = 0 WHERE text_version > 0 OR headline IS NOT NULL";
        self.execute(sql, [])?;
        Ok(())
    }

    /// Returns true once, and only if the user has never turned text recognition on.
    pub fn take_recognition_hint(&self) -> Result<bool> {
        let sql = "UPDATE recognition SET was_mentioned = 1 WHERE NOT was_mentioned";
        Ok(self.execute(sql, [])? > 0)
    }

    /// Returns the newest file that this version of the model has not dealt with.
    pub fn next_unread_file(&self, version: u32) -> Result<Option<(Digest, FileInfo)>> {
        let sql = "SELECT digest, facts FROM contents WHERE digest = (
            SELECT digest FROM attachments a INDEXED BY attachments_by_text_version
            CROSS JOIN conversations c ON c.key = a.conversation
            WHERE text_version < ? ORDER BY c.updated DESC, a.key DESC LIMIT 1)";
        self.first(sql, [version], |row| {
            Ok((Digest(row.get(0)?), from_json(row, 1)?))
        })
    }

    /// Counts the files.
    pub fn text_counts(&self, version: u32) -> Result<TextCounts> {
        let sql = "SELECT
            (SELECT count(*) FROM page_texts WHERE page = 1 AND failure IS NULL),
            (SELECT count(DISTINCT digest) FROM attachments WHERE text_version < ?),
            (SELECT count(DISTINCT digest) FROM page_texts WHERE failure IS NOT NULL)";
        let counts = self.first(sql, [version], |row| {
            Ok(TextCounts {
                read: row.get(0)?,
                backlog: row.get(1)?,
                failed: row.get(2)?,
            })
        })?;
        Ok(counts.expect("the query has one row"))
    }

    /// Returns the numbers of the pages that this version of the model has read, or failed to read.
    pub fn tried_pages(&self, digest: Digest, version: u32) -> Result<Vec<u32>> {
        let sql = "SELECT page FROM page_texts WHERE digest = ? AND version >= ?";
        self.all(sql, params![digest.0, version], |row| row.get(0))
    }

    /// Returns the pages of a file that have been read, in order.
    pub fn page_texts(&self, digest: Digest) -> Result<Vec<PageText>> {
        self.first_page_texts(digest, u32::MAX)
    }

    fn first_page_texts(&self, digest: Digest, count: u32) -> Result<Vec<PageText>> {
        let sql = "SELECT page, text, regions, failure FROM page_texts
            WHERE digest = ? AND page <= ? ORDER BY page";
        self.all(sql, params![digest.0, count], |row| {
            Ok(PageText {
                page: row.get(0)?,
                text: row.get(1)?,
                regions: from_json(row, 2)?,
                failure: row.get::<_, Option<_>>(3)?.map(read_phrase),
            })
        })
    }

    /// Saves pages of a file, unless it was forgotten or recognition was turned off meanwhile.
    pub fn save_page_texts(&self, digest: Digest, version: u32, pages: &[PageText]) -> Result<()> {
        if !self.is_recognition_on()? || self.attachment_keys_of(digest)?.is_empty() {
            return Ok(());
        }
        let sql = "DELETE FROM page_texts WHERE digest = ? AND version < ?";
        self.execute(sql, params![digest.0, version])?;
        for page in pages {
            let regions = to_json(&page.regions);
            let row = params![
                digest.0,
                page.page,
                version,
                page.failure.as_ref().map(to_json),
                page.text,
                regions
            ];
            self.execute(
                "INSERT OR REPLACE INTO page_texts VALUES (?, ?, ?, ?, ?, ?)",
                row,
            )?;
        }
        Ok(())
    }

    pub(crate) fn attachment_keys_of(&self, digest: Digest) -> Result<Vec<i64>> {
        let sql = "SELECT key FROM attachments WHERE digest = ?";
        self.all(sql, [digest.0], |row| row.get(0))
    }

    /// Chooses the headlines of an attachment and of its neighbours, which it may have made less telling.
    fn headlines_around(&self, key: i64) -> Result<Vec<(i64, Option<String>)>> {
        let sql = "SELECT key, digest FROM attachments WHERE key BETWEEN ? AND ?";
        let range = [key - 2 * NEIGHBOURS, key + 2 * NEIGHBOURS];
        let mut pages: Vec<(i64, PageText)> = Vec::new();
        for (key, digest) in self.all(sql, range, |row| Ok((row.get(0)?, Digest(row.get(1)?))))? {
            let first_page = self.first_page_texts(digest, 1)?.pop();
            pages.extend(first_page.map(|page| (key, page)));
        }
        let near = |middle: i64| {
            pages
                .iter()
                .filter(move |(other, _)| (other - middle).abs() <= NEIGHBOURS)
        };
        let headlines = near(key).map(|(key, page)| {
            let others = near(*key).filter(|(other, _)| other != key);
            let others: Vec<_> = others.map(|(_, page)| page).collect();
            (*key, headline(page, &others))
        });
        Ok(headlines.collect())
    }
}

impl Sqlite {
    /// Takes a file that has been read off the backlog. Its attachments get their headlines, and
    /// can be found by its text.
    pub fn publish_text(&self, digest: Digest, version: u32) -> Result<()> {
        let sql = "SELECT key FROM attachments WHERE digest = ? AND text_version < ?";
        let keys: Vec<i64> =
            self.read(|rows| rows.all(sql, params![digest.0, version], |row| row.get(0)))?;
        for key in keys {
            // This takes a while, so it is done before the write, for which a request might wait.
            let headlines = self.read(|rows| rows.headlines_around(key))?;
            self.write(|rows| {
                if !rows.is_recognition_on()? {
                    return Ok(());
                }
                for (key, headline) in &headlines {
                    let sql = "UPDATE attachments SET headline = ?1 WHERE key = ?2 AND headline IS NOT ?1";
                    rows.execute(sql, params![headline, key])?;
                }
                let sql = "UPDATE attachments SET text_version = ? WHERE key = ?";
                rows.execute(sql, params![version, key])?;
                rows.mark_for_indexing(key)
            })?;
        }
        Ok(())
    }

    /// Deletes all text that was read, also from the search index. The caller erases it.
    pub fn delete_texts(&self) -> Result<()> {
        self.write(|rows| {
            let sql = "SELECT key FROM attachments WHERE digest IN (SELECT digest FROM page_texts)";
            for key in rows.all(sql, [], |row| row.get(0))? {
                rows.mark_for_indexing(key)?;
            }
            rows.execute("DELETE FROM page_texts", [])
        })?;
        self.update_search_index()?;
        Ok(())
    }
}
