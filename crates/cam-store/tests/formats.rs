//! What a released version stored must open in every later one. A new format adds its own rows and test here.

use cam_api::{AttachmentId, Reason};
use cam_core::{
    hash::fold,
    ledger::{Fate, Use},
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
    let film = store.read(|db| db.named("film")).unwrap().unwrap();
    let [first, second, third] =
        ["1", "2", "3"].map(|number| number.parse::<AttachmentId>().unwrap());
    assert!(
        film.selection.pinned.contains(&first) && film.selection.unchecked.contains_key(&second)
    );
    assert_eq!((film.pulse.requests, &film.needed[..]), (3, &[second][..]));
    assert_eq!(store.read(|db| db.stats(None)).unwrap().input_tokens, 300);

    let catalog = store.read(|db| db.catalog(film.family)).unwrap();
    let entry = &catalog.entries[&first];
    assert_eq!(entry.note.as_ref().unwrap().text, "red coat");
    assert_eq!(catalog.facts[&entry.digest].media_type, "image/bmp");

    let ledger = store.read(|db| db.ledger(film.key)).unwrap();
    let live = |id| ledger.live().find(|record| record.id == Some(id)).unwrap();
    assert_eq!(
        (live(first).role, live(first).fate),
        (Use::Restored, Some(Fate::Sent))
    );
    assert!(live(first).copy.is_some() && live(first).label.is_some());
    assert_eq!(live(third).fate, Some(Fate::LeftOut(Reason::EarlierTurn)));
    assert!(
        live(third).placeholder.is_some() && ledger.briefing.is_some() && ledger.setting.is_some()
    );
    assert!(ledger.index_text().contains("IMG-002"));
    assert_eq!(
        ledger.epochs[0].key,
        fold(
            0,
            "The conversation history before this point was compacted."
        )
    );
}
