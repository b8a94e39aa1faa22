//! A client can put a picture into the history with a reply that the model never wrote.

use crate::{
    agent::{Agent, Answer, Item},
    chat::Chat,
    picture::picture,
    provider::Received,
};

/// Sends the turns that are done, then the picture with its made-up reply, and then a prompt.
fn send_rebuilt(chat: &mut Chat, done: &[Item]) -> Received {
    chat.history = done.to_vec();
    chat.history.push(Item::prompt("Example.", &[picture(1)]));
    chat.history.push(reply("Ok."));
    chat.prompt(&[])
}

fn reply(text: &str) -> Item {
    Item::Model(Answer {
        text: text.to_owned(),
        ..Answer::default()
    })
}

#[test]
fn a_picture_that_moves_down_the_history_is_sent_once_the_model_asks() {
    for has_id in [true, false] {
        let mut chat = Chat::new(Agent::Pi);
        chat.session.has_fetch_tool = false;
        chat.session.is_unknown_client = true;
        chat.session.id.take_if(|_| !has_id);
        assert_eq!(send_rebuilt(&mut chat, &[]).files(), []);

        let mut done = vec![Item::prompt("Build it.", &[]), reply("need IMG-001")];
        assert_eq!(send_rebuilt(&mut chat, &done).files(), [picture(1)]);
        done.extend([Item::prompt("Here.", &[]), reply("Built.")]);
        assert_eq!(send_rebuilt(&mut chat, &done).files(), [picture(1)]);
    }
}

#[test]
fn a_file_that_aider_has_added_is_sent_in_every_turn() {
    for agent in Agent::ALL {
        let mut chat = Chat::new(agent);
        chat.session.is_unknown_client = true;
        let added = Item::prompt("Image file: mock.png", &[picture(1)]);
        chat.history = vec![added, reply("Ok.")];
        assert_eq!(chat.turn(&[]).files(), [picture(1)]);
        assert_eq!(chat.turn(&[]).files(), [picture(1)]);
    }
}

#[test]
fn an_old_need_in_a_history_that_is_new_to_cam_brings_nothing_back() {
    let mut chat = Chat::new(Agent::Pi);
    chat.session.has_fetch_tool = false;
    chat.history = vec![
        Item::prompt("Look.", &[picture(1)]),
        reply("need IMG-001"),
        Item::prompt("And this.", &[picture(2)]),
        reply("Ok."),
    ];
    assert_eq!(chat.prompt(&[]).files(), []);
}

#[test]
fn the_briefing_does_not_claim_that_the_model_saw_what_cam_never_sent() {
    let mut chat = Chat::new(Agent::Pi);
    chat.session.is_unknown_client = true;
    let first = send_rebuilt(&mut chat, &[]);
    assert!(first.says("if you described or used it, you saw it then, so"));
    chat.reply("Done.");
    assert_eq!(chat.turn(&[]).text("[cam] "), first.text("[cam] "));
}
