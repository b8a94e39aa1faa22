//! A deletion is finished even if the process that began it was not.

use std::fs;

use cam_core::units::Timestamp;
use cam_store::{DATABASE, Retention, Store};

#[test]
fn the_clean_up_erases_what_an_interrupted_deletion_has_left() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    let interrupted = rusqlite::Connection::open(dir.path().join(DATABASE)).unwrap();
    let script = "PRAGMA secure_delete = ON;
        CREATE TABLE words (word TEXT);
        INSERT INTO words VALUES ('zebrafinch');
        DELETE FROM words;";
    interrupted.execute_batch(script).unwrap();
    let is_in_log = || {
        let log = fs::read(dir.path().join(format!("{DATABASE}-wal"))).unwrap();
        String::from_utf8_lossy(&log).contains("zebrafinch")
    };
    assert!(is_in_log());

    let keep_all = Retention {
        max_idle: None,
        max_size: None,
    };
    store.expire(keep_all, Timestamp(1_000_000)).unwrap();
    assert!(!is_in_log());
}
