//! The database's format. A released step is never edited: a change is a new step at the end.

mod from_format_1;

use cam_core::hash::FingerprintKey;
use rusqlite::{Connection, TransactionBehavior};

/// The number of the format that this version writes.
pub const CURRENT: u32 = STEPS.len() as u32;

type Step = fn(&Connection, FingerprintKey) -> rusqlite::Result<()>;

const STEPS: [Step; 3] = [
    |connection, _| connection.execute_batch(include_str!("1.sql")),
    |connection, key| {
        connection.execute_batch(include_str!("2.sql"))?;
        from_format_1::move_data(connection, key.0)
    },
    |connection, _| connection.execute_batch(include_str!("3.sql")),
];

/// Returns the format that a database has. A new one has format 0.
pub fn format_of(connection: &Connection) -> rusqlite::Result<u32> {
    let mut query = connection.prepare_cached("PRAGMA user_version")?;
    query.query_row([], |row| row.get(0))
}

/// Applies the steps that a database lacks. If one fails, the database stays as it was.
/// A database that has no key for fingerprints yet gets `key`.
pub fn upgrade(connection: &mut Connection, key: FingerprintKey) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have been quicker.
    let format = format_of(&transaction)?;
    if format >= CURRENT {
        return Ok(());
    }
    for step in &STEPS[format as usize..] {
        step(&transaction, key)?;
    }
    transaction.pragma_update(None, "user_version", CURRENT)?;
    transaction.commit()
}
