//! Remembers each call of our tools as it is relayed to the agent, to know whose it is when it arrives.

use rusqlite::params;

use crate::{Conversation, Db, Result};

/// Long enough for a user to come back to a permission prompt.
const LIFETIME_MS: i64 = 24 * 3600 * 1000;
/// Takes the place of a call's signature once it has reached us. Its id still leads to it, should it come again.
const SERVED: i64 = 0;

impl Db<'_> {
    /// `signature` is a key for the tool and its arguments.
    pub fn expect_call(
        &self,
        conversation: i64,
        id: &str,
        signature: u64,
        run: Option<&str>,
        now: u64,
    ) -> Result<()> {
        self.run("DELETE FROM calls WHERE at < ?", [now as i64 - LIFETIME_MS])?;
        self.run(
            "INSERT INTO calls VALUES (?, ?, ?, ?, ?)",
            params![conversation, id, signature as i64, run, now as i64],
        )
        .map(drop)
    }

    /// The conversation has gone on, so its calls were answered or given up.
    pub fn end_calls(&self, conversation: i64) -> Result<()> {
        self.run("DELETE FROM calls WHERE conversation = ?", [conversation])
            .map(drop)
    }

    /// One such call has reached us, so it no longer stands in the way of another conversation's.
    pub fn serve_call(&self, conversation: i64, signature: u64) -> Result<()> {
        let sql = "UPDATE calls SET signature = ?
            WHERE rowid = (SELECT min(rowid) FROM calls WHERE conversation = ? AND signature = ?)";
        self.run(sql, [SERVED, conversation, signature as i64])
            .map(drop)
    }

    /// The one conversation that awaits this call. It never guesses between two.
    pub fn caller(
        &self,
        id: Option<&str>,
        signature: u64,
        run: Option<&str>,
    ) -> Result<Option<Conversation>> {
        let keys: Vec<i64> = match id {
            Some(id) => self.all(
                "SELECT DISTINCT conversation FROM calls WHERE id = ?",
                [id],
                |row| row.get(0),
            ),
            None => self.all(
                "SELECT DISTINCT conversation FROM calls WHERE signature = ? AND run IS ?",
                params![signature as i64, run],
                |row| row.get(0),
            ),
        }?;
        let mut callers = keys
            .into_iter()
            .map(|key| self.conversation(key))
            .collect::<Result<Vec<_>>>()?;
        // Those that follow one selection get one answer.
        callers.dedup_by_key(|caller| caller.owner);
        Ok(callers.pop().filter(|_| callers.is_empty()))
    }
}
