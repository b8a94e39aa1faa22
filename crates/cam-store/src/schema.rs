//! The database's format. A released step is never edited: a change is a new step at the end.

use rusqlite::{Connection, TransactionBehavior};

use crate::{Error, Result};

const STEPS: [&str; 1] = [include_str!("schema/1.sql")];

/// How many steps it has had. Fails for more than we know.
pub fn version(connection: &Connection) -> Result<usize> {
    match connection
        .prepare_cached("PRAGMA user_version")?
        .query_row([], |row| row.get(0))?
    {
        version if version as usize > STEPS.len() => Err(Error::Newer(version)),
        version => Ok(version as usize),
    }
}

pub fn prepare(connection: &mut Connection) -> Result<()> {
    let found = version(connection)?;
    // Secure deletion overwrites what `forget` removes.
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;")?;
    if found < STEPS.len() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have been quicker.
        for step in &STEPS[version(&transaction)?..] {
            transaction.execute_batch(step)?;
        }
        transaction.pragma_update(None, "user_version", STEPS.len() as u32)?;
        transaction.commit()?;
    }
    Ok(())
}
