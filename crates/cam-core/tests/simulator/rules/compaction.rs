//! What the history loses is listed in the index, and what the model should still have is put back.

use cam_api::{Action, Status};
use cam_core::{text::count_tokens, units::Tokens};
use insta::assert_snapshot;

use super::{manual, statuses, with_every_agent, with_every_agent_and};
use crate::{
    agent::{Agent, Item, Purpose},
    chat::{Chat, id},
    picture::picture,
    provider::refusals::refuse_if,
};

#[test]
fn what_the_model_reads_after_a_compaction() {
    with_every_agent(|mut chat| {
        chat.say("Here is the logo.", &[picture(1)]);
        chat.tool("Taken.", &[2, 3].map(picture));
        chat.reply("[//]: # (cam IMG-002 screen: Login | an empty form)\n\nSeen.");
        chat.select(Action::Pin, id("IMG-003"));
        chat.compact();
        let name = format!("index_{:?}", chat.session.agent);
        assert_snapshot!(name, chat.say("Go on.", &[]));
    });
}

#[test]
fn a_compaction_within_a_turn_keeps_its_uploads_and_newest_tool_images() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.prompt(&[picture(2)]);
        chat.tool("Taken.", &[3, 4, 5, 6].map(picture));
        chat.compact();
        assert_eq!(chat.send().files(), [2, 4, 5, 6].map(picture));
        chat.reply("Done.");
        assert_eq!(chat.turn(&[]).files(), []);
    });
}

#[test]
fn the_index_is_frozen_and_the_next_one_covers_both_compactions() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.compact();
        let first = chat.prompt(&[picture(2)]);
        chat.reply("[//]: # (cam IMG-001 feedback: too dark)\n\nNoted.");
        assert_eq!(
            chat.turn(&[]).text("[cam index]"),
            first.text("[cam index]")
        );
        chat.compact();
        let second = chat.turn(&[]);
        let index = second.text("[cam index]");
        assert!(index.contains("too dark") && index.contains("IMG-002"));
    });
}

#[test]
fn a_full_index_prefers_uploads_and_says_how_many_it_omits() {
    let mut chat = Chat::new(Agent::Pi);
    chat.prompt(&[picture(0)]);
    let screenshots: Vec<_> = (1..=250).map(|number| picture(number * 2)).collect();
    chat.tool("Taken.", &screenshots);
    chat.reply("Done.");
    chat.compact();
    let after = chat.turn(&[]);
    let index = after.text("[cam index]");
    let omitted = 251 - index.lines().skip(1).count();
    assert!(
        index.contains(&format!("these and {omitted} more")),
        "{index}"
    );
    assert!(index.contains("IMG-001") && index.contains("IMG-251"));
    assert!(count_tokens(index) < Tokens(3000));
}

#[test]
fn checked_pictures_come_back_from_the_newest_and_within_an_allowance() {
    let mut chat = Chat::with(Agent::ClaudeCode, manual());
    let pages: Vec<_> = (1..=9)
        .map(|subject| picture(subject).sized(2000, 2000))
        .collect();
    chat.turn(&pages);
    chat.compact();
    assert_eq!(chat.turn(&[]).subjects(), [4, 5, 6, 7, 8, 9]);
    assert_eq!(chat.turn(&[]).subjects(), [4, 5, 6, 7, 8, 9]);
}

#[test]
fn a_pin_that_the_agent_has_pruned_is_put_back() {
    with_every_agent(|mut chat| {
        chat.turn(&[1, 3].map(picture));
        chat.select(Action::Pin, id("IMG-001"));
        chat.prune(1);
        chat.prune(3);
        assert_eq!(chat.turn(&[]).subjects(), [1]);
        assert_eq!(statuses(&chat), [Status::Sent, Status::Gone]);
    });
}

#[test]
fn a_picture_that_the_agent_withdraws_after_a_refusal_stays_out() {
    with_every_agent_and(manual(), |mut chat| {
        let error = "The prompt is too long.";
        chat.refuse(refuse_if(400, error, |sent| sent.subjects().contains(&3)));
        chat.prompt(&[picture(1)]);
        let call = chat.call("shell", serde_json::json!({}));
        chat.add_result(call, "Taken.", &[picture(3)]);
        assert_eq!(chat.request(Purpose::Turn).unwrap_err().error, error);
        chat.prune(3);
        assert_eq!(chat.send().subjects(), [1]);
        chat.reply("Done.");
        chat.compact();
        assert_eq!(chat.turn(&[]).subjects(), [1]);
    });
}

#[test]
fn nothing_is_put_back_into_a_side_request_that_lacks_the_history() {
    with_every_agent(|mut chat| {
        if chat.session.agent == Agent::Pi {
            // It does not say which of its requests are on the side.
            return;
        }
        chat.turn(&[picture(1)]);
        chat.select(Action::Pin, id("IMG-001"));
        let unrelated_reply = chat.history[1].clone();
        let histories = [
            vec![],
            vec![Item::prompt("Name this.", &[]), unrelated_reply],
        ];
        for history in histories {
            chat.history = history;
            let sent = chat.request(Purpose::Side).unwrap();
            assert_eq!(sent.body, chat.sent_by_agent);
        }
    });
}

#[test]
fn the_index_lists_a_picture_that_came_again_and_was_then_rewound() {
    with_every_agent(|mut chat| {
        chat.turn(&[picture(1)]);
        chat.compact();
        chat.turn(&[picture(1)]);
        chat.rewind();
        assert!(chat.turn(&[]).says("IMG-001 upload"));
    });
}
