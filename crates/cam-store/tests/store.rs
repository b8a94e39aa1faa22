//! The store by itself: taking blobs in, and searching.

use std::{io::Write, sync::Arc};

use base64::Engine as _;
use cam_api::{AttachmentId, Kind, Source};
use cam_core::{
    hash::Digest,
    history::Origin,
    keys::FamilyKey,
    lift::{BLOCK, Lifter},
    state::FileInfo,
    storage::{AttachmentRows, ConversationRows, NewAttachment, NewConversation},
    units::Timestamp,
};
use cam_store::{BASE64, Intake, Store};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

fn store() -> (TempDir, Arc<Store>) {
    let dir = tempfile::tempdir().unwrap();
    let store = Arc::new(Store::open(dir.path()).unwrap());
    (dir, store)
}

/// Adds a family whose attachments have these names, prompts and notes, and returns its key.
fn family(store: &Store, id: &str, attachments: &[(&str, &str, &str)]) -> FamilyKey {
    let added = store.database.write(|rows| {
        let now = Timestamp::default();
        let conversation = rows.create_conversation(NewConversation {
            id: Some(id),
            agent: "other",
            parent: None,
            auto: true,
            now,
        })?;
        rows.mark_in_use(conversation.key, None, now)?;
        for (number, (name, words, note)) in (1..).zip(attachments) {
            let origin = Origin {
                source: Source::Upload,
                name: Some((*name).to_owned()),
                page: None,
                words: (*words).to_owned(),
            };
            let new = NewAttachment {
                digest: Digest::of(name.as_bytes()),
                file: FileInfo::default(),
                turn: 1,
                origin,
                reply: String::new(),
                is_copied: false,
            };
            rows.add_attachment(&conversation, &new)?;
            rows.change_note(
                conversation.family,
                AttachmentId {
                    number,
                    kind: Kind::Image,
                },
                &|stored| stored.edit(note),
            )?;
        }
        Ok(conversation.family)
    });
    added.unwrap()
}

fn names(store: &Store, query: &str, family: Option<FamilyKey>) -> Vec<String> {
    store
        .database
        .read(|rows| rows.search(query, family, 10))
        .unwrap()
        .into_iter()
        .filter_map(|found| found.origin.name)
        .collect()
}

#[test]
fn search_is_ranked_stemmed_and_right_for_short_chinese_words() {
    let (_dir, store) = store();
    let attachments = [
        ("a.png", "she runs along the harbour", ""),
        ("b.png", "a second try", "Mira running in a red coat"),
        ("hero_v2.png", "这张的脸最好看", "雨夜的小巷"),
        ("d.png", "夜里下雨", ""),
    ];
    let ours = Some(family(&store, "ours", &attachments));
    family(&store, "theirs", &[("other.png", "a red door", "")]);
    let cases: [(&str, &[&str]); 9] = [
        ("run", &["b.png", "a.png"]),
        ("the one with the RED coats", &["b.png"]),
        ("harb", &["a.png"]),
        ("hero", &["hero_v2.png"]),
        ("脸", &["hero_v2.png"]),
        ("雨夜", &["hero_v2.png"]),
        ("那张雨夜里的小巷", &["hero_v2.png", "d.png"]),
        ("IMG-004", &["d.png"]),
        ("door", &[]),
    ];
    for (query, expected) in cases {
        assert_eq!(names(&store, query, ours), expected, "{query}");
    }
    assert_eq!(names(&store, "red", None), ["b.png", "other.png"]);
}

#[test]
fn sloppy_base64_is_the_same_content() {
    let (_dir, store) = store();
    let mut intake = Intake::new(store.clone());
    let held = ["+/+/YQ==", "+/+/\r\nYQ==", "-_-_YQ"].map(|text| intake.hold(text).unwrap());
    assert_eq!(
        held.map(|held| (held.blob, held.is_canonical)),
        [true, false, false].map(|canonical| (held[0].blob, canonical))
    );
    assert_eq!(
        store
            .blobs
            .read(intake.hold("<html>").unwrap().blob.digest)
            .unwrap(),
        b"<html>"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each picture is a few blocks out of two kinds, so that most begin as an earlier one did.
    #[test]
    fn pictures_that_begin_alike_are_stored_apart(pictures in vec((vec(0..2u8, 0..4), 0..3usize, any::<bool>()), 1..8)) {
        let (dir, store) = store();
        let mut lifter = Lifter::new(Intake::new(store.clone()));
        let (mut sound, mut left) = (Vec::new(), String::new());
        for (blocks, tail, spoilt) in pictures {
            let bytes: Vec<u8> = blocks.iter().flat_map(|&kind| vec![kind; BLOCK / 4 * 3]).chain(vec![9; tail * 1000]).collect();
            let text = BASE64.encode(&bytes) + if spoilt { "!" } else { "" };
            write!(lifter, "\"data:image/png;base64,{text}\",").unwrap();
            let lifted = !spoilt && !bytes.is_empty();
            left += &format!("\"data:image/png;base64,{}\",", if lifted { "" } else { &text });
            sound.extend(lifted.then_some(bytes));
        }
        let (skeleton, intake) = lifter.finish().unwrap();
        prop_assert!(skeleton.text == left.as_bytes());
        prop_assert!(skeleton.holes.iter().map(|hole| store.blobs.read(hole.blob.digest).unwrap()).eq(sound));
        drop(intake);
        let files = ["blobs", "tmp"].iter().flat_map(|folder| std::fs::read_dir(dir.path().join(folder))).flatten();
        prop_assert_eq!(files.count(), 0, "what no row names goes with its request");
    }

    #[test]
    fn any_text_is_a_query(queries in vec(r#"(["*():^{}+\-'\\\u{0} ]|AND|OR|NOT|NEAR|note|雨|é|①|\PC){0,12}"#, 10)) {
        let (_dir, store) = store();
        family(&store, "ours", &[("a.png", "words", "")]);
        for query in queries {
            prop_assert!(store.database.read(|rows| rows.search(&query, None, 10)).is_ok(), "{query}");
        }
    }
}
