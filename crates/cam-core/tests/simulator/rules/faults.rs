//! A store that fails, a connection that is cut and requests that overlap lose nothing.

use cam_api::{Action, NoticeKind};

use super::{manual, with_every_agent, with_every_agent_and};
use crate::{
    agent::{Agent, Item},
    chat::{Chat, id},
    picture::picture,
};

#[test]
fn a_picture_that_cannot_be_stored_is_sent_until_it_can() {
    with_every_agent(|mut chat| {
        chat.machine.disk.is_full.set(true);
        chat.turn(&[1, 2].map(picture));
        assert_eq!(chat.turn(&[]).subjects(), [1, 2]);
        assert_eq!(chat.notices(), [NoticeKind::NotStored]);
        chat.machine.disk.is_full.set(false);
        chat.take_a_break();
        let mut resumed = chat.clone();
        assert_eq!(resumed.prompt(&[]).files(), []);
        assert_eq!(resumed.fetch("IMG-001").subjects(), [1]);
    });
}

#[test]
fn while_writes_fail_new_pictures_are_sent_and_hidden_ones_are_not() {
    with_every_agent_and(manual(), |mut chat| {
        chat.turn(&[picture(1)]);
        chat.select(Action::Uncheck, id("IMG-001"));
        chat.machine.database.fails_writes.set(true);
        let sent = chat.turn(&[picture(3)]);
        assert_eq!(sent.subjects(), [3]);
        assert!(!sent.says("IMG-002"), "an ID was sent that is not stored");
    });
}

#[test]
fn while_reads_fail_a_text_request_goes_as_it_came() {
    with_every_agent(|mut chat| {
        chat.turn(&[]);
        chat.machine.database.fails_reads.set(true);
        assert_eq!(chat.turn(&[]).body, chat.sent_by_agent);
    });
}

#[test]
fn a_pin_whose_file_has_gone_is_not_put_back() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.select(Action::Pin, id("IMG-001"));
        chat.compact();
        assert_eq!(chat.turn(&[]).subjects(), [1]);
        chat.machine.disk.delete(picture(1).digest());
        let mut resumed = chat.clone();
        assert!(resumed.turn(&[]).says("cannot be shown again"));
    });
}

#[test]
fn a_cut_connection_saves_nothing_that_was_decided() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        let before = chat.attachments()[0].status;
        chat.history.push(Item::prompt("Next.", &[]));
        chat.request_and_lose_connection();
        assert_eq!(chat.attachments()[0].status, before);
        assert_eq!(chat.stats().requests, 1);
        assert_eq!(chat.send().files(), []);
    });
}

#[test]
fn overlapping_requests_keep_each_others_attachments_and_notes() {
    let mut first = Chat::new(Agent::ClaudeCode);
    first.turn(&[]);
    let mut second = first.clone();
    first.prompt(&[picture(1)]);
    second.prompt(&[picture(3)]);
    second.reply("[//]: # (cam IMG-002 screen: Second | right)\n\nSeen.");
    first.reply("[//]: # (cam IMG-001 screen: First | left)\n\nSeen.");
    assert!(first.turn(&[]).text("[IMG-001").contains("First"));
    assert!(second.turn(&[]).text("[IMG-002").contains("Second"));
    assert_eq!(first.attachments().len(), 2);
}

#[test]
fn what_is_forgotten_during_a_reply_stays_forgotten() {
    with_every_agent(|mut chat| {
        chat.prompt(&[picture(1)]);
        chat.forget(id("IMG-001"));
        chat.reply("[//]: # (cam IMG-001 screen: Secret | a key)\n\nSeen.");
        assert_eq!(
            chat.turn(&[]).text("[IMG-001"),
            "[IMG-001 left out: it was deleted and cannot be shown again]"
        );
        assert!(chat.attachments().is_empty());
    });
}
