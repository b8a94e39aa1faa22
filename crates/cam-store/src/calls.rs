//! The table `calls`, which has the tool calls that were relayed to an agent and are awaited.

use std::time::Duration;

use cam_core::{
    keys::{CallKey, ConversationKey},
    state::Conversation,
    storage::{AwaitedCall, CallRows, Result},
    units::Timestamp,
};
use rusqlite::params;

use crate::rows::Rows;

/// This is long enough for a user to come back to a permission prompt.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// Takes the place of a call's key once the call has arrived.
const SERVED: i64 = 0;

impl CallRows for Rows<'_> {
    fn await_call(
        &self,
        conversation: ConversationKey,
        call: AwaitedCall<'_>,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(
            "DELETE FROM calls WHERE at < ?",
            [now.minus(LIFETIME).0 as i64],
        )?;
        let row = params![
            conversation.0,
            call.id,
            call.key.0 as i64,
            call.run,
            now.0 as i64
        ];
        self.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?)", row)?;
        Ok(())
    }

    fn is_awaited_without_run(&self, key: CallKey) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM calls WHERE call_key = ? AND run IS NULL",
            [key.0 as i64],
        )
    }

    fn has_awaited_calls(&self, conversation: ConversationKey) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM calls WHERE conversation = ?",
            [conversation.0],
        )
    }

    fn end_calls(&self, conversation: ConversationKey) -> Result<()> {
        self.execute("DELETE FROM calls WHERE conversation = ?", [conversation.0])?;
        Ok(())
    }

    fn serve_call(&self, conversation: ConversationKey, key: CallKey) -> Result<()> {
        let sql = "UPDATE calls SET call_key = ?
            WHERE rowid = (SELECT min(rowid) FROM calls WHERE conversation = ? AND call_key = ?)";
        self.execute(sql, [SERVED, conversation.0, key.0 as i64])?;
        Ok(())
    }

    fn callers_by_id(&self, id: &str) -> Result<Vec<Conversation>> {
        self.select_conversations(
            "WHERE c.key IN (SELECT conversation FROM calls WHERE id = ?)",
            [id],
        )
    }

    fn callers_by_key(&self, key: CallKey, run: Option<&str>) -> Result<Vec<Conversation>> {
        let rest =
            "WHERE c.key IN (SELECT conversation FROM calls WHERE call_key = ? AND run IS ?)";
        self.select_conversations(rest, params![key.0 as i64, run])
    }
}
