//! Random lives of a family, held against the promises.

use std::collections::BTreeMap;

use cam_api::{Action, AttachmentId, Status};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::json;

use super::{
    chat::{Chat, picture},
    wire::{FORMATS, Item, Received},
};

#[derive(Debug, Clone)]
enum Step {
    /// The seeds of the uploads, and of a tool's images.
    Turn(Vec<u8>, Vec<u8>),
    Select(Action, Index),
    Auto(bool),
    Compact,
    Fork,
    Rewind,
    Restart,
}

fn step() -> impl Strategy<Value = Step> {
    let action = prop::sample::select(vec![
        Action::Pin,
        Action::Unpin,
        Action::Check,
        Action::Uncheck,
    ]);
    prop_oneof![
        6 => (vec(0..12u8, 0..3), vec(0..12u8, 0..3)).prop_map(|(uploads, shots)| Step::Turn(uploads, shots)),
        4 => (action, any::<Index>()).prop_map(|(action, which)| Step::Select(action, which)),
        1 => any::<bool>().prop_map(Step::Auto),
        1 => Just(Step::Compact),
        1 => Just(Step::Fork),
        1 => Just(Step::Rewind),
        1 => Just(Step::Restart),
    ]
}

/// Plays a life, and returns every request that went out.
fn live(mut chat: Chat, steps: &[Step], restarts: bool) -> Vec<Received> {
    let mut contents = BTreeMap::<AttachmentId, Vec<u8>>::new();
    let mut requests = vec![chat.turn(&[])];
    for step in steps {
        let mut pictures = Vec::new();
        match step {
            Step::Turn(uploads, shots) => {
                pictures = uploads.iter().chain(shots).copied().map(picture).collect();
                chat.prompt(&pictures[..uploads.len()]);
                requests.push(chat.tool("screenshot", "Taken.", &pictures[uploads.len()..]));
                assert!(
                    chat.send("") == requests[requests.len() - 1],
                    "the same state gave other bytes"
                );
                chat.reply("Done.");
            }
            Step::Select(action, which) if !contents.is_empty() => chat.select(
                *action,
                *contents.keys().nth(which.index(contents.len())).unwrap(),
            ),
            Step::Auto(on) => chat.set_auto(*on),
            Step::Compact => chat.compact(),
            Step::Fork => chat = chat.fork(),
            Step::Rewind => chat.history.truncate(
                chat.history
                    .iter()
                    .rposition(|item| matches!(item, Item::Prompt(..)))
                    .unwrap_or(1),
            ),
            Step::Restart if restarts => chat.restart(),
            _ => {}
        }
        if !matches!(step, Step::Turn(..)) {
            requests.push(chat.turn(&[]));
        }
        for picture in &pictures {
            if !contents.values().any(|known| known == picture) {
                contents.insert(
                    (contents.len() + 1).to_string().parse().unwrap(),
                    picture.clone(),
                );
            }
        }
        check(&chat, &contents, &pictures, &requests[requests.len() - 1]);
    }
    requests
}

fn check(
    chat: &Chat,
    contents: &BTreeMap<AttachmentId, Vec<u8>>,
    new: &[Vec<u8>],
    sent: &Received,
) {
    let detail = chat.detail();
    let auto = detail.conversation.auto;
    assert!(
        new.iter().all(|picture| sent.files.contains(picture)),
        "a new picture was not sent"
    );
    for (id, content) in contents {
        let (text, fetched) = chat.view(json!({"ids": [id]}));
        let shown = detail.attachments.iter().find(|shown| shown.id == *id);
        if fetched.is_empty() {
            assert!(
                !auto && text.contains("unchecked") && shown.is_none_or(|shown| !shown.checked),
                "{text}"
            );
            assert!(
                !sent.files.contains(content),
                "{id} is unchecked and was sent"
            );
            continue;
        }
        assert!(fetched == [content.clone()], "{id} changed its content");
        let Some(shown) = shown else { continue };
        let is_sent = sent.files.contains(content);
        assert_eq!(
            is_sent,
            matches!(shown.status, Some(Status::Sent | Status::Waiting)),
            "{shown:?}"
        );
        if auto && shown.status != Some(Status::Waiting) {
            assert_eq!(
                is_sent,
                new.contains(content) || shown.pinned && shown.status != Some(Status::Abandoned),
                "{shown:?}"
            );
        }
        if shown.status == Some(Status::Gone) {
            assert!(
                sent.text("[cam index]").contains(&id.to_string()),
                "{id} is gone and not in the index"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_id_changes_its_content_and_each_can_be_fetched(format in prop::sample::select(&FORMATS), steps in vec(step(), 1..24)) {
        let requests = live(Chat::new(format, ""), &steps, true);
        prop_assert!(requests == live(Chat::new(format, ""), &steps, false), "a restart changed some bytes");
    }
}
