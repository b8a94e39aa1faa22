//! The store by itself, as it takes blobs in.

use std::{io::Write, sync::Arc};

use base64::Engine as _;
use cam_core::lift::{BLOCK, Lifter};
use cam_store::{BASE64, Intake, Store};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

fn store() -> (TempDir, Arc<Store>) {
    let dir = tempfile::tempdir().unwrap();
    let store = Arc::new(Store::open(dir.path()).unwrap());
    (dir, store)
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
}
