//! Runs SQL within a transaction, and converts between columns and the core's types.

use std::cell::Cell;

use cam_api::AttachmentId;
use cam_core::hash::FingerprintKey;
use cam_core::storage::{Result, StoreError, Transaction};
use cam_core::{Phrase, phrase};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row, types::Type};
use serde::{
    Serialize,
    de::{DeserializeOwned, IntoDeserializer, value},
};

/// The database within one transaction. Each of the store's modules adds the queries for its tables.
pub struct Rows<'a> {
    pub(crate) connection: &'a Connection,
    pub(crate) fingerprints: FingerprintKey,
    /// Whether the transaction has changed which files are hidden.
    pub(crate) has_changed_hidings: Cell<bool>,
}

impl Transaction for Rows<'_> {}

impl Rows<'_> {
    /// Runs a statement, and returns how many rows it changed.
    pub(crate) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        let mut statement = self.connection.prepare_cached(sql).map_err(store_error)?;
        statement.execute(params).map_err(store_error)
    }

    /// Returns a query's first row, if it has one.
    pub(crate) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(sql).map_err(store_error)?;
        statement
            .query_row(params, read)
            .optional()
            .map_err(store_error)
    }

    /// Returns all of a query's rows.
    pub(crate) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql).map_err(store_error)?;
        let rows = statement.query_map(params, read).map_err(store_error)?;
        rows.collect::<rusqlite::Result<_>>().map_err(store_error)
    }

    /// Returns whether a query has any row.
    pub(crate) fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.first(sql, params, |_| Ok(()))?.is_some())
    }
}

pub fn store_error(error: rusqlite::Error) -> StoreError {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => StoreError::Damaged,
        Some(ErrorCode::DatabaseBusy) => StoreError::Failed(phrase!("store-is-locked")),
        Some(ErrorCode::DiskFull) => StoreError::Failed(phrase!("store-is-full")),
        Some(ErrorCode::ReadOnly) => StoreError::Failed(phrase!("store-is-read-only")),
        Some(ErrorCode::CannotOpen) => StoreError::Failed(phrase!("store-does-not-open")),
        Some(ErrorCode::SystemIoFailure) => StoreError::Failed(phrase!("store-disk-error")),
        _ => StoreError::Failed(error.to_string().into()),
    }
}

/// Reads a phrase that was stored as JSON. Earlier versions stored its English words.
pub fn read_phrase(stored: String) -> Phrase {
    serde_json::from_str(&stored).unwrap_or(Phrase::Verbatim(stored))
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data")
}

/// Reads a column of JSON. A null column reads as JSON's null.
pub fn from_json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    let text = row.get_ref(column)?.as_str_or_null()?.unwrap_or("null");
    serde_json::from_str(text).map_err(|error| unreadable(column, error))
}

/// Returns the name under which a variant without fields is stored.
pub fn to_name(variant: &impl Serialize) -> String {
    to_json(variant).trim_matches('"').to_owned()
}

/// Reads a column that [`to_name`] wrote.
pub fn from_name<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    let name = row.get_ref(column)?.as_str()?;
    T::deserialize(name.into_deserializer())
        .map_err(|error: value::Error| unreadable(column, error))
}

/// Reads a column that holds an attachment's ID, or null.
pub fn optional_id(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<AttachmentId>> {
    let text = row.get_ref(column)?.as_str_or_null()?;
    text.map(str::parse)
        .transpose()
        .map_err(|error| unreadable(column, error))
}

/// SQLite's integers are signed, so counts, times and keys are stored by their bits.
pub fn unsigned(row: &Row<'_>, column: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, i64>(column)? as u64)
}

fn unreadable(
    column: usize,
    error: impl std::error::Error + Send + Sync + 'static,
) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
}
