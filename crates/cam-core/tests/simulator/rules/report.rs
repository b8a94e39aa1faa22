//! What the user is shown agrees with what the provider receives.

use cam_api::{Action, ExceededLimit, Shortfall, Status};
use cam_core::profiles::Limit;

use super::{limited, statuses, with_every_agent, with_every_agent_and};
use crate::{
    agent::{Agent, Item},
    chat::{Chat, id},
    machine::Config,
    picture::picture,
};

#[test]
fn a_checked_picture_without_room_is_named_and_goes_first_once_the_model_asks_for_it() {
    let config = Config {
        auto: false,
        ..limited(Limit::Images, 2)
    };
    with_every_agent_and(config, |mut chat| {
        for subject in [1, 3, 5] {
            chat.turn(&[picture(subject)]);
        }
        let shortfall = Shortfall {
            limit: ExceededLimit::Images,
            value: 2,
            ids: vec![id("IMG-001")],
        };
        assert_eq!(chat.estimate().shortfalls, [shortfall]);
        assert_eq!(chat.prompt(&[]).subjects(), [3, 5]);
        chat.reply("need IMG-001");
        assert_eq!(chat.estimate().sent, [id("IMG-001"), id("IMG-003")]);
        assert_eq!(chat.turn(&[]).subjects(), [1, 5]);
    });
}

#[test]
fn a_request_for_a_picture_ends_when_the_model_fetches_it() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.prompt(&[]);
        chat.fetch("IMG-001");
        chat.reply("I need IMG-001, and now I have it.");
        assert_eq!(chat.snapshot().needed(), []);
    });
}

#[test]
fn a_picture_whose_request_was_never_answered_is_undelivered() {
    with_every_agent(|mut chat| {
        chat.turn(&[]);
        chat.history.push(Item::prompt("Look.", &[picture(1)]));
        chat.request_and_lose_connection();
        assert_eq!(statuses(&chat), [Status::Undelivered]);
        assert_eq!(chat.estimate().sent, [id("IMG-001")]);
        chat.send();
        assert_eq!(statuses(&chat), [Status::Sent]);
    });
}

#[test]
fn the_thinking_of_the_very_first_reply_is_warned_of_too() {
    let mut chat = Chat::new(Agent::ClaudeCode);
    chat.session.model = "claude-opus-5-5";
    chat.turn(&[picture(1)]);
    chat.select(Action::Drop, id("IMG-001"));
    assert!(chat.estimate().voids_thinking);
}
