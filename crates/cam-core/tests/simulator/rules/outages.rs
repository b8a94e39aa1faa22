//! An error that passes, or that is about the context, costs no picture and leaves nothing behind.

use std::{cell::Cell, rc::Rc, time::Duration};

use cam_api::Action;

use super::{with_every_agent, with_every_agent_and};
use crate::{
    agent::{Agent, Item, Purpose},
    chat::{Chat, id},
    picture::picture,
    provider::refusals::{RefusalRule, refuse_if},
};

const TOO_LONG: &str = "prompt is too long: 200679 tokens > 200000 maximum";

/// Refuses the next `count` requests, whatever they hold.
fn fail(count: usize, status: u16, error: &str) -> RefusalRule {
    let left = Cell::new(count);
    refuse_if(status, error, move |_| {
        left.replace(left.get().saturating_sub(1)) > 0
    })
}

#[test]
fn a_short_outage_is_waited_out() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        let machine = chat.machine.clone();
        let end = machine.now().plus(Duration::from_secs(3));
        chat.refuse(refuse_if(502, "error", move |_| machine.now() < end));
        assert!(chat.turn(&[picture(3)]).files().contains(&picture(3)));
        assert_eq!(chat.notices(), []);
        chat.provider.borrow_mut().refusal_rules.clear();
    });
}

#[test]
fn a_server_error_that_one_picture_causes_is_still_diagnosed() {
    with_every_agent(|mut chat| {
        chat.refuse(refuse_if(500, "error", |request| {
            request.subjects().contains(&3)
        }));
        assert_eq!(chat.prompt(&[1, 3, 5].map(picture)).subjects(), [1, 5]);
        chat.tool("Fine.", &[]);
        assert_eq!(chat.attempts.len(), 1);
    });
}

#[test]
fn what_server_errors_seem_to_show_does_not_spread() {
    let wide = |subject| picture(subject).sized(1920, 1080);
    let mut chat = Chat::new(Agent::Pi);
    chat.refuse(refuse_if(502, "error", |request| {
        request.files().iter().any(|file| file.width > 1000)
    }));
    chat.turn(&[wide(1)]);
    chat.another().turn(&[wide(3)]);
    chat.provider.borrow_mut().refusal_rules.clear();
    assert_eq!(chat.another().turn(&[wide(5)]).files(), [wide(5)]);
}

#[test]
fn a_server_error_that_took_minutes_is_relayed_at_once() {
    let mut chat = Chat::new(Agent::Pi);
    let machine = chat.machine.clone();
    let slow = fail(usize::MAX, 500, "error");
    chat.refuse(Rc::new(move |request| {
        machine.wait(Duration::from_secs(120));
        slow(request)
    }));
    chat.history.push(Item::prompt("Look.", &[picture(1)]));
    assert!(chat.request(Purpose::Turn).is_err());
    assert_eq!(chat.attempts.len(), 1);
    chat.provider.borrow_mut().refusal_rules.clear();
}

#[test]
fn the_agent_gets_the_error_of_its_own_request_and_not_of_the_last_resort() {
    with_every_agent_and(super::strict(), |mut chat| {
        chat.turn(&[1, 3].map(picture));
        chat.turn(&[]);
        chat.refuse(refuse_if(413, "Request too large", |request| {
            !request.files().is_empty()
        }));
        chat.refuse(fail(usize::MAX, 500, "error"));
        chat.history.push(Item::prompt("Go on.", &[]));
        assert_eq!(chat.request(Purpose::Turn).unwrap_err().status, 500);
        let with_files = chat.attempts.iter().filter(|sent| !sent.files().is_empty());
        assert_eq!(with_files.count(), 1);
    });
}

#[test]
fn a_full_context_sheds_only_older_pictures_and_only_until_the_compaction() {
    with_every_agent(|mut chat| {
        chat.prompt(&[]);
        chat.tool("One.", &[picture(1)]);
        chat.refuse(fail(1, 400, TOO_LONG));
        assert_eq!(chat.tool("Two.", &[picture(3)]).subjects(), [3]);
        chat.reply("Done.");
        assert_eq!(chat.turn(&[5, 7].map(picture)).subjects(), [5, 7]);
        chat.select(Action::Pin, id("IMG-001"));
        chat.compact();
        assert_eq!(chat.turn(&[9, 11].map(picture)).subjects(), [1, 9, 11]);
    });
}

#[test]
fn a_pin_that_a_full_context_had_no_room_for_returns_after_the_compaction() {
    with_every_agent(|chat| {
        let mut first = chat.working_in("/home/me/studio");
        let mut second = first.another();
        second.turn(&[]);
        first.turn(&[picture(1)]);
        first.star("IMG-001", true);
        second.refuse(fail(1, 400, TOO_LONG));
        assert_eq!(second.turn(&[]).files(), []);
        second.compact();
        assert_eq!(second.turn(&[]).subjects(), [1]);
    });
}

#[test]
fn the_width_that_an_error_states_is_not_taken_for_the_limit() {
    let error = "The image dimensions are too large: 390 pixels wide, 1900 pixels high.";
    let mut chat = Chat::new(Agent::Pi);
    chat.refuse(refuse_if(400, error, |request| {
        request.files().iter().any(|file| file.height > 1568)
    }));
    assert!(chat.turn(&[picture(1).sized(390, 1900)]).files()[0].height > 1000);
}

#[test]
fn a_picture_that_was_refused_without_a_reason_gets_another_try_after_a_compaction() {
    for (error, is_tried_again) in [("error", true), ("Blocked by content policy", false)] {
        let mut chat = Chat::new(Agent::Pi);
        chat.turn(&[picture(1)]);
        chat.refuse(refuse_if(400, error, |request| {
            request.subjects().contains(&3)
        }));
        assert_eq!(chat.turn(&[picture(3)]).files(), []);
        chat.provider.borrow_mut().refusal_rules.clear();
        chat.prompt(&[]);
        assert_eq!(chat.fetch("IMG-002").files(), []);
        chat.reply("I cannot see it.");

        chat.compact();
        chat.prompt(&[]);
        let is_sent = chat.fetch("IMG-002").subjects() == [3];
        assert_eq!(is_sent, is_tried_again, "{error}");
    }
}
