//! What a released version stored must open in every later one. A new format adds its own rows and test here.

use cam_api::{AttachmentId, Reason};
use cam_core::{
    state::{Fate, OccurrenceKind},
    storage::{AttachmentRows, ConversationRows, StateRows},
};
use cam_store::{DATABASE, Store};

#[test]
fn format_1_opens_with_all_that_it_holds() {
    let dir = tempfile::tempdir().unwrap();
    let old = [
        include_str!("../src/schema/1.sql"),
        include_str!("formats/1.sql"),
        "PRAGMA user_version = 1;",
    ];
    rusqlite::Connection::open(dir.path().join(DATABASE))
        .unwrap()
        .execute_batch(&old.concat())
        .unwrap();

    let store = Store::open(dir.path()).unwrap();
    let database = &store.database;
    let film = database.read(|rows| rows.conversation_named("film"));
    let film = film.unwrap().unwrap();
    let [first, second, third] =
        ["1", "2", "3"].map(|number| number.parse::<AttachmentId>().unwrap());
    assert!(film.is_pinned(first));
    assert!(!film.selection.is_checked(second));
    let stats = database
        .read(|rows| rows.stats(Default::default()))
        .unwrap();
    assert_eq!(stats.input_tokens, 300);

    let attachments = database.read(|rows| rows.attachments(film.family)).unwrap();
    assert_eq!(attachments[0].note.as_ref().unwrap().text, "red coat");
    assert_eq!(attachments[0].file.media_type, "image/bmp");

    let records = database
        .read(|rows| rows.present_records(film.key))
        .unwrap();
    let record_of = |id| records.iter().find(|record| record.id == Some(id)).unwrap();
    let restored = record_of(first);
    assert_eq!(restored.kind, OccurrenceKind::Restored);
    let decision = restored.decision.as_ref().unwrap();
    assert_eq!(decision.fate, Fate::Sent);
    assert!(decision.copy.is_some());
    assert!(decision.label.is_some());
    let left_out = record_of(third).decision.as_ref().unwrap();
    assert_eq!(left_out.fate, Fate::LeftOut(Reason::EarlierTurn));
    assert!(left_out.placeholder.is_some());

    let state = database.read(|rows| rows.state(film.key)).unwrap().unwrap();
    assert_eq!(state.last_accepted.needed, [second]);
    assert!(state.planned.briefing.is_some());
    assert!(state.planned.settings.is_some());
    let summary = state.progress.summary.unwrap();
    let compaction = database.read(|rows| rows.compaction(film.key, summary));
    let index = compaction.unwrap().unwrap().index.unwrap();
    assert!(index.lines.iter().any(|(_, line)| line.contains("IMG-002")));
}
