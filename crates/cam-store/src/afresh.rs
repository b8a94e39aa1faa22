//! Empties a database, so that one simulation after another can use it.

use cam_core::storage::Result;

use crate::rows::{Rows, store_error};

impl Rows<'_> {
    /// Copies the few rows that a new database has to temporary tables.
    pub(crate) fn remember_first_rows(&self) -> Result<()> {
        for table in self.tables_in("main")? {
            if self.exists(&format!("SELECT 1 FROM {table}"), [])? {
                let sql = format!("CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}");
                self.execute(&sql, [])?;
            }
        }
        Ok(())
    }

    /// Deletes every row, and puts those back that were remembered.
    pub(crate) fn restore_first_rows(&self) -> Result<()> {
        let mut script = String::new();
        // Later tables refer to earlier ones.
        for table in self.tables_in("main")?.iter().rev() {
            script += &format!("DELETE FROM {table};");
        }
        for copy in self.tables_in("temp")? {
            if let Some(table) = copy.strip_prefix("first_") {
                script += &format!("INSERT INTO {table} SELECT * FROM {copy};");
            }
        }
        self.connection.execute_batch(&script).map_err(store_error)
    }

    fn tables_in(&self, schema: &str) -> Result<Vec<String>> {
        let sql = format!("SELECT name FROM {schema}.sqlite_schema WHERE type = 'table'");
        self.all(&sql, [], |row| row.get(0))
    }
}
