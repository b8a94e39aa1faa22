//! While `cam` is paused, requests pass unchanged, apart from what is hidden.

use super::with_every_agent;
use crate::{
    agent::{Agent, Item, Purpose},
    chat::{Chat, id},
    machine::MAX_IDLE,
    picture::{Encoding, picture},
    provider::refusals::max_images,
};

fn pause_all(chat: &Chat, on: bool) {
    let database = &chat.machine.database.sqlite;
    database.write(|rows| rows.pause_all(on)).unwrap();
}

#[test]
fn a_new_conversation_passes_byte_for_byte_and_is_still_stored() {
    with_every_agent(|mut chat| {
        pause_all(&chat, true);
        for upload in [picture(1), picture(2).encoded_as(Encoding::Bitmap)] {
            assert_eq!(chat.turn(&[upload]).body, chat.sent_by_agent);
        }
        pause_all(&chat, false);
        chat.take_a_break();
        assert!(chat.turn(&[]).says("[IMG-001 left out"));
    });
}

#[test]
fn what_was_left_out_returns_and_what_is_hidden_does_not() {
    with_every_agent(|mut chat| {
        chat.turn(&[1, 2].map(picture));
        let mut other = chat.another();
        other.turn(&[picture(3)]);
        assert_eq!(chat.turn(&[]).files(), []);
        chat.change_selection(|selection| selection.set_paused(true));
        let paused = chat.turn(&[]);
        assert!(paused.subjects() == [1, 2] && !paused.says("IMG-001"));
        assert_eq!(other.turn(&[]).files(), []);
        chat.forget(id("IMG-001"));
        assert_eq!(chat.turn(&[]).subjects(), [2]);
        pause_all(&chat, false);
        assert!(!chat.conversation().is_paused);
    });
}

#[test]
fn a_refusal_of_an_unchanged_request_is_relayed_at_once() {
    let mut chat = Chat::new(Agent::Codex);
    pause_all(&chat, true);
    chat.refuse(max_images(1));
    chat.history
        .push(Item::prompt("Look.", &[1, 2].map(picture)));
    assert!(chat.request(Purpose::Turn).is_err());
    assert_eq!(chat.attempts.len(), 1);
}

#[test]
fn a_pause_outlives_expiry() {
    let mut chat = Chat::new(Agent::Codex);
    chat.turn(&[picture(1)]);
    chat.change_selection(|selection| selection.set_paused(true));
    chat.machine.wait(MAX_IDLE);
    assert_eq!(chat.machine.expire(), 1);
    assert_eq!(chat.turn(&[]).body, chat.sent_by_agent);
}
